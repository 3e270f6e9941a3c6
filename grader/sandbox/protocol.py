"""What passes between the grader, a warm server and a student's process.

Each server has a folder. The grader writes a request there, which the student's process reads; that
appends lines of JSON to the replies, which the grader reads. The server opens neither but to see
the position, so nothing of one submission is in its memory when it forks for the next.
"""

import struct
from pathlib import Path
from types import CodeType
from typing import NamedTuple

POSITION = struct.Struct("<II")  # heads the replies: the step and the call under way, both from 1
OUT_OF_MEMORY, TOO_MUCH = 86, 87  # exit statuses
REPLY_LIMIT = 4_000_000  # bytes for one exercise


class Folder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.request = self.path / "request"
        self.replies = self.path / "replies"
        self.scratch = self.path / "scratch"
        self.data = self.path / "data"  # the files that come with the assignment's notebook
        self.imports = self.path / "imports"  # leads to mrlib, and not to what lies beside it

    def position(self) -> tuple[int, int]:
        with self.replies.open("rb", buffering=0) as replies:
            return POSITION.unpack(replies.read(POSITION.size).ljust(POSITION.size, b"\0"))


class Request(NamedTuple):
    """Its steps are the statements, then the exercises."""

    sources: dict[str, str]  # by file name, for tracebacks
    statements: list[CodeType]
    exercises: list[tuple[int, int]]  # a task's index, and the call at which to give up, or 0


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
