"""Grading takes the known mistakes from the kit's shipped tables, where those are current."""

import shutil

import pytest

from grader.assignment import Assignment, find_assignment
from grader.authoring import tabulating
from grader.authoring.tabulating import grading_tables, tables_for_a_class
from mrlib.tutor.table import SUFFIX, to_json

LESSON = "04_sonnet_search"


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Ship the first table, changed, and with no outcomes, by which its use can be told."""
    monkeypatch.setattr(tabulating, "TABLES", tmp_path)

    def ship(change=lambda table: table):
        table = tabulating.public_tables(find_assignment(LESSON))[0]
        table = table._replace(known=[known._replace(outcomes=[]) for known in table.known])
        (tmp_path / (LESSON + SUFFIX)).write_text(to_json([change(table)]))

    return ship


def ran_the_wrong_programs(assignment):
    return all(known.outcomes for known in tables_for_a_class(assignment)[0].known)


def test_the_tables_are_those_that_running_everything_gives():
    lesson = find_assignment(LESSON)
    assert tables_for_a_class(lesson) == grading_tables(lesson)


def test_a_current_table_is_used_for_the_kits_own_lesson_alone(ship, tmp_path):
    ship()
    lesson = find_assignment(LESSON)
    assert not ran_the_wrong_programs(lesson)
    assert ran_the_wrong_programs(Assignment(shutil.copytree(lesson.folder, tmp_path / LESSON)))


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table._replace(expected=[None, *table.expected[1:]]),
        lambda table: table._replace(known=table.known[1:]),
        lambda table: table._replace(known=[k._replace(hint="Old.") for k in table.known]),
    ],
    ids=["an answer", "a program", "a hint"],
)
def test_a_table_that_is_out_of_date_is_not(ship, change):
    ship(change)
    assert ran_the_wrong_programs(find_assignment(LESSON))
