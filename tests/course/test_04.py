from functools import partial

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on

SOLVED = find_assignment("04_sonnet_search").reference


def test_the_published_search():
    outputs = mr.map_reduce(
        partial(SOLVED["search_mapper"], substring="is"),
        SOLVED["search_reducer"],
        mr.datasets.sonnet(),
        sort_key=mr.compare_to_key(SOLVED["search_compare"]),
    )
    assert outputs == [("is", [1, 3]), ("his", [10, 11, 11, 12]), ("this", [2])]


def test_what_the_lesson_says_of_the_index():
    poems = mr.datasets.shakespeare_sonnets()
    index = dict(mr.map_reduce(SOLVED["index_mapper"], SOLVED["index_reducer"], poems))
    assert round(len(index["thou"]) * len(index["you"]) / 154) == 18
    assert set(index["thou"]) & set(index["you"]) == {104}
    assert (len(index["time"]), max(index["time"] + index["muse"])) == (37, 126)
    assert sum(number > 126 for number in index["black"]) > len(index["black"]) / 2


def test_one_slip_costs_one_criterion():
    assignment = find_assignment("04_sonnet_search")
    slips = ["split-at-one-space", "punctuation-kept", "apostrophes-stripped", "repeats-dropped"]
    slips += ["pair-per-match", "repeats-kept", "line-changed", "strictly-shorter"]
    lost = [
        sum(not met for _, met in verdict_on(assignment, table, program.code).met)
        for table in grading_tables(assignment)
        for program in assignment.programs(table.task.id, "wrong")
        if program.name in slips
    ]
    assert lost == [1] * 11
