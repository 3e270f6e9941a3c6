"""Sit beside a notebook's kernel: keep its history, and word what goes wrong in its cells."""

import traceback
from contextlib import AbstractContextManager, suppress
from functools import cache
from types import TracebackType
from typing import Any

from mrlib import notebook
from mrlib.errors import JobError
from mrlib.explain import in_library
from mrlib.tutor.accidents import cause_of, shadowed_builtin
from mrlib.tutor.browser import NO_PROCESSES, PROCESSES, is_refusal
from mrlib.tutor.history import Cell, History, statements_of
from mrlib.tutor.loops import is_in_an_answer, limiting
from mrlib.tutor.table import Task, stored_tables
from mrlib.unfinished import Unfinished, is_stub, require_written

history = History()  # it stays empty outside a notebook


def attend() -> None:
    if notebook.guard:  # mrlib is being reloaded
        return
    shell = notebook.notebook_shell()
    shell.events.register("pre_run_cell", _before_cell)
    shell.set_custom_exc((Exception, KeyboardInterrupt), _show_error)
    shell.events.register("post_run_cell", _after_cell)
    notebook.guard = _guard


@cache
def _tasks() -> dict[str, Task]:
    with suppress(JobError, OSError):  # `mr.check` tells of it; other cells should run as ever
        return {each.task.id: each.task for tables in stored_tables().values() for each in tables}
    return {}


@cache
def _answers() -> frozenset[str]:
    return frozenset(name for task in _tasks().values() for name in task.functions)


def _guard(*functions: Any) -> AbstractContextManager[None]:
    return limiting(_answers(), functions)


def _show_error(shell: Any, kind: type, error: BaseException, frames: Any, **_: Any) -> None:
    if exercise := _waits_for(error):
        print(_why_it_waits(exercise, error, shell.user_ns))
        return
    advice = shadowed_builtin(cause_of(error))
    if not isinstance(error, JobError):  # which shows no frames at all
        _drop_our_frames(error)
    shell.showtraceback((kind, error, error.__traceback__), running_compiled_code=True)
    if advice:
        print(advice)


def _waits_for(error: BaseException | None) -> str:
    """The exercise that is the whole cause of this error, if one is; or else PROCESSES."""
    if isinstance(error, Unfinished):
        return error.exercise
    if is_refusal(error):
        return PROCESSES
    cause = error and cause_of(error)
    if type(cause) is not NameError:
        return ""
    frames = traceback.walk_tb(cause.__traceback__)
    if any(is_in_an_answer(frame.f_code, _answers()) for frame, _ in frames):
        return ""  # an answer works from its arguments, so the name is a slip
    return history.in_the_way_of(cause.name or "")


def _why_it_waits(exercise: str, error: BaseException, namespace: dict[str, Any]) -> str:
    if exercise == PROCESSES:
        return NO_PROCESSES
    if not _is_written(exercise, namespace):
        return str(Unfinished(exercise))
    if name := getattr(cause_of(error), "name", None):
        what = f"`{name}` is not set yet, as its cell last ran"
    else:
        what = "This cell uses something that was made"
    return f'{what} before you wrote the exercise "{exercise}". Run the cells from there to here.'


def _is_written(exercise: str, namespace: dict[str, Any]) -> bool:
    if (task := _tasks().get(exercise)) is None:
        return False
    try:
        for script in task.scripts:
            require_written(script)
    except (Unfinished, OSError):
        return False
    return all(name in namespace and not is_stub(namespace[name]) for name in task.functions)


def _drop_our_frames(error: BaseException | None) -> None:
    """With those of the libraries that we called, in this error and all that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        kept, entry, is_below_ours = [], error.__traceback__, False
        while entry is not None:
            frame = entry.tb_frame
            in_kit = str(frame.f_globals.get("__name__")).partition(".")[0] == "mrlib"
            is_ours = in_kit or frame.f_code.co_filename.startswith("<mrlib")
            is_below_ours |= is_ours
            if not (is_ours or (is_below_ours and in_library(frame.f_code.co_filename))):
                kept.append(entry)
            entry = entry.tb_next
        frames = None
        for entry in reversed(kept):
            frames = TracebackType(frames, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
        error.__traceback__ = frames
        error = error.__cause__ or error.__context__


def _before_cell(info: Any) -> None:
    request = getattr(notebook.notebook_shell(), "parent_header", None) or {}
    for key in request.get("metadata", {}).get("deletedCells") or ():
        history.forget(key)
    history.begin(_as_cell(info))


def _after_cell(result: Any) -> None:
    if result is None or not result.info.raw_cell.strip():
        return
    namespace, cell = notebook.notebook_shell().user_ns, _as_cell(result.info)
    if error := result.error_before_exec or result.error_in_exec:
        frames = traceback.walk_tb(error.__traceback__)
        stopped_at = next((line for frame, line in frames if frame.f_globals is namespace), 0)
        cell = cell._replace(
            ran=sum(statement.last_line < stopped_at for statement in cell.statements),
            error="SyntaxError" if result.error_before_exec else type(error).__name__,
            waits_for=_waits_for(error),
        )
    stale = history.note(cell, {name: namespace[name] for name in _answers() & namespace.keys()})
    if cell.waits_for:
        result.error_in_exec = None  # so that Run All reaches the end of the notebook
    elif stale:
        name, [answer, *_] = next(iter(stale.items()))
        print(
            f"This cell used `{name}`, which was made before your last change to `{answer}`. "
            f"Run the cells from `{answer}` to here."
        )


def _as_cell(info: Any) -> Cell:
    """As it will be if it runs to its end."""
    statements = []
    with suppress(Exception):  # IPython tells of whatever is wrong with it
        statements = statements_of(notebook.notebook_shell().transform_cell(info.raw_cell))
    key = getattr(info, "cell_id", None) or info.raw_cell
    return Cell(key, info.raw_cell, statements, len(statements))
