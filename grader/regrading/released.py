"""The record of a run by mrlib 0.1.0, which kept none, worked out from its results."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

from grader.gradebook.points import as_number
from grader.gradebook.spreadsheets import Sheet, column, read_sheet
from grader.gradebook.totals import BY_HAND, NO_SUBMISSION
from grader.regrading.record import Record, Result
from mrlib.datasets.text import DataError

HEADING = re.compile(r".*(?:\((\d+)\)|\|(\d+))", re.DOTALL)


def released_record(folder: Path) -> Record:
    record, grades = Record(), _sheet(folder / "grades.csv")
    if not {"student", "status", "adjustments", "lateness", "total"} <= set(grades.header):
        return record
    scores = _rows(_sheet(folder / "scores.csv"))
    rows = _rows(grades)
    for row in rows:
        submissions = [] if row["status"] == NO_SUBMISSION else [row["student"]]
        result = Result("", row["status"], as_number(row["total"]), None, [], submissions)
        record.results[row["student"].removeprefix("'")] = result
    exercises = {score.get("exercise") for score in scores}
    parts = grades.header[2 : grades.header.index("adjustments")]
    marked = [part for part in parts if exercises and part not in exercises]
    if any(score.get("verdict") == "overridden" for score in scores) or any(
        row["status"] == BY_HAND or as_number(row["adjustments"]) or any(map(row.get, marked))
        for row in rows
    ):
        record.lacks.append("marks")
    if marked or any(as_number(row["lateness"]) for row in rows):
        record.lacks.append("settings")
    if title := re.search("<title>(.*): class report</title>", _text(folder / "report.html")):
        record.assignment = html.unescape(title[1])
    _read_upload(_sheet(folder / "gradebook.csv"), record)
    return record


def shows_the_same_code(page: Path, cells: Iterable[str]) -> bool:
    """Whether the code on a feedback page of that run is still the student's."""
    shown = re.findall(r'<pre class="cell">(.*?)</pre>', _text(page), re.DOTALL)
    own = [html.unescape(cell).strip() for cell in shown if "which was handed in too." not in cell]
    now = "\n".join(cells)
    return all(cell in now for cell in own) if own else not now


def _read_upload(upload: Sheet, record: Record) -> None:
    if not upload.header:
        return
    if chosen := HEADING.fullmatch(upload.header[-1]):
        record.column, grade_at = chosen[1] or chosen[2], len(upload.header) - 1
        key_at = column(upload.header, "id" if chosen[1] else "username")
        keys = [line.at(2 if key_at is None else key_at) for line in upload.lines]
    else:  # Moodle's, where the grade comes before the maximum, and that before two times
        english = column(upload.header, "grade")
        grade_at = len(upload.header) - 4 if english is None else english
        keys = [re.sub(r"\D", "", line.cells[0]) for line in upload.lines]
    for key, line in zip(keys, upload.lines, strict=True):
        grade = as_number(line.cells[grade_at])
        record.accounted[key] = [] if grade is None else [grade]


def _sheet(path: Path) -> Sheet:
    try:
        return read_sheet(path, lambda header, _: len(header) > 1, "a header")
    except DataError:  # it was not written, or has been made into something else
        return Sheet([], [])


def _rows(sheet: Sheet) -> list[dict[str, str]]:
    return [dict(zip(sheet.header, line.cells, strict=True)) for line in sheet.lines]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
