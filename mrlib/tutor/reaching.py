"""What a function or a class can reach from outside itself, through the user's helpers too."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, NamedTuple

from mrlib.errors import in_kit
from mrlib.explain import in_library


class Variable(NamedTuple):
    """A global, an enclosed variable, an attribute, a default argument or a bound one."""

    name: str
    read: Callable[[], Any]
    write: Callable[[Any], None]


def variables_of(roots: Iterable[Any]) -> list[Variable]:
    return [variable for _, variables in _walk(roots) for variable in variables]


def functions_of(roots: Iterable[Any]) -> list[FunctionType]:
    """The user's own, with any that are among the roots."""
    return [each for each, _ in _walk(roots) if isinstance(each, FunctionType) and is_own(each)]


def reaches(roots: Iterable[Any], things: Iterable[Any]) -> list[Any]:
    """Those of the things that are among the roots, or that can be reached from them."""
    reached = {id(each) for each, _ in _walk(roots)}
    return [thing for thing in things if id(thing) in reached]


def is_own(thing: FunctionType | type) -> bool:
    """Written by the user, and not part of Python, a library or the kit."""
    module = str(thing.__module__)
    if module.partition(".")[0] == "mrlib":
        return False
    if isinstance(thing, FunctionType):
        return not in_library(thing.__code__.co_filename)
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or (file is not None and not in_library(file))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of each function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def _walk(roots: Iterable[Any]) -> Iterator[tuple[Any, list[Variable]]]:
    waiting, seen = [("", root) for root in roots], {}
    for name, thing in waiting:
        if id(thing) not in seen:
            seen[id(thing)] = thing
            variables = list(_variables(name, thing))
            yield thing, variables
            waiting += [(variable.name, variable.read()) for variable in variables]
            waiting += [("", inner) for inner in _wrapped(thing)]


def _wrapped(thing: Any) -> list[Any]:
    if isinstance(thing, partial) or (in_kit(type(thing)) and hasattr(thing, "func")):
        return [thing.func]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, (staticmethod, classmethod)):
        return [thing.__func__]
    if isinstance(thing, property):
        return [thing.fget]
    if hasattr(type(thing), "cache_info"):
        return [getattr(thing, "__wrapped__", None)]
    if isinstance(thing, type):
        return list(thing.__bases__) if is_own(thing) else []
    if isinstance(thing, FunctionType) and not is_own(thing):  # a library's decorator
        return [held.read() for held in _enclosed(thing) if callable(held.read())]
    return [type(thing)]


def _variables(name: str, thing: Any) -> Iterator[Variable]:
    if isinstance(thing, partial):
        yield from _fixed({f"argument {i + 1}": value for i, value in enumerate(thing.args)})
        yield from _fixed(thing.keywords)
    elif isinstance(thing, (FunctionType, type)):
        if is_own(thing):
            yield from _attributes(thing.__name__, thing)
            yield from _outside(thing) if isinstance(thing, FunctionType) else ()
    elif isinstance(thing, SimpleNamespace) or is_own(type(thing)):
        yield from _attributes(name or "self", thing)


def _attributes(owner: str, thing: Any) -> Iterator[Variable]:
    for name, value in getattr(thing, "__dict__", {}).items():
        if not name.startswith("__") or isinstance(value, FunctionType):
            read = partial(vars(thing).get, name)
            yield Variable(f"{owner}.{name}", read, partial(setattr, thing, name))


def _outside(function: FunctionType) -> Iterator[Variable]:
    code, home = function.__code__, function.__globals__
    names = {name for inner in codes_in(code) for name in inner.co_names}
    for name in sorted(names & home.keys()):
        yield Variable(name, partial(home.get, name), partial(home.__setitem__, name))
    yield from _enclosed(function)
    parameters = reversed(code.co_varnames[: code.co_argcount])
    yield from _fixed(dict(zip(parameters, reversed(function.__defaults__ or ()), strict=False)))
    yield from _fixed(function.__kwdefaults__ or {})


def _enclosed(function: FunctionType) -> Iterator[Variable]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        read = partial(getattr, cell, "cell_contents")
        with suppress(ValueError):  # the enclosing function has not set it yet
            read()
            yield Variable(name, read, partial(setattr, cell, "cell_contents"))


def _fixed(values: dict[str, Any]) -> Iterator[Variable]:
    for name in values:
        yield Variable(name, partial(values.get, name), lambda _: None)
