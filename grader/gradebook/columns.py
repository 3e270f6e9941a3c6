"""Which of an exported gradebook's columns is this assignment's."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.points import as_number
from grader.gradebook.spreadsheets import Sheet

OTHER_WORK = re.compile(r" (quiz|test|exam|midterm|survey|discussion|reading|review|reflection) ")


class Column(NamedTuple):
    at: int
    heading: str
    title: str
    id: str


def columns_in(header: list[str], form: re.Pattern[str]) -> list[Column]:
    """Those that hold an assignment's grades. `form` has a title, and perhaps an id."""
    found = ((at, form.fullmatch(heading)) for at, heading in enumerate(header))
    return [
        Column(at, match[0], match["title"], match.groupdict().get("id") or match["title"])
        for at, match in found
        if match and ": up to " not in match[0]  # Blackboard's sums
    ]


def choose(sheet: Sheet, columns: list[Column], path: Path, wanted: str, name: str) -> Column:
    """The one column that is wanted, or else that has the assignment's name in its title."""
    if not columns:
        raise GraderError(f"{path} has no assignment's column. Make the assignment, then export.")
    words = _words(wanted or name.lstrip("0123456789"))
    likely = [c for c in columns if wanted or not OTHER_WORK.search(_words(c.title, words))]
    for chosen in (
        [each for each in likely if wanted in (each.heading, each.id)],
        [each for each in likely if words in (_words(each.heading), _words(each.title))],
        [each for each in likely if words in _words(each.title)],
    ):
        if len(chosen) == 1:
            return chosen[0]
    if len(columns) == len(likely) == 1 and not wanted:
        students = (line for line in sheet.lines if any(line.cells[1:3]))
        if all(as_number(line.cells[columns[0].at]) is None for line in students):
            return columns[0]
    problem = f"no single column is called {wanted!r}." if wanted else "which column is meant?"
    raise which_column(path, problem, columns)


def which_column(path: Path, problem: str, columns: Sequence[Column]) -> GraderError:
    titles = "".join(f"\n  {column.heading}" for column in columns)
    return GraderError(f"{path}: {problem} Give a title or id as --column. There are:{titles}")


def _words(text: str, without: str = " ") -> str:
    spaced = " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
    return spaced.replace(without, " ")
