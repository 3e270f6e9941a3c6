"""Tables with a header, as spreadsheets save them and as they open them."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from grader.gradebook.points import shown
from mrlib.datasets.rows import read_rows, refuse
from mrlib.datasets.text import read_bytes

FORMULA = re.compile(r"\s*[-+=@＝＋－＠]")
STUDENT = "student studentid username userid login sisloginid email emailaddress id identifier name"

Cells = list[str | float | None]


class Verbatim(str):
    """A cell that an LMS matches on, and that therefore can't take an apostrophe."""


class Line(NamedTuple):
    where: str  # the file and line, for messages
    cells: list[str]  # as many as the header has

    def at(self, column: int | None) -> str:
        return "" if column is None else self.cells[column]


class Sheet(NamedTuple):
    header: list[str]
    lines: list[Line]


def column(header: list[str], names: str) -> int | None:
    """Where the first of `names` to be in the header is, whatever its case and spacing."""
    found = [re.sub(r"[\W_]", "", heading).casefold() for heading in header]
    return next((found.index(name) for name in names.split() if name in found), None)


def read_sheet(path: Path, is_header: Callable[[list[str], list[str]], object], what: str) -> Sheet:
    """`is_header` is asked about each of the first rows, with the row that follows it."""
    raw = read_rows(read_bytes(path), path)
    rows = [[normalize("NFC", cell).strip() for cell in row[1:]] for row in raw]
    pairs = zip(rows[:20], [*rows[1:], []], strict=False)
    top = next((at for at, pair in enumerate(pairs) if is_header(*pair)), None)
    if top is None:
        refuse(raw[0], path, what)
    header, lines = rows[top], []
    while not header[-1]:
        header.pop()
    for row, cells in zip(raw[top + 1 :], rows[top + 1 :], strict=True):
        if any(cells[len(header) :]):
            refuse(row, path, f"{len(header)} cells (quote any that holds the separator)")
        cells = (cells + [""] * len(header))[: len(header)]
        if cells != header and any(cells):
            lines.append(Line(f"{path}, line {row[0]}", cells))
    margin = next(at for at, heading in enumerate(header) if heading)
    return Sheet(header[margin:], [Line(where, cells[margin:]) for where, cells in lines])


def write_sheet(path: Path, rows: Iterable[Sequence[str | float | None]]) -> None:
    # Excel takes a CSV for UTF-8 only when it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows([_cell(value) for value in row] for row in rows)


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return shown(value)
    # Where Excel splits at semicolons, what follows one would be a cell of its own.
    text = re.sub(r'([;\t\n\r]["\s]*)(?=[-+=@])', r"\1'", value.replace("\0", ""))
    is_harmless = isinstance(value, Verbatim) and re.fullmatch(r"[-+@][\w.@-]*", text)
    return f"'{text}" if FORMULA.match(text) and text != "-" and not is_harmless else text
