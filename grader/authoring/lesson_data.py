"""The lesson's real data, as more cases for its exercises.

The solved notebook is run with a recorder around each answer. What the answers were called with is
then fitted to the inputs that the criteria's calls take, by name.
"""

import ast
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import wraps
from inspect import isfunction, signature
from typing import Any, NamedTuple

from numpy import asarray, ndarray

from grader.assignment import Assignment
from grader.exercise import Criterion, Exercise, Inputs
from grader.notebook.selection import Notebook

MOST_CALLS = 100_000  # of one function; a statement that makes more is cut short
USES = 5  # statements that give cases for an exercise
SINGLE_CALLS = 30  # from each, that become cases
JOBS = 4
RECORDS_IN_A_JOB = 40
SLOW = ("backend=", ".plot", "Spark")  # a cell with one of these runs only if another needs it


class Call(NamedTuple):
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


Use = dict[str, list[Call]]  # what one statement of the lesson called each function with


class LessonData:
    def __init__(self, assignment: Assignment) -> None:
        self._uses: list[Use] = []
        self._recorders: set[Callable[..., Any]] = set()
        self._namespace: dict[str, Any] = {"__name__": "__main__"}
        silence = io.StringIO()
        with assignment.in_a_copy(), redirect_stdout(silence), redirect_stderr(silence):
            self._run(assignment)

    def inputs_for(self, exercise: Exercise, criterion: Criterion) -> Iterator[Inputs]:
        """Cases for this criterion's call. There are none if its inputs fit no recorded call."""
        uses = [use for use in self._uses if use.keys() & set(exercise.functions)]
        for use in _spread(uses, USES):
            yield from self._inputs_in(use, exercise, criterion)

    def columns_for(self, exercise: Exercise) -> Iterator[tuple[str, Inputs]]:
        """Each function that the lesson calls with whole columns, and the start of those."""
        for name in exercise.functions:
            calls = (call.arguments for use in self._uses for call in use.get(name, []))
            for arguments in calls:
                if arguments and all(isinstance(each, ndarray) for each in arguments):
                    columns = (asarray(each[:RECORDS_IN_A_JOB]) for each in arguments)
                    names = signature(self._namespace[name]).parameters
                    yield name, dict(zip(names, columns, strict=False))
                    break

    def _inputs_in(self, use: Use, exercise: Exercise, criterion: Criterion) -> Iterator[Inputs]:
        wanted = list(criterion.public[0])
        called = [name for name in exercise.functions if name in use]
        fixed = {name: self._namespace.get(name) for name in exercise.sets}
        for name in called:
            parameters = signature(self._namespace[name])
            if name in criterion.call and set(wanted) <= {*parameters.parameters, *fixed}:
                for call in _spread(use[name], SINGLE_CALLS):
                    known = fixed | parameters.bind(*call.arguments, **call.keywords).arguments
                    yield {key: known.get(key) for key in wanted}
                return
            fixed |= use[name][0].keywords
        # In a job, the one input that no function names is the first function's records.
        unknown = [key for key in wanted if key not in fixed]
        if (
            called[0] == exercise.functions[0]
            and len(unknown) == 1
            and "mr.map_reduce(" in criterion.call
        ):
            for records in _batches([call.arguments for call in use[called[0]]]):
                yield {key: fixed.get(key, records) for key in wanted}

    def _run(self, assignment: Assignment) -> None:
        cells, answers = assignment.solved_cells, set(assignment.owners)
        for step in Notebook(cells, list(_idle(cells, answers))).steps(answers):
            self._uses.append({})
            with suppress(Exception):  # some cells are meant to fail, and some need a kernel
                eval(step.statement.code, self._namespace)
            for name in answers:
                function = self._namespace.get(name)
                if isfunction(function) and function not in self._recorders:
                    self._namespace[name] = self._recorder(name, function)

    def _recorder(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def recorder(*arguments: Any, **keywords: Any) -> Any:
            answer = function(*arguments, **keywords)
            calls = self._uses[-1].setdefault(name, [])
            calls.append(Call(arguments, keywords))
            if len(calls) > MOST_CALLS:
                raise RuntimeError("there are calls enough")
            return answer

        self._recorders.add(recorder)
        return recorder


def _idle(cells: list[str], answers: set[str]) -> Iterator[str]:
    """The cells that put no answer to work, by its name or through a function that names it."""
    leads = set(answers)
    for cell in cells:
        nodes = []
        with suppress(SyntaxError):
            nodes = list(ast.walk(ast.parse(cell)))
        works = any(isinstance(node, ast.Name) and node.id in leads for node in nodes)
        if works:
            leads |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        if not works or any(word in cell for word in SLOW):
            yield cell


def _spread(items: Sequence[Any], count: int) -> Sequence[Any]:
    return items[:: max(1, len(items) // count)][:count]


def _batches(records: list[Any]) -> Iterator[list[Any]]:
    """Runs of neighbours, which often share keys, and a few records from all over."""
    for start in _spread(range(0, len(records), RECORDS_IN_A_JOB), JOBS):
        yield records[start : start + RECORDS_IN_A_JOB]
    if len(records) > RECORDS_IN_A_JOB:
        yield list(_spread(records, RECORDS_IN_A_JOB))
