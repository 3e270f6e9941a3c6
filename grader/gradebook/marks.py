"""The marks that people give in spreadsheets, and the blank form for them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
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
MOST_FAULTS = MOST_LISTED = 20

Target = Student | str  # or EVERYONE, HELD, or the name of a group of held work


class Mark(NamedTuple):
    part: str  # an exercise, a marked part, TOTAL, HELD, or the marker's name for an adjustment
    points: float | None  # None for a remark alone
    is_override: bool
    reason: str
    where: str
    is_for_the_work: bool = False  # it judges one submission, and may not fit the next
    items: Sequence[tuple[str, float | None]] = ()  # of a rubric


Scored = dict[tuple[Target, str], Mark]  # those with points, by whose they are and their part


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
    """The files given now must agree. Their marks replace those of `earlier` ones, latest first.

    `rewritten` are the given files as they were last time, which count no longer.
    """

    def __init__(
        self,
        roster: Roster,
        scheme: Scheme,
        given: Sequence[Path],
        earlier: Sequence[Path],
        rewritten: Sequence[Path],
    ) -> None:
        self.notices: list[str] = []
        self._marks = _read(given, roster, scheme)
        self._given = _scored(self._marks)
        for path in rewritten:
            with suppress(GraderError):  # it was rewritten because it no longer fits
                was = _scored(_read([path], roster, scheme))
                gone = {key: mark for key, mark in was.items() if key not in self._given}
                self._tell(gone, "Withdrawn, since {file} no longer has them: {marks}.", path)
        for path in earlier:
            self._take_over(_read([path], roster, scheme), path)
        self.held_groups = {key for key in self._marks if isinstance(key, str)} - {EVERYONE, HELD}

    def _take_over(self, earlier: Mapping[Target, list[Mark]], path: Path) -> None:
        was, newer = _scored(earlier), _scored(self._marks)
        for target, marks in earlier.items():
            for mark in marks:
                is_open = mark.points is None or (target, mark.part) not in newer
                if is_open and all(mark[:4] != other[:4] for other in self._marks[target]):
                    self._marks[target].append(mark)
        again = {key: mark for key, mark in was.items() if key in self._given}
        replaced = {key: mark for key, mark in again.items() if _differ(mark, self._given[key])}
        self._tell(replaced, "Newer marks replace: {marks} in {file}.", path)
        if again:  # it may be the same file under a new name, with rows taken out
            left = {key: mark for key, mark in was.items() if key not in newer}
            self._tell(left, "These still count, unless you --forget {file}: {marks}.", path)

    def _tell(self, marks: Scored, words: str, path: Path) -> None:
        listed = [
            f"{_name(who)}'s {shown(m.points)} for {part}" for (who, part), m in marks.items()
        ]
        if len(listed) > MOST_LISTED:
            listed[MOST_LISTED:] = [f"and {len(listed) - MOST_LISTED} more"]
        if listed:
            self.notices.append(words.format(file=path.name, marks=", ".join(listed)))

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
        marks = (mark for target in targets for mark in self._marks.get(target, []))
        return any(mark.part == HELD and mark.points is not None for mark in marks)


def _scored(marks: Mapping[Target, list[Mark]]) -> Scored:
    return {(who, m.part): m for who, own in marks.items() for m in own if m.points is not None}


def _differ(old: Mark, new: Mark) -> bool:
    """The same points, added for another reason, may have been meant as well as the old ones."""
    return old[1:3] != new[1:3] or (not new.is_override and old.reason != new.reason)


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
