import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on

ASSIGNMENT = find_assignment("09_build_an_engine")
TABLES = {table.task.id: table for table in grading_tables(ASSIGNMENT)}
# Naming them brings in the notebook's given jobs, and those that earn no points.
SOLVED = ASSIGNMENT.namespace(
    "pass_on, ascending, how_many, number_mapper, search_mapper, readability_mapper"
)
my_map_reduce, ascending = SOLVED["my_map_reduce"], SOLVED["ascending"]


def verdicts(exercise, mistake):
    programs = [p for p in ASSIGNMENT.programs(exercise, "wrong") if p.name == mistake]
    assert programs
    return [verdict_on(ASSIGNMENT, TABLES[exercise], program.code) for program in programs]


def test_the_published_grouping():
    records = [[2, "a"], [3, "b"], [1, "c"], [3, "d"], [1, "a"], [4, "b"], [2, "c"], [1, "d"]]
    outputs = my_map_reduce(SOLVED["pass_on"], ascending, SOLVED["show_group"], records)
    assert outputs == [[1, ["c", "a", "d"]], [2, ["a", "c"]], [3, ["b", "d"]], [4, ["b"]]]


def test_the_published_count():
    records = [["a", [3, 5, 2, 1, 4, 6, 5, 2]], ["b", [2, 5, 2, 3]]]
    outputs = my_map_reduce(SOLVED["number_mapper"], ascending, SOLVED["how_many"], records)
    assert outputs == [[1, 1], [2, 4], [3, 2], [4, 1], [5, 3], [6, 1]]


def test_the_sonnets_jobs_give_their_published_answers_on_this_engine():
    sonnet, find_is = mr.datasets.sonnet(), partial(SOLVED["search_mapper"], substring="is")
    found = my_map_reduce(find_is, SOLVED["search_compare"], SOLVED["show_group"], sonnet)
    assert found == [["is", [1, 3]], ["his", [10, 11, 11, 12]], ["this", [2]]]
    figures = my_map_reduce(
        SOLVED["readability_mapper"], ascending, SOLVED["readability_reducer"], sonnet
    )
    assert dict(figures) == pytest.approx(
        {"Characters": 617, "Characters per Word": 4.2478, "Words": 113, "Words per Line": 8.0714},
        abs=0.0001,
    )


def test_the_other_notebooks_check_works_here_and_the_scorecard_is_still_this_ones():
    namespace = dict(SOLVED)
    assert eval("mr.check('readability')", namespace)
    assert repr(eval("mr.check()", namespace)).startswith(
        "09_build_an_engine: 19 of 19 points, and 3"
    )


@given(st.lists(st.tuples(st.integers(0, 9), st.integers())))
def test_both_engines_agree_with_mrlibs(records):
    mapper, reducer = SOLVED["pass_on"], SOLVED["show_group"]
    job = mapper, lambda a, b: a >= b, reducer, records
    expected = mr.map_reduce(mapper, reducer, records, sort_key=lambda key: -key)
    assert my_map_reduce(*job) == expected
    with ThreadPoolExecutor(2) as pool:
        assert SOLVED["parallel_map_reduce"](*job, pool.map) == expected


@pytest.mark.parametrize("before", ["groups", "groups[::-1]", "sorted(groups)"])
def test_keys_that_tie_may_come_in_any_order(before):
    program = f"""
def my_map_reduce(mapper, compare, reducer, records):
    groups = group_pairs(map_records(mapper, records))
    return reduce_groups(reducer, sort_pairs({before}, compare))
"""
    assert verdict_on(ASSIGNMENT, TABLES["engine"], program).status == "passed"


@pytest.mark.parametrize("exercise", ["engine_map", "engine_group", "engine", "parallel_engine"])
def test_borrowing_mrlibs_engine_earns_nothing(exercise):
    profiler = sys.getprofile()
    assert {verdict.points for verdict in verdicts(exercise, "uses-mrlib-engine")} == {0}
    assert sys.getprofile() is profiler


def test_extra_credit_follows_the_work_that_is_really_shared_out():
    neither, only_mapper, only_reducer = verdicts("parallel_engine", "not-parallel")
    [all_in_one] = verdicts("parallel_engine", "one-task")
    assert [v.points for v in (neither, only_mapper, only_reducer, all_in_one)] == [0, 2, 1, 0]


@pytest.mark.parametrize(
    "slip", ["compare-ignored", "ties-reversed", "neighbours-only", "ties-merged"]
)
def test_one_slip_in_the_engine_costs_one_criterion(slip):
    [verdict] = verdicts("engine", slip)
    assert sum(not met for _, met in verdict.met) == 1


@pytest.mark.parametrize("exercise", ["engine_sort", "engine"])
def test_an_endless_answer_leaves_no_profiler_to_slow_the_kernel(exercise):
    endless = "def sort_pairs(pairs, compare):\n    while pairs:\n        pairs = pairs[::-1]"
    before = sys.getprofile()
    report = eval(f"mr.check({exercise!r})", ASSIGNMENT.namespace(endless) | {"mr": mr})
    assert report.verdicts[0].mistake == "endless"
    assert sys.getprofile() is before
