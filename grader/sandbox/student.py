"""The student's process: run the cells in the shell, then each exercise on what they made."""

import _thread
import errno
import gc
import json
import marshal
import mmap
import os
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from json import dumps
from os import _exit, getpid, write
from typing import Any, NoReturn

from grader.notebook.shell import Shell
from grader.sandbox import surroundings
from grader.sandbox.limits import REPLY_LIMIT, Limits, keep_to, peak_megabytes
from grader.sandbox.obstacles import obstacle_in
from grader.sandbox.protocol import (
    DISK_FULL,
    DONE,
    FORKS,
    OUR_FAULT,
    OUT_OF_MEMORY,
    POSITION,
    TOO_MUCH,
    Exercise,
    Folder,
    Input,
    Obstacle,
    Request,
)
from mrlib.errors import JobError
from mrlib.explain import describe, own_line
from mrlib.tutor.running import run_exercise
from mrlib.tutor.stopping import Stopped
from mrlib.tutor.table import Table, Task

ERRORS_TOLD = 500


class Student:
    """Opens its files while it still can. Whoever made it confines the process before `run`."""

    def __init__(self, folder: Folder, shell: Shell, tasks: list[Task], limits: Limits) -> None:
        self._folder, self._shell, self._limits = folder, shell, limits
        self._tasks = tasks
        cells, exercises, folders = marshal.loads(folder.request.read_bytes())
        self._request = Request(
            [*map(Input._make, cells)], [*map(Exercise._make, exercises)], folders
        )
        self._replies = os.open(folder.replies, os.O_RDWR | os.O_APPEND)
        self._position = mmap.mmap(self._replies, POSITION.size)
        self._step = self._call = self._imports = self._give_up_at = 0
        self._failed: set[int] = set()  # steps
        self._obstacles: list[tuple[int, Obstacle]] = []  # each with its call
        self._pid = getpid()
        self._memory_limit = peak_megabytes() + limits.memory_mb

    def run(self) -> NoReturn:
        try:
            self._settle_in()
            for cell in self._request.cells:
                self._run_cell(cell)
            self._run_exercises()
        except MemoryError:
            _exit(OUT_OF_MEMORY)
        except BaseException as error:  # the student's errors are all caught before they get here
            with suppress(BaseException):
                self._reply(0, describe(error))
            _exit(OUR_FAULT)
        _exit(0)

    def _settle_in(self) -> None:
        scratch = str(self._folder.scratch)
        folders = [str(self._folder.scratch / folder) for folder in self._request.folders]
        os.chdir(folders[0])
        os.environ.update(HOME=scratch, USERPROFILE=scratch, TMPDIR=scratch)
        tempfile.tempdir, sys.dont_write_bytecode = scratch, True
        # As in Jupyter, the current folder comes after the standard library, and before the rest.
        libraries = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
        first = next(libraries, len(sys.path))
        sys.path[first:first] = ["", *folders]
        sys.argv = ["submission.py"]
        self._shell.user_ns["__file__"] = os.sep.join([folders[0], sys.argv[0]])  # noqa: PTH118
        self._shell.on_error = self._tell_of
        surroundings.pretend_colab("\n".join(cell.source for cell in self._request.cells))
        gc.set_threshold(20_000)
        _seed()

    def _run_cell(self, cell: Input) -> None:
        self._step = min(cell.steps.values())
        self._mark()
        self._shell.run_statements(
            cell.source, cell.python, cell.number, partial(self._next_statement, cell)
        )
        self._end_statement()
        self._step = max(cell.steps.values())

    def _next_statement(self, cell: Input, number: int) -> bool:
        self._end_statement()
        self._step = cell.steps.get(number, self._step)
        self._mark()
        return number in cell.steps

    def _end_statement(self) -> None:
        self._take_stock()
        self._write(b"")  # fails here, and not later, if the statement has closed the file

    def _tell_of(self, error: BaseException) -> None:
        self._take_stock()
        if isinstance(error, MemoryError):  # what it filled may still be held, so start afresh
            _exit(OUT_OF_MEMORY)
        if self._step in self._failed or len(self._failed) > ERRORS_TOLD:
            return
        self._failed.add(self._step)
        message, obstacle = type(error).__name__, None
        with suppress(Exception):
            obstacle = obstacle_in(error)
            told = isinstance(error, JobError)
            message = str(error)[:2000] if told else f"{describe(error)}\n{own_line(error)}"
        is_news = getattr(error, "mistake", "") != "not-started"
        self._reply(self._step, [message if is_news else "", obstacle])

    def _run_exercises(self) -> None:
        self._memory_limit += self._limits.memory_mb
        self._shell.on_error = _raise  # from a magic inside an answer
        sys.meta_path.insert(0, self)
        exercises, files = self._request.exercises, self._files()
        for number, exercise in enumerate(exercises, 1):
            self._step, self._call, self._give_up_at = self._step + 1, 0, exercise.give_up_at
            self._mark()
            # Threads don't survive a fork. The grader starts afresh for any exercises left.
            if number == len(exercises) or not (FORKS and _is_alone()):
                return self._run_exercise(exercise)
            if not self._run_in_a_copy(exercise) or self._files() != files:
                return

    def _run_in_a_copy(self, exercise: Exercise) -> bool:
        """Whether it left nothing running."""
        if not os.fork():
            self._pid = getpid()
            self._run_exercise(exercise)
            self._call = DONE if _is_alone() else 0
            self._mark()
            _exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status:
            _exit(status % 256)
        return POSITION.unpack_from(self._position)[1] == DONE

    def _run_exercise(self, exercise: Exercise) -> None:
        _seed()
        if exercise.public:
            from mrlib.tutor.pointing import point  # large, and seldom needed

            table = Table.from_json(json.loads(exercise.public))
            return self._reply(self._step, point(table, self._shell.user_ns))
        results = run_exercise(self._tasks[exercise.task], self._shell.user_ns, self._guard)
        self._take_stock()
        self._reply(self._step, [results, self._obstacles])

    def _guard(self, run: Callable[[], Any]) -> Any:
        self._take_stock()
        self._call += 1
        self._mark()
        if 0 < self._give_up_at <= self._call:
            raise Stopped
        try:
            return run()
        except Exception as error:
            with suppress(Exception):
                if obstacle := obstacle_in(error):
                    self._obstacles.append((self._call, obstacle))
            raise

    # A message quotes the last line that is not the kit's, which must never be this one.
    _guard.__code__ = _guard.__code__.replace(co_filename="<mrlib guard>")

    def find_spec(self, *_: Any) -> None:
        """Hears of each import. As in `mr.check`, loading a library is not a case's time."""
        self._imports += 1
        self._mark()

    def _mark(self) -> None:
        POSITION.pack_into(self._position, 0, self._step, self._call, self._imports)

    def _reply(self, step: int, content: Any) -> None:
        line = f"{dumps([step, content], check_circular=False)}\n".encode()
        if len(line) > REPLY_LIMIT:
            _exit(TOO_MUCH)
        self._write(line)

    def _write(self, data: bytes) -> None:
        try:
            if write(self._replies, data) < len(data):
                _exit(DISK_FULL)
        except OSError as error:
            _exit(DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else 1)

    def _take_stock(self) -> None:
        if getpid() != self._pid:  # the student's own `fork` must not give two of us
            _exit(0)
        if peak_megabytes() > self._memory_limit:
            _exit(OUT_OF_MEMORY)

    def _files(self) -> list[tuple[str, int, int]]:
        """So as to notice an exercise that changes what the next would find."""
        found, folders = [], [str(self._folder.scratch)]
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    facts = entry.stat(follow_symlinks=False)
                    found.append((entry.path, facts.st_size, facts.st_ctime_ns))
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return found


def _raise(error: BaseException) -> NoReturn:
    raise error


def _is_alone() -> bool:
    with suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return False
    return not _thread._count()


def _seed() -> None:
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)


def spawned() -> None:
    """The whole of a student's process, where there is no fork."""
    folder = Folder(sys.argv[1])
    limits, tasks = json.loads((folder.path / "tasks").read_bytes())
    shell = surroundings.prepare(folder.profile)
    surroundings.load(sys.argv[2:])
    keep_to(limits := Limits(**limits), is_own_user=False)
    Student(folder, shell, list(map(Task.from_json, tasks)), limits).run()
