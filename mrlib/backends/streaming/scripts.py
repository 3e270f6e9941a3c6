"""Run a script from one file to another, and stop it if it hangs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import IO, Any

from mrlib.backends.streaming.options import Options
from mrlib.errors import JobError

SLACK, GROWTH = 20 * 2**20, 500  # a script may print this many bytes, and this many for each read
CHECKED_SLACK = 2**20  # in a check, which should not keep a student waiting
PATIENCE = 10.0  # seconds; a shorter silence may be the fault of the machine
ERROR_TAIL = 2000  # bytes of a task's error output that are shown
_COUNTER = re.compile(rb"reporter:counter:\s*([^,]*,[^,]*),([-+]?\d+)\s*")
# These need no process, nor a system that has `cat`.
_PASSING = (None, "cat", "/bin/cat", "org.apache.hadoop.mapred.lib.IdentityReducer")
_JAVA = re.compile(r"aggregate|([a-z]\w*\.)+[A-Z]\w*[a-z][\w$]*")  # but not map.R
_LIFT = " To lift this limit, set mapreduce.task.timeout to 0."

imposed_timeout = 0.0  # the tutor sets it while it runs an exercise's cases


class Scripts:
    """What all of one job's processes share."""

    def __init__(self, commands: dict, folder: Path, variables: dict, options: Options) -> None:
        self.commands, self.folder = commands, folder
        self.arguments = {
            role: self._arguments(command)
            for role, command in commands.items()
            if command not in _PASSING and (role == "mapper" or options.reducers)
        }
        self.environment = os.environ | {"PYTHONUTF8": "1", "PYTHONUNBUFFERED": ""}
        self.environment["PYTHON_COLORS"] = "0"  # Jupyter forces colour, and we quote tracebacks
        for name, value in options.properties.items():
            self.environment[re.sub(r"[^A-Za-z0-9]", "_", name)] = value
        self.environment |= variables
        self.timeout = imposed_timeout or options.timeout
        self.stopping = threading.Event()
        self.counters: Counter[str] = Counter()
        self._said: dict[str, str] = {}  # the end of each task's error output
        self._lock = threading.Lock()

    def run(self, role: str, where: str, source: IO, target: IO, variables: dict) -> None:
        task = f"The {role} {self.commands[role]}, {where},"
        source.seek(0)
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    self.arguments[role],
                    stdin=source,
                    stdout=target,
                    stderr=errors,
                    cwd=self.folder,
                    env=self.environment | variables,
                )
            except OSError as error:
                raise JobError(f"{task} could not start: {error.strerror}.", "missing") from error
            try:
                what, mistake = self._watch(process, source, [target, errors])
            finally:
                _kill(process)
            if what:
                tail = _tail(errors).replace(f"{self.folder}{os.sep}", "")
                said = f"Its error output:\n{tail}" if tail else ""
                raise JobError(f"{task} {what}\n{said}".rstrip(), mistake)
            self._listen(task, errors)
        target.seek(0)

    def _arguments(self, command: str) -> list[str]:
        """As on Hadoop there is no shell, so a pipe needs `sh -c '...'`. Python is this one."""
        if (self.folder / command).is_file():
            words = [command]
        else:
            try:
                words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
            except ValueError as error:
                raise JobError(f"The command {command!r} can't be read: {error}.") from error
        program, *rest = words or [""]
        if program in ("python", "python3"):
            return [sys.executable, *rest]
        path = next((p for p in (self.folder / program, Path(program)) if p.is_file()), None)
        if path is None and _JAVA.fullmatch(command) and not shutil.which(command):
            kind = "Hadoop's built-in Java reducer" if command == "aggregate" else "a Java class"
            raise JobError(f"{command} names {kind}, which can't run here. Give a script instead.")
        if program.endswith(".py"):
            if path is None:
                raise JobError(f"There is no script {program} in {Path.cwd()}.", "missing")
            return [sys.executable, str(path.absolute()), *rest]
        return [str(path.absolute()) if path else program, *rest]

    def error_output(self) -> list[str]:
        return [f"{task} said:\n{text}" for task, text in sorted(self._said.items())]

    def _watch(self, process: subprocess.Popen, source: IO, outputs: list[IO]) -> tuple[str, str]:
        """What went wrong, and its short name. Reading or printing anything is progress."""
        ended = threading.Thread(target=process.wait, daemon=True)  # `wait(timeout)` would poll
        ended.start()
        slack = CHECKED_SLACK if imposed_timeout else SLACK
        room = slack + GROWTH * os.fstat(source.fileno()).st_size
        progress, silence = (0, 0), _Silence(process.pid)
        advice = "Look for a loop that never ends." + ("" if imposed_timeout else _LIFT)
        while not self.stopping.is_set():
            ended.join(0.05)
            if not ended.is_alive():
                if process.returncode:
                    return f"failed, with exit status {process.returncode}.", "script-failed"
                return "", ""
            printed = sum(os.fstat(file.fileno()).st_size for file in outputs)
            if (now := (os.lseek(source.fileno(), 0, os.SEEK_CUR), printed)) != progress:
                progress, silence = now, _Silence(process.pid)
            if self.timeout and printed > room:
                what = f"printed over {room // 2**20:,} MB, and was stopped."
                return f"{what} {advice}", "too-much"
            if self.timeout and silence.has_outlasted(self.timeout, has_begun=any(progress)):
                what = f"read and printed nothing for {self.timeout:g} s, and was stopped."
                return f"{what} {advice}", "endless"
        return "was stopped.", ""

    def _listen(self, task: str, errors: IO) -> None:
        errors.seek(0)
        with self._lock:
            for found in filter(None, map(_COUNTER.fullmatch, errors)):
                self.counters[found[1].decode(errors="replace")] += int(found[2])
            if tail := _tail(errors):
                self._said[task] = tail


class _Silence:
    """How long a script has itself been at fault, by computing or sleeping to no effect.

    Waiting for a core or a disk doesn't count, nor does loading a library, which reads files.
    """

    def __init__(self, pid: int) -> None:
        self._pid, self._began, self._own = pid, monotonic(), 0.0
        self._last: tuple[float, float, float] | None = None  # the time, CPU time, bytes read

    def has_outlasted(self, timeout: float, has_begun: bool) -> bool:
        seconds = monotonic() - self._began
        if timeout < PATIENCE and timeout / 10 < seconds < PATIENCE:  # most scripts end sooner
            import psutil

            with suppress(psutil.Error, OSError):
                script = psutil.Process(self._pid)
                self._look([script, *script.children(recursive=True)], has_begun)
        return self._own > timeout or seconds > max(timeout, PATIENCE)

    def _look(self, family: list[Any], has_begun: bool) -> None:
        now, cpu = monotonic(), sum(sum(each.cpu_times()[:4]) for each in family)
        try:
            counts = [each.io_counters() for each in family]
            read = sum(getattr(each, "read_chars", each.read_bytes) for each in counts)
        except (AttributeError, ValueError):
            # macOS and gVisor don't tell, so a script may be loading until it turns to its input.
            read = 0 if has_begun else now
        if self._last and read == self._last[2]:
            is_asleep = all(each.status() in ("sleeping", "stopped") for each in family)
            self._own += now - self._last[0] if is_asleep else max(0, cpu - self._last[1])
        self._last = now, cpu, read


def _tail(errors: IO) -> str:
    is_cut = errors.seek(max(0, errors.seek(0, os.SEEK_END) - ERROR_TAIL)) > 0
    lines = errors.read().decode(errors="replace").splitlines()
    if is_cut and len(lines) > 1:
        del lines[0]
    said = "\n".join(line for line in lines if not line.startswith("reporter:")).rstrip()
    return f"...\n{said}" if is_cut and said else said


def _kill(process: subprocess.Popen) -> None:
    if process.poll() is None:
        import psutil

        with suppress(psutil.Error, OSError):
            children = psutil.Process(process.pid).children(recursive=True)
            for child in children:
                child.kill()
            # On Windows a virtual environment's Python is a child, which holds its files open.
            psutil.wait_procs(children, 1 if psutil.WINDOWS else 0)
        process.kill()
        process.wait()
