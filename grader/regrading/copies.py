"""The results folder's copies of the class's work and of the other inputs, named by content."""

import shutil
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import IO

from grader.regrading.record import KeptFile, KeptInput, KeptWork, Record
from grader.submissions.downloads import Submission
from grader.submissions.files import MAX_BYTES, MAX_FILES, File, Ungradable
from mrlib.datasets.text import read_bytes


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:24]


class Copies:
    def __init__(self, own: Path) -> None:
        self._folder = own / "copies"

    def keep_input(self, kind: str, path: Path) -> KeptInput:
        data = read_bytes(path)
        kept = KeptInput(kind, str(path.resolve()), digest_of(data))
        self._write(self.path_of(kept), data)
        return kept

    def path_of(self, kept: KeptInput) -> Path:
        return self._folder / f"{kept.digest}.input" / kept.name

    def keep_work(self, submission: Submission, source: str) -> KeptWork:
        """The smallest files first, up to what a submission may hold."""
        files = [KeptFile(file.name, file.size, file.link) for file in submission.files]
        room = MAX_BYTES if len(files) <= MAX_FILES else -1
        for file, kept in sorted(zip(submission.files, files, strict=True), key=_size):
            room -= file.size
            if room < 0:
                kept.problem = "the submission is too large"
            elif not file.link:
                self._keep_file(file, kept)
        contents = sorted(f.digest or f"{f.name} {f.size}" for f in files if f.size or f.link)
        digest = digest_of("\n".join(contents).encode(errors="replace"))
        details = submission._replace(digest=digest)._asdict()
        del details["files"]
        return KeptWork(details, files, source)

    def submission(self, work: KeptWork) -> Submission:
        files = [File(f.name, f.size, partial(self._open, f), f.link) for f in work.files]
        return Submission(files=files, **work.details)

    def keep_only(self, record: Record) -> None:
        wanted = {file.digest for run in record.runs for work in run.work for file in work.files}
        wanted |= {self.path_of(kept).parent.name for run in record.runs for kept in run.inputs}
        for path in self._folder.glob("*"):
            if path.name not in wanted and path.is_dir():
                shutil.rmtree(path)
            elif path.name not in wanted:
                path.unlink()

    def are_whole(self, work: KeptWork) -> bool:
        return all((self._folder / file.digest).exists() for file in work.files if file.digest)

    def _keep_file(self, file: File, kept: KeptFile) -> None:
        try:
            data = file.read()
        except Ungradable as problem:
            kept.problem = problem.message.partition(" can't be opened: ")[2].removesuffix(".")
        else:
            kept.digest = digest_of(data)
            self._write(self._folder / kept.digest, data)

    def _open(self, kept: KeptFile) -> IO[bytes]:
        if not kept.digest:
            raise ValueError(kept.problem)
        return (self._folder / kept.digest).open("rb")

    def _write(self, path: Path, data: bytes) -> None:
        if not (path.exists() and path.stat().st_size == len(data)):  # a crash may have cut it
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def _size(pair: tuple[File, KeptFile]) -> int:
    return pair[0].size
