"""In a student's process: whether an error is about something that this machine doesn't give."""

import errno
import re
import socket
import sys
import traceback
from collections.abc import Iterator

from grader.sandbox.protocol import Obstacle
from mrlib.errors import JobError
from mrlib.explain import in_library

SPARK = ("pyspark", "py4j", "mrlib.backends.spark")
NO_SUCH_NAME = re.compile(r"cannot import name '(\w+)'")
NO_SCRIPT = re.compile(r"File `'(.+)'` not found")  # from `%run`
NO_NETWORK = (errno.ENETUNREACH, errno.EHOSTUNREACH)


def obstacle_in(error: BaseException) -> Obstacle | None:
    """A missing name counts too, since a statement that met an obstacle may have left it unset."""
    return next(filter(None, map(_obstacle, _chain(error))), None)


def _chain(error: BaseException) -> Iterator[BaseException]:
    """It and its causes. An error that the student's own `except` dealt with is not one."""
    for _ in range(10):
        yield error
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        is_passed_on = frames and in_library(frames[-1].f_code.co_filename)
        if (cause := error.__cause__ or (error.__context__ if is_passed_on else None)) is None:
            return
        error = cause


def _obstacle(error: BaseException) -> Obstacle | None:
    frames = traceback.walk_tb(error.__traceback__)
    modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _module(error.name)
    if modules and modules[-1].startswith(SPARK[-1]):
        return Obstacle("spark", "")
    if isinstance(error, JobError) and not error.__cause__:
        return _from_child(str(error))
    if isinstance(error, OSError):
        return _from_system(error, modules)
    if isinstance(error, NameError) and error.name:
        return Obstacle("name", error.name)
    if isinstance(error, AttributeError) and error.name:
        return Obstacle("attribute", error.name)
    if isinstance(error, ImportError) and (found := NO_SUCH_NAME.match(str(error))):
        return Obstacle("attribute", found[1])
    if type(error) is Exception and (found := NO_SCRIPT.match(str(error))):
        return Obstacle("file", found[1])
    return None


def _from_child(message: str) -> Obstacle | None:
    """Of a script's error, or a worker's, only the words come back."""
    if found := re.search(r"ModuleNotFoundError: No module named '([\w.]+)'", message):
        return _module(found[1])
    if found := re.search(r"FileNotFoundError: \[Errno 2\][^:\n]*: '(.+)'", message):
        return Obstacle("file", found[1])
    return None


def _module(name: str) -> Obstacle | None:
    """A package that is installed has all its parts, unless others share its name, as `google`."""
    package = sys.modules.get(name.partition(".")[0]) if "." in name else None
    if package and in_library(getattr(package, "__file__", None) or ""):
        return None
    if package and package.__name__ in ("mrlib", *sys.stdlib_module_names):
        return None
    return Obstacle("module", name)


def _from_system(error: OSError, modules: list[str]) -> Obstacle | None:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Obstacle("disk", "")
    if any(module.startswith(SPARK) for module in modules):
        return Obstacle("spark", "")
    if isinstance(error, FileNotFoundError):
        return Obstacle("file", str(error.filename or str(error).removesuffix(" not found.")))
    is_refused = isinstance(error, PermissionError)
    if isinstance(error, socket.gaierror) or error.errno in NO_NETWORK:
        return Obstacle("network", "")
    if is_refused and modules[-1:] == ["socket"]:
        return Obstacle("network", "")
    if is_refused and any(module.startswith("multiprocessing") for module in modules):
        return Obstacle("processes", "")
    return Obstacle("refusal", str(error.filename or "")) if is_refused else None
