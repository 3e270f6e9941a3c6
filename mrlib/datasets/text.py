"""From a file to its text, and the error for a file that can't be used."""

import gzip
import os
import re
import zlib
from itertools import islice
from pathlib import Path

FilePath = str | os.PathLike[str]
MAX_BYTES = 500_000_000  # once unpacked
MAX_LINES = 10_000_000
BLOCK = 2**20  # `read` sets aside as many bytes as it is asked for
# What would mislead chardet: stretches of plain lines, since it tells the older encodings apart by
# a file's first 16 KB, and a terminal's colours, which make a log look like a binary file.
_NO_CLUE = re.compile(rb"\n[\t-\r -~]{200,}(?=\n)|\x1b(\(B\x1b)?\[")


class DataError(ValueError):
    """A file can't be used. The message names the file, the line if there is one, and the cause."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [f"\x1b[1;31mDataError\x1b[0m: {self}"]


def read_text(path: FilePath) -> str:
    """The text of a plain or gzipped file, with a newline for every kind of line ending."""
    return decode(read_bytes(path), path)


def read_bytes(path: FilePath) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            is_packed = file.peek().startswith(b"\x1f\x8b")
            source = gzip.GzipFile(fileobj=file) if is_packed else file
            blocks = iter(lambda: source.read(BLOCK), b"")
            data = b"".join(islice(blocks, MAX_BYTES // BLOCK + 1))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{path}: this gzip file is damaged or cut short ({error}).") from error
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Paths start from {Path.cwd()}.") from error
    check_size(len(data), path)
    return data


def check_size(unpacked: int, path: FilePath) -> None:
    if unpacked > MAX_BYTES:
        raise DataError(f"{path}: this holds more than the limit of {MAX_BYTES // 10**6} MB.")


def decode(data: bytes, path: FilePath) -> str:
    import chardet

    found = chardet.detect(_NO_CLUE.sub(b"  ", data), max_bytes=len(data) + 1)
    try:
        text = data.decode(found["encoding"] or "")
    except (LookupError, UnicodeError) as error:
        raise DataError(
            f"{path}, line 1: this is not plain text ({found['mime_type']}), or is damaged. "
            "Unpack it, or save it as text or CSV in UTF-8."
        ) from error
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise DataError(f"{path}: this holds more than the limit of {MAX_LINES:,} lines.")
    return text
