"""From a delimited file or a workbook to rows of cells that know their line."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

from mrlib.datasets.text import DataError, FilePath, check_size, decode
from mrlib.errors import brief

Row = tuple  # a line number, and then that line's cells
Comment = re.Pattern[str] | None
# A mark with no space after it may begin a title, as in #P or %C3%89ire.
COMMENT = re.compile(r"\s*[#%]+( |$)")
WORKBOOK = b"PK\x03\x04"
_QUOTED = r'(?P<quoted>"[^"\t]*")'
_MARKUP = re.compile(r'\s*(<[!?]|<html|[{\[]\s*["{\[])')


def read_rows(data: bytes, path: FilePath, comment: Comment = None) -> list[Row]:
    """The rows that are neither empty nor matched by `comment`. There is at least one."""
    if data.startswith(WORKBOOK):
        return _some(_from_workbook(data, path, comment), path)
    return split_rows(decode(data, path), path, comment)


def split_rows(text: str, path: FilePath, comment: Comment = None) -> list[Row]:
    if _MARKUP.match(text):
        raise DataError(f"{path}, line 1: expected a table, but this is HTML, XML or JSON.")
    if re.match(r"\s*\d+::", text):  # MovieLens
        text = text.replace("::", "\t")
    lines = text.split("\n")
    separator = _separator(lines, comment)
    if separator == " ":
        lines = [line.strip() for line in text.replace("\t", " ").split("\n")]
    try:
        rows = list(_parse(lines, separator, True, path, comment))
    except DataError:
        if separator not in "\t ":  # programs write those with quotation marks as they come
            raise
        rows = list(_parse(lines, separator, False, path, comment))
    return _some(rows, path)


def _separator(lines: list[str], comment: Comment) -> str:
    """The mark that stands equally often on most of the first lines, or else a space."""
    unmarked = (at for at, line in enumerate(lines) if line.strip()[:1] not in "#%")
    head = "\n".join(lines[: next(islice(unmarked, 200, None), None)])
    # In one pass, since a comment may hold a quotation mark, and a quoted cell a line with a `#`.
    ignored = rf"(?m){_QUOTED}|^[ \t]*[#%].*" if comment else _QUOTED
    sample = re.sub(ignored, lambda found: "x" if found["quoted"] else "", head)
    if not sample.strip():
        sample = "\n".join(line for line in lines if not COMMENT.match(line))
    if " " in sample and re.fullmatch(r"[-+.\d\s]*", sample):
        return " "  # bare numbers, among which spaces and tabs may be mixed
    records = [record for record in sample.split("\n") if record.strip()]

    def agreement(mark: str) -> tuple[int, int]:
        counts = Counter(record.count(mark) for record in records if mark in record)
        return counts.total(), max(counts.values(), default=0)

    best = max("\t;,|", key=lambda mark: sum(agreement(mark)))
    return best if agreement(best)[0] > len(records) / 3 else " "


def _parse(
    lines: list[str], separator: str, is_quoted: bool, path: FilePath, comment: Comment
) -> Iterator[Row]:
    start = 0  # the line on which the row being read began: a quoted cell may span several

    def without_comments() -> Iterator[str]:
        nonlocal start
        for number, line in enumerate(lines, 1):
            if start or not (comment and line[:1] in "#% " and comment.match(line)):
                start = start or number
                yield line + "\n"

    quoting = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    try:
        for cells in csv.reader(
            without_comments(),
            delimiter=separator,
            quoting=quoting,  # type: ignore[arg-type,unused-ignore]
            skipinitialspace=True,
            strict=True,
        ):
            if _is_data(cells, comment):
                yield start, *cells
            start = 0
    except csv.Error as error:
        raise DataError(f"{path}, line {start}: a quoted cell doesn't end ({error}).") from error


def _is_data(cells: list[str], comment: Comment) -> bool:
    """A spreadsheet saves a comment as a row, quoted if it holds the separator."""
    if comment and cells and cells[0][:1] == "#" and comment.match("\t".join(cells)):
        return False
    return bool("".join(cells).strip())


def _from_workbook(data: bytes, path: FilePath, comment: Comment) -> list[Row]:
    import pandas as pd

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), path)
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except DataError:
        raise
    except Exception as error:  # a damaged workbook fails in a dozen ways
        raise DataError(f"{path}: this zip file is no Excel workbook. Unpack it first.") from error
    tables = {name: sheet for name, sheet in sheets.items() if sheet.shape[1] > 1}
    if len(tables) > 1:
        raise DataError(f"{path}: the sheets {list(tables)} all hold tables. Save one as CSV.")
    return [
        (index + 1, *cells)
        for sheet in tables.values()
        for index, *cells in sheet.loc[:, (sheet != "").any()].fillna("").itertuples()
        if _is_data(cells, comment)
    ]


def _some(rows: list[Row], path: FilePath) -> list[Row]:
    if not rows:
        raise DataError(f"{path}, line 1: expected a table, but there are no rows.")
    return rows


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row[1:] if cell.strip()]


def refuse(row: Row, path: FilePath, expected: str) -> NoReturn:
    cells = filled(row)
    found = brief(cells if len(cells) > 1 else cells[0]) if cells else "none"
    raise DataError(f"{path}, line {row[0]}: expected {expected}, but found {found}.")
