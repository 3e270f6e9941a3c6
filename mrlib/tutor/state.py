"""Find what a job's functions remember between calls, and wind it back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from math import inf
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from mrlib.errors import in_kit
from mrlib.tutor.freezing import freeze

CONTAINERS = (list, dict, set, deque)
WATCHED = (*CONTAINERS, int, float, str, tuple, type(None))


class Variable(NamedTuple):
    """A global, an enclosed variable, a default argument or a bound one."""

    name: str
    read: Callable[[], Any]
    write: Callable[[Any], None]


class Snapshot:
    def __init__(self, variables: Iterable[Variable]) -> None:
        self._saved = [(v, v.read(), deepcopy(v.read()), _look(v.read())) for v in variables]

    def changed(self) -> list[Variable]:
        return [v for v, _, _, look in self._saved if _look(v.read()) != look]

    def restore(self) -> None:
        """Refill containers in place, since other names may point to them."""
        for variable, original, contents, look in self._saved:
            variable.write(original)
            if isinstance(original, CONTAINERS) and _look(original) != look:
                container: Any = original
                container.clear()
                fill = container.update if isinstance(original, (dict, set)) else container.extend
                fill(deepcopy(contents))


def _look(value: Any) -> Any:
    return freeze(list(value) if isinstance(value, deque) else value, inf)


def variables_of(functions: Iterable[Any]) -> list[Variable]:
    """What these functions can reach from outside, through the user's own helpers too."""
    found: dict[str, Variable] = {}
    waiting, seen = list(functions), set()
    while waiting:
        function = waiting.pop()
        if id(function) in seen:
            continue
        seen.add(id(function))
        if isinstance(function, partial):
            waiting.append(function.func)
        for variable in _reachable(function):
            value = variable.read()
            if isinstance(value, WATCHED):
                found.setdefault(variable.name, variable)
            elif isinstance(value, partial) or _is_own(value, function):
                waiting.append(value)
    return list(found.values())


def _is_own(helper: Any, user: Any) -> bool:
    home = getattr(user, "__globals__", None)
    return isinstance(helper, FunctionType) and (home is None or helper.__globals__ is home)


def _reachable(function: Any) -> Iterator[Variable]:
    if isinstance(function, partial):
        yield from _fixed({f"argument {i + 1}": value for i, value in enumerate(function.args)})
        yield from _fixed(function.keywords)
    if not isinstance(function, FunctionType) or in_kit(function):
        return
    code, home = function.__code__, function.__globals__
    for name in sorted(_names(code) & home.keys()):
        yield Variable(name, partial(home.get, name), partial(home.__setitem__, name))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        read = partial(getattr, cell, "cell_contents")
        yield Variable(name, read, partial(setattr, cell, "cell_contents"))
    parameters = reversed(code.co_varnames[: code.co_argcount])
    yield from _fixed(dict(zip(parameters, reversed(function.__defaults__ or ()), strict=False)))
    yield from _fixed(function.__kwdefaults__ or {})


def _fixed(values: dict[str, Any]) -> Iterator[Variable]:
    for name in values:
        yield Variable(name, partial(values.get, name), lambda _: None)


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
