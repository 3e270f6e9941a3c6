"""Pack functions, data and errors so that another process sees what this one does."""

import inspect
import io
import linecache
import marshal
import pickle
import traceback
import types
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakSet

import cloudpickle

from mrlib.errors import JobError, brief
from mrlib.explain import describe, in_library

SMALL = 200  # bytes
Cached = type(cache(abs))
LazyImport: Any = getattr(types, "LazyImportType", ())  # Colab's Python has no `lazy import`
_sent: WeakSet[type] = WeakSet()
_received: WeakSet[type] = WeakSet()


def pack(thing: Any, what: str, outward: bool = False) -> bytes:
    """Pickle `thing`, or say which part of it can't be pickled.

    `outward`, to a worker, it takes copies of what it uses from the user's own modules.
    """
    try:
        return _dumps(thing, outward)
    except Exception as error:
        name, part = _culprit(thing)
        raise JobError(
            f"{what} can't be sent to another process, because of "
            f"{f'`{name}`, which is ' if name else ''}{brief(part)}.\n{describe(error)}\n"
            "Send plain data, such as a list or a file's name. Open files, make generators and "
            "take locks inside the function that uses them.",
            "cannot-be-sent",
        ) from error


def pack_many(thing: Any, items: int, what: str) -> bytes:
    return pack_plain(thing, items) or pack(thing, what)


def pack_plain(thing: Any, items: int) -> bytes | None:
    """Three times quicker than `pack`, but only for that many small items of built-in types.

    Pickling's time goes on noticing objects that appear twice, so this does not look. It gives up
    if the pickle grows long, as it would were one large object to appear many times.
    """
    file = _CappedFile(SMALL * (items + 1))
    pickler = _PlainPickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True
    try:
        pickler.dump(thing)
    except Exception:
        return None
    return file.getvalue()


def unpack(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except JobError:  # from something packed inside it
        raise
    except Exception as error:
        raise JobError(
            f"Part of the job could not be rebuilt in another process.\n{describe(error)}\n"
            "Send plain data, and install the modules that the job uses wherever it runs.",
            "cannot-be-sent",
        ) from error


def is_own(module: Any) -> bool:
    """Whether the user may edit this module between runs, and a cluster may not have it."""
    path = str(vars(module).get("__file__")) if type(module) is ModuleType else ""
    return (
        path.endswith(".py")
        and not in_library(path)
        and module.__name__.partition(".")[0] not in ("mrlib", "cloudpickle", "pyspark", "py4j")
    )


class _CappedFile(io.BytesIO):
    def __init__(self, cap: int) -> None:
        self.cap = cap

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self.cap:
            raise OverflowError
        return super().write(data)


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        raise TypeError  # called for all but the built-in types


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, copy_modules: bool) -> None:
        super().__init__(file)
        self.copy_modules = copy_modules
        self.copied: list[ModuleType] = []

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, (FunctionType, type, ModuleType)):
            return self._definition(thing)
        if isinstance(thing, CodeType):  # a notebook's cells are in no file that a worker can read
            return _with_source, (marshal.dumps(thing), linecache.getlines(thing.co_filename))
        if isinstance(thing, LazyImport):
            return _imported, (thing.resolve(),)
        if isinstance(thing, JobError):
            return _with_cause, (type(thing), thing.args, vars(thing), _portable(thing.__cause__))
        if isinstance(thing, Cached) and (
            thing.__module__ == "__main__" or is_own(inspect.getmodule(thing))
        ):
            return _with_cache, (thing.__wrapped__, thing.cache_parameters())
        return NotImplemented

    def _definition(self, thing: Any) -> Any:
        module = inspect.getmodule(thing)
        known = cloudpickle.list_registry_pickle_by_value()
        if self.copy_modules and module and is_own(module) and module.__name__ not in known:
            cloudpickle.register_pickle_by_value(module)
            self.copied.append(module)
        recipe = super().reducer_override(thing)
        if isinstance(thing, type) and isinstance(recipe, tuple) and len(recipe) == 6:
            _sent.add(thing)
            return *recipe[:5], partial(_fill_class, recipe[5])
        return recipe


def _dumps(thing: Any, copy_modules: bool = False) -> bytes:
    file = io.BytesIO()
    pickler = _Pickler(file, copy_modules)
    try:
        pickler.dump(thing)
        return file.getvalue()
    except Exception:
        if not pickler.copied:
            raise
    finally:
        for module in pickler.copied:
            cloudpickle.unregister_pickle_by_value(module)
    return _dumps(thing)  # a module that holds a lock can still be imported


def _fill_class(fill: Callable[[type, Any], None], kind: type, state: Any) -> None:
    """A class that comes home keeps its own methods, which see the live globals."""
    if kind in _received or kind not in _sent:
        _received.add(kind)
        fill(kind, state)


def _with_source(marshalled: bytes, lines: list[str]) -> CodeType:
    code = marshal.loads(marshalled)
    if lines and lines != linecache.getlines(code.co_filename):
        linecache.cache[code.co_filename] = (0, None, lines, code.co_filename)
    return code


def _imported(thing: Any) -> Any:
    return thing


def _with_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _with_cause(kind: type, args: tuple, state: dict, cause: BaseException | None) -> JobError:
    error = kind(*args)
    vars(error).update(state)
    error.__cause__ = cause
    return error


def _portable(cause: BaseException | None) -> BaseException | None:
    """Pickling drops an exception's frames, and some exceptions don't survive it at all."""
    if cause is None:
        return None
    try:
        copy = pickle.loads(_dumps(cause))
    except Exception:
        copy = RuntimeError(describe(cause))
    if frames := traceback.format_tb(cause.__traceback__):
        copy.add_note("In the worker:\n" + "".join(frames).rstrip())
    return copy


def _culprit(thing: Any, name: str = "", depth: int = 12) -> tuple[str, Any]:
    for label, part in _parts(thing) if depth else ():
        try:
            _dumps(part)
        except Exception:
            return _culprit(part, label or name, depth - 1)
    return name, thing


def _parts(thing: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(thing, FunctionType):
        used = inspect.getclosurevars(thing)
        return {**used.globals, **used.nonlocals}.items()
    if isinstance(thing, type):
        return [("", part) for part in vars(thing).values() if isinstance(part, FunctionType)]
    if isinstance(thing, partial):
        thing = [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, dict):
        thing = [*thing, *thing.values()]
    return (("", part) for part in thing) if isinstance(thing, (list, tuple, set)) else ()
