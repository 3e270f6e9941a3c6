"""The limits that a student's process keeps on itself, since the server's meter is a tick late."""

import mmap
import sys
from contextlib import suppress

from grader.sandbox.limits import MEGABYTE, Limits
from grader.sandbox.protocol import REPLY_LIMIT

if sys.platform != "win32":
    import resource

RESERVED = 1024 * MEGABYTE  # address space that costs nothing, as for `file.read(10**9)`


def set_limits(limits: Limits, is_own_user: bool) -> None:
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
