"""Whether running some functions can leave anything behind for the next exercise to find.

Most answers plainly can't, and so need no process of their own, which costs more than their cases.
"""

import re
from collections.abc import Iterable
from enum import Enum
from functools import partial
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any

CONSTANTS = {bool, bytes, complex, float, int, range, str, type(None), re.Pattern}
LIBRARIES = {
    *("_bisect", "_functools", "_heapq", "_operator", "bisect", "collections", "fractions"),
    *("functools", "heapq", "itertools", "math", "mrlib", "numpy", "operator", "re"),
    *("statistics", "string", "typing", "zlib"),
}
WRITES = bytes(
    opmap[name]
    for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME")
)
WAYS_OUT = {
    *("delattr", "eval", "exec", "getattr", "globals", "open", "setattr", "vars", "get_ipython"),
    *("seterr", "set_printoptions", "save", "savetxt", "tofile", "sys", "os"),
}


def leave_no_trace(functions: Iterable[Any], namespace: dict[str, Any]) -> bool:
    """True only if all that they can reach is constant, or a library without settings."""
    waiting, seen = list(functions), {}
    while waiting:
        value = waiting.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            parts = _parts(value, namespace)
            if parts is None:
                return False
            waiting += parts
    return True


def _parts(value: Any, namespace: dict[str, Any]) -> Iterable[Any] | None:
    """What it leads to, or None if it may change."""
    kind = type(value)
    if kind in CONSTANTS:
        return ()
    if kind in (tuple, frozenset):
        return value
    if kind is partial:
        return value.func, value.args, *value.keywords.values()
    if kind is CodeType:
        return _reached_by(value, namespace)
    if kind is FunctionType and value.__globals__ is namespace:
        defaults = value.__defaults__, *(value.__kwdefaults__ or {}).values()
        return None if value.__closure__ or vars(value) else (value.__code__, *defaults)
    if kind is ModuleType:
        return () if value.__name__.partition(".")[0] in LIBRARIES else None
    if kind in (FunctionType, type(len), type, type(Enum)):
        return () if str(value.__module__).partition(".")[0] in LIBRARIES else None
    return None


def _reached_by(code: CodeType, namespace: dict[str, Any]) -> list[Any] | None:
    operations, names = code.co_code[::2], code.co_names
    if any(write in operations for write in WRITES):
        return None
    if any(name in WAYS_OUT or (name.startswith("_") and name.endswith("__")) for name in names):
        return None
    inner = [constant for constant in code.co_consts if type(constant) is CodeType]
    return inner + [namespace[name] for name in names if name in namespace]
