"""Run an instructor's own notebook in this process, for the answers that it defines."""

from collections.abc import Collection, Sequence
from typing import Any

from grader.notebook.selection import code_to_run


def run_answers(
    sources: Sequence[str], handout: Collection[str], wanted: Collection[str]
) -> dict[str, Any]:
    """The notebook's globals. Any error is raised, a syntax error too."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for code in code_to_run(sources, handout, wanted):
        exec(code, namespace)
    return namespace
