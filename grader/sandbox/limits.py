"""What one piece of a submission may use, and the part of that which a process keeps on itself."""

import mmap
import sys
from contextlib import suppress
from dataclasses import dataclass

if sys.platform != "win32":
    import resource

MEGABYTE = 2**20
REPLY_LIMIT = 4_000_000  # bytes for one exercise
RESERVED = 1024 * MEGABYTE  # address space that costs nothing, as for `file.read(10**9)`


@dataclass(frozen=True)
class Limits:
    """Seconds count while the code computes or sleeps, and not while it waits for a free core."""

    cell_seconds: float = 20  # for a statement of a cell
    scratch_seconds: float = 2  # at first, for one that no answer can be seen to depend on
    notebook_seconds: float = 60  # for all cells together; at least twice `cell_seconds`
    case_seconds: float = 2  # twice what `mr.check` allows
    exercise_seconds: float = 20  # for all its cases together
    memory_mb: int = 512  # for the cells, and as much again for each exercise
    output_mb: int = 50  # printed, or written to files
    processes: int = 32  # and threads, alive at once

    @property
    def disk_room(self) -> int:
        """With fewer bytes free than this, a failure may be the disk's."""
        return (min(self.output_mb, Limits.output_mb) + 10) * MEGABYTE


def keep_to(limits: Limits, is_own_user: bool) -> None:
    """Have the kernel hold this process to them, since the server's meter is a tick late."""
    if sys.platform == "win32":
        return
    longest = max(limits.cell_seconds, limits.exercise_seconds)
    values = {
        resource.RLIMIT_CORE: 0,
        # Reached only if the server itself has been killed.
        resource.RLIMIT_CPU: limits.notebook_seconds + 50 * longest,
        resource.RLIMIT_FSIZE: max(limits.output_mb * MEGABYTE, 4 * REPLY_LIMIT),
    }
    if is_own_user:  # this limit counts all that a user runs
        values[resource.RLIMIT_NPROC] = 2 * limits.processes
    with suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as sizes:  # noqa: PTH123
        used = int(sizes.read().split()[0]) * mmap.PAGESIZE
        values[resource.RLIMIT_AS] = used + 2 * limits.memory_mb * MEGABYTE + RESERVED
    for kind, value in values.items():
        with suppress(OSError, ValueError):  # it is lower already
            resource.setrlimit(kind, (int(value), int(value)))


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return 0
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MEGABYTE
