"""Where what the kernel holds is not what the notebook's cells now say."""

import re
from collections.abc import Collection

from mrlib.errors import shorten
from mrlib.tutor.history import Cell
from mrlib.tutor.judging import Verdict, unearned
from mrlib.tutor.lesson import history
from mrlib.tutor.running import Namespace, misspellings
from mrlib.tutor.table import Table
from mrlib.unfinished import REACHED, is_stub

CELLS_NAMED = 3


def lost_edit(table: Table, namespace: Namespace) -> Verdict | None:
    """The verdict where an edit never took hold, so that a check would try the code before it."""
    for name in table.task.functions:
        binding = history.bindings.get(name)
        is_unwritten = name not in namespace or is_stub(namespace[name])
        # Something that we can't read, such as `%run`, may have set it since.
        is_as_bound = binding is not None and binding.answer is namespace.get(name)
        if name in history.running or not (is_unwritten or is_as_bound):
            continue
        for cell in history.since(name):
            is_its_cell = binding is not None and cell.key == binding.cell.key
            if cell.error == "SyntaxError" and (is_its_cell or _tries_to_set(cell, name)):
                message = (
                    f"The cell that holds `{name}` has a syntax error, so none of it was run. "
                    "Python's message is under that cell. Mend it, and run the cell again."
                )
                return unearned(table, "failed", message, "syntax-error")
            if cell.error and not cell.waits_for and name in cell.sets():
                message = (
                    f"The cell that holds `{name}` stopped with an error ({cell.error}) before it "
                    "had set that name. Mend it, and run the cell again."
                )
                return unearned(table, "failed", message)
            others = (cell.sets() & namespace.keys()) - {*table.given, *table.task.functions}
            alike = misspellings(
                name, [each for each in others if table.task.is_number or callable(namespace[each])]
            )
            if name not in cell.sets() and (is_its_cell or (alike and is_unwritten)):
                what = f"The cell that defined `{name}` no longer does."
                if alike:
                    what = f"You have defined `{alike[0]}`, but the check looks for `{name}`."
                message = f"{what} Keep the name as given, and run its cell."
                return unearned(table, "missing", message, "missing")
        if history.cells and name not in namespace and not history.in_the_way_of(name):
            namespace.get(REACHED, set()).discard(table.task.id)  # its stub has been edited away
    return None


def _tries_to_set(cell: Cell, name: str) -> bool:
    found = re.findall(r"^ *(?:def|class) *(\w+)|^(\w+) *=", cell.source, re.MULTILINE | re.I)
    names = [function or variable for function, variable in found]
    return name in names or bool(misspellings(name, names))


def stale_results(answers: Collection[str]) -> list[str]:
    """A remark, if any cell still shows or holds what an earlier version of these gave."""
    if not (cells := history.stale_cells(answers)):
        return []
    lines = [f"`{shorten(cell.source.strip().splitlines()[0], 70)}`" for cell in cells]
    if len(lines) > CELLS_NAMED + 1:
        lines[CELLS_NAMED:] = [f"and {len(lines) - CELLS_NAMED} more"]
    if len(cells) == 1:
        what = "One cell last ran with your earlier code. Run it again. It starts:"
    else:
        what = (
            "Some cells last ran with your earlier code. Run them again, from the top. They start:"
        )
    return ["\n".join([what, *lines])]
