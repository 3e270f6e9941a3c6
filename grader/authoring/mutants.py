"""Test the tests: make the tutor's edits to the solution, and see which of them the cases miss.

An edit that keeps full marks may be another right answer. It is reported only with an input, from
the lesson or newly drawn, on which it answers otherwise than the solution.
"""

import ast
import linecache
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from difflib import ndiff
from typing import Any

from grader.assignment import Assignment, find_assignment
from grader.authoring.lesson_data import LessonData
from grader.authoring.mistakes import MISTAKES
from grader.authoring.probes import LESSON, Probe, probes
from grader.authoring.tabulating import bare_tables, working_folder
from mrlib.errors import brief
from mrlib.tutor.agreeing import passes
from mrlib.tutor.freezing import Frozen, thaw
from mrlib.tutor.locating.cases import Cases
from mrlib.tutor.locating.clues import gather_clues
from mrlib.tutor.locating.edits import TIERS, Edit, edits
from mrlib.tutor.locating.omissions import conditions, missing_arguments, unused_variables
from mrlib.tutor.locating.program import Namespace, Program
from mrlib.tutor.locating.screening import Unsafe
from mrlib.tutor.locating.steps import OutOfSteps
from mrlib.tutor.locating.trees import PRINT
from mrlib.tutor.locating.trials import Result, Trials, quietly
from mrlib.tutor.running import helpers, run_case, swapped, unattended
from mrlib.tutor.table import Case, Rule, Table

# Bringing in a stray variable can undo a mistake, but as a mistake it is one that nobody makes.
STRAY = (unused_variables, conditions, missing_arguments)
RULES = [*MISTAKES, *(rule for tier in TIERS for rule in tier if rule not in STRAY)]


def warnings(assignment: Assignment) -> Iterator[str]:
    """A paragraph for each part of a solution that can be made wrong at no cost in points."""
    lesson, namespace = LessonData(assignment), namespace_with_source(assignment)
    for exercise, table in zip(assignment.exercises, bare_tables(assignment), strict=True):
        if exercise.is_number or not all(name.endswith(".py") for name in exercise.scripts):
            continue
        no_waiting = swapped(vars(time), {"sleep": lambda _: None})  # as a lesson's mapper may
        with working_folder(assignment, table.task), quietly(), unattended(), no_waiting:
            try:
                program = Program(namespace, exercise.functions, table.given, exercise.scripts)
                found = list(_survivors(program, table, list(probes(exercise, lesson))))
            except Unsafe as reason:
                found = [f"its cases were not tested with edits of the solution, as {reason}."]
        yield from (f"{exercise.id}: {text}" for text in found)


def namespace_with_source(assignment: Assignment, program: str = "") -> Namespace:
    """The solved notebook's globals, with its definitions made again from source that is kept."""
    namespace = assignment.namespace(program)
    for number, cell in enumerate(assignment.solved_cells, 1):
        filename = f"<{assignment.name}, code cell {number}>"
        linecache.cache[filename] = (len(cell), None, cell.splitlines(keepends=True), filename)
        with suppress(SyntaxError):  # it has magics
            for node in ast.parse(cell).body:
                if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and node.name in namespace:
                    exec(compile(ast.Module([node], []), filename, "exec"), namespace)
    return namespace


class _Bench:
    """Runs the exercise's own cases, and after them the probes."""

    def __init__(self, table: Table, probes: list[Probe]) -> None:
        self._scope = helpers(table.task)
        self._rules = list(table.task.rules)
        cases = [*table.task.cases, *map(self._case, probes)]
        self.table = table._replace(
            task=table.task._replace(rules=self._rules, cases=cases),
            expected=[*table.expected, *[None] * len(probes)],
            limits=[*table.limits, *[{}] * len(probes)] if table.limits else (),
        )

    def attempt(self, namespace: Namespace, number: int) -> tuple[bool, Frozen]:
        task = self.table.task
        outcome = run_case(task, task.cases[number], self._scope, namespace)
        return passes(self.table, number, outcome), outcome.value

    def _case(self, probe: Probe) -> Case:
        """A drawn input has a source. The lesson's may not, so the case fetches a copy of it."""
        if probe.origin != LESSON:
            return Case(probe.rule, {k: repr(v) for k, v in probe.inputs.items()}, False)
        fetch = f"_lesson_{len(self._scope)}"
        self._scope[fetch] = lambda name: deepcopy(probe.inputs[name])
        if probe.call:
            self._rules.append(Rule("", 0, probe.call, False, 0))
        rule = len(self._rules) - 1 if probe.call else probe.rule
        return Case(rule, {name: f"{fetch}({name!r})" for name in probe.inputs}, False)


def _survivors(program: Program, table: Table, probes: list[Probe]) -> Iterator[str]:
    bench, graded = _Bench(table, probes), range(len(table.task.cases))
    trials = Trials(program, Cases(bench.attempt, bench.table.expected))
    solved, watcher = trials.watch(trials.original)
    for result in solved[: len(graded)]:
        if isinstance(result.error, Unsafe):
            raise result.error
        if not result.passed:
            raise Unsafe("the solution takes too many steps on them")
    answered = [n for n in range(len(graded), len(solved)) if not solved[n].error]
    for number in answered:
        bench.table.expected[number] = solved[number].answer
    clues = gather_clues(program, solved, list(map(thaw, bench.table.expected)), table.task.sets)
    reported: set[Any] = set()  # one warning for each place, and for each wrong answer
    for edit in edits(program, trials.original, RULES, watcher, clues, watcher.variables):
        if edit.mark in reported or not all(r.passed for r in trials.run(edit.version, graded)):
            continue
        suited = [n for n in answered if probes[n - len(graded)].only_for in ("", edit.advice)]
        for number, result in zip(suited, trials.run(edit.version, suited), strict=True):
            if not result.passed and not isinstance(result.error, OutOfSteps):  # it is only slow
                if (effect := (number, repr(result.answer))) not in reported:
                    probe = probes[number - len(graded)]
                    yield _warning(program, edit, probe, result, solved[number])
                reported |= {edit.mark, effect}
                break


def _warning(program: Program, edit: Edit, probe: Probe, result: Result, solved: Result) -> str:
    definition = program.definitions[edit.definition]
    before, after = _lines(definition.tree), _lines(edit.version[edit.definition])
    inputs = ", ".join(f"{name} = {brief(value)}" for name, value in probe.inputs.items())
    wrong, right = _where_they_part(thaw(result.answer), thaw(solved.answer))
    if result.error:
        wrong = "an error"
    return "\n".join(
        [
            f"this edit of `{definition.name}` keeps full marks, but differs on {probe.origin}.",
            *(f"    {line}" for line in ndiff(before, after) if line[0] in "+-"),
            f"    On {inputs}",
            f"    it gives {wrong}, and the solution {right}.",
        ]
    )


def _lines(tree: Any) -> list[str]:
    source = ast.unparse(ast.fix_missing_locations(deepcopy(tree)))
    return source.replace(PRINT, "print").splitlines()


def _where_they_part(wrong: Any, right: Any) -> tuple[str, str]:
    if not (isinstance(wrong, list) and isinstance(right, list)):
        return brief(wrong), brief(right)
    alike = [a == b for a, b in zip(wrong, right, strict=False)]
    start = [*alike, False].index(False)
    lead = "[..., " if start else "["
    wrong, right = ((lead + brief(each[start:])[1:]).replace(", ]", "]") for each in (wrong, right))
    return wrong, right


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        for warning in warnings(find_assignment(argument)):
            print(warning, end="\n\n")
