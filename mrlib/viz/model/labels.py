"""Short text for any value: the same in every run, and safe whatever its repr does."""

import dataclasses
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from enum import Enum, StrEnum
from typing import Any
from unicodedata import combining, east_asian_width

from mrlib.errors import without_addresses

LONGEST = 160  # characters that any one value may take
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}
_MISTAKABLE = re.compile(r"|\s.*|.*\s|[-+]?[\d.]+|None|True|False")  # unless it is quoted


def symbol_of(value: Any) -> str:
    try:
        symbol = value.symbol
    except Exception:
        return ""
    return printable(symbol[:8]) if isinstance(symbol, str) else ""


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def literal(value: Any, room: int = LONGEST, depth: int = 3) -> str:
    """Much like `repr`, but in about `room` characters.

    >>> literal(("is", [1, 2 / 3], {"b", "a"}))
    "('is', [1, 0.666667], {'a', 'b'})"
    >>> literal(list(range(100)), 16)
    '[0, 1, 2, 3, …]'
    """
    if type(value) is int and abs(value) < 10**9:  # the commonest value by far
        return str(value)
    try:
        return symbol_of(value) or _literal(value, room, depth)
    except Exception:
        return f"<{printable(type(value).__name__)}>"


def _ends(text: str, room: int) -> str:
    tail = room // 4
    return text if len(text) <= room else f"{text[: room - tail - 1]}…{text[-tail:]}"


def _literal(value: Any, room: int, depth: int) -> str:
    is_numpy = type(value).__module__ == "numpy" and hasattr(value, "ndim")
    if is_numpy and value.dtype.kind in "biufU" and value.ndim < 2:
        value = value[:room].tolist() if value.ndim else value.item()
    if isinstance(value, float):
        return repr(float(f"{value:.6g}") if abs(value) < 1e4 else round(value, 2))
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Enum) and type(value).__repr__ in (Enum.__repr__, StrEnum.__repr__):
        return printable(f"{type(value).__name__}.{value.name}")
    if type(value) is str:
        return repr(_ends(value, room - 2))
    kind = next((kind for kind in _BRACKETS if isinstance(value, kind)), None)
    if kind is None or (not value and kind in (set, frozenset)):
        text = _ends(_repr(value, room, depth), 4 * max(room, LONGEST))
        return printable(_ends(without_addresses(re.sub(r"\s*\n\s*", " ", text)), room))
    inside = _members(value, room - 2, depth - 1) if depth or not value else "…"
    comma = "," if kind is tuple and len(value) == 1 else ""
    return _BRACKETS[kind][0] + inside + comma + _BRACKETS[kind][1]


def _repr(value: Any, room: int, depth: int) -> str:
    """The object's own repr, unless that is a dataclass's, whose fields may hold sets."""
    text, name = repr(value), type(value).__name__
    if not (dataclasses.is_dataclass(value) and text.startswith(f"{name}(") and "{" in text):
        return text
    shown = [field.name for field in dataclasses.fields(value) if field.repr]
    parts = (f"{part}={literal(getattr(value, part), room, depth)}" for part in shown)
    return f"{name}({', '.join(parts)})"


def _members(collection: Any, room: int, depth: int) -> str:
    def show(member: Any, room: int) -> str:
        text = literal(member, max(room, 12), depth)
        if isinstance(collection, dict):
            return f"{text}: {literal(collection[member], max(room - len(text), 12), depth)}"
        return text

    members = collection
    if isinstance(collection, (set, frozenset)):  # whose order changes with the hash seed
        if len(collection) > 2000:
            return f"{len(collection):,} items"
        members = sorted(collection, key=lambda member: (len(text := show(member, room)), text))
    shown: list[str] = []
    for position, member in enumerate(members, 1):
        more = 3 * (position < len(collection))
        text = show(member, room - more)
        if shown and room < 20 and (len(text) + more > room or "…" in text):
            return ", ".join([*shown, "…"])
        shown.append(text)
        room -= len(text) + 2
    return ", ".join(shown)


def bare(value: Any, room: int = LONGEST) -> str:
    """As `literal`, but a string goes without quotes where it can't be mistaken.

    >>> [bare(value) for value in ("is", "", "7", 7)]
    ['is', "''", "'7'", '7']
    """
    symbol = symbol_of(value)
    if not isinstance(value, str):
        return literal(value, room)
    text = _ends(str.__str__(value), room)
    if _MISTAKABLE.fullmatch(text) or not text.isprintable():
        text = repr(text)
    return f"{symbol} {text}" if symbol else text


def tight(value: Any, room: int = LONGEST, depth: int = 2) -> str:
    """As `bare`, with fewer digits, and no quotes inside that can be spared.

    >>> tight(("the", "cat")), tight(1 / 81_000), tight({"a": [2 / 3, "4"]})
    ('(the, cat)', '1.23e-05', "{a: [0.667, '4']}")
    """
    text = symbol_of(value) or bare(value, room)
    if isinstance(value, float):
        return min(text, f"{value:.3g}", key=len)
    if type(value) not in (tuple, list, dict) or not (depth and 0 < len(value) <= 12):
        return text
    parts = [tight(part, room, depth - 1) for part in value]
    if isinstance(value, dict):
        values = (tight(part, room, depth - 1) for part in value.values())
        parts = [f"{key}: {part}" for key, part in zip(parts, values, strict=True)]
    if any("," in part for part in value if isinstance(part, str)):
        return text
    return min(text, text[0] + ", ".join(parts) + text[-1], key=len)


def speller(values: Iterable[Any], room: int) -> Callable[[Any], str]:
    """`bare` if all the values fit that way, else `tight`, so that one picture has one spelling."""
    return bare if all(cells(bare(value)) <= room for value in values) else tight


def fields(record: Any, room: int = LONGEST) -> str:
    """A record as the mapper's arguments."""
    text = literal(record, room, 8)
    return text[1:-1].removesuffix(",") or text if type(record) in (tuple, list) else text


def cells(text: str) -> int:
    """How wide the text is in a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text if not combining(letter))


def _head(text: str, room: int) -> str:
    text = text[: 2 * room]
    while cells(text) > room:
        text = text[:-1]
    return text


def clip(text: str, room: int, tail: int = 0) -> str:
    """Cut text down to `room` cells, of which the last `tail` are its end.

    >>> clip("abcdefghij", 6), clip("abcdefghij", 6, tail=2)
    ('abcde…', 'abc…ij')
    """
    if cells(text) <= room:
        return text
    return _head(text, room - 1 - tail) + "…" + _head(text[::-1], tail)[::-1]


def wrap(text: str, room: int, most: int) -> list[str]:
    """Break text into at most `most` lines."""
    letters = max(1, room * len(text) // max(1, cells(text)))
    lines = textwrap.wrap(text, letters, break_on_hyphens=False)
    lines = [*lines[: most - 1], " ".join(lines[most - 1 :])] if most > 1 and lines else [text]
    return [clip(line, room, tail=room // 2) for line in lines if line]


def key_names(keys: Iterable[Any], room: int, spell: Callable[[str], str] = str) -> dict[Any, str]:
    """A different name for each key, of at most `room` cells.

    >>> list(key_names(["/docs/2024/a/index.html", "/docs/2024/b/index.html"], 12).values())
    ['…4/a/ind…tml', '…4/b/ind…tml']
    """
    keys = list(dict.fromkeys(keys))
    alike, written = defaultdict(list), speller(keys, room)
    for key in keys:
        text = spell(written(key))
        alike[clip(text, room, room // 3)].append((key, text))
    names: dict[Any, str] = {}
    taken = set()
    for short, group in alike.items():
        places = enumerate(zip(*(text for _, text in group), strict=False))
        shared = next((at for at, letters in places if len(set(letters)) > 1), 0)
        for key, text in group:
            name = clip("…" + text[shared - 2 :], room, room // 4) if shared > 2 else short
            if name in taken:
                name = f"{clip(name, room - 4)}#{len(names) + 1}"
            names[key] = name
            taken.add(name)
    return names


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "pair"), counted(1200, "pair"), counted(0, "pair")
    ('1 pair', '1,200 pairs', 'no pairs')
    """
    return f"{f'{count:,}' if count else 'no'} {noun}{'' if count == 1 else 's'}"


def percent(part: float, whole: float) -> str:
    """Rounded, but never to 0% or 100% unless that is exact."""
    share = 100 * part / whole
    if 0 < share < 1:
        return "under 1%"
    return "over 99%" if 99 < share < 100 else f"{share:.0f}%"
