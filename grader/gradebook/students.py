"""Who is in the class: each student, with their submissions, partners and gradebook row."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from unicodedata import normalize

from grader.errors import GraderError
from grader.gradebook.exports import Export, Row
from grader.gradebook.settings import Settings
from grader.gradebook.worksheets import group_key
from grader.submissions import Download, Submission

EVERYONE = "everyone"
NOTHING = "Nothing was handed in."
NO_GROUP = (
    "Canvas names each group's work after the group, and doesn't say who is in it. "
    "List the groups as `pairs` in the settings."
)


@dataclass(eq=False)
class Student:
    id: str
    name: str = ""
    submissions: list[Submission] = field(default_factory=list)  # their own first
    partners: list[Student] = field(default_factory=list)
    row: Row | None = None
    doubts: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    absence: str = NOTHING  # what to say if they have no submission
    group: str = ""  # the LMS's, whose members all get what is sent back to it


class Directory[T]:
    """Finds people by any of their names: as it is spelled, or else as a spreadsheet left it."""

    def __init__(self) -> None:
        self._ranks: list[dict[str, list[T]]] = [defaultdict(list) for _ in range(3)]

    def add(self, person: T, main: str, others: Iterable[str] = ()) -> None:
        aliases = [main, *others]
        logins = [alias.partition("@")[0] for alias in aliases if "@" in alias]
        for rank, names in enumerate([[main], map(_fold, aliases), map(_fold, logins)]):
            for name in set(names) - {""}:
                self._ranks[rank][name].append(person)

    def find(self, name: str) -> list[T]:
        exact, loose, logins = self._ranks
        spelled = exact.get(name) or exact.get(name.removeprefix("'"))
        return spelled or loose.get(_fold(name)) or logins.get(_fold(name)) or []


def _fold(name: str) -> str:
    name = " ".join(normalize("NFKC", name).casefold().removeprefix("'").split())
    if digits := re.fullmatch(r"0*(\d+)(\.0)?", name):
        return digits[1]
    return " ".join(reversed(name.split(", ", 1)))  # Doe, Jane is Jane Doe


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, normalize("NFKD", name.casefold())))


def _shared_words(submission: Submission, names: str) -> list[bool]:
    """For each word of a row's names, whether the download's name for the work has it."""
    words = filter(None, map(_letters, names.split()))
    return [word in _letters(submission.name) for word in words]


def _halves(name: str) -> Iterator[list[str]]:
    return ([name[: cut.start()], name[cut.end() :]] for cut in re.finditer("(?<=.)_(?=.)", name))


class Roster:
    def __init__(self, download: Download, export: Export | None, settings: Settings) -> None:
        self._students: dict[str, Student] = {}
        self._rows: Directory[Row] = Directory()
        self._directory: Directory[Student] = Directory()
        self._export, self._settings = export, settings
        for row in export.rows if export else []:
            self._rows.add(row, row.student, [row.lms_id, row.name, *row.aliases])
        self._by_id: Directory[Row] = Directory()
        for row in export.rows if export else []:
            self._by_id.add(row, row.lms_id)
        self._groups: dict[str, Student] = {}  # one member of each of the LMS's groups
        members = self._members(download) if export and export.lms == download.lms else {}
        for submission in download.submissions:
            if rows := members.get(submission.student):
                self._share_with_group(submission, rows)
            else:
                self._share([submission], list(map(self._student, self._owners(submission))))
        if export:
            self._match(export, download.lms)
        for student in self._students.values():
            self._list(student)
        for pair in settings.pairs:
            self._join([self._partner(name) for name in pair])
        if download.lms and settings.pairs_in_names:
            self._pair_by_file_names(download)
        for student in self._students.values():
            if self._groups and download.lms == "Canvas" and not student.partners:
                student.absence = NO_GROUP
            if student.row and student.row.is_draft and student.submissions:
                student.doubts.append("Moodle has this as a draft, which was never submitted.")
        if unknown := settings.students.keys() - self._students.keys():
            raise GraderError(f"{settings.where}, [students]: no work is called {min(unknown)!r}.")

    @property
    def students(self) -> list[Student]:
        return sorted(self._students.values(), key=lambda s: (s.id.casefold(), s.id))

    def find(self, name: str, where: str) -> list[Student]:
        """A student, or partners named together. Nobody, if the name is unknown."""
        found = self._directory.find(name)
        if len(found) != 1 and name in self._groups:
            return [self._groups[name], *self._groups[name].partners]
        if len(found) > 1:
            either = " or ".join(student.id for student in found[:5])
            raise GraderError(f"{where}: {name} may be {either}. Write one of those.")
        for names in [] if found else [name.split(" + "), *_halves(name)]:
            team = [student for part in names for student in self._directory.find(part)]
            if len(team) == len(names) and set(team[1:]) <= set(team[0].partners):
                return team
        return found

    def require(self, name: str, where: str) -> list[Student]:
        if found := self.find(name, where):
            return found
        known = "has submitted or is in the gradebook" if self._export else "has submitted"
        guess = "".join(f" Is it {id}?" for id in get_close_matches(name, self._students, 1))
        raise GraderError(f"{where}: no student called {name!r} {known}.{guess}")

    def some(self, name: str, where: str) -> list[Student]:
        return self.students if self.means_everyone(name) else self.require(name, where)

    def means_everyone(self, name: str) -> bool:
        return name.casefold() in (EVERYONE, "all", "*") and not self._directory.find(name)

    def _members(self, download: Download) -> dict[str, list[Row]]:
        """The rows of those who are known to be in each group that has handed in work."""
        assert self._export
        if download.lms == "Moodle":
            by_cell = defaultdict(list)
            for row in self._export.rows:
                cells = set(row.line.cells[1 : self._export.grade_at]) - {row.name}
                for key in {group_key(cell) for cell in cells} - {""}:
                    by_cell[key].append(row)
            return {each.student: by_cell[group_key(each.name)] for each in download.submissions}
        if download.lms != "Canvas":
            return {}
        # The files have the group's name and one member's id. A lone odd name is a changed one.
        found = [(each, self._by_id.find(each.lms_id)) for each in download.submissions]
        known = [(each, rows) for each, rows in found if rows]
        odd = {e.student: rows for e, rows in known if not all(_shared_words(e, rows[0].name))}
        return odd if len(odd) * 2 > len(known) else {}

    def _share_with_group(self, submission: Submission, rows: list[Row]) -> None:
        team = [self._student(row.student) for row in rows]
        self._share([submission._replace(lms_id="")], team)  # a group's number is no student's
        self._groups |= {submission.student: team[0], submission.name: team[0]}
        for student in team:
            student.group = submission.student

    def _student(self, id: str) -> Student:
        return self._students.setdefault(id, Student(id))

    def _list(self, student: Student) -> None:
        own = [each for each in student.submissions if each.student == student.id]
        aliases = [alias for each in own for alias in (each.name, each.lms_id)]
        if row := student.row:
            aliases += [row.student, row.lms_id, row.name, *row.aliases]
        student.name = row.name if row else "".join(each.name for each in own[:1])
        student.aliases = aliases
        self._directory.add(student, student.id, aliases)

    def _owners(self, submission: Submission) -> list[str]:
        name = submission.student
        if submission.lms_id or self._rows.find(name):
            return [name]
        listed = [set(pair) for pair in self._settings.pairs]
        for pair in _halves(name):
            is_plain = name.count("_") == 1 or all(map(self._rows.find, pair))
            if set(pair) in listed or (self._settings.pairs_in_names and is_plain):
                return pair
        return [name]

    def _match(self, export: Export, lms: str) -> None:
        if lms and lms != export.lms:
            raise GraderError(
                f"The submissions are from {lms}, but the gradebook from {export.lms}."
            )
        if lms == "Brightspace" and not any(row.name for row in export.rows):
            raise GraderError(
                "Brightspace's download has only names to go by. Export the grades again, with "
                "Last Name and First Name ticked."
            )
        claims = defaultdict(list)
        for student in self._students.values():
            rows = self._rows_for(student, lms)
            if len(rows) == 1:
                claims[rows[0].lms_id].append(student)
            else:
                how_many = "several rows" if rows else "no row"
                student.doubts.append(
                    f"Matches {how_many} of the gradebook, so is not in the upload. "
                    "[students] in the settings can say which is theirs."
                )
        if not claims:
            raise GraderError(
                f"No submission matches a row of the gradebook ({min(self._students)}, for one). "
                "Is it this course's and this assignment's? An anonymous download's ids are not "
                "the users' own, and names of pairs need pairs = true in the settings."
            )
        for row in export.rows:
            self._assign(row, claims[row.lms_id])

    def _rows_for(self, student: Student, lms: str) -> list[Row]:
        submission = student.submissions[0]
        if named := self._settings.students.get(student.id):
            if not (rows := self._rows.find(named)):
                where = f"{self._settings.where}, [students]"
                raise GraderError(f"{where}: the gradebook has no student called {named!r}.")
            return rows
        if not submission.lms_id:
            return self._rows.find(student.id)
        if lms == "Brightspace":  # whose gradebook lacks the download's ids
            return self._rows.find(submission.name)
        rows = self._by_id.find(submission.lms_id)
        if lms == "Moodle":  # a group's folder has a number of the group's own
            return [r for r in rows if any(_shared_words(submission, f"{r.name} {r.aliases[0]}"))]
        return rows

    def _assign(self, row: Row, claimants: list[Student]) -> None:
        if len(claimants) > 1:
            names = " and ".join(student.id for student in claimants)
            for student in claimants:
                student.doubts.append(f"{names} match one row of the gradebook, which is left out.")
        elif claimants or not row.is_test:
            (claimants or [self._student(row.student)])[0].row = row

    def _partner(self, name: str) -> Student:
        where = f"{self._settings.where}, pairs"
        if not (self._export or self.find(name, where)):
            self._list(self._student(name))  # only the other one has submitted
        return self.require(name, where)[0]

    def _pair_by_file_names(self, download: Download) -> None:
        if not self._export:
            raise GraderError(
                f"With pairs = true, a {download.lms} download needs --gradebook, which says "
                "whose the user ids in a file's name are."
            )
        for submission in download.submissions:
            owner = self._students.get(submission.student)
            for file in submission.files if owner else []:
                stem = re.sub(r"(-\d\d?| ?\(\d+\))?\.\w+$", "", file.name.partition("/")[0])
                named = [[*map(self._directory.find, pair)] for pair in _halves(stem)]
                teams = [[*a, *b] for a, b in named if len(a) == len(b) == 1 and owner in (*a, *b)]
                if teams:
                    self._share([submission], teams[0])
                elif owner and file.name.endswith(".zip") and any(a or b for a, b in named):
                    owner.doubts.append(f"{file.name} does not name them and a known partner.")

    def _join(self, team: list[Student]) -> None:
        self._share([each for student in team for each in student.submissions], team)

    def _share(self, submissions: list[Submission], team: list[Student]) -> None:
        for student in team:
            for submission in submissions:
                if not any(submission is other for other in student.submissions):
                    student.submissions.append(submission)
            student.submissions.sort(key=lambda each: each.student != student.id)
            student.partners += [s for s in team if s is not student and s not in student.partners]
