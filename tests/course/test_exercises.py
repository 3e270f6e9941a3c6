"""What must hold for every exercise of the course."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path

import pytest

from grader.assignment import assignments
from grader.authoring.building import out_of_date
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import flaws, verdict_on
from mrlib.tutor.judging import judge
from mrlib.tutor.table import Outcome, Results, stored_tables

COURSE = assignments()
each_assignment = pytest.mark.parametrize("assignment", COURSE, ids=lambda a: a.name)
tables_of = cache(grading_tables)
NEAR_MISSES = tomllib.loads(Path(__file__).with_name("near_misses.toml").read_text("utf-8"))


def hidden_part(table):
    hidden = [number for number, case in enumerate(table.task.cases) if not case.public]
    task = table.task._replace(cases=[table.task.cases[number] for number in hidden])
    expected, limits = ([each[n] for n in hidden] for each in (table.expected, table.limits))
    return table._replace(task=task, expected=expected, limits=limits, known=[])


def test_no_number_and_no_id_is_used_twice():
    numbers = [int(assignment.name[:2]) for assignment in assignments()]
    ids = [exercise.id for assignment in assignments() for exercise in assignment.exercises]
    assert numbers == list(range(1, 15))
    assert len(ids) == len(set(ids))


@each_assignment
def test_what_students_get_is_up_to_date(assignment):
    assert out_of_date(assignment) == [], "run: mrgrade build"


@each_assignment
def test_wrong_programs_lose_points_and_are_named_and_right_ones_pass(assignment):
    assert len(assignment.exercises) >= 3
    for exercise in assignment.exercises:
        assert len(assignment.programs(exercise.id, "right")) >= 2, exercise.id
        assert assignment.programs(exercise.id, "wrong"), exercise.id
    assert list(flaws(assignment)) == []


@each_assignment
def test_the_tutor_gives_the_graders_diagnosis(assignment):
    for table in stored_tables()[assignment.name]:
        for program in assignment.programs(table.task.id, "wrong"):
            verdict = verdict_on(assignment, table, program.code)
            assert verdict.mistake == program.name
            assert verdict.points < verdict.out_of


@each_assignment
def test_the_hidden_cases_alone_catch_every_wrong_program(assignment):
    """So mending only the examples that `mr.check` shows never wins the points back."""
    for table in tables_of(assignment):
        unseen = hidden_part(table)
        for program in assignment.programs(table.task.id, "wrong") if unseen.task.cases else []:
            verdict = verdict_on(assignment, unseen, program.code)
            assert verdict.status != "passed", (table.task.id, program.name)


@pytest.mark.parametrize(
    ("exercise", "name"), [(id, name) for id, names in NEAR_MISSES.items() for name in names]
)
def test_a_near_miss_fails_a_public_case_and_a_hidden_one(exercise, name):
    [assignment] = [a for a in COURSE if any(e.id == exercise for e in a.exercises)]
    [table] = [table for table in tables_of(assignment) if table.task.id == exercise]
    for part in (table.public(), hidden_part(table)):
        verdict = verdict_on(assignment, part, NEAR_MISSES[exercise][name])
        assert verdict.status in {"partial", "failed"}


@each_assignment
def test_no_hint_vouches_for_the_rest_of_an_answer(assignment):
    """A hint may be chosen by one criterion's cases, while a second mistake fails another's."""
    for exercise in assignment.exercises:
        for program in assignment.programs(exercise.id, "wrong"):
            assert not re.search(r"(is|are)\sright,\sbut", program.hint), program.name


@each_assignment
def test_an_untouched_notebook_gets_nothing(assignment):
    stubs = [cell for cell in assignment.handout_cells if "mr.todo(" in cell]
    program = "\n".join(sorted(stubs, key=lambda cell: cell.startswith("%%writefile")))
    verdicts = [verdict_on(assignment, table, program) for table in tables_of(assignment)]
    assert {(verdict.status, verdict.points) for verdict in verdicts} == {("not started", 0)}


@each_assignment
def test_answers_typed_in_for_the_public_cases_get_nothing(assignment):
    for table in tables_of(assignment):
        answers = list(zip(table.task.cases, table.expected, strict=True))
        for guess in [[], *(answer for case, answer in answers if case.public)]:
            outcomes = [Outcome(answer if case.public else guess) for case, answer in answers]
            assert judge(table, Results(outcomes, [])).points == 0, table.task.id


@each_assignment
def test_stored_tables_hold_no_hidden_case_and_no_program(assignment):
    stored = stored_tables()[assignment.name]
    assert all(case.public for table in stored for case in table.task.cases)
    for function in assignment.owners:
        assert f"def {function}(" not in json.dumps(stored)
