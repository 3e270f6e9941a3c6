"""Call a mapper on whole columns, and refuse unless it answers as it would row by row.

Each operator checks its operands, in every row. What is not an operator, such as `is` or `str`,
can only be tried: on each row that holds something unlike the rest, and on a sample of the others.
"""

from copy import copy
from enum import Enum
from math import isclose
from typing import Any

import numpy as np

from mrlib import engine
from mrlib.emit import PerTask, emissions
from mrlib.errors import JobError, brief, name_of
from mrlib.explain import describe, own_line
from mrlib.job import Job, Pair
from mrlib.measuring import Counters, counting
from mrlib.records import is_frame

Column = np.ndarray
SAMPLE = 24  # rows
COMPARING = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
LOGICAL: set[Any] = {np.bitwise_and, np.bitwise_or, np.bitwise_xor}
LOGICAL |= {np.logical_and, np.logical_or, np.logical_xor, np.logical_not}
DIVIDING = {np.true_divide, np.floor_divide, np.remainder, np.divmod}
GROWING = {np.add, np.subtract, np.multiply, np.power, np.square, np.negative, np.absolute}
GROWING |= {np.floor_divide}


class Checked(np.ndarray):
    """A column whose operators raise wherever NumPy's answer would not be Python's."""

    def __array_ufunc__(self, ufunc: Any, method: str, /, *operands: Any, **options: Any) -> Any:
        if method != "__call__":
            raise ValueError("it mixes values from different rows")
        outs = options.pop("out", ())
        plain = [each.view(Column) if isinstance(each, Checked) else each for each in operands]
        result = ufunc(*plain, **options)
        results = result if isinstance(result, tuple) else (result,)
        _refuse_unlike_python(ufunc, [np.asarray(each) for each in plain], results[0])
        for out, each in zip(outs, results, strict=False):
            out[...] = each
        checked = outs or tuple(each.view(Checked) for each in results)
        return checked if isinstance(result, tuple) else checked[0]


# As with a number, `rank /= 2` makes a new column, and leaves the old one alone.
for _name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
    setattr(Checked, f"__i{_name}__", getattr(Checked, f"__{_name}__"))


def _refuse_unlike_python(ufunc: Any, operands: list[Column], result: Column) -> None:
    kinds = {operand.dtype.kind for operand in operands}
    if kinds == {"b"} and ufunc not in COMPARING | LOGICAL:
        raise TypeError(f"NumPy's `{ufunc.__name__}` doesn't take True for 1. Multiply by 1 first")
    if ufunc in DIVIDING and "O" not in kinds and not operands[1].all():
        raise ZeroDivisionError("divide by zero")
    if ufunc in (np.left_shift, np.right_shift) and operands[1].min() < 0:
        raise ValueError("negative shift count")
    if result.dtype.kind == "i" and ufunc in GROWING | {np.left_shift}:
        first, *rest = (operand.astype(float) for operand in operands)
        roughly = first * 2.0 ** rest[0] if ufunc is np.left_shift else ufunc(first, *rest)
        if np.abs(roughly).max() > 0.999999 * 2**63:
            raise OverflowError("a whole number grows past NumPy's 64 bits")
    if ufunc is np.true_divide or (ufunc in COMPARING and "f" in kinds):
        for operand in operands:  # Python does these two without first rounding to a float
            if operand.dtype.kind in "iu" and not -(2**53) < operand.min() <= operand.max() < 2**53:
                raise OverflowError("a whole number is too large for NumPy to use exactly")


def map_columns(job: Job, frame: Any) -> list[tuple[Column, Column]]:
    """A column of keys and a column of values, for each pair that the mapper emits."""
    if not is_frame(frame):
        raise JobError("With `vectorized=True`, the records must be a pandas DataFrame.")
    if isinstance(job.mapper, PerTask):
        raise _refusal(job, "is a class, whose state depends on seeing one row at a time.")
    if frame.empty:
        return []
    columns = [_native(column) for _, column in frame.items()]
    rows = _telling_rows(columns)
    records = list(zip(*(column[rows].tolist() for column in columns), strict=True))
    counters: Counters = {}
    with counting(counters):
        singly = [engine.map_only_task(job, [record]) for record in records]  # plain mistakes show
        emitted = _call_once(job, columns)
    if counters:
        raise _refusal(job, "calls `mr.count`, which would count once for all the rows.")
    for row, record, alone in zip(rows, records, singly, strict=True):
        together: list[Pair] = [(keys.item(row), values.item(row)) for keys, values in emitted]
        if not _same(alone, together):
            raise _refusal(
                job,
                f"emits {brief(alone)} for the single row {brief(record)}, but "
                f"{brief(together)} for that row when it is given whole columns.",
            )
    return emitted


def _call_once(job: Job, columns: list[Column]) -> list[tuple[Column, Column]]:
    rows = len(columns[0])
    try:
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            pairs = list(emissions(job.mapper(*(column.view(Checked) for column in columns))))
        return [(_spread(key, rows), _spread(value, rows)) for key, value in pairs]
    except Exception as error:
        what = f"can't take whole columns.\n{describe(error)}\n{own_line(error)}".rstrip()
        raise _refusal(job, what) from error


def _refusal(job: Job, what: str) -> JobError:
    return JobError(
        f"In the map phase, the mapper `{name_of(job.mapper)}` {what}\n"
        "With `vectorized=True` each argument is a NumPy array. Arithmetic works on those as on "
        "single numbers, but `if`, `len`, `float` and look-ups don't. Keep to arithmetic, or leave "
        "out `vectorized`.",
        "not-vectorizable",
    )


def _native(series: Any) -> Column:
    """Numbers as wide as NumPy has, and all else as objects. The mapper can't write to it."""
    widest = {"i": np.int64, "u": np.int64, "f": np.float64}.get(series.dtype.kind)
    is_number = widest and series.dtype != np.uint64 and isinstance(series.dtype, np.dtype)
    column = series.to_numpy(dtype=widest if is_number else object).view()
    column.flags.writeable = False
    return column


def _telling_rows(columns: list[Column]) -> list[int]:
    """A sample, each column's extremes, and each row with a missing value or a rarer type."""
    rows = set(np.linspace(0, len(columns[0]) - 1, SAMPLE, dtype=int).tolist())
    for column in columns:
        if column.dtype != object:
            rows |= {int(column.argmin()), int(column.argmax())}  # or a NaN, if there is one
            continue
        values = column.tolist()
        kinds = set(map(type, values))
        if len(kinds) > 1 or issubclass(kinds.pop(), (bool, Enum)):  # `is` can tell these apart
            by_kind: dict[Any, list[int]] = {}
            for row, value in enumerate(values):
                kind = id(value) if isinstance(value, (bool, Enum)) else type(value)
                by_kind.setdefault(kind, []).append(row)
            *rarer, usual = sorted(by_kind.values(), key=len)
            rows.update(*rarer, usual[:: len(usual) // SAMPLE + 1])
    return sorted(rows)


def _spread(field: Any, rows: int) -> Column:
    """An emitted key or value as a column: a constant is repeated, a tuple made row by row."""
    if isinstance(field, np.ndarray) and field.ndim:
        if field.shape != (rows,):
            raise ValueError(f"it emitted an array of shape {field.shape}, for {rows} rows")
        return field.view(Column)
    if isinstance(field, (tuple, list)) and field:
        parts = zip(*(_spread(part, rows).tolist() for part in field), strict=True)
        return np.fromiter(map(getattr(field, "_make", type(field)), parts), object, rows)
    if isinstance(field, (list, dict, set)):  # row by row, each would have its own
        return np.fromiter((copy(field) for _ in range(rows)), object, rows)
    column = np.empty(rows, type(field) if type(field) in (int, float) else object)
    column.fill(field)
    return column


def _same(alone: Any, together: Any) -> bool:
    if isinstance(alone, (np.generic, np.ndarray)) and not alone.ndim:
        alone = alone.item()
    if isinstance(together, np.generic):
        together = together.item()
    if alone is together or type(alone) is not type(together):
        return alone is together
    if isinstance(alone, (tuple, list)):
        return len(alone) == len(together) and all(map(_same, alone, together))
    if isinstance(alone, float):
        return isclose(alone, together, rel_tol=1e-9) or (alone != alone and together != together)
    try:
        return bool(np.all(alone == together))
    except (TypeError, ValueError):  # a dict, say, that holds a whole column
        return False
