"""A cell as HTML in which nothing of the student's can run or fetch: their markup stays text."""

import html
import re
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import tostring

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, String

from grader.marking.contents import Shown
from grader.marking.pictures import Picture

PAGE = Path(__file__).parent / "page"
TEMPLATES = Environment(
    loader=FileSystemLoader(PAGE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
LONGEST_PARSED = 10_000  # characters; the parsers' time can grow faster than their input
LONGEST_OUTPUT = 3_000
COLOURED = {Comment: "c", Keyword: "k", Number: "n", String: "s"}
MACRO = re.compile(r"\\(?:re)?new[a-z]|\\def|\\let|\\Declare")  # a few can expand without end
MATH_LAYOUT = {"display", "mathvariant", "stretchy", "accent", "linethickness", "movablelimits"}


def rendered(cell: Shown, most_output: int = LONGEST_OUTPUT) -> list[str | Picture]:
    source = code(cell.source) if cell.is_code else prose(cell.source)
    outputs = (
        each if isinstance(each, Picture) else plain(clipped(each, most_output), "output")
        for each in cell.outputs
    )
    return [source, *outputs]


def plain(text: str, style: str) -> str:
    return f'<pre class="{style}">{html.escape(text, quote=False)}</pre>'


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n… {len(text) - most:,} more characters"


@lru_cache(maxsize=1000)  # most cells are the lesson's, and so the same in every notebook
def code(source: str) -> str:
    if len(source) > LONGEST_PARSED:
        return plain(source, "code")
    pieces = []
    for colour, run in groupby(_PYTHON.get_tokens(source), lambda token: _colour(token[0])):
        text = html.escape("".join(text for _, text in run), quote=False)
        pieces.append(f"<i class={colour}>{text}</i>" if colour else text)
    return f'<pre class="code">{"".join(pieces)}</pre>'


@lru_cache(maxsize=1000)
def prose(source: str, is_instructors: bool = False) -> str:
    if len(source) > LONGEST_PARSED:
        return plain(source, "text")
    markdown = _INSTRUCTORS if is_instructors else _STUDENTS
    return f'<div class="prose">{markdown.render(source)}</div>'


def _colour(token: Any) -> str:
    return next((colour for kind, colour in COLOURED.items() if token in kind), "")


def _formula(latex: str, options: dict[str, Any]) -> str:
    as_typed = f"<code>${html.escape(latex)}$</code>"
    if MACRO.search(latex):
        return as_typed
    try:
        math = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # its errors share no base class
        return as_typed
    for element in math.iter():
        element.attrib = {k: v for k, v in element.attrib.items() if k in MATH_LAYOUT}
        element.text = html.unescape(element.text or "")  # its symbols come as entities
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _markdown(with_html: bool) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": with_html, "breaks": not with_html})
    markdown.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
        renderer=_formula,
    )
    return markdown.enable(["table", "strikethrough"])


_PYTHON = PythonLexer(ensurenl=False)
_INSTRUCTORS = _markdown(with_html=True)
_STUDENTS = _markdown(with_html=False).disable(["link", "image", "autolink", "reference"])
