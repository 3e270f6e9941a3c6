"""The student's process: run the statements, then each exercise on what they made."""

import _thread
import gc
import json
import linecache
import marshal
import mmap
import os
import random
import sys
import tempfile
from contextlib import suppress
from inspect import CO_COROUTINE
from json import dumps
from os import _exit, getpid, write
from types import CodeType, ModuleType
from typing import Any, NoReturn

from grader.sandbox import standins
from grader.sandbox.limits import Limits
from grader.sandbox.protocol import (
    OUT_OF_MEMORY,
    POSITION,
    REPLY_LIMIT,
    TOO_MUCH,
    Folder,
    Request,
)
from grader.sandbox.purity import leave_no_trace
from grader.sandbox.resources import peak_megabytes, set_limits
from mrlib.errors import JobError
from mrlib.explain import describe, own_line
from mrlib.tutor.running import announcing, run_exercise
from mrlib.tutor.stopping import Stopped
from mrlib.tutor.table import Task

ERRORS_TOLD = 50
DONE = 2**32 - 1  # in place of a call: the exercise replied, and left nothing running


class Student:
    """Opens its files while it still can. Whoever made it confines the process before `run`."""

    def __init__(self, folder: Folder, tasks: list[Task], limits: Limits) -> None:
        self._folder, self._tasks, self._limits = folder, tasks, limits
        self._request = Request(*marshal.loads(folder.request.read_bytes()))
        self._replies = os.open(folder.replies, os.O_RDWR | os.O_APPEND)
        self._position = mmap.mmap(self._replies, POSITION.size)
        self._step = self._call = self._give_up_at = self._errors = 0
        self._pid = getpid()
        self._main = ModuleType("__main__")
        self._memory_limit = peak_megabytes() + limits.memory_mb

    def run(self) -> NoReturn:
        self._settle_in()
        for code in self._request.statements:
            self._step += 1
            self._run_statement(code)
        self._memory_limit += self._limits.memory_mb
        if not self._request.exercises:
            _exit(0)
        *others, last = self._request.exercises
        for index, give_up_at in others:
            self._begin_exercise(give_up_at)
            functions = map(vars(self._main).get, self._tasks[index].functions)
            if leave_no_trace(functions, vars(self._main)):
                self._run_exercise(index)
            elif not self._run_in_a_copy(index):
                _exit(0)  # the grader starts afresh for the exercises that are left
        self._begin_exercise(last[1])
        self._run_exercise(last[0])
        _exit(0)

    def _settle_in(self) -> None:
        os.chdir(scratch := str(self._folder.scratch))
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch
        sys.path.insert(0, scratch)
        sys.argv, sys.modules["__main__"] = ["submission.py"], self._main
        self._main.__file__ = os.sep.join([scratch, "submission.py"])  # noqa: PTH118
        for filename, text in self._request.sources.items():
            linecache.cache[filename] = (len(text), None, [f"{x}\n" for x in text.split("\n")], "")
            if "colab" in text:
                standins.install_colab()
        gc.set_threshold(20_000)
        _seed()

    def _run_statement(self, code: CodeType) -> None:
        self._mark()
        try:
            result = eval(code, vars(self._main))
            if code.co_flags & CO_COROUTINE:
                _finish(result)
        except BaseException as error:
            self._take_stock()
            self._tell_of(error)
        self._take_stock()
        write(self._replies, b"")  # fails here, and not later, if the statement has closed it

    def _tell_of(self, error: BaseException) -> None:
        if isinstance(error, MemoryError):  # what it filled may still be held, so start afresh
            _exit(OUT_OF_MEMORY)
        self._errors += 1
        if getattr(error, "mistake", "") == "not-started" or self._errors > ERRORS_TOLD:
            return
        message = type(error).__name__
        with suppress(Exception):
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            told = isinstance(error, JobError)
            message = str(error)[:2000] if told else f"{describe(error)}\n{own_line(error)}"
        self._reply(message)

    def _begin_exercise(self, give_up_at: int) -> None:
        self._step, self._call, self._give_up_at = self._step + 1, 0, give_up_at
        self._mark()

    def _run_in_a_copy(self, index: int) -> bool:
        """Whether this process is still as the cells left it."""
        if not (hasattr(os, "fork") and _is_alone()):  # threads don't survive a fork
            self._run_exercise(index)
            return False
        files = self._files()
        if not os.fork():
            self._pid = getpid()
            self._run_exercise(index)
            self._call = DONE if _is_alone() else 0
            self._mark()
            _exit(0)
        if status := os.waitstatus_to_exitcode(os.wait()[1]):
            _exit(status % 256)
        return POSITION.unpack_from(self._position)[1] == DONE and self._files() == files

    def _run_exercise(self, index: int) -> None:
        try:
            _seed()
            guard = announcing(self._next_call)
            results = run_exercise(self._tasks[index], vars(self._main), guard)
            self._take_stock()
            self._reply(results)
        except MemoryError:
            _exit(OUT_OF_MEMORY)
        except BaseException:
            _exit(1)

    def _next_call(self) -> None:
        self._take_stock()
        self._call += 1
        self._mark()
        if 0 < self._give_up_at <= self._call:
            raise Stopped

    def _mark(self) -> None:
        POSITION.pack_into(self._position, 0, self._step, self._call)

    def _reply(self, content: Any) -> None:
        line = f"{dumps([self._step, content], check_circular=False)}\n".encode()
        if len(line) > REPLY_LIMIT:
            _exit(TOO_MUCH)
        write(self._replies, line)

    def _take_stock(self) -> None:
        if getpid() != self._pid:  # the student's own `fork` must not give two of us
            _exit(0)
        if peak_megabytes() > self._memory_limit:
            _exit(OUT_OF_MEMORY)

    def _files(self) -> list[tuple[str, int]]:
        """So as to notice an exercise that changes what the next would find."""
        with suppress(OSError), os.scandir(self._folder.scratch) as entries:
            return [(entry.name, entry.stat().st_mtime_ns) for entry in entries]
        return []


def _is_alone() -> bool:
    with suppress(ChildProcessError, AttributeError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return False
    return not _thread._count()


def _finish(coroutine: Any) -> None:
    import asyncio

    asyncio.run(coroutine)


def _seed() -> None:
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)


def spawned() -> None:
    """The whole of a student's process, where there is no fork."""
    folder = Folder(sys.argv[1])
    limits, tasks = json.loads((folder.path / "tasks").read_bytes())
    standins.install()
    set_limits(limits := Limits(**limits), is_own_user=False)
    Student(folder, list(map(Task.from_json, tasks)), limits).run()
