"""All that there is for a person to mark in one student's work."""

from collections.abc import Mapping
from typing import NamedTuple

from grader.marking.answers import Answer, Answers


class Held(NamedTuple):
    """Points were lost for a cause that lies in the grading machine."""

    cause: str
    exercises: Mapping[str, tuple[float, float]]  # each one's points so far, and its out_of


class Paper(NamedTuple):
    student: str
    name: str
    answers: Answers
    held: Held | None = None
    elsewhere: Mapping[str, float] = {}  # parts that have their mark from a spreadsheet

    def answer_to(self, part: str) -> Answer:
        """A part that is no written question is marked on the student's own cells."""
        own = self.answers.own
        if self.held and part in self.held.exercises:
            return Answer(f"{own.digest} {self.held.exercises[part][0]:g}", own.pieces)
        return self.answers.written.get(part, own)
