"""What students' code may read: Python and its libraries, less any solutions among them."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import grader
import mrlib

SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/etc/alternatives", "/etc/fonts"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
    *("/dev/random", "/dev/urandom", "/dev/zero", "/proc/cpuinfo", "/proc/meminfo"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu"),
)
KIT, GRADER = (Path(package.__path__[0]).resolve() for package in (mrlib, grader))


def import_path() -> list[str]:
    """Where Python and installed libraries are; not the current folder, nor a checkout."""
    standard = [
        Path(os.__file__).parent,
        *(Path(sys.base_prefix, d) for d in ("DLLs", sys.platlibdir)),
    ]
    standard = [folder.resolve() for folder in standard]  # Homebrew's prefix is a link
    return [
        entry
        for entry in sys.path
        if (path := Path(entry)).is_absolute()
        and (
            path.name.endswith("-packages")
            or any(map(path.resolve().is_relative_to, standard))
            or (path / "psutil").is_dir()  # as after `pip install --target`
        )
    ]


def readable(protected: Sequence[Path]) -> tuple[list[str], list[str]]:
    """Paths to read with all that is below them, and folders only to list."""
    from mrlib.datasets.bundled import FILES

    prefixes = {sys.prefix, sys.base_prefix}
    own = [Path(p, part) for p in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    named = [*map(Path, SYSTEM), *own, *map(Path, import_path()), KIT, FILES]
    roots = {path.resolve() for path in named if path.exists()}
    copies = [copy for root in roots for copy in root.glob("python*/*-packages/grader")]
    copies += [Path(entry, "grader") for entry in import_path()]
    private = {path.resolve() for path in protected}
    hidden = private | {GRADER, *(copy.resolve() for copy in copies if copy.exists())}
    # Listing holds for all that is below a folder, and the names of submissions are private too.
    listed = [r for r in roots if r.is_dir() and not any(r in path.parents for path in private)]
    whole = {path for root in roots for path in _around(root, hidden)}
    return sorted(map(str, whole)), sorted(map(str, listed))


def _around(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so to leave a path out is to allow each of its neighbours."""
    if root in hidden:
        return
    below = {path for path in hidden if path.is_relative_to(root)}
    if not below:
        yield root
        return
    for child in root.iterdir():
        if not child.is_symlink():
            yield from _around(child, below)
