"""Name the cause of an error in a student's code, where Python's own message doesn't."""

import builtins
import linecache
import re
import traceback
from typing import NoReturn

from mrlib.errors import JobError
from mrlib.explain import describe, own_line
from mrlib.tutor.freezing import TooLarge
from mrlib.tutor.stopping import Stopped

UNKNOWN_KEYWORD = re.compile(r"(\w+)\(\) got an unexpected keyword argument '(\w+)'")


class _AskedForInput(Exception):
    pass


class _StartedDebugger(Exception):
    pass


ACCIDENTS: dict[type[BaseException], tuple[str, str]] = {
    Stopped: (
        "endless",
        "Your code was still running long after a right answer would have finished, so it was "
        "stopped. Look for a loop or a generator that never ends.",
    ),
    MemoryError: ("out-of-memory", "Your code ran out of memory on a small input."),
    TooLarge: ("too-much", "Your code gave far more than the answer holds."),
    RecursionError: ("endless-recursion", "A function keeps calling itself, without end."),
    SystemExit: ("exits", "Your code calls `exit`. To leave a function, use `return`."),
    _AskedForInput: (
        "asks-for-input",
        "Your code calls `input`, and nobody is there to type. Use the function's arguments.",
    ),
    _StartedDebugger: (
        "breakpoint",
        "Your code stops for the debugger, with `breakpoint()` or `set_trace()`, and nobody is "
        "there to type. Take that line out.",
    ),
}


def refuse_input(*_: object, **__: object) -> NoReturn:
    raise _AskedForInput


def refuse_debugger(*_: object, **__: object) -> NoReturn:
    raise _StartedDebugger


def cause_of(error: BaseException) -> BaseException:
    """What the student's code raised, where the engine has wrapped it."""
    while isinstance(error, JobError) and error.__cause__:
        error = error.__cause__
    return error


def explain(error: BaseException) -> tuple[str, str]:
    """The mistake's short name, if it has one, and what to tell the student."""
    cause = cause_of(error)
    if isinstance(cause, Stopped):  # no line number: where it happened to be stopped is chance
        return ACCIDENTS[Stopped]
    kind = _StartedDebugger if _is_from_debugger(cause) else type(cause)
    if kind in ACCIDENTS:
        mistake, what = ACCIDENTS[kind]
        return mistake, f"{what}\n{own_line(cause)}".rstrip()
    if advice := _renamed_parameter(cause):
        return "wrong-parameters", advice
    if advice := shadowed_builtin(cause):
        return "shadowed-builtin", f"{describe(cause)}\n{own_line(cause)}\n{advice}"
    if isinstance(error, JobError):
        return error.mistake, str(error)
    return "", f"{describe(error)}\n{own_line(error)}".rstrip()


def _is_from_debugger(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "bdb" for frame, _ in frames)


def _renamed_parameter(error: BaseException) -> str:
    found = UNKNOWN_KEYWORD.search(str(error)) if isinstance(error, TypeError) else None
    if not found or own_line(error):  # a call that the student wrote is theirs to mend
        return ""
    return (
        f"`{found[1]}` is given `{found[2]}` by name, and has no parameter of that name. "
        f"Call the parameter `{found[2]}`, as the exercise did."
    )


def shadowed_builtin(error: BaseException) -> str:
    """Advice, if the line called `len` or its like, and a variable has taken that name."""
    if not (isinstance(error, TypeError) and str(error).endswith("object is not callable")):
        return ""
    frame, number = [*traceback.walk_tb(error.__traceback__)][-1]
    code = frame.f_code
    line = linecache.getline(code.co_filename, number)
    for name in (*code.co_varnames, *code.co_freevars, *code.co_cellvars, *code.co_names):
        if line and not re.search(rf"(?<![\w.]){re.escape(name)} *\(", line):
            continue
        is_local = frame.f_locals is not frame.f_globals and name in frame.f_locals
        value = (frame.f_locals if is_local else frame.f_globals).get(name, len)
        if callable(getattr(builtins, name, None)) and f"'{type(value).__name__}'" in str(error):
            then = "" if is_local else f", then run `del {name}` in a cell, once"
            return (
                f"`{name}` is no longer Python's function here, because a variable has taken its "
                f"name. Give that variable another name{then}."
            )
    return ""
