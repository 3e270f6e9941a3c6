from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrlib as mr

MAPPERS = [
    lambda key, value: (key, value),
    lambda key, value: (key, 1),
    lambda key, value: ("all", value / 2),
    lambda key, value: (None, value),
    lambda key, value: ((key, value % 2), (value, "x")),
    lambda key, value: [(key, value), (key, value / 4)],
    lambda key, value: [],
]
KEYS = [
    st.integers(-3, 3),
    st.integers(-(2**63), 2**63 - 1),
    st.sampled_from([0.5, 2.0]),
    st.text("ab", max_size=2),
]
ROWS = st.sampled_from(KEYS).flatmap(lambda keys: st.lists(st.tuples(keys, st.integers(-9, 9))))
OPTIONS = [
    {},
    {"partitions": 3},
    {"sort_key": lambda key: len(repr(key))},
    {"group_key": lambda key: len(repr(key))},
    {"combiner": lambda key, values: (key, len(values))},  # wrong, so it shows the splits
]


def collect(key, values):
    return key, values


@given(ROWS, st.sampled_from(MAPPERS), st.sampled_from(OPTIONS))
def test_columns_give_what_rows_give(rows, mapper, options):
    frame = pd.DataFrame(rows, columns=["key", "value"])
    expected = repr(mr.map_reduce(mapper, collect, rows, **options))
    assert repr(mr.map_reduce(mapper, collect, frame, vectorized=True, **options)) == expected
    assert repr(mr.trace(mapper, collect, frame, vectorized=True, **options).output) == expected


FRAME = pd.DataFrame({"key": np.arange(100) % 7, "value": np.arange(1, 101, dtype=np.int8)})


def test_the_mapper_gets_whole_columns_once_and_cannot_change_the_table():
    sizes = []

    def mapper(key, value):
        sizes.append(np.size(value))
        value *= 100
        return key, value

    totals = mr.map_reduce(mapper, mr.sum_values, FRAME, vectorized=True)
    assert sum(total for _, total in totals) == 505_000
    assert sizes.count(100) == 1
    assert len(sizes) < 40
    assert FRAME["value"].sum() == 5050


@pytest.mark.parametrize(
    ("mapper", "phrase"),
    [
        (lambda key, value: (key, value) if value > 3 else [], "can't take whole columns"),
        (lambda key, value: (key, float(value)), "can't take whole columns"),
        (lambda key, value: (key, value / np.sum(value)), "for the single row"),
        (lambda key, value: (str(key), value), "for the single row"),
        (lambda key, value: (key, value**12), "for the single row"),
        (lambda key, value: (key, 1 / (value - 42)), "divide by zero"),
        (lambda key, value: [key, value], "pair is due"),
    ],
)
def test_a_mapper_that_columns_would_change_is_refused(mapper, phrase):
    with pytest.raises(mr.JobError, match=phrase):
        mr.map_reduce(mapper, collect, FRAME, vectorized=True)


def test_nan_keys_and_other_records_are_refused():
    with pytest.raises(mr.JobError, match="nan"):
        frame = pd.DataFrame({"key": [1.0, None], "value": 1})
        mr.map_reduce(MAPPERS[0], collect, frame, vectorized=True)
    with pytest.raises(mr.JobError, match="DataFrame"):
        mr.map_reduce(MAPPERS[0], collect, [(1, 2)], vectorized=True)


def with_one_odd_row(a, b, dtype=None):
    """Neither odd value is its column's least or greatest, nor is the row among those sampled."""
    frame = pd.DataFrame({"a": [1] * 1000, "b": pd.Series([1] * 1000, dtype=dtype)})
    frame.loc[[1, 2], "a"] = [2**41, -1]
    frame.loc[[3, 4], "b"] = [2**41, -1]
    frame.loc[500, "a"] = a
    frame.loc[500, "b"] = b
    return frame


@pytest.mark.parametrize(
    ("mapper", "frame"),
    [
        (lambda a, b: (0, a * b), with_one_odd_row(2**40, 2**40)),
        (lambda a, b: (0, a << (b % 50)), with_one_odd_row(2**40, 49)),
        (lambda a, b: (0, (a > 3) + (b > 3)), with_one_odd_row(4, 4)),
        (lambda a, b: (0, ~(a > 3)), with_one_odd_row(4, 4)),
        (lambda a, b: (a, b) if b is not pd.NA else [], with_one_odd_row(1, pd.NA, "Int64")),
        (lambda a, b: (a, 0 if b is None else b), with_one_odd_row(1, None, object)),
        (lambda a, b: (a, b is True), pd.DataFrame({"a": 1, "b": np.arange(1000) == 500})),
    ],
)
@pytest.mark.parametrize("run", [mr.map_reduce, mr.trace])
@pytest.mark.filterwarnings("ignore:Bitwise inversion")
def test_one_odd_row_in_a_thousand_is_refused(run, mapper, frame):
    with pytest.raises(mr.JobError) as caught:
        run(mapper, collect, frame, vectorized=True)
    assert caught.value.mistake == "not-vectorizable"


OPERATORS = [*"+-*/%&|^<>", "//", "==", ">>"]
FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "c", "a", "b", "3", "0.5", "True"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner)
        | st.builds(str.format, st.sampled_from(["(-{})", "abs({})", "({} ** 2)"]), inner)
    ),
    max_leaves=4,
)
EDGES = st.sampled_from([0, 1, -1, 7, 2**31, 2**53 + 1, 2**62, -(2**63), 2**63 - 1])


@settings(max_examples=300)
@given(FORMULAS, EDGES, EDGES, st.sampled_from([0.0, 2.0**53, 1e308, float("inf"), float("nan")]))
def test_any_arithmetic_is_right_or_refused_without_help_from_the_sample(formula, a, b, c):
    mapper = eval(f"lambda a, b, c: (0, {formula})")
    frame = pd.DataFrame([(1, 2, 1.5), (a, b, c)])
    with patch("mrlib.column_mapper._telling_rows", lambda _: [0]), suppress(mr.JobError):
        together = mr.map_reduce(mapper, collect, frame, vectorized=True)
        assert repr(together) == repr([(0, [mapper(1, 2, 1.5)[1], mapper(a, b, c)[1]])])


@pytest.mark.parametrize(
    "mapper",
    [
        lambda key, value: (key, np.round(np.sqrt(value), 2)),
        lambda key, value: (key, np.maximum(value, 50) * (value > 3)),
        lambda key, value: ((key > 2) & (value < 50), np.clip(value, 5, 9)),
    ],
)
def test_numpy_s_own_functions_work(mapper):
    expected = mr.map_reduce(mapper, collect, FRAME)
    assert mr.map_reduce(mapper, collect, FRAME, vectorized=True) == expected


def test_keys_that_differ_only_after_a_nul_stay_apart():
    frame = pd.DataFrame({"key": ["a\0b", "a\0c"], "value": [1, 2]}, dtype=object)
    assert len(mr.map_reduce(MAPPERS[0], collect, frame, vectorized=True)) == 2


def test_a_class_or_a_counter_in_the_mapper_is_refused():
    class Mapper:
        def map(self, key, value):
            return key, value

    for mapper in Mapper, lambda key, value: mr.count("rows") or (key, value):
        with pytest.raises(mr.JobError) as caught:
            mr.map_reduce(mapper, collect, FRAME, vectorized=True)
        assert caught.value.mistake == "not-vectorizable"
