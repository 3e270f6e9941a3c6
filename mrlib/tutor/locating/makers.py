"""Where a wrong value in an answer was worked out."""

import ast
from collections.abc import Iterator
from math import isclose
from typing import Any

from mrlib.tutor.locating.evidence import Evidence
from mrlib.tutor.locating.outputs import Difference, differences
from mrlib.tutor.locating.trees import Node, build, called_by
from mrlib.tutor.locating.trials import Version
from mrlib.tutor.locating.watching import Log

MOST_CASES = 20  # that pass, on which a source is tried
PLAIN = (int, float, str)
# These hand on a value that was worked out before.
CONVERSIONS = ("int", "float", "str", "round", "list", "tuple", "get", "join")


def makers(seen: Evidence, wrong: Difference, case: int, log: Log) -> Iterator[Node]:
    """The places that gave this value, the latest first. Each is tried: numbers agree by chance."""
    value, inside = wrong.ours, None
    if type(value) not in PLAIN or repr(value) == "0":  # a count of none was lost further back
        return
    for node, made in reversed(log):
        if node is inside:
            value, inside = made, None
        if not _is_alike(made, value):
            continue
        if called_by(node) == "round" or _is_reversal(node):
            inside = node.args[0] if isinstance(node, ast.Call) else node.value
        elif _works_out(seen, node) and _moves(seen, node, made, wrong, case):
            if called_by(node) in (each.name for each in seen.trials.program.definitions):
                return  # the handout's function is right, so it was given something wrong
            yield _whole(seen, node)


def only_source(seen: Evidence, maker: Node, wrong: Difference, case: int, log: Log) -> Node:
    """The earlier place that feeds the wrong value and fewest right ones, if just one does.

    Those in another function come first: a mapper's count says more than the reducer's sum of it.
    """
    values = {node: made for node, made in log if type(made) in (int, float)}
    places = {_whole(seen, node): node for node in values if _works_out(seen, node)}
    marked = {maker, *places}
    sources = [
        node
        for whole, node in places.items()
        if whole is not maker
        and not seen.around(node, ast.Compare)
        and marked.isdisjoint(seen.around(whole, ast.AST)[1:])
        and _moves(seen, node, values[node], wrong, case)
    ]
    home = seen.around(maker, ast.FunctionDef)
    elsewhere = [node for node in sources if seen.around(node, ast.FunctionDef) != home]
    harms = {}
    for node in elsewhere or sources:
        if not seen.trials.has_effort():
            return None
        results = seen.trials.run(_nudged(seen, node, values[node]), seen.passed[:MOST_CASES])
        harms[node] = sum(not result.passed for result in results)
    least = [node for node in harms if harms[node] == min(harms.values())]
    return _whole(seen, least[0]) if len(least) == 1 else None


def _moves(seen: Evidence, node: Node, made: Any, wrong: Difference, case: int) -> bool:
    """Whether the wrong value is another, once this place gives more."""
    if (node, case) not in seen.nudged and seen.trials.has_effort():
        [seen.nudged[node, case]] = seen.trials.run(_nudged(seen, node, made), [case])
    after = seen.nudged.get((node, case))
    if after is None or after.error:
        return False
    return wrong not in differences(after.answer, seen.cases.expected[case], seen.cases.same)


def _nudged(seen: Evidence, node: Node, made: Any) -> Version:
    site = seen.sites[_whole(seen, node)]
    more = ast.Constant("0" if isinstance(made, str) else 1_000)
    if isinstance(site.node, ast.AugAssign):
        tree = site.replaced([site.node, ast.AugAssign(site.node.target, ast.Add(), more)])
    else:
        tree = site.replaced(build("X + Y", X=node, Y=more))
    own = seen.around(node, ast.AST)[-1]
    return tuple(tree if each is own else each for each in seen.trials.original)


def _is_alike(made: Any, value: Any) -> bool:
    """An answer's floats have been rounded, and a script's numbers are text."""
    if isinstance(made, float) and isinstance(value, float):
        return isclose(made, value)
    return type(made) in PLAIN and str(made) == str(value)


def _is_reversal(node: Node) -> bool:
    return isinstance(node, ast.Subscript) and getattr(node.slice, "step", None) is not None


def _works_out(seen: Evidence, node: Node) -> bool:
    match node:
        case ast.Call():
            is_job = "map_reduce" in map(called_by, ast.walk(node))  # which says nothing of where
            return not is_job and called_by(node) not in (*CONVERSIONS, *seen.functions)
        case ast.Subscript(slice=ast.Slice()) | ast.BinOp():
            return True
    return _whole(seen, node) is not node


def _whole(seen: Evidence, node: Node) -> Node:
    """The whole `+=`, if this is what one changes."""
    site = seen.sites[node]
    is_total = site.field == "target" and isinstance(site.parent, ast.AugAssign)
    return site.parent if is_total else node
