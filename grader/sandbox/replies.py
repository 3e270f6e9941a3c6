"""Read what a student's process wrote. It may have written anything."""

import json
import re
from contextlib import suppress
from typing import Any

from mrlib.tutor.plain import thaw
from mrlib.tutor.table import Finding, Outcome, Results, Table

TEXT_LIMIT = 4000
FINDINGS_LIMIT = 20
SHORT_NAME = re.compile(r"(?:[a-z][a-z0-9-]{0,40})?")
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def read_replies(data: bytes) -> dict[int, Any]:
    """What each step said."""
    replies = {}
    for line in data.split(b"\n", 1000)[:-1]:
        with suppress(ValueError, TypeError, RecursionError):
            step, content = json.loads(line.decode("ascii"))
            if b"\\ud" in line.lower():  # half of a surrogate pair could not be written to a file
                content = json.loads(
                    json.dumps(content, ensure_ascii=False).encode(errors="replace")
                )
            replies[step] = content
    return replies


def as_results(content: Any, table: Table) -> Results | None:
    """None unless it is something that `run_exercise` could have given."""
    try:
        outcomes, findings = content
        if len(outcomes) > len(table.expected) or len(findings) > FINDINGS_LIMIT:
            return None
        return Results(
            list(map(_outcome, outcomes, table.expected)),
            [Finding(_short_name(mistake), as_text(message)) for mistake, message in findings],
        )
    except (ValueError, TypeError, RecursionError):
        return None


def as_text(content: Any) -> str:
    """Less the addresses, which would differ from one run to the next."""
    return ADDRESS.sub("", content[:TEXT_LIMIT]) if isinstance(content, str) else ""


def _outcome(fields: Any, expected: Any) -> Outcome:
    if fields == [expected, "", "", "", ""]:
        return Outcome(fields[0])
    value, raised, error, mistake, printed = fields
    thaw(value)
    return Outcome(value, as_text(raised), as_text(error), _short_name(mistake), as_text(printed))


def _short_name(content: Any) -> str:
    return content if SHORT_NAME.fullmatch(content) else ""
