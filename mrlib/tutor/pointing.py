"""Ask `locating` for the faulty line. It runs where the student's code does, on public cases."""

from contextlib import suppress
from functools import partial
from typing import Any

from mrlib.measuring import measure
from mrlib.tutor.agreeing import broken_limits, is_right
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import freeze, thaw
from mrlib.tutor.judging import Verdict
from mrlib.tutor.locating import Cases, Excess, Pointer, locate
from mrlib.tutor.running import Namespace, helpers, run_case, unattended
from mrlib.tutor.table import Case, Outcome, Table

# No edit of a line mends these, or their own message already says just where to look.
NEEDS_NO_SEARCH = (
    "no-job",
    "breakpoint",
    "shadowed-builtin",
    "out-of-memory",
    "needs-another-exercise",
)
EXCESSES = {
    "group-too-large": "keys",
    "too-few-keys": "keys",
    "no-combining": "combiner",
    "too-much-shuffled": "pairs",
    "too-many-outputs": "outputs",
    "too-many-jobs": "jobs",
    "too-few-jobs": "outputs",
}
# What a case takes besides the student's own steps, in the search's unit of effort.
EFFORTS = {"map_reduce(": 450, "DataFrame(": 2_000}
EFFORT_OF_MEASURING = 900


def wants_pointer(verdict: Verdict) -> bool:
    """Not where a written hint explains every failure: searches would be most of grading's cost."""
    if not (verdict.example and verdict.example.public):
        return False
    if verdict.mistake in NEEDS_NO_SEARCH and not verdict.hint:
        return False
    return not verdict.is_foreseen


def point(table: Table, namespace: Namespace) -> Pointer | None:
    """The table must hold public cases alone."""
    task, bench = table.task, _Bench(table)
    cases = Cases(
        bench.attempt,
        list(map(thaw, table.expected)),
        task.sets,
        [_overhead(task.rules[case.rule].call, case) for case in task.cases],
        partial(same, tolerance=max(rule.tolerance for rule in task.rules)),
        bench.excess if any(table.limits) else None,
        lambda number, answer: is_right(table, number, Outcome(freeze(answer))),
    )
    # The verdict stands without a pointer, so no failure of the search may take it away.
    with unattended(), suppress(Exception):
        return locate(namespace, task.functions, cases, table.given, task.scripts)
    return None


def _overhead(call: str, case: Case) -> int:
    effort = sum(effort * call.count(word) for word, effort in EFFORTS.items())
    return effort + (EFFORT_OF_MEASURING if case.measured else 0)


class _Bench:
    def __init__(self, table: Table) -> None:
        self._table, self._scope = table, helpers(table.task)
        self._judged: dict[tuple[int, str], tuple[bool, Any]] = {}  # many tries answer alike

    def attempt(self, trial: Namespace, number: int) -> tuple[bool, Any]:
        outcome = self._run(trial, number)
        if (key := (number, repr(outcome.value))) not in self._judged:
            self._judged[key] = is_right(self._table, number, outcome), thaw(outcome.value)
        right, answer = self._judged[key]
        return right and not broken_limits(self._table, number, outcome), answer

    def excess(self, trial: Namespace, number: int) -> Excess | None:
        with measure() as jobs:
            outcome = self._run(trial, number)
        broken = [name for name in broken_limits(self._table, number, outcome) if name in EXCESSES]
        if not (broken and jobs and is_right(self._table, number, outcome)):
            return None
        kind = EXCESSES[broken[0]]
        costliest = max(jobs, key=lambda job: job.largest_group if kind == "keys" else job.shuffled)
        return Excess(kind, costliest.name.partition(",")[0])

    def _run(self, trial: Namespace, number: int) -> Outcome:
        task = self._table.task
        return run_case(task, task.cases[number], self._scope, trial)
