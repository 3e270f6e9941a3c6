"""In a lesson, stop an endless loop in an exercise's function while mrlib is calling it.

For the length of a job, the function's code is swapped for a copy whose loops count their turns.
Tracing, as a check does, would make a lesson's large jobs several times as slow.
"""

import ast
import linecache
import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import lru_cache
from time import monotonic, process_time
from types import CodeType, FrameType, FunctionType
from typing import Any

from mrlib.errors import Fault
from mrlib.tutor.reaching import codes_in, functions_of

STRIDE = 128  # turns between two looks
FREE_TURNS = 1000  # a call may always make these, and ten more for each item of its arguments
# Past those, it is stopped at the first of these.
MORE_TURNS = 500_000
CPU_SECONDS = 2.0
PRINT_LIMIT = 10_000  # characters
START = f"_mrlib_left = {STRIDE}; _mrlib_watch = None"
TURN = f"""
_mrlib_left -= 1
if _mrlib_left < 0:
    _mrlib_watch = __import__("{__name__}", fromlist=["look"]).look(_mrlib_watch)
    _mrlib_left = {STRIDE}
"""

_is_limited = True


def limit_loops(limited: bool = True) -> None:
    """Pass False to let the loops in a lesson's exercises run for as long as they like."""
    global _is_limited
    _is_limited = limited


@contextmanager
def limiting(answers: Collection[str], functions: Collection[Any]) -> Iterator[None]:
    """Limit those of a job's functions that are part of an answer. The answers come by name."""
    limited = _parts_of_answers(answers, functions) if _is_limited else []
    originals = {each: each.__code__ for each in limited if _counting(each.__code__)}
    if not originals:
        yield
        return
    _Watch.more_turns = MORE_TURNS
    try:
        for function, code in originals.items():
            function.__code__ = _counting(code) or code
        with redirect_stdout(_Counted(sys.stdout)):
            yield
    finally:
        for function, code in originals.items():
            function.__code__ = code


def is_in_an_answer(code: CodeType, answers: Collection[str]) -> bool:
    return code.co_qualname.partition(".")[0] in answers


def _parts_of_answers(answers: Collection[str], functions: Collection[Any]) -> list[FunctionType]:
    reached = functions_of(filter(None, functions))
    notebook = vars(sys.modules["__main__"])
    callers = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    if any(f.f_globals is notebook and is_in_an_answer(f.f_code, answers) for f in callers):
        return reached  # an answer has started this job itself
    in_notebook = [function for function in reached if function.__globals__ is notebook]
    return functions_of(each for each in in_notebook if is_in_an_answer(each.__code__, answers))


def _counting(code: CodeType) -> CodeType | None:
    """None if its source can't be found, or if it has no loop."""
    place = code.co_qualname, code.co_firstlineno, code.co_freevars
    return _counting_codes(code.co_filename, "".join(linecache.getlines(code.co_filename))).get(
        place
    )


@lru_cache(64)
def _counting_codes(filename: str, source: str) -> dict[Any, CodeType]:
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(source)
        for node in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
            if loops := list(_loops_of(node)):
                node.body[:0] = _placed(START, node.lineno)
            for loop in loops:
                loop.body[:0] = _placed(TURN, loop.lineno)
        cell = compile(tree, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        return {
            (code.co_qualname, code.co_firstlineno, code.co_freevars): code
            for code in codes_in(cell)
            if any("_mrlib_left" in inner.co_varnames for inner in codes_in(code))
        }
    return {}


def _loops_of(node: ast.AST) -> Iterator[ast.For | ast.While]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.For, ast.While)):
            yield child
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _loops_of(child)


def _placed(source: str, line: int) -> list[ast.stmt]:
    """All on that line, so that every line of the student's keeps its number."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return tree.body


class _Counted:
    """Passes on what is printed, and counts it."""

    characters = 0

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        _Counted.characters += len(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Watch:
    """Over one call. Only a call that has far outrun the size of its input is ever stopped."""

    more_turns = MORE_TURNS

    def __init__(self, frame: FrameType) -> None:
        code = frame.f_code
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self._free = FREE_TURNS + 10 * sum(_size(frame.f_locals.get(name)) for name in arguments)
        self._turns, self._printed = 0, _Counted.characters
        self._cpu, self._wall = process_time(), monotonic()

    def look(self) -> None:
        self._turns += STRIDE
        if self._turns <= self._free:
            return
        is_late = min(monotonic() - self._wall, process_time() - self._cpu) > CPU_SECONDS
        is_loud = _Counted.characters - self._printed > PRINT_LIMIT
        if is_late or is_loud or self._turns > self._free + _Watch.more_turns:
            _Watch.more_turns = 0  # a trace goes on to its other tasks, though the job has failed
            raise Fault(
                "endless",
                f"It was stopped after {self._turns:,} turns of its loops, in one call.",
                "Look for a loop that never ends. If it does end, and needs that long, run "
                "`mr.limit_loops(False)` and then this cell again.",
            )


def _size(value: Any) -> int:
    with suppress(Exception):
        return len(value)
    return 0


def look(watch: _Watch | None) -> _Watch:
    """What the swapped code calls."""
    watch = watch or _Watch(sys._getframe(1))
    watch.look()
    return watch
