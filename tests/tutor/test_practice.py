import re
from functools import reduce
from importlib import import_module
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrlib as mr

practice = import_module("mrlib.tutor.practice")


@pytest.fixture(autouse=True)
def new_student(monkeypatch):
    monkeypatch.setattr(practice, "_streak", practice.Streak())


def result_of(problem, pattern="^", replacement=""):
    """What Python makes of the problem as it is shown, after an edit that acts out a slip."""
    source = re.sub(pattern, replacement, dedent(repr(problem).partition("\n\n")[2]))
    *setup, last = source.splitlines()
    scope = {"reduce": reduce}
    exec("\n".join(setup), scope)
    return eval(last, scope)


def solve(seed):
    problem = mr.practice(seed)
    return problem.answer(result_of(problem))


@given(st.integers())
def test_the_right_answer_is_what_python_gives(seed):
    problem = mr.practice(seed)
    assert problem.answer(result_of(problem))
    assert problem.answer(float(result_of(problem)))
    assert not problem.answer(result_of(problem) + 1)


def test_a_seed_repeats_a_problem_and_no_seed_varies_it():
    assert repr(mr.practice(7)) == repr(mr.practice(seed=7))
    assert len({repr(mr.practice()) for _ in range(20)}) > 10


@pytest.mark.parametrize(
    ("pattern", "replacement", "hint"),
    [
        (r", mapped", ", numbers", "skip the map"),
        (r"mapped = map\((.*), numbers\)\n(.*)mapped(.*)", r"(\1)(\2numbers\3)", "fold first"),
        (r"lambda a, b", "lambda b, a", "swap `a` and `b`"),
        (r", mapped", ", list(mapped)[::-1]", "right to left"),
        (r", mapped", ", list(mapped)[:-1]", "one step early"),
        (r"mapped, \d+", "mapped", "leave out the start value"),
        (r"(lambda x.*)(, numbers\)\n.*mapped, )(\d+)", r"\1\2(\1)(\3)", "map the start value"),
        (r"mapped\)", "mapped, 0)", "start from 0"),
    ],
)
def test_the_hint_names_the_slip(pattern, replacement, hint):
    slipped = [(p, result_of(p, pattern, replacement)) for p in map(mr.practice, range(100))]
    replies = [problem.answer(value) for problem, value in slipped if value != result_of(problem)]
    assert len(replies) > 10
    assert all(hint in reply.text for reply in replies)


def test_an_answer_that_no_slip_gives_is_blamed_on_none():
    reply = mr.practice(2).answer(999)
    assert "what you get if" not in reply.text
    assert "[9, 7, 8]" in reply.text


def test_only_a_second_miss_shows_the_result():
    problem = mr.practice(2)
    assert "29" not in problem.answer(999).text
    assert "5, then 14, then 21, then 29" in problem.answer(999).text


def test_three_right_in_a_row_reach_the_goal():
    replies = [solve(seed) for seed in range(3)]
    assert [reply.streak for reply in replies] == [1, 2, 3]
    assert ["ready" in repr(reply) for reply in replies] == [False, False, True]


def test_a_miss_ends_the_streak_and_a_second_try_does_not_count():
    solve(1)
    assert mr.practice(2).answer(999).streak == 0
    assert solve(2)[:2] == (True, 0)
    assert [solve(3).streak for _ in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("value", [..., None, "29", [9, 7, 8]])
def test_what_is_not_a_number_costs_nothing(value):
    solve(1)
    reply = mr.practice(2).answer(value)
    assert not reply
    assert "number" in reply.text
    assert solve(2).streak == 2


def test_the_last_problems_number_is_not_taken_for_an_answer_to_a_new_one():
    for _ in range(20):
        first = mr.practice()
        streak = first.answer(result_of(first)).streak
        second = mr.practice()
        reply = second.answer(result_of(first))
        assert (reply.streak, "last problem" in reply.text) == (streak, True)
        assert second.answer(result_of(second))
