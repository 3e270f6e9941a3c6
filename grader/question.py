"""How an assignment declares a written question, and the label that its answer's cell bears."""

import re
from collections.abc import Mapping
from typing import NamedTuple

# `**Answer (id):**` in Markdown and `# Answer (id)` in code, and what editing leaves of them.
LABEL = re.compile(
    r"[\s#*_>]*+Answer *\( *(?P<id>(?:\\?\w|-){1,60}) *\)(?:(?::?(?:\*\*|__))?:?)[ \t]*",
    re.IGNORECASE,
)


class Question(NamedTuple):
    """Asks for prose, a number or a plot, and is marked by a person."""

    id: str
    rubric: Mapping[str, float] = {}  # each item's weight; the positive ones make full marks


def label_of(source: str) -> str:
    """The id of the question that a cell says it answers, or ""."""
    found = LABEL.match(source)
    return found["id"].replace("\\", "").lower() if found else ""
