"""Compare results with an exercise's table: the points, a failing example and a diagnosis.

`mr.check` and the grader both end here.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mrlib.errors import brief
from mrlib.tutor.agreeing import broken_limits, is_right, passes
from mrlib.tutor.comparing import difference, unmatched
from mrlib.tutor.diagnosing import IN_PART, diagnose
from mrlib.tutor.freezing import thaw
from mrlib.tutor.locating import Pointer
from mrlib.tutor.pasting import as_code
from mrlib.tutor.sealing import is_number
from mrlib.tutor.table import Outcome, Results, Rule, Table

STOPPED_LATER = "A hidden case had to be stopped, so those after it were not tried."
NOT_ATTEMPTED = {"not-started": "not started", "missing": "missing"}


class Example(NamedTuple):
    """A case that fails."""

    rule: Rule
    inputs: dict[str, str]
    returned: Any
    expected: Any
    error: str  # if set, nothing was returned
    printed: str
    setup: str
    code: str  # runs the case, if it is pasted into the notebook
    public: bool
    is_right: bool  # and so is only outside its budget

    def marks(self) -> tuple[list[int], list[int]]:
        """Which items of two lists, returned and expected, have no partner in the other."""
        return unmatched(self.returned, self.expected, self.rule.tolerance, self.rule.any_order)


class Verdict(NamedTuple):
    exercise: str
    status: str  # "passed", "partial", "failed", "not started" or "missing"
    met: list[tuple[Rule, bool]]
    message: str  # what happened
    mistake: str  # the short name of the one recognised, if any
    hint: str
    example: Example | None
    remarks: list[str]  # these cost nothing
    extra_credit: bool
    tallies: Sequence[str] = ()  # for each rule that is not met, how its cases went
    overspent: Sequence[str] = ()  # what was measured, for each limit of a budget that is broken
    pointer: Pointer | None = None
    is_foreseen: bool = False  # the hint was written for this very mistake

    @property
    def points(self) -> float:
        return sum(rule.points for rule, met in self.met if met)

    @property
    def out_of(self) -> float:
        return sum(rule.points for rule, _ in self.met)

    @property
    def line(self) -> str:
        """The text of the student's line that is pointed at, if any."""
        return self.pointer.line if self.pointer else ""

    def with_pointer(self, pointer: Pointer | None) -> "Verdict":
        """If one edit mends the code, a hint that took it to have two mistakes was a bad guess."""
        is_one_edit = pointer is not None and pointer.mended and not pointer.is_two_edits
        if is_one_edit and self.hint.startswith(IN_PART):
            return self._replace(pointer=pointer, mistake="", hint="")
        return self._replace(pointer=pointer)


def judge(table: Table, results: Results) -> Verdict:
    task, outcomes = table.task, results.outcomes
    failing = [n for n, outcome in enumerate(outcomes) if not passes(table, n, outcome)]
    unmet = {task.cases[n].rule for n in [*failing, *range(len(outcomes), len(task.cases))]}
    met = [(rule, number not in unmet) for number, rule in enumerate(task.rules)]
    if not unmet:
        remarks = [finding.message for finding in results.findings]
        return Verdict(task.id, "passed", met, "", "", "", None, remarks, table.extra_credit)
    if not failing:
        return unearned(table, "failed", "Your code stopped before every case had run.")
    last = outcomes[-1]
    if last.mistake in NOT_ATTEMPTED:
        message = _why_not_attempted(task.id, last)
        return unearned(table, NOT_ATTEMPTED[last.mistake], message, last.mistake)
    # One that breaks no limit can only have failed by being wrong, and comparing again is slow.
    costly = {
        n
        for n in failing
        if broken_limits(table, n, outcomes[n]) and is_right(table, n, outcomes[n])
    }
    failing = _in_order_of_showing(table, len(outcomes), costly, failing)
    shown, mistake, hint = diagnose(table, results, failing)
    if task.is_number:
        return unearned(table, "failed", _wrong_number(table, last), mistake)._replace(hint=hint)
    example = _example(table, shown, outcomes[shown], shown in costly)
    overspent = _overspent(table, outcomes, shown, [n for n in [shown, *failing] if n in costly])
    is_stop_unshown = shown < len(outcomes) - 1 < len(task.cases) - 1 and last.error not in hint
    return Verdict(
        task.id,
        "partial" if len(unmet) < len(met) else "failed",
        met,
        _what_happened(example, overspent),
        mistake,
        hint,
        example,
        [f"{STOPPED_LATER} {last.error}"] if is_stop_unshown else [],
        table.extra_credit,
        [_tally(table, rule, outcomes, costly, failing) for rule in range(len(met))],
        overspent,
        is_foreseen=any(hint == known.hint for known in table.known),
    )


def unearned(table: Table, status: str, message: str, mistake: str = "") -> Verdict:
    """The verdict on an exercise that gave nothing to compare."""
    met = [(rule, False) for rule in table.task.rules]
    return Verdict(table.task.id, status, met, message, mistake, "", None, [], table.extra_credit)


def _why_not_attempted(exercise: str, outcome: Outcome) -> str:
    if outcome.mistake == "not-started" and f'"{exercise}"' in outcome.error:
        return "Replace each `mr.todo` line with your code, and run that cell."
    return outcome.error


def _in_order_of_showing(
    table: Table, tried: int, costly: set[int], failing: list[int]
) -> list[int]:
    """Public before hidden, as in `mr.check`; then one that ended the run, wrong before costly."""
    cases = table.task.cases
    fatal = tried - 1 if tried < len(cases) else None
    return sorted(
        failing, key=lambda n: (not cases[n].public, n != fatal, n in costly, cases[n].size())
    )


def _wrong_number(table: Table, outcome: Outcome) -> str:
    found = f"`{table.task.functions[0]}` is {brief(thaw(outcome.value))}"
    if not is_number(outcome.value):
        return outcome.error or f"{found}. It has to be one number, with no quotes around it."
    tolerance = table.task.rules[0].tolerance
    return f"{found}, which is not {f'within {tolerance:g} of ' if tolerance else ''}the answer."


def _example(table: Table, number: int, outcome: Outcome, right: bool) -> Example:
    task, case = table.task, table.task.cases[number]
    return Example(
        task.rules[case.rule],
        case.inputs,
        thaw(outcome.value),
        thaw(table.expected[number]),
        outcome.error,
        outcome.printed,
        task.setup.strip(),
        as_code(task, case),
        case.public,
        right,
    )


def _what_happened(example: Example, overspent: list[str]) -> str:
    if example.is_right:
        return f"Your answer is right on this case, but outside the budget. {overspent[0]}"
    rule = example.rule
    return example.error or difference(
        example.returned, example.expected, rule.tolerance, rule.any_order
    )


def _tally(
    table: Table, rule: int, outcomes: list[Outcome], costly: set[int], failing: list[int]
) -> str:
    """Only what was seen: a criterion's cases can fail through a mistake that is not about it."""
    own = [number for number, case in enumerate(table.task.cases) if case.rule == rule]
    failed = [number for number in own if number in failing]
    if not failed:
        tried = sum(number < len(outcomes) for number in own)
        return "" if tried == len(own) else "not tried in full" if tried else "not tried"
    share = f"{len(failed)} of {len(own)} cases" if len(own) > 1 else "its case"
    if all(outcomes[number].raised for number in failed):
        return f"an error on {share}"
    if costly.issuperset(failed):
        return f"outside the budget on {share}"
    return f"fails on {share}"


def _overspent(table: Table, outcomes: list[Outcome], shown: int, costly: list[int]) -> list[str]:
    """Of right answers alone. A wrong one's cost may be only the result of its mistake."""
    found: dict[str, str] = {}
    for number in costly:
        rule = table.task.rules[table.task.cases[number].rule]
        where = "" if number == shown else f'On a case of "{rule.name}": '
        for name, message in broken_limits(table, number, outcomes[number]).items():
            found.setdefault(name, where + message)
    return list(found.values())
