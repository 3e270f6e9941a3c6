"""Docker or Podman, which take the same command lines."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from grader.errors import GraderError

HOW_TO_START = {
    "docker": "Start Docker Desktop, or Docker's service",
    "podman": "On a Mac or Windows, run `podman machine start`",
}
# What the examiner needs to hand folders to students' users, become them, meter and stop them.
CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "SYS_PTRACE", "KILL")
OPTIONS = (
    *("--rm", "--interactive", "--network=none", "--pull=never"),
    "--log-driver=none",  # or the engine would keep a copy of the results
    *("--cap-drop=ALL", *(f"--cap-add={name}" for name in CAPABILITIES)),
)
SECONDS_TO_ANSWER, SECONDS_TO_END = 60, 5


class Container:
    """It ends when its input does, and so also if this process is killed."""

    def __init__(self, command: list[str], errors: IO[bytes]) -> None:
        pipe, self._errors = subprocess.PIPE, errors
        self._client: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors)

    def write(self, line: bytes) -> None:
        with suppress(OSError):  # it has ended, and the next read will say why
            self._client.stdin.write(line)
            self._client.stdin.flush()

    def read_line(self) -> bytes:
        if (line := self._client.stdout.readline()).endswith(b"\n"):
            return line
        status = self.end()
        self._errors.seek(0)
        raise GraderError(
            f"The container stopped with status {status}, so no grade was written. "
            f"{_quoted(self._errors.read())}"
        )

    def end(self) -> int:
        with suppress(OSError):
            self._client.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._client.wait(SECONDS_TO_END)
        self._client.kill()
        self._client.stdout.close()
        return self._client.wait()


class Engine(NamedTuple):
    name: str
    program: str

    def problem(self) -> str:
        """Why it can't run a Linux container now, if it can't."""
        info = self._ask("info")
        if info.returncode:
            return (
                f"{self.name.title()} is installed, but is not running or can't be reached. "
                f"{HOW_TO_START[self.name]}, and grade again. {_quoted(info.stderr)}"
            )
        if b"OSType: windows" in info.stdout:
            return "Docker is set to Windows containers. Switch it to Linux ones, and grade again."
        return ""

    def has(self, image: str) -> bool:
        return self._ask("image", "inspect", image).returncode == 0

    def build(self, image: str, folder: Path, python: str) -> None:
        command = [self.program, "build", f"--tag={image}", f"--build-arg=PYTHON={python}", "."]
        if subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=2).returncode:
            raise GraderError(
                f"{self.name.title()} could not build the grader's image, and says why above. "
                "Building needs the network, and pip must know each of the settings' `libraries`."
            )

    @contextmanager
    def running(self, image: str) -> Iterator[Container]:
        name = f"mrgrade-{token_hex(6)}"
        with TemporaryFile() as errors:
            container = Container([self.program, "run", f"--name={name}", *OPTIONS, image], errors)
            try:
                yield container
            finally:
                if container.end() != 0:  # it may have outlived the engine's client
                    self._ask("rm", "--force", name)

    def _ask(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = [self.program, *arguments]
        try:
            return subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS_TO_ANSWER
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 1, b"", b"")


def installed_engines() -> list[Engine]:
    # Windows looks in the current folder first, and that may hold students' files.
    with chdir(Path(sys.executable).parent):
        found = {name: shutil.which(name) for name in HOW_TO_START}
        return [Engine(name, str(Path(path).absolute())) for name, path in found.items() if path]


def _quoted(said: bytes) -> str:
    words = " ".join(said.decode(errors="replace").split())[-400:]
    return f"It said: {words}" if words else "It gave no reason."
