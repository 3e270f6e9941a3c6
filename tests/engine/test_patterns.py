"""Map-only jobs, classes, secondary sort, counters, costs and chains."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter

import pandas as pd
import pytest

import mrlib as mr

LINES = [(1, "to be or"), (2, "not to be"), (3, "to to"), (4, "be")]
COUNTS = [("be", 3), ("not", 1), ("or", 1), ("to", 4)]
READINGS = [("b", 2, 5.0), ("a", 9, 1.0), ("b", 1, 7.0), ("a", 3, 2.0)]


def words(number, line):
    for word in line.split():
        yield word, 1


def total(word, counts):
    yield word, sum(counts)


def collect(key, values):
    yield key, values


def by_time(sensor, time, reading):
    yield (sensor, time), reading


class InMapper:
    def __init__(self, least=1):
        self.counts, self.least = Counter(), least

    def map(self, number, line):
        self.counts.update(line.split())

    def close(self):
        return [pair for pair in self.counts.items() if pair[1] >= self.least]


def test_a_map_only_job_keeps_input_order_and_takes_any_key():
    assert mr.map_reduce(lambda n, line: [[[n], line[0]]], None, LINES[:2]) == [
        ([1], "t"),
        ([2], "n"),
    ]


def test_a_class_combines_within_each_task():
    trace = mr.trace(InMapper, total, LINES)
    assert trace.output == mr.map_reduce(InMapper, mr.sum_values, LINES) == COUNTS
    assert [task.closing for task in trace.map_tasks][1:] == [[("to", 2)], [("be", 1)]]
    assert trace.map_tasks[0].ends == [0, 0]


def test_a_class_takes_arguments_through_partial():
    assert mr.map_reduce(partial(InMapper, least=4), total, LINES, splits=1) == [("to", 4)]


def test_a_class_that_makes_tuples_is_still_a_function():
    from typing import NamedTuple

    class Row(NamedTuple):
        word: str
        counts: list

    assert mr.map_reduce(words, Row, LINES[3:]) == [Row("be", [1])]


def test_order_inversion():
    def mapper(number, line):
        for left, right in zip(line.split(), line.split()[1:], strict=False):
            yield (left, "*"), 1
            yield (left, right), 1

    class Shares:
        def reduce(self, key, counts):
            if key[1] == "*":
                self.all = sum(counts)
            else:
                yield key, sum(counts) / self.all

    def by_left(key, partitions):
        return mr.stable_partitioner(key[0], partitions)

    shares = dict(mr.map_reduce(mapper, Shares, LINES, partitioner=by_left))
    assert (shares["to", "be"], shares["be", "or"]) == (2 / 3, 1)


def test_secondary_sort():
    trace = mr.trace(by_time, collect, READINGS, group_key=itemgetter(0), partitions=1)
    assert trace.output == [("a", [2.0, 1.0]), ("b", [7.0, 5.0])]
    assert trace.reduce_tasks[0].whole_keys == {
        "a": [("a", 3), ("a", 9)],
        "b": [("b", 1), ("b", 2)],
    }


def test_a_group_s_keys_need_not_be_neighbours():
    outputs = mr.map_reduce(
        lambda n: (n, n), collect, [(4,), (1,), (3,), (2,)], group_key=lambda n: n % 2
    )
    assert outputs == [(1, [1, 3]), (0, [2, 4])]


def mean(key, values):
    yield key, sum(values) / len(values)


@pytest.mark.parametrize("size", [7, 100_001])
@pytest.mark.parametrize("source", [list, iter])
@pytest.mark.parametrize("combiner", [mean, mr.sum_values])
def test_map_reduce_and_trace_agree_on_a_wrong_combiner(combiner, source, size):
    records = [("a", number**2) for number in range(size)]
    job = lambda *pair: pair, mean
    wrong = mr.map_reduce(*job, source(records), combiner=combiner)
    assert wrong == mr.trace(*job, source(records), combiner=combiner).output
    assert wrong != mr.map_reduce(*job, records)


@pytest.mark.parametrize("partitions", [None, 1, 2, 5])
@pytest.mark.parametrize("run", [mr.map_reduce, mr.trace])
def test_the_first_key_to_fail_is_named_whatever_its_partition(run, partitions):
    with pytest.raises(mr.JobError, match="on the key 1,"):
        run(lambda n: (n, n), lambda n, _: [1 / 0], [(2,), (1,), (4,)], partitions=partitions)


@pytest.mark.parametrize("reducer", [total, mr.sum_values])
@pytest.mark.parametrize("run", [mr.map_reduce, mr.trace])
def test_a_partitioner_that_deals_in_turn_is_refused_by_both_calls(run, reducer):
    turns = iter(range(100))
    with pytest.raises(mr.JobError, match="two partitions"):
        run(words, reducer, LINES[3:] * 2, partitioner=lambda key, count: next(turns) % count)


def counting(number, line):
    mr.count("lines")
    mr.count("letters", len(line))
    yield from words(number, line)


def test_counters_come_from_any_function():
    def reducer(word, counts):
        mr.count(("reduced", len(counts) > 1))
        yield word, sum(counts)

    trace = mr.trace(counting, reducer, LINES)
    assert trace.counters == {
        "lines": 4,
        "letters": 24,
        ("reduced", True): 2,
        ("reduced", False): 2,
    }
    assert mr.pairs_from(counting, 1, "be") == [("be", 1)]  # outside a job, it does nothing


def test_a_job_inside_a_mapper_keeps_its_counts_to_itself():
    def outer(number, line):
        mr.count("outer")
        return mr.map_reduce(counting, total, [(number, line)])

    assert mr.trace(outer, total, LINES).counters == {"outer": 4}


def test_measure_counts_only_the_combining_that_was_asked_for():
    with mr.measure() as jobs:
        mr.map_reduce(counting, mr.sum_values, iter(LINES))
        mr.map_reduce(words, mr.sum_values, LINES, combiner=mr.sum_values)
        mr.map_reduce(words, None, LINES)
    assert [job[:6] for job in jobs] == [(4, 9, 9, 4, 4, 4), (4, 9, 6, 4, 2, 4), (4, 9, 0, 0, 0, 9)]
    assert [job.has_combiner for job in jobs] == [False, True, False]
    assert (jobs[0].counters, jobs[0].largest_key) == ({"lines": 4, "letters": 24}, "'to'")


def test_measures_nest_and_see_every_kind_of_run():
    frame = pd.DataFrame({"key": [1, 2, 1], "value": [3, 4, 5]})
    with mr.measure() as outer:
        mr.trace(words, total, LINES)
        with mr.measure() as inner, ThreadPoolExecutor(1) as thread:
            thread.submit(mr.map_reduce, lambda *pair: pair, total, frame, vectorized=True).result()
        with pytest.raises(mr.JobError):
            mr.map_reduce(words, words, LINES)
    mr.map_reduce(words, total, LINES)
    assert [job.records for job in outer] == [4, 3]
    assert [job[:6] for job in inner] == [(3, 3, 3, 2, 2, 2)]


def test_the_table_of_costs_keeps_text_as_text():
    with mr.measure() as jobs:
        assert repr(jobs) == "No job has run."
        mr.map_reduce(lambda: mr.count("<b>", 1500) or [], None, [()])
    assert repr(jobs).endswith("<b>: 1,500")
    assert "<td>&lt;b&gt;: 1,500</td>" in jobs._repr_html_()


def test_a_trace_as_the_records_makes_a_chain():
    first = mr.trace(words, total, LINES)
    job = lambda word, count: (count, word), collect
    second = mr.trace(*job, first)
    assert (
        second.output
        == mr.map_reduce(*job, first)
        == [(1, ["not", "or"]), (3, ["be"]), (4, ["to"])]
    )
    third = mr.trace(lambda *pair: pair, None, second)
    assert [each.name for each in third.chain] == ["words, total", "<lambda>, collect", "<lambda>"]


def a_class(**methods):
    return type("Mine", (), methods)


def emits(self, number, line):
    yield line, 1


def adds(self, word, counts):
    yield word, sum(counts)


def silent(self, *_):
    pass


def forgets_to_return(key):
    key[0]


def bare_outputs():
    return mr.trace(words, lambda word, counts: [sum(counts)], LINES)


SORTED = {"mapper": by_time, "records": READINGS}
MISTAKES = [
    ("instance-for-class", "`InMapper`, not `InMapper()`", {"mapper": InMapper()}),
    ("missing-method", "def map(self", {"mapper": a_class(mapper=emits)}),
    ("swapped", "It has `map`", {"reducer": InMapper}),
    ("not-a-function", "keep no state", {"combiner": a_class(reduce=adds)}),
    ("wrong-parameters", "`self` first", {"mapper": a_class(map=lambda number, line: [])}),
    ("wrong-parameters", "start of", {"mapper": a_class(map=emits, __init__=lambda self, k: None)}),
    ("wrong-parameters", "close(self)", {"reducer": a_class(reduce=adds, close=lambda: [])}),
    ("unset-attribute", "`self.seen`", {"mapper": a_class(map=lambda self, *_: self.seen)}),
    ("nothing-returned", "method `close(self)`", {"mapper": a_class(map=silent, cleanup=list)}),
    ("nothing-returned", "end of its task", {"mapper": a_class(map=silent, close=silent)}),
    ("returned-dict", "end of its task", {"mapper": a_class(map=silent, close=lambda self: {})}),
    ("not-a-pair", "end of its task", {"mapper": a_class(map=emits, close=lambda self: ["be"])}),
    ("", "end of its task", {"reducer": a_class(reduce=adds, close=lambda self: [1 / 0])}),
    ("not-a-pair", "has 3", {"mapper": lambda *_: (1, 2, 3), "reducer": None}),
    ("needs-a-reducer", "`combiner`", {"reducer": None, "combiner": total}),
    ("not-a-function", "group_key", {"group_key": 0}),
    ("wrong-parameters", "one whole key", SORTED | {"group_key": lambda sensor, time: sensor}),
    ("unhashable-key", "['b']", SORTED | {"group_key": lambda key: [key[0]]}),
    ("nan-key", "nan", SORTED | {"group_key": lambda key: float("nan")}),
    ("group-key-yields", "key[0]", SORTED | {"group_key": lambda key: (yield key[0])}),
    ("nothing-returned", "key[0]", SORTED | {"group_key": forgets_to_return}),
    (
        "parted-group",
        "on the group 'b'",
        SORTED
        | {
            "group_key": itemgetter(0),
            "partitioner": lambda key, n: key[1] % n,
            "reducer": lambda sensor, readings: [readings[1]],  # fails too, but only because of it
        },
    ),
    ("bad-counter", "a name and a number", {"mapper": lambda n, line: mr.count(1, "lines")}),
    ("not-a-record", "the job before", {"records": bare_outputs()}),
]


@pytest.mark.parametrize(("mistake", "phrase", "change"), MISTAKES)
def test_each_mistake_is_named_alike_by_both_calls(mistake, phrase, change):
    messages = set()
    for run in mr.map_reduce, mr.trace:
        with pytest.raises(mr.JobError) as caught:
            run(**{"mapper": words, "reducer": total, "records": LINES} | change)
        assert caught.value.mistake == mistake
        messages.add(str(caught.value))
    [message] = messages
    assert phrase in message


def test_a_failure_in_close_keeps_what_came_before():
    def close(self):
        yield "last", 1
        raise ValueError

    with pytest.raises(mr.JobError) as caught:
        mr.trace(a_class(map=emits, close=close), total, LINES)
    trace = caught.value.trace
    assert (trace.failure.phase, trace.failure.task, trace.failure.method) == ("map", 0, "close")
    assert trace.map_tasks[0].closing == [("last", 1)]


def test_diagnosing_a_reducer_leaves_no_mark_on_the_trace():
    with pytest.raises(mr.JobError, match="list of all") as caught:
        mr.trace(words, lambda word, count: (word, count + 1), LINES)
    assert [task.outputs for task in caught.value.trace.reduce_tasks] == [[], []]
