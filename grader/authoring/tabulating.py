"""Work out an exercise's table, by running the solved notebook and the known wrong programs."""

import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from inspect import signature
from math import ceil, floor
from numbers import Real
from operator import call
from pathlib import Path
from random import Random
from typing import Any

from grader.assignment import COURSE, Assignment
from grader.blanking import WRITEFILE, cells_of
from grader.errors import GraderError
from grader.exercise import Budget, Exercise, Inputs, Program
from mrlib.tutor.agreeing import broken_limits
from mrlib.tutor.budgets import Limits
from mrlib.tutor.diagnosing import as_known
from mrlib.tutor.freezing import thaw
from mrlib.tutor.running import Guard, helpers, run_exercise
from mrlib.tutor.sealing import is_number, seal
from mrlib.tutor.table import (
    SUFFIX,
    TABLES,
    Case,
    KnownMistake,
    Outcome,
    Results,
    Rule,
    Table,
    Task,
    from_json,
    to_json,
)

DEFINED = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)
IMPORTED = re.compile(r"^ *(?:import|from) (\w+)", re.MULTILINE)


def public_tables(assignment: Assignment) -> list[Table]:
    """What students get, for `mr.check`."""
    return [_with_known(assignment, _table(assignment, e, False)) for e in assignment.exercises]


def grading_tables(assignment: Assignment) -> list[Table]:
    """The same, with the hidden cases after the public ones."""
    return [_with_known(assignment, table) for table in bare_tables(assignment)]


def bare_tables(assignment: Assignment) -> list[Table]:
    """With the hidden cases, and with no known mistakes."""
    return [_table(assignment, exercise, hidden=True) for exercise in assignment.exercises]


def tables_for_a_class(assignment: Assignment) -> list[Table]:
    """As `grading_tables`, but the wrong programs of the kit's own lessons are not run again.

    What they give is in the table that is built and shipped with them, which `mr.check` goes by.
    """
    shipped = _shipped(assignment)
    return [
        _with_known(assignment, table, shipped.get(table.task.id))
        for table in bare_tables(assignment)
    ]


def tables_for_a_handout(assignment: Assignment) -> list[Table]:
    """As `public_tables`, with the same saving."""
    shipped = _shipped(assignment)
    return [
        _with_known(assignment, _table(assignment, exercise, False), shipped.get(exercise.id))
        for exercise in assignment.exercises
    ]


def is_as_shipped(assignment: Assignment) -> bool:
    """Whether it is one of the kit's lessons, with the cases and hints that it was built with."""
    shipped = _shipped(assignment)
    return all(
        e.id in shipped and _is_current(shipped[e.id], assignment, _table(assignment, e, False))
        for e in assignment.exercises
    )


def _shipped(assignment: Assignment) -> dict[str, Table]:
    path = TABLES / (assignment.name + SUFFIX)
    is_shipped = assignment.folder.parent == COURSE.resolve() and path.is_file()
    return {t.task.id: t for t in from_json(path.read_bytes())} if is_shipped else {}


def results_of(
    assignment: Assignment, task: Task, program: str = "", guard: Guard = call
) -> Results:
    """Of the solved notebook, with `program` run on top of it."""
    code = cells_of(program)[0]
    namespace = assignment.namespace(code) if code.strip() else assignment.reference
    with working_folder(assignment, task, program):
        return run_exercise(task, namespace, guard)


@contextmanager
def working_folder(assignment: Assignment, task: Task, program: str = "") -> Iterator[None]:
    """Go to where the lesson's data is. Scripts are written in a copy of that, never in it."""
    if not task.scripts:
        with chdir(assignment.workplace):
            yield
        return
    cells = [*assignment.solved_cells, *cells_of(program)]
    with assignment.in_a_copy():
        for cell in filter(None, map(WRITEFILE.match, cells)):
            if (path := Path(cell["name"])).resolve().is_relative_to(Path.cwd().resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("a" if cell["appends"] else "w", encoding="utf-8") as file:
                    file.write(cell.string[cell.end() :])
        yield


def _table(assignment: Assignment, exercise: Exercise, hidden: bool) -> Table:
    public = _public_task(exercise)
    task = (
        public._replace(cases=public.cases + _hidden_cases(exercise, public)) if hidden else public
    )
    outcomes = results_of(assignment, task).outcomes
    solved = f"{assignment.name}: the solved `{exercise.id}`"
    for case, outcome in zip(task.cases, outcomes, strict=False):
        if outcome.raised:
            raise GraderError(f"{solved} fails on {case.inputs}.\n{outcome.error}")
    expected = [outcome.value for outcome in outcomes]
    if exercise.is_number:
        if not is_number(expected[0]):
            raise GraderError(f"{solved} is {thaw(expected[0])!r}, which is not a number.")
        expected = [seal(expected[0], task.rules[0].tolerance, task.id)]
    with chdir(assignment.workplace):
        limits = [_limits(exercise, task, *pair) for pair in zip(task.cases, outcomes, strict=True)]
    handout = "\n".join(assignment.handout_cells)
    given = sorted(set(DEFINED.findall(handout)) - set(exercise.functions))
    libraries = sorted(set(IMPORTED.findall(handout)))
    table = Table(task, expected, [], exercise.extra_credit, limits, given, libraries)
    for number, outcome in enumerate(outcomes):
        for message in broken_limits(table, number, outcome).values():
            inputs = task.cases[number].inputs
            raise GraderError(f"{solved} is outside its own budget on {inputs}.\n{message}")
    return table


def _with_known(assignment: Assignment, table: Table, shipped: Table | None = None) -> Table:
    if shipped and _is_current(shipped, assignment, table):
        return table._replace(known=shipped.known)
    return table._replace(known=list(_known_mistakes(assignment, table.public())))


def _is_current(shipped: Table, assignment: Assignment, table: Table) -> bool:
    hints = [(known.name, known.hint) for known in shipped.known]
    wanted = [(program.name, program.hint) for program in _hinted(assignment, table)]
    return hints == wanted and to_json([shipped.public()]) == to_json([table.public()])


def _hinted(assignment: Assignment, table: Table) -> list[Program]:
    wrong = assignment.programs(table.task.id, "wrong")
    return [each._replace(hint=" ".join(each.hint.split())) for each in wrong if each.hint]


def _known_mistakes(assignment: Assignment, table: Table) -> Iterator[KnownMistake]:
    for program in _hinted(assignment, table):
        outcomes = results_of(assignment, table.task, program.code).outcomes
        kept = [as_known(table, number, outcome) for number, outcome in enumerate(outcomes)]
        yield KnownMistake(program.name, program.hint, kept)


def _limits(exercise: Exercise, task: Task, case: Case, outcome: Outcome) -> Limits:
    budget: Budget | None = exercise.criteria[case.rule].budget
    if budget is None:
        return {}
    scope = helpers(task)
    known = {"answer": thaw(outcome.value)}
    known |= {name: eval(source, scope) for name, source in case.inputs.items()}
    limits = {}
    for name, limit in budget._asdict().items():
        if limit is None or limit is False:
            continue
        value = _worked_out(f"{exercise.id}: the budget's `{name}`", limit, known)
        limits[name] = ceil(value) if name.startswith("least") else floor(value)
    return limits


def _worked_out(what: str, limit: Any, known: Inputs) -> float:
    if callable(limit):
        wanted = [p.name for p in signature(limit).parameters.values() if p.default is p.empty]
        if unknown := [name for name in wanted if name not in known]:
            raise GraderError(
                f"{what} takes `{unknown[0]}`, but can take only: {', '.join(known)}."
            )
        try:
            limit = limit(**{name: known[name] for name in wanted})
        except Exception as error:
            raise GraderError(f"{what} raises {error!r} on {known}.") from error
    if not (isinstance(limit, Real) and 0 <= float(limit) < 1e15):
        raise GraderError(f"{what} must be a number from 0 up, and is {limit!r}.")
    return float(limit)


def _public_task(exercise: Exercise) -> Task:
    criteria = exercise.criteria
    rules = [Rule(c.name, c.points, c.call, c.any_order, c.tolerance) for c in criteria]
    cases = [
        Case(number, _as_source(inputs), True, criterion.budget is not None)
        for number, criterion in enumerate(criteria)
        for inputs in criterion.public
    ]
    cases.sort(key=Case.size)
    return Task(
        exercise.id,
        list(exercise.functions),
        list(exercise.sets),
        exercise.setup,
        rules,
        cases,
        list(exercise.scripts),
        exercise.is_number,
    )


def _hidden_cases(exercise: Exercise, public: Task) -> list[Case]:
    seen = [case.inputs for case in public.cases]
    cases = []
    for number, criterion in enumerate(exercise.criteria):
        random = Random(f"{exercise.id} {number}")
        for _ in range(criterion.hidden_count):
            if (inputs := _as_source(criterion.hidden(random))) not in seen:
                cases.append(Case(number, inputs, False, criterion.budget is not None))
    return cases


def _as_source(inputs: Inputs) -> dict[str, str]:
    return {name: repr(value) for name, value in inputs.items()}
