"""Examine many submissions at once, each in a confined process of its own."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import cached_property, partial
from itertools import count, repeat
from pathlib import Path
from queue import SimpleQueue
from threading import Lock

import psutil

from grader.assignment import Assignment
from grader.authoring.tabulating import tables_for_a_class
from grader.errors import GraderError
from grader.notebook.planning import Lesson, Plan, make_plan
from grader.sandbox import selftest
from grader.sandbox.client import ServerError, WarmServer
from grader.sandbox.examination import Examination, Examined
from grader.sandbox.limits import MEGABYTE, Limits
from grader.sandbox.paths import readable
from grader.submissions import Work
from mrlib.cores import cores
from mrlib.explain import describe
from mrlib.tutor.table import Table

__all__ = ["Examined", "Examiner"]

Desk = dict[bool, WarmServer]  # one worker's servers, by whether they load large libraries
# What a server loads once, in place of each student's process, for code that seems to need it.
LIBRARIES = {
    "numpy.random": re.compile(r"numpy|pandas|matplotlib|vectorized"),
    "numpy.ma": re.compile(r"numpy"),
    "pandas": re.compile(r"pandas|to_frame|lecture_ratings|lecturers|foldoc|read_(links|ratings)"),
    "matplotlib.pyplot": re.compile(r"matplotlib|plot_|\bshow\b"),
    "networkx": re.compile(r"networkx"),
    "mrlib.vectorized": re.compile(r"vectorized"),
    "concurrent.futures.thread": re.compile(r"ThreadPool"),
    "mrlib.viz": re.compile(r"\btrace\b"),
}
LIGHT = ("concurrent.futures.thread", "mrlib.viz", "numpy.ma", "numpy.random")
GET_AN_ENGINE = "Install Docker or Podman, and grade again. The code then runs in a container."
OTHER_WAYS = (
    "Grade on Linux 5.13 or later, with Landlock and libseccomp. WSL2 will do, but not with "
    "mirrored networking: set networkingMode=nat in .wslconfig, and run `wsl --shutdown`.",
    "Grade on Gradescope, with `mrgrade gradescope`.",
    "If you trust every submission with your files, pass --no-sandbox.",
)


class CannotConfine(GraderError):
    """Raised before any submission is taken."""

    def __init__(self, cause: str, first_ways: Sequence[str] = (GET_AN_ENGINE,)) -> None:
        said = f"This system can't confine students' code ({cause}), so none was run. Your options:"
        super().__init__("\n- ".join([said, *first_ways, *OTHER_WAYS]))
        self.cause = cause


class Examiner:
    """Use it in a `with`. `protected` paths can't be read, even if they lie among the libraries.

    `user` comes from `shut_out_students`. Each server's students run under an id of their own,
    from that one up, and so are confined by files' permissions even without Landlock.
    """

    def __init__(
        self,
        assignment: Assignment,
        limits: Limits = Limits(),  # noqa: B008
        sandbox: bool = True,
        protected: Sequence[Path] = (),
        workers: int | None = None,
        user: int | None = None,
        self_test: bool = True,
    ) -> None:
        self._assignment, self._limits, self._sandbox = assignment, limits, sandbox
        self._protected, self._user = [assignment.folder, *protected], user
        self._users = count(user) if user else repeat(None)
        self._workers, self._self_test = workers or _workers_that_fit(limits), self_test

    @cached_property
    def tables(self) -> list[Table]:
        return tables_for_a_class(self._assignment)

    def __enter__(self) -> Examiner:
        if self._sandbox and sys.platform != "linux":
            raise CannotConfine("it is not Linux")
        self._require_room()
        self._setting = {
            "limits": asdict(self._limits),
            "grader": os.getpid(),
            "readable": readable(self._protected) if self._sandbox else None,
        }
        with ExitStack() as stack:
            self._servers: list[WarmServer] = []
            self._closing, self._turn = False, Lock()
            self._idle: SimpleQueue[Desk] = SimpleQueue()
            self._threads = ThreadPoolExecutor(self._workers)
            stack.callback(self._close)
            first = [self._new_server() for _ in range(self._workers)]  # they start as we work
            tasks = [table.task for table in self.tables]
            self._preload = _libraries_for(repr([(t.setup, t.rules, t.cases[:1]) for t in tasks]))
            for server in first:
                server.learn(tasks)
                self._idle.put({False: server})
            self._try_out(first[0])
            stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def examine[Key](self, works: Iterable[tuple[Key, Work]]) -> Iterator[tuple[Key, Examined]]:
        """Yield each key with its result, as they come."""
        finished: SimpleQueue[Future[tuple[Key, Examined]]] = SimpleQueue()
        assignment, under_way = self._assignment, 0
        lesson = Lesson(assignment.name, assignment.handout_cells, assignment.owners)
        for key, work in works:
            with self._stopping_at(work):
                plan = make_plan(work.cells, lesson, [text for _, text in work.helpers])
            self._threads.submit(self._examine, key, work, plan).add_done_callback(finished.put)
            under_way += 1
            while under_way > 3 * self._workers or not finished.empty():
                under_way -= 1
                yield finished.get().result()
        for _ in range(under_way):
            yield finished.get().result()

    def examine_one(self, work: Work) -> Examined:
        [(_, examined)] = self.examine([(None, work)])
        return examined

    def _examine[Key](self, key: Key, work: Work, plan: Plan) -> tuple[Key, Examined]:
        """If our code or the machine may have cost points, try again with the machine to itself."""
        with self._desks(1) as desk, suppress(Exception):
            examined, is_in_doubt = self._examine_at(desk, work, plan)
            if not is_in_doubt:
                return key, examined
        with self._desks(self._workers) as desk, self._stopping_at(work):
            self._require_room()
            examined, _ = self._examine_at(desk, work, plan)
            self._require_room()
            return key, examined

    def _examine_at(self, desk: Desk, work: Work, plan: Plan) -> tuple[Examined, bool]:
        mentioned = {name for s in plan.steps if not s.is_idle for name in s.statement.mentions}
        preload = self._preload + _libraries_for(" ".join(mentioned))
        # A server that has loaded large libraries is slow to fork, so most code avoids it.
        heavy = not set(preload) <= {*self._preload, *LIGHT}
        if heavy not in desk:
            desk[heavy] = self._new_server()
            desk[heavy].learn([table.task for table in self.tables])
        examination = Examination(work, plan, self.tables, self._limits)
        return examination.run(partial(desk[heavy].run, work, preload)), examination.is_in_doubt()

    @contextmanager
    def _desks(self, number: int) -> Iterator[Desk]:
        """Take so many from the other workers, to use the first."""
        with self._turn:
            desks = [self._idle.get() for _ in range(number)]
        try:
            yield desks[0]
        finally:
            for desk in desks:
                self._idle.put(desk)

    @contextmanager
    def _stopping_at(self, work: Work) -> Iterator[None]:
        try:
            yield
        except GraderError:
            raise
        except Exception as error:
            cause = " ".join(describe(error).split())
            raise GraderError(f"The grader failed at {work.file}, and stopped: {cause}") from error

    def _require_room(self) -> None:
        folder, needed = tempfile.gettempdir(), self._limits.disk_room
        if (free := shutil.disk_usage(folder).free) < needed:
            elsewhere = "" if self._user else ", or set TMPDIR to another folder"
            raise GraderError(
                f"{folder} has {free // MEGABYTE} MB free, and grading needs {needed // MEGABYTE} "
                f"MB there. Make room{elsewhere}."
            )

    def _new_server(self) -> WarmServer:
        setting = self._setting | {"user": next(self._users)}
        self._servers.append(server := WarmServer(setting, self._assignment.folder / "data"))
        if self._closing:
            server.stop()
        return server

    def _try_out(self, server: WarmServer) -> None:
        try:
            ending, _ = server.run(Work("", [], []), [], [], [], [])
            if ending.reason != "exit":
                raise ServerError("a trial process ended too soon")
        except ServerError as error:
            if self._sandbox:
                raise CannotConfine(str(error)) from error
            raise GraderError(f"Students' code can't be run: {error}.") from error
        if self._self_test:
            if self._sandbox:
                selftest.probe_confinement(self.examine_one, self._assignment)
            selftest.try_the_solved_notebook(self.examine_one, self._assignment)

    def _close(self) -> None:
        self._closing = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for server in self._servers:
            server.stop()
        self._threads.shutdown()
        for server in self._servers:
            server.close()


def _libraries_for(text: str) -> list[str]:
    return [library for library, sign in LIBRARIES.items() if sign.search(text)]


def _workers_that_fit(limits: Limits) -> int:
    room = psutil.virtual_memory().total // (2 * limits.memory_mb * MEGABYTE)
    return max(1, min(cores(), int(room), 16))
