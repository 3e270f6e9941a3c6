"""Run a try's Streaming jobs in this process: the real stages, with no file and no child.

A script is made a function, so that it is edited and metered as any other. Each task calls that
with a `sys` and an `os` of its own.
"""

import io
import shlex
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import IO, Any, NoReturn

from mrlib.backends.streaming.from_python import Rehearsed
from mrlib.backends.streaming.options import Options
from mrlib.backends.streaming.scripts import Scripts
from mrlib.backends.streaming.splits import blocks
from mrlib.backends.streaming.stages import Stages
from mrlib.errors import JobError
from mrlib.tutor.locating.screening import Unsafe
from mrlib.tutor.locating.steps import Meter
from mrlib.tutor.locating.trees import PRINT

Finder = Callable[[str, str | None], FunctionType]  # by a script's name, or from its source


def rehearse(job: Rehearsed, find: Finder, meter: Meter) -> tuple[Scripts, dict[str, bytes]]:
    """What the scripts reported, and the part files."""
    text, commands, variables, options, watch = job
    if text is None or options.maps > 1 or len(text) > options.split_size:
        raise Unsafe("its job needs files")
    scripts = _Functions(find, meter, commands, variables, options)
    stages = _InMemory(scripts, options, Path(), watch)
    stages.files = {}
    lines: Any = SimpleNamespace(
        path=Path("lines.txt"), start=0, blocks=lambda: blocks(io.BytesIO(text))
    )
    stages.run([lines])
    parts = sorted(path for path in stages.files if path.parent == stages.draft)
    return scripts, {path.name: stages.files[path].getvalue() for path in parts}


class _InMemory(Stages):
    files: dict[Path, io.BytesIO]

    def each(self, task: Callable, inputs: Iterable[tuple[int, Any]]) -> list:
        return [task(number, given) for number, given in inputs]

    def open(self, path: Path, mode: str) -> Any:
        return nullcontext(self.files.setdefault(path, io.BytesIO()))

    def temporary(self) -> IO[bytes]:
        return io.BytesIO()


class _Functions(Scripts):
    def __init__(
        self, find: Finder, meter: Meter, commands: dict, variables: dict, options: Options
    ) -> None:
        self._find, self._meter = find, meter
        super().__init__(commands, Path(), variables, options)

    def _arguments(self, command: str) -> list[str]:
        match shlex.split(command):
            case ["python" | "python3", "-c", source, *rest]:
                return ["-c", source, *rest]
            case ["python" | "python3", name, *rest] | [name, *rest] if name.endswith(".py"):
                return [name, *rest]
        raise Unsafe(f"it runs {command}")

    def run(self, role: str, where: str, source: IO, target: IO, variables: dict) -> None:
        name, *rest = self.arguments[role]
        script = self._find(name, rest.pop(0) if name == "-c" else None)
        task, errors = f"The {role} {self.commands[role]}, {where},", io.BytesIO()
        source.seek(0)
        system = SimpleNamespace(
            stdin=_as_text(io.BytesIO(source.read())),
            stdout=_as_text(_Metered(target, self._meter)),
            stderr=_as_text(_Metered(errors, self._meter)),
            argv=[name, *rest],
            exit=_exit,
        )
        names = self._meter.builtins | _builtins(system, self.environment | variables)
        try:
            FunctionType(script.__code__, {"__builtins__": names, "__name__": "__main__"})()
        except SystemExit as ending:
            if ending.code:
                raise JobError(f"{task} failed.", "script-failed") from None
        except Exception as error:
            raise JobError(f"{task} failed.", "script-failed") from error
        self._listen(task, errors)
        target.seek(0)


class _Metered(io.BytesIO):
    """Passes on what is written. A script may close it, and the file stays open."""

    def __init__(self, file: IO, meter: Meter) -> None:
        self._file, self._meter = file, meter

    def write(self, data: Any) -> int:
        return self._file.write(self._meter.weigh(data))


def _as_text(stream: io.BytesIO) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, "utf-8", newline="\n", write_through=True)


def _builtins(system: SimpleNamespace, environment: dict[str, str]) -> dict[str, Any]:
    modules = {"sys": system, "os": SimpleNamespace(environ=environment, getenv=environment.get)}

    def printed(*values: Any, file: Any = None, **options: Any) -> None:
        print(*values, file=file or system.stdout, **options)

    def line() -> str:
        if text := system.stdin.readline():
            return text.removesuffix("\n")
        raise EOFError

    def imported(name: str, *rest: Any) -> Any:
        return modules.get(name.partition(".")[0]) or __import__(name, *rest)

    return {PRINT: printed, "input": line, "exit": _exit, "__import__": imported}


def _exit(code: Any = None) -> NoReturn:
    raise SystemExit(code)
