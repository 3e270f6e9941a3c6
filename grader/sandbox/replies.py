"""Read what a student's process wrote. It may have written anything."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from grader.received import as_results, as_text
from grader.sandbox.protocol import Obstacle
from mrlib.tutor.table import Results, Table


class Failure(NamedTuple):
    """Of a statement. An exercise that is not started is no news, and has no message."""

    message: str
    obstacle: Obstacle | None


class Answer(NamedTuple):
    results: Results
    obstacles: list[Obstacle]  # that its cases met


def read_replies(data: bytes) -> dict[int, Any]:
    """What each step said. Under 0 is any error of our own."""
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
    except ValueError, TypeError:
        return Failure("", None)


def as_answer(content: Any, table: Table) -> Answer | None:
    """None unless it is something that `run_exercise` could have given."""
    try:
        fields, obstacles = content
        if not (results := as_results(fields, table)) or not results.outcomes:
            return None
        cases = range(1, len(results.outcomes) + 1)  # later calls are the audit's
        met = [_obstacle(obstacle) for call, obstacle in obstacles if call in cases]
        return Answer(results, met)
    except ValueError, TypeError, RecursionError:
        return None


def _obstacle(content: Any) -> Obstacle:
    kind, subject = (" ".join(as_text(text).split())[:200] for text in content)
    return Obstacle(kind, subject)
