"""What passes between the grader, a warm server and a student's process.

Each server has a folder. The grader writes a request there, which the student's process reads; that
appends lines of JSON to the replies, which the grader reads. The server opens neither but to see
the position, so nothing of one submission is in its memory when it forks for the next.
"""

import os
import struct
import sys
from pathlib import Path
from typing import NamedTuple

# Heads the replies: the step and the call under way, both from 1, and the imports begun so far.
POSITION = struct.Struct("<III")
DONE = 2**32 - 1  # in place of a call: the exercise replied, and left nothing running
OUT_OF_MEMORY, TOO_MUCH, OUR_FAULT, DISK_FULL = 86, 87, 88, 89  # exit statuses
# On macOS a fork may crash once the system's libraries have been used, as NumPy uses them.
FORKS = hasattr(os, "fork") and sys.platform != "darwin"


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


class Exercise(NamedTuple):
    task: int  # its place among the server's
    give_up_at: int = 0  # the call that proved fatal, if one did
    public: str = ""  # its public table, as JSON, to seek the faulty line in place of running it


class Request(NamedTuple):
    """Its steps are the cells' statements, then the exercises."""

    cells: list[Input]
    exercises: list[Exercise]
    folders: list[str]  # of the graded files, within the scratch folder; the first is current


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
