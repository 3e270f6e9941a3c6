"""Budgets, numbers, classes and scripts: an instructor's own, by `mr.check` and by the grader."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import require

import mrlib as mr
from grader.assignment import Assignment
from grader.authoring.building import build
from grader.authoring.tabulating import public_tables
from grader.authoring.vetting import flaws
from grader.errors import GraderError
from grader.sandbox.examiner import Examiner
from grader.sandbox.limits import Limits
from grader.submissions import Work
from mrlib.tutor.sealing import fits, seal
from mrlib.tutor.table import from_json, to_json

REACH = """
def reach(links, start):
    ### BEGIN SOLUTION
    found, frontier = {start: 0}, {start}
    while frontier:
        step = lambda a, b: [(b, 1)] if a in frontier and b not in found else []
        frontier = set(dict(mr.map_reduce(step, mr.sum_values, links)))
        found |= dict.fromkeys(frontier, max(found.values()) + 1)
    return found
    ### END SOLUTION
"""
TALLY = """
def tally(lines):
    ### BEGIN SOLUTION
    with open("data/stop.txt") as file:
        stop = file.read().split()
    mapper = lambda n, line: [(word, 1) for word in line.split() if word not in stop]
    return mr.map_reduce(mapper, mr.sum_values, lines, combiner=mr.sum_values)
    ### END SOLUTION
"""
LONGEST = """
class Longest:
    best = 0

    def map(self, number, line):
        ### BEGIN SOLUTION
        self.best = max(self.best, len(line))
        ### END SOLUTION

    def close(self):
        yield "longest", self.best
"""
SHOUT = """%%writefile shout.py
import sys
### BEGIN SOLUTION
for line in sys.stdin:
    print(line.strip().upper())
### END SOLUTION
"""
SHARE = "### BEGIN SOLUTION\nshare = 0.73519\n### END SOLUTION"
EXERCISES = """
from grader import Budget, Criterion, Exercise, Number

def chain(random):
    pages = random.sample(range(99), random.randint(2, 6))
    return {"links": list(zip(pages, pages[1:])), "start": pages[0]}

def text(random):
    words = ["".join(random.choices("xyz", k=random.randint(2, 9))) + str(n) for n in range(3)]
    return {"lines": [(n, " ".join([*words, "the"] * 2)) for n in range(6)]}

LINES = [{"lines": [(n, "a b c the a b c") for n in range(6)]}]

def tally(name, **limits):
    return Criterion(name, 1, "tally(lines)", LINES, text, hidden_count=2, budget=Budget(**limits))

EXERCISES = [
    Exercise("reach", ["reach"], [Criterion(
        "takes a job for each step", 2, "reach(links, start)",
        [{"links": [(1, 2), (2, 3)], "start": 1}], chain, hidden_count=3,
        budget=Budget(least_jobs=2, most_jobs=lambda answer: max(answer.values()) + 2),
    )]),
    Exercise("tally", ["tally"], [
        tally("combines", combiner=True),
        tally("shuffles little", shuffled=18),
        tally("has small groups", largest_group=lambda lines: 2 * len(lines)),
        tally("has many keys", least_keys=3),
    ]),
    Exercise("longest", ["Longest"], [Criterion(
        "combines in the mapper", 1, "mr.map_reduce(Longest, lambda k, v: (k, max(v)), lines)",
        LINES, text, hidden_count=3, budget=Budget(shuffled=3),
    )]),
    Exercise("shout", [], [Criterion(
        "shouts", 1, "mr.streaming('shout.py', lines=[line for _, line in lines]).output",
        LINES, text, hidden_count=2,
    )], scripts=["shout.py"]),
    Number("share", 1, tolerance=0.01),
]
"""
PROGRAMS = """
[[shout.wrong]]
name = "quiet"
hint = "The letters are still small."
code = '''
%%writefile shout.py
import sys
sys.stdout.write(sys.stdin.read())
'''

[[share.wrong]]
name = "per-cent"
hint = "That is a percentage."
code = "share = 73.519"
"""
WORDS = "[(w, 1) for w in line.split() if w != 'the']"


def write_assignment(folder, exercises=EXERCISES):
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "stop.txt").write_text("the")
    (folder / "exercises.py").write_text(exercises)
    (folder / "programs.toml").write_text(PROGRAMS)
    sources = ["import mrlib as mr", REACH, TALLY, LONGEST, SHOUT, SHARE]
    cells = [nbformat.v4.new_code_cell(source.strip()) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / f"{folder.name}.ipynb")
    return Assignment(folder)


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    """Built from another folder than its own, where `data/stop.txt` is not."""
    assignment = write_assignment(tmp_path_factory.mktemp("course") / "kinds")
    build(assignment, run=False)
    assert not list(assignment.folder.glob("shout.py"))
    return assignment


@pytest.fixture(scope="module")
def examiner(assignment):
    require(sys.platform == "linux", "confinement needs Linux")
    with Examiner(assignment, Limits(), workers=1) as examiner:
        yield examiner


@pytest.fixture
def check(assignment, tmp_path, monkeypatch):
    """`mr.check` in a student's folder, after these cells."""
    shutil.copytree(assignment.folder / "data", tmp_path / "data")
    shutil.copy(assignment.folder / "kinds.checks.json", tmp_path)
    monkeypatch.chdir(tmp_path)

    def check(cells, exercise):
        namespace = {"__name__": "__main__"}
        for number, cell in enumerate(cells):
            if cell.startswith("%%writefile"):
                first, _, text = cell.partition("\n")
                Path(first.split()[1]).write_text(text)
            else:
                path = Path(f"cell{number}.py").absolute()  # so that its source can be read
                path.write_text(cell)
                with suppress(mr.JobError):
                    exec(compile(cell, str(path), "exec"), namespace)
        return eval(f"mr.check({exercise!r})", namespace)

    return check


@pytest.fixture
def verdicts(check, examiner):
    """By `mr.check`, once the grader has been seen to agree."""

    def verdicts(cells):
        checked = check(cells, None).verdicts
        graded = examiner.examine_one(Work("", cells, [])).verdicts
        for ours, theirs in zip(checked, graded, strict=True):
            assert (ours.status, ours.met, ours.mistake) == (
                theirs.status,
                theirs.met,
                theirs.mistake,
            )
            assert (ours.message, ours.overspent) == (theirs.message, theirs.overspent)
        return {verdict.exercise: verdict for verdict in checked}

    return verdicts


def test_the_solved_notebook_passes_and_the_blank_one_is_not_started(assignment, verdicts):
    assert {v.status for v in verdicts(assignment.handout_cells).values()} == {"not started"}
    assert {v.status for v in verdicts(assignment.solved_cells).values()} == {"passed"}


def test_a_name_that_is_misspelt_is_missing(assignment, verdicts):
    spelt = {"share =": "shares =", "shout.py": "shuot.py", "Longest": "longest"}
    cells = assignment.solved_cells
    for right, wrong in spelt.items():
        cells = [cell.replace(right, wrong) for cell in cells]
    found = verdicts(cells)
    assert [found[id].status for id in ("share", "shout", "longest")] == ["missing"] * 3
    assert (
        "no variable called `share`, though there is one called `shares`" in found["share"].message
    )
    assert "no file called `shout.py`" in found["shout"].message
    assert "no class called `Longest`" in found["longest"].message


@pytest.mark.parametrize(
    ("answer", "exercise", "points", "mistake", "measured"),
    [
        (
            "from collections import Counter\ndef tally(lines):\n"
            f"    return sorted(Counter(w for _, line in lines for w, _ in {WORDS}).items())",
            *("tally", 0, "no-job", "ran no MapReduce job"),
        ),
        (
            "from collections import Counter\ndef tally(lines):\n"
            "    count = lambda _, pairs: sorted(Counter(w for w, _ in pairs).items())\n"
            f"    return mr.map_reduce(lambda n, line: [(0, p) for p in {WORDS}], count, lines)",
            *("tally", 0, "no-combining", "largest group held 36 values, and the budget is 12"),
        ),
        (
            f"def tally(lines):\n    return mr.map_reduce(lambda n, line: {WORDS}, "
            "mr.sum_values, lines)",
            *("tally", 2, "no-combining", "shuffled 36 pairs, and the budget is 18"),
        ),
        (
            "def tally(lines):\n    merge = lambda k, parts: (k, sum(parts, []))\n"
            "    count = lambda _, parts: sorted(Counter(w for w, _ in sum(parts, [])).items())\n"
            f"    mapper = lambda n, line: (0, {WORDS})\n"
            "    return mr.map_reduce(mapper, count, lines, combiner=merge)\n"
            "from collections import Counter",
            *("tally", 3, "too-few-keys", "went to 1 key, and the budget asks for at least 3"),
        ),
        (
            REACH.replace("while frontier:", "for _ in range(9):"),
            *("reach", 0, "too-many-jobs", "ran 9 jobs, and the budget is 4"),
        ),
        (
            "def reach(links, start):\n    found = {start: 0}\n"
            "    for a, b in mr.map_reduce(lambda a, b: (a, b), None, links):\n"
            "        found[b] = found[a] + 1\n    return found",
            *("reach", 0, "too-few-jobs", "ran 1 job, and the budget asks for at least 2"),
        ),
        (
            "class Longest:\n    def map(self, n, line):\n        yield 'longest', len(line)",
            *("longest", 0, "too-much-shuffled", "shuffled 6 pairs, and the budget is 3"),
        ),
    ],
    ids=["plain", "one key", "no combiner", "one key, combined", "many jobs", "few jobs", "class"],
)
def test_a_right_answer_that_does_not_scale_loses_its_budgets_points(
    verdicts, answer, exercise, points, mistake, measured
):
    verdict = verdicts(["import mrlib as mr", answer])[exercise]
    assert (verdict.points, verdict.mistake) == (points, mistake)
    assert verdict.message.endswith(f"outside the budget. {verdict.overspent[0]}")
    assert measured in " ".join(verdict.overspent)


def test_the_check_and_the_grader_mark_the_same_place(check, examiner):
    cells = ["import mrlib as mr", REACH.replace("values()) + 1", "values()) - 1").strip()]
    report = check(cells, "reach")
    [ours], theirs = report.verdicts, examiner.examine_one(Work("", cells, [])).verdicts[0]
    assert ours.pointer == theirs.pointer
    assert theirs.line.endswith("max(found.values()) - 1)")
    assert "1</mark>" in report.html.partition("Where to look")[2]
    assert "+ 1" not in report.text


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("0.74", "passed"),
        ("__import__('fractions').Fraction(73, 100)", "passed"),
        ("0.75", "`share` is 0.75, which is not within 0.01 of the answer."),
        ("'0.74'", "It has to be one number"),
        ("float('nan')", "It has to be one number"),
        ("73.52", "That is a percentage."),
    ],
)
def test_a_number_is_checked_and_never_shown(assignment, check, answer, said):
    report = check(["import mrlib as mr", f"share = {answer}"], "share")
    assert said in report.text
    assert "0.735" not in report.text + report.html + Path("kinds.checks.json").read_text()


@given(
    st.integers(-(10**15), 10**15) | st.floats(-1e6, 1e6).map(lambda x: round(x, 3)),
    st.sampled_from([0, 0.05, 0.5, 3]),
)
def test_a_sealed_number_takes_all_within_its_tolerance_and_no_more(answer, tolerance):
    sealed = seal(answer, tolerance, "id")
    assert fits(answer, sealed, "id")
    assert not fits(answer + 4, sealed, "id")
    if abs(answer) < 1e6:
        assert all(fits(round(answer + d, 6), sealed, "id") for d in (tolerance, -tolerance))
        assert not any(fits(answer + d * (tolerance + 0.01), sealed, "id") for d in (1, -1))


@pytest.mark.parametrize(
    ("script", "mistake"),
    [
        ("import sys\nprint(sys.stdin.read(), end='')", "quiet"),
        ("print(1 / 0)", "script-failed"),
        ("while True:\n    pass", "endless"),
    ],
)
def test_a_wrong_script(check, script, mistake):
    [verdict] = check(["import mrlib as mr", f"%%writefile shout.py\n{script}"], "shout").verdicts
    assert (verdict.points, verdict.mistake) == (0, mistake)


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("shuffled=18", "shuffled=2", "the solved `tally` is outside its own budget"),
        ("lambda lines:", "lambda rows:", "takes `rows`, but can take only: answer, lines"),
        ("shuffled=18", "shuffled='18'", "must be a number"),
    ],
)
def test_a_budget_that_cannot_work_is_refused(tmp_path, right, wrong, said):
    with pytest.raises(GraderError, match=said):
        public_tables(write_assignment(tmp_path / "kinds", EXERCISES.replace(right, wrong)))


def test_a_public_case_that_no_check_would_wait_for_is_refused(assignment, monkeypatch):
    monkeypatch.setattr("mrlib.tutor.stopping.CPU_SECONDS", 0)
    assert "reach: `mr.check` would stop the solution" in next(flaws(assignment))


def test_tables_are_stored_whole_with_a_line_to_each_case(assignment):
    tables = public_tables(assignment)
    text = to_json(tables)
    assert from_json(text) == tables
    cases = [line for line in text.splitlines() if '"inputs"' in line]
    assert len(cases) == sum(len(table.task.cases) for table in tables)


def test_a_table_that_the_first_release_stored_still_checks(tmp_path, monkeypatch):
    shutil.copy(
        Path(__file__).parent / "released" / "order.checks.json", tmp_path / "z.checks.json"
    )
    monkeypatch.chdir(tmp_path)
    right = {"mr": mr, "search_compare": lambda a, b: len(a) <= len(b)}
    wrong = {"mr": mr, "search_compare": lambda a, b: len(a) < len(b)}
    assert eval("mr.check('z')", right).text.startswith("z: 2 of 2 points")
    [verdict] = eval("mr.check('z')", wrong).verdicts
    assert (verdict.points, bool(verdict.hint)) == (1, True)
