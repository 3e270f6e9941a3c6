"""Counters, and what jobs cost."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from mrlib.errors import Fault, brief

Counters = dict[Any, Any]
_counters: ContextVar[Counters | None] = ContextVar("counters", default=None)
_open: dict[int, "Costs"] = {}  # for the whole process, since a driver may use threads


def count(name: Hashable, by: float = 1) -> None:
    """Add to a counter, from any of a job's functions. A task that ran twice counts once.

    The totals are in a trace's `counters`, and in those of each job that `measure` lists.
    """
    if type(name).__hash__ is None or not hasattr(by, "__float__"):
        raise Fault(
            "bad-counter",
            f"`mr.count` takes a name and a number, and was given {brief(name)} and {brief(by)}.",
            'Write `mr.count("bad lines")`, or `mr.count("words", len(words))`.',
        )
    if (counters := _counters.get()) is not None:
        counters[name] = counters.get(name, 0) + by


class counting:
    """Send what is counted inside to `counters`, or nowhere."""

    def __init__(self, counters: Counters | None) -> None:
        self.counters = counters

    def __enter__(self) -> None:
        self.before = _counters.set(self.counters)

    def __exit__(self, *_: object) -> None:
        _counters.reset(self.before)


def added_up(tallies: Iterable[Counters]) -> Counters:
    totals: Counters = {}
    for tally in tallies:
        for name, amount in tally.items():
            totals[name] = totals.get(name, 0) + amount
    return totals


class Cost(NamedTuple):
    """What one job read, sent and wrote."""

    records: int
    pairs: int  # that the mapper emitted
    shuffled: int  # that were left after the combiner
    keys: int  # that the reducer was called with
    largest_group: int  # the most values in one of those calls
    outputs: int
    counters: Counters
    has_combiner: bool = False
    name: str = ""  # of the mapper and the reducer
    largest_key: str = ""  # that of the largest group, as text


class Costs(list[Cost]):
    """The jobs that ran inside `measure`, in order. It shows as a table."""

    def _rows(self) -> list[list[str]]:
        rows = [["job", *Cost._fields[:7]]]
        for number, job in enumerate(self, 1):
            counters = ", ".join(f"{name}: {total:,}" for name, total in job.counters.items())
            rows.append([f"{number}. {job.name}", *(f"{size:,}" for size in job[:6]), counters])
        return rows if any(job.counters for job in self) else [row[:-1] for row in rows]

    def __repr__(self) -> str:
        columns = []
        for cells in zip(*self._rows(), strict=True):
            align = str.ljust if cells[0] in ("job", "counters") else str.rjust
            columns.append([align(cell, max(map(len, cells))) for cell in cells])
        lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
        return "\n".join(lines) if self else "No job has run."

    def _repr_html_(self) -> str | None:
        from html import escape

        head, *body = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th", *["td"] * len(self)], self._rows(), strict=True)
        )
        rows = "".join(f"<tr>{row}</tr>" for row in body)
        return (
            f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>" if self else None
        )


@contextmanager
def measure() -> Iterator[Costs]:
    """List each job that runs inside, with what it cost.

    >>> from mrlib import map_reduce, sum_values
    >>> with measure() as jobs:
    ...     _ = map_reduce(lambda n, word: (word, 1), sum_values, enumerate("a rose is a".split()))
    >>> jobs
    job                      records  pairs  shuffled  keys  largest_group  outputs
    1. <lambda>, sum_values        4      4         4     3              2        3
    """
    jobs = Costs()
    _open[id(jobs)] = jobs
    try:
        yield jobs
    finally:
        del _open[id(jobs)]


def is_on() -> bool:
    return bool(_open)


def note(cost: Cost) -> None:
    """Add a finished job to each list that is being kept."""
    for jobs in list(_open.values()):
        jobs.append(cost)
