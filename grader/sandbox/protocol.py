"""What passes between the grader, a warm server and a student's process.

Each server has a folder. The grader writes a request there, which the student's process reads; that
appends lines of JSON to the replies, which the grader reads. The server opens neither but to see
the position, so nothing of one submission is in its memory when it forks for the next.
"""

import struct
from pathlib import Path
from typing import Any, NamedTuple

from mrlib.tutor.table import Table, Task

# Heads the replies: the step and the call under way, both from 1, and the imports begun so far.
POSITION = struct.Struct("<III")
# In place of a call: the exercise has replied, and seeks the faulty line; it left nothing running.
POINTING, DONE = 2**32 - 2, 2**32 - 1
OUT_OF_MEMORY, TOO_MUCH, OUR_FAULT, DISK_FULL = 86, 87, 88, 89  # exit statuses


class Folder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.request = self.path / "request"
        self.replies = self.path / "replies"
        self.scratch = self.path / "scratch"
        self.data = self.path / "data"  # the files that come with the assignment's notebook
        self.imports = self.path / "imports"  # leads to mrlib, and not to what lies beside it
        self.profile = self.path / "ipython"

    def position(self) -> tuple[int, int, int]:
        with self.replies.open("rb", buffering=0) as replies:
            return POSITION.unpack(replies.read(POSITION.size).ljust(POSITION.size, b"\0"))


class Input(NamedTuple):
    """A cell, as it is given to the shell."""

    number: int  # that Run All shows beside it
    source: str
    python: str  # empty if the shell is to translate it
    steps: dict[int, int]  # for each statement that is to run, by its place in the cell


class Request(NamedTuple):
    """Its steps are the cells' statements, then the exercises."""

    cells: list[Input]
    exercises: list[tuple[int, int]]  # a task's index, and the call at which to give up, or 0
    folders: list[str]  # of the graded files, within the scratch folder; the first is current


class Exercise(NamedTuple):
    """All that a student's process knows of one: every case's inputs, and what `mr.check` has."""

    task: Task
    public: Table

    @classmethod
    def from_json(cls, data: list[Any]) -> "Exercise":
        return cls(Task.from_json(data[0]), Table.from_json(data[1]))


class Order(NamedTuple):
    """All that the server is told of a request."""

    allowances: list[float]  # seconds, for each statement
    exercises: int
    preload: list[str]


class Ending(NamedTuple):
    """Why a student's process ended, and where."""

    reason: str
    step: int
    call: int
    crowded: bool = False  # by threads or processes that the cells started
    starved: bool = False  # the disk was nearly full, or something other than we killed it


class Obstacle(NamedTuple):
    """What an error says was not to be had."""

    kind: str
    subject: str
