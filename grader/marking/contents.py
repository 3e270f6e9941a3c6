"""What a submitted notebook shows: each cell's text, its saved outputs and its pictures."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from grader.marking.pictures import KINDS, Picture
from grader.submissions import Work

COLOURS = re.compile(r"\x1b\[[\d;]*[a-zA-Z]")
# Jupyter keeps a pasted picture as an attachment, and Colab as an address within the text.
PASTED = re.compile(
    r"""(?:!\[[^\]\n]{0,300}\]\(|<img [^<>]{0,300}?src=["'])"""
    r"""(?:attachment:[^)"'\n]{1,300}|data:(?P<kind>image/[a-z+]+);base64,(?P<data>[\w+/=\s]*+))"""
    r"""(?:\)|["'][^<>]{0,300}>)"""
)
SCRIPT_BREAK = re.compile(r"^# ?(?:In\[[\d ]*\]:|%%.*)$", re.MULTILINE)
COMMENTS_ALONE = re.compile(r"(?:(?<=\n\n)|\A\n?)((?:#.*\n)++)(?=\n|\Z)")


class Shown(NamedTuple):
    """A cell."""

    is_code: bool
    source: str
    outputs: tuple[str | Picture, ...] = ()


def cells_of(work: Work) -> tuple[Shown, ...]:
    with suppress(RecursionError):  # an output that is nested too deep leaves only the code
        if work.notebooks:
            return tuple(cell for notebook in work.notebooks for cell in cells_in(notebook))
    return tuple(cell for script in work.cells for cell in _in_script(_text(script)))


@lru_cache(maxsize=1)  # a notebook is read for its answers, and then for its own page
def cells_in(notebook: bytes) -> list[Shown]:
    try:
        document = msgspec.json.decode(notebook)
    except ValueError:  # outputs, which grading skips, may hold broken text or vast numbers
        document = json.loads(notebook.decode(errors="replace"), parse_int=float)
    return [_cell(cell) for cell in document["cells"] if isinstance(cell, dict)]


def _cell(cell: dict[str, Any]) -> Shown:
    source = _text(cell.get("source"))
    if cell.get("cell_type") == "code":
        outputs = (_output(_of_type(dict, each)) for each in _of_type(list, cell.get("outputs")))
        return Shown(True, source, tuple(filter(None, outputs)))
    bundles = [{found["kind"]: found["data"]} for found in PASTED.finditer(source)]
    if "attachment:" in source:
        bundles += _of_type(dict, cell.get("attachments")).values()
    pictures = (_picture(_of_type(dict, bundle)) for bundle in bundles)
    return Shown(False, PASTED.sub("", source), tuple(filter(None, pictures)))


def _output(output: dict[str, Any]) -> str | Picture:
    if output.get("output_type") == "error":
        return f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
    bundle = _of_type(dict, output.get("data"))
    if picture := _picture(bundle):
        return picture
    forms = output.get("text"), bundle.get("text/markdown"), bundle.get("text/plain")
    text = COLOURS.sub("", next(filter(None, map(_text, forms)), ""))
    if bundle and not text:
        return "(An interactive output, which is not shown.)"
    # A progress bar writes over its line.
    return "\n".join(line.rstrip().rpartition("\r")[2] for line in text.split("\n")).rstrip()


def _picture(bundle: dict[str, Any]) -> Picture | None:
    for kind in KINDS:
        if text := _text(bundle.get(kind)):
            return Picture.saved_as(kind, text)
    return None


def _in_script(script: str) -> Iterator[Shown]:
    """A notebook that is exported as a script has its Markdown cells as paragraphs of comments."""
    for chunk in SCRIPT_BREAK.split(script + "\n"):
        for number, piece in enumerate(COMMENTS_ALONE.split(chunk)):
            if number % 2:
                yield Shown(False, re.sub(r"(?m)^# ?", "", piece).strip("\n"))
            elif piece.strip():
                yield Shown(True, piece.strip("\n"))


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "".join([line for line in value if isinstance(line, str)])
    if not isinstance(value, str):
        return ""
    text = value.replace("\r\n", "\n") if "\r" in value else value
    return text if text.isascii() else text.encode(errors="replace").decode()


def _of_type(kind: type, value: Any) -> Any:
    """Nothing holds a student's file to the format, and what breaks it counts as empty."""
    return value if isinstance(value, kind) else kind()
