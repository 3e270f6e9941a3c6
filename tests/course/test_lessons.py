"""What must hold for every lesson, as its reader meets it."""

import ast
import re

import nbformat
import pytest

from grader.assignment import assignments, find_assignment

each_assignment = pytest.mark.parametrize("assignment", assignments(), ids=lambda a: a.name)
FOLDED = re.compile(r"<details>\n<summary>[^\n]+</summary>\n\n.+?\n\n</details>", re.DOTALL)
# For each prediction, words that give its answer away.
ANSWERS = {
    "01_best_salesperson": [
        "Three times",
        "who doesn't exist",
        "three answers",
        "it is associative",
    ],
    "02_cards": ["Only one", "six times", "no heap for diamonds", "ten times as often"],
    "03_word_count": ["Eight:", "have vanished", "one in seven", "28th", "factor of three"],
    "04_sonnet_search": ["Line 7 is alone", "It keeps three", "Just one"],
    "05_readability": ["There is none", "gets all 14", "factor of nearly three"],
    "06_ratings": ["can't be parted", "3.5", "4,512", "56 ratings", "be seven"],
    "07_kmers": ["Fourteen pairs", "has lost two", "CAT and ATG", "CTAG"],
    "08_pagerank": ["There are five", "almost as high", "fourth place", "Over a third"],
    "09_build_an_engine": ["values have not", "has overtaken", "Four."],
    "10_at_scale": ["gets all twelve", "two thirds", "not enough", "Once.", "Too high"],
    "11_design_patterns": ["just what the combiner did", "combine much better", "key is hashed"],
    "12_pipelines": ["rest of its line", "traffic doubles"],
    "13_graphs": ["lead to member 8", "takes three jobs", "fewest neighbours"],
    "14_hadoop": ["Where is t?", "each loses one", "from a to z", "work is uneven", "read once"],
}


def cells_of(assignment):
    return nbformat.read(assignment.notebook_path, as_version=4).cells


def statements(source):
    return [] if source.startswith(("%", "!")) else ast.parse(source).body


def names(statement, context):
    nodes = ast.walk(statement)
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


@each_assignment
def test_a_lesson_asks_a_written_question_and_has_a_rubric_for_it(assignment):
    assert assignment.questions
    assert all(len(question.rubric) >= 2 for question in assignment.questions)


@each_assignment
def test_folded_answers_have_the_blank_lines_that_markdown_needs(assignment):
    for cell in cells_of(assignment):
        assert "details>" not in FOLDED.sub("", cell.source)


@pytest.mark.parametrize("name", ANSWERS)
def test_a_predictions_answer_is_out_of_sight(name):
    text = "\n".join(cell.source for cell in cells_of(find_assignment(name)))
    in_sight = FOLDED.sub("", text)
    assert [words for words in ANSWERS[name] if words not in text or words in in_sight] == []


@each_assignment
def test_nothing_made_before_a_check_is_used_after_it(assignment):
    """A reader who mends an answer runs its cell and its check, and may skip those between."""
    cells = assignment.solved_cells
    for exercise in assignment.exercises:
        check = next(n for n, cell in enumerate(cells) if f'mr.check("{exercise.id}")' in cell)
        stale = set()
        for statement in (s for cell in cells[:check] for s in statements(cell)):
            made_with = names(statement, ast.Load) & {*exercise.functions, *stale}
            if isinstance(statement, ast.Assign) and made_with:
                stale.update(*(names(target, ast.Store) for target in statement.targets))
        for statement in (s for cell in cells[check:] for s in statements(cell)):
            stale -= names(statement, ast.Store)
            assert not names(statement, ast.Load) & stale, exercise.id
