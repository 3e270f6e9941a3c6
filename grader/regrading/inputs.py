"""A run's inputs: those that were given, and copies of those that were given before."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.marking import is_marking_file
from grader.regrading.copies import Copies, digest_of
from grader.regrading.record import KeptInput, Record
from mrlib.datasets.text import DataError, read_bytes

MARKS, MARKING = "marks", "marking"  # both come by --marks: a spreadsheet, and the page's file


class Inputs(NamedTuple):
    submissions: Path | None  # None for the work that the folder already has
    settings: Path | None = None
    gradebook: Path | None = None
    column: str = ""
    times: Path | None = None
    marks: Sequence[Path] = ()
    student: str = ""  # whose `submissions` is, if it is one person's
    confirm: Sequence[str] = ()
    forget: Sequence[str] = ()
    is_demo: bool = False  # it takes nothing over from an earlier run, and leaves nothing

    @property
    def paths(self) -> list[Path]:
        given = [self.submissions, self.settings, self.gradebook, self.times, *self.marks]
        return [path for path in given if path]


class Recalled:
    """A flag that is left out means "as last time". Only --forget takes an input away."""

    def __init__(self, inputs: Inputs, last: Record, copies: Copies) -> None:
        self._copies = copies
        single = [("settings", inputs.settings), ("gradebook", inputs.gradebook)]
        self._given = [(kind, path) for kind, path in [*single, ("times", inputs.times)] if path]
        self._given += [(MARKING if is_marking_file(p) else MARKS, p) for p in inputs.marks]
        self._now = [copies.keep_input(kind, path) for kind, path in self._given]
        self.forgotten_students = _forgotten_students(inputs, last)
        _check_lacking(inputs, last, {kind for kind, _ in self._given})
        self.earlier = [
            kept
            for kept in last.inputs
            if not any(_is_called(kept, name) for name in inputs.forget)
            and not any(_replaces(new, kept) for new in self._now)
        ]
        self.all = [*self._now, *self.earlier]
        again = {kept.path for kept in self._now if kept.kind == MARKS}
        self.rewritten = [copies.path_of(kept) for kept in last.inputs if kept.path in again]

    def one(self, kind: str) -> Path | None:
        return next(iter([*self.given(kind), *self.remembered(kind)]), None)

    def given(self, kind: str) -> list[Path]:
        return [path for its_kind, path in self._given if its_kind == kind]

    def remembered(self, kind: str) -> list[Path]:
        return [self._copies.path_of(kept) for kept in self.earlier if kept.kind == kind]

    def holds(self, path: Path) -> bool:
        """Whether the file at that path is an input, now or from before."""
        return str(path.resolve()) in [kept.path for kept in self.all]

    @property
    def notices(self) -> list[str]:
        notices = []
        for kept in self.earlier:
            with suppress(DataError):  # it has been moved or deleted
                if digest_of(read_bytes(kept.path)) != kept.digest:
                    notices.append(
                        f"{kept.name} has changed since it was last given, and the earlier copy "
                        f"was used. To use it as it is now, give it as --{_flag(kept)} again."
                    )
        return notices


def _flag(kept: KeptInput) -> str:
    return MARKS if kept.kind == MARKING else kept.kind


def _is_called(kept: KeptInput, name: str) -> bool:
    return name in (_flag(kept), kept.name) or str(Path(name).resolve()) == kept.path


def _replaces(new: KeptInput, old: KeptInput) -> bool:
    if new.kind != old.kind or new.digest == old.digest:
        return new.kind == old.kind
    # The marking page's files merge, and two markers may save theirs under one name.
    return new.kind != MARKING and (new.kind != MARKS or new.path == old.path)


def _forgotten_students(inputs: Inputs, last: Record) -> list[str]:
    """A flag's name never means a student, though someone may be called Marks."""
    students = {work.student for work in last.work} - {"settings", "gradebook", "times", MARKS}
    names = [
        name
        for name in inputs.forget
        if name not in last.lacks and not any(_is_called(kept, name) for kept in last.inputs)
    ]
    if unknown := [name for name in names if name not in students]:
        known = ", ".join(kept.name for kept in last.inputs) or "none"
        raise GraderError(
            f"--forget {unknown[0]}: that names no student's work, and the inputs that this folder "
            f"has are: {known}."
        )
    return names


def _check_lacking(inputs: Inputs, last: Record, given: set[str]) -> None:
    for kind in last.lacks:
        if kind not in given and kind not in inputs.forget:
            raise GraderError(
                f"The last run into this folder had --{kind}, and was made by mrlib 0.1.0, which "
                f"kept no copy. Give --{kind} once more, or do without by --forget {kind}."
            )
