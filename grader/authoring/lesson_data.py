"""The lesson's real data, as more cases for its exercises.

The solved notebook is run with a recorder around each answer. What the answers were called with is
then fitted to the inputs that the criteria's calls take, by name.
"""

import ast
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import wraps
from inspect import isfunction, signature
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from grader.assignment import Assignment
from grader.exercise import Criterion, Exercise, Inputs
from grader.notebook.selection import Notebook

MOST_CALLS = 100_000  # kept of each function
SINGLE_CALLS = 60  # that become cases
JOBS = 8
RECORDS_IN_A_JOB = 40
SLOW = ("backend=", ".plot", "Spark")  # a cell with one of these runs only if another needs it


class Call(NamedTuple):
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class LessonData:
    def __init__(self, assignment: Assignment) -> None:
        self._calls: dict[str, list[Call]] = defaultdict(list)
        self._recorders: set[Callable[..., Any]] = set()
        self._namespace: dict[str, Any] = {"__name__": "__main__"}
        silence = io.StringIO()
        with TemporaryDirectory() as folder, chdir(folder):
            if assignment.data_files():
                copytree(assignment.folder / "data", Path(folder, "data"))
            with redirect_stdout(silence), redirect_stderr(silence):
                self._run(assignment)

    def inputs_for(self, exercise: Exercise, criterion: Criterion) -> Iterator[Inputs]:
        """Cases for this criterion's call. There are none if its inputs fit no recorded call."""
        wanted = list(criterion.public[0])
        called = [name for name in exercise.functions if self._calls[name]]
        fixed = {name: self._namespace.get(name) for name in exercise.sets}
        for name in called:
            parameters = signature(self._namespace[name])
            if name in criterion.call and set(wanted) <= {*parameters.parameters, *fixed}:
                for call in _spread(self._calls[name], SINGLE_CALLS):
                    known = fixed | parameters.bind(*call.arguments, **call.keywords).arguments
                    yield {key: known.get(key) for key in wanted}
                return
            fixed |= self._calls[name][0].keywords
        # In a job, the one input that no function names is the first function's records.
        unknown = [key for key in wanted if key not in fixed]
        if called and len(unknown) == 1 and "mr.map_reduce(" in criterion.call:
            for records in _batches([call.arguments for call in self._calls[called[0]]]):
                yield {key: fixed.get(key, records) for key in wanted}

    def _run(self, assignment: Assignment) -> None:
        cells, answers = assignment.solved_cells, set(assignment.owners)
        others = [cell for cell in cells if not _puts_to_work(cell, answers)]
        for step in Notebook(cells, others).steps(answers):
            with suppress(Exception):  # some cells are meant to fail, and some need a kernel
                eval(step.statement.code, self._namespace)
            for name in answers:
                function = self._namespace.get(name)
                if isfunction(function) and function not in self._recorders:
                    self._namespace[name] = self._recorder(function, self._calls[name])

    def _recorder(self, function: Callable[..., Any], calls: list[Call]) -> Callable[..., Any]:
        @wraps(function)
        def recorder(*arguments: Any, **keywords: Any) -> Any:
            answer = function(*arguments, **keywords)
            if len(calls) < MOST_CALLS:
                calls.append(Call(arguments, keywords))
            return answer

        self._recorders.add(recorder)
        return recorder


def _puts_to_work(cell: str, answers: set[str]) -> bool:
    with suppress(SyntaxError):
        names = {node.id for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name)}
        return bool(names & answers) and not any(word in cell for word in SLOW)
    return False


def _spread(items: Sequence[Any], count: int) -> Sequence[Any]:
    return items[:: max(1, len(items) // count)][:count]


def _batches(records: list[Any]) -> Iterator[list[Any]]:
    """Runs of neighbours, which often share keys, and a few records from all over."""
    for start in _spread(range(0, len(records), RECORDS_IN_A_JOB), JOBS):
        yield records[start : start + RECORDS_IN_A_JOB]
    yield list(_spread(records, RECORDS_IN_A_JOB))
