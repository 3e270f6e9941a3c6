"""The engine's tasks, with inputs and results that can travel between processes.

Parcels and parts are packed one by one, so that only the task that needs one has to open it.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from operator import is_, itemgetter
from typing import Any, NamedTuple

from mrlib import engine, sums
from mrlib.backends.shipping import pack, pack_many, pack_plain, unpack
from mrlib.job import Function, Groups, Job, Record, Reduced
from mrlib.records import take

CHUNK = 500  # records
LEAST_BYTES = 64  # a record takes this much memory, however short its pickle
MAPPED, REDUCED = "What the mapper emitted", "What the reducer emitted"


class Split:
    """Plain records go in small chunks, which the mapper then finds in the processor's cache."""

    def __init__(self, records: list[Record]) -> None:
        self.chunks: list[bytes] = []
        for start in range(0, len(records), CHUNK):
            chunk = records[start : start + CHUNK]
            if not (packed := pack_plain(chunk, len(chunk))):
                self.chunks.append(pack_input(records[start:]))
                return
            self.chunks.append(packed)

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(map(unpack, self.chunks))


class Packed(NamedTuple):
    """Something packed early, in the quickest way for its shape. It opens when it arrives."""

    packed: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (self.packed,)


def waves(
    records: Iterable[Record], splits: int, workers: int, split_bytes: int
) -> Iterator[Iterator[Split]]:
    """The splits, a round of them at a time, so that a stream is never held whole."""
    if isinstance(records, list):
        yield map(Split, engine.split_phase(records, splits))
        return
    stream = iter(records)
    wave = take(stream, 64)
    while True:
        fit = split_bytes // _bytes_each(wave) + 1
        wave += take(stream, max(0, workers * fit - len(wave)))
        yield map(Split, engine.split_phase(wave, splits))
        if not (wave := take(stream, 64)):
            return


def _bytes_each(sample: list[Record]) -> int:
    """What one more record adds, which leaves out any large object that they all share."""
    added = len(pack_input(sample)) - len(pack_input(sample[:1]))
    return max(LEAST_BYTES, added // max(1, len(sample) - 1))


def pack_job(job: Job) -> bytes:
    return pack(job, "The job's functions", outward=True)


def pack_input(task_input: Any) -> bytes:
    return pack(task_input, "The records", outward=True)


def merge_task(job: Job, parts: list[bytes]) -> list[Any]:
    return engine.merge_phase(job, list(map(open_part, parts)))


def remote(task: Function, job: Job, given: Any) -> Any:
    """Run one of the engine's tasks in a worker: open what it is given, and pack what it gives."""
    if task is engine.reduce_task:
        return pack_part(task(job, _opened(given[None])))
    if task is engine.merge_phase:
        outputs = merge_task(job, given)
        return Packed(pack_many(outputs, len(outputs), REDUCED))
    result = task(job, given)
    if task in (engine.map_task, sums.map_task):
        # Under one key, which lets the driver deliver them in order like any other values.
        return [{None: [_pack_parcel(parcel)]} for parcel in result]
    return Packed(
        pack_many(result, len(result[0] if task is sums.subtotal_task else result), MAPPED)
    )


def _pack_parcel(parcel: Groups) -> bytes:
    return pack_many(parcel, sum(map(len, parcel.values())), MAPPED)


def _opened(parcels: list[bytes]) -> Groups:
    groups: Groups = {}
    for parcel in parcels:
        engine.group_phase(groups, unpack(parcel))
    return groups


def pack_part(part: Reduced) -> bytes:
    """Leave out what `open_part` can work out, when each key has one output, `(key, ...)`."""
    outputs, sizes, keys, group_keys, error = part
    keyed = part.has_one_output_for_each_key() and set(map(type, outputs)) == {tuple}
    keyed = keyed and all(outputs) and all(map(is_, keys, map(itemgetter(0), outputs)))
    told = outputs, sizes, None if keyed else keys, None if group_keys is keys else group_keys
    return pack_many((*told, error), len(outputs) + len(keys), REDUCED)


def open_part(packed: bytes) -> Reduced:
    outputs, sizes, keys, group_keys, error = unpack(packed)
    keys = list(map(itemgetter(0), outputs)) if keys is None else keys
    return Reduced(outputs, sizes, keys, keys if group_keys is None else group_keys, error)
