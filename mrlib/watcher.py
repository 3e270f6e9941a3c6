"""Watch the engine's tasks, wherever they run, for the sake of `measure` or of a trace.

A watched task sends a report back with its result. So only an attempt that finishes is counted.
"""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import compress, count, pairwise
from time import time
from typing import Any, Protocol

from mrlib import explain, measuring
from mrlib.emit import emissions, wrap
from mrlib.errors import Fault, JobError, brief
from mrlib.job import Attempt, Function, Job, RunTasks
from mrlib.keys import refuse_nan
from mrlib.measuring import Cost, Counters, added_up, counting
from mrlib.notebook import guarded
from mrlib.tracing import Failure, MapTask, ReduceTask, Trace


class Tally:
    """The report of a measured task: sizes only."""

    def __init__(self) -> None:
        self.counters: Counters = {}
        self.sizes = dict.fromkeys(["records", "pairs", "shuffled", "keys", "outputs"], 0)
        self.largest = 0, ""
        self.error: JobError | None = None  # that the task raised

    def run(self, task: Function, job: Job, task_input: Any) -> Any:
        read = count(1)

        def watch(step: str, data: Any) -> Any:
            self.see(job, step, data)
            return (
                compress(job.watch(step, data), read) if step == "split" else job.watch(step, data)
            )

        with counting(self.counters):
            result = task(job._replace(watch=watch), task_input)
        self.sizes["records"] = next(read) - 1
        return result

    def see(self, job: Job, step: str, data: Any) -> None:
        if step in ("map", "combine"):
            self.sizes["pairs" if step == "map" else "shuffled"] = sum(map(len, data.values()))
        elif step == "regroup" and data[1]:
            sizes = list(map(len, data[2]))
            self.sizes["keys"] = len(sizes)
            self.largest = max(sizes), brief(data[1][sizes.index(max(sizes))])
        elif step == "reduce":
            self.sizes["outputs"] = len(data.outputs)


class Log(Tally):
    """The report of a traced task: all of its data too, even if it fails."""

    def __init__(self, phase: str) -> None:
        super().__init__()
        self.task: Any = MapTask([]) if phase == "map" else ReduceTask({})
        self.group_keys: list[Any] = []  # of each whole key, in order
        self.order: list[int] | None = None  # of the merged keys

    def run(self, task: Function, job: Job, task_input: Any) -> Any:
        log, self.start = self.task, time()
        log.counters = self.counters
        if isinstance(log, MapTask):
            task_input = log.records = list(task_input)
            job = job._replace(mapper=wrap(job.mapper, log_emissions, log.pairs, log.ends))
        else:
            reducer = wrap(job.reducer, log_emissions, log.outputs, log.ends)
            group_key = job.group_key and partial(_log_answer, job.group_key, self.group_keys)
            job = job._replace(reducer=reducer, group_key=group_key)
        try:
            return super().run(task, job, task_input)
        except JobError as error:
            if not error.phase:  # not the job's mistake, so there is nothing to draw
                raise
            self.error = error
            log.failure = Failure(error.phase, None, error)
            return None
        finally:
            self.end = time()
            del log.ends[len(log.records if isinstance(log, MapTask) else log.keys) :]  # of `close`

    def see(self, job: Job, step: str, data: Any) -> None:
        super().see(job, step, data)
        log = self.task
        if step == "combine":
            combined = ((key, value) for key, values in data.items() for value in values)
            log.sent = list(combined) if job.combiner else log.pairs
            _refuse_lost_keys(job, list(data))
        elif step == "shuffle":
            log.partition_of = {key: number for number, parcel in enumerate(data) for key in parcel}
        elif step == "group":  # copies, since a reducer may sort or empty its list
            log.groups = {key: values.copy() for key, values in data.items()}
        elif step == "sort":
            self.sorted_keys = data[0]
        elif step == "regroup":
            log.keys = data[1]
            if job.group_key:
                for group, key in zip(self.group_keys, self.sorted_keys, strict=True):
                    log.whole_keys.setdefault(group, []).extend([key] * len(log.groups[key]))
                log.groups = dict(zip(log.keys, map(list, data[2]), strict=True))
        elif step == "reduce" and data.error:
            log.failure = Failure("reduce", None, data.error)
        elif step == "merge":
            self.order = data


def log_emissions(function: Function, log: list[Any], ends: list[int], *fields: Any) -> Iterator:
    for emitted in emissions(function(*fields)):
        yield emitted
        log.append(emitted)  # only now has the engine accepted it
    ends.append(len(log))


def _refuse_lost_keys(job: Job, keys: list[Any]) -> None:
    """NaN can't wait for the sort: once it has left this process, no look-up finds it again."""
    try:
        refuse_nan(keys)
    except Fault as fault:
        explain.fail("sort", "mapper", job.mapper, "on its keys", fault, found_in="shuffle")


def _log_answer(function: Function, log: list[Any], key: Any) -> Any:
    log.append(function(key))
    return log[-1]


def _with_report(phase: str, traced: bool, task: Function, job: Job, task_input: Any) -> Any:
    report = Log(phase) if traced else Tally()
    return report.run(task, job, task_input), report


class Watcher:
    """Gathers one run's reports. If nobody traces or measures the run, it stays out of the way."""

    def __init__(self, traced: bool) -> None:
        self.traced, self.measured = traced, measuring.is_on()
        self.is_on = self.traced or self.measured
        self.reports: dict[str, list[Any]] = {"map": [], "reduce": [], "merge": []}
        self.attempts: list[Attempt] = []  # for a back end to fill in

    def plan(self, job: Job, records: Any, workers: int = 1) -> Job:
        """Settle the job's numbers of tasks, and remember them."""
        job = job.planned(records, workers, traced=self.traced, measured=self.measured)
        self.partitions = job.partitions or 0
        return job

    def run_tasks(
        self, way: RunTasks, phase: str, task: Function, job: Job, inputs: Iterable[Any]
    ) -> Iterable[Any]:
        """Run tasks in that way, and keep their reports."""
        replies = way(phase, self.reporting(phase, task), job, inputs)
        return self.results(phase, replies) if self.is_on else replies

    def reporting(self, phase: str, task: Function) -> Function:
        return partial(_with_report, phase, self.traced, task) if self.is_on else task

    def results(self, phase: str, replies: Iterable[tuple[Any, Tally]]) -> Iterator[Any]:
        """A trace lets the other tasks of a phase finish, before it raises the first error."""
        error = None
        for result, report in replies:
            self.reports[phase].append(report)
            if not (error := error or report.error):
                yield result
        if error:
            raise error

    def cost(self, job: Job) -> Cost:
        reports = [report for phase in self.reports.values() for report in phase]
        sizes = added_up(report.sizes for report in reports)
        size, key = max((report.largest for report in reports), key=lambda group: group[0])
        if job.reducer is None:
            sizes["outputs"] = sizes["pairs"]
        return Cost(
            **sizes,
            largest_group=size,
            counters=added_up(report.counters for report in reports),
            has_combiner=job.combiner is not None,
            name=job.name,
            largest_key=key,
        )

    def trace(self, job: Job, output: list[Any], error: JobError | None) -> Trace:
        failure = Failure(error.phase, None, error) if error else None
        tasks: dict[str, list[Any]] = {"map": [], "reduce": []}
        attempts = [attempt for attempt in self.attempts if attempt.phase in tasks]
        for phase in tasks:
            for number, log in enumerate(self.reports[phase]):
                tasks[phase].append(task := log.task)
                if not self.attempts:
                    attempts.append(Attempt(phase, number, "this process", log.start, log.end))
                if task.failure:
                    task.failure = task.failure._replace(task=number)
                    attempts = [_failed(attempt, phase, number) for attempt in attempts]
                    if failure and failure.task is None and str(task.failure.error) == str(error):
                        task.failure = failure = task.failure._replace(error=error)
        for task in tasks["map"]:
            task.pairs[:] = map(tuple, task.pairs)  # a pair may have been a list
        return Trace(
            tasks["map"],
            tasks["reduce"],
            0 if job.reducer is None else self.partitions,
            job.combiner is not None,
            output,
            attempts,
            failure,
            map_only=job.reducer is None,
            has_group_key=job.group_key is not None,
            counters=self.cost(job).counters,
            name=job.name,
            output_tasks=[] if failure else self._output_tasks(tasks["map"], tasks["reduce"]),
        )

    def _output_tasks(self, mapped: list[MapTask], reduced: list[ReduceTask]) -> list[int]:
        if not reduced:
            return [number for number, task in enumerate(mapped) for _ in task.pairs]
        runs = [
            (number, end - start)
            for number, task in enumerate(reduced)
            for start, end in pairwise([0, *task.ends])
        ]
        runs = [runs[i] for i in self.reports["merge"][0].order or range(len(runs))]
        runs += [(number, len(task.closing)) for number, task in enumerate(reduced)]
        return [number for number, length in runs for _ in range(length)]


def _failed(attempt: Attempt, phase: str, task: int) -> Attempt:
    is_it = (attempt.phase, attempt.task, attempt.outcome) == (phase, task, "done")
    return attempt._replace(outcome="failed") if is_it else attempt


class Backend(Protocol):
    def run(self, job: Job, records: Any, watcher: Watcher) -> list[Any]:
        """Run a whole job, as `watcher` plans it, and let it watch the tasks."""


@contextmanager
def running(job: Job, watcher: Watcher) -> Iterator[None]:
    """Goes around each whole job. What it counts is its own, even if it runs inside a mapper."""
    functions = job.mapper, job.reducer, job.combiner, job.sort_key, job.partitioner, job.group_key
    with guarded(*functions), fewer_collections(), counting(None):
        yield
    if watcher.measured:
        measuring.note(watcher.cost(job))


class fewer_collections:
    """Python's cycle collector keeps rereading a job's growing lists. Let it run less often."""

    def __enter__(self) -> None:
        self.before = gc.get_threshold()[0]
        gc.set_threshold(500_000)

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(self.before)
