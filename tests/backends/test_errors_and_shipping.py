"""What holds on any back end that runs the user's code in other processes."""

import importlib
import os
import sys
import threading
from dataclasses import dataclass
from functools import cache, partial

import pytest
from tqdm import tqdm

import mrlib as mr
from mrlib.unfinished import Unfinished

LINES = list(enumerate(["to be or", "not to be", "that is", "the question"], 1))


def words(number, line):
    for word in line.split():
        yield word, number


def listing(key, values):
    yield key, values


def fails_after_the_first(number, line):
    yield line, [0, 1][number]


def fails_on_short_words(word, numbers):
    yield word[2]


class Awkward(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def raises_awkward(*_):
    raise Awkward(1, 2)


MISTAKES = {
    "mapper": (fails_after_the_first, listing, {}),
    "reducer": (words, fails_on_short_words, {}),
    "reducer, partitioned": (words, fails_on_short_words, {"partitions": 3}),
    "known mistake": (lambda number, line: [line, number], listing, {}),
    "combiner": (words, listing, {"combiner": lambda key, values: ("other", 1), "splits": 1}),
    "partitioner": (words, listing, {"partitioner": lambda key, partitions: 7}),
    "sort key": (words, listing, {"sort_key": lambda key: 1 / 0}),
}


def failure(call, *arguments, **keywords):
    with pytest.raises(mr.JobError) as caught:
        call(*arguments, **keywords)
    return caught.value


@pytest.mark.parametrize("mistake", MISTAKES)
def test_an_error_reads_as_it_does_in_one_process(remote, mistake):
    mapper, reducer, keywords = MISTAKES[mistake]
    for call in [mr.map_reduce, mr.trace] if mistake in ("mapper", "reducer") else [mr.map_reduce]:
        here = failure(call, mapper, reducer, LINES, **keywords)
        there = failure(call, mapper, reducer, LINES, **keywords, backend=remote)
        assert (str(there), there.mistake) == (str(here), here.mistake)
        assert repr(there.__cause__) == repr(here.__cause__) != "None"


def test_keys_that_clash_only_across_tasks_are_refused(remote):
    records = [(1, 1), ("a", 1)]
    error = failure(mr.map_reduce, lambda *pair: pair, listing, records, backend=remote)
    assert error.mistake == "unordered-keys"


def test_a_cause_that_cannot_be_rebuilt_is_still_told(remote):
    error = failure(mr.map_reduce, raises_awkward, listing, LINES, backend=remote)
    assert "Awkward: 1 and 2" in str(error.__cause__)
    assert "raise Awkward(1, 2)" in error.__cause__.__notes__[0]


@pytest.mark.parametrize("call", [mr.map_reduce, mr.trace])
def test_an_unfinished_exercise_arrives_as_itself(remote, call):
    error = failure(call, words, lambda *_: mr.todo("index"), LINES, backend=remote)
    assert (type(error), error.exercise) == (Unfinished, "index")


def test_what_cannot_be_sent_is_named(remote):
    lock = threading.Lock()
    for mapper, records, expected in [
        (lambda *_: [(1, lock.locked())], LINES, "functions.*`lock`"),
        (words, [*LINES, (5, lock)], "records.*lock"),
        (lambda _, line: (1, (word for word in line)), LINES, "mapper emitted.*generator"),
    ]:
        with pytest.raises(mr.JobError, match=expected):
            mr.map_reduce(mapper, listing, records, backend=remote)


@pytest.mark.parametrize("call", [mr.map_reduce, mr.trace])
@pytest.mark.parametrize("sums", [False, True])
def test_the_users_functions_run_only_in_workers(remote, call, sums):
    home = os.getpid()

    def away(function):
        def checked(*arguments):
            assert os.getpid() != home
            return function(*arguments)

        return checked

    reducer = mr.sum_values if sums else away(listing)
    keywords = {"sort_key": away(len), "partitioner": away(lambda key, n: len(key) % n)}
    outputs = call(away(words), reducer, LINES, **keywords, backend=remote)
    expected = mr.map_reduce(words, mr.sum_values if sums else listing, LINES, sort_key=len)
    assert getattr(outputs, "output", outputs) == expected


def test_prints_arrive_in_task_order(remote, capsys):
    def mapper(number, line):
        print("saw", number)
        return []

    mr.map_reduce(mapper, listing, LINES, backend=remote)
    assert capsys.readouterr().out == "saw 1\nsaw 2\nsaw 3\nsaw 4\n"


def test_a_partitioner_may_use_hash(remote):
    keywords = {"partitioner": lambda key, n: hash(key) % n, "partitions": 4}
    outputs = mr.map_reduce(words, listing, LINES * 2, **keywords, backend=remote)
    assert outputs == mr.map_reduce(words, listing, LINES * 2)


def test_classes_and_cached_functions_travel_and_come_home_unchanged(remote):
    @dataclass(frozen=True, order=True)
    class Size:
        letters: int

    @cache
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    fibonacci.__module__ = "__main__"
    compare = Size.__eq__
    job = lambda _, line: (Size(len(line)), fibonacci(30)), mr.sum_values, LINES
    assert mr.map_reduce(*job, partitions=2, backend=remote) == mr.map_reduce(*job)
    assert Size.__eq__ is compare


def test_a_lazy_import_that_was_never_used_here_is_sent(remote):
    cell = {"__name__": "__main__"}
    imports = "lazy import string\nlazy from collections import Counter\n"
    exec(f"{imports}def mapper(*_): return Counter(string.digits[:1]).items()", cell)
    assert mr.map_reduce(cell["mapper"], mr.sum_values, LINES, backend=remote) == [("0", 4)]


def test_edits_to_the_users_module_are_picked_up(remote, tmp_path, monkeypatch):
    source = "WEIGHT = 1\ndef mapper(number, line):\n    yield {!r}, WEIGHT\n"
    path = tmp_path / "weighing.py"
    path.write_text(source.format("old"), encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("weighing")

    def run():
        return mr.map_reduce(module.mapper, mr.sum_values, LINES, backend=remote)

    try:
        assert run() == [("old", 4)]
        module.WEIGHT = 10
        assert run() == [("old", 40)]
        path.write_text(source.format("newer"), encoding="utf-8")
        importlib.reload(module)
        assert run() == [("newer", 4)]
    finally:
        del sys.modules["weighing"]


def test_records_may_share_a_large_object_or_hold_themselves(remote):
    genome, loop = "ACGT" * 1_000_000, []
    loop.append(loop)
    records = [(genome, loop)] * 20_000  # 80 GB, were each to get a copy
    outputs = mr.map_reduce(lambda text, _: (len(text), 1), mr.sum_values, records, backend=remote)
    assert outputs == [(4_000_000, 20_000)]


def test_a_long_stream_is_read_a_little_at_a_time(remote, tmp_path, monkeypatch):
    monkeypatch.setattr(f"{type(remote).__module__}.SPLIT_BYTES", 2_000)
    monkeypatch.setattr("mrlib.backends.scheduler.BACKLOG_BYTES", 1)
    lags = []

    def stream():
        for number in range(400):
            lags.append(number - len(os.listdir(tmp_path)))  # noqa: PTH208
            yield number, f"{number:100}"

    def mapper(number, _):
        (tmp_path / str(number)).touch(exist_ok=False)
        yield "all", number

    assert mr.map_reduce(mapper, listing, stream(), backend=remote) == [("all", list(range(400)))]
    assert max(lags) < 200


def test_a_long_run_shows_a_bar(remote, monkeypatch, capsys):
    def slow(number, line):
        threading.Event().wait(0.4)
        return []

    monkeypatch.setattr("tqdm.tqdm", partial(tqdm, disable=False))
    monkeypatch.setattr("mrlib.progress_bar.PATIENCE", 0.1)
    monkeypatch.setattr("mrlib.progress_bar._someone_is_watching", lambda: True)
    mr.map_reduce(slow, listing, LINES, backend=remote)
    assert (" tasks" if isinstance(remote, mr.Spark) else " records") in capsys.readouterr().err
