"""No guess, no scratch work below the scorecard and no want of the machine's costs a point."""

import pytest
from sandbox import styles
from sandbox.styles import RIGHT, USING, WRONG, Style

from grader import samples
from grader.assignment import Assignment, find_assignment
from grader.exercise import Program
from grader.sandbox.examiner import Examiner
from grader.submissions import Work, read_folder

PASSED = {"output_type": "stream", "text": ["search_order: passed, 2 of 2 points"]}


@pytest.fixture
def hand_in(examiner, assignment, tmp_path):
    def hand_in(style, **notebook):
        files = {"work.ipynb": styles.notebook_of(styles.cells_of(style), **notebook)}
        styles.write_files(tmp_path, files | style.files)
        return examiner.examine_one(read_folder(tmp_path, assignment))

    return hand_in


@pytest.mark.parametrize(
    ("style", "points", "from_scorecard"),
    [
        (Style([RIGHT], after=[WRONG]), 2, ["search_order"]),
        (Style([WRONG], after=[RIGHT]), 2, []),
        (Style([WRONG], after=[WRONG.replace("<", ">")]), 1, ["search_order"]),
        (Style([WRONG], after=[f"{WRONG}\nx = 1"]), 1, []),
        (Style([RIGHT], after=[WRONG, "mr.check()"]), 1, []),
        (Style([RIGHT], after=[WRONG, "mr.check('search_order')"]), 2, ["search_order"]),
        (Style([RIGHT], after=[WRONG, "def check(): pass\ncheck()"]), 2, ["search_order"]),
        (
            Style([WRONG], after=[RIGHT, f"import mrlib as m\nm.check()\n{WRONG}"]),
            2,
            ["search_order"],
        ),
    ],
)
def test_the_better_of_the_end_and_the_scorecard_counts(hand_in, style, points, from_scorecard):
    examined = hand_in(style)
    assert (examined.verdicts[1].points, examined.from_scorecard) == (points, from_scorecard)


def test_a_shadowed_builtin_below_the_scorecard_costs_nothing(examiner):
    cells = [*styles.solved_from_the_release("01_best_salesperson"), "sum = 0"]
    with Examiner(find_assignment("01_best_salesperson"), workers=1) as grader:
        examined = grader.examine_one(Work("", cells, []))
    assert sum(verdict.points for verdict in examined.verdicts) == 16
    assert examined.from_scorecard == ["total_sales", "best_salesperson"]


def test_hidden_cases_count_at_the_scorecard_too(hand_in):
    examined = hand_in(Style([f"{RIGHT} and len(b) < 6"], after=["del search_compare"]))
    assert examined.verdicts[1].points < 2


def test_work_that_was_taken_for_scratch_gets_its_full_time(hand_in, lost):
    fill = "table = {}\nother = table\nfor n in range(99):\n    time.sleep(0.008)\n    other[n] = n"
    examined = hand_in(Style(["import time", fill, "size = lambda w: table[len(w)]", USING]))
    assert (lost(examined), examined.notes) == ([], [])


def test_an_import_that_seemed_idle_is_run_if_it_is_missed(hand_in, lost):
    lookup = "size = lambda word: sys.modules['__main__'].np.char.str_len(word)"
    assert lost(hand_in(Style(["import sys, os\nimport numpy as np", lookup, USING]))) == []


def test_loading_modules_is_not_a_cases_time(hand_in, lost):
    files = {f"slow{n}.py": "import time\ntime.sleep(0.1)" for n in range(8)}
    size = "def size(word):\n    for n in range(8): __import__(f'slow{n}')\n    return len(word)"
    assert lost(hand_in(Style([size, USING], files))) == []


@pytest.mark.parametrize("name", styles.HELD_STYLES)
def test_what_the_machine_lacks_is_held(hand_in, name):
    style, word = styles.HELD_STYLES[name]
    examined = hand_in(style)
    [hold] = examined.holds
    assert hold.exercise == "search_order" and word in hold.cause and not hold.is_our_fault
    assert sum(verdict.points for verdict in examined.verdicts) >= 15


@pytest.mark.parametrize(
    "cells",
    [
        ["from itertools import batched\nsize = lambda word: len([*batched(word, 1)])", USING],
        ["type Word = str", "def size[T: Word](word: T):\n    return len(word)", USING],
        ["def size(word: Later) -> Later:\n    return len(word)", USING],
        ['size = lambda word: len(t"{word}".values[0])', USING],
        ["size = lambda word: len([*letter for letter in word])", USING],
        ["lazy import math", "size = lambda word: math.floor(len(word))", USING],
        ["lazy from operator import length_hint as size", USING],
        ["lazy import not_installed", "size = frozendict(of=len)['of']", USING],
    ],
)
def test_the_newest_python_is_understood(hand_in, lost, cells):
    assert lost(hand_in(Style(cells))) == []


@pytest.mark.parametrize("first", ["pass", "multiprocessing.set_start_method('fork')"])
def test_a_held_pool_of_processes_earns_its_points_unconfined(assignment, solved, lost, first):
    size = (
        f"import multiprocessing\n{first}\ndef count(word): return len(word)\n"
        "def size(word):\n    with multiprocessing.Pool(1) as pool:\n"
        "        return pool.apply(count, [word])"
    )
    with Examiner(assignment, sandbox=False, workers=1) as grader:
        assert lost(grader.examine_one(Work("", [*solved, size, USING], []))) == []


def test_a_refused_file_and_sparks_own_start_are_held(examiner, solved, tmp_path):
    pytest.importorskip("pyspark")
    (canary := tmp_path / "canary").write_text("len")
    for code, word in [
        (f"size = eval(open({str(canary)!r}).read())", "canary"),
        ("import pyspark\nsize = pyspark.SparkContext('local') and len", "Spark"),
    ]:
        [hold] = examiner.examine_one(Work("", [*solved, code, USING], [])).holds
        assert word in hold.cause


@pytest.mark.parametrize(
    "cells",
    [
        ["import wordsizes", WRONG],
        ["open('name.txt')", USING],
        ["import wordsizes as size", "size = str", USING],
        ["try:\n    import wordsizes\nexcept ImportError:\n    size = 1 / 0", USING],
        ["import wordsizes", "def search_compare(a, b):\n    mr.todo('search_order')"],
        ["import wordsizes", "def search_compare(a, b):\n    while True: pass"],
        ["import nunpy as size", USING],
        ["import Math as size", USING],
        ["import itertool as size", USING],
        ["import collections.Counter as size", USING],
        ["from math import sqroot as size", USING],
        ['def search_compare(a, b):\n    return f"{a" <= b'],
    ],
    ids=lambda cells: cells[0][:30],
)
def test_the_students_own_mistake_is_not_held(hand_in, lost, cells):
    examined = hand_in(Style(cells))
    assert (lost(examined), examined.holds) == (["search_order"], [])


def test_a_saved_pass_that_fails_here_is_listed(hand_in):
    assert hand_in(Style([WRONG]), outputs=[PASSED]).passed_when_saved == ["search_order"]
    assert hand_in(Style([WRONG])).passed_when_saved == []
    only_hidden = Style([f"{RIGHT} and len(b) < 6"])
    assert hand_in(only_hidden, outputs=[PASSED]).passed_when_saved == []
    assert hand_in(styles.HELD_STYLES["file"][0], outputs=[PASSED]).passed_when_saved == []


def test_the_cause_is_named(hand_in):
    assert "Markdown" in hand_in(Style([]), markdown=[RIGHT]).verdicts[1].message
    stopping = RIGHT.replace("return", "breakpoint()\n    return")
    assert "breakpoint" in hand_in(Style([stopping])).verdicts[1].message


def test_the_faulty_line_is_pointed_at(hand_in):
    verdict = hand_in(Style([RIGHT.replace("len(b)", "len(b) + 2")])).verdicts[1]
    assert verdict.line == "return len(a) <= len(b) + 2"


@pytest.mark.parametrize("name", styles.released())
def test_a_notebook_from_the_release_keeps_its_grade_and_runs_no_example(examiner, name):
    cells = styles.solved_from_the_release(name)
    with Examiner(find_assignment(name), workers=1, self_test=False) as grader:
        examined = grader.examine_one(Work("", cells, []))
    assert {verdict.status for verdict in examined.verdicts} == {"passed"}
    assert len(examined.code) == sum("SOLUTION" in c for c in styles.released()[name])
    assert examined.notes == []


EXERCISES = """
from grader.exercise import Criterion, Exercise, Number
def case(random): return {"word": random.choice(["a", "b", "the"]) * random.randint(1, 2)}
def kept(call): return [Criterion("drops", 1, call, [{"word": "the"}], case, hidden_count=1)]
EXERCISES = [
    Exercise("stop", ["keeps"], kept("keeps(word)")),
    Exercise("script", [], kept("mr.streaming('map.py', lines=[word]).output"), scripts=["map.py"]),
    Number("legs", 1),
]
"""
LESSON = [
    "import mrlib as mr",
    "def keeps(word):\n    ### BEGIN SOLUTION\n"
    "    return word not in open('data/stopwords.txt').read().split()\n    ### END SOLUTION",
    "%%writefile map.py\n### BEGIN SOLUTION\nprint(input().upper())\n### END SOLUTION",
    "### BEGIN SOLUTION\nlegs = 8\n### END SOLUTION",
]


def test_an_instructors_data_scripts_and_numbers(examiner, tmp_path):
    files = {"own.ipynb": styles.notebook_of(LESSON), "exercises.py": EXERCISES}
    own = Assignment(styles.write_files(tmp_path / "own", files | {"data/stopwords.txt": "the a"}))
    answers = {"script": Program("%%writefile map.py\nimport wordsizes"), "legs": None}
    files = {"a.ipynb": samples.notebook(own, answers), "data/notes.txt": "Mine"}
    work = read_folder(styles.write_files(tmp_path / "ann", files), own)
    with Examiner(own, workers=1) as grader:
        examined = grader.examine_one(work)
    assert [verdict.status for verdict in examined.verdicts] == ["passed", "failed", "not started"]
    assert [(hold.exercise, "`wordsizes`" in hold.cause) for hold in examined.holds] == [
        ("script", True)
    ]
