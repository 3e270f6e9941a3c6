"""Find a table's header and the columns that are meant, or ask for them."""

import re
from collections.abc import Sequence
from itertools import filterfalse
from operator import itemgetter
from typing import TYPE_CHECKING, NoReturn
from unicodedata import normalize

from mrlib.datasets.rows import Row, filled, refuse
from mrlib.datasets.text import DataError, FilePath
from mrlib.errors import brief

if TYPE_CHECKING:
    from numpy import ndarray

Choice = str | int | None  # a column's name, or its position from 0
TOP = 20  # rows in which to look for a header
WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.00?)?")  # but not 007, which is a name
NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*|,(?!\d{3}\b)\d+)?|\.\d+)([eE][-+]?\d\d?)?\s*")
RESPELT = re.compile(r"\d{1,3}([, ]\d{3})+|\d([.,]\d+)?E\+\d+")  # ids, by a spreadsheet
_DOTTED = re.compile(r"\d{1,3}(\.\d{3})+")  # thousands among plain numbers, but alone a name
# Headings are matched by these patterns, in lower case and with only their letters and digits.
RATING = "ratings?|stars|starrating|overall(rating)?|score|grade|note|bewertung"
ASIDE = r"|unnamed\d+|index|weight|count|time(stamp)?|date|year"  # never a page or an item


def headed(header: Row, pattern: str) -> list[int]:
    """The columns whose heading fits the pattern, whatever its case, marks and unit."""
    plain = (_plain(cell[:100]) for cell in header[1:])
    return [at for at, heading in enumerate(plain, 1) if re.fullmatch(pattern, heading)]


def chosen(header: Row, choice: str | int) -> list[int]:
    if isinstance(choice, int):
        return [choice + 1] if 0 <= choice < len(header) - 1 else []
    name = normalize("NFC", choice).strip()
    exact = [at for at, cell in enumerate(header[1:], 1) if normalize("NFC", cell).strip() == name]
    return exact or headed(header, _plain(name))


def _plain(heading: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", heading.lower())


def ask(row: Row, path: FilePath, first: str, second: str, otherwise: str = "") -> NoReturn:
    columns = ", ".join(f"{at}: {brief(cell.strip())}" for at, cell in enumerate(row[1:31]))
    raise DataError(
        f"{path}, line {row[0]}: can't tell which columns are meant, among {columns}. "
        f"Give {first}= and {second}= a name or a position each{otherwise}."
    )


def numbers(cells: Sequence[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def is_marked(row: Row) -> bool:
    """Whether it begins like a comment, and not with a spreadsheet's error, such as #N/A."""
    return row[1].startswith(("#", "%")) and not re.fullmatch(r"#N/A|#[A-Z/0]+[!?]", row[1])


def without_title(rows: list[Row]) -> list[Row]:
    """The rows, less those at the top that hold only some words in their first cell."""
    starts = (at for at, row in enumerate(rows[:TOP]) if filled(row[1:]) or numbers(row[1:]))
    return rows[next(starts, 0) :]


def under(header: Row, rows: list[Row], path: FilePath) -> list[Row]:
    """The rows, none wider than the header, which files joined end to end repeat."""
    width, names = len(header), header[1:]
    rows = [row for row in rows if row[1:] != names and (not is_marked(row) or filled(row[1:]))]
    if not rows:
        refuse(header, path, "rows of data under the header")
    for row in rows:
        if len(row) > width and "".join(row[width:]).strip():
            refuse(row, path, f"{width - 1} cells (quote any that holds the separator)")
    return rows


def labels(rows: list[Row], columns: list[int], path: FilePath, expected: str) -> "ndarray":
    """The columns, end to end: as integers if all are, or else as text."""
    import numpy as np
    import pandas as pd

    if min(map(len, rows)) <= max(columns):
        refuse(next(row for row in rows if len(row) <= max(columns)), path, expected)
    cells = [np.fromiter(map(itemgetter(column), rows), object, len(rows)) for column in columns]
    codes, distinct = pd.factorize(np.concatenate(cells))
    names = [normalize("NFC", name.replace("\xa0", " ").strip().strip("\0")) for name in distinct]

    def first_with(name: str) -> Row:
        return rows[(np.flatnonzero(codes == names.index(name)) % len(rows)).min()]

    if "" in names:
        refuse(first_with(""), path, expected)
    words = list(filterfalse(WHOLE.fullmatch, names))
    if not words:
        return np.array([int(name.partition(".")[0]) for name in names], np.int64)[codes]
    is_dotted = len(words) < len(names) and all(map(_DOTTED.fullmatch, words))
    if is_dotted or all(map(RESPELT.fullmatch, words)):
        refuse(first_with(words[0]), path, "ids in plain digits (format the column as text)")
    return np.array(names, object)[codes]
