"""Trace what is wrong with an answer back to where it arose. This is the last resort.

A slip in an earlier line would have been mended by now. What is left is mostly a wrong plan, and
that shows where a value is worked out, or where the items are chosen.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import isclose
from typing import Any

from mrlib.errors import brief, shorten
from mrlib.tutor.locating import pointers
from mrlib.tutor.locating.evidence import Evidence
from mrlib.tutor.locating.outputs import Difference, differences
from mrlib.tutor.locating.pointers import Pointer
from mrlib.tutor.locating.trees import Node, build, called_by, emitted_by, item_of, names_in
from mrlib.tutor.locating.watching import Log

MOST_DIFFERENCES = 6  # in one case
LONGEST_VALUE = 60
# These hand on a value that was worked out before.
CONVERSIONS = ("int", "float", "str", "round", "list", "tuple", "get", "join")
HOW = "Look at what this is worked out from, and how."
Finding = tuple[Node, str, str]  # the place, the claim and the advice


def origin(seen: Evidence) -> Pointer | None:
    """The place that explains most of the differences."""
    found: list[Finding] = []
    for case, result, log in seen.failures:
        if not (result.error or seen.cases.is_right(case, result.answer)):
            every = differences(result.answer, seen.cases.expected[case], seen.cases.same)
            for difference in islice(every, MOST_DIFFERENCES):
                found += islice(FINDERS[difference.kind](seen, difference, case, log), 1)
    counts = Counter(node for node, *_ in found)
    best = max(found, key=lambda finding: counts[finding[0]], default=None)
    return best and seen.pointer(best[1], best[0], best[2])


def _makers(seen: Evidence, wrong: Difference, case: int, log: Log) -> Iterator[Finding]:
    value, inside = wrong.ours, None
    for node, made in reversed(log if type(value) in (int, float, str) else []):
        if node is inside:
            value, inside = made, None
        if not _is_alike(made, value):
            continue
        if called_by(node) == "round" or _is_reversal(node):
            inside = node.args[0] if isinstance(node, ast.Call) else node.value
        elif _works_out(seen, node) and _is_passed_on(seen, node, made, wrong, case):
            ours, theirs = _shown(wrong.ours), _shown(wrong.theirs)
            advice = f"On one public case, your answer has {ours} in place of {theirs}. {HOW}"
            yield _with_its_sum(seen, node), pointers.MADE, advice


def _is_alike(made: Any, value: Any) -> bool:
    """An answer's floats have been rounded, and a script's numbers are text."""
    if isinstance(made, float) and isinstance(value, float):
        return isclose(made, value)
    return type(made) in (int, float, str) and str(made) == str(value)


def _is_passed_on(seen: Evidence, node: Node, made: Any, wrong: Difference, case: int) -> bool:
    """Small numbers are often equal by chance. So give the place another value, and see."""
    if not seen.trials.has_effort():
        return False
    site = seen.sites[_with_its_sum(seen, node)]
    other = ast.Constant("0" if isinstance(made, str) else 1_000)
    if isinstance(site.node, ast.AugAssign):
        tree = site.replaced([site.node, ast.AugAssign(node, ast.Add(), other)])
    else:
        tree = site.replaced(build("X + Y", X=node, Y=other))
    [own] = seen.around(node, ast.AST)[-1:]
    version = tuple(tree if each is own else each for each in seen.trials.original)
    [after] = seen.trials.run(version, [case])
    left = differences(after.answer, seen.cases.expected[case], seen.cases.same)
    return not after.error and wrong not in left


def _with_its_sum(seen: Evidence, node: Node) -> Node:
    """The whole `+=`, if this is what one changes."""
    site = seen.sites[node]
    return (
        site.parent if site.field == "target" and isinstance(site.parent, ast.AugAssign) else node
    )


def _is_reversal(node: Node) -> bool:
    return isinstance(node, ast.Subscript) and getattr(node.slice, "step", None) is not None


def _works_out(seen: Evidence, node: Node) -> bool:
    match node:
        case ast.Call():
            own = [each.name for each in seen.sites if isinstance(each, ast.FunctionDef)]
            return called_by(node) not in (*CONVERSIONS, *own)
        case ast.Subscript(slice=ast.Slice()) | ast.BinOp():
            return True
    return _with_its_sum(seen, node) is not node


def _calls(seen: Evidence, log: Log) -> Iterator[tuple[Any, list[Node]]]:
    """The key and the lines that ran, in each call of a function that emits the key it gets."""
    for start, (first, key) in enumerate(log):
        if isinstance(first, ast.arg):
            [function, *_] = seen.around(first, ast.FunctionDef)
            pairs = (getattr(emitted_by(line), "elts", ()) for line in ast.walk(function))
            if not any(pair and names_in(pair[0]) == [first.arg] for pair in pairs):
                continue
            lines = []
            for node, _ in log[start + 1 :]:
                if node is first:
                    break
                if isinstance(node, ast.stmt) and seen.around(node, ast.FunctionDef)[0] is function:
                    lines.append(node)
            yield key, lines


def _losers(seen: Evidence, missing: Difference, case: int, log: Log) -> Iterator[Finding]:
    wanted = missing.theirs
    for key, lines in reversed(list(_calls(seen, log))):
        tests = [line.test for line in lines if isinstance(line, ast.If)]
        if seen.is_same(key, wanted) and tests and not any(map(emitted_by, lines)):
            advice = f"That key is {_shown(wanted)}. Look at what the function is given for it."
            yield tests[-1], pointers.SILENT, advice
    for loop in reversed(seen.sites) if type(wanted) in (int, str) else ():
        if isinstance(loop, ast.For | ast.comprehension):
            item = item_of(loop)
            scope = loop if isinstance(loop, ast.For) else seen.sites[loop].parent
            uses = (part for part in ast.walk(scope) if getattr(part, "id", "") == item.id)
            had = [value for node, value in log if node is item]
            is_passed_by = {type(wanted)} == set(map(type, had)) and wanted not in had
            if is_passed_by and any(_is_kept(seen, use) for use in uses):
                advice = f"That item is {_shown(wanted)}. Look at what the loop should go through."
                yield loop.iter, pointers.UNREACHED, advice


def _is_kept(seen: Evidence, use: Node) -> bool:
    site = seen.sites[use]
    is_added = site.field == "args" and called_by(site.parent) == "append"
    return is_added or site.field == "elt" or isinstance(site.parent, ast.List)


def _admitters(seen: Evidence, surplus: Difference, case: int, log: Log) -> Iterator[Finding]:
    for node, value in reversed(log):
        is_pair = isinstance(seen.sites[node].parent, ast.Yield) and isinstance(value, tuple)
        if is_pair and value and seen.is_same(value[0], surplus.ours):
            for choice in seen.around(node, ast.If)[:1]:
                advice = f"That key is {_shown(surplus.ours)}. Look at what should keep it out."
                yield choice.test, pointers.ADMITTED, advice


def _sorters(seen: Evidence, _: Difference, case: int, log: Log) -> Iterator[Finding]:
    for node, _ in reversed(log):
        if called_by(node) in ("sorted", "sort"):
            yield (
                node,
                pointers.SORTED,
                "Look at the order that it gives, and at the one asked for.",
            )


def _shown(value: Any) -> str:
    return f"`{shorten(brief(value), LONGEST_VALUE)}`"


FINDERS = {"wrong": _makers, "missing": _losers, "surplus": _admitters, "order": _sorters}
