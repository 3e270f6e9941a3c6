"""Verdicts as text and as HTML, for notebooks and for the grader's feedback pages."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import zip_longest
from textwrap import indent
from typing import Any

from mrlib.errors import shorten
from mrlib.tutor.judging import Example, Verdict
from mrlib.tutor.locating import Place

ITEMS_SHOWN = 14
COLOURS = {"passed": "#009e73", "partial": "#e69f00", "failed": "#d55e00"}
# Styles are inline and see-through, to survive an untrusted notebook and suit a dark theme.
CODE = "margin:0;padding:0;white-space:pre-wrap;overflow-wrap:anywhere;background:none"
CELL = "text-align:left;vertical-align:top;padding:3px 18px 3px 0"
MARK = "background-color:rgba(230,159,0,0.35);color:inherit"


def headline(verdict: Verdict) -> str:
    extra = " (extra credit)" if verdict.extra_credit else ""
    status = {"partial": "partly right", "failed": "not right yet"}.get(verdict.status)
    score = f"{verdict.points:g} of {verdict.out_of:g} points{extra}"
    return f"{verdict.exercise}: {status or verdict.status}, {score}"


def as_text(verdict: Verdict) -> str:
    lines = [headline(verdict)]
    if example := verdict.example:
        lines += [f"  {'met    ' if met else 'not met'}  {n}" for met, n in _criteria(verdict)]
        lines += [_heading(example), indent(example.code, "  ")]
        if not (example.error or example.is_right):
            lines.append(f"Returned: {_shown(example.returned)}")
        if not example.is_right:
            lines.append(f"Expected: {_shown(example.expected)}")
        if example.printed:
            lines.append(f"Printed: {example.printed.rstrip()}")
    if not (example and example.is_right):  # then the budget's own lines say it
        lines.append(verdict.message)
    lines += [*(f"Budget: {text}" for text in verdict.overspent), verdict.hint]
    if pointer := verdict.pointer:
        lines.append(f"Where to look: {pointer.message}")
        for place in pointer.places:
            before, marked, after = _parts(place)
            lines += [f"  {_where(place)}", f"    {before}{marked}{after}"]
            lines += [f"    {' ' * len(before)}{'^' * len(marked)}", indent(place.advice, "  ")]
    lines += [f"Remark: {text}" for text in verdict.remarks]
    return "\n".join(filter(None, lines))


def as_html(verdict: Verdict) -> str:
    parts = [f"<b>{escape(headline(verdict))}</b>"]
    if example := verdict.example:
        criteria = (f"{'✓' if met else '✗'} {prose(name)}" for met, name in _criteria(verdict))
        parts += [
            _block("<br>".join(criteria)),
            _block(_heading(example)),
            _code(escape(example.code)),
        ]
        if not example.is_right:
            parts.append(_side_by_side(example))
        if example.setup:
            summary = "<summary>Helpers that the checks use: paste these first</summary>"
            parts.append(f"<details>{summary}{_code(escape(example.setup))}</details>")
        if example.printed:
            parts += [_block("Your code printed:"), _code(escape(example.printed))]
    if verdict.message and not (example and (example.error or example.is_right)):
        parts.append(_block(prose(verdict.message)))
    parts += [_titled("Budget", text) for text in verdict.overspent]
    if verdict.hint:
        parts.append(_titled("Hint", verdict.hint))
    if pointer := verdict.pointer:
        parts += [_titled("Where to look", pointer.message), *map(_place, pointer.places)]
    parts += [_titled("Remark", remark) for remark in verdict.remarks]
    return _panel("".join(parts), verdict.status)


def scorecard_text(assignment: str, verdicts: list[Verdict], notes: Sequence[str] = ()) -> str:
    lines = [_total(assignment, verdicts), *(f"  {headline(verdict)}" for verdict in verdicts)]
    return "\n".join([*lines, *(f"Remark: {note}" for note in notes)])


def scorecard_html(assignment: str, verdicts: list[Verdict], notes: Sequence[str] = ()) -> str:
    required = [verdict for verdict in verdicts if not verdict.extra_credit]
    lines = [f"{'✓' if v.status == 'passed' else '✗'} {escape(headline(v))}" for v in verdicts]
    parts = [
        f"<b>{escape(_total(assignment, verdicts))}</b>",
        _block("<br>".join(lines)),
        _block("These are the public cases. The grader adds new ones of the same kinds."),
        *(_titled("Remark", note) for note in notes),
    ]
    passed = all(verdict.status == "passed" for verdict in required)
    return _panel("".join(parts), "passed" if passed else "partial")


def _total(assignment: str, verdicts: list[Verdict]) -> str:
    required = [verdict for verdict in verdicts if not verdict.extra_credit]
    points, out_of = sum(v.points for v in required), sum(v.out_of for v in required)
    extra = sum(verdict.points for verdict in verdicts if verdict.extra_credit)
    besides = f", and {extra:g} of extra credit" if extra else ""
    return f"{assignment}: {points:g} of {out_of:g} points{besides}"


def _heading(example: Example) -> str:
    if example.is_right:
        return "A case on which your answer is right, but outside the budget:"
    return "A case that fails:"


def _criteria(verdict: Verdict) -> Iterator[tuple[bool, str]]:
    for (rule, met), tally in zip_longest(verdict.met, verdict.tallies):
        yield met, f"{rule.name} ({tally})" if tally else rule.name


def _where(place: Place) -> str:
    return f"Line {place.line}, in {place.function}:"


def _parts(place: Place) -> tuple[str, str, str]:
    """The line before, in and after the mark, less its indent."""
    text = place.text
    return text[: place.start].lstrip(), text[place.start : place.end], text[place.end :].rstrip()


def _place(place: Place) -> str:
    before, marked, after = map(escape, _parts(place))
    line = _code(f'{before}<mark style="{MARK}">{marked}</mark>{after}')
    return _block(escape(_where(place))) + line + _block(prose(place.advice))


def _side_by_side(example: Example) -> str:
    returned, expected = example.returned, example.expected
    if example.error:
        columns = [escape(example.error), _listing(expected, [], [])]
    elif isinstance(returned, list) and isinstance(expected, list):
        extra, missing = example.marks()
        columns = [_listing(returned, extra, expected), _listing(expected, missing, returned)]
    else:
        columns = [_marked(returned, expected), _marked(expected, returned)]
    titles = ["Error" if example.error else "Returned", "Expected"]
    head = "".join(f'<th style="{CELL}">{title}</th>' for title in titles)
    row = "".join(f'<td style="{CELL}"><pre style="{CODE}">{c}</pre></td>' for c in columns)
    plain = 'style="background:none"'
    style = "margin:8px 0 0;table-layout:auto;font-size:inherit"
    return f'<table style="{style}"><tr {plain}>{head}</tr><tr {plain}>{row}</tr></table>'


def _listing(items: Any, odd: list[int], others: list[Any]) -> str:
    """A list with one item to a line, scrolled to the first that differs."""
    if not isinstance(items, list):
        return escape(_shown(items))
    start = max(0, min(odd[0] - 3, len(items) - ITEMS_SHOWN)) if odd else 0
    lines = [f"... {start} before"] if start else []
    for position, item in enumerate(items[start : start + ITEMS_SHOWN], start):
        twin = next((other for other in others if _same_key(item, other)), None)
        lines.append(_marked(item, twin) if position in odd else escape(_shown(item)))
    if (left := len(items) - start - ITEMS_SHOWN) > 0:
        lines.append(f"... {left} more")
    return "[" + ",\n ".join(lines) + "]"


def _same_key(left: Any, right: Any) -> bool:
    pairs = all(isinstance(item, (tuple, list)) and len(item) == 2 for item in (left, right))
    return pairs and left[0] == right[0] and left[1] != right[1]


def _marked(item: Any, twin: Any) -> str:
    """Mark just the value of a pair whose key is right; otherwise the whole item."""
    if _same_key(item, twin):
        opening, closing = "()" if isinstance(item, tuple) else "[]"
        return f"{opening}{escape(_shown(item[0]))}, {_marked(item[1], None)}{closing}"
    return f'<mark style="{MARK}">{escape(_shown(item))}</mark>'


def _shown(value: Any) -> str:
    return shorten(repr(value), 700)


def prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)).replace("\n", "<br>")


def _block(html: str) -> str:
    return f'<div style="margin-top:6px">{html}</div>'


def _titled(title: str, text: str) -> str:
    return _block(f"<b>{title}.</b> {prose(text)}")


def _code(html: str) -> str:
    return f'<pre style="{CODE};margin:4px 0 0 16px">{html}</pre>'


def _panel(html: str, status: str) -> str:
    style = f"border-left:4px solid {COLOURS.get(status, '#888')};padding:6px 12px;line-height:1.5"
    return f'<div class="mathjax_ignore tex2jax_ignore" style="{style}">{html}</div>'
