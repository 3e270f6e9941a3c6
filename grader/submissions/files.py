"""The files in a folder or an archive. Nothing is unpacked to disk, and no link is followed."""

import gzip
import io
import os
import posixpath
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from unicodedata import normalize

MAX_BYTES = 200_000_000  # in one submission, once unpacked
MAX_FILES = 10_000
MAX_DEPTH = 4  # of archives in archives

CLUTTER = re.compile(
    r"(^|/)(__MACOSX|__pycache__|site-packages|node_modules|venv|\.[^/.][^/]*)/"
    r"|(^|/)(\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini|\.git\w+|~\$[^/]*|\.~lock[^/]*)$"
)
UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
OUTSIDE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")


class Ungradable(Exception):
    """A submission can't be graded. `status` names the cause, and `message` explains it."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status, self.message = status, message


class File(NamedTuple):
    name: str  # a path, with forward slashes. A folder's ends in one
    size: int = 0
    open: Callable[[], IO[bytes] | None] = io.BytesIO
    link: str = ""  # where it points, if it is a link

    def leads_outside(self) -> bool:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(self.name), self.link))
        return bool(OUTSIDE.search(self.name) or OUTSIDE.search(target))

    def read(self) -> bytes:
        # Asking for the stated size stops an archive that lies about it.
        with _damage_named(self.name), self.open() or io.BytesIO() as stream:
            return stream.read(self.size + 1)


class Allowance:
    """What one submission may still use."""

    def __init__(self) -> None:
        self.bytes, self.files = MAX_BYTES, MAX_FILES

    def spend(self, size: int = 0, files: int = 0) -> None:
        self.bytes, self.files = self.bytes - size, self.files - files
        if self.bytes < 0:
            raise Ungradable("too large", f"It unpacks to more than {MAX_BYTES // 10**6} MB.")
        if self.files < 0:
            raise Ungradable("too large", f"It holds more than {MAX_FILES:,} files.")


def in_folder(folder: Path, leave_out: Collection[Path] = ()) -> Iterator[File]:
    waiting, left_out = [(str(folder), "")], set(map(str, leave_out))
    while waiting:
        path, prefix = waiting.pop()
        try:
            entries = list(os.scandir(path))
        except OSError:
            # As an archive, whose read() says why it can't be opened.
            yield File(f"{prefix}{Path(path).name}.zip", open=partial(_open, path))
            continue
        for entry in entries:
            name = os.fsencode(entry.name).decode(errors="surrogateescape")  # whatever the locale
            name = prefix + _tidy(name)
            if entry.path in left_out or CLUTTER.search(f"{name}/" if entry.is_dir() else name):
                continue
            if entry.is_symlink():
                yield File(name, link=Path(entry.path).readlink().as_posix())
            elif entry.is_file():
                yield File(name, entry.stat().st_size, partial(_open, entry.path))
            elif entry.is_dir():
                yield File(f"{name}/")
                waiting.append((entry.path, f"{name}/"))
            else:
                yield File(name)


def _open(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def in_zip(archive: zipfile.ZipFile) -> Iterator[File]:
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        file = File(_tidy(name), member.file_size, partial(_open_member, archive, member))
        if stat.S_ISLNK(member.external_attr >> 16):
            link = "/"
            with suppress(Ungradable):
                link = file._replace(size=1000).read().decode(errors="replace")
            file = File(file.name, link=link)
        yield file


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise ValueError("it is locked with a password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by an unusual method")  # whose output zipfile can't bound
    return archive.open(member)


def in_archive(name: str, data: bytes, allowance: Allowance) -> list[File]:
    """The members of a student's zip or tar file."""
    with _damage_named(name):
        if data.startswith(b"PK") or name.lower().endswith(".zip"):
            allowance.spend(files=data.count(b"PK\x01\x02"))  # before the slower listing
            members = list(in_zip(zipfile.ZipFile(io.BytesIO(data))))
            allowance.spend(sum(member.size for member in members))
            return members
        return list(_in_tar(data, allowance))


def _in_tar(data: bytes, allowance: Allowance) -> Iterator[File]:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(allowance.bytes + 1)
    Allowance().spend(len(data))
    archive = tarfile.TarFile(fileobj=io.BytesIO(data))
    for member in archive:
        allowance.spend(member.size, files=1)
        if member.isfile():
            yield File(_tidy(member.name), member.size, partial(archive.extractfile, member))
        elif member.isdir():
            yield File(f"{_tidy(member.name)}/")
        else:
            yield File(_tidy(member.name), link=member.linkname)


def _tidy(name: str) -> str:
    printable = UNPRINTABLE.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)
    return normalize("NFC", printable).replace("\\", "/").removeprefix("./")


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except Ungradable:
        raise
    except Exception as error:  # a damaged archive fails in a dozen ways
        cause = getattr(error, "strerror", None) or error
        raise Ungradable("unreadable", f"{name} can't be opened: {cause}.") from error
