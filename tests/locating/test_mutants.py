"""The warnings of `mrgrade build`, on a small assignment with and without holes in its cases."""

import nbformat
import pytest

from grader.assignment import Assignment
from grader.authoring.mutants import warnings

SOLUTION = """\
def long_mapper(number, line):
    ### BEGIN SOLUTION
    for word in line.split():
        if len(word) >= 4:
            yield word, 1
    ### END SOLUTION
"""
LESSON = 'mr.map_reduce(long_mapper, mr.sum_values, [(1, "Whale ahoy"), (2, "a whale")])'
EXERCISES = """
from grader import Criterion, Exercise

def drawn(random):
    return {{"lines": [(random.randint(1, 9), " ".join(random.choices({words}, k=6)))]}}

call = "mr.map_reduce(long_mapper, mr.sum_values, lines)"
public = [{{"lines": [(1, {line!r})]}}]
criterion = Criterion("counts long words", 1, call, public, drawn, hidden_count={hidden})
EXERCISES = [Exercise("long", ["long_mapper"], [criterion])]
"""


@pytest.fixture
def warned(tmp_path):
    def run(line, words, hidden, solution=SOLUTION):
        folder = tmp_path / "long_words"
        folder.mkdir()
        cells = map(nbformat.v4.new_code_cell, ["import mrlib as mr", solution, LESSON])
        nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), folder / "long_words.ipynb")
        (folder / "exercises.py").write_text(
            EXERCISES.format(line=line, words=words, hidden=hidden)
        )
        return list(warnings(Assignment(folder)))

    return run


def test_a_rule_that_no_case_depends_on_is_shown_on_the_lessons_data(warned):
    found = warned("seas are seas", ["sea", "ship", "whale", "a"], hidden=8)
    [lowered] = [text for text in found if ".lower()" in text]
    assert lowered.startswith("long: this edit of `long_mapper` keeps full marks")
    assert "the lesson's data" in lowered
    assert "Whale ahoy" in lowered


def test_a_rule_that_too_few_cases_are_drawn_for_is_shown_on_more_of_them(warned):
    found = warned("Whale Whale to sea", ["sea", "Ship", "whale"], hidden=0)
    assert any("len(word) > 4" in text and "newly drawn" in text for text in found)


def test_cases_that_catch_every_wrong_edit_draw_no_warning(warned):
    words = ["sea", "Ship", "whale", "a", "ahoy!", "'tis", "(ha)", "so."]
    assert warned("Ship ahoy! Ship of sea, ,,so", words, hidden=30) == []


def test_a_scripts_cases_are_tested_too(tmp_path):
    script = """\
%%writefile long.py
import sys
### BEGIN SOLUTION
for word in sys.stdin.read().split():
    if len(word) >= 4:
        print(word, 1, sep="\\t")
### END SOLUTION
"""
    exercises = """
from grader import Criterion, Exercise

call = 'mr.streaming("long.py", lines=lines, numReduceTasks=0).output'
drawn = lambda random: {"lines": random.choices(["sea", "ship", "whale"], k=4)}
criterion = Criterion("keeps long words", 1, call, [{"lines": ["a whale"]}], drawn, hidden_count=0)
EXERCISES = [Exercise("long", [], [criterion], scripts=["long.py"])]
"""
    folder = tmp_path / "long_words"
    folder.mkdir()
    cells = map(nbformat.v4.new_code_cell, ["import mrlib as mr", script])
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), folder / "long_words.ipynb")
    (folder / "exercises.py").write_text(exercises)
    assert any("len(word) > 4" in text for text in warnings(Assignment(folder)))


def test_a_solution_that_cannot_be_edited_safely_is_said_to_be_untested(warned):
    solution = SOLUTION.replace("for word", "import os\n    for word")
    [text] = warned("seas are seas", ["ship"], hidden=2, solution=solution)
    assert "not tested" in text
    assert "os" in text
