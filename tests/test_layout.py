"""Imports run one way, and what is imported is declared."""

import ast
import sys
import tomllib
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from itertools import count
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
MODULES = {
    path.relative_to(ROOT).with_suffix("").parts: path
    for package in ("mrlib", "grader")
    for path in (ROOT / package).rglob("*.py")
    if "course" not in path.relative_to(ROOT).parts
}
FRONT_DOOR = ("mrlib", "__init__")  # it only gathers the public names


def imported_by(path):
    """Every import, those inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ((*node.module.split("."), alias.name) for alias in node.names)


def home_of(name):
    candidates = [name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__")]
    return next((module for module in candidates if module in MODULES), None)


def test_no_modules_or_folders_import_each_other():
    needs = defaultdict(set)
    for module, path in MODULES.items():
        for other in {home_of(name) for name in imported_by(path)} - {None, module}:
            if module != FRONT_DOOR:
                # Where the two paths part, one neighbour needs the other.
                depth = next(n for n in count(1) if module[:n] != other[:n])
                needs[".".join(module[:depth])].add(".".join(other[:depth]))
    assert needs["grader"] == {"mrlib"}
    TopologicalSorter(needs).prepare()  # raises CycleError, which names the ring


def test_no_two_files_of_a_package_have_one_name():
    names = Counter((module[0], module[-1]) for module in MODULES)
    repeated = {name for (_, name), times in names.items() if times > 1}
    assert repeated <= {"__init__", "commands"}


def test_the_declared_libraries_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    listed = map(
        Requirement, [*project["dependencies"], *project["optional-dependencies"]["spark"]]
    )
    declared = {canonicalize_name(requirement.name) for requirement in listed}
    names = {name[0] for path in MODULES.values() for name in imported_by(path)}
    makers = packages_distributions()
    imported = {
        canonicalize_name(makers.get(name, [name])[0])
        for name in names - sys.stdlib_module_names - {"mrlib", "grader"}
    }
    assert imported - declared == set()
    # pandas reads workbooks with the first, nbclient starts the second, zoneinfo reads the third,
    # and the lessons import the last.
    assert declared - imported <= {"openpyxl", "ipykernel", "tzdata", "networkx"}
