"""The grader's end of a warm server."""

import json
import marshal
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.sandbox import scratch
from grader.sandbox.paths import GRADER, KIT, import_path
from grader.sandbox.protocol import POSITION, REPLY_LIMIT, Ending, Folder, Order, Request

ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MRLIB_OFFLINE": "1",
    "TQDM_DISABLE": "1",
    "MPLBACKEND": "agg",
    "TZ": "UTC",
    "PATH": os.defpath,
    # Libraries that start a thread for each core would use up the limits on a large machine.
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "MALLOC_ARENA_MAX": "1",
}
PYTHON_MAY_NEED = ("SYSTEMROOT", "USERPROFILE", "LD_LIBRARY_PATH", "PYTHONHOME")


class ServerError(Exception):
    """The server says that it can't go on."""


class WarmServer:
    def __init__(self, setting: dict[str, Any], data: Path) -> None:
        """It starts at once, and needs `learn` before it can `run`."""
        self._setting, self._data = setting, data if data.is_dir() else None
        self._tasks: Any = None
        self._stopped = False
        self._start()

    def learn(self, tasks: Any) -> None:
        self._tasks = tasks
        self._send(tasks)

    def run(self, request: Request, order: Order) -> tuple[Ending, bytes]:
        """How the student's process ended, and its replies, which are not to be trusted."""
        if self._process.poll() is not None or not scratch.empty(self.folder.scratch):
            self._restart()
        self._lay_out(request)
        if self._stopped:
            raise ServerError("it was stopped")
        self._send(order)
        answer = json.loads(self._process.stdout.readline() or "null")
        if isinstance(answer, str):
            raise ServerError(answer)
        position, replies = (0, 0), b""
        with suppress(OSError), self.folder.replies.open("rb") as file:
            position = self.folder.position() if answer is None else position
            size = min(os.fstat(file.fileno()).st_size, REPLY_LIMIT * (order.exercises + 1))
            replies = file.read(size)[POSITION.size :]
        if answer is None:  # unconfined code can kill its server
            self._process.wait()
        varying = json.dumps(str(self.folder.scratch))[1:-1].encode()
        return Ending(*answer or ("crash", *position)), replies.replace(varying, b"~")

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
            if self._data:
                shutil.copytree(self._data, folder.data)
        if user := self._setting["user"]:
            folder.path.chmod(0o711)
            os.chown(folder.scratch, user, user)
        program = f"import sys; sys.path[:] = {path!a}; "
        program += "import grader.sandbox.server as server; server.serve()"
        passed_on = {name: os.environ[name] for name in PYTHON_MAY_NEED if name in os.environ}
        self._process: Any = subprocess.Popen(
            [sys.executable, "-s", "-c", program, folder.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder.path.anchor,
            env=ENVIRONMENT | passed_on | {"TMPDIR": str(folder.path)},
            start_new_session=True,  # out of Ctrl-C's reach, so that it lives to clear up
        )
        self._send(self._setting | {"path": path, "student_path": student_path})

    def _restart(self) -> None:
        self.close()
        self._start()
        self._send(self._tasks)

    def _lay_out(self, request: Request) -> None:
        contents = {
            self.folder.request: marshal.dumps(tuple(request)),
            self.folder.replies: bytes(POSITION.size),
        }
        for path, content in contents.items():
            path.unlink(missing_ok=True)  # quicker than overwriting, which waits for the disk
            path.write_bytes(content)
        if self._data and self._setting["readable"]:  # confined code can't change it, so share it
            (self.folder.scratch / self._data.name).symlink_to(self.folder.data)
        elif self._data:
            shutil.copytree(self._data, self.folder.scratch / self._data.name)

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # it has ended, and the next read will say why
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
