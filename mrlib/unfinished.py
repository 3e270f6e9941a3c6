"""What an exercise does before it is written: one line of text, and no traceback."""

import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from mrlib.errors import JobError, code_of

REACHED = "_mrlib_todos"  # in a notebook's globals: the exercises whose `mr.todo` has run there
IN_A_SCRIPT = re.compile(rb'^[ \t]*(?:import mrlib as mr; )?mr\.todo\("([^"\n]*)"\)', re.MULTILINE)


class Unfinished(JobError):
    def __init__(self, exercise: str) -> None:
        super().__init__(exercise, "not-started")
        self.exercise = exercise

    def __str__(self) -> str:
        needs = f'This needs the exercise "{self.exercise}".'
        return f"{needs} Finish it, then run the cells from there to here."

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # and no picture of a run that never began


def todo(exercise: str) -> NoReturn:
    """Stands where the answer to an exercise will go."""
    # A number's stub binds no name, so only this tells it from a name that is misspelt.
    sys._getframe(1).f_globals.setdefault(REACHED, set()).add(exercise)
    raise Unfinished(exercise)


def require_written(script: str | Path) -> None:
    """Raise as `todo` does, if the script is an exercise that still has its `mr.todo` line."""
    if stub := IN_A_SCRIPT.search(Path(script).read_bytes()):
        raise Unfinished(stub[1].decode(errors="replace"))


def is_stub(answer: Any) -> bool:
    """Whether a function, or any method of a class, still calls `mr.todo`."""
    parts = vars(answer).values() if isinstance(answer, type) else [answer]
    return any({"mr", "todo"} <= set(code.co_names) for code in map(code_of, parts) if code)
