"""The warm server: it starts a process for each request, meters it, and clears up after it.

It never loads a solution or a submission. It takes its orders as lines of JSON.
"""

import ctypes
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING, Any, NoReturn

import psutil

from grader.sandbox import protocol, scratch, surroundings, warming
from grader.sandbox.limits import Limits, keep_to
from grader.sandbox.meter import TICK, Meter, descendants
from grader.sandbox.protocol import FORKS, Ending, Folder, Order
from grader.sandbox.student import Student
from mrlib.tutor.running import compiled
from mrlib.tutor.table import Task

if TYPE_CHECKING:
    from grader.sandbox.confinement import Confinement

PARENT_DEATH_SIGNAL, CHILD_SUBREAPER = 1, 36
ALWAYS_LOADED = (
    *("array", "heapq", "statistics", "string", "bdb", "asyncio"),
    *("mrlib.datasets", "mrlib.tracing", "mrlib.tutor.practice"),
)
STATUSES = {
    protocol.OUT_OF_MEMORY: "memory",
    protocol.TOO_MUCH: "too-much",
    protocol.OUR_FAULT: "fault",
    protocol.DISK_FULL: "disk",
}
KILLED = (-9, 256 - 9)  # as by the kernel, when memory runs out
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: 0


class Server:
    def __init__(self, folder: Folder, setting: dict[str, Any]) -> None:
        self._folder, self._setting = folder, setting
        self._limits = Limits(**setting["limits"])
        self._grader = psutil.Process(setting["grader"])
        self._tasks: list[Task] = []
        self._confinement: Confinement | None = None
        if setting["readable"]:
            from grader.sandbox import confinement

            whole, listed = setting["readable"]
            self._confinement = confinement.Confinement(folder, whole, listed, setting["user"])
        _prctl(CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become ours, so none is lost from sight
        self._shell = surroundings.prepare(folder.profile)
        self._loaded: set[str] = set()
        self._preload(ALWAYS_LOADED)
        warming.warm_up()

    def learn(self, tasks: list[Any]) -> None:
        self._tasks = list(map(Task.from_json, tasks))
        for task in self._tasks:  # once, and not in each student's process
            compiled(task.setup, "exec")
            for case in task.cases:
                for source in (task.rules[case.rule].call, *case.inputs.values()):
                    compiled(source)
        (self._folder.path / "tasks").write_text(
            json.dumps([self._setting["limits"], tasks]), encoding="ascii"
        )

    def run(self, order: Order) -> Ending:
        meter = Meter(self._folder, order, self._limits)
        self._preload(order.preload)  # even with no fork: the meter allows for our own size
        if FORKS:
            gc.freeze()  # or a collection in the child would copy every page
            status = self._fork(meter)
        else:
            status = self._spawn(meter, order.preload)
        reason = STATUSES.get(status, "exit" if 0 <= status < 192 else "crash")
        if not meter.exceeded:
            meter.position = self._folder.position()
        starved = status in KILLED and not meter.exceeded
        starved |= meter.starved or meter.is_disk_low()
        return Ending(meter.exceeded or reason, *meter.position[:2], meter.crowded, starved)

    def _preload(self, modules: Iterable[str]) -> None:
        if new := [module for module in modules if module not in self._loaded]:
            self._loaded.update(new)
            surroundings.load(new)
            with suppress(OSError, psutil.Error):
                warming.gather_pages()

    def _fork(self, meter: Meter) -> int:
        lifeline, far_end = socket.socketpair()
        if not (child := os.fork()):
            lifeline.close()
            self._become_student(far_end)
        far_end.close()
        listeners: list[int] = []
        try:
            greeting, listeners, _, _ = socket.recv_fds(lifeline, 500, 1)
            if greeting != b"ready":
                raise OSError(greeting.decode() or "a new process died at once")
            self._watch(child, meter, lifeline, listeners)
        finally:
            status = _end(child, strays=not listeners)
            for descriptor in (lifeline.detach(), *listeners):
                os.close(descriptor)
        return status

    def _become_student(self, lifeline: socket.socket) -> NoReturn:
        try:
            try:
                os.setpgid(0, 0)
                for descriptor in self._setting["orders"]:
                    os.close(descriptor)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                _prctl(PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
                student = Student(self._folder, self._shell, self._tasks, self._limits)
                keep_to(self._limits, is_own_user=bool(self._setting["user"]))
                listener = self._confinement.enter() if self._confinement else None
            except Exception as error:
                lifeline.send(str(error).encode())
                raise
            socket.send_fds(lifeline, [b"ready"], [] if listener is None else [listener])
            if listener is not None:
                os.close(listener)
            student.run()
        finally:
            os._exit(1)

    def _watch(self, child: int, meter: Meter, lifeline: socket.socket, asks: list[int]) -> None:
        """Until it ends, which closes the lifeline, or goes over a limit."""
        events = select.poll()
        for descriptor in (lifeline.fileno(), *asks):
            events.register(descriptor, select.POLLIN)
        next_tick = monotonic() + TICK
        while not meter.exceeded:
            for descriptor, event in events.poll(max(0, next_tick - monotonic()) * 1000):
                if descriptor not in asks or event != select.POLLIN:
                    return
                assert self._confinement and self._confinement.filter
                self._confinement.filter.answer(descriptor, child, meter.may_start)
            if monotonic() >= next_tick:
                if psutil.Process(child).status() == psutil.STATUS_ZOMBIE:
                    return
                self._tick(meter)
                next_tick = monotonic() + TICK

    def _spawn(self, meter: Meter, preload: list[str]) -> int:
        program = f"import sys; sys.path[:] = {self._setting['path']!a}; "
        program += "import grader.sandbox.student as student; student.spawned()"
        child = subprocess.Popen(
            [sys.executable, "-s", "-c", program, self._folder.path, *preload],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            while child.poll() is None and not meter.exceeded:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(TICK)
                self._tick(meter)
        finally:
            killed = _kill_descendants()
            if sys.platform == "win32":  # their files can't be removed until they have gone
                psutil.wait_procs(killed, 5)
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
        return child.wait()

    def _tick(self, meter: Meter) -> None:
        orphaned = not self._grader.is_running() or self._grader.status() == psutil.STATUS_ZOMBIE
        if orphaned or not self._folder.request.exists():  # the grader withdraws it to stop us
            raise SystemExit
        meter.tick()


def _end(child: int, strays: bool) -> int:
    """Kill and reap all that is left. Only the filter keeps processes from leaving the group."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG if strays else 0)[0]:
                _kill_descendants()
    return status


def _kill_descendants() -> list[psutil.Process]:
    for process in (processes := descendants()):
        with suppress(psutil.Error):
            process.kill()
    return processes


def serve() -> None:
    folder = Folder(sys.argv[1])
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    for stream, mode in enumerate((os.O_RDONLY, os.O_WRONLY, os.O_WRONLY)):
        os.dup2(null := os.open(os.devnull, mode), stream)
        os.close(null)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        setting = json.loads(orders.readline()) | {"orders": [orders.fileno(), answers.fileno()]}
        server = Server(folder, setting)
        sys.path[:] = setting["student_path"]
        server.learn(json.loads(orders.readline()))
        for line in orders:
            answers.write(json.dumps(server.run(Order(*json.loads(line)))).encode() + b"\n")
    except Exception as error:
        with suppress(OSError):
            answers.write(json.dumps(str(error) or repr(error)).encode() + b"\n")
    finally:
        scratch.remove(folder.path)
        os._exit(0)
