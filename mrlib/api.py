"""The calls that run a job: they check its parts, and hand it to the engine or a back end."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from mrlib import engine, sums
from mrlib.emit import wrap
from mrlib.errors import JobError, brief
from mrlib.job import Function, Job, Pair, Record, make_job, pass_through
from mrlib.notebook import guarded
from mrlib.progress_bar import progress
from mrlib.records import as_records
from mrlib.tracing import Trace
from mrlib.watcher import Backend, Watcher, log_emissions, running

if TYPE_CHECKING:
    from mrlib.viz import DrawnTrace


def map_reduce(
    mapper: Function,
    reducer: Function | None,
    records: Any,
    *,
    combiner: Function | None = None,
    sort_key: Function | None = None,
    group_key: Function | None = None,
    partitioner: Function | None = None,
    splits: int | None = None,
    partitions: int | None = None,
    backend: Backend | None = None,
    vectorized: bool = False,
) -> list[Any]:
    """Run a job, and give the reducer's outputs in key order.

    The mapper or the reducer may be a class with a `map` or `reduce` method, and perhaps `close`.
    With None as the reducer, the outputs are the mapper's pairs.

    >>> def mapper(line_number, line):
    ...     for word in line.split():
    ...         yield word, 1
    >>> def reducer(word, counts):
    ...     yield word, sum(counts)
    >>> map_reduce(mapper, reducer, [(1, "to be or"), (2, "not to be")])
    [('be', 2), ('not', 1), ('or', 1), ('to', 2)]
    """
    job = make_job(mapper, reducer, combiner, sort_key, partitioner, splits, partitions, group_key)
    return _run(job, records, backend, vectorized, Watcher(traced=False))


def trace(
    mapper: Function,
    reducer: Function | None,
    records: Any,
    *,
    combiner: Function | None = None,
    sort_key: Function | None = None,
    group_key: Function | None = None,
    partitioner: Function | None = None,
    splits: int | None = None,
    partitions: int | None = None,
    backend: Backend | None = None,
    vectorized: bool = False,
) -> "DrawnTrace":
    """Run a job as `map_reduce` does, and keep every step of it to be drawn.

    Another trace can be the records, to make a chain. If the job fails, the error's `trace` holds
    the run up to that point.
    """
    from mrlib.viz import DrawnTrace

    job = make_job(mapper, reducer, combiner, sort_key, partitioner, splits, partitions, group_key)
    watcher = Watcher(traced=True)

    def drawn(output: list[Any], error: JobError | None) -> "DrawnTrace":
        run = DrawnTrace(**vars(watcher.trace(job, output, error)))
        run.before = records if isinstance(records, Trace) else None
        return run

    try:
        return drawn(_run(job, records, backend, vectorized, watcher), None)
    except JobError as error:
        if error.phase and watcher.reports["map"]:
            error.trace = drawn([], error)
        raise


def pairs_from(mapper: Function, *record: Any) -> list[Pair]:
    """The pairs that a mapper emits for one record, whether it yields or returns them.

    >>> pairs_from(lambda number, line: (line[0], number), 1, "when")
    [('w', 1)]
    """
    pairs: list[Any] = []
    job = make_job(mapper, pass_through)
    job = job._replace(mapper=wrap(job.mapper, log_emissions, pairs, []))
    with guarded(mapper):
        engine.map_phase(job, [record])
    return list(map(tuple, pairs))


def outputs_from(reducer: Function, key: Any, values: list[Any]) -> list[Any]:
    """The outputs that a reducer or a combiner emits for one key.

    >>> outputs_from(lambda key, values: (key, max(values)), "a", [3, 5])
    [('a', 5)]
    """
    job = make_job(pass_through, reducer)
    if job.reducer is None:
        raise JobError("The reducer must be a function, and this is None.", "not-a-function")
    with guarded(reducer):
        return engine.reduce_phase(job, [key], [values]).outputs


def _run(job: Job, records: Any, backend: Any, vectorized: bool, watcher: Watcher) -> list[Any]:
    if backend is not None and (isinstance(backend, type) or not hasattr(backend, "run")):
        raise JobError(
            f"{brief(backend)} is not a back end.\n"
            'Pass `backend=mr.Processes(2)` or `backend=mr.Spark("local[2]")`.'
        )
    if backend is not None and vectorized:
        raise JobError("`vectorized=True` runs in this process. Leave out `backend`.")
    with running(job, watcher):
        if backend is not None:
            return backend.run(job, records, watcher)
        job = watcher.plan(job, records)
        if vectorized:
            from mrlib import vectorized as columns

            if not watcher.is_on and job.reducer is not None:
                return columns.run(job, records)
            job = columns.replayed_by_row(job, records)
        records = as_records(records)
        if sums.only_sums(job) and not watcher.is_on:
            return sums.finish(job, sums.fold(job, progress(records)))
        splits = _splits_with_a_bar(records, job.splits)
        if not watcher.is_on:
            return engine.run(job, splits)
        return engine.run(job, splits, partial(watcher.run_tasks, engine.run_here))


def _splits_with_a_bar(records: Iterable[Record], splits: int | None) -> Iterable[Any]:
    moving = progress(records)
    if splits is None:
        return [moving]
    if not isinstance(records, list):
        return engine.split_phase(moving, splits)
    return (islice(moving, len(run)) for run in engine.split_phase(range(len(records)), splits))
