"""The grader's end of a warm server."""

import json
import marshal
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from grader.sandbox import scratch
from grader.sandbox.limits import REPLY_LIMIT
from grader.sandbox.paths import GRADER, KIT, import_path
from grader.sandbox.protocol import POSITION, Ending, Exercise, Folder, Input, Order
from grader.submissions import Ungradable, Work
from grader.submissions.files import File
from mrlib.tutor.table import Task

# Takes cells, seconds for each of their statements, and exercises: see `WarmServer.run`.
Runner = Callable[[list[Input], list[float], list[Exercise]], tuple[Ending, bytes]]
# On Windows, Anaconda's libraries find their DLLs on the PATH.
PROGRAMS = os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MRLIB_OFFLINE": "1",
    "TQDM_DISABLE": "1",
    "MPLBACKEND": "agg",
    "TZ": "UTC",
    "TERM": "dumb",
    "PIP_NO_INDEX": "1",
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), PROGRAMS]),
    # Spark could only run into a limit. Without these it says so at once.
    **dict.fromkeys(("JAVA_HOME", "SPARK_HOME"), "/no-spark-in-the-grader"),
    # Libraries that start a thread for each core would use up the limits on a large machine.
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "MALLOC_ARENA_MAX": "1",
}
PYTHON_MAY_NEED = (
    *("LD_LIBRARY_PATH", "PYTHONHOME"),
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "USERPROFILE", "LOCALAPPDATA"),
)


class ServerError(Exception):
    """The server says that it can't go on."""


class WarmServer:
    def __init__(self, setting: dict[str, Any], data: Path) -> None:
        """It starts at once, and needs `learn` before it can `run`."""
        self._setting, self._data = setting, data
        self._data_files = [p.relative_to(data).as_posix() for p in data.rglob("*") if p.is_file()]
        self._tasks: list[Task] = []
        self._stopped, self._is_clean = False, True
        self._start()

    def learn(self, tasks: list[Task]) -> None:
        self._tasks = tasks
        self._send(tasks)

    def run(
        self,
        work: Work,
        preload: list[str],
        cells: list[Input],
        allowances: list[float],
        exercises: list[Exercise],
    ) -> tuple[Ending, bytes]:
        """How the student's process ended, and its replies, which are not to be trusted."""
        if not self._stopped and (self._process.poll() is not None or not self._is_clean):
            self._restart()
        try:
            self._lay_out(work, ([*map(tuple, cells)], [*map(tuple, exercises)], [*work.folders]))
            if self._stopped:
                raise ServerError("it was stopped")
            if any(exercise.public for exercise in exercises):
                preload = [*preload, "mrlib.tutor.pointing"]
            self._send(Order(allowances, len(exercises), preload))
            return self._receive(len(exercises))
        finally:  # at once, since the disk is shared
            self._is_clean = scratch.empty(self.folder.scratch)

    def stop(self) -> None:
        """From any thread: give up on what is running."""
        self._stopped = True
        with suppress(OSError):
            self.folder.request.unlink()

    def close(self) -> None:
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        self._process.stdout.close()
        scratch.remove(self.folder.path)

    def _start(self) -> None:
        self.folder = folder = Folder(os.path.realpath(tempfile.mkdtemp(prefix="mrgrade-")))
        folder.scratch.mkdir()
        libraries = import_path()
        path = student_path = [*libraries, str(KIT.parent), str(GRADER.parent)]
        if self._setting["readable"]:
            folder.imports.mkdir()
            (folder.imports / KIT.name).symlink_to(KIT)
            student_path = [str(folder.imports), *libraries]
            if self._data_files:
                shutil.copytree(self._data, folder.data)
        if user := self._setting["user"]:
            os.chown(folder.path, -1, user)
            folder.path.chmod(0o710)  # no classmate's user can enter
            os.chown(folder.scratch, user, user)
        program = f"import sys; sys.path[:] = {path!a}; "
        program += "import grader.sandbox.server as server; server.serve()"
        passed_on = {name: os.environ[name] for name in PYTHON_MAY_NEED if name in os.environ}
        if psutil.POSIX and psutil.Process().username().isdigit():
            passed_on["HOME"] = str(folder.path)  # a nameless user has none; IPython 8 needs one
        for_children = os.pathsep.join(student_path)  # Pythons that the student's code starts
        self._process: Any = subprocess.Popen(
            [sys.executable, "-s", "-c", program, folder.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder.path.anchor,
            env=ENVIRONMENT | passed_on | {"TMPDIR": str(folder.path), "PYTHONPATH": for_children},
            # Out of Ctrl-C's reach, so that it lives to clear up.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._send(self._setting | {"path": path, "student_path": student_path})

    def _restart(self) -> None:
        self.close()
        self._start()
        self._send(self._tasks)

    def _lay_out(self, work: Work, request: tuple[Any, ...]) -> None:
        contents = {
            self.folder.request: marshal.dumps(request),
            self.folder.replies: bytes(POSITION.size),
        }
        for path, content in contents.items():
            path.unlink(missing_ok=True)  # quicker than overwriting, which waits for the disk
            path.write_bytes(content)
        root = self.folder.scratch
        for file in work.files:
            scratch.put(root, file.name, partial(_write, file))
        for name in self._data_files:  # confined code can't change them, so it can share them
            make: Callable[[Path], object] = partial(shutil.copyfile, self._data / name)
            if self._setting["readable"]:
                make = partial(os.symlink, self.folder.data / name)
            scratch.put(root, f"{work.folders[0]}/data/{name}", make)
        if user := self._setting["user"]:
            root.chmod(0o700)  # whatever the last student made of it
            for path in root.rglob("*"):
                os.chown(path, user, user, follow_symlinks=False)

    def _receive(self, exercises: int) -> tuple[Ending, bytes]:
        answer = json.loads(self._process.stdout.readline() or "null")
        if isinstance(answer, str):
            self._process.wait()
            raise ServerError(answer)
        step, call, replies = 0, 0, b""
        with suppress(OSError), self.folder.replies.open("rb") as file:
            size = min(os.fstat(file.fileno()).st_size, REPLY_LIMIT * (exercises + 1))
            content = file.read(size).ljust(POSITION.size, b"\0")
            (step, call, _), replies = POSITION.unpack_from(content), content[POSITION.size :]
        if answer is None:  # unconfined code can kill its server, and so can a lack of memory
            self._process.wait()
        ending = Ending(*answer) if answer else Ending("crash", step, call, starved=True)
        return ending, replies.replace(json.dumps(str(self.folder.scratch))[1:-1].encode(), b"~")

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # it has ended, and the next read will say why
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()


def _write(file: File, path: Path) -> None:
    if file.name.endswith("/"):
        path.mkdir()
        return
    with suppress(Ungradable):  # a damaged file is one that was not handed in
        path.write_bytes(file.read())
