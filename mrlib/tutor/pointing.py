"""Ask `locating` for the faulty line. It runs where the student's code does, on public cases."""

from contextlib import suppress

from mrlib.tutor.agreeing import passes
from mrlib.tutor.diagnosing import ELSEWHERE, IN_PART, REPEATED_KEY
from mrlib.tutor.freezing import Frozen
from mrlib.tutor.judging import Verdict
from mrlib.tutor.locating import Pointer, locate
from mrlib.tutor.running import Namespace, helpers, run_case, unattended
from mrlib.tutor.table import Table

# No edit of a line mends these, or their own message already says just where to look.
NEEDS_NO_SEARCH = (
    "no-job",
    "breakpoint",
    "shadowed-builtin",
    "out-of-memory",
    "needs-another-exercise",
)


def wants_pointer(verdict: Verdict) -> bool:
    """Not where a hint explains every failure: the search would be most of grading's cost."""
    if not (verdict.is_editable and verdict.example and verdict.example.public):
        return False
    if verdict.mistake in NEEDS_NO_SEARCH and not verdict.hint:
        return False
    is_partial = verdict.hint.startswith((ELSEWHERE, IN_PART)) or verdict.mistake == REPEATED_KEY
    return not verdict.hint or is_partial


def point(table: Table, namespace: Namespace) -> Pointer | None:
    """The table must hold public cases alone."""
    task = table.task
    scope = helpers(task)

    def attempt(trial: Namespace, number: int) -> tuple[bool, Frozen]:
        outcome = run_case(task, task.cases[number], scope, trial)
        return passes(table, number, outcome), outcome.value

    # The verdict stands without a pointer, so no failure of the search may take it away.
    with unattended(), suppress(Exception):
        is_measured = any(case.measured for case in task.cases)
        return locate(
            namespace, task.functions, attempt, table.expected, table.given, task.sets, is_measured
        )
    return None
