"""The gradebook that an instructor exported from Canvas, Moodle, Blackboard or Brightspace."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook import worksheets
from grader.gradebook.columns import Column, choose, columns_in
from grader.gradebook.points import as_number, read_number
from grader.gradebook.spreadsheets import Line, Sheet, column, read_sheet

CANVAS_COLUMN = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)", re.DOTALL)
CANVAS_IDENTITY = "student lastname firstname id sisuserid sisloginid integrationid rootaccount"
BLACKBOARD_COLUMN = re.compile(r"(?P<title>.*?) *(\[(?P<points>[^\[\]]*)\])? *\|(?P<id>\d+)")
BRIGHTSPACE_COLUMN = re.compile(r"(?P<title>.+) Points Grade(?: *<Numeric [^<>]*>)?", re.IGNORECASE)
PARTICIPANT = re.compile(r"[^\W\d][^\d,]*(\d+)")
WHAT = "the header of a gradebook from Canvas, Blackboard or Brightspace, or of Moodle's worksheet"
NO_SCALE = float("nan")  # the points are as the assignment has them


class Row(NamedTuple):
    lms_id: str
    student: str  # what the download would call them
    name: str
    aliases: list[str]  # logins, student numbers and addresses
    line: Line
    is_test: bool = False  # Canvas's test student, who is nobody
    time: str = ""  # Moodle's, of the submission
    deadlines: Sequence[str] = ()  # Moodle's, for this student
    is_draft: bool = False


class Export(NamedTuple):
    lms: str
    header: list[str]
    rows: list[Row]
    key_at: int  # the column on which the LMS matches
    grade_at: int
    kept: list[int]  # the columns to upload
    points: float
    has_points_row: bool = False
    columns: Sequence[Column] = ()  # every assignment's

    @property
    def column_id(self) -> str:
        return "".join(column.id for column in self.columns if column.at == self.grade_at)


def read_export(path: Path, wanted: str, assignment: str) -> Export:
    """`wanted` picks the column, where the assignment's name doesn't."""
    sheet = read_sheet(path, _reader, WHAT)
    if not sheet.lines:
        raise GraderError(f"{path} lists no students.")
    export = READERS[_reader(sheet.header, sheet.lines[0].cells)](sheet, path, wanted, assignment)
    seen = set()
    for row in export.rows:
        if row.lms_id in seen:
            raise GraderError(f"{row.line.where}: {row.lms_id} is listed twice.")
        seen.add(row.lms_id)
    if export.points <= 0:
        raise GraderError(f"{path}: {export.header[export.grade_at]} is worth no points.")
    return export


def _reader(header: list[str], below: list[str]) -> str:
    if column(header, "endoflineindicator") is not None:
        return "Brightspace"
    if any(BLACKBOARD_COLUMN.fullmatch(heading) for heading in header):
        return "Blackboard"
    if None not in (column(header, "student lastname"), column(header, "id")):
        return "Canvas"
    if column(header, "identifier") is not None:
        return "Moodle"
    is_dated = sum(bool(re.search(r"[(（]\D+[)）]", heading)) for heading in header) >= 2
    return "Moodle" if is_dated and PARTICIPANT.fullmatch(next(filter(None, below), "")) else ""


def _canvas(sheet: Sheet, path: Path, wanted: str, assignment: str) -> Export:
    header = sheet.header
    identity = [column(header, name) for name in CANVAS_IDENTITY.split()]
    name_at, key_at, logins = (
        identity[:3],
        identity[3] or 0,
        [identity[5], identity[4], identity[6]],
    )
    columns = columns_in(header, CANVAS_COLUMN)
    at = choose(sheet, columns, path, wanted, assignment).at
    rows, points = [], None
    for line in sheet.lines:
        name = ", ".join(filter(None, map(line.at, name_at)))
        if lms_id := line.cells[key_at].removesuffix(".0"):
            if not lms_id.isdecimal():
                raise GraderError(f"{line.where}: {lms_id!r} is not a Canvas ID, which is digits.")
            student = re.sub(r"[\W_]", "", name.lower()) + f"_{lms_id}"
            aliases = list(map(line.at, logins))
            rows.append(Row(lms_id, student, name, aliases, line, _is_test(name, *aliases[:2])))
        elif name and points is None and not rows and line.cells[at]:
            points = read_number(line.cells[at], line.where)
        elif name and "possible" not in name.lower():
            raise GraderError(f"{line.where}: {name} has no ID.")
    kept = sorted({*(i for i in identity if i is not None), column(header, "section") or 0})
    scale, has_points = NO_SCALE if points is None else points, points is not None
    return Export("Canvas", header, rows, key_at, at, [*kept, at], scale, has_points, columns)


def _is_test(name: str, login: str, sis_id: str) -> bool:
    """Where its name is translated, its login gives it away."""
    is_named = name in ("Student, Test", "Test Student")
    return not sis_id and (is_named or bool(re.fullmatch(r"[0-9a-f]{40}", login)))


def _moodle(sheet: Sheet, path: Path, wanted: str, assignment: str) -> Export:
    header, lines = sheet
    # Headings are translated. The maximum is the same in every row, and follows the grade.
    maximum_at = column(header, "maximumgrade")
    if maximum_at is None:
        values = ({as_number(line.cells[at]) for line in lines} for at in range(len(header)))
        constant = [at for at, seen in enumerate(values) if len(seen) == 1 and all(seen) and at > 2]
        if not constant:
            raise GraderError(f"{path} has no maximum grade: grade it in points, not on a scale.")
        maximum_at = constant[-1]
    grade_at, key_at = column(header, "grade"), column(header, "identifier") or 0
    grade_at = maximum_at - 1 if grade_at is None else grade_at
    name_at = column(header, "fullname")
    if name_at is None and column(header, "identifier") is None and grade_at > 2:
        name_at = 1
    modified = worksheets.modified_columns(header, path)
    due_at = worksheets.due_column(sheet, grade_at)
    status_at = worksheets.status_columns(header, grade_at)
    rows = []
    for line in lines:
        if not (participant := PARTICIPANT.fullmatch(line.cells[key_at])):
            raise GraderError(f"{line.where}: expected an identifier such as Participant 123.")
        lms_id, name = participant[1], line.at(name_at)
        known_as = [
            line.cells[key_at],
            *(cell for cell in line.cells[2:grade_at] if " " not in cell),
        ]
        row = Row(lms_id, f"{name or 'Participant'}_{lms_id}", name, known_as, line)
        status = [line.cells[at] for at in status_at]
        rows.append(
            row._replace(
                time=line.cells[modified[0]],
                deadlines=worksheets.own_deadlines(status, line.at(due_at)),
                is_draft=worksheets.is_draft(status),
            )
        )
    points = read_number(lines[0].cells[maximum_at], lines[0].where)
    # Comments are left out, lest those made since be undone.
    kept = {*range(max(grade_at, maximum_at) + 1), key_at, *modified}
    kept -= {column(header, "feedbackcomments")}
    return Export("Moodle", header, rows, key_at, grade_at, sorted(kept), points)


def _blackboard(sheet: Sheet, path: Path, wanted: str, assignment: str) -> Export:
    header = sheet.header
    columns = columns_in(header, BLACKBOARD_COLUMN)
    at = choose(sheet, columns, path, wanted, assignment).at
    identity = [i for i, heading in enumerate(header) if not BLACKBOARD_COLUMN.fullmatch(heading)]
    key_at = column(header, "username")
    if key_at is None:
        if len(identity) < 3 or column(header, "lastname firstname studentid") is not None:
            raise GraderError(f"{path} has no Username column.")
        key_at = 2  # in every language
    described = re.findall(r"\[([^\[\]]*)\] *\|", header[at])
    number = re.search(r"\d[\d.,]*", "".join(described))
    if not number or re.search("Percent|Letter|Complete|Text", described[0], re.IGNORECASE):
        raise GraderError(f"{path}: {header[at]} is not in points. Have it displayed as Score.")
    names = [column(header, "firstname"), column(header, "lastname")]
    names = [1, 0] if names == [None, None] and key_at == 2 else names
    rows = []
    for line in sheet.lines:
        if not (username := line.cells[key_at]):
            raise GraderError(f"{line.where}: the username is missing.")
        name, number_at = " ".join(map(line.at, names)).strip(), column(header, "studentid")
        rows.append(Row(username, username, name, [line.at(number_at)], line))
    kept = sorted({*(i for i in identity if i < at and i < 6), key_at, at})
    points = read_number(number[0], str(path))
    return Export("Blackboard", header, rows, key_at, at, kept, points, columns=columns)


def _brightspace(sheet: Sheet, path: Path, wanted: str, assignment: str) -> Export:
    header = sheet.header
    columns = columns_in(header, BRIGHTSPACE_COLUMN)
    if not columns:
        raise GraderError(f"{path} has no numeric item's Points Grade. Export with that ticked.")
    at = choose(sheet, columns, path, wanted, assignment).at
    found = [column(header, "username"), column(header, "orgdefinedid")]
    if not (keys := [key for key in found if key is not None]):
        raise GraderError(f"{path} has neither a Username nor an OrgDefinedId column.")
    rows, end_at = [], column(header, "endoflineindicator") or 0
    for line in sheet.lines:
        if line.cells[end_at] != "#":
            raise GraderError(f"{line.where}: a student's row ends in #, and this does not.")
        ids = [line.cells[key].removeprefix("#") for key in keys]
        if not (key := next(filter(None, ids), "")):
            raise GraderError(f"{line.where}: the Username or OrgDefinedId is missing.")
        first, last = line.at(column(header, "firstname")), line.at(column(header, "lastname"))
        aliases = [*ids, line.at(column(header, "email")), f"{last} {first}".strip()]
        rows.append(Row(key, key, f"{first} {last}".strip(), aliases, line))
    most = re.search(r"Max ?Points:? *([\d.,]+)", header[at], re.IGNORECASE)
    points = read_number(most[1], str(path)) if most else NO_SCALE
    kept = [*sorted(keys), at, end_at]  # it imports no names
    return Export("Brightspace", header, rows, keys[0], at, kept, points, columns=columns)


READERS = {
    "Canvas": _canvas,
    "Moodle": _moodle,
    "Blackboard": _blackboard,
    "Brightspace": _brightspace,
}
