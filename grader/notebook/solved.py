"""Run an instructor's own notebook in this process, for the answers that it defines."""

from collections.abc import Collection, Sequence
from functools import cache
from inspect import CO_COROUTINE
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from grader.notebook.selection import Notebook


def run_answers(
    sources: Sequence[str], handout: Collection[str], wanted: Collection[str]
) -> dict[str, Any]:
    """The notebook's globals. Any error is raised, a syntax error too."""
    notebook = Notebook(sources, handout)
    for number in notebook.own:
        for broken in notebook.cells[number].broken:
            raise SyntaxError(f"in code cell {number + 1}. {broken.message}")
    namespace: dict[str, Any] = {"__name__": "__main__", "display": lambda *_, **__: None}
    namespace["get_ipython"] = get_ipython = cache(lambda: _shell(namespace))  # seldom needed
    for step in notebook.steps(wanted):
        if not step.is_idle:
            result = eval(step.statement.code, namespace)
            if step.statement.code.co_flags & CO_COROUTINE:
                get_ipython().loop_runner(result)
    return namespace


def _shell(namespace: dict[str, Any]) -> Any:
    from grader.notebook.shell import Shell

    with TemporaryDirectory() as profile:
        shell = Shell(user_ns=namespace, ipython_dir=profile)
    shell.on_error = _raise
    return shell


def _raise(error: BaseException) -> NoReturn:
    raise error
