"""Name the mistake behind failing cases. A wrong name is worse than none, so each needs proof."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mrlib.tutor.agreeing import agree, broken_limits, is_right
from mrlib.tutor.auditing import REMARKS
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import thaw
from mrlib.tutor.table import KnownMistake, Outcome, Results, Table

UPSETS_EVERYTHING = ("shared-state", "changes-emitted")
# How a hint begins that doesn't account for all that failed.
ELSEWHERE = "Another case fails outright."
IN_PART = "This fits the case shown, though not every case that fails."


class Diagnosis(NamedTuple):
    case: int  # the one to show beside it
    mistake: str = ""
    hint: str = ""


def diagnose(table: Table, results: Results, failing: list[int]) -> Diagnosis:
    """The failing cases come in the order in which they are best shown."""
    calls = [table.task.rules[case.rule].call for case in table.task.cases]
    for diagnosis in _diagnoses(table, results, failing):
        if not ("combiner" in diagnosis.hint and any("combiner" in call for call in calls)):
            return diagnosis
        # A hint about the combiner makes sense only beside a case that runs one.
        for case in [diagnosis.case, *failing]:
            if "combiner" in calls[case] and table.task.cases[case].public:
                return diagnosis._replace(case=case)
    return Diagnosis(failing[0])


def _diagnoses(table: Table, results: Results, failing: list[int]) -> Iterator[Diagnosis]:
    """The surest first."""
    outcomes, cases, shown = results.outcomes, table.task.cases, failing[0]
    public = [number for number, case in enumerate(cases) if case.public]
    if outcomes[shown].mistake:
        yield Diagnosis(shown, outcomes[shown].mistake)  # the error's own message says what to do
    findings = [Diagnosis(shown, *each) for each in results.findings if each.mistake not in REMARKS]
    yield from (finding for finding in findings if finding.mistake in UPSETS_EVERYTHING)
    if shown == len(outcomes) - 1 < len(cases) - 1:  # it ended the run
        return
    for known in table.known if shown in public else ():
        if _behaves_like(table, known, outcomes, public):
            yield Diagnosis(shown, known.name, known.hint)
    if is_right(table, shown, outcomes[shown]):
        yield Diagnosis(shown, _limit_broken(table, shown, outcomes[shown]))
    if shown not in public:
        yield from _fits_only_the_examples(table, outcomes, failing)
        return
    yield from findings
    yield from _elsewhere(shown, [outcomes[n] for n in failing if n in public])
    yield from _packaging(table, shown, outcomes[shown])
    if _ignores_input(table, outcomes, public):
        yield Diagnosis(
            shown,
            "typed-in-answer",
            "Your code gives this same answer whatever it is given. It has to work the answer out "
            "from its arguments.",
        )
    yield from _one_of_two_mistakes(table, outcomes, [n for n in failing if n in public], public)
    yield from _repeated_keys(table, shown, outcomes[shown])
    # Last, so that a hidden case never displaces what `mr.check` has told the student.
    yield from _elsewhere(shown, [outcomes[n] for n in failing if n not in public])


def _elsewhere(shown: int, outcomes: list[Outcome]) -> Iterator[Diagnosis]:
    for outcome in outcomes:
        if outcome.mistake:
            yield Diagnosis(shown, outcome.mistake, f"{ELSEWHERE} {outcome.error}")


def as_known(table: Table, case: int, outcome: Outcome) -> Outcome:
    """What a table keeps of a wrong program's outcome. An error's message would quote the code."""
    return Outcome(outcome.value, outcome.raised, mistake=_limit_broken(table, case, outcome))


def _limit_broken(table: Table, case: int, outcome: Outcome) -> str:
    return next(iter(broken_limits(table, case, outcome)), "")


def _behaves_like(
    table: Table, known: KnownMistake, outcomes: list[Outcome], numbers: list[int]
) -> bool:
    return all(
        n < len(known.outcomes)
        and outcomes[n].raised == known.outcomes[n].raised
        and agree(table, n, outcomes[n].value, known.outcomes[n].value)
        and _limit_broken(table, n, outcomes[n]) == known.outcomes[n].mistake
        for n in numbers
    )


def _one_of_two_mistakes(
    table: Table, outcomes: list[Outcome], failing: list[int], public: list[int]
) -> Iterator[Diagnosis]:
    """With two mistakes no known program matches everywhere, but one may match on a criterion."""
    cases = table.task.cases
    passed = [number for number in public if number not in failing]
    for rule in dict.fromkeys(cases[number].rule for number in failing):
        related = [number for number in public if cases[number].rule == rule]
        wrong = [n for n in failing if n in related and not is_right(table, n, outcomes[n])]
        suspects = {
            known.name: known.hint
            for known in table.known
            if _behaves_like(table, known, outcomes, related + passed)
            and sum(_evidence(known.outcomes[number]) for number in wrong) >= 2
        }
        if len(suspects) == 1:
            [(name, hint)] = suspects.items()
            yield Diagnosis(wrong[0], name, f"{IN_PART} {hint}")


def _evidence(outcome: Outcome) -> int:
    """Many mistakes give an error, nothing or False; few give one number; fewer, one whole list."""
    if not outcome.value or isinstance(outcome.value, bool):
        return 0
    return 2 if isinstance(outcome.value, (list, dict)) else 1


def _ignores_input(table: Table, outcomes: list[Outcome], numbers: list[int]) -> bool:
    first = outcomes[numbers[0]]
    varied = len({repr(table.expected[n]) for n in numbers}) > 2
    constant = all(outcomes[n].value == first.value for n in numbers)
    return varied and constant and _evidence(first) > 0


def _fits_only_the_examples(
    table: Table, outcomes: list[Outcome], failing: list[int]
) -> Iterator[Diagnosis]:
    """Code that looks its answers up has the same thing to say to all that is new."""
    hidden = [case for case in table.task.cases if not case.public]
    replies = {repr((outcomes[n].value, outcomes[n].raised)) for n in failing}
    if len(failing) > 0.6 * len(hidden) and len(replies) == 1:
        yield Diagnosis(
            failing[0],
            "fits-only-the-examples",
            "Your code is right on every public case, and fails most new ones of the same kind, "
            "all alike. It has to work the answer out from its arguments, whatever they are.",
        )


def _packaging(table: Table, case: int, outcome: Outcome) -> Iterator[Diagnosis]:
    """The right things, wrapped in one tuple too many or too few."""
    returned, expected = thaw(outcome.value), thaw(table.expected[case])
    rule = table.task.rules[table.task.cases[case].rule]
    if not (isinstance(returned, list) and isinstance(expected, list) and returned):
        return
    if "mr." not in rule.call or table.task.scripts:
        return
    if same(returned, _unpacked(expected), rule.tolerance, rule.any_order):
        yield Diagnosis(
            case,
            "pair-as-list",
            "The right things are there, but each pair has come apart. A returned list counts as "
            "many outputs, so `return [key, value]` emits two. A pair is a tuple.",
        )
    if same(_unpacked(returned), expected, rule.tolerance, rule.any_order):
        yield Diagnosis(
            case,
            "pairs-in-one-emission",
            "The right things are there, but bundled together. A returned tuple, or anything "
            "yielded, counts as one. Yield them one at a time, or return them in a list.",
        )


def _repeated_keys(table: Table, case: int, outcome: Outcome) -> Iterator[Diagnosis]:
    call = table.task.rules[table.task.cases[case].rule].call
    if not call.startswith("mr.map_reduce(") or "reducer" not in call or "partition" in call:
        return
    returned, expected = _keys(thaw(outcome.value)), _keys(thaw(table.expected[case]))
    if set(returned) == set(expected) and len(returned) > len(expected) == len(set(expected)):
        yield Diagnosis(
            case,
            "key-repeated",
            "The answer has one output for each key, and yours has several. Either the mapper's "
            "key spreads what belongs together over several calls of the reducer, or one call "
            "emits more than once.",
        )


def _keys(pairs: Any) -> list[str]:
    if isinstance(pairs, list) and all(isinstance(p, tuple) and len(p) == 2 for p in pairs):
        return [repr(key) for key, _ in pairs]
    return []


def _unpacked(items: list[Any]) -> list[Any] | None:
    if all(isinstance(item, (tuple, list)) for item in items):
        return [part for item in items for part in item]
    return None
