"""The emit contract: how what a function gives back becomes a stream of pairs or outputs."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import pairwise
from opcode import opname
from types import CodeType, GeneratorType
from typing import Any, NamedTuple

from mrlib.errors import Fault, brief, code_of

Function = Callable[..., Any]
IS_GENERATOR = 0x20  # inspect.CO_GENERATOR
NO_RECORD: list[Any] = []  # what a mapper's `close` is called on


def emissions(returned: Any) -> Iterable[Any]:
    """What a function emitted: a tuple is one thing, and a list or an iterator is many.

    >>> [list(emissions(returned)) for returned in (("a", 1), [("a", 1)], [])]
    [[('a', 1)], [('a', 1)], []]
    """
    if type(returned) is GeneratorType:
        return returned
    if isinstance(returned, tuple):
        return (returned,)
    if isinstance(returned, (list, Iterator)) or type(returned) is type({}.items()):
        return returned
    if returned is None:
        raise Fault(
            "nothing-returned",
            "It returned None, so it emitted nothing.",
            "Emit with `yield key, value`. To emit nothing on purpose, `return []`.",
        )
    if isinstance(returned, Mapping):
        raise Fault(
            "returned-dict",
            f"It returned the dict {brief(returned)}.",
            "Emit each entry on its own, with `yield key, value`.",
        )
    raise Fault(
        "returned-bare-value",
        f"It returned the bare {type(returned).__name__} {brief(returned)}.",
        "Emit with `yield key, value`, or return a list of all that you emit.",
    )


def not_a_pair(emitted: Any) -> Fault:
    what = f"It emitted {brief(emitted)}, where a (key, value) pair is due."
    if isinstance(emitted, (Iterator, ItemsView, Mapping)):
        advice = "That counts as one thing. Loop over it, and yield the pairs one at a time."
    elif not isinstance(emitted, (tuple, list)):
        advice = (
            "Emit with `yield key, value`. A returned list counts as many emissions, "
            "so `return [key, value]` emits the key alone, then the value alone."
        )
    elif all(isinstance(item, tuple) and len(item) == 2 for item in emitted):
        return Fault(
            "pairs-in-one-emission",
            what + " That is a collection of pairs, which counts as one thing.",
            "Yield the pairs one at a time, or return them in a list.",
        )
    else:
        advice = (
            f"A pair has 2 fields, and this has {len(emitted)}. "
            "To send more, pack them into the value: `yield key, (first, second)`."
        )
    return Fault("not-a-pair", what, advice)


def under_one_key(mapper: Function, *record: Any) -> Iterator[Any]:
    """Emit each of the mapper's pairs as a value, so that they keep their order."""
    for pair in emissions(mapper(*record)):
        match pair:
            case key, value:
                yield None, (key, value)
            case _:
                raise not_a_pair(pair)


class PerTask(NamedTuple):
    """A class as the mapper or the reducer. Each task makes one instance."""

    func: Function  # the class, or a `partial` of it
    method: str
    wrappers: tuple[Any, ...] = ()


def wrap(function: Any, wrapper: Function, *arguments: Any) -> Any:
    """Send each call through `wrapper(function, *arguments, ...)`: a class's `close` as well."""
    if isinstance(function, PerTask):
        return function._replace(wrappers=(*function.wrappers, (wrapper, *arguments)))
    return partial(wrapper, function, *arguments)


def start(function: Any) -> tuple[Function, Function]:
    """What a task calls on each record or key, and what it calls at its end."""
    if not isinstance(function, PerTask):
        return function, list
    instance = function.func()
    call = watch_returns(getattr(instance, function.method))
    close: Function = list
    if hasattr(instance, "close"):  # then either of the two may leave the emitting to the other
        silent: set[bool] = set()
        call = partial(_may_be_silent, call, silent)
        close = partial(_silent_unless, watch_returns(instance.close), silent)
    for wrapper in function.wrappers:
        call, close = wrap(call, *wrapper), wrap(close, *wrapper)
    return call, close


def _may_be_silent(method: Function, silent: set[bool], *fields: Any) -> Any:
    if (returned := method(*fields)) is None:
        silent.add(True)
        return []
    return returned


def _silent_unless(close: Function, silent: set[bool]) -> Any:
    returned = close()
    return [] if returned is None and not silent else returned


def watch_returns(function: Function) -> Function:
    """Make a generator's `return some_list`, which Python throws away, an error."""
    code = code_of(function)
    if code and code.co_flags & IS_GENERATOR and returns_a_value(code):
        return partial(_refuse_lost_return, function)
    return function


@lru_cache(256)
def returns_a_value(code: CodeType) -> bool:
    """Read from the raw bytecode, since `dis` would take longer than a small job does.

    >>> [returns_a_value(each.__code__) for each in (lambda: None, lambda: 0, lambda key: key)]
    [False, True, True]
    """
    none = next((i for i, constant in enumerate(code.co_consts) if constant is None), None)
    loads_none = ("LOAD_COMMON_CONSTANT", 7), ("LOAD_CONST", none)  # in Python 3.15, and before
    steps = zip(map(opname.__getitem__, code.co_code[::2]), code.co_code[1::2], strict=True)
    return any(
        (now == "RETURN_VALUE" and before not in loads_none)
        or (now == "RETURN_CONST" and argument != none)
        for before, (now, argument) in pairwise(steps)
    )


def _refuse_lost_return(function: Function, *fields: Any) -> Iterator[Any]:
    lost = yield from function(*fields)
    if isinstance(lost, (list, tuple, Iterator)) and lost:
        raise Fault(
            "return-in-generator",
            f"It uses `yield`, and also returned {brief(lost)}, which Python throws away.",
            "In a function that yields, yield everything.",
        )
