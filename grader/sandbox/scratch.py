"""Remove what students' code has left in a folder."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path


def empty(folder: Path) -> bool:
    """Whether it worked. The folder itself stays, since Landlock's rule is bound to it."""
    with suppress(OSError, RecursionError):
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return True
    if os.name != "posix":
        return False
    # `rmtree` gives up on a folder that is locked, or very deep.
    subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
    deletion = subprocess.run(["find", folder, "-mindepth", "1", "-delete"], capture_output=True)
    return deletion.returncode == 0


def remove(folder: Path) -> None:
    with suppress(OSError):
        empty(folder)
        folder.rmdir()
