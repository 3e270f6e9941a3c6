"""One suite for every back end: random jobs against the model, and the course's own jobs."""

from functools import cache, partial
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model import jobs, modelled

import mrlib as mr
from grader.assignment import COURSE, find_assignment
from grader.authoring.tabulating import grading_tables
from mrlib.tutor.judging import judge
from mrlib.tutor.running import run_exercise


def on_spark(backend):
    return isinstance(backend, mr.Spark)


def test_random_jobs_match_the_model(backend):
    @settings(max_examples=15 if on_spark(backend) else 100)
    @given(jobs(), st.sampled_from([list, iter]))
    def holds(job, source):
        given_as = job | {"records": source(job["records"])}
        assert mr.map_reduce(**given_as, backend=backend) == modelled(job)

    holds()


def test_random_traces_match_those_of_one_process(backend):
    @settings(max_examples=4 if on_spark(backend) else 60)
    @given(jobs())
    def holds(job):
        run, here = mr.trace(**job, backend=backend), mr.trace(**job)
        assert run.output == modelled(job)
        assert (run.counters, run.output_tasks) == (here.counters, here.output_tasks)
        assert (run.map_tasks, run.reduce_tasks) == (here.map_tasks, here.reduce_tasks)
        assert sorted(each[:2] for each in run.attempts) == [each[:2] for each in here.attempts]

    holds()


def test_random_jobs_cost_what_they_do_in_one_process(backend):
    @settings(max_examples=4 if on_spark(backend) else 40)
    @given(jobs())
    def holds(job):
        with mr.measure() as measured:
            assert mr.map_reduce(**job, backend=backend) == modelled(job)
        assert measured == [mr.trace(**job).cost]

    holds()


def test_values_keep_their_order_through_many_uneven_tasks(backend):
    def mapper(number):
        sum(range(20_000 if number < 100 else 0))  # the first task is the last to finish
        yield number % 3, number

    records = [(number,) for number in range(600)]
    outputs = mr.map_reduce(mapper, lambda *group: group, records, splits=6, backend=backend)
    assert outputs == [(key, list(range(key, 600, 3))) for key in range(3)]


def test_a_partitioner_that_parts_equal_keys_is_refused(backend):
    keywords = {"partitioner": lambda key, _: isinstance(key, float), "splits": 2}
    job = lambda key: (key, 1), lambda *group: group, [(1,), (1.0,)]
    with pytest.raises(mr.JobError, match="two partitions"):
        mr.map_reduce(*job, **keywords, backend=backend)


class KitOn:
    """Stands for `mr`, and sends the jobs whose turn is in `turns` to a back end."""

    def __init__(self, backend, turns):
        self.backend, self.turns, self.jobs = backend, turns, 0
        self.map_reduce = partial(self.run, mr.map_reduce)
        self.trace = partial(self.run, mr.trace)

    def run(self, call, *arguments, **keywords):
        self.jobs += 1
        if self.jobs in self.turns and not keywords.get("vectorized"):
            keywords.setdefault("backend", self.backend)
        return call(*arguments, **keywords)

    def __getattr__(self, name):
        return getattr(mr, name)

    def __reduce__(self):
        return import_module, ("mrlib",)


@cache
def assignment_and_tables(name):
    assignment = find_assignment(name)
    return assignment, grading_tables(assignment)


# Lesson 14 runs scripts, which no back end takes.
LESSONS = sorted({path.parent.name for path in COURSE.glob("*/exercises.py")} - {"14_hadoop"})


@pytest.mark.parametrize("name", LESSONS)
def test_the_courses_jobs_get_full_marks(backend, name):
    assignment, tables = assignment_and_tables(name)
    namespace = assignment.namespace()
    for table in tables:
        kit = KitOn(backend, [3] if on_spark(backend) else range(200))
        namespace["mr"] = kit  # for the answers that run jobs themselves
        verdict = judge(table, run_exercise(table.task, namespace, mr=kit))
        assert verdict.points == verdict.out_of, verdict
        if any("mr.map_reduce" in rule.call for rule in table.task.rules):
            assert kit.jobs >= 3, "no job reached the back end"


@pytest.mark.parametrize("size", [10, 3000])
def test_map_reduce_and_trace_agree_on_a_wrong_job(backend, size):
    def mean(key, values):
        yield key, sum(values) / len(values)

    job = lambda number: ("a", number**2), mean, [(number,) for number in range(size + 1)]
    run = mr.trace(*job, combiner=mean, backend=backend)
    assert mr.map_reduce(*job, combiner=mean, backend=backend) == run.output != mr.map_reduce(*job)


def test_a_partitioner_that_parts_a_group_is_refused(backend):
    job = lambda number: (("a", number), 1), lambda *group: group, [(1,), (2,)]
    keywords = {"group_key": lambda key: key[0], "partitioner": lambda key, count: key[1] % count}
    run_here = partial(mr.map_reduce, backend=backend)
    for run in [run_here, backend.to_rdd] if on_spark(backend) else [run_here]:
        with pytest.raises(mr.JobError, match="group to two partitions"):
            run(*job, **keywords)
