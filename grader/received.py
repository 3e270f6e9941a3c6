"""Take in what a student's process says came of an exercise. It may have written anything."""

import re
from typing import Any

from mrlib.errors import without_addresses
from mrlib.tutor.budgets import Cost
from mrlib.tutor.freezing import thaw
from mrlib.tutor.locating import Pointer
from mrlib.tutor.table import Finding, Outcome, Results, Table

TEXT_LIMIT = 4000
FINDINGS_LIMIT = 20
SHORT_NAME = re.compile(r"(?:[a-z][a-z0-9-]{0,40})?")


def as_results(content: Any, table: Table) -> Results | None:
    """None unless it is something that `run_exercise` could have given."""
    try:
        outcomes, findings = content
        if len(outcomes) > len(table.expected) or len(findings) > FINDINGS_LIMIT:
            return None
        return Results(
            list(map(_outcome, outcomes, table.expected, strict=False)),
            [Finding(_short_name(mistake), as_text(message)) for mistake, message in findings],
        )
    except ValueError, TypeError, RecursionError:
        return None


def as_pointer(content: Any) -> Pointer | None:
    try:
        return Pointer.from_json(content)
    except ValueError, TypeError:
        return None


def as_text(content: Any) -> str:
    """Less the addresses, which would differ from one run to the next."""
    return without_addresses(content[:TEXT_LIMIT]) if isinstance(content, str) else ""


def _outcome(fields: Any, expected: Any) -> Outcome:
    if fields == [expected, "", "", "", "", None]:
        return Outcome(fields[0])
    value, raised, error, mistake, printed, cost = fields
    thaw(value)
    texts = as_text(raised), as_text(error), _short_name(mistake), as_text(printed)
    return Outcome(value, *texts, None if cost is None else _cost(cost))


def _cost(fields: Any) -> Cost:
    if not all(type(field) is int and 0 <= field < 10**15 for field in fields):
        raise ValueError("not a cost")
    return Cost(*fields)


def _short_name(content: Any) -> str:
    return content if SHORT_NAME.fullmatch(content) else ""
