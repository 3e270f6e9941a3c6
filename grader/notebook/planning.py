"""What to run of one submission, and what can be said of it without running it."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from grader.notebook.names import ANYTHING, WORD
from grader.notebook.selection import Notebook, Step
from grader.notebook.statements import Cell

CODE_LIMIT = 1_000_000  # characters; a notebook of this course has about 10,000
CELL_LIMIT = 2000
EARLIER_HANDOUTS = Path(__file__).with_name("earlier_handouts.json")  # `digest` of each code cell
KIT_IMPORT = re.compile(r"\bmrlib as (\w+)|from mrlib import [^\n]{0,200}?(\*|\bcheck\b)")

Place = tuple[int, int]  # a cell, and a statement in it


class Lesson(NamedTuple):
    name: str
    handout: Sequence[str]  # its code cells
    answers: Collection[str]  # the names that students define


class Plan(NamedTuple):
    sources: list[str]
    cells: list[Cell]
    steps: list[Step]
    own: frozenset[int]  # the cells that the student wrote or edited
    scorecard: Place | None  # of the last `mr.check()`
    notes: list[tuple[int, str]]  # each with its cell


def make_plan(sources: Sequence[str], lesson: Lesson, helpers: Sequence[str] = ()) -> Plan:
    """`helpers` are the student's scripts, which the cells may import or run."""
    kept, notes = _within_limits(sources)
    earlier = _earlier_handouts().get(lesson.name, set())
    notebook = Notebook(kept, [*lesson.handout, *(s for s in kept if digest(s) in earlier)])
    steps = notebook.steps(lesson.answers)
    if helpers and any(ANYTHING in step.binds for step in steps):  # `%run -i` sees our globals
        steps = notebook.steps({*lesson.answers, *WORD.findall(" ".join(helpers))})
    for number in notebook.own:
        notes += [
            (number, f"Code cell {number + 1} has a statement that could not be run. {b.message}")
            for b in notebook.cells[number].broken[:3]
        ]
    notes += _redefinitions(steps, lesson)
    scorecard = _last_scorecard(notebook.cells, lesson)
    return Plan(kept, notebook.cells, steps, frozenset(notebook.own), scorecard, notes)


def digest(source: str) -> str:
    return sha256(source.strip().encode(errors="replace")).hexdigest()[:12]


@cache
def _earlier_handouts() -> dict[str, set[str]]:
    lessons = json.loads(EARLIER_HANDOUTS.read_bytes())
    return {name: set(digests.split()) for name, digests in lessons.items()}


def _within_limits(sources: Sequence[str]) -> tuple[list[str], list[tuple[int, str]]]:
    """The longest cells go first: they are pasted data, and seldom answers."""
    kept, notes, room = list(sources[:CELL_LIMIT]), [], CODE_LIMIT
    if len(sources) > CELL_LIMIT:
        notes.append((CELL_LIMIT, f"Only the first {CELL_LIMIT:,} code cells were run."))
    for number in sorted(range(len(kept)), key=lambda number: len(kept[number])):
        room -= len(kept[number])
        if room < 0:
            kept[number] = ""
            limit = f"A submission may have {CODE_LIMIT:,} characters of code."
            notes.append((number, f"Code cell {number + 1} is too long, and was not run. {limit}"))
    return kept, notes


def _redefinitions(steps: list[Step], lesson: Lesson) -> list[tuple[int, str]]:
    places = defaultdict(list)
    for step in steps:
        for name in sorted(step.statement.names.binds.intersection(lesson.answers)):
            places[name].append(step)
    notes = []
    for name, (*earlier, last) in places.items():
        times = "twice" if len(earlier) == 1 else f"{len(earlier) + 1} times"
        where = f"code cell {last.cell + 1}, line {last.statement.line}"
        if earlier:
            notes.append((last.cell, f"`{name}` is defined {times}, last in {where}."))
    return notes


def _last_scorecard(cells: list[Cell], lesson: Lesson) -> Place | None:
    imports = [found for cell in cells for found in KIT_IMPORT.findall(cell.text)]
    callers = {"mr", "mrlib", *(alias or "check" for alias, _ in imports)}
    calls = {(caller, given) for caller in callers for given in ("", "None", lesson.name)}
    places = (
        (number, statement.number)
        for number, cell in enumerate(cells)
        for statement in cell.statements
        if not statement.defines and statement.names.checks & calls
    )
    return max(places, default=None)
