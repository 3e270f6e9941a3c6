"""The first ten lessons are in use, so what they are worth and what loses points is pinned here."""

from functools import cache
from inspect import signature

import pytest

from grader.assignment import assignments
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on

tables_of = cache(grading_tables)
FIRST_TEN = assignments()[:10]
HOMES = {exercise.id: lesson for lesson in FIRST_TEN for exercise in lesson.exercises}
RELEASED = """
total_sales 4 total_sales
best_salesperson 5 best_salesperson
better_of 3 better_of
fold_in_chunks 4 fold_in_chunks
card_mapper 5 card_mapper
sum_reducer 3 sum_reducer
missing_cards 4 missing_reducer
first_digits 3 digit_mapper
word_mapper 5 word_mapper
common_words 6 common_combiner common_reducer
top_words 5 top_mapper top_reducer
search 8 search_mapper search_reducer
search_order 2 search_compare
grep 3 grep_mapper
inverted_index 4 index_mapper index_reducer
readability 9 readability_mapper readability_reducer
pooled_mean 3 pooled_mean
reading_grade 6 grade_mapper grade_reducer
rating_counts 4 rating_mapper rating_reducer
mean_rating 8 mean_mapper mean_combiner mean_reducer
department_join 6 join_mapper join_reducer
kmer_mapper 6 kmer_mapper
chunks 5 overlapping_chunks
reverse_complement 3 reverse_complement
spectrum 4 spectrum_mapper spectrum_reducer
outdegree 4 outdegree_mapper outdegree_reducer
pagerank 8 pagerank_mapper pagerank_reducer
dead_ends 4 dead_end_mapper dead_end_reducer
dead_end_repair 2 dead_end_gain
engine_map 2 map_records
engine_sort 4 sort_pairs
engine_group 3 group_pairs
engine_reduce 2 reduce_groups
engine 8 my_map_reduce
parallel_engine 3 parallel_map_reduce
url_hits 5 hits_mapper
hot_partitioner 3 hot_partitioner
salting 4 salt_mapper unsalt_mapper
ordered_report 4 report_mapper
daily_visitors 3 visitors_mapper visitors_reducer
"""
KEY_IS_THE_LESSON = [
    "search",
    "inverted_index",
    "reading_grade",
    "rating_counts",
    "mean_rating",
    "department_join",
    "spectrum",
    "outdegree",
    "pagerank",
    "dead_ends",
    "daily_visitors",
]


def points_lost(exercise, *mistakes):
    lesson = HOMES[exercise]
    [table] = [table for table in tables_of(lesson) if table.task.id == exercise]
    programs = [p for p in lesson.programs(exercise, "wrong") if p.name in mistakes]
    verdicts = [verdict_on(lesson, table, program.code) for program in programs]
    return {verdict.out_of - verdict.points for verdict in verdicts}


def test_exercises_keep_their_ids_points_and_functions():
    exercises = [exercise for lesson in FIRST_TEN for exercise in lesson.exercises]
    assert RELEASED.strip().splitlines() == [
        f"{e.id} {sum(criterion.points for criterion in e.criteria)} {' '.join(e.functions)}"
        for e in exercises
    ]


@pytest.mark.parametrize("exercise", KEY_IS_THE_LESSON)
def test_one_key_for_everything_costs_one_point(exercise):
    mistake = "one-key-for-all" if exercise == "mean_rating" else "too-few-keys"
    assert points_lost(exercise, mistake) == {1}


@pytest.mark.parametrize("exercise", KEY_IS_THE_LESSON)
def test_the_reducers_parameters_do_not_name_the_key(exercise):
    lesson = HOMES[exercise]
    [reducer] = [f for f, owner in lesson.owners.items() if owner == exercise and "reducer" in f]
    assert list(signature(lesson.reference[reducer]).parameters) == ["key", "values"]


def test_no_other_exercise_has_a_budget():
    exercises = [exercise for lesson in FIRST_TEN for exercise in lesson.exercises]
    budgeted = {e.id for e in exercises if any(criterion.budget for criterion in e.criteria)}
    assert budgeted <= set(KEY_IS_THE_LESSON)


@pytest.mark.parametrize(
    ("exercise", "mistake"),
    [
        ("top_words", "cut-before-ties"),
        ("grep", "case-folded"),
        ("department_join", "zero-dropped"),
        ("outdegree", "not-vectorizable"),
        ("pagerank", "not-vectorizable"),
        ("pagerank", "alpha-half-fixed"),
    ],
)
def test_a_subtle_slip_costs_one_point(exercise, mistake):
    assert points_lost(exercise, mistake) == {1}
