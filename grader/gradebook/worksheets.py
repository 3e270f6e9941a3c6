"""What Moodle's grading worksheet says besides grades. Its headings may be in any language."""

import re
from pathlib import Path

from grader.errors import GraderError
from grader.gradebook.spreadsheets import Sheet, column
from grader.gradebook.times import CLOCK

COLON = re.compile(r":\s|：")
DASH = re.compile(r"\s[-–—]\s(?!\d\d?[:h]\d\d)")  # between the parts of a status, but not of a date


def modified_columns(header: list[str], path: Path) -> list[int]:
    """The columns that say when the submission and the grade were last changed."""
    english = [column(header, "lastmodifiedsubmission"), column(header, "lastmodifiedgrade")]
    translated = [at for at, heading in enumerate(header) if re.search(r"[(（].+[)）]", heading)]
    found = [at for at in english if at is not None] or translated[-2:]
    if len(found) < 2:
        raise GraderError(f"{path} lacks a Last modified column. Download the worksheet again.")
    return found


def due_column(sheet: Sheet, grade_at: int) -> int | None:
    """Overrides add three columns after the status: opening, due date and cut-off."""
    if (english := column(sheet.header, "duedate")) is not None:
        return english
    for at in range(grade_at - 3, 1, -1):
        three = [cell for line in sheet.lines for cell in line.cells[at : at + 3]]
        dates = [cell for cell in three if cell not in ("", "-")]
        follows_status = all(_is_words(line.cells[at - 1]) for line in sheet.lines)
        if follows_status and dates and not any(map(_is_words, dates)):
            return at + 1
    return None


def status_columns(header: list[str], grade_at: int) -> list[int]:
    """Where the status may be. It comes before the grade, and so before any student's text."""
    english = column(header, "status")
    return list(range(1, grade_at)) if english is None else [english]


def own_deadlines(status: list[str], due: str) -> list[str]:
    """A student's due date, and the extension that their status names."""
    parts = (part for cell in status for part in DASH.split(cell)[1:])
    extensions = [COLON.split(part, maxsplit=1)[-1] for part in parts]
    return [text for text in [due, *extensions] if _has_time(text)]


def is_draft(status: list[str]) -> bool:
    return any(cell.casefold().split()[:2] == ["draft", "(not"] for cell in status)


def group_key(name: str) -> str:
    """A group's name, without what Moodle leaves out of its folder's."""
    return " ".join(re.sub(r"&?amp;|[&<>\"`|':\\/]", "", name).replace("_", " ").split())


def _has_time(text: str) -> bool:
    return bool(re.search(r"\d{4}", text) and CLOCK.search(text))


def _is_words(cell: str) -> bool:
    return cell not in ("", "-") and (bool(DASH.search(cell)) or not _has_time(cell))
