"""The record of a folder's last run."""

from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from grader.errors import GraderError
from grader.gradebook.screening import Version

RECORD = "run.json"


class KeptFile(msgspec.Struct):
    name: str
    size: int
    link: str = ""
    digest: str = ""  # its copy's name
    problem: str = ""  # why it has no copy


class KeptWork(msgspec.Struct):
    details: dict[str, Any]  # a Submission, without its files
    files: list[KeptFile]
    source: str  # the download that it came in
    replaced: list[str] = []  # the digests of the student's earlier submissions

    @property
    def student(self) -> str:
        return str(self.details["student"])

    @property
    def digest(self) -> str:
        return str(self.details["digest"])


class KeptInput(msgspec.Struct):
    kind: str  # the flag that gave it
    path: str
    digest: str

    @property
    def name(self) -> str:
        return PureWindowsPath(self.path).name  # which knows both systems' separators


class Result(msgspec.Struct):
    name: str
    status: str
    total: float | None
    version: Version | None  # None in a folder from mrlib 0.1.0, which kept no digests
    aliases: list[str] = []
    submissions: list[str] = []  # their own and their partners'


class Record(msgspec.Struct):
    format: Literal[1] = 1
    assignment: str = ""
    version: str = ""  # of the assignment
    lms: str = ""
    column: str = ""  # its id in the LMS
    inputs: list[KeptInput] = []  # the latest first
    work: list[KeptWork] = []
    results: dict[str, Result] = {}
    ties: dict[str, Version] = {}
    accounted: dict[str, list[float]] = {}  # see Upload
    lacks: list[str] = []  # the kinds of input that counted, but of which there is no copy
    others: list[Record] = []  # of other assignments and classes graded here, the latest first

    @property
    def runs(self) -> list[Record]:
        """This and the others, each by itself."""
        return [run for run in [replace(self, others=[]), *self.others] if run.results]

    def to_json(self) -> bytes:
        return msgspec.json.encode(self, order="deterministic")


def read_record(own: Path) -> Record | None:
    try:
        return msgspec.json.decode((own / RECORD).read_bytes(), type=Record)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise GraderError(
            f"{own / RECORD} is damaged, or from a later mrlib ({error}). Grade into a new "
            "folder, and give every input again."
        ) from error
