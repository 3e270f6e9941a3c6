"""The output folder. A run's files arrive together, and only files that we wrote are removed."""

import errno
import json
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from grader.errors import GraderError

OWN = ".mrgrade"
FORM = "marks.csv"
RESULTS = ["grades.csv", "scores.csv", "gradebook.csv", "report.html", "marking.html"]
RESULTS += ["feedback.zip", "feedback", "notebooks"]


class OutputFolder:
    """Use it in a `with`, which keeps other runs out. Write into `draft`, then `publish`."""

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        self.folder, self.own, self.draft = folder, folder / OWN, folder / OWN / "draft"
        self._record = self.own / "written.json"
        self._written: dict[str, list[str]] = {}  # the digests that each file had from us
        self._lock = FileLock(self.own / "lock", timeout=0)
        taken = [folder.resolve() / name for name in RESULTS]
        for path in inputs:
            if path.resolve() in (folder.resolve(), *taken) or path.resolve().parent in taken:
                raise GraderError(
                    f"The results would overwrite {path}. Rename it, or change --out."
                )

    def __enter__(self) -> OutputFolder:
        self._made = [path for path in [self.own, *self.own.parents] if not path.exists()]
        try:
            self.own.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout as error:
            raise GraderError(
                f"Another run is grading into {self.folder}. Wait for it, or change --out."
            ) from error
        except OSError as error:
            raise self._failure(error) from error
        with suppress(OSError, ValueError):
            self._written = json.loads(self._record.read_bytes())
        shutil.rmtree(self.draft, ignore_errors=True)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        self._lock.release()
        if error and self._made and not self._record.exists():
            shutil.rmtree(self.own, ignore_errors=True)
            for path in self._made:
                with suppress(OSError):
                    path.rmdir()
        if isinstance(error, OSError):
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> GraderError:
        where = error.filename or self.folder
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return GraderError(
                f"The disk is full ({where}), so no grade was written. Make room, and grade again."
            )
        if isinstance(error, PermissionError):
            return GraderError(
                f"Can't use {where}: {error.strerror}. If it is open in a spreadsheet, close it."
            )
        return GraderError(f"Can't use {where}: {error.strerror or error}.")

    def is_edited(self, name: str) -> bool:
        """Whether a file of that name is there which is not as we wrote it."""
        digest = _digest(self.folder / name)
        return bool(digest) and digest not in self._written.get(name, [])

    def publish(self) -> list[Path]:
        """Gives the files of the instructor's that were in the way, in their new places."""
        drafts = (path for path in self.draft.rglob("*") if path.is_file())
        new = {path.relative_to(self.draft).as_posix(): _digest(path) for path in drafts}
        old = {name: _digest(self.folder / name) for name in [*self._written, *new]}
        if self.is_edited(FORM):
            del old[FORM], new[FORM]
        stale = [name for name in old if name not in new and old[name]]
        # The record of the run goes last, so that it never speaks of results that aren't there.
        changed = sorted((name for name in new if new[name] != old[name]), key=_is_own)
        for name in filter(old.get, [*stale, *changed]):
            (self.folder / name).open("r+b").close()  # on Windows, fails while Excel has it
        for folder in {(self.folder / name).parent for name in ["feedback/any", *new]}:
            folder.mkdir(exist_ok=True)
        with _uninterrupted():
            return self._swap(stale, changed, new)

    def _swap(self, stale: list[str], changed: list[str], new: dict[str, str]) -> list[Path]:
        either = {name: [*self._written.get(name, []), digest] for name, digest in new.items()}
        # Both notes are written first: a disk that fills up must not stop us half way.
        during = self._note("during", self._written | either)
        after = self._note("after", {name: [digest] for name, digest in new.items()})
        during.replace(self._record)  # should the power fail, both versions are ours
        kept = []
        for name in [*stale, *changed]:
            if self.is_edited(name) and not _is_own(name):
                kept.append(self._set_aside(self.folder / name))
            if name in new:
                (self.draft / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink(missing_ok=True)
        after.replace(self._record)
        return kept

    def _set_aside(self, path: Path) -> Path:
        (self.folder / "kept").mkdir(exist_ok=True)
        places = (self.folder / "kept" / f"{path.stem}-{n}{path.suffix}" for n in count(1))
        return path.rename(next(place for place in places if not place.exists()))

    def _note(self, name: str, written: dict[str, list[str]]) -> Path:
        (self.draft / name).write_text(json.dumps(written, sort_keys=True), encoding="utf-8")
        return self.draft / name


def _is_own(name: str) -> bool:
    return name.startswith(f"{OWN}/")


def _digest(path: Path) -> str:
    try:
        return sha256(path.read_bytes()).hexdigest()[:20]
    except FileNotFoundError:
        return ""


@contextmanager
def _uninterrupted() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    stoppers = [signal.SIGINT, signal.SIGTERM] if is_main else []
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in stoppers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
