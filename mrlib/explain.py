"""Turn whatever went wrong in a phase into a `JobError` that a student can act on."""

import linecache
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from types import MethodType
from typing import Any, NoReturn

from mrlib.emit import NO_RECORD, emissions, not_a_pair
from mrlib.errors import Fault, JobError, brief, code_of, in_kit, name_of, shorten, unwrap
from mrlib.job import Function, Job, Record, sum_values


def not_a_record(record: Any) -> Fault:
    return Fault(
        "not-a-record",
        "A record must be a tuple or a list, whose fields become the mapper's arguments, "
        f"and this is a bare {type(record).__name__}.",
        "Number the records: pass `enumerate(records, 1)`.",
    )


def not_combined(emitted: Any) -> Fault:
    if not isinstance(emitted, (tuple, list)) or len(emitted) != 2:
        return not_a_pair(emitted)
    return Fault(
        "combiner-changed-key",
        f"It emitted a pair under another key, {brief(emitted[0])}.",
        "A combiner may not run at all, so it must emit under the key that it was given.",
    )


def map_failure(
    job: Job, mapper: Function, record: Record, pair: Any, error: Exception
) -> NoReturn:
    fault = _unusable_pair(pair, error)
    if record is NO_RECORD:
        class_failure("map", "close", mapper, error, fault)
    fault = _swapped(job, record, error) or fault
    fault = fault or wrong_parameters(mapper, record, "the record's fields", error)
    fail("map", "mapper", mapper, f"on the record {brief(record)}", error, fault)


def group_failure(
    job: Job,
    phase: str,
    function: Function,
    key: Any,
    values: list[Any],
    error: Exception,
    position: int | None = None,
) -> NoReturn:
    if unwrap(function) is sum_values and isinstance(error, TypeError):
        odd = [value for value in values if not hasattr(value, "__radd__")]
        fault: Fault | None = _not_a_number((odd or values)[0], "The mapper")
    else:
        fault = _swapped(job, None, error) or _one_value(function, key, values, error)
        fault = fault or wrong_parameters(function, (key, values), "a key and its values", error)
    place = f"on the key {brief(key)}, with the values {brief(values)}"
    fail(phase, f"{phase}r", function, place, error, fault, position=position)


def class_failure(
    phase: str, method: str, function: Function, error: Exception, fault: Fault | None = None
) -> NoReturn:
    fault = fault or wrong_parameters(function, (), "no arguments", error)
    role = "mapper" if phase == "map" else "reducer"
    place = f"at the {'end' if method == 'close' else 'start'} of its task"
    fail(phase, role, function, place, error, fault, method)


def fail(
    phase: str,
    role: str,
    function: Function,
    place: str,
    error: Exception,
    fault: Fault | None = None,
    method: str = "",
    position: int | None = None,
    found_in: str = "",
) -> NoReturn:
    if isinstance(error, MemoryError):
        raise error
    if isinstance(error, JobError):
        failure = error
    else:
        fault = fault or _about_the_function(function, error)
        lines = [f"In the {phase} phase, the {role} `{name_of(function)}` failed {place}."]
        if not isinstance(error, Fault):
            lines.append(describe(error))
        if fault:
            lines.append(fault.what)
        if line := own_line(error) or _first_line(function):
            lines.append(line)
        advice = f"Put a `print` in `{name_of(function)}`, and look at each step that it takes."
        lines.append(fault.advice if fault else advice)
        failure = JobError("\n".join(lines), fault.mistake if fault else "")
        failure.__cause__ = error
    failure.phase, failure.method, failure.position = found_in or phase, method, position
    raise failure


def describe(error: BaseException) -> str:
    return shorten(f"{type(error).__name__}: {error}", 300)


def own_line(error: BaseException) -> str:
    """The last line that ran of the user's own code, not of the kit's or a library's."""
    frames = [
        (frame.f_code, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] != "mrlib"
        and not frame.f_code.co_filename.startswith("<mrlib")
    ]
    own = [(code, number) for code, number in frames if not in_library(code.co_filename)]
    return _quote(*own[-1]) if own else ""


def in_library(filename: str) -> bool:
    standard_library = traceback.__file__.removesuffix("traceback.py")
    return "-packages" in filename or filename.startswith((standard_library, "<frozen"))


def _first_line(function: Function) -> str:
    code = code_of(function)
    return _quote(code, code.co_firstlineno) if code and not in_kit(function) else ""


def _quote(code: Any, number: int) -> str:
    source = shorten(linecache.getline(code.co_filename, number).strip(), 200)
    return f"    line {number}, in {code.co_name}" + (f":  {source}" if source else "")


def _about_the_function(function: Function, error: Exception) -> Fault | None:
    own, code = unwrap(function), code_of(function)
    instance = own.__self__ if isinstance(own, MethodType) else None
    if instance is not None and isinstance(error, AttributeError) and error.obj is instance:
        return Fault(
            "unset-attribute",
            f"Nothing had set `self.{error.name}` yet.",
            f"Write `self.{error.name} = ...` in `__init__`, whose name has two underscores on "
            "each side. The engine calls only that, then `map` or `reduce`, then `close`.",
        )
    if not isinstance(error, Fault):
        return None
    if error.mistake != "nothing-returned":
        return error
    advice = error.advice
    if code and "print" in code.co_names:
        advice = "What it prints goes to the screen, not to the engine. " + advice
    if instance is not None and not hasattr(instance, "close"):
        advice += " To emit when the task ends, add a method `close(self)`."
    return Fault(error.mistake, error.what, advice)


def _unusable_pair(pair: Any, error: Exception) -> Fault | None:
    """The engine itself could not file the last pair."""
    if not isinstance(error, TypeError) or pair is None:
        return None
    if error.__traceback__ and error.__traceback__.tb_next:  # raised in a function that it called
        return None
    return unhashable(pair[0], "It emitted") or _not_a_number(pair[1], "It")


def unhashable(key: Any, deed: str) -> Fault | None:
    try:
        hash(key)
    except TypeError:
        return Fault(
            "unhashable-key",
            f"{deed} the key {brief(key)}, which can change, so it can't be grouped.",
            "Use a string, a number or a tuple as the key: `tuple(items)` freezes a list.",
        )
    return None


def _not_a_number(value: Any, who: str) -> Fault:
    return Fault(
        "not-a-number",
        f"{who} emitted the value {brief(value)}, which `sum_values` can't add.",
        "Emit numbers, or write a reducer of your own.",
    )


def _bare(function: Function) -> Function:
    """Without the kit's wrappers, so that trying it out leaves no mark on a trace."""
    while isinstance(function, partial) and in_kit(function.func) and function.args:
        function = function.args[0]
    return function


def wrong_parameters(
    function: Function, arguments: Record, given: str, error: Exception
) -> Fault | None:
    if not isinstance(error, TypeError):
        return None
    import inspect

    function, itself = _bare(function), []
    advice = "Give it one parameter for each. Bind any others by name, with `functools.partial`."
    if isinstance(function, MethodType):
        advice = "Give it `self` first, then one parameter for each."
        function, itself = function.__func__, ["self"]
    try:
        inspect.signature(function).bind(*itself, *arguments)
    except TypeError as mismatch:
        what = (
            f"It is called with {given}, {len(arguments)} in all, and they don't fit: {mismatch}."
        )
        if given == "no arguments" and itself:
            what, advice = "It is called with `self` alone.", "Write `def close(self):`."
        elif given == "no arguments":
            what = "Each task makes an instance, with no arguments."
            advice = f"To give it some, pass `functools.partial({name_of(function)}, ...)`."
        return Fault("wrong-parameters", what, advice)
    except ValueError:  # some built-in functions have no signature
        pass
    return None


def _swapped(job: Job, record: Record | None, error: Exception) -> Fault | None:
    if not (callable(job.mapper) and callable(job.reducer)):  # a class, or no reducer
        return None
    if "reduce" in _bare_name(job.mapper) and "map" in _bare_name(job.reducer):
        swapped = True
    else:
        swapped = isinstance(error, (TypeError, AttributeError)) and _work_swapped(job, record)
    if not swapped:
        return None
    return Fault(
        "swapped",
        f"`{name_of(job.mapper)}` was passed as the mapper, and `{name_of(job.reducer)}` as the "
        "reducer. They look swapped.",
        "The order is mapper, reducer, records.",
    )


def _bare_name(function: Function) -> str:
    return name_of(function).rpartition(".")[2].lower()


def _work_swapped(job: Job, record: Record | None) -> bool:
    """Whether the reducer makes new keys of this record, which the mapper can then reduce."""
    if isinstance(record, (tuple, list)):
        with suppress(Exception):
            key, value = next(_attempt(job.reducer, *record))
            return bool(key != record[0] and list(_attempt(job.mapper, key, [value])))
    return False


def _one_value(function: Function, key: Any, values: list[Any], error: Exception) -> Fault | None:
    """The error is about a list, and goes away when the function is given a single value."""
    are_lists = not values or isinstance(values[0], list)  # then one of them proves nothing
    if "list" in str(error) and not isinstance(error, Fault) and not are_lists:
        with suppress(Exception):
            list(_attempt(function, key, values[0]))
            return Fault(
                "values-as-one",
                "Its second argument is a list of all the key's values, even if there is only one.",
                "Loop over that list, or pass it to something like `sum` or `len`.",
            )
    return None


def _attempt(function: Function, *arguments: Any) -> Iterator[Any]:
    return islice(emissions(_bare(function)(*arguments)), 100)
