"""Which libraries an answer needs that the handout doesn't install, and so the grader may lack."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dis import get_instructions
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from mrlib.explain import in_library
from mrlib.tutor.reaching import codes_in, functions_of, variables_of

NAME = re.compile(r"^[A-Za-z0-9][\w.-]*", re.MULTILINE)
SUPPLIED = {"mrlib", "google", *sys.stdlib_module_names}  # the grader stands in for Colab's module


def not_in_the_handout(values: list[Any], given: Iterable[str]) -> list[str]:
    """Of those that these values come from or use. The `given` ones, the lesson itself imports."""
    used = set(_modules(values)) - SUPPLIED - set(given)
    return sorted(name for name in used if _is_a_library(name) and not _comes_with_handout(name))


def _modules(values: list[Any]) -> Iterator[str]:
    for value in [*values, *(variable.read() for variable in variables_of(values))]:
        if isinstance(value, ModuleType):
            yield value.__name__.partition(".")[0]
        else:
            home = getattr(value if callable(value) else type(value), "__module__", "")
            yield str(home).partition(".")[0]
    for function in functions_of(values):
        for code in codes_in(function.__code__):
            imports = (step for step in get_instructions(code) if step.opname == "IMPORT_NAME")
            yield from (step.argval.partition(".")[0] for step in imports)


def _is_a_library(name: str) -> bool:
    """And not a file of the student's own, or a name that nothing has imported."""
    module = sys.modules.get(name) if name != "__main__" else None
    return in_library(getattr(module, "__file__", None) or str(getattr(module, "__path__", "")))


def _comes_with_handout(module: str) -> bool:
    if any(_plain(module) == name for name in _installed()):  # as most are named, and far quicker
        return True
    return not set(map(_plain, _distributions().get(module, ()))).isdisjoint(_installed())


_distributions = cache(metadata.packages_distributions)


def _installed() -> Iterator[str]:
    """The kit's needs, the handout's `requirements.txt`, and all that those need in turn."""
    waiting, seen = ["mrlib", "jupyterlab"], set()
    for path in (Path("requirements.txt"), Path("../requirements.txt")):
        with suppress(OSError):
            waiting += NAME.findall(path.read_text(encoding="utf-8-sig", errors="replace"))
    for name in map(_plain, waiting):
        if name not in seen:
            seen.add(name)
            yield name
            waiting += _needs(name)


@cache
def _needs(name: str) -> list[str]:
    with suppress(metadata.PackageNotFoundError):
        lines = [line for line in metadata.requires(name) or () if "extra ==" not in line]
        return NAME.findall("\n".join(lines))
    return []


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
