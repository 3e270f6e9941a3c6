"""Watch a student's processes from outside, where nothing that they do can turn the limits off."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from grader.sandbox.limits import MEGABYTE, Limits
from grader.sandbox.protocol import Folder, Order

TICK = 0.1  # seconds between readings
GONE = psutil.Error, FileNotFoundError  # psutil may raise the second, as a process ends


class Reading(NamedTuple):
    seconds: float
    written: int


class Meter:
    """Time is CPU time plus time asleep. Waiting for a core is neither, so load can't add to it."""

    def __init__(self, folder: Folder, order: Order, limits: Limits) -> None:
        self._folder, self._order, self._limits = folder, order, limits
        self._seen: dict[int, Reading] = {}
        self._total = self._step_began = self._call_began = Reading(0.0, 0)
        self._started = 0
        self.position = (0, 0, 0)
        self.crowded = self.starved = False
        self.exceeded = ""

    def may_start(self) -> bool:
        """Whether there is room for one more thread or process."""
        self._started += 1
        position = self._folder.position()
        self.crowded |= position[0] <= len(self._order.allowances)
        if self._started > self._limits.processes:  # until then, no need to count the living
            self._count(descendants())
        if self.exceeded:
            self.position = position
        return not self.exceeded

    def tick(self) -> None:
        processes = descendants()
        self._add_up(processes)
        position = max(self.position, self._folder.position())
        if position[0] != self.position[0]:
            self._step_began = self._total
        if position != self.position:
            self._call_began, self.position = self._total, position
        self._count(processes)
        self.starved |= self.is_disk_low()
        self.exceeded = self.exceeded or self._overrun(processes)

    def is_disk_low(self) -> bool:
        return shutil.disk_usage(self._folder.path).free < self._limits.disk_room

    def _overrun(self, processes: list[psutil.Process]) -> str:
        limits, allowances, (step, call, _) = self._limits, self._order.allowances, self.position
        room = limits.memory_mb * MEGABYTE * (2 if step > len(allowances) else 1)
        if _is_over(processes, psutil.Process().memory_info().rss + room):
            return "memory"
        if self._total.written - self._step_began.written > limits.output_mb * MEGABYTE:
            return "output"
        spent = self._total.seconds - self._step_began.seconds
        if step > len(allowances):
            on_call = self._total.seconds - self._call_began.seconds
            slow = spent > limits.exercise_seconds or (call and on_call > limits.case_seconds)
            return "time" if slow or step > len(allowances) + self._order.exercises else ""
        if step and spent > allowances[step - 1]:
            return "time"
        in_all = max(limits.notebook_seconds, 2 * limits.cell_seconds)
        return "total" if self._total.seconds > in_all else ""

    def _add_up(self, processes: list[psutil.Process]) -> None:
        seconds, written = 0.0, 0
        for process in processes:
            with suppress(*GONE):
                before = self._seen.get(process.pid, Reading(0.0, 0))
                now = Reading(sum(process.cpu_times()[:2]), _written(process))
                seconds += max(0.0, now.seconds - before.seconds)
                written += max(0, now.written - before.written)
                self._seen[process.pid] = now
        seconds = max(seconds, TICK * _idleness(processes))
        self._total = Reading(self._total.seconds + seconds, self._total.written + written)

    def _count(self, processes: list[psutil.Process]) -> None:
        alive = _sum(processes, psutil.Process.num_threads)
        self.crowded |= alive > 1 and self.position[0] <= len(self._order.allowances)
        # Other systems start threads of their own in each process.
        if (alive if psutil.LINUX else len(processes)) > self._limits.processes:
            self.exceeded = "processes"


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def _idleness(processes: list[psutil.Process]) -> float:
    """1 if all are asleep, and 0 if any wants a core. A busy disk is mostly not their doing."""
    if not psutil.LINUX:  # other systems call every process running, so go by the clock
        return 0.2
    states: set[str] = set()
    for process in processes:
        with suppress(*GONE):
            states.update(psutil.Process(thread.id).status() for thread in process.threads())
    return 0 if psutil.STATUS_RUNNING in states else 0.05 if "disk-sleep" in states else 1


def _written(process: psutil.Process) -> int:
    with suppress(psutil.AccessDenied, AttributeError, ValueError):  # as on macOS and gVisor
        counters = process.io_counters()
        return counters.write_bytes if psutil.WINDOWS else counters.write_chars
    return 0


def _is_over(processes: list[psutil.Process], limit: int) -> bool:
    """The quick sum counts shared pages many times, so the slow one has the last word."""
    if _sum(processes, lambda process: process.memory_info().rss) <= limit:
        return False
    return _sum(processes, _own_memory) > limit


def _own_memory(process: psutil.Process) -> int:
    resident = process.memory_info().rss
    if not psutil.LINUX:
        return resident
    with suppress(psutil.AccessDenied):
        if (full := process.memory_full_info()).pss < full.rss:
            return full.pss
    # gVisor doesn't say what is shared, nor does Linux of another user. A fork may share it all.
    parent = psutil.Process(process.ppid())
    if parent != psutil.Process() and parent.cmdline() == process.cmdline():
        return max(0, resident - parent.memory_info().rss)
    return resident


def _sum(processes: list[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(*GONE):
            total += measure(process)
    return total
