"""The notebook that mrlib is running in, if any, and the tutor's way into the jobs run there."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

guard: Callable[..., AbstractContextManager[Any]] | None = None  # the tutor sets it, in a kernel


def notebook_shell() -> Any:
    """IPython's shell if we are running in one, else None."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def in_kernel() -> bool:
    """Whether a notebook is in front of that shell. A terminal's has none, nor has the grader's."""
    return hasattr(notebook_shell(), "kernel")


def guarded(*functions: Any) -> AbstractContextManager[Any]:
    """While open, an endless loop is stopped in any of these that is an exercise of a lesson."""
    return guard(*functions) if guard else nullcontext()
