"""Whether what came of a case is what its table asks for."""

from mrlib.tutor.budgets import overspent
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import Frozen, thaw
from mrlib.tutor.sealing import fits
from mrlib.tutor.table import Outcome, Table


def agree(table: Table, case: int, left: Frozen, right: Frozen) -> bool:
    """Whether the case's criterion takes two answers for the same."""
    rule = table.task.rules[table.task.cases[case].rule]
    return left == right or same(thaw(left), thaw(right), rule.tolerance, rule.any_order)


def is_right(table: Table, case: int, outcome: Outcome) -> bool:
    if outcome.raised:
        return False
    if table.task.is_number:
        return fits(outcome.value, table.expected[case], table.task.id)
    return agree(table, case, outcome.value, table.expected[case])


def broken_limits(table: Table, case: int, outcome: Outcome) -> dict[str, str]:
    return {} if outcome.raised else overspent(outcome.cost, table.limits_on(case))


def passes(table: Table, case: int, outcome: Outcome) -> bool:
    return is_right(table, case, outcome) and not broken_limits(table, case, outcome)
