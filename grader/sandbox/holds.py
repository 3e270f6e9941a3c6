"""Points that were lost to the grading machine, and not to the student's mistake."""

import pkgutil
import sys
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from grader.notebook.names import ANYTHING
from grader.sandbox.paths import import_path
from grader.sandbox.protocol import Obstacle

NOT_MISSPELT = {"ujson", "re2", "lib", "util"}  # though each is a letter from another module
OURS = ("fault", "disk")
BY_HAND = "Run the work yourself if you trust it, and give a mark."
# For each kind of obstacle: the cause, and the remedy.
WORDS = {
    "module": (
        "The module `{}` is not installed on the grading machine, and was not handed in.",
        "If it is a library that you allow, install it beside the grader. If it is the student's "
        "own, add it to their files. Then grade again.",
    ),
    "file": (
        "The code needs the file `{}`, which was not handed in.",
        "Add it to the student's files, or to the assignment's data/ folder, and grade again. If "
        "its path is one on their own computer, give a mark.",
    ),
    "spark": ("The code needs Spark (`pyspark`), which the grader does not run.", BY_HAND),
    "network": ("The code uses the network, which code being graded may not.", BY_HAND),
    "processes": (
        "The code uses `multiprocessing`'s processes, which code being graded may not.",
        "If you trust the work, grade it with --no-sandbox. Or give a mark.",
    ),
    "refusal": (
        "The code asks for {}, which code being graded may not have.",
        "If you trust the work, grade it with --no-sandbox. Or give a mark.",
    ),
    "disk": (
        "The grading machine's disk filled up with the files that this work wrote.",
        "Make room, or set TMPDIR to a larger disk, and grade again.",
    ),
    "fault": (
        "The grader's own code failed on this work ({}).",
        "The notebook may have changed something in Python that the grader relies on. " + BY_HAND,
    ),
}


class Hold(NamedTuple):
    exercise: str
    cause: str  # a sentence, the same for all who met this obstacle
    remedy: str  # what the instructor can do about it
    is_our_fault: bool = False


def hold_for(exercise: str, obstacles: Iterable[Obstacle], passed_when_saved: bool) -> Hold | None:
    """For the first obstacle that is not the student's doing."""
    for kind, subject in obstacles:
        if kind == "module" and not passed_when_saved and _is_misspelt(subject):
            continue
        if kind == "refusal":
            subject = f"`{subject}`" if subject else "a service of the system"
        if kind in WORDS:
            return Hold(exercise, WORDS[kind][0].format(subject), WORDS[kind][1], kind in OURS)
    return None


class Unbound:
    """The names that failed statements would have bound, each with the obstacle at the root."""

    def __init__(self) -> None:
        self._roots: dict[str, Obstacle] = {}

    def note(self, names: Iterable[str], obstacle: Obstacle | None) -> None:
        """Of each statement in turn. `obstacle` is None if it ran, or failed by its own fault."""
        root = self.root_of(obstacle) if obstacle else None
        for name in names:
            if root and root.kind in WORDS:
                self._roots[name] = root
            elif name != ANYTHING:
                self._roots.pop(name, None)

    def root_of(self, obstacle: Obstacle) -> Obstacle:
        if obstacle.kind != "name":
            return obstacle
        return self._roots.get(obstacle.subject) or self._roots.get(ANYTHING) or obstacle

    def last_set(self, names: Iterable[str]) -> list[Obstacle]:
        """What stopped the last statement that was to bind each of these, if anything did."""
        return [self._roots[name] for name in names if name in self._roots]


def _is_misspelt(module: str) -> bool:
    """One letter added, dropped, changed or swapped with the next, or capitals."""
    if module in NOT_MISSPELT or module in _installed():
        return False
    return any(_is_one_slip(module.lower(), other.lower()) for other in _installed())


@cache
def _installed() -> set[str]:
    libraries = (module.name for module in pkgutil.iter_modules(import_path()))
    return {name for name in (*sys.stdlib_module_names, *libraries, "mrlib") if name[0] != "_"}


def _is_one_slip(typed: str, meant: str) -> bool:
    while typed and typed[:1] == meant[:1]:
        typed, meant = typed[1:], meant[1:]
    is_swap = typed[:2] == meant[1::-1] and typed[2:] == meant[2:]
    return is_swap or typed[1:] in (meant, meant[1:]) or typed == meant[1:]
