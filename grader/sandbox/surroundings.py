"""What a notebook finds around it in the grader, where that differs from a student's computer."""

import builtins
import multiprocessing.context
import multiprocessing.pool
import os
import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import mrlib
from grader.notebook.shell import Shell
from grader.sandbox.protocol import FORKS

CORES = 2  # as the code is told, so that a pool's default size is within the limits anywhere
ASKS_IF_ON_COLAB = re.compile(r"try:\s*(import|from) google\.colab|['\"]google\.colab['\"]")


class Anything(ModuleType):
    """Has every attribute, and does nothing when it is called."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> Any:
        return self


class _ThreadLocks(multiprocessing.context.SpawnContext):
    """`ThreadPool` takes locks that are meant for processes, and live in /dev/shm."""

    def Lock(self) -> Any:
        return threading.Lock()


def _start_thread_pool(
    self: Any, processes: int | None = None, initializer: Any = None, initargs: Any = ()
) -> None:
    multiprocessing.pool.Pool.__init__(self, processes, initializer, initargs, None, _ThreadLocks())


def prepare(profile: Path) -> Shell:
    """Make this process a notebook's kernel."""
    shell = Shell.instance(ipython_dir=str(profile))
    sys.modules["__main__"] = shell.user_module
    shell.run_statements("pass", "", 1, lambda _: True)  # much of IPython loads on first use
    vars(builtins)["get_ipython"] = shell.get_ipython
    # Grading is the check. Running it in the cells too would only repeat each accident there.
    vars(mrlib)["check"] = Anything("check")
    vars(os).update((name, lambda: CORES) for name in dir(os) if name.endswith("cpu_count"))
    multiprocessing.pool.ThreadPool.__init__ = _start_thread_pool  # type: ignore[method-assign]
    if FORKS:  # as on Colab, where a pool's workers know the notebook's functions
        default = vars(multiprocessing.context)["_default_context"]
        default._default_context = multiprocessing.get_context("fork")  # it can still be set
    return shell


def load(modules: Iterable[str]) -> None:
    """Ahead of the student's code, so that they take none of its time or memory."""
    for module in modules:
        with suppress(Exception):
            import_module(module)


def pretend_colab(code: str) -> None:
    """Unless the code asks where it is, and so has another way that fits here."""
    if "colab" not in code or ASKS_IF_ON_COLAB.search(code):
        return
    for name in (
        "",
        ".auth",
        ".data_table",
        ".drive",
        ".files",
        ".output",
        ".patches",
        ".userdata",
    ):
        sys.modules[f"google.colab{name}"] = Anything(name)
    vars(sys.modules.setdefault("google", ModuleType("google")))["colab"] = Anything("colab")
