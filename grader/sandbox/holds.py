"""Points that were lost to the grading machine, and not to the student's mistake."""

from typing import NamedTuple


class Hold(NamedTuple):
    exercise: str
    cause: str  # a sentence, the same for all who met this obstacle
    remedy: str  # what the instructor can do about it
