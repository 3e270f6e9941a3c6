"""Trace what is wrong with an answer back to where it arose. This is the last resort.

A slip in an earlier line would have been mended by now. What is left is mostly a wrong plan, and
that shows where a value is worked out, or where the items are chosen.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from mrlib.errors import brief, shorten
from mrlib.tutor.locating import pointers
from mrlib.tutor.locating.effects import WHICH_ARE_LOST, losses
from mrlib.tutor.locating.evidence import Evidence
from mrlib.tutor.locating.makers import makers, only_source
from mrlib.tutor.locating.outputs import Difference, differences
from mrlib.tutor.locating.pointers import Pointer
from mrlib.tutor.locating.trees import Node, called_by, emitted_by, item_of, names_in
from mrlib.tutor.locating.watching import Log

MOST_CASES = 6
MOST_DIFFERENCES = 6  # in one case
LONGEST_LOG = 20_000
LONGEST_VALUE = 60


class _Flaw(NamedTuple):
    difference: Difference
    case: int
    log: Log


class _Finding(NamedTuple):
    node: Node
    claim: str
    advice: str


def origin(seen: Evidence) -> Pointer | None:
    """The place that explains most of the differences."""
    flaws = list(_flaws(seen))
    if any(flaw.difference.kind in ("missing", "surplus") for flaw in flaws):
        # Where the wrong things meet, a sound formula gives wrong values too.
        flaws = [flaw for flaw in flaws if flaw.difference.kind != "wrong" or _is_text(flaw)]
    found = [
        (finding, flaw)
        for flaw in flaws
        for finding in islice(FINDERS[flaw.difference.kind](seen, flaw), 1)
    ]
    if not found:
        return None
    counts = Counter(finding.node for finding, _ in found)
    (node, claim, advice), flaw = max(found, key=lambda each: counts[each[0].node])
    places = [seen.place(node, advice)]
    if claim == pointers.MADE and (source := only_source(seen, node, *flaw)):
        places.append(seen.place(source, "This goes into it. Work it out by hand."))
    return Pointer(claim, places)


def _flaws(seen: Evidence) -> Iterator[_Flaw]:
    for case, result, log in seen.failures[:MOST_CASES]:
        if not (result.error or len(log) > LONGEST_LOG or seen.cases.is_right(case, result.answer)):
            every = differences(result.answer, seen.cases.expected[case], seen.cases.same)
            yield from (_Flaw(each, case, log) for each in islice(every, MOST_DIFFERENCES))


def _is_text(flaw: _Flaw) -> bool:
    return isinstance(flaw.difference.ours, str)


def _wrong_values(seen: Evidence, flaw: _Flaw) -> Iterator[_Finding]:
    ours, theirs = _shown(flaw.difference.ours), _shown(flaw.difference.theirs)
    advice = (
        f"On one public case, your answer has {ours} in place of {theirs}. "
        "Look at what this is worked out from, and how."
    )
    return (_Finding(node, pointers.MADE, advice) for node in makers(seen, *flaw))


def _missing_items(seen: Evidence, flaw: _Flaw) -> Iterator[_Finding]:
    wanted, log = flaw.difference.theirs, flaw.log
    for key, lines in reversed(_calls(seen, log)):
        tests = [line.test for line in lines if isinstance(line, ast.If)]
        if seen.is_same(key, wanted) and tests and not any(map(emitted_by, lines)):
            advice = f"That key is {_shown(wanted)}. Look at what the function is given for it."
            yield _Finding(tests[-1], pointers.SILENT, advice)
    for loop in reversed(seen.sites) if type(wanted) in (int, str) else ():
        if isinstance(loop, ast.For | ast.comprehension) and _keeps_its_item(seen, loop):
            item = item_of(loop)
            had = [value for node, value in log if node is item]
            if {type(wanted)} == set(map(type, had)) and wanted not in had:
                advice = f"That item is {_shown(wanted)}. Look at what the loop should go through."
                yield _Finding(loop.iter, pointers.UNREACHED, advice)
    for node in filter(losses(log).__contains__, seen.sites):
        yield _Finding(node, pointers.DROPPED, WHICH_ARE_LOST)


def _calls(seen: Evidence, log: Log) -> list[tuple[Any, list[Node]]]:
    """The key and the lines that ran, in each call of a function that emits the key it gets."""
    calls: list[tuple[Any, list[Node]]] = []
    latest: dict[Node, list[Node]] = {}
    for node, value in log:
        if isinstance(node, ast.arg | ast.stmt):
            function = seen.around(node, ast.FunctionDef)[:1]
            if isinstance(node, ast.stmt):
                latest.get(next(iter(function), None), []).append(node)
            elif _emits_under(function[0], node.arg):
                latest[function[0]] = []
                calls.append((value, latest[function[0]]))
    return calls


def _emits_under(function: Node, key: str) -> bool:
    pairs = (getattr(emitted_by(line), "elts", ()) for line in ast.walk(function))
    return any(pair and names_in(pair[0]) == [key] for pair in pairs)


def _keeps_its_item(seen: Evidence, loop: Node) -> bool:
    scope = loop if isinstance(loop, ast.For) else seen.sites[loop].parent
    item = item_of(loop).id
    for site in (seen.sites[use] for use in ast.walk(scope) if getattr(use, "id", "") == item):
        if site.is_appended or site.field == "elt" or isinstance(site.parent, ast.List):
            return True
    return False


def _surplus_keys(seen: Evidence, flaw: _Flaw) -> Iterator[_Finding]:
    key = flaw.difference.ours
    for node, value in reversed(flaw.log):
        is_pair = isinstance(seen.sites[node].parent, ast.Yield) and isinstance(value, tuple)
        if is_pair and value and seen.is_same(value[0], key):
            for choice in seen.around(node, ast.If)[:1]:
                if isinstance(choice.test, ast.Name):  # which only asks whether there is anything
                    return
                advice = f"That key is {_shown(key)}. Look at what should keep it out."
                yield _Finding(choice.test, pointers.ADMITTED, advice)


def _wrong_orders(seen: Evidence, flaw: _Flaw) -> Iterator[_Finding]:
    advice = "Look at the order that it gives, and at the one that is asked for."
    for node, _ in reversed(flaw.log):
        if called_by(node).startswith("sort") and called_by(node) not in seen.functions:
            yield _Finding(node, pointers.SORTED, advice)


def _shown(value: Any) -> str:
    return f"`{shorten(brief(value), LONGEST_VALUE)}`"


FINDERS = {
    "wrong": _wrong_values,
    "missing": _missing_items,
    "surplus": _surplus_keys,
    "order": _wrong_orders,
}
