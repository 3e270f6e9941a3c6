import gc
import os
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from model import jobs, model, modelled, modelled_counters

import mrlib as mr


def identity(key, value):
    yield key, value


def collect(key, values):
    yield key, values


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, text=True, env=os.environ | environment).strip()


@settings(max_examples=400)
@given(jobs())
def test_map_reduce_agrees_with_the_model(job):
    assert mr.map_reduce(**job) == modelled(job)


@settings(max_examples=200)
@given(jobs())
def test_a_trace_agrees_with_the_model_and_loses_no_pair(job):
    trace = mr.trace(**job)
    assert trace.output == modelled(job)
    assert [record for task in trace.map_tasks for record in task.records] == job["records"]
    emitted = model(job["mapper"], None, [task.records for task in trace.map_tasks])
    assert [pair for task in trace.map_tasks for pair in task.pairs] == emitted
    arrived = sum(len(values) for task in trace.reduce_tasks for values in task.groups.values())
    assert arrived == sum(len(task.sent) for task in trace.map_tasks)
    assert trace.counters == modelled_counters(job)
    made = [iter(task.outputs) for task in trace.reduce_tasks]
    made = made or [iter(task.pairs) for task in trace.map_tasks]
    assert [next(made[task]) for task in trace.output_tasks] == trace.output


@given(jobs())
def test_measuring_changes_no_answer_and_gives_the_cost_of_the_trace(job):
    with mr.measure() as measured:
        outputs, trace = mr.map_reduce(**job), mr.trace(**job)
    assert outputs == modelled(job)
    assert measured == [trace.cost, trace.cost]


@given(jobs())
def test_a_one_pass_iterator_gives_the_same_answer(job):
    assert mr.map_reduce(**job | {"records": iter(job["records"])}) == modelled(job)


def test_a_long_stream_is_cut_into_batches_in_order():
    stream = ((number % 2, number) for number in range(250_000))
    assert mr.map_reduce(identity, collect, stream, splits=3) == [
        (0, list(range(0, 250_000, 2))),
        (1, list(range(1, 250_000, 2))),
    ]


@pytest.mark.parametrize("values", [[0.1] * 10, [1e16, 1.0, -1e16]])
def test_a_trace_adds_floats_as_the_running_total_does(values):
    job = identity, mr.sum_values, [("a", value) for value in values]
    assert mr.trace(*job).output == mr.map_reduce(*job)


def test_sum_values_keeps_no_pairs():
    tracemalloc.start()
    totals = mr.map_reduce(identity, mr.sum_values, ((n % 3, 1) for n in range(150_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert totals == [(0, 50_000), (1, 50_000), (2, 50_000)]
    assert peak < 200_000  # the values alone would take 1.2 MB


@pytest.mark.parametrize(
    "records",
    [
        [["b", 1], ["a", 2]],
        {"b": 1, "a": 2},
        pd.DataFrame({"key": ["b", "a"], "value": [1, 2]}, index=[7, 8]),
    ],
)
def test_kinds_of_records(records):
    assert repr(mr.map_reduce(identity, collect, records)) == "[('a', [2]), ('b', [1])]"


@pytest.mark.parametrize(
    "mapper",
    [
        lambda key, value: (key, value),
        lambda key, value: [[key, value]],
        lambda key, value: iter([(key, value)]),
        lambda key, value: zip([key], [value], strict=True),
        lambda key, value: {key: value}.items(),
    ],
)
def test_ways_to_emit(mapper):
    assert mr.map_reduce(mapper, collect, [("a", 1)]) == [("a", [1])]
    assert mr.pairs_from(mapper, "a", 1) == [("a", 1)]


def test_a_returned_tuple_is_one_output_and_a_list_is_many():
    assert mr.outputs_from(lambda key, values: ((1, 2), (3, 4)), "a", [1]) == [((1, 2), (3, 4))]
    assert mr.outputs_from(lambda key, values: [key, 5], "a", [1]) == ["a", 5]


def test_keys_that_tie_stay_apart_in_their_natural_order():
    records = [(word, 1) for word in ["rest", "is", "best", "post"]]
    outputs = mr.map_reduce(identity, collect, records, sort_key=len, partitions=3)
    assert [word for word, _ in outputs] == ["is", "best", "post", "rest"]


def test_a_sort_key_can_order_keys_of_mixed_types():
    outputs = mr.map_reduce(identity, collect, [("a", 0), (2, 0), (None, 0)], sort_key=str)
    assert [key for key, _ in outputs] == [2, None, "a"]


NOON = datetime(2020, 1, 1, 23, tzinfo=UTC)


@pytest.mark.parametrize(
    "equal_keys",
    [
        [1, 1.0, True, np.int64(1), np.float32(1), np.True_, Fraction(1), Decimal(1)],
        [("a", 2), (np.str_("a"), 2.0)],
        ["SPADES", mr.datasets.Suit.SPADES],
        [NOON, NOON.astimezone(timezone(timedelta(hours=9))), pd.Timestamp(NOON)],
        [date(2020, 1, 1), np.datetime64("2020-01-01")],
    ],
)
def test_equal_keys_reach_one_partition(equal_keys):
    assert len({mr.stable_partitioner(key, 997) for key in equal_keys}) == 1


def test_cards_are_spread_over_partitions_but_a_class_with_its_own_equality_is_not():
    @dataclass(frozen=True)
    class Word:
        text: str

        def __eq__(self, other):
            return self.text.lower() == other.text.lower()

    assert len({mr.stable_partitioner(card, 4) for card in mr.datasets.deck()}) == 4
    assert mr.stable_partitioner(Word("a"), 997) == mr.stable_partitioner(Word("A"), 997)


def test_the_default_partitioner_is_the_same_in_every_process():
    code = (
        "import datetime, mrlib; keys = 'a', b'b', ('c', None, 2), datetime.date(2020, 1, 1);"
        "print([mrlib.stable_partitioner(key, 997) for key in keys])"
    )
    assert python(code, PYTHONHASHSEED="1") == python(code, PYTHONHASHSEED="2")


def test_a_combiner_runs_on_each_repeated_key_of_each_split():
    calls = []

    def combiner(key, values):
        calls.append((key, values))
        yield key, sum(values)

    records = [("a", 1), ("a", 2), ("b", 3), ("a", 4), ("b", 5), ("b", 6)]
    outputs = mr.map_reduce(identity, collect, records, combiner=combiner, splits=2)
    assert calls == [("a", [1, 2]), ("b", [5, 6])]
    assert outputs == [("a", [3, 4]), ("b", [3, 11])]


def test_a_trace_keeps_the_values_that_a_reducer_destroys():
    trace = mr.trace(identity, lambda key, values: (key, values.pop()), [("a", 1), ("a", 2)])
    assert (len(trace.map_tasks), len(trace.reduce_tasks)) == (3, 2)
    assert [task.groups for task in trace.reduce_tasks if task.groups] == [{"a": [1, 2]}]


def test_the_garbage_collector_is_left_as_it_was():
    before = gc.get_threshold(), gc.isenabled()
    with pytest.raises(mr.JobError):
        mr.map_reduce(identity, collect, ["text"])
    assert (gc.get_threshold(), gc.isenabled()) == before


def test_a_plain_run_loads_no_heavy_library():
    code = (
        "import sys, mrlib as mr; job = lambda *pair: pair, mr.sum_values, [(1, 2)];"
        "mr.map_reduce(*job); mr.trace(*job); mr.datasets.deck();"
        "print(sorted({'pandas', 'numpy', 'matplotlib', 'grader', 'tqdm'} & set(sys.modules)))"
    )
    assert python(code) == "[]"


def test_the_engine_needs_no_library_and_no_thread():
    code = (
        "import sys, _thread; _thread.start_new_thread = None;"
        "sys.modules.update(dict.fromkeys(['numpy', 'pandas', 'matplotlib', 'threading']));"
        "import mrlib as mr; job = lambda *pair: pair, mr.sum_values, [(1, 2)];"
        "print(mr.map_reduce(*job), mr.trace(*job, group_key=abs).output)"
    )
    assert python(code) == "[(1, 2)] [(1, 2)]"


def test_a_long_run_shows_a_bar_to_someone_watching():
    code = (
        "import sys, time, mrlib as mr, mrlib.progress_bar; mrlib.progress_bar.PATIENCE = 0.05;"
        "sys.stderr = sys.stdout; sys.stdout.isatty = lambda: True;"
        "import os; del os.environ['TQDM_DISABLE'];"
        "print(mr.map_reduce(lambda *p: time.sleep(0.01) or p, mr.sum_values, [(1, 1)] * 30))"
    )
    printed = python(code)
    assert "/30 [" in printed
    assert printed.endswith("[(1, 30)]")


@pytest.mark.parametrize("run", [mr.map_reduce, lambda *job, **how: mr.trace(*job, **how).output])
@pytest.mark.parametrize("how", [{}, {"splits": 2}, {"backend": mr.Processes(1)}], ids=str)
def test_a_stream_may_reuse_one_list(run, how):
    def rows():
        row = [0, 0]
        for number in range(4):
            row[:] = number % 2, number
            yield row

    assert run(identity, collect, rows(), **how) == [(0, [0, 2]), (1, [1, 3])]


def test_a_stream_that_reuses_a_field_is_refused_if_it_has_to_be_read_ahead():
    def windows():
        window = []
        for number in range(3):
            window[:] = [number % 2]
            yield number, window

    job = lambda number, window: (number, window[0]), collect
    assert mr.map_reduce(*job, windows()) == [(0, [0]), (1, [1]), (2, [0])]
    with pytest.raises(mr.JobError, match=r"\(0, \[0\]\) had turned into \(0, \[1\]\)"):
        mr.map_reduce(*job, windows(), splits=2)
