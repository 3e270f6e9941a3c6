"""What the engine asks of keys: one order, and a partition that never changes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from enum import Enum
from functools import cmp_to_key
from itertools import chain, repeat
from numbers import Number
from operator import itemgetter, lt
from typing import Any
from zlib import crc32

from mrlib.errors import Fault, brief

ALWAYS_ORDERED = {str, int, bool, bytes}


def positions_in_order(keys: list[Any], sort_key: Callable[[Any], Any] | None) -> list[int]:
    """Where the first of some distinct keys is, and so on. Ties under `sort_key` go by the keys.

    >>> positions_in_order(["to", "be", "or"], None)
    [1, 2, 0]
    """
    is_plain = set(map(type, keys)) <= ALWAYS_ORDERED
    if not is_plain:
        refuse_nan(keys)
    ranks = keys if sort_key is None else [(sort_key(key), key) for key in keys]
    try:
        order = sorted(range(len(keys)), key=ranks.__getitem__)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # raised in the user's own code
            raise
        raise unordered(keys, str(error)) from error
    # Sets and NaN sort without complaint, into an order that depends on how they came.
    if sort_key or not is_plain:
        ranks = [ranks[i] for i in order]
        # Equal keys, which only a partitioner can part, are for `explain` to name.
        if not all(map(lt, ranks, ranks[1:])) and len(set(keys)) == len(keys):
            raise unordered(keys, "of two different keys, neither comes first")
    return order


def refuse_nan(keys: list[Any]) -> None:
    kinds = set(map(type, keys))
    if kinds <= ALWAYS_ORDERED:
        return
    if any(issubclass(kind, tuple) for kind in kinds):
        refuse_nan(list(chain.from_iterable(key for key in keys if isinstance(key, tuple))))
    for key in keys if kinds != {tuple} else ():
        if type(key).__name__ == "NAType" or key != key:
            raise Fault(
                "nan-key",
                f"A key is, or holds, {brief(key)}. It equals nothing, not even itself, "
                "so it can't be grouped.",
                "Skip records with missing values in the mapper, or give them a key of their own.",
            )


def unordered(keys: list[Any], reason: str) -> Fault:
    def shape(key: Any) -> Any:
        return tuple(map(type, key)) if isinstance(key, tuple) else type(key)

    examples = list({shape(key): key for key in reversed(keys)}.values())
    shown = (examples if len(examples) > 1 else keys)[:3]
    return Fault(
        "unordered-keys",
        f"Keys such as {' and '.join(map(brief, shown))} can't be put in order ({reason}).",
        "Emit keys of one type: all strings, all numbers, or tuples of the same shape.",
    )


def compare_to_key(less_or_equal: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    """Make a `sort_key` from a function that says whether `a` may come before `b`.

    >>> sorted([-3, 1, 2], key=compare_to_key(lambda a, b: abs(a) >= abs(b)))
    [-3, 2, 1]
    """
    return _Comparison(less_or_equal)


class _Comparison:
    """A class, since what `cmp_to_key` returns can't be sent to another process."""

    def __init__(self, less_or_equal: Callable[[Any, Any], Any]) -> None:
        self.func = less_or_equal

    def __call__(self, key: Any) -> Any:
        return cmp_to_key(self.compare)(key)

    def compare(self, a: Any, b: Any) -> int:
        before, after = self.func(a, b), self.func(b, a)
        if before is None and after is None:
            raise Fault(
                "nothing-returned",
                f"Comparing {brief(a)} with {brief(b)} gave None.",
                "Return True or False.",
            )
        return bool(after) - bool(before)


def stable_partitioner(key: Any, partitions: int) -> int:
    """The default partitioner: equal keys get the same answer, in every process and run.

    >>> [stable_partitioner(key, 4) for key in ("is", "his", 6, 6.0)]
    [3, 2, 2, 2]
    """
    return stable_hash(key) % partitions


def stable_hashes(keys: Collection[Any]) -> Iterable[int]:
    """`stable_hash` of each key, several times quicker if they are all of one plain shape."""
    kinds = set(map(type, keys))
    if kinds == {str}:
        return map(crc32, map(str.encode, keys, repeat("utf-8"), repeat("surrogatepass")))
    if kinds <= {int, float}:
        return map(hash, keys)
    if kinds == {tuple} and len(sizes := set(map(len, keys))) == 1 and (size := sizes.pop()):
        columns = (list(map(itemgetter(field), keys)) for field in range(size))
        return map(hash, zip(*map(stable_hashes, columns), strict=True))
    return map(stable_hash, keys)


def stable_hash(key: Any) -> int:
    """Like `hash`, which for text and dates is different in each new interpreter."""
    if isinstance(key, str):
        return crc32(key.encode("utf-8", "surrogatepass"))
    if isinstance(key, (int, float, Number)):
        return hash(key)
    if isinstance(key, tuple):
        return hash(tuple(map(stable_hash, key)))
    if isinstance(key, bytes):
        return crc32(key)
    if isinstance(key, datetime) and key.tzinfo:
        return int(key.timestamp() // 1)
    if isinstance(key, date):
        return key.toordinal() if key == key else 0  # NaT, which the sort will refuse
    if isinstance(key, Enum):
        return stable_hash(key.name)
    if type(key).__name__ == "datetime64":
        return stable_hash(key.astype("datetime64[D]").item())
    if type(key).__module__ == "numpy":
        return stable_hash(key.item())
    if _equal_by_fields(type(key)):
        return stable_hash(tuple(getattr(key, each.name) for each in fields(key) if each.compare))
    # Only its class knows which objects are equal, so they all share one partition.
    return 0


def _equal_by_fields(kind: type) -> bool:
    """Whether it is a dataclass that kept the `==` which Python wrote for it."""
    code = getattr(kind.__eq__, "__code__", None)
    return is_dataclass(kind) and code is not None and code.co_filename == "<string>"
