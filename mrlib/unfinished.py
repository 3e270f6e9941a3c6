"""What an exercise does before it is written: one line of text, and no traceback."""

import ast
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from mrlib.errors import JobError
from mrlib.notebook import notebook_shell

REACHED = "_mrlib_todos"  # in a notebook's globals: the exercises whose `mr.todo` has run there
IN_A_SCRIPT = re.compile(rb'^[ \t]*(?:import mrlib as mr; )?mr\.todo\("([^"\n]*)"\)', re.MULTILINE)
_waiting: dict[str, "Unfinished"] = {}  # names that a cell would have set, had it finished


class Unfinished(JobError):
    def __init__(self, exercise: str) -> None:
        super().__init__(exercise, "not-started")
        self.exercise = exercise
        if shell := notebook_shell():
            _keep_quiet(shell)

    def __str__(self) -> str:
        return f'This needs the exercise "{self.exercise}". Finish it, then run this cell again.'

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # and no picture of a run that never began


def todo(exercise: str) -> NoReturn:
    """Stands where the answer to an exercise will go."""
    # A number's stub binds no name, so only this tells it from a name that is misspelt.
    sys._getframe(1).f_globals.setdefault(REACHED, set()).add(exercise)
    raise Unfinished(exercise)


def require_written(script: str | Path) -> None:
    """Raise as `todo` does, if the script is an exercise that still has its `mr.todo` line."""
    if stub := IN_A_SCRIPT.search(Path(script).read_bytes()):
        raise Unfinished(stub[1].decode(errors="replace"))


def _keep_quiet(shell: Any) -> None:
    if Unfinished not in shell.custom_exceptions:
        shell.set_custom_exc((Unfinished, NameError), _say_one_line)
        shell.events.register("post_run_cell", _let_the_run_go_on)


def _cause(error: BaseException | None) -> Unfinished | None:
    if isinstance(error, NameError):
        return _waiting.get(error.name or "")
    return error if isinstance(error, Unfinished) else None


def _say_one_line(shell: Any, kind: type, error: BaseException, frames: Any, **_: Any) -> None:
    if cause := _cause(error):
        print(cause)
    else:
        shell.showtraceback((kind, error, frames))


def _let_the_run_go_on(result: Any) -> None:
    """Count the cell as run, so that Run All reaches the end of the notebook."""
    if result is not None and (cause := _cause(result.error_in_exec)):
        result.error_in_exec = None
        source = notebook_shell().transform_cell(result.info.raw_cell)
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                _waiting[node.id] = cause
            elif isinstance(node, ast.FunctionDef):
                _waiting[node.name] = cause
