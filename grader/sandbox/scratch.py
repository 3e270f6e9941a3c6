"""Put a student's files into a folder, and remove what their code has left there."""

import errno
import os
import shutil
import stat
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pathvalidate import is_valid_filename

BAD_NAME = (
    *(errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ),
    errno.ENOENT,  # as Windows says of a path that is too long
)


def put(root: Path, name: str, make: Callable[[Path], object]) -> None:
    """Have `make` create a file, unless its name is taken, or is one that this system refuses."""
    if os.name == "nt" and not all(map(is_valid_filename, Path(os.path.normpath(name)).parts)):
        return  # there, `aux.py` is a device
    path = Path(os.path.normpath(f"{root}/{name}"))
    try:
        if path.is_relative_to(root) and not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
    except OSError as error:
        if error.errno not in BAD_NAME:
            raise
    except RecursionError, UnicodeError:
        pass


def empty(folder: Path) -> bool:
    """Whether it worked. The folder itself stays, since Landlock's rule is bound to it."""
    if not folder.exists():
        return False
    if _unlink_all(folder):
        return True
    if os.name == "nt":  # which won't delete a read-only file
        with suppress(OSError, RecursionError):
            for path in folder.rglob("*"):
                path.chmod(stat.S_IWRITE)
        return _unlink_all(folder)
    # `rmtree` gives up on a folder that is locked, or very deep.
    subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
    deletion = subprocess.run(["find", folder, "-mindepth", "1", "-delete"], capture_output=True)
    return deletion.returncode == 0


def _unlink_all(folder: Path) -> bool:
    with suppress(OSError, RecursionError):
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return True
    return False


def remove(folder: Path) -> None:
    with suppress(OSError):
        empty(folder)
        folder.rmdir()
