import builtins
import gc
import linecache
import re
import sys
import threading
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables, results_of
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import freeze, thaw
from mrlib.tutor.judging import judge
from mrlib.tutor.running import run_exercise
from mrlib.tutor.stopping import TOOL
from mrlib.tutor.table import Case, Rule, Task

SONNET = find_assignment("04_sonnet_search")
MAPPER = "def search_mapper(line_number, line, substring):\n"


def check(program="", exercise="search"):
    """What `mr.check` says in the solved notebook, after a cell that holds `program`."""
    return eval(f"mr.check({exercise!r})", SONNET.namespace(program) | {"mr": mr})


def test_a_right_answer_passes(capsys):
    assert check()
    assert capsys.readouterr().out == "search: passed, 8 of 8 points\n"


def test_a_near_miss_shows_the_smallest_failing_case_and_keeps_the_other_points():
    report = check("def search_reducer(word, numbers):\n    return word, sorted(set(numbers))")
    assert (bool(report), report.points) == (False, 7)
    assert "lines = [(1, 'murmur our murmur'), (2, 'our hour')]" in report.text
    assert "Returned: [('hour', [2]), ('murmur', [1]), ('our', [1, 2])]" in report.text
    assert "Expected: [('hour', [2]), ('murmur', [1, 1]), ('our', [1, 2])]" in report.text
    assert ">[1, 1]</mark>" in report.html
    assert report.html.count("<mark") == 2
    assert report.verdicts[0].mistake == "repeats-dropped"


def test_of_two_mistakes_at_once_the_one_on_show_is_named():
    program = MAPPER + (
        "    return [(w, line_number) for w in line.lower().split() if substring in w]"
    )
    assert check(program).verdicts[0].mistake in ("punctuation-kept", "case-folded")


@pytest.mark.parametrize(
    "body",
    [
        "return []",
        "return [(w[::-1], line_number) for w in line.split() if substring in w]",
        "return [(w, line_number + 1) for w in line.split() if substring in w]",
    ],
)
def test_an_unknown_mistake_gets_no_diagnosis(body):
    [verdict] = check(MAPPER + "    " + body).verdicts
    assert (verdict.status, verdict.mistake, verdict.hint) == ("failed", "", "")
    assert verdict.message.startswith("Your code gave")


@pytest.mark.parametrize(
    ("mistake", "body"),
    [
        ("endless", "while True: pass"),
        ("endless", "while True: yield 'a', print('again')"),
        ("endless", "import itertools; return itertools.repeat(('a', 1))"),
        ("endless", "while True:\n        try: sum(range(99))\n        except: pass"),
        ("endless", "import time\n    while True: time.sleep(0.01)"),
        ("endless", "import time; time.sleep(1.3); return []"),
        (
            "endless",
            "while True:\n        try: import not_installed\n        except: sum(range(9999))",
        ),
        ("endless-recursion", "return search_mapper(line_number, line, substring)"),
        ("exits", "import sys; sys.exit()"),
        ("asks-for-input", "return input(), 1"),
        ("too-much", "return [(n, 1) for n in range(30_000)]"),
    ],
)
def test_accidents_end_in_a_message(mistake, body):
    real_input = builtins.input
    assert check(MAPPER + "    " + body).verdicts[0].mistake == mistake
    assert builtins.input is real_input
    assert check()


@pytest.mark.parametrize(
    "answer",
    ["mock.ANY", "type('Yes', (int,), {'__eq__': lambda *_: True})(7)", "float('nan')"],
)
def test_an_answer_that_claims_to_equal_everything_gets_nothing(answer):
    program = f"from unittest import mock\ndef search_compare(a, b):\n    return {answer}"
    assert check(program, "search_order").points == 0


def test_prints_are_kept_off_the_screen_and_shown_with_the_failing_case(capsys):
    report = check(MAPPER + "    print('<b>at', line)\n    return '</pre><script>', 1")
    assert capsys.readouterr().out.count("<b>at") == 1
    assert "&lt;b&gt;at this is it" in report.html
    assert "<script>" not in report.html


def test_relying_on_the_order_of_values_gets_a_remark_and_full_marks():
    report = check("def search_reducer(word, numbers):\n    return word, numbers")
    assert report
    assert "Hadoop" in report.text


def test_the_scorecard_knows_its_notebook_by_its_functions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = check("del grep_mapper", None)
    assert report.text.splitlines()[0] == "04_sonnet_search: 14 of 17 points"
    assert "grep: missing" in report.text


def test_a_function_name_in_place_of_the_exercise_gets_a_pointer():
    with pytest.raises(mr.JobError, match=r'mr.check\("search_order"\)'):
        mr.check("search_compare")


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=4)
DATA = st.recursive(
    ATOMS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(DATA)
def test_plain_data_comes_back_as_it_went(value):
    assert same(thaw(freeze(value)), value)


def test_a_frozen_dict_counts_as_the_dict_that_it_equals():
    assert freeze(frozendict(be=[1, 2])) == freeze({"be": [1, 2]})


def check_in(assignment, exercise, program):
    namespace = find_assignment(assignment).namespace(program) | {"mr": mr}
    return eval(f"mr.check({exercise!r})", namespace), namespace


def test_a_check_starts_no_thread_and_leaves_nothing_watching(monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")
    program = (
        "def spin():\n    while True:\n        pass\n"
        f"{MAPPER}    while True:\n        try: spin()\n        except BaseException: continue"
    )
    [verdict] = check(program).verdicts
    assert (verdict.mistake, sys.monitoring.get_tool(TOOL)) == ("endless", None)
    assert "not tried" in verdict.tallies


def test_the_kernels_other_threads_are_not_stopped_with_an_endless_answer():
    def keep_busy():
        while not done.wait(0.001):
            pass
        finished.append(True)

    done, finished = threading.Event(), []
    (thread := threading.Thread(target=keep_busy)).start()
    [verdict] = check(f"{MAPPER}    while True: pass").verdicts
    done.set()
    thread.join()
    assert (verdict.mistake, finished) == ("endless", [True])


def test_collecting_the_kernels_garbage_is_not_counted_against_an_answer():
    def slow_collection(*_):  # as in a kernel that holds a large data set
        if in_answer:
            in_answer.clear()
            until = time.process_time() + 1
            while time.process_time() < until:
                pass

    def search_reducer(word, numbers):
        in_answer.append(True)
        gc.set_threshold(1)  # the engine puts it back
        [[] for _ in range(200)]
        in_answer.clear()
        return right(word, numbers)

    namespace, in_answer = SONNET.namespace() | {"mr": mr}, []
    right, namespace["search_reducer"] = namespace["search_reducer"], search_reducer
    gc.callbacks.append(slow_collection)
    try:
        assert eval("mr.check('search')", namespace)
    finally:
        gc.callbacks.remove(slow_collection)
    assert gc.isenabled()


@pytest.mark.parametrize("line", ["breakpoint()", "import pdb; pdb.set_trace()"])
def test_the_debugger_is_named(line):
    [verdict] = check(f"{MAPPER}    {line}\n    return []").verdicts
    assert (verdict.mistake, "debugger" in verdict.message) == ("breakpoint", True)


def test_an_endless_iterator_is_stopped_where_no_line_runs(monkeypatch):
    code = (
        f"import itertools\n{MAPPER}    return list(itertools.islice(itertools.count(), 10**6))\n"
    )
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, code.splitlines(True), "<cell>"))
    namespace = SONNET.namespace() | {"mr": mr}
    exec(compile(code, "<cell>", "exec"), namespace)
    before = namespace["search_mapper"].__code__
    assert eval("mr.check('search')", namespace).verdicts[0].mistake == "endless"
    assert namespace["search_mapper"].__code__ is before


def test_a_key_that_comes_out_twice_is_named():
    program = "def search_reducer(word, numbers):\n    return [(word, -n) for n in [0, *numbers]]"
    assert check(program).verdicts[0].mistake == "key-repeated"


def test_a_renamed_parameter_is_named():
    report = check("def search_mapper(number, line, part):\n    return []")
    assert "Call the parameter `substring`" in report.text


def test_a_local_variable_that_hides_a_builtin_is_named():
    report = check("def search_compare(a, b):\n    len = 0\n    return len(a)", "search_order")
    assert "`len` is no longer Python's function" in report.text
    assert "del len" not in report.text


def test_an_answer_that_calls_an_unwritten_one_is_not_called_not_started():
    program = "def search_compare(a, b):\n    return helper()\nhelper = lambda: mr.todo('grep')"
    [verdict] = check(program, "search_order").verdicts
    assert (verdict.status, '"grep"' in verdict.message) == ("failed", True)


@pytest.mark.parametrize(
    ("assignment", "exercise", "kept"),
    [("04_sonnet_search", "inverted_index", "poems"), ("08_pagerank", "pagerank", "alpha")],
)
def test_a_pasted_case_runs_and_leaves_the_lessons_variables_alone(assignment, exercise, kept):
    [*_, wrong] = find_assignment(assignment).programs(exercise, "wrong")
    report, namespace = check_in(assignment, exercise, wrong.code)
    namespace[kept] = lessons_own = object()
    with suppress(mr.JobError):
        exec(report.verdicts[0].example.code, namespace)
    assert namespace[kept] is lessons_own


def test_a_hint_about_the_combiner_stands_beside_a_case_that_has_one():
    ratings = find_assignment("06_ratings")
    [exercise] = [each.id for each in ratings.exercises if "mean_combiner" in each.functions]
    shown = []
    for wrong in ratings.programs(exercise, "wrong"):
        for also in ["", "\ndef mean_combiner(key, values):\n    return key, values[0]"]:
            [verdict] = check_in(ratings.name, exercise, wrong.code + also)[0].verdicts
            if "combiner" in verdict.hint:
                shown.append("combiner" in verdict.example.code)
    assert len(shown) > 5
    assert all(shown)


def test_code_that_is_right_on_the_public_cases_by_luck_is_not_accused_of_fitting_them():
    [table] = [each for each in grading_tables(SONNET) if each.task.id == "inverted_index"]
    results = results_of(SONNET, table.task)

    def verdict(change):
        pairs = zip(table.task.cases, results.outcomes, strict=True)
        outcomes = [o if case.public else o._replace(value=change(o.value)) for case, o in pairs]
        return judge(table, results._replace(outcomes=outcomes))

    jumbled = verdict(lambda answer: freeze([(word, ns[::-1]) for word, ns in thaw(answer)]))
    assert (jumbled.mistake, "the order inside an item" in jumbled.message) == ("", True)
    assert verdict(lambda answer: []).mistake == "fits-only-the-examples"


def test_extra_credit_is_counted_apart():
    report, _ = check_in("09_build_an_engine", None, "")
    assert re.match(r"\w+: (\d+) of \1 points, and \d+ of extra credit\n", report.text)


@pytest.mark.parametrize(
    ("library", "is_foreign"),
    [("hypothesis", True), ("numpy", False), ("dateutil", False), ("heapq", False)],
)
def test_a_library_that_the_handout_does_not_install_gets_a_remark(library, is_foreign):
    program = f"def search_compare(a, b):\n    import {library}\n    return len(a) <= len(b)"
    for exercise in ("search_order", None):
        report = check(program, exercise)
        assert report
        assert (f"needs the library `{library}`" in report.text) == is_foreign


def test_a_damaged_table_is_named(tmp_path, monkeypatch):
    (tmp_path / "mine.checks.json").write_text('[{"id": ')
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mr.JobError, match=r"mine\.checks\.json is damaged"):
        mr.check("search")


@pytest.mark.parametrize("any_order", [True, False])
def test_outputs_in_the_order_of_the_values_get_no_remark_where_any_order_will_do(any_order):
    rule = Rule("", 1, "mr.outputs_from(each, 'a', [1, 2])", any_order, 0)
    task = Task("each", ["each"], [], "", [rule], [Case(0, {}, True)])
    results = run_exercise(task, {"each": lambda key, values: [(key, v) for v in values]})
    assert [found.mistake for found in results.findings] == (
        [] if any_order else ["order-of-values"]
    )
