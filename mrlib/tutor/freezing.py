"""Plain data: the only form in which an answer is stored, sent or compared.

A student's objects never reach the comparison, so none of them can claim to equal everything.
"""

from collections.abc import ItemsView, KeysView, Mapping, ValuesView
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from mrlib.errors import shorten, without_addresses

Frozen = Any  # what JSON can hold; a tuple, set, dict or other object is a dict with one tag
SIZE_LIMIT = 20_000  # items in one answer; ten characters count as one
DEPTH_LIMIT = 20


class TooLarge(Exception):
    pass


class Opaque:
    """An object of which only the text is kept."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)


def freeze(answer: Any, limit: float = SIZE_LIMIT) -> Frozen:
    """Copy an answer into plain data.

    >>> freeze([("is", [1, 3]), {2.5}])
    [{'tuple': ['is', [1, 3]]}, {'set': [2.5]}]
    """
    room = limit

    def copy(value: Any, depth: int) -> Frozen:
        nonlocal room
        kind = type(value)
        room -= 1 + len(value) // 10 if kind is str else 1
        if room < 0 or depth > DEPTH_LIMIT:
            raise TooLarge
        if kind is str or kind is bool or value is None or (kind is int and abs(value) < 1e300):
            return value
        if kind is float:
            return float(f"{value:.12g}")  # the last digits of a sum vary with Python's version
        if kind is tuple or (isinstance(value, tuple) and not kind.__module__.startswith("mrlib.")):
            return {"tuple": [copy(item, depth + 1) for item in value]}
        if isinstance(value, (list, range, KeysView, ValuesView, ItemsView)):
            return [copy(item, depth + 1) for item in value]
        if isinstance(value, (set, frozenset)):
            return {"set": sorted((copy(item, depth + 1) for item in value), key=repr)}
        if isinstance(value, Mapping):
            return {"dict": [copy(list(entry), depth + 1) for entry in value.items()]}
        simpler = _simpler(value)
        return {"object": _text(value)} if simpler is None else copy(simpler, depth + 1)

    return copy(answer, 0)


def _simpler(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < 1e300 else "a number of over 300 digits"
    return float(value) if isinstance(value, (Real, Decimal)) else None


def _text(value: Any) -> str:
    return shorten(without_addresses(repr(value)[:1000]), 200)


def thaw(frozen: Frozen, depth: int = 0) -> Any:
    """The Python value that `freeze` was given. Raises ValueError on what it could not have made.

    >>> thaw([{'tuple': ['is', [1, 3]]}])
    [('is', [1, 3])]
    """
    if depth > 2 * DEPTH_LIMIT:
        raise ValueError("nested too deeply")
    # Not `match`, whose patterns take several times as long, and a class's answers all come here.
    if isinstance(frozen, list):
        return [thaw(item, depth + 1) for item in frozen]
    if isinstance(frozen, dict):
        for tag, make in CONTAINERS:
            if isinstance(items := frozen.get(tag), list):
                try:
                    return make([thaw(item, depth + 1) for item in items])
                except TypeError as error:
                    raise ValueError("not plain data") from error
        if isinstance(text := frozen.get("object"), str):
            return Opaque(text)
    elif isinstance(frozen, int):
        if abs(frozen) < 1e300:
            return frozen
    elif frozen is None or isinstance(frozen, (str, float)):
        return frozen
    raise ValueError("not plain data")


class _Set(frozenset):
    """Prints the same way in every process."""

    def __repr__(self) -> str:
        return "{" + ", ".join(sorted(map(repr, self))) + "}" if self else "set()"


CONTAINERS = (("tuple", tuple), ("set", _Set), ("dict", dict))
