import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import mrlib as mr

LINES = [(1, "to be or"), (2, "not to be")]


def words(number, line):
    for word in line.split():
        yield word, 1


def total(word, counts):
    yield word, sum(counts)


def prints(number, line):
    print(line, 1)


def yields_and_returns(number, line):
    yield line, 1
    return [(line, 2)]


def emitting(*things):
    return lambda number, line: iter(things)


def adds_one(word, count):
    yield word, count + 1


MISTAKES = [
    ("nothing-returned", "returned None", {"mapper": lambda number, line: None}),
    ("nothing-returned", "goes to the screen", {"mapper": prints}),
    ("nothing-returned", "reduce phase", {"reducer": lambda word, counts: None}),
    ("nothing-returned", "True or False", {"sort_key": mr.compare_to_key(lambda a, b: None)}),
    ("not-a-pair", "Loop over it", {"mapper": lambda number, line: [{line: 1}.items()]}),
    ("not-a-pair", "return [key, value]", {"mapper": lambda number, line: [line, 1]}),
    ("not-a-pair", "'to'", {"mapper": lambda number, line: line.split()}),
    ("not-a-pair", "has 3", {"mapper": lambda number, line: (line, 1, 2)}),
    ("not-a-pair", "{'a': 1, 'b': 2}", {"mapper": emitting({"a": 1, "b": 2})}),
    ("not-a-pair", "combine phase", {"combiner": lambda word, counts: [word, 2], "splits": 1}),
    ("pairs-in-one-emission", "one at a time", {"mapper": lambda n, line: ((1, 1),) * 3}),
    ("returned-dict", "{'to be or': 1}", {"mapper": lambda number, line: {line: 1}}),
    ("returned-dict", "'to be or': 1", {"mapper": lambda number, line: frozendict({line: 1})}),
    ("returned-bare-value", "bare str", {"mapper": lambda number, line: "to"}),
    ("returned-bare-value", "bare int", {"reducer": lambda word, counts: sum(counts)}),
    ("return-in-generator", "throws away", {"mapper": yields_and_returns}),
    ("unhashable-key", "['a']", {"mapper": emitting((["a"], 1))}),
    ("unhashable-key", "['a']", {"mapper": emitting((["a"], 1)), "reducer": mr.sum_values}),
    ("unordered-keys", "'a'", {"mapper": emitting(("a", 1), (2, 1))}),
    ("unordered-keys", "(1, 'a')", {"mapper": emitting(((1, "a"), 1), ((1, 2), 1))}),
    ("unordered-keys", "neither", {"mapper": emitting((frozenset("a"), 1), (frozenset("b"), 1))}),
    ("nan-key", "nan", {"mapper": emitting((float("nan"), 1))}),
    ("nan-key", "nan", {"mapper": emitting((("a", (np.float64("nan"),)), 1))}),
    ("nan-key", "NaT", {"mapper": emitting((pd.NaT, 1))}),
    ("nan-key", "NaT", {"mapper": emitting((("a", pd.NaT), 1)), "partitions": 3}),
    ("not-a-number", "'x'", {"mapper": emitting(("a", "x")), "reducer": mr.sum_values}),
    ("nan-key", "<NA>", {"mapper": emitting((pd.NA, 1))}),
    ("wrong-parameters", "2 in all", {"mapper": lambda line: []}),
    ("wrong-parameters", "'k'", {"mapper": lambda number, line, k: []}),
    ("wrong-parameters", "partial", {"mapper": partial(words, line="x")}),
    ("wrong-parameters", "a key and its values", {"reducer": lambda counts: []}),
    ("wrong-parameters", "compare_to_key", {"sort_key": lambda a, b: a <= b}),
    ("wrong-parameters", "number of partitions", {"partitioner": lambda key: 0}),
    ("swapped", "look swapped", {"mapper": total, "reducer": words}),
    ("not-a-function", "without calling it", {"mapper": words(1, "a")}),
    ("not-a-record", "enumerate", {"records": ["to", "be"]}),
    ("not-a-record", "enumerate", {"records": "to be"}),
    ("values-as-one", "list of all", {"reducer": adds_one}),
    ("values-as-one", "list of all", {"reducer": lambda word, count: (word, int(count))}),
    ("combiner-changed-key", "'x'", {"combiner": lambda word, counts: ("x", 1), "splits": 1}),
    ("partition-out-of-range", "0 to 1", {"partitioner": lambda key, count: count}),
    ("partition-out-of-range", "-1", {"partitioner": lambda key, count: -1}),
    ("partition-out-of-range", "place of `yield`", {"partitioner": lambda key, count: (yield 0)}),
    ("partition-out-of-range", "0.0", {"partitioner": lambda key, count: 0.0}),
]


@pytest.mark.parametrize("run", [mr.map_reduce, mr.trace])
@pytest.mark.parametrize(("mistake", "phrase", "change"), MISTAKES)
def test_each_mistake_is_named(run, mistake, phrase, change):
    with pytest.raises(mr.JobError) as caught:
        run(**{"mapper": words, "reducer": total, "records": LINES} | change)
    assert caught.value.mistake == mistake
    assert phrase in str(caught.value)


@pytest.mark.parametrize("run", [mr.map_reduce, mr.trace])
def test_an_error_names_the_phase_the_record_and_the_users_own_line(run):
    def mapper(number, line):
        yield line, 1 / (number - 2)

    with pytest.raises(mr.JobError) as caught:
        run(mapper, total, LINES)
    for part in ["map phase", "`mapper`", "(2, 'not to be')", "yield line, 1 / (number - 2)"]:
        assert part in str(caught.value)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    "change",
    [
        {"mapper": lambda number, line: (line, len(number))},
        {"mapper": lambda number, line: [(line, 1), (line, len(number))]},
        {"reducer": lambda word, counts: (word, [].add(counts))},
        {"reducer": lambda word, counts: (word, [] + word)},  # noqa: RUF005
        {"sort_key": mr.compare_to_key(lambda a, b: len(a) <= b)},
        {"mapper": lambda n, line: (line, [n]), "reducer": lambda line, ns: (line, set(ns))},
    ],
)
def test_an_ordinary_bug_is_not_taken_for_a_known_mistake(change):
    with pytest.raises(mr.JobError) as caught:
        mr.map_reduce(**{"mapper": words, "reducer": total, "records": LINES} | change)
    assert caught.value.mistake == ""


def test_a_generator_may_return_an_empty_list_to_stop_early():
    def mapper(number, line):
        if number == 1:
            return []
        yield line, 1

    assert mr.map_reduce(mapper, total, LINES) == [("not to be", 1)]


@pytest.mark.parametrize("change", [{"splits": 0}, {"partitions": 2.5}, {"backend": "spark"}])
def test_bad_options_are_refused(change):
    with pytest.raises(mr.JobError, match=r"whole number|not a back end"):
        mr.map_reduce(words, total, LINES, **change)


def test_a_failed_trace_holds_the_run_so_far():
    with pytest.raises(mr.JobError) as caught:
        mr.trace(lambda n, line: (line, 1 // (n - 2)), total, LINES, splits=1)
    [task] = caught.value.trace.map_tasks
    assert (task.pairs, task.ends) == ([("to be or", -1)], [1])
    assert caught.value.trace.failure.phase == "map"


def test_an_error_survives_the_trip_from_a_worker():
    with pytest.raises(mr.JobError) as caught:
        mr.map_reduce(words, adds_one, LINES)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.mistake) == (str(caught.value), "values-as-one")


def test_a_nan_key_is_named_and_drawn_after_a_trip_to_a_worker():
    with pytest.raises(mr.JobError, match="nan") as caught:
        mr.trace(lambda n, line: (float("nan"), 1), total, LINES, backend=mr.Processes(2))
    assert "nan" in DisplayFormatter().format(caught.value.trace)[0]["text/html"]
