"""Stop a check's case that runs for ever. It needs no thread, signal or child process."""

import gc
import sys
from collections.abc import Callable
from sys import monitoring
from threading import get_ident
from time import monotonic, process_time
from types import CodeType, FrameType
from typing import Any

from mrlib.explain import in_library

CPU_SECONDS = 0.6  # for one case; a right answer takes a hundredth of that
GRACE = 0.2  # before the stop may fall in the engine or a library, which may be tidying up
WAIT_SECONDS = 10.0
SLEEP_SECONDS = 1.2  # in its place, for code that calls `sleep`, where load is not the likely cause
NEVER_STOPPED = ("mrlib.tutor.", "copy", "contextlib")  # they put the notebook back as it was
CHECK_FILE = "<mrlib check>"  # an exercise's own calls and set-up, which may have to tidy up too
IMPORTS = "_find_and_load"  # a first `import pandas` is not endless
TOOL = 4  # a number that Python doesn't keep for debuggers or profilers


class Stopped(BaseException):
    """Not an Exception, so that the `except Exception` in an endless loop lets it by."""


def within_time(function: Callable[[], Any]) -> Any:
    """Call `function`, looking at the clock at each call, return and turn of a loop."""
    if monitoring.get_tool(TOOL):  # a check within a check is on the outer one's clock
        return function()
    clock, events, was_collecting = _Clock(), monitoring.events, gc.isenabled()
    callbacks: dict[int, Callable[..., Any]] = {
        events.PY_START: clock.on_call,
        events.JUMP: clock.on_step,
        events.LINE: clock.on_step,
        events.PY_RETURN: clock.on_return,
        events.PY_UNWIND: clock.on_unwind,
    }
    monitoring.use_tool_id(TOOL, __name__)
    try:
        gc.disable()  # in a full kernel a collection can use up the time, and it runs others' code
        for event, callback in callbacks.items():
            monitoring.register_callback(TOOL, event, callback)
        monitoring.set_events(TOOL, sum(callbacks) - events.LINE)
        return function()
    finally:
        monitoring.set_events(TOOL, events.NO_EVENTS)
        monitoring.free_tool_id(TOOL)
        if was_collecting:
            gc.enable()


class _Clock:
    def __init__(self) -> None:
        self._thread = get_ident()  # the kernel's other threads are heard too
        self._cpu, self._wall = process_time(), monotonic()
        self._earliest = self._wall + CPU_SECONDS
        self._patience = WAIT_SECONDS
        self._import: tuple[FrameType, float, float] | None = None

    def on_call(self, code: CodeType, _offset: int) -> None:
        if code.co_name == IMPORTS and not self._import and get_ident() == self._thread:
            self._import = sys._getframe(1), process_time(), monotonic()
        if "sleep" in code.co_names and _is_students(sys._getframe(1)):
            self._patience = SLEEP_SECONDS
        if monotonic() > self._earliest:
            self._look(sys._getframe(1))

    def on_step(self, *_: Any) -> None:
        if monotonic() > self._earliest:
            self._look(sys._getframe(1))

    def on_return(self, _code: CodeType, _offset: int, _value: Any) -> None:
        if self._import:
            self._leave(sys._getframe(1))
        elif monotonic() > self._earliest:
            self._look(sys._getframe(1))

    def on_unwind(self, _code: CodeType, _offset: int, _error: BaseException) -> None:
        self._leave(sys._getframe(1))

    def _leave(self, frame: FrameType) -> None:
        if self._import and self._import[0] is frame:
            self._cpu += process_time() - self._import[1]
            self._wall += monotonic() - self._import[2]
            self._import = None

    def _look(self, frame: FrameType) -> None:
        is_spared = str(frame.f_globals.get("__name__")).startswith(NEVER_STOPPED)
        if not (is_spared or self._import) and get_ident() == self._thread and self._is_up(frame):
            # From now on at each line too, so that a stop falls inside a bare `except:`.
            monitoring.set_events(TOOL, monitoring.get_events(TOOL) | monitoring.events.LINE)
            raise Stopped

    def _is_up(self, frame: FrameType) -> bool:
        spent, waited = process_time() - self._cpu, monotonic() - self._wall
        if spent < CPU_SECONDS and waited < self._patience:  # the machine is only busy
            self._earliest = monotonic() + min(CPU_SECONDS - spent, self._patience - waited)
            return False
        if _is_students(frame):
            return True
        if spent < CPU_SECONDS + GRACE:
            return False
        self._cpu += GRACE / 2  # time for the `finally` blocks that this stop will pass through
        return True


def _is_students(frame: FrameType) -> bool:
    in_kit = str(frame.f_globals.get("__name__")).partition(".")[0] == "mrlib"
    filename = frame.f_code.co_filename
    return not (in_kit or filename == CHECK_FILE or in_library(filename))
