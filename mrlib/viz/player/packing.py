"""The player's data, made small enough for a notebook to store. packing.js undoes it."""

import json
import zlib
from base64 import b64encode
from itertools import chain, pairwise
from typing import Any, NamedTuple


class Packed(NamedTuple):
    text: str  # compressed JSON, in base64
    checksum: int  # of the JSON, which is the same whatever the version of zlib


def pack(data: dict[str, Any]) -> Packed:
    """Nodes go in columns, a table for each kind, since like beside like compresses best."""
    kinds = [node["kind"] for node in data["nodes"]]
    tables = {}
    for kind in dict.fromkeys(kinds):
        nodes = [node for node in data["nodes"] if node["kind"] == kind]
        names = dict.fromkeys(chain.from_iterable(nodes))
        tables[kind] = {name: _column(name, [node.get(name) for node in nodes]) for name in names}
    text = json.dumps(data | {"nodes": kinds, "tables": tables}, separators=(",", ":")).encode()
    return Packed(b64encode(zlib.compress(text)).decode(), zlib.crc32(text))


def _column(name: str, values: list[Any]) -> list[Any]:
    """Places and ids mostly rise by little, so each is given as a step from the one before."""
    if name == "at":
        return [value - last for last, value in pairwise([0, *values])]
    if name in ("from", "also"):
        ids = chain([0], *filter(None, values))
        steps = (value - last for last, value in pairwise(ids))
        return [[next(steps) for _ in own or ()] for own in values]
    return values
