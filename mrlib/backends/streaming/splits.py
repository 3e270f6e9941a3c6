"""From a job's input paths to the lines that each map task reads."""

import bz2
import codecs
import glob
import gzip
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from math import ceil
from pathlib import Path
from typing import IO, NamedTuple

from mrlib.errors import JobError

BLOCK = 8 * 2**20  # bytes of lines that are held at once
_PACKED = {".gz": gzip.open, ".bz2": bz2.open}


class Split(NamedTuple):
    """It has each line that begins after `start` and no later than `end`, or at a file's start."""

    path: Path
    start: int
    end: int | None  # None for a compressed file, which is read whole

    def blocks(self) -> Iterator[bytes]:
        try:
            with _PACKED.get(self.path.suffix, open)(self.path, "rb") as file:  # type: ignore[operator]
                if file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    raise JobError(f"The input {self.path} is in UTF-16. Save it as UTF-8.")
                if self.start:
                    file.seek(self.start)
                    file.readline()
                for number, block in enumerate(blocks(file, self.end)):
                    yield block if self.start or number else block.removeprefix(codecs.BOM_UTF8)
        except (OSError, EOFError, zlib.error) as error:
            why = getattr(error, "strerror", None) or "it is damaged or cut short"
            raise JobError(f"The input {self.path} can't be read: {why}.") from error


def blocks(file: IO | BufferedIOBase, end: int | None = None) -> Iterator[bytes]:
    """Whole lines, many at a time, each ending in a newline whatever its own ending was."""
    while end is None or file.tell() <= end:
        size = BLOCK if end is None else min(BLOCK, end - file.tell())
        if not (block := file.read(size) + file.readline()):
            return
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block if block.endswith(b"\n") else block + b"\n"


def find_splits(inputs: list[str], maps: int, most_bytes: int) -> list[Split]:
    files = [path for given in inputs for path in _files(given)]
    sizes = [path.stat().st_size for path in files]
    most_bytes = max(min(most_bytes, ceil(sum(sizes) / maps)), sum(sizes) // 100_000, 1)
    splits = []
    for path, size in zip(files, sizes, strict=True):
        if path.suffix in _PACKED or not size:
            splits.append(Split(path, 0, None))
        else:
            pieces = ceil(size / most_bytes)
            if pieces > 4:  # an odd one out would run alone, on any usual number of cores
                pieces += pieces % 2
            step = ceil(size / pieces)
            splits += [Split(path, start, start + step) for start in range(0, size, step)]
    return splits


def _files(given: str) -> Iterator[Path]:
    """A file, a folder or a pattern, or several with commas between."""
    for name in [given] if Path(given).exists() else given.split(","):
        found = [name] if name and Path(name).exists() else sorted(glob.glob(name))  # noqa: PTH207
        if not found:
            raise JobError(f"There is no input {name}. Paths start from {Path.cwd()}.")
        for path in map(Path, found):
            for file in sorted(path.iterdir()) if path.is_dir() else [path]:
                if file.name.startswith(("_", ".")) and str(file) != name:
                    continue  # such as an earlier job's _SUCCESS
                if not file.is_file():
                    raise JobError(f"The input holds {file}, which is not a file.")
                yield file
