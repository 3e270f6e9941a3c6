from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on
from mrlib.tutor.freezing import thaw

ASSIGNMENT = find_assignment("01_best_salesperson")
SOLVED = ASSIGNMENT.reference
STAFF = [("Jones", 9, 2, 8, 6, 4), ("Smith", 4, 1, 8, 32, 45), ("Green", 4, 4, 6, 1, 12, 8)]


@pytest.fixture(scope="module")
def best():
    return next(t for t in grading_tables(ASSIGNMENT) if t.task.id == "best_salesperson")


def test_the_published_example():
    totals = list(map(SOLVED["total_sales"], STAFF))
    assert totals == [("Jones", 29), ("Smith", 90), ("Green", 35)]
    assert reduce(SOLVED["better_of"], totals) == SOLVED["best_salesperson"](STAFF) == ("Smith", 90)


def test_graded_cases_have_no_ties_and_some_are_all_below_minus_one(best):
    for case in best.task.cases:
        totals = [sum(record[1:]) for record in eval(case.inputs["db"])]
        assert len(set(totals)) == len(totals)
    answers = zip(best.task.cases, map(thaw, best.expected), strict=True)
    assert {case.public for case, (_, total) in answers if total < -1} == {True, False}


def test_best_salesperson_needs_no_total_sales(best):
    program = """
del total_sales
def best_salesperson(db):
    total, name = max((sum(record[1:]), record[0]) for record in db)
    return name, total
"""
    assert verdict_on(ASSIGNMENT, best, program).status == "passed"


def test_a_start_value_of_minus_one_costs_only_the_refund_points(best):
    program = 'best_salesperson = lambda db: reduce(better_of, map(total_sales, db), ("", -1))'
    verdict = verdict_on(ASSIGNMENT, best, program)
    assert (verdict.points, verdict.out_of, verdict.mistake) == (3, 5, "start-value-wins")


@given(st.lists(st.lists(st.tuples(st.text("ab"), st.integers(-3, 3)), min_size=1), min_size=1))
def test_the_chooser_is_associative_even_with_ties(chunks):
    everyone = [pair for chunk in chunks for pair in chunk]
    winner = SOLVED["fold_in_chunks"](SOLVED["better_of"], chunks)
    assert winner == max(everyone, key=lambda pair: pair[1])


def test_the_longest_chapter():
    chapters = [(number, len(text.split())) for number, text in mr.datasets.moby_dick()]
    assert SOLVED["best_salesperson"](chapters) == (54, 7903)
