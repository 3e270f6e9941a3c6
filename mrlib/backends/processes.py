"""Run a job on this computer's cores."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from numbers import Integral, Real
from operator import length_hint
from typing import Any

from mrlib import engine, sums
from mrlib.backends import pool, tasks, worker
from mrlib.backends.scheduler import Phase
from mrlib.cores import cores
from mrlib.errors import JobError, brief
from mrlib.job import Function, Job
from mrlib.progress_bar import Bar
from mrlib.records import as_records
from mrlib.watcher import Watcher

MOST_WORKERS = 256
SPLIT_BYTES = 4_000_000  # of a stream, for one map task
# A worker has nothing to do until its first split is packed, but each split costs a merge.
SHORT_SPLIT, LONG_SPLIT = 60_000, 400_000  # records of a list
PARTITION_RECORDS = 4_000  # sorting and reducing are far quicker within the processor's cache
MOST_PARTITIONS = 12  # for each worker; with more, the merge loses what the reduce tasks gain


class Processes:
    """A back end of `n` worker processes, or one for each core. Workers stay warm between runs.

    A lesson can order faults, naming each task as the timeline does:

        Processes(2, crash={"map 1"}, delay={"map 2": 1.5}, backup=True)

    `crash`: the worker dies halfway through the task's first attempt, and the task is run again.
    A count, as in `{"reduce 0": 3}`, kills that many attempts; the fourth death ends the job.
    `delay`: the task's first attempt stalls for that many seconds.
    `backup`: an idle worker starts a second attempt at a straggler, and the slower is cancelled.
    """

    def __init__(
        self,
        n: int | None = None,
        *,
        crash: str | Iterable[str] | Mapping[str, int] = (),
        delay: Mapping[str, float] | None = None,
        backup: bool = False,
    ) -> None:
        if n is not None and not (isinstance(n, Integral) and 1 <= n <= MOST_WORKERS):
            raise JobError(f"`Processes` takes from 1 to {MOST_WORKERS} workers, not {brief(n)}.")
        self.n = int(n or cores())
        crash = [crash] if isinstance(crash, str) else crash or ()
        self.crash = _orders(Counter(crash) if isinstance(crash, Iterable) else crash)
        self.delay = _orders(delay or {})
        self.backup = backup

    def __repr__(self) -> str:
        options = (
            f", {name}={value!r}" for name, value in vars(self).items() if name != "n" and value
        )
        return f"Processes({self.n}{''.join(options)})"

    @staticmethod
    def stop() -> None:
        """End the idle workers now. They also end with this process."""
        pool.stop_idle()

    def run(self, job: Job, records: Any, watcher: Watcher) -> list[Any]:
        records = as_records(records)
        if has_orders := bool(self.crash or self.delay):  # they name the tasks of a trace
            job = job.planned(records, traced=True)
            self._check_orders(job)
        job = watcher.plan(job, records, self.n)
        each = len(records) // self.n if isinstance(records, list) else 0
        splits = job.splits or self.n * (max(min(each // SHORT_SPLIT, 2), each // LONG_SPLIT) + 1)
        partitions = job.partitions or self.n * min(each // PARTITION_RECORDS + 1, MOST_PARTITIONS)
        job = job._replace(partitions=partitions)
        waves = tasks.waves(records, splits, self.n, SPLIT_BYTES)
        packed = {id(job): tasks.pack_job(job)}

        def in_workers(phase: str, task: Function, job: Job, inputs: Iterable[Any]) -> Iterator:
            def attempt(number: int, tries: int) -> Function:
                name = f"{phase} {number}"
                delay = 0 if tries else self.delay.get(name, 0)
                return partial(worker.attempt, task, delay, tries < self.crash.get(name, 0))

            bar = Bar("records", length_hint(records)) if phase == "map" else Bar("keys")
            shared = packed.get(id(job)) or tasks.pack_job(job)
            running = Phase(phase, workers, shared, attempt, bar, self.backup)
            yield from phases.enter_context(closing(running.results(inputs)))
            watcher.attempts += sorted(running.attempts, key=lambda attempt: attempt.start)

        def run_tasks(phase: str, task: Function, job: Job, inputs: Iterable[Any]) -> Iterable[Any]:
            if phase == "merge" and job.sort_key is None:  # nothing of the user's is left to run
                return watcher.run_tasks(engine.run_here, phase, tasks.merge_task, job, inputs)
            return watcher.run_tasks(in_workers, phase, partial(tasks.remote, task), job, inputs)

        is_quick = sums.only_sums(job) and not (watcher.is_on or has_orders)
        run = sums.run if is_quick else engine.run
        # However the run ends, its phases stop their busy workers before those are handed back.
        with pool.borrow(self.n) as workers, ExitStack() as phases:
            return run(job, chain.from_iterable(waves), run_tasks)

    def _check_orders(self, job: Job) -> None:
        counts = {"map": job.splits or 0, "reduce": (job.reducer and job.partitions) or 0}
        for name in [*self.crash, *self.delay]:
            phase, number = name.split()
            if int(number) >= counts[phase]:
                which = f"are numbered 0 to {counts[phase] - 1}" if counts[phase] else "don't exist"
                raise JobError(
                    f'A fault was ordered for "{name}", but this job\'s {phase} tasks {which}.\n'
                    "Name another task, or ask for more."
                )


def _orders(orders: Any) -> dict[str, float]:
    if isinstance(orders, Mapping) and all(
        re.fullmatch("(map|reduce) (0|[1-9][0-9]*)", str(name))
        and isinstance(amount, Real)
        and 0 <= float(amount) <= 3600
        for name, amount in orders.items()
    ):
        return dict(orders)
    raise JobError(
        f"{brief(orders)} is not an order for a fault.\n"
        'Write orders like `crash={"map 1"}` and `delay={"reduce 0": 1.5}`, in seconds.'
    )
