"""Find the notebooks and scripts among a student's files, and take out their code."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from grader.submissions.files import CLUTTER, MAX_DEPTH, Allowance, File, Ungradable, in_archive
from mrlib.datasets.text import DataError, decode

MAX_CODE = 5_000_000  # characters, in all of a submission's files
ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.gz)$", re.IGNORECASE)
# Browsers and mail programs add endings of their own.
CODE = re.compile(r"\.(ipynb|py)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
PERHAPS_NOTEBOOK = re.compile(r"(^|/)[^./]+$|\.(json|txt)$", re.IGNORECASE)
DEFINITION = re.compile(r"^[ \t]*(?:def[ \t\xa0]+(\w+)|(\w+)(?::[^=\n]+|[ \t]*)=)", re.MULTILINE)


class Source(NamedTuple):
    """A notebook's code cells, or a script as one cell."""

    name: str
    cells: list[str]
    notebooks: Sequence[bytes] = ()


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]  # nothing else is decoded: the outputs are most of a notebook


def defined_in(cells: Iterable[str]) -> set[str]:
    """The names that code defines. It is not parsed, since it may hold syntax errors."""
    return {a or b for cell in cells for a, b in DEFINITION.findall(cell)}


class Contents:
    """What a submission holds, archives opened."""

    def __init__(self, files: list[File]) -> None:
        self.sources: list[Source] = []
        self.damaged: list[Ungradable] = []
        self.others: list[str] = []
        self._allowance, self._characters = Allowance(), 0
        self._allowance.spend(files=len(files))
        self._sort(files, "", 0)

    def _sort(self, files: list[File], within: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Ungradable("too large", f"It has archives more than {MAX_DEPTH} deep.")
        for file in _safe(files, within):
            try:
                self._take(file._replace(name=within + file.name), depth)
            except Ungradable as problem:
                if problem.status in ("too large", "unsafe"):
                    raise
                self.damaged.append(problem)

    def _take(self, file: File, depth: int) -> None:
        is_archive, is_code = ARCHIVE.search(file.name), CODE.search(file.name)
        if file.link:
            raise Ungradable("unreadable", f"{file.name} is a link, and links are not followed.")
        if not (is_archive or is_code or (PERHAPS_NOTEBOOK.search(file.name) and file.size < 2e7)):
            self.others.append(file.name)
            return
        self._allowance.spend(0 if depth else file.size)  # an archive has paid for its members
        data = file.read()
        if not (is_archive or is_code or b'"cell_type"' in data[:2000]):
            self.others.append(file.name)
        elif not data or data.isspace():
            raise Ungradable("empty", f"{file.name} is an empty file.")
        elif data.startswith(b"%PDF"):
            raise Ungradable("no code", f"{file.name} is a PDF, under another name.")
        elif data.startswith(b"PK\x03\x04") or (is_archive and not data.startswith(b"{")):
            self._sort(in_archive(file.name, data, self._allowance), f"{file.name}/", depth + 1)
        else:
            is_script = is_code and is_code[1].lower() == "py" and not data.startswith(b"{")
            cells = [_script(file.name, data)] if is_script else _code_cells(file.name, data)
            self._characters += sum(map(len, cells)) + len(cells)
            check_length(self._characters)
            self.sources.append(Source(file.name, cells, () if is_script else [data]))


def _safe(files: list[File], within: str) -> Iterator[File]:
    for file in sorted(files, key=lambda file: file.name):
        is_clutter = CLUTTER.search(file.name)  # a virtual environment is full of links
        if (file._replace(link="") if is_clutter else file).leads_outside():
            raise Ungradable("unsafe", f"{within}{file.name} leads outside the submission.")
        if file.name and not (is_clutter or file.name.endswith("/")):
            yield file


def check_length(characters: int) -> None:
    if characters > MAX_CODE:
        raise Ungradable("too large", f"It has more than {MAX_CODE:,} characters of code.")


def _script(name: str, data: bytes) -> str:
    check_length(len(data) // 4)
    try:
        return decode(data, name)
    except DataError as error:
        raise Ungradable("unreadable", str(error)) from error


def _code_cells(name: str, data: bytes) -> list[str]:
    try:
        try:
            notebook = msgspec.json.decode(data, type=_Notebook)
        except ValueError:  # Jupyter writes NaN, and editors re-encode: neither is strict JSON
            notebook = msgspec.convert(json.loads(decode(data, name)), _Notebook)
    except (ValueError, RecursionError) as error:
        is_page = data[:100].lstrip().lower().startswith((b"<!doctype", b"<html"))
        what = "a web page, saved under a notebook's name" if is_page else "damaged or cut short"
        raise Ungradable("unreadable", f"{name} is {what}: Jupyter can't open it.") from error
    sources = ("".join(cell.source or "") for cell in notebook.cells if cell.cell_type == "code")
    return [source.replace("\r\n", "\n") for source in sources]
