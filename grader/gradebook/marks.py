"""The marks that people give in spreadsheets, and the blank form for them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from grader.errors import GraderError
from grader.gradebook.points import read_number, shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.spreadsheets import STUDENT, Line, column, read_sheet
from grader.gradebook.students import EVERYONE, Roster, Student

TOTAL, HELD = "total", "held"
HELD_GROUP = re.compile(r"held(?: *: *(.+))?", re.IGNORECASE)
COLUMNS = [STUDENT, "part exercise item", "add", "override", "reason comment comments"]
POINTS_BY_OTHER_NAMES = ["points", "mark", "marks", "score", "bonus", "extra credit", "penalty"]
MOST_FAULTS = 20

Target = Student | str  # or EVERYONE, HELD, or the name of a group of held work


class Mark(NamedTuple):
    part: str  # an exercise, a marked part, TOTAL, HELD, or the marker's name for an adjustment
    points: float | None  # None for a remark alone
    is_override: bool
    reason: str
    where: str
    is_for_the_work: bool = False  # it judges one submission, and may not fit the next
    items: Sequence[tuple[str, float | None]] = ()  # of a rubric


def held_group(cause: str) -> str:
    """What the marks call all who are held for this cause."""
    quoted = re.search("`([^`]+)`", cause)
    subject = quoted[1] if quoted else re.split("[,.(]", cause)[0].split()[-1]
    if not re.fullmatch(r"[\w./-]{1,40}", subject):  # it has to be typed into a spreadsheet
        subject = sha256(subject.encode(errors="replace")).hexdigest()[:6]
    return f"{HELD}: {subject.lower()}"


def blank_form(students: list[Student], scheme: Scheme, held: list[str]) -> Iterator[list[str]]:
    """A row for each group of held work, and each part that a person marks. Partners share."""
    yield ["student", "part", "add", "override", "reason"]
    yield from ([group, HELD, "", "", ""] for group in dict.fromkeys(held))
    listed: set[Student] = set()
    for student in students:
        if student.submissions and student not in listed:
            same = [each for each in student.partners if _same_work(each, student)]
            listed.update(same)
            name = " + ".join(each.id for each in [student, *same])
            yield from ([name, part, "", "", ""] for part in scheme.marked or [""])


def _same_work(one: Student, other: Student) -> bool:
    return set(map(id, one.submissions)) == set(map(id, other.submissions))


class Marks:
    """The files given now must agree. Their marks replace those of `earlier` ones, latest first."""

    def __init__(
        self, given: Sequence[Path], earlier: Sequence[Path], roster: Roster, scheme: Scheme
    ) -> None:
        replaced = []
        self._marks = _read(given, roster, scheme)
        first_hand = {target: _scored(marks) for target, marks in self._marks.items()}
        for path in earlier:
            for target, marks in _read([path], roster, scheme).items():
                newer = _scored(self._marks[target])
                for mark in marks:
                    if mark.part not in newer or mark.points is None:
                        if all(mark[:4] != other[:4] for other in self._marks[target]):
                            self._marks[target].append(mark)
                    elif first_hand.get(target, {}).get(mark.part, mark.points) != mark.points:
                        replaced.append(
                            f"{_name(target)}'s {shown(mark.points)} for {mark.part} in {path.name}"
                        )
        self.notices = [f"Newer marks replace: {', '.join(replaced)}."] if replaced else []
        self.held_groups = {key for key in self._marks if isinstance(key, str)} - {EVERYONE, HELD}

    def of(self, student: Student, held: Collection[str]) -> list[Mark]:
        """`held` names their groups. An override of their own comes before a group's."""
        own = self._marks.get(student, [])
        marks = [mark for mark in own if held or mark.part != HELD]
        shared: list[Mark] = []
        for group in held:
            shared += self._marks.get(group, [])
        if held:
            shared += self._marks.get(HELD, [])
        if student.submissions:
            shared += [m for m in self._marks.get(EVERYONE, []) if held or m.part != HELD]
        for mark in shared:
            overridden = {other.part for other in marks if other.is_override}
            if not (mark.is_override and mark.part in overridden):
                marks.append(mark)
        return sorted(marks, key=lambda mark: (mark.part, mark.reason))

    def accepts(self, group: str) -> bool:
        """Whether one mark accepts the points of all who are in that group of held work."""
        targets: list[Target] = [group, HELD, EVERYONE]
        return any(HELD in _scored(self._marks.get(target, [])) for target in targets)


def _scored(marks: list[Mark]) -> dict[str, float]:
    return {mark.part: mark.points for mark in marks if mark.points is not None}


def _name(target: Target) -> str:
    return target if isinstance(target, str) else target.id


def _read(paths: Sequence[Path], roster: Roster, scheme: Scheme) -> dict[Target, list[Mark]]:
    """Every fault in every file is named at once."""
    marks: dict[Target, list[Mark]] = defaultdict(list)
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
                for target in _targets(line, roster) if any(line.cells[2:]) else []:
                    _enter(_mark(line, target, scheme), marks[target], target)
            except GraderError as fault:
                faults.append(str(fault))
                if len(faults) >= MOST_FAULTS:
                    raise GraderError("\n".join([*faults, "There may be more."])) from None
    if faults:
        raise GraderError("\n".join(faults))
    return marks


def _is_header(header: list[str], _: list[str]) -> bool:
    return None not in (column(header, STUDENT), column(header, "add override"))


def _targets(line: Line, roster: Roster) -> Sequence[Target]:
    name = line.cells[0]
    if roster.means_everyone(name):
        return [EVERYONE]
    if (held := HELD_GROUP.fullmatch(name)) and not roster.find(name, line.where):
        return [f"{HELD}: {held[1].lower()}" if held[1] else HELD]
    return roster.require(name, line.where)


def _mark(line: Line, target: Target, scheme: Scheme) -> Mark:
    where, (_, name, add, override, reason) = line
    if add and override:
        raise GraderError(f"{where}: fill in add or override, not both.")
    is_held_group = isinstance(target, str) and target != EVERYONE
    part = _part(name or (HELD if is_held_group and add else TOTAL), bool(override), scheme, where)
    if not (add or override):
        return Mark(part, None, False, reason, where)
    if part == HELD and override:
        raise GraderError(f"{where}: to accept held points, put 0 under add, or what to add.")
    points = read_number(add or override, where)
    if not reason and part not in scheme.marked:
        raise GraderError(f"{where}: give a reason. The student will see it.")
    is_override = bool(override) or part in scheme.marked
    most = scheme.parts.get(part, 2 * scheme.out_of)
    least, most = (0, most) if is_override else (-scheme.out_of, scheme.out_of)
    if not least <= points <= most:
        span = f"{shown(least)} to {shown(most)}"
        raise GraderError(f"{where}: {shown(points)} for {part} is outside its range, {span}.")
    is_for_the_work = isinstance(target, Student) and (is_override or part == HELD)
    return Mark(part, points, is_override, reason, where, is_for_the_work)


def _part(name: str, is_override: bool, scheme: Scheme, where: str) -> str:
    known = {_plain(part): part for part in [*scheme.parts, TOTAL]}
    plain = _plain(name) or TOTAL
    if plain in known or plain == HELD:
        return known.get(plain, HELD)
    if is_override or get_close_matches(plain, known, cutoff=0.8):
        raise GraderError(f"{where}: the part {name!r} is not one of {', '.join(known.values())}.")
    return plain


def _plain(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def _enter(mark: Mark, marks: list[Mark], target: Target) -> None:
    for other in marks:
        is_repeat = other[:3] == mark[:3] and (mark.is_override or other.reason == mark.reason)
        if is_repeat and (other.reason == mark.reason or not mark.reason):
            return
        if is_repeat:  # the same mark, another remark
            mark = Mark(mark.part, None, False, mark.reason, mark.where)
        elif other.part == mark.part and None not in (other.points, mark.points):
            raise GraderError(
                f"{mark.where}: {_name(target)} gets {shown(mark.points)} for {mark.part}, which "
                f"conflicts with {shown(other.points)} in {other.where}. Keep one of them, or, if "
                "both are to be added, give each a part of its own."
            )
    marks.append(mark)
