"""A cell as HTML in which nothing of the student's can run or fetch: their markup stays text."""

import html
import re
from functools import lru_cache
from keyword import kwlist
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.marking.contents import Shown
from grader.marking.pictures import Picture
from grader.templating import templates_in

PAGE = Path(__file__).parent / "page"
TEMPLATES = templates_in(PAGE)
LONGEST_PARSED = 10_000  # characters; Markdown's parser can take more than linear time
LONGEST_OUTPUT = 3_000
# Comments, strings, keywords and numbers. A full lexer would slow every run of the grader.
COLOURED = re.compile(
    r"(?P<c>#.*)"
    r"""|(?P<s>("{3}|'{3})(?s:.*?)(?:\3|\Z)|(["'])(?:\\.|(?!\4).)*+\4?)"""
    rf"|\b(?:(?P<k>{'|'.join(kwlist)})\b|(?P<n>\d[\w.]*))"
)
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
    text = html.escape(source, quote=False)
    coloured = COLOURED.sub(lambda found: f"<i class={found.lastgroup}>{found[0]}</i>", text)
    return f'<pre class="code">{coloured}</pre>'


@lru_cache(maxsize=1000)
def prose(source: str, is_instructors: bool = False) -> str:
    if len(source) > LONGEST_PARSED:
        return plain(source, "text")
    markdown = _INSTRUCTORS if is_instructors else _STUDENTS
    return f'<div class="prose">{markdown.render(source)}</div>'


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


_INSTRUCTORS = _markdown(with_html=True)
_STUDENTS = _markdown(with_html=False).disable(["link", "image", "autolink", "reference"])
