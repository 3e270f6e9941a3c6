"""Find the notebooks and scripts among a student's files, and take out their code."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec

from grader.setup_cell import is_setup_cell
from grader.submissions.files import (
    CLUTTER,
    MAX_BYTES,
    MAX_DEPTH,
    Allowance,
    File,
    Ungradable,
    in_archive,
)
from mrlib.datasets.text import DataError, decode

MAX_CODE = 5_000_000  # characters, in all of a submission's files
ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.gz)$", re.IGNORECASE)
# Browsers and mail programs add endings of their own.
CODE = re.compile(r"\.(ipynb|py)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
PERHAPS_NOTEBOOK = re.compile(r"(^|/)[^./]+$|\.(json|txt)$", re.IGNORECASE)
DEFINITION = re.compile(
    r"^[ \t]*(?:(?:def|class)[ \t\xa0]+(\w+)|(\w+)(?::[^=\n]+|[ \t]*)="
    r"|(?:%%writefile +|get_ipython\(\).run_cell_magic\('writefile', ')([^\s']+))",
    re.MULTILINE,
)
NUMBERED = re.compile(r"(?:-(\d{1,2})| ?\(\d+\))(?=\.\w+$)")  # by Canvas, or by a browser


class Source(NamedTuple):
    """A notebook's code cells, or a script as one cell."""

    name: str  # as in the submission: `work.zip/week4/a.ipynb`
    path: str  # once its archives are unpacked: `week4/a.ipynb`
    cells: list[str]
    notebook: bytes = b""  # the whole file
    prose: Sequence[str] = ()  # its other cells
    fingerprint: str = ""  # of the handout that it was made from
    helpers: Sequence[tuple[str, str]] = ()  # the name and text of each file that it loads

    @property
    def code(self) -> list[str]:
        return [*(text for _, text in self.helpers), *self.cells]


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]  # their outputs, which are most of a notebook, are not decoded
    metadata: Any = None


def without_number(name: str) -> str:
    return NUMBERED.sub("", name)


def defined_in(cells: Iterable[str]) -> set[str]:
    """The names that code defines, and the files that it writes. It may hold syntax errors."""
    return {"".join(names) for cell in cells for names in DEFINITION.findall(cell)}


class Contents:
    """What a submission holds, archives opened."""

    def __init__(self, files: list[File]) -> None:
        self.sources: list[Source] = []
        self.damaged: list[Ungradable] = []
        self.others: list[str] = []
        self._files: list[tuple[str, File]] = []  # each with its name, and named by its path
        self._allowance, self._characters = Allowance(), 0
        self._allowance.spend(files=len(files))
        self._sort(files, "", "", 0)

    def files_for(self, graded: Source) -> list[File]:
        """What lay around it on the student's computer. Of two with one name, the first counts.

        An archive is unpacked beside itself, and a file that was given a number has both names.
        """
        home = posixpath.join(posixpath.dirname(graded.name), "")
        files = [pair for pair in self._files if not home.startswith(f"{pair[0]}/")]
        files.sort(key=lambda pair: (not pair[0].startswith(home), pair[1].size))
        sizes = accumulate(file.size for _, file in files)
        kept = [file for (_, file), size in zip(files, sizes, strict=True) if size <= MAX_BYTES]
        numbered = sorted((f for f in kept if NUMBERED.search(f.name)), key=lambda f: f.name)
        return kept + [file._replace(name=without_number(file.name)) for file in numbered[::-1]]

    def _sort(self, files: list[File], within: str, folder: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Ungradable("too large", f"It has archives more than {MAX_DEPTH} deep.")
        for file in _safe(files, within):
            name, path = within + file.name, posixpath.join(folder, file.name)
            if not file.link:
                self._files.append((name, file._replace(name=path)))
            try:
                if not (name.endswith("/") or (name.endswith("__init__.py") and not file.size)):
                    self._take(file._replace(name=name), path, depth)
            except Ungradable as problem:
                if problem.status in ("too large", "unsafe"):
                    raise
                self.damaged.append(problem)

    def _take(self, file: File, path: str, depth: int) -> None:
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
            members = in_archive(file.name, data, self._allowance)
            self._sort(members, f"{file.name}/", posixpath.dirname(path), depth + 1)
        else:
            is_script = is_code and is_code[1].lower() == "py" and not data.startswith(b"{")
            source = (_script if is_script else _notebook)(file.name, path, data)
            self._characters += sum(map(len, source.cells)) + len(source.cells)
            check_length(self._characters)
            self.sources.append(source)


def _safe(files: list[File], within: str) -> Iterator[File]:
    for file in sorted(files, key=lambda file: file.name):
        is_clutter = CLUTTER.search(file.name)  # a virtual environment is full of links
        if (file._replace(link="") if is_clutter else file).leads_outside():
            raise Ungradable("unsafe", f"{within}{file.name} leads outside the submission.")
        if file.name and not is_clutter:
            yield file


def check_length(characters: int) -> None:
    if characters > MAX_CODE:
        raise Ungradable("too large", f"It has more than {MAX_CODE:,} characters of code.")


def _script(name: str, path: str, data: bytes) -> Source:
    check_length(len(data) // 4)
    try:
        return Source(name, path, [decode(data, name)])
    except DataError as error:
        raise Ungradable("unreadable", str(error)) from error


def _notebook(name: str, path: str, data: bytes) -> Source:
    try:
        try:
            notebook = msgspec.json.decode(data, type=_Notebook)
        except ValueError:  # Jupyter writes NaN, and editors re-encode: neither is strict JSON
            lenient = json.loads(decode(data, name), parse_constant=lambda _: None)
            data = json.dumps(lenient, ensure_ascii=False).encode(errors="replace")
            notebook = msgspec.json.decode(data, type=_Notebook)
    except (ValueError, RecursionError) as error:
        is_page = data[:100].lstrip().lower().startswith((b"<!doctype", b"<html"))
        what = "a web page, saved under a notebook's name" if is_page else "damaged or cut short"
        raise Ungradable("unreadable", f"{name} is {what}: Jupyter can't open it.") from error
    code: list[str] = []
    prose: list[str] = []
    for cell in notebook.cells:
        text = cell.source if isinstance(cell.source, str) else "".join(cell.source or ())
        text = text.replace("\r\n", "\n")
        if cell.cell_type == "code":
            code.append("" if is_setup_cell(text) else text)  # later cells keep their numbers
        else:
            prose.append(text)
    match notebook.metadata:
        case {"mrlib": {"fingerprint": str(fingerprint)}}:
            return Source(name, path, code, data, prose, fingerprint)
    return Source(name, path, code, data, prose)
