"""In a lesson, stop an endless loop in an exercise's function while mrlib is calling it.

For the length of a job, the function's code is swapped for a copy whose loops count their turns.
Watching each turn, as a check does, would make a lesson's large jobs several times as slow.
"""

import ast
import linecache
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import (
    AbstractContextManager,
    contextmanager,
    nullcontext,
    redirect_stdout,
    suppress,
)
from functools import lru_cache
from itertools import chain, compress, count, cycle, repeat
from time import monotonic, process_time
from types import CodeType, FrameType, FunctionType
from typing import Any

from mrlib.errors import Fault
from mrlib.tutor.reaching import codes_in, functions_of, reaches
from mrlib.tutor.stopping import Stopped

STRIDE = 128  # turns between two looks
FREE_TURNS = 1000  # a call may always make these, and ten more for each item of its arguments
# Past those, it is stopped at the first of these.
MORE_TURNS = 500_000
CPU_SECONDS = 2.0
PRINT_LIMIT = 10_000  # characters
ENDLESS = (count, cycle, repeat)
HERE = f'__import__("{__name__}").tutor.loops'
START = f"_mrlib_left = {STRIDE}; _mrlib_watch = None"
TURN = f"""
_mrlib_left -= 1
if _mrlib_left < 0:
    _mrlib_watch = {HERE}.look(_mrlib_watch)
    _mrlib_left = {STRIDE}
"""
Rewrite = Callable[[ast.AST], None]

_is_limited = True


def limit_loops(limited: bool = True) -> None:
    """Pass False to let the loops in a lesson's exercises run for as long as they like."""
    global _is_limited
    _is_limited = limited


@contextmanager
def limiting(answers: Collection[str], functions: Collection[Any]) -> Iterator[None]:
    """Limit those of a job's functions that are part of an answer. The answers come by name."""
    limited = _parts_of_answers(answers, functions) if _is_limited else []
    with _rewritten(limited, _add_counting) as any_changed:
        if any_changed:
            _Watch.more_turns = MORE_TURNS
        with redirect_stdout(_Counted(sys.stdout)) if any_changed else nullcontext():
            yield


def ending_iterators(functions: Collection[Any]) -> AbstractContextManager[bool]:
    """For a check, whose clock sees no Python run in the like of `list(itertools.count())`."""
    return _rewritten(functions_of(functions), _add_stops)


@contextmanager
def _rewritten(functions: list[FunctionType], rewrite: Rewrite) -> Iterator[bool]:
    originals = {each: each.__code__ for each in functions if _counting(each.__code__, rewrite)}
    try:
        for function, code in originals.items():
            function.__code__ = _counting(code, rewrite) or code
        yield bool(originals)
    finally:
        for function, code in originals.items():
            function.__code__ = code


def is_in_an_answer(code: CodeType, answers: Collection[str]) -> bool:
    return code.co_qualname.partition(".")[0] in answers


def _parts_of_answers(answers: Collection[str], functions: Collection[Any]) -> list[FunctionType]:
    roots = list(filter(None, functions))
    notebook = vars(sys.modules["__main__"])
    callers = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    if any(f.f_globals is notebook and is_in_an_answer(f.f_code, answers) for f in callers):
        return functions_of(roots)  # an answer has started this job itself
    # By its name, an answer may be a lambda or a class. By its code, it may be an earlier draft.
    by_name = reaches(roots, [notebook[name] for name in answers if name in notebook])
    in_notebook = [function for function in functions_of(roots) if function.__globals__ is notebook]
    by_code = [each for each in in_notebook if is_in_an_answer(each.__code__, answers)]
    return functions_of([*by_name, *by_code])


def _counting(code: CodeType, rewrite: Rewrite) -> CodeType | None:
    """None if its source can't be found, or if it has no loop."""
    source = "".join(linecache.getlines(code.co_filename))
    return _counting_codes(code.co_filename, source, rewrite).get(_place_of(code))


def _place_of(code: CodeType) -> tuple[Any, ...]:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


@lru_cache(64)
def _counting_codes(filename: str, source: str, rewrite: Rewrite) -> dict[Any, CodeType]:
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(source)
        for node in list(ast.walk(tree)):
            rewrite(node)
        cell = compile(tree, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        places = Counter(map(_place_of, codes_in(cell)))  # two lambdas can share one
        return {
            _place_of(code): code
            for code in codes_in(cell)
            if places[_place_of(code)] == 1
            and any(__name__ in inner.co_consts for inner in codes_in(code))
        }
    return {}


def _add_counting(node: ast.AST) -> None:
    match node:
        case ast.FunctionDef() if loops := list(_loops_of(node)):
            node.body[:0] = _placed(START, node.lineno)
            for loop in loops:
                loop.body[:0] = _placed(TURN, loop.lineno)
        case ast.comprehension(is_async=0):
            node.iter = _through("counted", node.iter)
    _add_stops(node, "counted_if_endless")


def _add_stops(node: ast.AST, wrapper: str = "stopped_if_endless") -> None:
    """These hand an endless iterator to a loop that is Python's own, or the engine's."""
    match node:
        case ast.Call():
            node.args = [_wrapped_if_endless(each, wrapper) for each in node.args]
        case ast.Starred() | ast.YieldFrom() | ast.Return() | ast.AugAssign():
            if node.value:
                node.value = _wrapped_if_endless(node.value, wrapper)


def _wrapped_if_endless(node: ast.expr, wrapper: str) -> ast.expr:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(ast.Name(id="itertools"), name)):
            if name in (kind.__name__ for kind in ENDLESS):
                return _through(wrapper, node)
    return node


def _through(function: str, items: ast.expr) -> ast.expr:
    call = _placed(f"{HERE}.{function}()", items.lineno)[0].value
    call.args.append(items)
    return call


def _loops_of(node: ast.AST) -> Iterator[ast.For | ast.While]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.For, ast.While)):
            yield child
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _loops_of(child)


def _placed(source: str, line: int) -> list[Any]:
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

    def __init__(self, frame: FrameType, items: int = 0) -> None:
        code = frame.f_code
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        items += sum(_size(frame.f_locals.get(name)) for name in arguments)
        self._free = FREE_TURNS + 10 * items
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
    """What the swapped code's `for` and `while` loops call."""
    watch = watch or _Watch(sys._getframe(1))
    watch.look()
    return watch


def counted(items: Any) -> Any:
    """The same items, for a comprehension. A list is among those that can go on, as it can grow."""
    if type(items) in (str, tuple, dict, set):
        return items
    return compress(items, chain.from_iterable(_strides(sys._getframe(1), items)))


def counted_if_endless(value: Any) -> Any:
    """The student may have a `count` of their own."""
    if not isinstance(value, ENDLESS):
        return value
    return compress(value, chain.from_iterable(_strides(sys._getframe(1), value)))


def stopped_if_endless(value: Any) -> Any:
    """A check's inputs are small, so one limit does for all."""

    def until_stopped() -> Iterator[Iterator[bool]]:
        yield repeat(True, MORE_TURNS)
        raise Stopped

    if not isinstance(value, ENDLESS):
        return value
    return compress(value, chain.from_iterable(until_stopped()))


def _strides(frame: FrameType, items: Any) -> Iterator[Iterator[bool]]:
    yield repeat(True, STRIDE)
    watch = _Watch(frame, 0 if isinstance(items, range) else _size(items))
    while True:
        watch.look()
        yield repeat(True, STRIDE)
