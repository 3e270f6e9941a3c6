"""Whatever works after Restart and Run All gets its credit, and a fault costs little."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.inputtransformer2 import TransformerManager

from grader.assignment import assignments
from grader.notebook.parsing import parse_cell
from grader.notebook.selection import Notebook
from grader.samples import code_cells
from grader.sandbox.examiner import Examiner
from grader.submissions import Work

ANSWER = "def search_compare(a, b):\n    return len(a) <= len(b)\n"
USING = "def search_compare(a, b):\n    return size(a) <= size(b)\n"


@pytest.fixture
def others(solved):
    return [cell for cell in solved if "def search_compare" not in cell]


@pytest.mark.parametrize(
    "cells",
    [
        ["%matplotlib inline\n%load_ext autoreload\n!pip install mrlib\n" + ANSWER],
        ["import sys\n!{sys.executable} -m pip nothing\nassert not _exit_code\n" + ANSWER],
        ["pip install mrlib", "len?", "files = !ls\n!echo a \\\n  b\n" + ANSWER],
        ["if True:\n    !pip install mrlib\n    %cd /content\n" + ANSWER],
        ["%%time\n" + ANSWER],
        ["%%capture out\n%%time\n" + ANSWER],
        [ANSWER, "%%bash\nsearch_compare=1", "%%timeit\nsearch_compare = None"],
        ["%time size = len", USING],
        ["size = %time len", USING],
        ["%ls\nsize = lambda word: len(word) + (7\n% 7) + len('''\n!\n''') - 3", USING],
        ["%%writefile helpers.py\nsize = len", "from helpers import size", USING],
        ["%%writefile helpers.py\nsize = len", "%run helpers.py", USING],
        ["from google.colab import drive, files\ndrive.mount('/content/drive')\n" + ANSWER],
        ["import google.colab\ngoogle.colab.files.upload()\n" + ANSWER],
        ["display(1)\nget_ipython().system('ls')\nfrom IPython.display import HTML\n" + ANSWER],
        [f"get_ipython().run_cell_magic('time', '', {ANSWER!r})"],
        ["import asyncio\nsize = await asyncio.sleep(0, len)", USING],
        ["if __name__ == '__main__':\n    size = len", USING],
        ["from __future__ import annotations", "def size(word: Unknown): return len(word)", USING],
        ["_, axes = plt.subplots()\nsize = axes.plot([1]) and len\nplt.show()", USING],
        [ANSWER + "assert mr.check('search_order')\nmr.check()"],
        [ANSWER + "mr.trace(rhyme_mapper, rhyme_reducer, sonnet).plot_shuffle()"],
        [ANSWER + "mr.map_reduce(rhyme_mapper, rhyme_reducer, sonnet, backend=mr.Processes(2))"],
        ["import numpy", "size = eval('numpy').vectorize(len)", USING],
        [
            "import pickle\nclass Box: size = len\nsize = pickle.loads(pickle.dumps(Box)).size",
            USING,
        ],
        ["import shutil\nopen('a', 'w').close()\nshutil.copy2('a', 'b')\n" + ANSWER],
        ["import tempfile\ntempfile.NamedTemporaryFile().write(b'')\n" + ANSWER],
        [">>> def search_compare(a, b):\n...     return len(a) <= len(b)"],
        ["  size = len\n  pattern = '\\d'", "\ufeff" + USING.replace("\n", "\r\n")],
        [
            "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
            "size = lambda word: pool.submit(len, word).result()\nsize('')",
            USING,
        ],
    ],
    ids=lambda cells: cells[0][:30],
)
def test_what_jupyter_runs_is_run_without_complaint(others, lost, relaxed, cells):
    examined = relaxed.examine_one(Work("", [*others, *cells], []))
    assert (lost(examined), examined.notes) == ([], [])
    assert examined.code[-len(cells) :] == cells


@pytest.fixture(scope="module")
def relaxed(assignment, examiner):
    with Examiner(assignment, workers=1) as relaxed:
        yield relaxed


@pytest.mark.parametrize(
    "broken",
    [
        "def search_compare(a, b)\n    return True",
        "def search_compare(a, b):\n    return len(a <= len(b)",
        "def search_compare(a, b):\n    # to do",
        "def search_compare(a, b):\n    x = 1\n      return x",
        "def search_compare(a, b):\n    return 'a",
        "@staticmethod\ndef search_compare(a, b):\n    break",
        'def search_compare(a, b):\n    """Compare\nthe lengths."""\n    return a < < b',
        "def search_compare(a, b):\n    '''Compare",
    ],
)
def test_a_syntax_error_in_a_script_costs_one_function(examine, solved, lost, broken):
    definitions = [cell for cell in solved if cell.startswith(("import", "def"))]
    parts = [broken if "def search_compare" in cell else cell for cell in definitions]
    examined = examine(["\n".join(["print(1 / 0)", *parts])])
    assert lost(examined) == ["search_order"]
    assert examined.verdicts[1].mistake == "syntax-error"
    assert "Error" in examined.verdicts[1].message


def test_the_last_definition_counts_and_the_student_is_told(examine, solved, lost):
    examined = examine([*solved, "def search_compare(a, b): return True"])
    assert lost(examined) == ["search_order"]
    assert "`search_compare` is defined twice" in examined.notes[0]


def test_cells_may_be_reordered_repeated_or_deleted(examine, solved, lost):
    assert lost(examine([*reversed(solved), *solved[:5]])) == []
    examined = examine([cell for cell in solved if "def grep_mapper" not in cell])
    assert [verdict.status for verdict in examined.verdicts].count("missing") == 1


@pytest.mark.parametrize(
    ("cell", "runs"),
    [
        ("table['a'] = 1", True),
        ("table.update(a=1)", True),
        ("table['a'].append(1)", True),
        ("del table['a']", True),
        ("random.shuffle(table)", True),
        ("fill(table)", True),
        ("refill()", True),
        ("from elsewhere import *", True),
        ("print(table, table.get('a'), table['a'])", False),
        ("word = index = 1", False),
        ("look(table)", False),
        ("Box().map(table)", True),
        ("map(len, table)", False),
    ],
)
def test_a_given_cell_runs_if_it_changes_what_an_answer_uses(cell, runs):
    helpers = ["def fill(t): t['a'] = 1", "def refill(): fill(table)", "def look(t): return t['a']"]
    helpers[0] += "\nclass Box:\n    def map(self, t): t.clear()"
    handout = ["table = {}", *helpers, cell]
    answer = "def answer(word): return table[word].index(word)"
    assert (4 in Notebook([*handout, answer], handout).cells_to_run(["answer"])) == runs


@pytest.mark.parametrize(
    ("own", "runs"),
    [
        ("figure, axes = 1, 2\nprint(axes)", False),
        ("print(axes)\naxes = 2", True),
        ("axes = axes + 1\nprint(axes)", True),
        ("axes = 2\ndef later(): return axes", True),
    ],
)
def test_a_cell_needs_no_other_for_a_name_that_it_has_just_set(own, runs):
    assert (0 in Notebook(["axes = 1", own], ["axes = 1"]).cells_to_run([])) == runs


def test_a_cell_that_skips_ipythons_translator_means_the_same():
    for source in {cell for lesson in assignments() for cell in lesson.solved_cells}:
        if not source.startswith("%%"):
            real = ast.parse(TransformerManager().transform_cell(source))
            assert ast.dump(ast.parse(parse_cell(source).text)) == ast.dump(real)


PIECES = ["def f(x):", "\n", "    ", "x", "(", ")", "'''", '"', "%", "!", "%%time", "\\", "@", "\0"]


@given(st.lists(st.sampled_from([*PIECES, "\r", "\f", "\ud800", "return", "await x", "=", "?"])))
def test_any_text_can_be_planned(pieces):
    Notebook(["".join(pieces)], []).steps(["f"])


@pytest.mark.parametrize("lesson", assignments(), ids=lambda lesson: lesson.name)
def test_each_lesson_gives_full_marks_solved_and_none_untouched(examiner, lesson):
    work = {"solved": code_cells(lesson, {}), "untouched": lesson.handout_cells}
    with Examiner(lesson, workers=1) as examiner:
        results = dict(examiner.examine((k, Work("", cells, [])) for k, cells in work.items()))
    assert {verdict.status for verdict in results["solved"].verdicts} == {"passed"}
    assert sum(verdict.points for verdict in results["untouched"].verdicts) == 0
    assert results["solved"].notes == results["untouched"].notes == []
