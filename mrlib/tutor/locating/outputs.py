"""Which part of a wrong answer is wrong, and whether it is even the right kind of thing."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

Same = Callable[[Any, Any], bool]
MOST_ITEMS = 12  # of a list, that are looked at
KINDS = (
    (bool, "True or False"),
    ((int, float), "a number"),
    (str, "a string"),
    (tuple, "a tuple"),
    (list, "a list"),
    (dict, "a dict"),
    ((set, frozenset), "a set"),
    (type(None), "None"),
)
MISFIT = "There is {} here, where the answer has {}."
ALIKE = ({"a tuple", "a list"}, {"True or False", "a number"})


class Flaw(NamedTuple):
    values: list[Any]  # the answer, and each part of it on the way down to the wrong one
    path: list[int]  # the position of each of those in the one before
    misfit: str = ""  # if it is of the wrong kind, how

    def within(self, whole: Any, position: int) -> "Flaw":
        return Flaw([whole, *self.values], [position, *self.path], self.misfit)


def flaws(given: Any, expected: Any, same: Same) -> Iterator[Flaw]:
    """None for a list that only lacks items, or has them in another order."""
    if same(given, expected):
        return
    ours, theirs = _kind(given), _kind(expected)
    is_no_truth = isinstance(expected, bool) and given not in (0, 1)
    if is_no_truth or (ours != theirs and {ours, theirs} not in ALIKE):
        yield Flaw([given], [], MISFIT.format(ours, theirs))
    elif isinstance(expected, tuple) and len(given) != len(expected):
        ours, theirs = f"{ours} of {len(given)}", f"a tuple of {len(expected)}"
        yield Flaw([given], [], MISFIT.format(ours, theirs))
    elif isinstance(expected, tuple):
        for position, (part, other) in enumerate(zip(given, expected, strict=True)):
            yield from (flaw.within(given, position) for flaw in flaws(part, other, same))
    elif isinstance(expected, list):
        if _keys(given) != _keys(expected) == list(dict.fromkeys(_keys(given))) != []:
            yield Flaw([given], [], "A key is here several times, where the answer has each once.")
        for position, item in enumerate(given[:MOST_ITEMS]):
            if not any(same(item, other) for other in expected):
                each = [list(flaws(item, other, same)) for other in expected[:MOST_ITEMS]]
                nearest = min(each, key=_distance, default=[]) or [Flaw([item], [])]
                yield from (flaw.within(given, position) for flaw in nearest)
    else:
        yield Flaw([given], [])


class Difference(NamedTuple):
    kind: str  # "wrong" of a value, "missing" or "surplus" of a key or an item, or "order"
    ours: Any = None
    theirs: Any = None


def differences(given: Any, expected: Any, same: Same) -> Iterator[Difference]:
    """Between two answers of the same kind. Pairs are matched by their keys."""
    if same(given, expected):
        return
    if isinstance(given, list) and isinstance(expected, list):
        ours, theirs = _unmatched(given, expected, same), _unmatched(expected, given, same)
        if not (ours or theirs):
            yield Difference("order")
        elif _keys(ours + theirs) and len(set(_keys(given))) == len(given):
            yield from _by_key(ours, theirs, same)
        elif ours and theirs:
            yield from differences(tuple(ours), tuple(theirs), same)
        else:
            yield from (Difference("missing", theirs=item) for item in theirs)
            yield from (Difference("surplus", item) for item in ours)
    elif isinstance(given, dict) and isinstance(expected, dict):
        yield from _by_key(list(given.items()), list(expected.items()), same)
    elif isinstance(given, tuple) and isinstance(expected, tuple):
        for part, other in zip(given, expected, strict=False):
            yield from differences(part, other, same)
    else:
        yield Difference("wrong", given, expected)


def _by_key(given: list[Any], expected: list[Any], same: Same) -> Iterator[Difference]:
    ours, theirs = ({repr(pair[0]): pair for pair in side} for side in (given, expected))
    strays = [key for name, (key, _) in ours.items() if name not in theirs and isinstance(key, str)]
    for name, (key, value) in theirs.items():
        if name in ours:
            yield from differences(ours[name][1], value, same)
        elif isinstance(key, str) and (alike := get_close_matches(key, strays, 1, cutoff=0.45)):
            yield Difference("wrong", alike[0], key)
        else:
            yield Difference("missing", theirs=key)
    if theirs.keys() <= ours.keys():  # or else a surplus key may be a missing one, misspelt
        yield from (Difference("surplus", ours[name][0]) for name in ours if name not in theirs)


def _unmatched(items: list[Any], others: list[Any], same: Same) -> list[Any]:
    left, found = list(others), []
    for item in items:
        partner = next((n for n, other in enumerate(left) if same(item, other)), None)
        found.append(item) if partner is None else left.pop(partner)
    return found


def _distance(found: list[Flaw]) -> tuple[bool, int, int]:
    """A wrong key counts for more than a wrong value."""
    keys = sum(flaw.path[:1] == [0] for flaw in found)
    return any(flaw.misfit for flaw in found), keys, len(found)


def _keys(items: list[Any]) -> list[str]:
    are_pairs = all(isinstance(item, tuple) and len(item) == 2 for item in items)
    return sorted(repr(key) for key, _ in items) if are_pairs else []


def _kind(value: Any) -> str:
    return next((words for kind, words in KINDS if isinstance(value, kind)), "an object")
