"""Hand a phase's tasks to workers, and run again any task whose worker dies."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty
from statistics import median
from time import time
from typing import Any

from mrlib.backends.pool import Worker
from mrlib.backends.shipping import unpack
from mrlib.backends.tasks import pack_input
from mrlib.errors import JobError
from mrlib.job import Attempt, Function
from mrlib.progress_bar import Bar

MOST_DEATHS = 4  # of one task's workers; Hadoop and Spark also give up at four
BACKLOG_BYTES = 100_000_000  # of results that wait for an earlier task's
STRAGGLING = 0.25  # seconds; a task is never backed up sooner


@dataclass
class Task:
    number: int
    packed: bytes
    tries: int = 0
    deaths: int = 0
    outcome: str = ""
    reply: bytes = b""
    printed: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Phase:
    name: str
    workers: list[Worker]
    shared: bytes
    function_for: Callable[[int, int], Function]  # given a task's number and its tries so far
    bar: Bar
    backup: bool = False
    attempts: list[Attempt] = field(default_factory=list)
    unread: deque[Task] = field(default_factory=deque)
    waiting: deque[Task] = field(default_factory=deque)
    running: dict[Worker, tuple[Task, float]] = field(default_factory=dict)  # and since when

    def results(self, inputs: Iterable[Any]) -> Generator[Any]:
        """Results, prints and errors all come in task order, as they would in one process."""
        upcoming = (Task(number, pack_input(each)) for number, each in enumerate(inputs))
        try:
            while self._assign(upcoming):
                task = self.unread[0]
                while task.printed:
                    printed, task.printed = task.printed, []
                    for stream, text in printed:
                        print(text, end="", file=getattr(sys, stream))
                if task.outcome == "failed":
                    raise unpack(task.reply)
                if task.outcome:
                    yield unpack(self.unread.popleft().reply)
                    continue
                with suppress(Empty):  # with no time limit, Windows would not notice an interrupt
                    self._note(*self.workers[0].events.get(timeout=0.05))
                self.bar.advance()
        finally:
            self.bar.close()
            for worker in self.running:
                worker.stop()

    def _assign(self, upcoming: Iterator[Task]) -> bool:
        """Keep every worker busy and one task ready. Say whether any result is still to come."""
        while True:
            if not self.waiting and sum(len(task.reply) for task in self.unread) < BACKLOG_BYTES:
                self.waiting.extend(islice(upcoming, 1))
                self.unread.extend(self.waiting)
            idle = [worker for worker in self.workers if worker not in self.running]
            task = idle and (self.waiting.popleft() if self.waiting else self._straggler())
            if not task:
                return bool(self.unread)
            self.running[idle[0]] = task, time()
            idle[0].send(self.shared, self.function_for(task.number, task.tries), task.packed)
            task.tries += 1

    def _straggler(self) -> Task | None:
        times = [each.end - each.start for each in self.attempts if each.outcome == "done"]
        if self.backup and times:
            overdue = time() - max(STRAGGLING, 1.5 * median(times))
            for task, start in self.running.values():
                if start < overdue and task.tries - task.deaths == 1:
                    return task
        return None

    def _note(self, worker: Worker, kind: str, detail: Any) -> None:
        if worker not in self.running:
            if kind == "killed" and worker in self.workers:
                self._replace(worker)
            return
        task, _ = self.running[worker]
        if kind == "started":
            self.running[worker] = task, detail
        elif kind == "printed":
            task.printed.append(detail)
        elif kind == "progress":
            self.bar.advance(detail)
        elif kind == "killed":
            self._mourn(worker, task)
        else:
            end, task.reply = detail
            task.outcome, task.packed = kind, b""
            self._end(worker, kind, end)
            for rival in self._workers_on(task):
                self._end(rival, "cancelled", time())
                self._replace(rival)

    def _mourn(self, worker: Worker, task: Task) -> None:
        self._end(worker, "killed", time())
        self._replace(worker)
        task.deaths += 1
        if task.deaths >= MOST_DEATHS:
            raise JobError(
                f"In the {self.name} phase, task {task.number} killed its worker {task.deaths} "
                f"times (last exit code: {worker.process.returncode}), so the job was given up.\n"
                "Look for code that ends the process, crashes it, or uses up its memory.",
                "kills-workers",
            )
        if not self._workers_on(task):
            self.waiting.appendleft(task)

    def _workers_on(self, task: Task) -> list[Worker]:
        return [worker for worker, (its_task, _) in self.running.items() if its_task is task]

    def _end(self, worker: Worker, outcome: str, end: float) -> None:
        task, start = self.running.pop(worker)
        name = f"worker {self.workers.index(worker) + 1}"
        self.attempts.append(Attempt(self.name, task.number, name, start, end, outcome))

    def _replace(self, worker: Worker) -> None:
        worker.stop()
        self.workers[self.workers.index(worker)] = Worker(worker.events)
