"""Separation by user, for a container that is thrown away, and whose kernel may lack Landlock."""

import os
import sys
from pathlib import Path

from grader.sandbox.paths import GRADER

FIRST_USER = 64_123  # this id and the next few own nothing, and rootless Podman has them


def shut_out_students(private: Path) -> int | None:
    """Close a folder, and the installed grader, to all but root. Gives the `Examiner`'s `user`."""
    if sys.platform != "linux" or os.geteuid():
        return None
    private.chmod(0o700)
    if GRADER.is_relative_to(Path(sys.prefix).resolve()):
        GRADER.chmod(0o700)
    return FIRST_USER
