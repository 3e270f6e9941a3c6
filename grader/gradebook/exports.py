"""The gradebook that an instructor exported from Canvas, Moodle or Blackboard."""

import re
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.points import as_number, read_number
from grader.gradebook.spreadsheets import Line, Sheet, column, read_sheet

CANVAS_COLUMN = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)", re.DOTALL)
CANVAS_IDENTITY = "student lastname firstname id sisuserid sisloginid integrationid rootaccount"
BLACKBOARD_COLUMN = re.compile(r"(?P<title>.*?) *(\[(?P<points>[^\[\]]*)\])? *\|(?P<id>\d+)")
PARTICIPANT = re.compile(r"[^\W\d][^\d,]*(\d+)")
WHAT = "the header of a Canvas gradebook, a Moodle grading worksheet or a Blackboard Grade Center"


class Row(NamedTuple):
    lms_id: str
    student: str  # what the download would call them
    name: str
    aliases: list[str]  # logins, student numbers and addresses
    line: Line


class Export(NamedTuple):
    lms: str
    header: list[str]
    rows: list[Row]
    key_at: int  # the column on which the LMS matches
    grade_at: int
    kept: list[int]  # the columns to upload
    points: float
    has_points_row: bool = False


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
    at = _choose(sheet, CANVAS_COLUMN, path, wanted, assignment)
    rows, points = [], None
    for line in sheet.lines:
        name = ", ".join(filter(None, map(line.at, name_at)))
        if lms_id := line.cells[key_at].removesuffix(".0"):
            if not lms_id.isdecimal():
                raise GraderError(f"{line.where}: {lms_id!r} is not a Canvas ID, which is digits.")
            student = re.sub(r"[\W_]", "", name.lower()) + f"_{lms_id}"
            rows.append(Row(lms_id, student, name, list(map(line.at, logins)), line))
        elif name and points is None and not rows and line.cells[at]:
            points = read_number(line.cells[at], line.where)
        elif name and "possible" not in name.lower():
            raise GraderError(f"{line.where}: {name} has no ID.")
    kept = sorted({*(i for i in identity if i is not None), column(header, "section") or 0})
    # Without the row of points, NaN stands for "as the assignment has them".
    scale = float("nan") if points is None else points
    return Export("Canvas", header, rows, key_at, at, [*kept, at], scale, points is not None)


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
    rows = []
    for line in lines:
        if not (participant := PARTICIPANT.fullmatch(line.cells[key_at])):
            raise GraderError(f"{line.where}: expected an identifier such as Participant 123.")
        lms_id, name = participant[1], line.at(name_at)
        known_as = [
            line.cells[key_at],
            *(cell for cell in line.cells[2:grade_at] if " " not in cell),
        ]
        rows.append(Row(lms_id, f"{name or 'Participant'}_{lms_id}", name, known_as, line))
    points = read_number(lines[0].cells[maximum_at], lines[0].where)
    # Comments are left out, lest those made since be undone.
    kept = {*range(max(grade_at, maximum_at) + 1), key_at, *moodle_times(header, path)}
    kept -= {column(header, "feedbackcomments")}
    return Export("Moodle", header, rows, key_at, grade_at, sorted(kept), points)


def moodle_times(header: list[str], path: Path | str = "The gradebook") -> list[int]:
    """The columns that say when the submission and the grade were last changed."""
    english = [column(header, "lastmodifiedsubmission"), column(header, "lastmodifiedgrade")]
    translated = [at for at, heading in enumerate(header) if re.search(r"[(（].+[)）]", heading)]
    found = [at for at in english if at is not None] or translated[-2:]
    if len(found) < 2:
        raise GraderError(f"{path} lacks a Last modified column. Download the worksheet again.")
    return found


def _blackboard(sheet: Sheet, path: Path, wanted: str, assignment: str) -> Export:
    header = sheet.header
    at = _choose(sheet, BLACKBOARD_COLUMN, path, wanted, assignment)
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
    return Export("Blackboard", header, rows, key_at, at, kept, read_number(number[0], str(path)))


def _choose(sheet: Sheet, form: re.Pattern[str], path: Path, wanted: str, name: str) -> int:
    """The one column that is wanted, or else that has the assignment's name in its title."""
    header, students = sheet.header, [line for line in sheet.lines if any(line.cells[1:3])]
    columns = {at: found for at, heading in enumerate(header) if (found := form.fullmatch(heading))}
    columns = {at: found for at, found in columns.items() if ": up to " not in found[0]}  # sums
    words = _words(wanted or name.lstrip("0123456789"))
    tests = [
        lambda found: wanted in (found[0], found["id"]),
        lambda found: words in (_words(found[0]), _words(found["title"])),
        lambda found: words in _words(found["title"]),
    ]
    for test in tests:
        if len(chosen := [at for at, found in columns.items() if test(found)]) == 1:
            return chosen[0]
    graded = (as_number(line.cells[at]) is not None for line in students for at in columns)
    if len(columns) == 1 and not wanted and not any(graded):
        return min(columns)
    if not columns:
        raise GraderError(f"{path} has no assignment's column. Make the assignment, then export.")
    titles = "".join(f"\n  {found[0]}" for found in columns.values())
    problem = f"no single column is called {wanted!r}" if wanted else "which column is meant?"
    raise GraderError(f"{path}: {problem} Give a title or id as --column. There are:{titles}")


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "


READERS = {"Canvas": _canvas, "Moodle": _moodle, "Blackboard": _blackboard}
