"""Try an assignment on its own known programs, before any student meets it."""

from collections.abc import Iterator

from grader.assignment import Assignment
from grader.authoring.tabulating import grading_tables, is_as_shipped, results_of
from mrlib.tutor.judging import Verdict, judge
from mrlib.tutor.showing import as_text
from mrlib.tutor.stopping import within_time
from mrlib.tutor.table import Table


def flaws(assignment: Assignment, trust_shipped: bool = False) -> Iterator[str]:
    """Each way in which it would give a wrong grade or hint, or give an answer away.

    The kit's own lessons were tried on their programs when they were built, which takes a while.
    """
    for name in assignment.unblanked():
        exercise = assignment.owners.get(name, "a script")
        yield f"{exercise}: define `{name}` with its body between solution markers"
    if trust_shipped and is_as_shipped(assignment):
        return
    for table in grading_tables(assignment):
        for flaw in (
            *_weak_criteria(table),
            *_too_slow(assignment, table),
            *_misjudged(assignment, table),
        ):
            yield f"{table.task.id}: {flaw}"


def verdict_on(assignment: Assignment, table: Table, program: str) -> Verdict:
    return judge(table, results_of(assignment, table.task, program))


def _weak_criteria(table: Table) -> Iterator[str]:
    if table.task.is_number:
        return
    for number, rule in enumerate(table.task.rules):
        cases = zip(table.task.cases, table.expected, strict=True)
        own = [(case.public, repr(answer)) for case, answer in cases if case.rule == number]
        if not any(public for public, _ in own):
            yield f'"{rule.name}" has no public case'
        if len({answer for public, answer in own if not public}) < 2:
            yield f'the hidden cases of "{rule.name}" need at least two different answers'


def _too_slow(assignment: Assignment, table: Table) -> Iterator[str]:
    outcomes = results_of(assignment, table.public().task, guard=within_time).outcomes
    if outcomes and outcomes[-1].mistake == "endless":
        rule = table.task.rules[table.task.cases[len(outcomes) - 1].rule]
        yield f'`mr.check` would stop the solution on a public case of "{rule.name}". Shrink it'


def _misjudged(assignment: Assignment, table: Table) -> Iterator[str]:
    for program in assignment.programs(table.task.id, "right"):
        verdict = verdict_on(assignment, table, program.code)
        if verdict.status != "passed":
            yield f"a right program loses points.\n{program.code}\n{as_text(verdict)}"
    for program in assignment.programs(table.task.id, "wrong"):
        verdict = verdict_on(assignment, table, program.code)
        if verdict.status == "passed":
            yield f"the wrong program {program.name} gets full marks"
        elif verdict.mistake != program.name:
            taken_for = verdict.mistake or "nothing known; does a public case show it?"
            yield f"the wrong program {program.name} is taken for {taken_for}\n{as_text(verdict)}"
    for known in table.known:
        if all(outcome.raised for outcome in known.outcomes):
            yield f"{known.name} raises on every public case, so any such error would get its hint"
