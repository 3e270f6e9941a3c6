"""The marks that people give, and the blank form for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from grader.errors import GraderError
from grader.gradebook.points import read_number, shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.spreadsheets import STUDENT, Line, column, read_sheet
from grader.gradebook.students import Roster, Student

TOTAL = "total"
COLUMNS = [STUDENT, "part exercise item", "add", "override", "reason comment comments"]

POINTS_BY_OTHER_NAMES = ["points", "mark", "marks", "score", "bonus", "extra credit", "penalty"]


class Mark(NamedTuple):
    part: str  # an exercise, a marked part, TOTAL, or the marker's own name for an adjustment
    points: float | None  # None for a remark alone
    is_override: bool
    reason: str
    where: str


def blank_form(students: list[Student], scheme: Scheme) -> Iterator[list[str]]:
    """A row for each part that a person marks. Partners share theirs."""
    yield ["student", "part", "add", "override", "reason"]
    listed: set[Student] = set()
    for student in students:
        if student.submissions and student not in listed:
            same = [each for each in student.partners if _same_work(each, student)]
            listed.update(same)
            name = " + ".join(each.id for each in [student, *same])
            yield from ([name, part, "", "", ""] for part in scheme.marked or [""])


def _same_work(one: Student, other: Student) -> bool:
    return set(map(id, one.submissions)) == set(map(id, other.submissions))


def read_marks(paths: Sequence[Path], roster: Roster, scheme: Scheme) -> dict[Student, list[Mark]]:
    """Every fault in every file is named at once."""
    marks: dict[Student, list[Mark]] = defaultdict(list)
    faults = []
    for path in paths:
        header, lines = read_sheet(path, _is_header, "the header student,part,add,override,reason")
        columns = [column(header, names) for names in COLUMNS]
        for heading in header:
            if _plain(heading) in [*map(_plain, scheme.parts), *POINTS_BY_OTHER_NAMES]:
                faults.append(
                    f"{path}: a column called {heading} would be ignored. Give each mark a row, "
                    "with its points under add or override."
                )
        for line in lines:
            line = Line(line.where, list(map(line.at, columns)))
            try:
                if any(line.cells[2:]):
                    mark = _mark(line, scheme)
                    for student in roster.require(line.cells[0], line.where):
                        _enter(mark, marks[student], student)
            except GraderError as fault:
                faults.append(str(fault))
                if len(faults) >= 20:
                    raise GraderError("\n".join([*faults, "There may be more."])) from None
    if faults:
        raise GraderError("\n".join(faults))
    return {
        student: sorted(own, key=lambda m: (m.part, m.reason)) for student, own in marks.items()
    }


def _is_header(header: list[str], _: list[str]) -> bool:
    return None not in (column(header, STUDENT), column(header, "add override"))


def _mark(line: Line, scheme: Scheme) -> Mark:
    where, (_, name, add, override, reason) = line
    if add and override:
        raise GraderError(f"{where}: fill in add or override, not both.")
    part = _part(name, bool(override), scheme, where)
    if not (add or override):
        return Mark(part, None, False, reason, where)
    points = read_number(add or override, where)
    if not reason and part not in scheme.marked:
        raise GraderError(f"{where}: give a reason. The student will see it.")
    is_override = bool(override) or part in scheme.marked
    most = {**scheme.exercises, **scheme.marked}.get(part, 2 * scheme.out_of)
    least, most = (0, most) if is_override else (-scheme.out_of, scheme.out_of)
    if not least <= points <= most:
        span = f"{shown(least)} to {shown(most)}"
        raise GraderError(f"{where}: {shown(points)} for {part} is outside its range, {span}.")
    return Mark(part, points, is_override, reason, where)


def _part(name: str, is_override: bool, scheme: Scheme, where: str) -> str:
    known = {_plain(part): part for part in [*scheme.parts, TOTAL]}
    plain = _plain(name) or TOTAL
    if plain in known:
        return known[plain]
    if is_override or get_close_matches(plain, known, cutoff=0.8):
        raise GraderError(f"{where}: the part {name!r} is not one of {', '.join(known.values())}.")
    return plain


def _plain(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def _enter(mark: Mark, marks: list[Mark], student: Student) -> None:
    for other in marks:
        is_repeat = other[:3] == mark[:3] and (mark.is_override or other.reason == mark.reason)
        if is_repeat and (other.reason == mark.reason or not mark.reason):
            return
        if is_repeat:
            mark = mark._replace(points=None, is_override=False)  # the same mark, another remark
        elif other.part == mark.part and None not in (other.points, mark.points):
            raise GraderError(
                f"{mark.where}: {student.id} gets {shown(mark.points)} for {mark.part}, which "
                f"conflicts with {shown(other.points)} in {other.where}. Keep one of them, or, if "
                "both are to be added, give each a part of its own."
            )
    marks.append(mark)
