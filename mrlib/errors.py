"""The errors that students see, and the small helpers that word them."""

import re
import reprlib
import sys
from collections.abc import Callable
from functools import partial
from types import CodeType, MethodType
from typing import Any


class JobError(Exception):
    """A job could not run. The message says where, why, and what to do next."""

    def __init__(self, message: str, mistake: str = "") -> None:
        super().__init__(message)
        self.mistake = mistake  # a short name for it, if it is one that the kit knows
        self.trace: Any = None  # from `mr.trace`: the run up to the failure
        self._drawn = False
        # Where it failed: the phase, a class's `__init__` or `close`, and the key's position.
        self.phase, self.method = "", ""
        self.position: int | None = None

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback through the engine."""
        if self.trace is not None and not self._drawn:  # IPython asks twice
            from IPython.display import display

            self._drawn = True
            display(self.trace)
        return [f"\x1b[1;31mJobError\x1b[0m: {self}"]


class Fault(Exception):
    """A broken rule, raised by code that doesn't know which record or key it is working on."""

    def __init__(self, mistake: str, what: str, advice: str) -> None:
        super().__init__(mistake, what, advice)
        self.mistake, self.what, self.advice = mistake, what, advice

    def __str__(self) -> str:
        return f"{self.what} {self.advice}"


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring, self.maxother = 70, sys.maxsize
        self.maxlist = self.maxtuple = 8
        self.maxlevel = 4

    def repr_instance(self, value: Any, level: int) -> str:
        return shorten(without_addresses(super().repr_instance(value, level)), 70)


def brief(value: Any) -> str:
    """A repr that fits on a line, and is the same in every run."""
    return shorten(_Brief().repr(value), 200)


def shorten(text: str, room: int) -> str:
    """The text, or as much of its start as leaves room for three dots.

    >>> shorten("to be or not to be", 11)
    'to be or...'
    """
    return text if len(text) <= room else text[: room - 3] + "..."


def without_addresses(text: str) -> str:
    """Drop the memory addresses from reprs, since they differ from run to run.

    >>> without_addresses(repr(object()))
    '<object object>'
    """
    return re.sub(r" at 0x[0-9a-fA-F]+| id='\d+'(?=>)", "", text)


def unwrap(function: Any) -> Any:
    """The user's own function, from inside any `partial` or wrapper of the kit's."""
    while hasattr(function, "func") and not isinstance(function, type):
        is_wrapper = isinstance(function, partial) and in_kit(function.func) and function.args
        function = function.args[0] if is_wrapper else function.func
    return function


def in_kit(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("mrlib.")


def code_of(function: Callable[..., Any]) -> CodeType | None:
    return getattr(unwrap(function), "__code__", None)


def name_of(function: Callable[..., Any]) -> str:
    own = unwrap(function)
    name = getattr(own, "__name__", type(function).__name__)
    return f"{type(own.__self__).__name__}.{name}" if isinstance(own, MethodType) else name
