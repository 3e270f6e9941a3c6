"""What to run of one submission, and what can be said of it without running it."""

import re
from collections import defaultdict
from typing import NamedTuple

from grader.assignment import Assignment
from grader.notebook.selection import Notebook, Step

CODE_LIMIT = 1_000_000  # characters; a notebook of this course has about 10,000
CELL_LIMIT = 2000
# What the server loads once, in place of each student's process, for code that seems to need it.
LIBRARIES = {
    "numpy.random": re.compile(r"numpy|pandas|matplotlib|vectorized"),
    "numpy.ma": re.compile(r"numpy"),
    "pandas": re.compile(r"pandas|to_frame|lecture_ratings|lecturers|foldoc|read_(links|ratings)"),
    "matplotlib.pyplot": re.compile(r"matplotlib|plot_|\bshow\b"),
    "networkx": re.compile(r"networkx"),
    "IPython.display": re.compile(r"IPython|\bshow\b"),
    "chardet": re.compile(r"(_phage|e_coli|read_lines|read_fasta)\b"),
    "mrlib.vectorized": re.compile(r"vectorized"),
    "concurrent.futures.thread": re.compile(r"ThreadPool"),
    "asyncio": re.compile(r"asyncio"),
    "mrlib.viz": re.compile(r"\btrace\b"),
}


class Plan(NamedTuple):
    steps: list[Step]
    sources: dict[str, str]  # by file name
    own: frozenset[int]  # the cells that the student wrote or edited
    code: list[str]  # and their source
    notes: list[tuple[int, str]]  # each with its cell
    unreadable: dict[str, str]  # functions with a syntax error, and its message
    preload: list[str]


def make_plan(sources: list[str], assignment: Assignment) -> Plan:
    sources, notes = _within_limits(sources)
    notebook = Notebook(sources, assignment.handout_cells)
    steps = notebook.steps(assignment.owners)
    cells = notebook.cells
    for number in notebook.own:
        notes += [
            (number, f"Code cell {number + 1} has a statement that could not be run. {b.message}")
            for b in cells[number].broken[:3]
        ]
    return Plan(
        steps,
        {cells[step.cell].filename: cells[step.cell].text for step in steps},
        frozenset(notebook.own),
        [sources[number] for number in notebook.own if sources[number].strip()],
        notes + _redefinitions(steps, assignment),
        _unreadable(notebook),
        libraries_for(" ".join({name for step in steps for name in step.statement.mentions})),
    )


def libraries_for(text: str) -> list[str]:
    return [library for library, sign in LIBRARIES.items() if sign.search(text)]


def _within_limits(sources: list[str]) -> tuple[list[str], list[tuple[int, str]]]:
    """The longest cells go first: they are pasted data, and seldom answers."""
    kept, notes, room = sources[:CELL_LIMIT], [], CODE_LIMIT
    if len(sources) > CELL_LIMIT:
        notes.append((CELL_LIMIT, f"Only the first {CELL_LIMIT:,} code cells were run."))
    for number in sorted(range(len(kept)), key=lambda number: len(kept[number])):
        room -= len(kept[number])
        if room < 0:
            kept[number] = ""
            limit = f"A submission may have {CODE_LIMIT:,} characters of code."
            notes.append((number, f"Code cell {number + 1} is too long, and was not run. {limit}"))
    return kept, notes


def _redefinitions(steps: list[Step], assignment: Assignment) -> list[tuple[int, str]]:
    places = defaultdict(list)
    for step in steps:
        for name in sorted(step.statement.names.binds & assignment.owners.keys()):
            places[name].append(step)
    notes = []
    for name, (*earlier, last) in places.items():
        times = "twice" if len(earlier) == 1 else f"{len(earlier) + 1} times"
        where = f"code cell {last.cell + 1}, line {last.statement.line}"
        if earlier:
            notes.append((last.cell, f"`{name}` is defined {times}. The last one counts: {where}."))
    return notes


def _unreadable(notebook: Notebook) -> dict[str, str]:
    return {
        name: f"Python can't read `{name}`, in code cell {number + 1}. {broken.message}"
        for number in notebook.own
        for broken in notebook.cells[number].broken
        for name in broken.defines
    }
