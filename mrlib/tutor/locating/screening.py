"""Which code is fit to be edited and run thousands of times in the student's own kernel.

It has to stay inside the process, give the same answer each time, and leave no long work to a
library, where steps can't be counted. This guards against accidents. It is not a sandbox.
"""

import ast
import builtins
from types import ModuleType
from typing import Any

from mrlib.tutor.locating.trees import Node


class Unsafe(Exception):
    """This code is not to be tried."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


WHOLE_MODULES = _words(
    "__future__ abc bisect builtins collections copy dataclasses enum fractions functools heapq "
    "itertools json math operator re statistics string textwrap typing unicodedata"
)
PARTS_OF_MODULES = {
    "mrlib": _words(
        "JobError compare_to_key count map_reduce measure outputs_from pairs_from "
        "stable_partitioner streaming sum_values"
    ),
    "numpy": _words(
        "abs all any argmax argmin argsort array asarray average cumsum dot float64 inf int64 "
        "isnan max mean median min nan round sort sqrt std sum unique"
    ),
    "urllib": _words("parse unquote urlparse urlsplit"),
}
# A script gets stand-ins for these, from `rehearsing.py`.
IN_SCRIPTS = {
    "sys": _words("argv exit stderr stdin stdout"),
    "os": _words("environ getenv"),
    "builtins": _words("exit input"),
}
REFUSED = {
    "builtins": _words(
        "__import__ breakpoint compile delattr display eval exec exit frozenset get_ipython "
        "getattr globals hash help id input locals open quit setattr vars"
    ),
    "itertools": _words("count cycle permutations product repeat"),
    "math": _words("comb factorial perm"),
    "operator": _words("ilshift ipow lshift pow"),
}
REFUSED_METHODS = _words("dump fileno tofile")  # NumPy's arrays write files with two of these


def screen_code(nodes: list[Node], namespace: dict[str, Any], is_script: bool = False) -> None:
    """Raise `Unsafe` unless every node of a definition is harmless."""
    screen = _screen_in_script if is_script else _screen
    modules = {
        name: namespace[name].__name__
        for name in (node.id for node in nodes if isinstance(node, ast.Name))
        if isinstance(namespace.get(name), ModuleType)
    }
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    screen(alias.name)
                    modules[alias.asname or alias.name.partition(".")[0]] = alias.name
            case ast.ImportFrom(module=module, names=aliases):
                for alias in aliases:
                    screen(module or "", alias.name)
            case ast.Name(id=name, ctx=ast.Store()):
                own.add(name)
    owners = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        match node:
            case ast.Name(id=name) if name in modules and node not in owners:
                raise Unsafe(f"it passes {name} around")
            case ast.Name(id=name) if name not in own and name not in namespace:
                screen("builtins", name)
            case ast.Attribute(attr=name) if name in REFUSED_METHODS or _is_internal(name):
                raise Unsafe(f"it uses {name}")
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner in modules:
                if not isinstance(node.ctx, ast.Load):
                    raise Unsafe(f"it changes {owner}")
                screen(modules[owner], name)


def screen_library_object(value: Any) -> None:
    """Raise `Unsafe` unless this module, or this function or class from one, is harmless."""
    if isinstance(value, ModuleType):
        _screen(value.__name__)
    elif isinstance(getattr(value, "__self__", None), (ModuleType, type(None))):
        module = getattr(value, "__module__", None) or ""
        _screen(module.lstrip("_"), getattr(value, "__name__", ""))
    else:
        raise Unsafe("a bound method would change the original of its object")


def harmless_builtins() -> dict[str, Any]:
    """The built-in names, less any that an edit must not reach by chance."""
    refused = REFUSED["builtins"] - {"__import__"}  # the import statement needs it
    return {name: value for name, value in vars(builtins).items() if name not in refused}


def _is_internal(name: str) -> bool:
    return name.startswith("__") and name not in ("__init__", "__name__")


def _screen_in_script(module: str, name: str = "") -> None:
    if module not in IN_SCRIPTS or (name and name not in IN_SCRIPTS[module]):
        _screen(module, name)


def _screen(module: str, name: str = "") -> None:
    package = module.partition(".")[0]
    if package in PARTS_OF_MODULES:
        allowed = not name or name in PARTS_OF_MODULES[package]
    else:
        allowed = package in WHOLE_MODULES and name not in REFUSED.get(package, ())
    if not allowed:
        raise Unsafe(f"it uses {module} {name}")
