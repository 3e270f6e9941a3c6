"""Notebooks run in a real kernel and through the grader, and agree on every public case."""

import json
import os
from ast import literal_eval

import pytest
from jupyter_client.manager import start_new_kernel
from sandbox import styles

from grader import samples
from grader.assignment import find_assignment
from grader.authoring.tabulating import public_tables
from grader.blanking import blank
from grader.notebook.selection import Notebook
from grader.sandbox.examiner import Examiner
from grader.submissions import read_folder

# One kernel serves all the notebooks, so this puts it back as it began.
KEEPER = """
import sys, types
keeper = sys.modules["keeper"] = types.ModuleType("keeper")
exec('''
import gc, json, os, sys
from mrlib.tutor import checking, table
from IPython import get_ipython
PATH, ENVIRONMENT = list(sys.path), dict(os.environ)

def begin(folder, lesson, tables):
    shell = get_ipython()
    if "autoreload" in shell.magics_manager.magics["line"]:
        shell.run_line_magic("autoreload", "0")
    gc.freeze()  # or the collection in `reset` would take most of the test's time
    shell.reset(new_session=True)
    for name, module in list(sys.modules.items()):
        places = [vars(module).get("__file__") or "", *vars(module).get("__path__", [])]
        if any(place.startswith(os.path.dirname(folder)) for place in places):
            del sys.modules[name]
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    sys.path[:] = PATH
    sys.path_importer_cache.clear()
    stored = {lesson: list(map(table.Table.from_json, json.loads(tables)))}
    checking.stored_tables = lambda: stored

def cases(report):
    return [[met for _, met in verdict.met] for verdict in report.verdicts]
''', vars(keeper))
"""


class Kernel:
    def __init__(self, client):
        self._client = client
        assert self.run(KEEPER)["status"] == "ok"

    def run(self, code, **options):
        options |= {"timeout": 300, "allow_stdin": False, "output_hook": lambda _: None}
        return self._client.execute_interactive(code, stop_on_error=False, **options)["content"]

    def value(self, expression):
        reply = self.run("", silent=True, user_expressions={"it": expression})
        result = reply["user_expressions"]["it"]
        assert result["status"] == "ok", result
        return literal_eval(result["data"]["text/plain"])

    def verdicts(self, folder, lesson, tables, cells):
        """For each exercise, which cases pass: at the scorecard or at the end, where more do."""
        self.value(
            f"__import__('keeper').begin({str(folder)!r}, {lesson!r}, {json.dumps(tables)!r})"
        )
        check = f"__import__('keeper').cases(__import__('mrlib').check({lesson!r}))"
        scorecards = []
        for cell in cells:
            if cell == "mr.check()":
                scorecards.append(self.value(check))
            else:
                self.run(cell)
        if cells[-1] != "mr.check()":
            scorecards.append(self.value(check))
        return [max(reversed(tries), key=sum) for tries in zip(*scorecards, strict=True)]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    own = {"MRLIB_OFFLINE": "1", "IPYTHONDIR": str(tmp_path_factory.mktemp("ipython"))}
    manager, client = start_new_kernel(env=os.environ | own)
    yield Kernel(client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def case_by_case(table):
    """With a criterion for each case, a verdict says which of them pass."""
    task = table.task
    rules = [task.rules[case.rule]._replace(points=1) for case in task.cases]
    cases = [case._replace(rule=number) for number, case in enumerate(task.cases)]
    return table._replace(task=task._replace(rules=rules, cases=cases), known=[])


@pytest.fixture(scope="module")
def compare(kernel, examiner, tmp_path_factory):
    """Holds the grader to the kernel, and gives the exercises that fail in both."""
    current = []

    def compare(lesson, cells, files=None, skipped=()):
        if not current or current[0].name != lesson.name:
            close()
            grader = Examiner(lesson, workers=1, self_test=False)
            grader.tables = list(map(case_by_case, public_tables(lesson)))
            current[:] = lesson, grader.__enter__()
        grader, folder = current[1], tmp_path_factory.mktemp("notebook")
        styles.write_files(folder, {"work.ipynb": styles.notebook_of(cells), **(files or {})})
        examined = grader.examine_one(read_folder(folder, lesson))
        run = [cell for number, cell in enumerate(cells) if number not in skipped]
        seen = kernel.verdicts(folder, lesson.name, grader.tables, run)
        assert [[met for _, met in verdict.met] for verdict in examined.verdicts] == seen
        assert not examined.holds
        return [verdict.exercise for verdict in examined.verdicts if verdict.status != "passed"]

    def close():
        if current:
            current.pop().__exit__()
            current.clear()

    yield compare
    close()


def examples(cells, handout):
    """The kernel is spared the handout's worked examples, picked without the grader's help."""
    kept = ("import ", "def ", "mr.check()")
    return [n for n, c in enumerate(cells) if c in handout and not any(k in c for k in kept)]


def not_needed(cells, handout, lesson):
    needed = Notebook(cells, handout).cells_to_run(lesson.owners)
    return [n for n, cell in enumerate(cells) if n not in needed and cell != "mr.check()"]


@pytest.mark.parametrize("name", [*styles.RIGHT_STYLES, *styles.WRONG_STYLES])
def test_a_style(compare, assignment, name):
    style = (styles.RIGHT_STYLES | styles.WRONG_STYLES)[name]
    cells = styles.cells_of(style)
    skipped = () if name == "handout's output" else examples(cells, assignment.handout_cells)
    failed = compare(assignment, cells, style.files, skipped)
    assert ("search_order" in failed) == (name in styles.WRONG_STYLES)


def test_a_whole_notebook_from_the_release(compare, assignment):
    assert compare(assignment, styles.solved_from_the_release(assignment.name)) == []


@pytest.mark.parametrize("name", styles.released())
def test_each_lesson_from_the_release_and_a_generated_student(compare, name):
    lesson, cells = find_assignment(name), styles.solved_from_the_release(name)
    handout = [blank(cell, lesson.owners) for cell in styles.released()[name]]
    assert compare(lesson, cells, skipped=not_needed(cells, handout, lesson)) == []
    for _, answers in samples.sample_class(lesson, 1, seed=5):
        cells = samples.code_cells(lesson, answers)
        compare(lesson, cells, skipped=not_needed(cells, lesson.handout_cells, lesson))
