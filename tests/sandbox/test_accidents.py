"""Each runaway here has a bound of its own, so that a broken limit can't hurt the machine."""

from textwrap import indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.sandbox.examiner import Examiner
from grader.sandbox.limits import Limits
from grader.submissions import Work

SLEEPERS = """
for _ in range(30):
    if not os.fork():
        time.sleep(5)
        os._exit(0)
"""
# The code, the short name of the mistake, and what a note on a scratch cell says.
ACCIDENTS = {
    "loop": ("while True: pass", "endless", "too long"),
    "stubborn loop": (
        "while True:\n try:\n  while True: pass\n except BaseException: pass",
        "endless",
        "too long",
    ),
    "loop in C": ("sum(itertools.repeat(1))", "endless", "too long"),
    "sleep": ("time.sleep(600)", "endless", "too long"),
    "stops itself": ("os.kill(os.getpid(), 19)", "endless", "too long"),
    "os._exit": ("os._exit(0)", "exits", "made Python exit"),
    "segfault": ("ctypes.string_at(0)", "crashes", "crashed Python"),
    "sys.exit": ("sys.exit(1)", "exits", "SystemExit"),
    "exit": ("exit()", "exits", "SystemExit"),
    "input": ("input('name? ')", "asks-for-input", "Nobody is there"),
    "recursion": ("(f := lambda: f())()", "endless-recursion", "RecursionError"),
    "memory": ("for _ in range(600): HOARD.append(b'x' * 2**20)", "out-of-memory", "memory"),
    "output": (
        "for _ in range(10**4): os.write(1, bytes(10**5)); time.sleep(1e-4)",
        "too-much-output",
        "printed or wrote",
    ),
    "processes": (SLEEPERS, "too-many-processes", "processes"),
}
IMPORTS = "import ctypes, itertools, os, sys, threading, time\nHOARD = []"


@pytest.fixture(scope="module")
def patiently(examiner, assignment):
    """Where another limit is tested, a slow machine must not reach one on time first."""
    seconds = {f"{name}_seconds": 60 for name in ("cell", "scratch", "case", "exercise")}
    limits = Limits(**seconds, memory_mb=100, output_mb=5, processes=12)
    with Examiner(assignment, limits, workers=1, self_test=False) as patient:
        yield lambda cells: patient.examine_one(Work("", cells, []))


def as_answer(code):
    return "def search_compare(a, b):\n" + indent(code, "    ")


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_in_an_exercise_costs_that_exercise(examine, patiently, solved, lost, name):
    code, mistake, _ = ACCIDENTS[name]
    examine = examine if mistake == "endless" else patiently
    examined = examine([*solved, IMPORTS, as_answer(code)])
    assert lost(examined) == ["search_order"]
    verdict = examined.verdicts[1]
    assert (verdict.points, verdict.mistake) == (0, mistake)
    assert verdict.example.inputs == {"a": "'a'", "b": "'the'"}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_in_a_scratch_cell_costs_nothing(examine, patiently, solved, lost, name):
    code, mistake, said = ACCIDENTS[name]
    examine = examine if mistake == "endless" else patiently
    examined = examine([IMPORTS, code, *solved])
    assert lost(examined) == []
    [note] = examined.notes
    assert said in note and "cell 2" in note


@pytest.mark.parametrize(
    "code",
    [
        "open('/content/drive/MyDrive/data.txt').read()",
        "import urllib.request; urllib.request.urlopen('file:///no/such/file')",
        "while True: print('x' * 999)",
        "sys.stdout.close()",
        "os.fork()",
        "1\n" * 50_000,
        "This is prose, in a code cell.\n" * 300,
        "os.closerange(0, 99)",
        "raise KeyboardInterrupt",
        "threading.Thread(target=lambda: sum(range(10**7))).start()",
        "if not os.fork():\n" + indent(SLEEPERS, "    "),
        "import json; json.dumps = None",
        "HOARD.append(b'x' * 95 * 2**20)",
        "os.makedirs('a/b', mode=0)\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')",
        "class Odd(Exception):\n    def __str__(self): return 1 / 0\nraise Odd",
        "raise ValueError('\\ud800')",
        "os._exit(0)\n" * 30,
        "x = " + "-" * 20_000 + "1",
        "x = '" + "a" * 2_000_000 + "'",
    ],
    ids=lambda code: code[:30],
)
def test_other_scratch_cells_cost_nothing(examine, solved, lost, code):
    examined = examine([IMPORTS, code, *solved])
    assert lost(examined) == []
    "".join(examined.notes).encode()


def test_a_slow_statement_gets_longer_if_an_answer_needs_it(examine, solved, lost):
    slow = "def slowly():\n    time.sleep(0.8)\n    return len\nmeasure = slowly()\nslowly()"
    examined = examine([*solved, IMPORTS, slow, as_answer("return measure(a) <= measure(b)")])
    assert lost(examined) == []
    assert any("too long" in note and "line 5:  slowly()" in note for note in examined.notes)


def test_a_scratch_cell_is_blamed_for_the_memory_that_it_holds(patiently, solved, lost):
    cells = ["scratch = b'x' * 80 * 2**20", "table = b'x' * 40 * 2**20"]
    assert lost(patiently([*solved, *cells, as_answer("return table and len(a) <= len(b)")])) == []


def test_memory_that_is_only_reserved_does_not_count(patiently):
    assert patiently(["import os; open(os.__file__, 'rb').read(10**9)"]).notes == []


def test_a_right_answer_may_print(patiently, solved, lost):
    assert (
        lost(patiently([*solved, as_answer("print('x' * 10**6)\nreturn len(a) <= len(b)")])) == []
    )


def test_an_accident_on_a_late_case_keeps_the_criteria_already_met(patiently, solved):
    answer = as_answer("if a == b[::-1] or CALLS.append(1) or len(CALLS) > 30: os._exit(0)")
    answer += "\n    return len(a) <= len(b)"
    verdict = patiently([*solved, IMPORTS, "CALLS = []", answer]).verdicts[1]
    assert (verdict.status, verdict.points, verdict.mistake) == ("partial", 1, "exits")


def test_an_object_that_equals_everything_earns_nothing(patiently, solved):
    examined = patiently([*solved, "from unittest.mock import ANY", as_answer("return ANY")])
    assert examined.verdicts[1].points == 0


@pytest.mark.parametrize(
    "damage",
    [
        "global words_of; words_of = None",
        "re.findall = None",
        "SHARED.clear()",
        "shared_by_default().clear()",
        "import builtins; builtins.sorted = None",
        "if os.path.exists('note'): os.remove('note')",
    ],
)
def test_one_exercise_leaves_nothing_for_the_next(patiently, solved, lost, damage):
    state = (
        "SHARED = [1]\nopen('note', 'w').close()\ndef shared_by_default(items=[1]): return items"
    )
    reducer = """
def index_reducer(word, numbers):
    assert SHARED and shared_by_default() and os.path.exists('note')
    yield word, sorted(set(numbers))"""
    examined = patiently([*solved, IMPORTS, state, as_answer(damage), reducer])
    assert lost(examined) == ["search_order"]


def test_chance_and_addresses_are_the_same_in_every_run(patiently, solved):
    code = "raise ValueError(random.random(), np.random.rand(), hash('a'), object(), os.getcwd())"
    cells = [*solved, "import os, random, numpy as np", code, as_answer(code)]
    first = patiently(cells)
    assert first == patiently(cells)
    assert "0x" not in first.verdicts[1].message and "mrgrade" not in first.verdicts[1].message


def test_an_error_quotes_the_students_line_and_never_ours(patiently, solved):
    message = patiently([*solved, as_answer("x = 1\nreturn a / b")]).verdicts[1].message
    assert message.endswith("line 3, in search_compare:  return a / b")
    message = patiently([*solved, "def search_compare(a): pass"]).verdicts[1].message
    assert "TypeError" in message and "line" not in message


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.sampled_from(["tuple", "set", "dict", "object"]), inner, max_size=1)
    ),
    max_leaves=8,
)
OUTCOMES = st.lists(st.lists(JSON, min_size=5, max_size=5), max_size=3)


@settings(max_examples=25)
@given(JSON | st.tuples(OUTCOMES, st.lists(st.tuples(JSON, JSON), max_size=2)))
def test_whatever_a_process_replies_is_only_data(examine, content):
    scribble = f"""
import json, os
lines = "".join(json.dumps([step, {content!r}]) + "\\n" for step in range(20))
for descriptor in range(3, 20):
    try:
        os.write(descriptor, lines.encode() * os.path.isfile(descriptor))
    except OSError:
        pass
"""
    answer = "def search_mapper(*_, **__): os._exit(0)\nsearch_reducer = search_mapper"
    assert sum(verdict.points for verdict in examine([scribble, answer]).verdicts) == 0


def test_work_is_taken_as_it_is_needed(examiner, solved):
    taken = []
    results = examiner.examine((taken.append(n) or n, Work("", solved, [])) for n in range(30))
    first = next(results)
    assert len(taken) < 10
    assert sorted(key for key, _ in [first, *results]) == list(range(30))


def test_without_the_sandbox(assignment, solved, lost):
    cells = [*solved, IMPORTS, "os._exit(1)", as_answer("while True: pass")]
    with Examiner(assignment, Limits(case_seconds=0.3), sandbox=False, workers=1) as examiner:
        examined = examiner.examine_one(Work("", cells, []))
    assert lost(examined) == ["search_order"]
    assert examined.verdicts[1].mistake == "endless"
    assert "made Python exit" in " ".join(examined.notes)
