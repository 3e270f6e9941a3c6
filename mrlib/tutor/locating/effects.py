"""Where a run shows a fault coming to light, for code that no edit mends."""

import ast
import re
import traceback
from collections import Counter
from collections.abc import Iterator

from mrlib.tutor.locating import pointers
from mrlib.tutor.locating.evidence import Evidence
from mrlib.tutor.locating.outputs import Flaw, flaws
from mrlib.tutor.locating.pointers import Pointer
from mrlib.tutor.locating.screening import Unsafe
from mrlib.tutor.locating.steps import OutOfSteps
from mrlib.tutor.locating.trees import Node, emitted_by
from mrlib.tutor.locating.watching import Log

# The engine's names for what is wrong with the last thing that a function emitted.
BAD_EMISSIONS = (
    *("not-a-pair", "pairs-in-one-emission", "returned-bare-value", "returned-dict"),
    *("unhashable-key", "combiner-changed-key", "return-in-generator", "partition-out-of-range"),
)
WHICH_ARE_LOST = "Look at which items are lost, and whether they matter."
BAD_CALL = re.compile(r"(?:.*\.)?(\w+)\(\) (takes|missing|got)")


def effect(seen: Evidence) -> Pointer | None:
    finders = [_errors, _wrong_outputs]
    if not any(isinstance(result.error, OutOfSteps) for _, result, _ in seen.failures):
        finders += [_dead_emits, _telltales]  # which speak of whole runs of all the cases
    return next((pointer for find in finders for pointer in find(seen)), None)


def _errors(seen: Evidence) -> Iterator[Pointer]:
    for _, result, log in seen.failures:
        error = result.error
        if getattr(error, "mistake", "") in BAD_EMISSIONS:
            last = next((n for n, _ in reversed(log) if isinstance(n, ast.stmt)), None)
            if emitted := emitted_by(last):
                advice = "Look at the type of this, and of each of its parts."
                yield seen.pointer(pointers.REFUSED, emitted, advice)
        while error is not None and error.__cause__ is not None:  # the engine wraps errors
            error = error.__cause__
        is_our_doing = getattr(error, "name", "") in seen.trials.program.left_out
        if isinstance(error, Exception) and not (is_our_doing or isinstance(error, Unsafe)):
            yield from _raisers(seen, error)


def _raisers(seen: Evidence, error: Exception) -> Iterator[Pointer]:
    """The last line of the student's own that ran, or else the `def` that a call didn't fit."""
    advice = f"Look at the values here when the {type(error).__name__} is raised."
    if isinstance(error, NameError):
        advice = "This name has no value here. Look at its spelling, and where it is set."
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        line, start = frame.lineno or 0, frame.colno or 0
        end = frame.end_colno if frame.end_lineno == line else None
        if places := seen.places_at(frame.filename, line, advice, start, end):
            yield Pointer(pointers.RAISED, places)
    if isinstance(error, TypeError) and (called := BAD_CALL.match(str(error))):
        for node in seen.sites:
            if isinstance(node, ast.FunctionDef) and node.name == called[1]:
                advice = "Look at its parameters, and at what it is called with."
                yield seen.pointer(pointers.RAISED, node, advice)


def _wrong_outputs(seen: Evidence) -> Iterator[Pointer]:
    """Only those of the wrong kind: a wrong value is too often the fault of an earlier line."""
    for case, result, log in seen.failures:
        if not result.error:
            for flaw in flaws(result.answer, seen.cases.expected[case], seen.cases.same):
                if flaw.misfit and (node := _origin(seen, flaw, log)):
                    yield seen.pointer(pointers.WRONG, node, flaw.misfit)


def _origin(seen: Evidence, flaw: Flaw, log: Log) -> Node:
    """The expression that handed over the wrong part of an answer, or the least one around it."""
    handed = [(node, value) for node, value in reversed(log) if _is_handed_over(seen, node)]
    origin = None
    for depth, whole in enumerate(flaw.values):
        if node := next((node for node, value in handed if seen.is_same(value, whole)), None):
            for position in flaw.path[depth:]:
                if not isinstance(node, ast.Tuple) or position >= len(node.elts):
                    break
                node = node.elts[position]
            origin = node
            if not isinstance(node, ast.Name):  # which may have been filled elsewhere
                break
    return origin


def _is_handed_over(seen: Evidence, node: Node) -> bool:
    site = seen.sites[node]
    if site.above and isinstance(site.parent, ast.Tuple) and site.position == 1:
        site = site.above  # a pair's value may be passed on whole
    return site.is_appended or isinstance(site.parent, (ast.Return, ast.Yield, ast.YieldFrom))


def _dead_emits(seen: Evidence) -> Iterator[Pointer]:
    for node in seen.sites:
        if isinstance(node, ast.If) and seen.has_run(node) and not seen.has_run(node.body[0]):
            inside = (part for line in node.body for part in ast.walk(line))
            if any(isinstance(part, ast.Yield) for part in inside):
                advice = "Look at the values of its parts, and at their types."
                yield seen.pointer(pointers.NEVER, node.test, advice)


def _telltales(seen: Evidence) -> Iterator[Pointer]:
    """What happens in every case that fails, and in none that passes."""
    for happenings, message, advice in [
        (losses, pointers.LOSS, WHICH_ARE_LOST),
        (_lines, pointers.TELLTALE, "Work through it by hand on the case above."),
    ]:
        always = set.intersection(*(happenings(log) for _, _, log in seen.failures))
        only = always.difference(*map(happenings, seen.successes))
        found = [node for node in seen.sites if node in only and _is_in_a_function(seen, node)]
        if seen.successes and len({seen.around(n, ast.FunctionDef)[0] for n in found}) == 1:
            yield seen.pointer(message, found[-1], advice)


def _is_in_a_function(seen: Evidence, node: Node) -> bool:
    return any(function is not node for function in seen.around(node, ast.FunctionDef))


def _lines(log: Log) -> set[Node]:
    return {node for node, _ in log if isinstance(node, ast.stmt)}


def losses(log: Log) -> set[Node]:
    """The dicts, sets and zips that gave fewer items than they were given."""
    found: set[Node] = set()
    latest, times = {}, Counter[Node]()
    for node, value in log:
        latest[node] = len(value) if isinstance(value, list | tuple | str | dict | set) else None
        times[node] += 1
        match node:
            case ast.Call(func=ast.Name(id="dict" | "set" | "zip"), args=[_, *_] as given):
                sizes = set(map(latest.get, [node, *given])) - {None}
                is_shifted = any(isinstance(each, ast.Subscript) for each in given[1:])
                if len(sizes) > 1 and not is_shifted:  # as in `zip(words, words[1:])`
                    found.add(node)
            case ast.DictComp(key=item) | ast.SetComp(elt=item):
                if times.pop(item, 0) > len(value):
                    found.add(node)
    return found
