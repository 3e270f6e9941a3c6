"""What the cells of a notebook have set, and from what, in the order that they were run."""

import ast
import warnings
from collections.abc import Collection, Iterable, Mapping
from dis import get_instructions
from functools import lru_cache
from typing import Any, NamedTuple

from mrlib.tutor.reaching import codes_in
from mrlib.unfinished import is_stub

Versions = dict[str, str]  # for each answer's name, the definition that was in force


class Statement(NamedTuple):
    sets: frozenset[str]
    reads: frozenset[str]
    last_line: int
    text: str  # with no comments or layout
    is_definition: bool  # so it reads when it is called, and not when it is run


class Cell(NamedTuple):
    """One run of a cell."""

    key: str  # the same for each run of one cell, where the notebook says which cell it is
    source: str
    statements: list[Statement]
    ran: int  # how many of them
    error: str = ""  # the kind that stopped it
    waits_for: str = ""  # the exercise that it stopped at

    def sets(self, start: int = 0, stop: int | None = None) -> set[str]:
        return {name for statement in self.statements[start:stop] for name in statement.sets}


class Binding(NamedTuple):
    cell: Cell
    statement: Statement
    made_with: Versions
    answer: Any  # the object itself, if the name is an answer's


@lru_cache(1)
def statements_of(source: str) -> list[Statement]:
    """Of Python that IPython has accepted."""
    statements = []
    for node in ast.parse(source).body:
        with warnings.catch_warnings(action="ignore"):  # the student has had them once
            module = ast.Module([node], [])
            code = compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        sets = {step.argval for step in get_instructions(code) if step.opname == "STORE_NAME"}
        reads = {
            step.argval
            for inner in codes_in(code)
            for step in get_instructions(inner)
            if step.opname in ("LOAD_NAME", "LOAD_GLOBAL")
        }
        is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
        defines = is_lambda or isinstance(node, (ast.FunctionDef, ast.ClassDef))
        last_line = node.end_lineno or node.lineno
        statements.append(
            Statement(frozenset(sets), frozenset(reads - sets), last_line, ast.dump(node), defines)
        )
    return statements


class History:
    def __init__(self) -> None:
        self.cells: dict[str, Cell] = {}  # each one's last run, the latest last
        self.bindings: dict[str, Binding] = {}
        self.running: Versions = {}  # what the cell that is running now sets
        self._cells_made_with: dict[str, Versions] = {}

    def begin(self, cell: Cell) -> None:
        self.forget(cell.key)
        self.running = {name: each.text for each in cell.statements for name in each.sets}

    def note(self, cell: Cell, answers: Mapping[str, Any]) -> dict[str, list[str]]:
        """Gives each stale variable that the cell used, with the answers that have changed.

        `answers` holds what each answer's name stands for, now that the cell has run.
        """
        self.cells[cell.key], self.running = cell, {}
        used: Versions = {}
        stale = {}
        for place, statement in enumerate(cell.statements[: cell.ran + 1]):
            made_with: Versions = {}
            for name in () if statement.is_definition else self._when_called(statement.reads):
                binding = self.bindings[name]
                if name in answers and not is_stub(binding.answer):  # a stub gives no results
                    made_with[name] = binding.statement.text
                made_with |= binding.made_with
                if changed := self._changed(binding.made_with):
                    stale[name] = changed
            if place < cell.ran:
                used |= made_with
                for name in statement.sets:
                    self.bindings[name] = Binding(cell, statement, made_with, answers.get(name))
        self._cells_made_with[cell.key] = used
        return stale

    def forget(self, key: str) -> None:
        self.cells.pop(key, None)
        self._cells_made_with.pop(key, None)

    def in_the_way_of(self, name: str) -> str:
        """The exercise, if any, at which the last cell to try stopped before it set this name."""
        setters = (cell for cell in reversed(self.cells.values()) if name in cell.sets())
        cell = next(setters, None)
        return cell.waits_for if cell and name in cell.sets(cell.ran) else ""

    def stale_cells(self, answers: Collection[str]) -> list[Cell]:
        """Those whose last run used an earlier version of one of these."""
        return [
            self.cells[key]
            for key, made_with in self._cells_made_with.items()
            if any(name in answers for name in self._changed(made_with))
        ]

    def since(self, name: str) -> list[Cell]:
        """The cells that were run after the one that last set this name, the latest first."""
        cells = list(self.cells.values())[::-1]
        setters = (place for place, cell in enumerate(cells) if name in cell.sets(0, cell.ran))
        return cells[: next(setters, None)]

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and all that went into them."""
        return self._closure(names, only_definitions=False)

    def _when_called(self, names: Iterable[str]) -> list[str]:
        return sorted(self._closure(names, only_definitions=True))

    def _closure(self, names: Iterable[str], only_definitions: bool) -> set[str]:
        found, waiting = set(), list(names)
        for name in waiting:
            if name in self.bindings and name not in found:
                found.add(name)
                statement = self.bindings[name].statement
                if statement.is_definition or not only_definitions:
                    waiting += statement.reads
        return found

    def _changed(self, made_with: Versions) -> list[str]:
        return [
            name
            for name, text in made_with.items()
            if self.running.get(name, self.bindings[name].statement.text) != text
        ]
