"""The grader's hidden cases don't change what `mr.check` has told a student."""

import pytest

from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on
from mrlib.tutor.pointing import wants_pointer
from mrlib.tutor.table import stored_tables

LESSON = find_assignment("01_best_salesperson")
PUBLIC = stored_tables()[LESSON.name][0]
FULL = grading_tables(LESSON)[0]
ANSWER = """
def total_sales(record):
    if record not in {seen}:
        {on_hidden}
    return {answer}
"""


@pytest.mark.parametrize("on_hidden", ["raise MemoryError", "input()", "return 1 / 0"])
@pytest.mark.parametrize(
    "answer", ["record[0], sum(record[2:])", "record[0], sum(record[1:]) + 17", "('Ann', [3])"]
)
def test_the_same_hint_comes_first_and_the_same_search_is_made(answer, on_hidden):
    seen = f"[{', '.join(case.inputs['record'] for case in PUBLIC.task.cases)}]"
    code = ANSWER.format(seen=seen, on_hidden=on_hidden, answer=answer)
    checked, graded = (verdict_on(LESSON, table, code) for table in (PUBLIC, FULL))
    assert graded.example == checked.example
    assert wants_pointer(graded) == wants_pointer(checked)
    assert graded.hint == checked.hint or not checked.hint
    if "MemoryError" in on_hidden:
        assert "memory" in " ".join([graded.hint, *graded.remarks]).lower()
