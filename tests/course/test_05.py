import re
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on

ASSIGNMENT = find_assignment("05_readability")
SOLVED = ASSIGNMENT.reference


def measures(functions, lines):
    job = functions["readability_mapper"], functions["readability_reducer"]
    return dict(mr.map_reduce(*job, lines))


@pytest.fixture(scope="module")
def table():
    return next(t for t in grading_tables(ASSIGNMENT) if t.task.id == "readability")


def test_the_published_measures_of_the_sonnet():
    published = {
        "Characters": 617,
        "Characters per Word": 4.2478,
        "Words": 113,
        "Words per Line": 8.0714,
    }
    assert measures(SOLVED, mr.datasets.sonnet()) == pytest.approx(published, abs=0.0001)


@pytest.mark.parametrize(
    ("mistake", "per_word"),
    [("punctuation-kept", 4.4071), ("mean-of-means", 4.3082), ("spaces-counted", 5.4602)],
)
def test_each_published_wrong_value_is_named_and_keeps_some_points(table, mistake, per_word):
    programs = [p.code for p in ASSIGNMENT.programs("readability", "wrong") if p.name == mistake]
    assert programs
    for program in programs:
        found = measures(ASSIGNMENT.namespace(program), mr.datasets.sonnet())
        assert found["Characters per Word"] == pytest.approx(per_word, abs=0.0001)
        verdict = verdict_on(ASSIGNMENT, table, program)
        assert (verdict.status, verdict.mistake) == ("partial", mistake)


@given(st.lists(st.lists(st.sampled_from(["o're", "day-", "wide,", ":", "\t", ""]))))
def test_the_measures_agree_with_counting_the_whole_text(rows):
    lines = ["When", *map(" ".join, rows)]
    words = re.findall(r"[^\s,;.:]+", "\n".join(lines))
    assert measures(SOLVED, enumerate(lines, 1)) == pytest.approx(
        {
            "Characters": len("".join(lines)),
            "Characters per Word": mean(map(len, words)),
            "Words": len(words),
            "Words per Line": len(words) / len(lines),
        }
    )


@given(st.lists(st.lists(st.integers(1, 20), min_size=1), min_size=1))
def test_the_pooled_mean_is_the_mean_of_everything(parts):
    pooled = SOLVED["pooled_mean"]([(mean(part), len(part)) for part in parts])
    assert pooled == pytest.approx(mean(item for part in parts for item in part))


def test_the_grade_is_smith_and_senters_index():
    records = [(1990, "It's 1990"), (1990, "We, the people")]
    [(year, grade)] = mr.map_reduce(SOLVED["grade_mapper"], SOLVED["grade_reducer"], records)
    assert (year, grade) == (1990, pytest.approx(4.71 * 18 / 5 + 0.5 * 5 / 2 - 21.43))
