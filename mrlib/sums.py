"""The quick path for `sum_values`: keep a running total for each key, and no lists."""

from collections.abc import Iterable
from types import GeneratorType
from typing import Any

from mrlib import engine, explain
from mrlib.emit import emissions, not_a_pair, wrap
from mrlib.job import Function, Groups, Job, Pair, Record, RunTasks, sum_values

Totals = dict[Any, Any]


def only_sums(job: Job) -> bool:
    """Whether adding up early can't change the answer."""
    return job.reducer is sum_values and not job.depends_on_tasks()


def fold(job: Job, records: Iterable[Record], start: Iterable[Pair] = ()) -> Totals:
    """`engine.map_phase` with another innermost line. To share the rest would cost a call."""
    totals = dict(start)
    mapper = job.mapper
    for record in records:
        pair = None
        try:
            if type(record) is not tuple and not isinstance(record, (tuple, list)):
                raise explain.not_a_record(record)
            returned = mapper(*record)
            for pair in returned if type(returned) is GeneratorType else emissions(returned):
                match pair:
                    case key, value:
                        totals[key] = totals.get(key, 0) + value
                    case _:
                        raise not_a_pair(pair)
        except Exception as error:
            explain.map_failure(job, mapper, record, pair, error)
    return totals


def finish(job: Job, totals: Totals, run_tasks: RunTasks = engine.run_here) -> list[Any]:
    """Put the totals in order. With a sort key, which must run in a worker, that is a job."""
    if job.sort_key is None:
        return list(zip(*engine.sort_phase(job, totals), strict=True))
    job = job._replace(mapper=wrap(job.mapper, _as_it_is))  # errors still name the user's mapper
    return engine.run(job, [list(totals.items())], run_tasks)


def _as_it_is(_: Function, key: Any, total: Any) -> Pair:
    return key, total


def run(job: Job, splits: Iterable[Any], run_tasks: RunTasks) -> list[Any]:
    """Add the map tasks' totals up as they come, and keep no more."""
    subtotals = iter(run_tasks("map", subtotal_task, job, splits))
    first = zip(*next(subtotals), strict=True)
    return finish(job, fold(job._replace(mapper=zip), subtotals, first), run_tasks)


def subtotal_task(job: Job, split: Iterable[Record]) -> tuple[list[Any], list[Any]]:
    totals = fold(job, job.watch("split", split))
    if set(map(type, totals)) == {str}:  # sorted here, in parallel, they leave `finish` little
        return engine.sort_phase(job._replace(sort_key=None), totals)
    return list(totals), list(totals.values())


def map_task(job: Job, split: Iterable[Record]) -> list[Groups]:
    """`engine.map_task`, for a back end that shuffles the totals itself."""
    groups = {key: [total] for key, total in fold(job, split).items()}
    return engine.shuffle_phase(job, groups, job.partitions or 1)
