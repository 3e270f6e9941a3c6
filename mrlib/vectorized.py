"""`vectorized=True`: call the mapper once, on whole columns, and group its pairs with NumPy."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from mrlib import engine
from mrlib.column_mapper import Column, map_columns
from mrlib.emit import wrap
from mrlib.job import Function, Job

KEPT_ROWS = 2_000_000  # the grouping of a longer table takes too much memory to keep


def run(job: Job, frame: Any) -> list[Any]:
    emitted = map_columns(job, frame)
    if not emitted:
        return engine.run(job, [[]])
    keys, values = (_row_by_row(columns) for columns in zip(*emitted, strict=True))
    if keys.dtype.kind == "i" and not (job.sort_key or job.partitions):
        with _grouped(keys, values) as (distinct_keys, value_lists):
            return engine.reduce_phase(job, distinct_keys, value_lists).outputs
    # Any other job goes to the engine, with the pairs of each split's rows as one record.
    job = job._replace(mapper=wrap(job.mapper, _zipped))
    spans = (
        slice(rows.start * len(emitted), rows.stop * len(emitted))
        for rows in engine.split_phase(range(len(frame)), job.splits or 1)
    )
    splits = ([(keys[span].tolist(), values[span].tolist())] for span in spans)
    return engine.run(job, splits)


def replayed_by_row(job: Job, frame: Any) -> Job:
    """For a trace: the job with a mapper that hands out what the columns gave, a row at a time."""
    emitted = [zip(k.tolist(), v.tolist(), strict=True) for k, v in map_columns(job, frame)]
    return job._replace(mapper=wrap(job.mapper, _next_row, emitted))


def _zipped(_: Function, keys: list[Any], values: list[Any]) -> Iterator[Any]:
    return zip(keys, values, strict=True)


def _next_row(_: Function, emitted: list[Iterator[Any]], *record: Any) -> list[Any]:
    return [next(pairs) for pairs in emitted]


def _row_by_row(columns: tuple[Column, ...]) -> Column:
    """Interleave a mapper's several pairs, so that values reach the reducer in input order."""
    if len(columns) == 1:
        return columns[0]
    mixed = len({column.dtype for column in columns}) > 1
    return np.stack([c.astype(object) if mixed else c for c in columns], axis=1).ravel()


class _Grouping:
    """Where each value belongs, for one column of integer keys."""

    def __init__(self, keys: Column, value_type: np.dtype) -> None:
        self.keys = keys.copy()
        self.order, starts = _sort_integers(keys)
        self.distinct: list[int] = keys[self.order[starts]].tolist()
        self.values = np.empty(len(keys), value_type)
        # A memoryview makes short lists faster than an array does, but knows fewer types.
        whole: Any = self.values.data if value_type in (np.int64, np.float64) else self.values
        self.runs = [whole[a:b] for a, b in pairwise([*starts.tolist(), len(keys)])]

    def fits(self, keys: Column, values: Column) -> bool:
        return values.dtype == self.values.dtype and np.array_equal(keys, self.keys)


_latest: deque[_Grouping] = deque(maxlen=1)


@contextmanager
def _grouped(keys: Column, values: Column) -> Iterator[tuple[list[int], Iterator[list[Any]]]]:
    """The distinct keys in order, and a list of values for each.

    An iterated job emits the same keys each time, so the latest grouping is kept for the next.
    """
    try:
        grouping = _latest.pop()  # so that no other job, in a reducer or a thread, shares it
    except IndexError:
        grouping = None
    if grouping is None or not grouping.fits(keys, values):
        grouping = _Grouping(keys, values.dtype)
    values.take(grouping.order, out=grouping.values, mode="clip")  # the default mode copies twice
    yield grouping.distinct, map(type(grouping.runs[0]).tolist, grouping.runs)
    if len(keys) <= KEPT_ROWS and not values.dtype.hasobject:
        _latest.append(grouping)


def _sort_integers(keys: Column) -> tuple[Column, Column]:
    """The positions of the keys in a stable order, and where in that each run of equals starts."""
    low, shift = int(keys.min()), len(keys).bit_length()
    if (int(keys.max()) - low).bit_length() + shift < 63:
        # With its position packed below each key, NumPy's fastest sort is stable too.
        packed = np.subtract(keys, low, dtype=np.int64)
        packed <<= shift
        packed |= np.arange(len(keys))
        packed.sort()
        order = packed & ((1 << shift) - 1)
        ranks = np.right_shift(packed, shift, out=packed)
    else:
        order = np.argsort(keys, kind="stable")
        ranks = keys[order]
    return order, np.flatnonzero(np.r_[True, ranks[1:] != ranks[:-1]])
