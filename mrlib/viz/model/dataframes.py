"""A phase of a trace as a table."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mrlib.tracing import Trace
from mrlib.viz.model.summary import span

Rows = Iterator[tuple[Any, ...]]


def _split(trace: Trace) -> Rows:
    for number, task in enumerate(trace.map_tasks):
        for record in task.records:
            yield number, record


def _map(trace: Trace) -> Rows:
    for number, task in enumerate(trace.map_tasks):
        for at, record in enumerate([*task.records, None]):  # `close` has no record
            for place in span(task.ends, at, len(task.pairs)):
                yield number, record, *task.pairs[place]


def _combine(trace: Trace) -> Rows:
    for number, task in enumerate(trace.map_tasks):
        for key, value in task.sent:
            yield number, key, value


def _shuffle(trace: Trace) -> Rows:
    for number, task in enumerate(trace.map_tasks if trace.reduce_tasks else []):
        for key, value in task.sent:
            yield number, task.partition_of[key], key, value


def _group(trace: Trace) -> Rows:
    for number, task in enumerate(trace.reduce_tasks):
        for key in task.keys:
            yield number, key, task.groups[key].copy()


def _sort(trace: Trace) -> Rows:
    for number, key, values in _group(trace):
        keys = trace.reduce_tasks[number].whole_keys.get(key) or [key] * len(values)
        for pair in zip(keys, values, strict=True):
            yield number, *pair


def _reduce(trace: Trace) -> Rows:
    for number, task in enumerate(trace.reduce_tasks):
        for at, key in enumerate([*task.keys, None]):  # `close` has no key
            for place in span(task.ends, at, len(task.outputs)):
                yield number, key, task.outputs[place]


TABLES = {
    "split": (_split, ["map_task", "record"]),
    "map": (_map, ["map_task", "record", "key", "value"]),
    "combine": (_combine, ["map_task", "key", "value"]),
    "shuffle": (_shuffle, ["map_task", "partition", "key", "value"]),
    "sort": (_sort, ["partition", "key", "value"]),
    "group": (_group, ["partition", "key", "values"]),
    "reduce": (_reduce, ["partition", "key", "output"]),
}


def to_frame(trace: Trace, phase: str) -> pd.DataFrame:
    if not isinstance(phase, str) or phase.lower() not in TABLES:
        raise ValueError(f"There is no phase {phase!r}. Choose from {', '.join(TABLES)}.")
    rows, columns = TABLES[phase.lower()]
    frame = pd.DataFrame(list(rows(trace)), columns=columns, dtype=object)
    # A column of mixed types stays as it is, or 1 and None would become 1.0 and NaN.
    for name in columns:
        if len(set(map(type, frame[name].to_numpy()))) == 1:
            frame[name] = frame[name].infer_objects()
    return frame
