"""Stop a check's case that runs for ever. It needs no thread, signal or child process."""

import gc
import sys
from collections.abc import Callable
from dis import opmap
from time import monotonic, process_time
from types import FrameType
from typing import Any

from mrlib.explain import in_library

CPU_SECONDS = 0.6  # for one case; a right answer takes a hundredth of that
GRACE = 0.2  # before the stop may fall in the engine or a library, which may be tidying up
WAIT_SECONDS = 10.0
SLEEP_SECONDS = 1.2  # in its place, for code that calls `sleep`, where load is not the likely cause
NEVER_STOPPED = ("mrlib.tutor.", "copy", "contextlib")  # they put the notebook back as it was
CHECK_FILE = "<mrlib check>"  # an exercise's own calls and set-up, which may have to tidy up too
SPINS = bytes([opmap["JUMP_BACKWARD"], 1])  # `while True: pass`, where Python 3.11 sees no lines


class Stopped(BaseException):
    """Not an Exception, so that the `except Exception` in an endless loop lets it by."""


def within_time(function: Callable[[], Any]) -> Any:
    """Call `function`, looking at the clock at each line that it runs."""
    before, was_collecting = sys.gettrace(), gc.isenabled()
    gc.disable()  # in a full kernel one collection can use up the time, and it runs others' code
    clock = _Clock()
    try:
        sys.settrace(clock.on_call)
        return function()
    finally:
        clock.is_running = False
        sys.settrace(before)
        if was_collecting:
            gc.enable()


class _Clock:
    def __init__(self) -> None:
        self.is_running = True
        self._cpu, self._wall = process_time(), monotonic()
        self._earliest = self._wall + CPU_SECONDS
        self._patience = WAIT_SECONDS
        self._import_began: tuple[float, float] | None = None

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if self._import_began:
            return None
        if frame.f_code.co_name == "_find_and_load":  # a first `import pandas` is not endless
            self._import_began = process_time(), monotonic()
            return self._on_import
        if str(frame.f_globals.get("__name__")).startswith(NEVER_STOPPED):
            return None
        if "sleep" in frame.f_code.co_names and _is_students(frame):
            self._patience = SLEEP_SECONDS
        if SPINS in frame.f_code.co_code:
            frame.f_trace_opcodes = True
        return self.on_line

    def _on_import(self, _frame: FrameType, event: str, _argument: Any) -> None:
        if event == "return" and self._import_began:
            self._cpu += process_time() - self._import_began[0]
            self._wall += monotonic() - self._import_began[1]
            self._import_began = None

    def on_line(self, frame: FrameType, event: str, _argument: Any) -> None:
        if monotonic() > self._earliest and event in ("line", "opcode") and self._is_up(frame):
            frame.f_trace = _Rearm(self, frame)
            raise Stopped

    def _is_up(self, frame: FrameType) -> bool:
        spent, waited = process_time() - self._cpu, monotonic() - self._wall
        if spent < CPU_SECONDS and waited < self._patience:  # the machine is only busy
            self._earliest = monotonic() + min(CPU_SECONDS - spent, self._patience - waited)
            return False
        if _is_students(frame):
            return self.is_running
        if spent < CPU_SECONDS + GRACE:
            return False
        self._cpu += GRACE / 2  # time for the `finally` blocks that this stop will pass through
        return self.is_running


def _is_students(frame: FrameType) -> bool:
    in_kit = str(frame.f_globals.get("__name__")).partition(".")[0] == "mrlib"
    filename = frame.f_code.co_filename
    return not (in_kit or filename == CHECK_FILE or in_library(filename))


class _Rearm:
    """Python stops tracing when a tracer raises, so a bare `except:` would end all watching.

    It also drops the frame's tracer at that moment. This stands there, to start again as it goes.
    """

    def __init__(self, clock: _Clock, frame: FrameType) -> None:
        self._clock, self._frame = clock, frame

    def __call__(self, *_: Any) -> None:
        pass

    def __del__(self) -> None:
        if self._clock.is_running:
            sys.settrace(self._clock.on_call)
            self._frame.f_trace = self._clock.on_line
