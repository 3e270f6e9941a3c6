"""Which of a student's wrong answers use another of their wrong answers."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

LONGEST_CELL = 50_000  # characters


def wrong_answers_used(
    cells: Iterable[str], owners: Mapping[str, str], wrong: list[str]
) -> dict[str, list[str]]:
    """For each of the `wrong` exercises, in their order, the earlier ones that its code names."""
    uses = _uses(cells) if len(wrong) > 1 else {}
    found = {}
    for position, exercise in enumerate(wrong):
        waiting = [name for name, owner in owners.items() if owner == exercise]
        reached = set(waiting)
        while waiting:
            new = uses.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        used = {owners.get(name) for name in reached}
        found[exercise] = [earlier for earlier in wrong[:position] if earlier in used]
    return found


def _uses(cells: Iterable[str]) -> dict[str, set[str]]:
    """The outside names in the last definition of each function and class."""
    uses: dict[str, set[str]] = {}
    for cell in cells:
        for node in _statements(cell):
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                names = defaultdict(set)
                for inner in ast.walk(node):
                    if isinstance(inner, ast.Name):
                        names[isinstance(inner.ctx, ast.Load)].add(inner.id)
                    elif isinstance(inner, ast.arg):
                        names[False].add(inner.arg)
                uses[node.name] = names[True] - names[False]
    return uses


def _statements(cell: str) -> list[ast.stmt]:
    if len(cell) > LONGEST_CELL or not ("def" in cell or "class" in cell):
        return []
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(cell).body
    return []
