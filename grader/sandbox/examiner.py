"""Examine many submissions at once, each in a confined process of its own."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

import psutil

from grader.assignment import Assignment
from grader.authoring.tables import grading_tables
from grader.errors import GraderError
from grader.sandbox.attempt import Sitting
from grader.sandbox.client import ServerError, WarmServer
from grader.sandbox.holds import Hold
from grader.sandbox.limits import MEGABYTE, Limits
from grader.sandbox.paths import readable
from grader.sandbox.planning import Plan, libraries_for, make_plan
from grader.sandbox.protocol import Order, Request
from grader.submissions import Work
from mrlib.tutor.judging import Verdict
from mrlib.tutor.table import Table

Key = TypeVar("Key")
LIGHT = ("asyncio", "concurrent.futures.thread", "mrlib.viz", "numpy.ma", "numpy.random")
CANNOT_CONFINE = (
    "This system can't confine students' code ({}), so none was run. Grade on a Linux machine or "
    "in a Linux container (kernel 5.13 or later, with Landlock and libseccomp); or on Gradescope, "
    "with `mrgrade gradescope`; or, if you trust every submission with your files, pass "
    "--no-sandbox."
)


class Examined(NamedTuple):
    verdicts: list[Verdict]  # in the exercises' order
    notes: list[str]  # for the student, on cells that failed, were stopped, or repeat a function
    code: list[str]  # the cells that the student wrote or edited
    cell_numbers: Sequence[int] = ()  # of those, as the notes count them
    holds: Sequence[Hold] = ()  # at most one for an exercise
    from_scorecard: Sequence[str] = ()  # exercises that count as they stood at `mr.check()`
    passed_when_saved: Sequence[str] = ()  # and fail a public case here, and are not held


class Examiner:
    """Use it in a `with`. `protected` paths can't be read, even if they lie among the libraries.

    `user` is for a container that is thrown away: students' code runs under that id, and so is
    confined by files' permissions even where the kernel has no Landlock.
    """

    def __init__(
        self,
        assignment: Assignment,
        limits: Limits = Limits(),  # noqa: B008
        sandbox: bool = True,
        protected: Sequence[Path] = (),
        workers: int | None = None,
        user: int | None = None,
    ) -> None:
        self._assignment, self._limits, self._sandbox = assignment, limits, sandbox
        self._protected, self._user = [assignment.folder, *protected], user
        self._workers = workers or _workers_that_fit(limits)

    @cached_property
    def tables(self) -> list[Table]:
        return grading_tables(self._assignment)

    def __enter__(self) -> "Examiner":
        if self._sandbox and sys.platform != "linux":
            raise GraderError(CANNOT_CONFINE.format("it is not Linux"))
        self._setting = {
            "limits": asdict(self._limits),
            "grader": os.getpid(),
            "fork": hasattr(os, "fork") or self._sandbox,
            "readable": readable(self._protected) if self._sandbox else None,
            "user": self._user,
        }
        with ExitStack() as stack:
            self._servers: list[WarmServer] = []
            self._closing = False
            self._idle: SimpleQueue[_Desk] = SimpleQueue()
            self._threads = ThreadPoolExecutor(self._workers)
            stack.callback(self._close)
            first = [self._new_server() for _ in range(self._workers)]  # they start as we work
            tasks = [table.task for table in self.tables]
            self._preload = libraries_for(repr([(t.setup, t.rules, t.cases[:1]) for t in tasks]))
            for server in first:
                server.learn(tasks)
                self._idle.put({False: server})
            self._try_out(first[0])
            stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def examine(
        self, work: Iterable[tuple[Key, Work | list[str]]]
    ) -> Iterator[tuple[Key, Examined]]:
        """Take each key with its code cells, and yield the results as they come."""
        finished: SimpleQueue[Future[tuple[Key, Examined]]] = SimpleQueue()
        under_way = 0
        for key, sources in work:
            plan = make_plan(
                sources.cells if isinstance(sources, Work) else sources, self._assignment
            )
            self._threads.submit(self._examine, key, plan).add_done_callback(finished.put)
            under_way += 1
            while under_way > 3 * self._workers or not finished.empty():
                under_way -= 1
                yield finished.get().result()
        for _ in range(under_way):
            yield finished.get().result()

    def _examine(self, key: Key, plan: Plan) -> tuple[Key, Examined]:
        desk = self._idle.get()
        try:
            # A server that has loaded large libraries is slow to fork, so most code avoids it.
            heavy = not set(plan.preload) <= {*self._preload, *LIGHT}
            if heavy not in desk:
                desk[heavy] = self._new_server()
                desk[heavy].learn([table.task for table in self.tables])
            plan = plan._replace(preload=self._preload + plan.preload)
            sitting = Sitting(plan, self.tables, self._limits)
            verdicts, numbers = sitting.run(desk[heavy]), [n + 1 for n in sorted(plan.own)]
            return key, Examined(verdicts, sitting.notes(), plan.code, numbers[: len(plan.code)])
        except ServerError as error:
            raise GraderError(f"A process that runs students' code failed: {error}") from error
        finally:
            self._idle.put(desk)

    def _new_server(self) -> WarmServer:
        self._servers.append(server := WarmServer(self._setting, self._assignment.folder / "data"))
        if self._closing:
            server.stop()
        return server

    def _try_out(self, server: WarmServer) -> None:
        try:
            ending, _ = server.run(Request({}, [compile("", "", "exec")], []), Order([60], 0, []))
            if ending[:2] != ("exit", 1):
                raise ServerError("a trial process ended too soon")
        except ServerError as error:
            failed = CANNOT_CONFINE if self._sandbox else "Students' code can't be run: {}."
            raise GraderError(failed.format(error)) from error

    def _close(self) -> None:
        self._closing = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for server in self._servers:
            server.stop()
        self._threads.shutdown()
        for server in self._servers:
            server.close()


_Desk = dict[bool, WarmServer]  # one worker's servers, by whether they load large libraries


def _workers_that_fit(limits: Limits) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    room = psutil.virtual_memory().total // (2 * limits.memory_mb * MEGABYTE)
    return max(1, min(cores, int(room), 16))
