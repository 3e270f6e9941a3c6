"""Find what a job's functions remember between calls, and wind it back."""

from collections import deque
from collections.abc import Iterable
from copy import deepcopy
from math import inf
from typing import Any

from mrlib.tutor.freezing import freeze
from mrlib.tutor.reaching import Variable, variables_of

CONTAINERS = (list, dict, set, deque)
WATCHED = (*CONTAINERS, int, float, str, tuple, type(None))


class Snapshot:
    def __init__(self, variables: Iterable[Variable]) -> None:
        self._saved = [(v, v.read(), deepcopy(v.read()), _look(v.read())) for v in variables]

    def changed(self) -> list[Variable]:
        return [v for v, _, _, look in self._saved if _look(v.read()) != look]

    def restore(self) -> None:
        """Refill containers in place, since other names may point to them."""
        for variable, original, contents, look in self._saved:
            if variable.read() is not original:
                variable.write(original)
            if isinstance(original, CONTAINERS) and _look(original) != look:
                container: Any = original
                container.clear()
                fill = container.update if isinstance(original, (dict, set)) else container.extend
                fill(deepcopy(contents))


def _look(value: Any) -> Any:
    return freeze(list(value) if isinstance(value, deque) else value, inf)


def state_of(functions: Iterable[Any]) -> list[Variable]:
    """The variables that hold data, of all that these functions or classes can reach."""
    found: dict[str, Variable] = {}
    for variable in variables_of(functions):
        if isinstance(variable.read(), WATCHED):
            found.setdefault(variable.name, variable)
    return list(found.values())
