"""What one piece of a submission may use, and the part of that which a process keeps on itself."""

import ctypes
import mmap
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass

import psutil

if sys.platform != "win32":
    import resource

MEGABYTE = 2**20
REPLY_LIMIT = 4_000_000  # bytes for one exercise
RESERVED = 1024 * MEGABYTE  # address space that costs nothing, as for `file.read(10**9)`
# Windows' JOB_OBJECT_LIMIT_ flags, and the number of JobObjectExtendedLimitInformation.
PROCESS_TIME, PROCESS_MEMORY, NO_CRASH_DIALOG, KILL_ON_CLOSE = 0x2, 0x100, 0x400, 0x2000
EXTENDED_LIMITS = 9


@dataclass(frozen=True)
class Limits:
    """Seconds count while the code computes or sleeps, and not while it waits for a free core."""

    cell_seconds: float = 20  # for a statement of a cell
    scratch_seconds: float = 2  # at first, for one that no answer can be seen to depend on
    notebook_seconds: float = 60  # for all cells together; at least twice `cell_seconds`
    case_seconds: float = 2  # over three times what `mr.check` allows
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
    # These seconds are reached only if the server itself has been killed.
    seconds = limits.notebook_seconds + 50 * max(limits.cell_seconds, limits.exercise_seconds)
    room = 2 * limits.memory_mb * MEGABYTE + RESERVED
    if sys.platform == "win32":
        return _join_a_job(seconds, psutil.Process().memory_info().vms + room)
    values = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_FSIZE: max(limits.output_mb * MEGABYTE, 4 * REPLY_LIMIT),
    }
    if is_own_user:  # this limit counts all that a user runs
        values[resource.RLIMIT_NPROC] = 2 * limits.processes
    with suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as sizes:  # noqa: PTH123
        used = int(sizes.read().split()[0]) * mmap.PAGESIZE
        values[resource.RLIMIT_AS] = used + room
    for kind, value in values.items():
        with suppress(OSError, ValueError):  # it is lower already
            resource.setrlimit(kind, (int(value), int(value)))


if sys.platform == "win32":

    def _join_a_job(seconds: float, memory: int) -> None:
        """Windows ends all in a job when it closes, and only this process has it open."""
        flags = PROCESS_TIME | PROCESS_MEMORY | NO_CRASH_DIALOG | KILL_ON_CLOSE
        basic = (int(seconds * 10**7), 0, flags, 0, 0, 0, 0, 0, 0)
        extended = struct.pack("qqINNINII6Q4N", *basic, *[0] * 6, memory, 0, 0, 0)
        kernel, this_process = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.c_void_p(-1)
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        if not (
            kernel.SetInformationJobObject(job, EXTENDED_LIMITS, extended, len(extended))
            and kernel.AssignProcessToJobObject(job, this_process)
        ):
            raise ctypes.WinError(ctypes.get_last_error())


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / MEGABYTE
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MEGABYTE
