"""Whether two answers are the same, and if not, where they part."""

from difflib import SequenceMatcher
from math import isclose
from typing import Any

from mrlib.errors import brief

ROUNDING = 1e-9


def same(left: Any, right: Any, tolerance: float = ROUNDING, any_order: bool = False) -> bool:
    """Equality, where a tuple is as good as a list and numbers need only be close.

    >>> same([("a", 0.1 + 0.2)], [["a", 0.3]])
    True
    """
    if isinstance(left, (list, tuple)) and isinstance(right, (list, tuple)):
        if len(left) != len(right):
            return False
        if any_order:
            may_match = all(any(same(a, b, tolerance) for b in right) for a in left[:2])  # quicker
            return may_match and not unmatched(left, right, tolerance, any_order)[0]
        return all(same(a, b, tolerance) for a, b in zip(left, right, strict=True))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[k], right[k], tolerance) for k in left)
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        if isinstance(left, int) and isinstance(right, int):
            return left == right
        both_nan = left != left and right != right
        return both_nan or isclose(left, right, rel_tol=ROUNDING, abs_tol=tolerance)
    return bool(left == right)


def unmatched(
    returned: Any, expected: Any, tolerance: float, any_order: bool
) -> tuple[list[int], list[int]]:
    """The positions, in each of two lists, of the items that have no partner in the other."""

    # Name each item after the first expected one that it equals, so that difflib can align them.
    def name(item: Any) -> int:
        return next((i for i, other in enumerate(expected) if same(item, other, tolerance)), -1)

    names = [list(map(name, returned)), list(map(name, expected))]
    extra, missing = list(range(len(returned))), list(range(len(expected)))
    if any_order:
        extra = []
        for position, wanted in enumerate(names[0]):
            partner = next((i for i in missing if names[1][i] == wanted), None)
            extra.append(position) if partner is None else missing.remove(partner)
        return extra, missing
    blocks = SequenceMatcher(None, names[0], names[1], autojunk=False).get_matching_blocks()
    kept = {a + i for a, _, size in blocks for i in range(size)}
    found = {b + i for _, b, size in blocks for i in range(size)}
    return [i for i in extra if i not in kept], [i for i in missing if i not in found]


def difference(returned: Any, expected: Any, tolerance: float, any_order: bool) -> str:
    """A sentence on how the returned answer differs from the expected one."""
    if not (isinstance(returned, list) and isinstance(expected, list)):
        return f"Your code gave {brief(returned)}, where {brief(expected)} is expected."
    if not returned:
        return f"Your code gave nothing, where the answer has {_items(len(expected))}."
    extra, missing = unmatched(returned, expected, tolerance, any_order=True)
    if not extra and not missing:
        return "Your code gave the right items, in another order."
    surplus, lacking = _some(returned, extra), _some(expected, missing)
    if extra and missing:
        found = f"Your code gave {surplus}, where the answer has {lacking}."
        if _unordered(returned) == _unordered(expected):
            return f"{found} The same things are there, but the order inside an item differs."
        return found
    counts = f"Your code gave {_items(len(returned))}, where the answer has {len(expected)}"
    return f"{counts}. Extra: {surplus}." if extra else f"{counts}. Missing: {lacking}."


def _unordered(value: Any) -> str:
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(sorted(map(_unordered, value)))}]"
    return repr(value)


def _items(count: int) -> str:
    return "1 item" if count == 1 else f"{count} items"


def _some(items: list[Any], positions: list[int]) -> str:
    more = f" and {len(positions) - 2} more" if len(positions) > 2 else ""
    return (", " if more else " and ").join(brief(items[i]) for i in positions[:2]) + more
