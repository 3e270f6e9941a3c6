"""What runs on Spark's executors.

Each stage gives `(notes, result)`. The notes are what its tasks printed, raised and reported. They
travel as data, so Spark does not retry a mistake, and the driver can replay them in task order.
"""

import io
import os
import platform
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from itertools import accumulate, pairwise
from time import time
from typing import Any, NamedTuple

from mrlib import ask, engine
from mrlib.backends import tasks
from mrlib.backends.shipping import pack, unpack
from mrlib.errors import JobError
from mrlib.job import Function, Job, Reduced
from mrlib.watcher import fewer_collections


class Step(NamedTuple):
    """A task, and what a stage needs to run it."""

    phase: str
    task: Function
    job: bytes
    reports: bool = False  # whether the task gives a watcher's report beside its result


class Note(NamedTuple):
    phase: str
    printed: str
    error: bytes | None
    report: bytes | None
    process: tuple[str, int]
    start: float
    end: float
    stage: int
    retries: int


def alone(step: Step, wave: int, number: int, items: Iterable[Any]) -> Iterator[tuple[list, Any]]:
    """With no shuffle before or after."""
    note, result = _attempt(step, items)
    yield [note], result


def send(
    partitions: int, step: Step, wave: int, number: int, items: Iterable[Any]
) -> Iterator[tuple[int, Any]]:
    """Before a shuffle: a parcel for each partition, labelled with where it comes from."""
    note, parcels = _attempt(step, items)
    for partition, parcel in enumerate(parcels or [None] * partitions):
        yield partition, ((wave, number), [note] if partition == 0 else [], parcel)


def receive(step: Step, arrivals: Iterable[Any]) -> Iterator[tuple[list, Any]]:
    """After a shuffle. Spark delivers in any order, and the labels restore that of the input."""
    inbox = sorted(delivery for _, delivery in arrivals)
    notes = [note for _, its_notes, _ in inbox for note in its_notes]
    if any(parcel is None for _, _, parcel in inbox):
        yield notes, None
        return
    partition: dict[Any, list[Any]] = {}
    for _, _, parcel in inbox:
        engine.group_phase(partition, parcel)
    note, result = _attempt(step, partition)
    yield [*notes, note], result


def _attempt(step: Step, task_input: Any) -> tuple[Note, Any]:
    from pyspark import TaskContext

    start, context = time(), TaskContext.get()
    assert context is not None
    result = failure = report = None
    with redirect_stdout(io.StringIO()) as printed, fewer_collections():
        try:
            result = step.task(unpack(step.job), task_input)
            if step.reports:
                result, report = result[0], pack(result[1], "What the job emitted")
        except JobError as error:
            result, failure = None, pack(error, "The job's error")
    if isinstance(result, tasks.Packed):  # Spark's own pickling would open it too soon
        result = result.packed
    where = (
        (platform.node(), os.getpid()),
        start,
        time(),
        context.stageId(),
        context.attemptNumber(),
    )
    return Note(step.phase, printed.getvalue(), failure, report, *where), result


# The rest is for `to_rdd`, which has to merge the parts without bringing them together.


def sample(packed: bytes | None) -> bytes | None:
    """Some of a part's keys, as their own outputs, so that merging puts them in order."""
    if packed is None or (part := tasks.open_part(packed)).error:
        return packed
    keys = list(part.keys[:: len(part.keys) // 100 + 1])
    return tasks.pack_part(Reduced(keys, [1] * len(keys), keys, keys))


def cut(packed_pivots: bytes, job: Job, packed_parts: Iterable[bytes]) -> list[Any]:
    """Cut one reduce task's outputs into ranges of keys. What `close` gave joins the last."""
    pivots = unpack(packed_pivots)
    [(outputs, sizes, keys, _, _)] = map(tasks.open_part, packed_parts)
    in_order, _ = engine.sort_phase(job, {key: [] for key in [*keys, *pivots]})
    rank = {key: place for place, key in enumerate(in_order)}
    cuts = [bisect_left(keys, rank[pivot], key=rank.__getitem__) for pivot in pivots]
    starts = [0, *accumulate(sizes)]
    pieces: list[Reduced] = []
    for first, stop in pairwise([0, *cuts, len(keys)]):
        its_outputs = outputs[starts[first] : starts[stop] if len(pieces) < len(cuts) else None]
        pieces.append(Reduced(its_outputs, sizes[first:stop], keys[first:stop]))
    return [{None: [tasks.pack_part(piece)]} for piece in pieces]


def merge(job: Job, pieces: dict[None, list[bytes]]) -> Any:
    return tasks.remote(engine.merge_phase, job, pieces[None])


def deal_groups(partitions: int, job: Job, packed_parts: Iterable[bytes]) -> list[Any]:
    """Send the names of a part's groups where they will meet any twin from another part."""
    [part] = map(tasks.open_part, packed_parts)
    dealt = engine.shuffle_phase(Job(None, None), {key: [] for key in part.group_keys}, partitions)
    return [{None: [pack(list(groups), "The keys")]} for groups in dealt]


def refuse_twins(job: Job, dealt: dict[None, list[bytes]]) -> None:
    ask.refuse_parted(job, [group for each in dealt[None] for group in unpack(each)], "group")
