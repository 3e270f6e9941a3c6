"""Which of a notebook's cells have to run, for its answers to be what Run All makes them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from grader.notebook.names import ANYTHING, SURROUNDINGS
from grader.notebook.parsing import EFFORT, TOO_LONG, Broken
from grader.notebook.statements import Cell, Statement, compile_cell

UNREAD = Cell("", [], [Broken(1, TOO_LONG, [])], 0, 0)
CALLS_FOLLOWED = 200  # from one statement, in search of what it changes


class Step(NamedTuple):
    """A statement that has to run."""

    cell: int
    statement: Statement
    needed: bool  # an answer can be seen to depend on it
    binds: frozenset[str]  # or changes, itself or through the functions that it calls
    is_idle: bool  # it imports a large library that nothing can be seen to use

    @property
    def place(self) -> tuple[int, int]:
        return self.cell, self.statement.number


class Effect(NamedTuple):
    """Of a statement, or of several that run together."""

    uses: frozenset[str]
    binds: frozenset[str]  # or changes in place


class Notebook:
    def __init__(self, sources: Sequence[str], handout: Collection[str]) -> None:
        self.cells: list[Cell] = []
        flags, effort = 0, 0
        for source in sources:
            cell = compile_cell(source, flags) if effort <= 2 * EFFORT else UNREAD
            flags, effort = cell.flags, effort + cell.effort
            self.cells.append(cell)
        given = {source.strip() for source in handout}
        self.own = [n for n, source in enumerate(sources) if source.strip() not in given]
        everything = [statement for cell in self.cells for statement in cell.statements]
        self._mutators = {name for s in everything for name in s.names.mutators}
        self._definitions = defaultdict(list)
        for statement in everything:
            if statement.defines:
                self._definitions[min(statement.names.binds)].append(statement)
        self._effects = [list(map(self._effect, cell.statements)) for cell in self.cells]

    def cells_to_run(self, wanted: Collection[str]) -> list[int]:
        """Every cell but the handout's own, unedited, that bind no name which anything run uses."""
        effects = list(map(_of_cell, self.cells, self._effects, strict=True))
        return sorted(_closure(effects, self.own, wanted))

    def steps(self, wanted: Collection[str]) -> list[Step]:
        """Those cells' statements."""
        places = [
            (number, statement, effect)
            for number in self.cells_to_run(wanted)
            for statement, effect in zip(
                self.cells[number].statements, self._effects[number], strict=True
            )
        ]
        effects = [effect for _, _, effect in places]
        used = {ANYTHING, *wanted}.union(*[effect.uses for effect in effects])
        needed = _closure(effects, [], wanted)
        return [
            Step(
                number,
                statement,
                place in needed,
                effect.binds,
                statement.is_slow_import() and not effect.binds & used,
            )
            for place, (number, statement, effect) in enumerate(places)
        ]

    def _effect(self, statement: Statement) -> Effect:
        if statement.defines or not statement.names.calls:
            changes = () if statement.defines else statement.names.changes
            return Effect(statement.names.uses, statement.names.binds.union(changes))
        binds, reached, called = set(statement.names.binds), [statement], set()
        for names in (caller.names for caller in islice(reached, CALLS_FOLLOWED)):
            binds |= names.changes
            for function, given in names.calls:
                if function in self._mutators and given != function and given in names.uses:
                    binds.add(given)
                if function not in called:
                    called.add(function)
                    reached += self._definitions.get(function, [])[-CALLS_FOLLOWED:]
        return Effect(statement.names.uses, frozenset(binds))


def _of_cell(cell: Cell, effects: list[Effect]) -> Effect:
    """A cell that sets `axes` and then draws on it needs no other cell that sets `axes`."""
    if len(effects) == 1:
        return effects[0]
    uses: set[str] = set()
    assigned: set[str] = set()
    for statement, effect in zip(cell.statements, effects, strict=True):
        uses |= effect.uses - assigned if assigned and statement.reads_at_once() else effect.uses
        assigned |= statement.assigns
    return Effect(frozenset(uses), frozenset().union(*[effect.binds for effect in effects]))


def _closure(effects: list[Effect], start: Iterable[int], wanted: Collection[str]) -> set[int]:
    """The places in `start`, and of all that binds a name which is wanted or which they use."""
    binders = defaultdict(list)
    for place, effect in enumerate(effects):
        for name in effect.binds:
            binders[name].append(place)
    chosen = set(start)
    names = [ANYTHING, SURROUNDINGS, *wanted]
    names += (name for place in chosen for name in effects[place].uses)
    for name in names:
        for place in binders.pop(name, ()):
            if place not in chosen:
                chosen.add(place)
                names += effects[place].uses
    return chosen
