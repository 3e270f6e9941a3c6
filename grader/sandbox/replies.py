"""Read what a student's process wrote. It may have written anything."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from grader.sandbox.protocol import Obstacle
from mrlib.errors import without_addresses
from mrlib.tutor.plain import thaw
from mrlib.tutor.table import Finding, Outcome, Results, Table

TEXT_LIMIT = 4000
FINDINGS_LIMIT = 20
SHORT_NAME = re.compile(r"(?:[a-z][a-z0-9-]{0,40})?")


class Failure(NamedTuple):
    """Of a statement. An exercise that is not started is no news, and has no message."""

    message: str
    obstacle: Obstacle | None


class Answer(NamedTuple):
    results: Results
    obstacles: list[Obstacle]  # that its cases met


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


def as_failure(content: Any) -> Failure:
    try:
        message, obstacle = content
        return Failure(as_text(message), _obstacle(obstacle) if obstacle else None)
    except (ValueError, TypeError):
        return Failure("", None)


def as_answer(content: Any, table: Table) -> Answer | None:
    """None unless it is something that `run_exercise` could have given."""
    try:
        (outcomes, findings), obstacles = content
        if not 0 < len(outcomes) <= len(table.expected) or len(findings) > FINDINGS_LIMIT:
            return None
        results = Results(
            list(map(_outcome, outcomes, table.expected)),
            [Finding(_short_name(mistake), as_text(message)) for mistake, message in findings],
        )
        cases = range(1, len(outcomes) + 1)  # later calls are the audit's
        return Answer(results, [_obstacle(each) for call, each in obstacles if call in cases])
    except (ValueError, TypeError, RecursionError):
        return None


def as_text(content: Any) -> str:
    """Less the addresses, which would differ from one run to the next."""
    return without_addresses(content[:TEXT_LIMIT]) if isinstance(content, str) else ""


def _obstacle(content: Any) -> Obstacle:
    kind, subject = content
    return Obstacle(_short_name(kind), " ".join(as_text(subject).split())[:200])


def _outcome(fields: Any, expected: Any) -> Outcome:
    if fields == [expected, "", "", "", ""]:
        return Outcome(fields[0])
    value, raised, error, mistake, printed = fields
    thaw(value)
    return Outcome(value, as_text(raised), as_text(error), _short_name(mistake), as_text(printed))


def _short_name(content: Any) -> str:
    return content if SHORT_NAME.fullmatch(content) else ""
