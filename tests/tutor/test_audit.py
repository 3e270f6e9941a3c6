import random
import zlib
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from model import jobs

import mrlib as mr

LINES = [(1, "to be or not to be"), (2, "to see or not to see"), (3, "to be")]
RATINGS = [("a", 1), ("a", 5), ("b", 2), ("a", 3), ("a", 4), ("b", 2), ("a", 5)]
calls = 0


def words(number, line):
    return [(word, 1) for word in line.split()]


def identity(key, value):
    return key, value


def total(key, values):
    return key, sum(values)


def mean(key, values):
    return key, sum(values) / len(values)


def found(*job, **keywords):
    return [finding.mistake for finding in mr.audit(*job, **keywords)]


def test_a_global_counter_is_named_and_put_back():
    def mapper(number, line):
        global calls
        calls += 1
        return line, calls

    [finding] = mr.audit(mapper, total, LINES)
    assert (finding.mistake, calls) == ("shared-state", 0)
    assert "`calls`" in finding.message


def test_a_set_of_things_seen_is_found_even_when_an_earlier_run_filled_it():
    seen = set()

    def is_new(word):
        return word not in seen and not seen.add(word)

    def mapper(number, line):
        return [(word, 1) for word in line.split() if is_new(word)]

    mr.map_reduce(mapper, total, LINES)
    assert found(mapper, total, LINES) == ["shared-state"]
    assert seen == {"to", "be", "or", "not", "see"}


def test_a_global_that_carries_data_to_the_reducer_is_found_though_reruns_agree():
    lengths = {}

    def mapper(number, line):
        lengths[number] = len(line)
        return "longest", 0

    assert found(mapper, lambda key, _: (key, max(lengths.values())), LINES) == ["shared-state"]


def test_a_default_argument_is_state_too():
    def reducer(word, counts, running=Counter()):  # noqa: B006
        running[word] += sum(counts)
        return word, running[word]

    assert found(words, reducer, LINES) == ["shared-state"]


def test_caches_logs_and_look_up_tables_are_harmless():
    log, memo, stop, weights = [], {}, {"to"}, defaultdict(int, be=2)
    shout = cache(str.upper)

    def mapper(number, line):
        log.append(line)
        for word in line.split():
            if word not in stop:
                yield memo.setdefault(word, shout(word)), weights[word]

    assert found(mapper, total, LINES) == []
    assert (log, stop, dict(weights)) == ([], {"to"}, {"be": 2})


def test_a_mapper_that_changes_its_input():
    records = [(1, [3, 1, 2])]
    assert found(lambda key, items: (key, items.pop()), total, records) == ["changes-input"]
    assert records == [(1, [3, 1, 2])]


def test_a_mapper_that_goes_on_changing_what_it_emitted():
    def mapper(number, line):
        so_far = []
        for word in line.split():
            so_far.append(word)
            yield word, so_far

    assert found(mapper, lambda key, lists: (key, max(map(len, lists))), LINES) == [
        "changes-emitted"
    ]


def pairwise_mean(key, values):
    result = values[0]
    for value in values[1:]:
        result = (result + value) / 2
    return key, result


@pytest.mark.parametrize(
    ("mistake", "combiner", "reducer"),
    [
        ("mean-of-means", mean, mean),
        ("mean-of-means", pairwise_mean, mean),
        ("combiner-changes-shape", lambda key, vs: (key, (sum(vs), len(vs))), mean),
        ("combiner-changes-answer", lambda key, vs: (key, sum(v * v for v in vs)), total),
        ("counts-subtotals", total, lambda key, values: (key, len(values))),
        ("counts-subtotals", mr.sum_values, mean),
        ("counts-subtotals", lambda key, values: (key, len(values)), total),
    ],
)
def test_unsafe_combiners(mistake, combiner, reducer):
    assert found(identity, reducer, RATINGS, combiner=combiner) == [mistake]


def test_a_mean_by_sum_and_count_is_sound():
    def combiner(key, parts):
        return key, tuple(map(sum, zip(*parts, strict=True)))

    def reducer(key, parts):
        return key, sum(part[0] for part in parts) / sum(part[1] for part in parts)

    job = lambda key, value: (key, (value / 10, 1)), reducer, RATINGS
    assert found(*job, combiner=combiner) == []
    twice = mr.map_reduce(*job, combiner=mr.combine_twice(combiner))
    assert twice == [("a", pytest.approx(0.36)), ("b", pytest.approx(0.2))]


def test_hash_of_text_in_a_partitioner_but_not_of_numbers():
    def by_hash(key, count):
        return hash(key) % count

    assert found(words, total, LINES, partitioner=by_hash) == ["hash-partitioner"]
    assert found(lambda n, line: ((n, n), 1), total, LINES, partitioner=by_hash) == []
    assert found(words, total, LINES, partitioner=lambda k, n: zlib.crc32(k.encode()) % n) == []


def test_order_of_values_is_a_remark():
    audit = mr.audit(identity, lambda key, values: (key, values[0]), RATINGS)
    assert repr(audit).startswith("Remark: With the values of 'a' in reverse")


def test_chance():
    assert found(lambda n, line: (n, random.random()), total, LINES) == ["not-repeatable"]


def test_a_job_that_fails_says_why():
    with pytest.raises(mr.JobError, match="`words`"):
        mr.audit(words, total, [(1, None)])


@settings(max_examples=60)
@given(jobs())
def test_sound_jobs_are_never_accused(job):
    assert {finding.mistake for finding in mr.audit(**job)} <= {
        "order-of-values",
        "number-of-tasks",
    }


def test_state_on_a_class_an_object_or_a_function_is_found_and_put_back():
    class Tally:
        count = 0

    class Counting:
        seen = []  # noqa: RUF012

        def map(self, number, line):
            self.seen.append(line)
            yield "lines", len(self.seen)

    def on_class(number, line):
        Tally.count += 1
        return line, Tally.count

    def on_object(number, line):
        tally.own += 1
        return line, tally.own

    def on_function(number, line):
        on_function.calls += 1
        return line, on_function.calls

    tally = Tally()
    tally.own = on_function.calls = 0
    mappers = [on_class, Counting, on_object, on_function]
    names = ["`Tally.count`", "`Counting.seen`", "`tally.own`", "`on_function.calls`"]
    for mapper, name in zip(mappers, names, strict=True):
        [finding] = mr.audit(mapper, total, LINES)
        assert (finding.mistake, name in finding.message) == ("shared-state", True)
    assert (Tally.count, Counting.seen, tally.own, on_function.calls) == (0, [], 0, 0)


def test_combining_in_the_mapper_and_a_map_only_job_are_sound():
    class Counting:
        def __init__(self):
            self.counts = Counter()

        def map(self, number, line):
            self.counts.update(line.split())

        def close(self):
            return self.counts.items()

    assert found(Counting, total, LINES) == []
    assert found(Counting, None, LINES) == []
    assert found(lambda number, line: (line.split(), number), None, LINES) == []
    assert found(Counting, mean, LINES) == ["number-of-tasks"]


def neighbours(number, line):
    for left, right in pairwise(line.split()):
        yield from [((left, "*"), 1), ((left, right), 1)]


def by_left(key, partitions):
    return mr.stable_partitioner(key[0], partitions)


def test_order_inversion_is_no_mistake():
    class Shares:
        def reduce(self, key, counts):
            if key[1] == "*":
                self.whole = sum(counts)
            else:
                yield key, sum(counts) / self.whole

    whole = None

    def shares(key, counts):
        nonlocal whole
        if key[1] == "*":
            whole = sum(counts)
        else:
            yield key, sum(counts) / whole

    for reducer in (Shares, shares):
        assert found(neighbours, reducer, LINES, partitioner=by_left, combiner=total) == []
        assert found(neighbours, reducer, LINES, partitions=1) == []
    assert found(neighbours, shares, LINES) == ["shared-state"]  # its keys may go anywhere


def test_a_secondary_sort_may_rely_on_the_order_that_its_keys_give():
    def first(key, values):
        return key, values[0]

    job = lambda key, value: ((key, value), value), first, RATINGS
    assert found(*job, group_key=lambda key: key[0]) == []
    assert found(*job, group_key=lambda key: key[0], combiner=first) == []
