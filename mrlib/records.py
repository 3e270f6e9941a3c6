"""The kinds of input that count as records."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from mrlib.errors import JobError, brief
from mrlib.job import Record
from mrlib.tracing import Trace

BATCH = 100_000  # records per split, when nobody knows how many there are


def is_frame(records: Any) -> bool:
    pandas = sys.modules.get("pandas")  # nobody has a DataFrame without having loaded it
    return pandas is not None and isinstance(records, pandas.DataFrame)


def as_records(records: Any) -> Iterable[Record]:
    """A mapping's items, a DataFrame's rows, a trace's outputs, or any other iterable as it is."""
    if isinstance(records, Trace):
        return _outputs(records)
    if isinstance(records, Mapping):
        return list(records.items())
    if is_frame(records):
        return list(zip(*(column.tolist() for _, column in records.items()), strict=True))
    if type(records).__module__.startswith("pyspark."):
        raise JobError(
            "Records on Spark can be read only by `map_reduce` with `backend=mr.Spark()`.\n"
            "To trace a job, or to run it here, give it a few of them: `records.take(100)`."
        )
    if isinstance(records, (str, bytes)) or not isinstance(records, Iterable):
        raise JobError(
            f"In the split phase, {brief(records)} was given as the records.\n"
            "The order is mapper, reducer, records, and the records are a list of tuples, such as "
            "`enumerate(text.splitlines(), 1)`.",
            "not-a-record",
        )
    return records


def _outputs(before: Trace) -> list[Record]:
    if before.failure:
        raise JobError("The records are the trace of a job that failed.\nMend that job first.")
    for output in before.output:
        if not isinstance(output, (tuple, list)):
            raise JobError(
                f"In the split phase, the job before this one gave the output {brief(output)}, "
                "which can't be a record.\nA record's fields become the mapper's arguments, so "
                "have that job's reducer emit tuples: `yield key, result`.",
                "not-a-record",
            )
    return before.output


def batches(stream: Iterable[Record]) -> Iterator[list[Record]]:
    records = iter(stream)
    return iter(lambda: take(records, BATCH), [])


def take(stream: Iterator[Record], count: int) -> list[Record]:
    """Read ahead of the mapper, from a stream that may fill the same list again and again."""
    copies = (list(record) if isinstance(record, list) else record for record in stream)
    records = list(islice(copies, min(count, 1)))
    as_read = brief(records[:1])
    for more in (1, count):  # look twice, in case it has come round to the same contents
        records += islice(copies, min(more, count - len(records)))
        if brief(records[:1]) != as_read:
            raise JobError(
                f"In the split phase, the record {as_read[1:-1]} had turned into "
                f"{brief(records[0])} before the mapper saw it.\nThe stream goes on changing "
                "something that it has yielded. Yield a copy, such as `tuple(items)`.",
                "reused-record",
            )
    return records
