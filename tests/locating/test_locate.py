"""The pointer, on exercises that it has never heard of."""

import ast
import json
import linecache
import os
import subprocess
import sys
import textwrap
import tracemalloc
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrlib.tutor.locating import Cases, Pointer, locate, search
from mrlib.tutor.locating.screening import Unsafe

CELLS = count()
TOTAL = {"f([1, 2, 3])": 6, "f([5])": 5, "f([4, -9])": -5, "f([])": 0}
POSITION = {"f(3, [1, 5])": 1, "f(9, [1, 5, 7])": 3, "f(5, [1, 5, 7])": 1, "f(0, [1])": 0}
EVENS = {"f([1, 3, 2])": [2], "f([2, 5, 7, 4])": [2, 4], "f([6, 8])": [6, 8], "f([9])": []}
LARGEST = {"f([3, 9, 2])": 9, "f([-4, -2])": -2, "f([7])": 7, "f([8, 1])": 8}
WORDS = {"f('b a b')": ["a", "b"], "f('to be or to')": ["be", "or", "to"], "f('x')": ["x"]}


@pytest.fixture(autouse=True)
def no_rule_may_fail(monkeypatch):
    monkeypatch.setattr(search, "PASSED_OVER", Unsafe)


def run_cell(source, namespace=None):
    source, filename = textwrap.dedent(source).lstrip("\n"), f"<cell {next(CELLS)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    namespace = {"__name__": "__main__"} if namespace is None else namespace
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def point(code, cases, **options):
    calls, expected = list(cases), list(cases.values())

    def attempt(trial, number):
        answer = eval(calls[number], {"f": trial["f"]})
        return answer == expected[number], answer

    namespace = run_cell(code) if isinstance(code, str) else code
    return locate(namespace, ["f"], Cases(attempt, expected), **options)


def marked(pointer):
    return [place.text[place.start : place.end] for place in pointer.places]


def function(*lines, parameters="xs"):
    return "\n    ".join([f"def f({parameters}):", *lines]) + "\n"


WEIGHTS = {"f([('a', 2), ('b', 5)])": 7, "f([('c', 3)])": 3, "f([('a', 1), ('c', 9)])": 10}
MERGED = {"f([{1: 2}, {1: 3}])": {1: 5}, "f([{1: 2}, {2: 4}])": {1: 2, 2: 4}}
STEPS = {"f([1, 4, 6])": [3, 2], "f([2, 9, 10, 15])": [7, 1, 5], "f([5])": []}

MISTAKES = {
    "subtotals counted": (WEIGHTS, ["return len(xs)"], "len(xs)"),
    "counts overwritten": (
        MERGED,
        ["t = {}", "for x in xs:", "    t.update(x)", "return t"],
        "t.update(x)",
    ),
    "never updated": (
        STEPS,
        ["t, last = [], xs[0]", "for x in xs[1:]:", "    t.append(x - last)", "return t"],
        "for x in xs[1:]:",
    ),
    "= for +=": (TOTAL, ["t = 0", "for x in xs:", "    t = x", "return t"], "t = x"),
    "an operator": (TOTAL, ["t = 0", "for x in xs:", "    t = t * x", "return t"], "t * x"),
    "return in the loop": (
        TOTAL,
        ["t = 0", "for x in xs:", "    t += x", "    return t"],
        "return t",
    ),
    "no return": (TOTAL, ["t = 0", "for x in xs:", "    t += x"], "for x in xs:"),
    "print for return": (TOTAL, ["print(sum(xs))"], "print"),
    "a start in the loop": (
        TOTAL,
        ["for x in xs:", "    t = 0", "    t += x", "return t"],
        "t = 0",
    ),
    "the empty case": (TOTAL, ["return xs[0] + sum(xs[1:])"], "xs"),
    "a misspelt name": (TOTAL, ["total = sum(xs)", "return totl"], "totl"),
    "a loop with no step": (
        TOTAL,
        ["t = i = 0", "while i < len(xs):", "    t += xs[i]", "return t"],
        "i < len(xs)",
    ),
    "a list changed while it is walked": (
        EVENS,
        ["for x in xs:", "    if x % 2:", "        xs.remove(x)", "return xs"],
        "xs",
    ),
    "a starting value": (
        LARGEST,
        ["best = 0", "for x in xs:", "    best = max(best, x)", "return best"],
        "0",
    ),
    "a position for its item": (
        TOTAL,
        ["t = 0", "for i in range(len(xs)):", "    t += i", "return t"],
        "i",
    ),
    "one slip twice": (TOTAL, ["return sum(x for x in ys if ys)"], "ys"),
    "one operator of several": (TOTAL, ["return 0 + sum(xs[:1]) - sum(xs[1:])"], "-"),
    "a total that is never started": (
        TOTAL,
        ["for x in [0, *xs]:", "    t = x", "return t"],
        "t = x",
    ),
    "cut before it is sorted": (LARGEST, ["return sum(sorted(xs[-1:]))"], "sorted(xs[-1:])"),
    "the wrong function": (LARGEST, ["return min(xs)"], "min"),
    "a missing call": (WORDS, ["return sorted(xs.split())"], "sorted(xs.split())"),
    "a set's order": (WORDS, ["return list(set(xs.split()))"], "list"),
    "sort gives None": (WORDS, ["ws = list(set(xs.split()))", "return ws.sort()"], "ws.sort()"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_faulty_part_is_marked(mistake):
    cases, lines, part = MISTAKES[mistake]
    pointer = point(function(*lines), cases)
    assert pointer.mended
    assert marked(pointer)[0] == part


def test_a_second_edit_follows_one_that_wins_more_cases():
    lines = ["for i, y in enumerate(ys):", "    if x < y:", "        return i"]
    pointer = point(function(*lines, parameters="x, ys"), POSITION)
    assert pointer.message.startswith("Two small changes")
    assert marked(pointer) == ["for i, y in enumerate(ys):", "x < y"]


def test_two_names_taken_for_each_other_are_one_mistake_in_one_place():
    code = function("return [a * 2 - b, a * b + a]", parameters="a, b")
    pointer = point(code, {"f(1, 5)": [9, 10], "f(7, 2)": [-3, 16], "f(3, 8)": [13, 32]})
    assert marked(pointer) == ["a"]
    assert not pointer.is_two_edits


def test_a_tie_is_marked_where_it_is_decided():
    lines = ["size = {w: len(w) for w in (a, b)}", "return a if size[a] < size[b] else b"]
    cases = {"f('a', 'bb')": "a", "f('x', 'y')": "x", "f('n', 'm')": "m", "f('zz', 'c')": "c"}
    assert marked(point(function(*lines, parameters="a, b"), cases)) == ["size[a] < size[b]"]


def test_an_order_that_settles_only_ties_is_blamed_on_the_key():
    cases = {"f(['a', 'b', 'cc'])": ["b", "a", "cc"], "f(['xx', 'm', 'z', 'k'])": [*"kzm", "xx"]}
    assert marked(point(function("return sorted(xs, key=len)"), cases)) == ["key=len"]


def test_two_edits_that_undo_each_other_by_luck_are_no_mend():
    lines = ["for x in xs:", "    if x:", "        yield sum(xs)", "        break"]
    code = "def f(xs):\n    return list(g(xs))\n" + function(*lines).replace("f(", "g(", 1)
    pointer = point(code, {"f([1, 1])": [2], "f([1, 0])": [], "f([1, 1, 0])": [], "f([0])": []})
    assert pointer is None or "xs" not in marked(pointer)


def test_each_place_that_mends_is_shown():
    code = function("a, b = xs", "return a - b")
    pointer = point(code, {"f([1, 5])": 4, "f([7, 2])": -5})
    assert "any one" in pointer.message
    assert [place.line for place in pointer.places] == [2, 3]


def test_where_no_edit_helps_the_line_that_raised_is_marked():
    pointer = point(function("n = len(xs)", "return {'é': 1}[xs[n + 7]]"), TOTAL | {"f([2])": 77})
    assert not pointer.mended
    assert (pointer.places[0].line, marked(pointer)) == (3, ["xs[n + 7]"])
    assert "IndexError" in pointer.places[0].advice


def test_right_code_gets_no_pointer():
    assert point(function("return sum(xs)"), TOTAL) is None


def test_a_wrong_value_is_traced_to_where_it_was_worked_out():
    cases = {"f([1])": 977, "f([2, 3])": 31, "f([4])": -58}
    pointer = point(function("total = sum(xs)", "copy = total", "return int(copy)"), cases)
    assert (pointer.mended, marked(pointer)) == (False, ["sum(xs)"])
    assert "`1` in place of `977`" in pointer.places[0].advice


def test_a_value_that_is_equal_by_chance_is_not_taken_for_the_wrong_one():
    cases = {"f([1])": 977, "f([2, 3])": 31, "f([4, 4, 4])": -58}
    code = function("n = len(xs)", "spare = xs.count(0) + len(xs)", "return n")
    assert [(place.line, place.start) for place in point(code, cases).places] == [(2, 8)]


def test_a_wrong_value_that_was_only_handed_on_gets_no_pointer():
    cases = {"f([1])": 977, "f([2, 3])": 31, "f([4])": -58}
    assert point(function("return xs[0]"), cases) is None


def test_the_students_helper_is_edited_and_the_handouts_is_not():
    code = "def add(a, b):\n    return a * b\n" + function(
        "t = 0", "for x in xs:", "    t = add(t, x)", "return t"
    )
    assert point(code, TOTAL).places[0].function == "add"
    pointer = point(code, TOTAL, given=["add"])
    assert pointer is None or {place.function for place in pointer.places} == {"f"}


@pytest.mark.parametrize(
    "code",
    [
        "f = lambda xs: min(xs)",
        "from functools import cache\n@cache\ndef g(xs):\n    return min(xs)\n"
        + function("return g(tuple(xs))"),
        "class Best:\n    def of(self, xs):\n        return min(xs)\n"
        + function("return Best().of(xs)"),
        function("match xs:", "    case [*ys]:", "        return min(ys)", parameters="xs: list"),
        function("def inner():", "    return min(xs)", "print(f'{xs!r:>9}')", "return inner()"),
    ],
)
def test_every_way_to_write_a_function_is_read(code):
    assert marked(point(code, LARGEST)) == ["min"]


def test_a_try_leaves_the_notebook_as_it_was(capfd):
    namespace = run_cell("""
        seen, log, calls = [], {"all": []}, 0
        def f(xs, kept=[]):
            global calls
            calls += 1
            seen.append(xs), log["all"].append(xs), kept.append(xs)
            print("called with", xs)
            return min(xs)
    """)
    before = dict(namespace)
    assert marked(point(namespace, LARGEST)) == ["min"]
    assert namespace == before
    assert (namespace["seen"], namespace["log"], namespace["calls"]) == ([], {"all": []}, 0)
    assert namespace["f"].__defaults__ == ([],)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("", "open('made', 'w').close()"),
        ("import os", "os.mkdir('made')"),
        ("", "import os; os.mkdir('made')"),
        ("from os import mkdir", "mkdir('made')"),
        ("from pathlib import Path; path = Path('made')", "path.touch()"),
        ("from pathlib import Path; touch = [Path('made').touch]", "touch[0]()"),
        ("import numpy as np", "np.savetxt('made', xs)"),
        ("import numpy as np", "np.array(xs).tofile('made')"),
        ("import numpy as np; numbers = np", "n = numbers; n.savetxt('made', xs)"),
        ("def note():\n    open('made', 'w').close()", "note()"),
        ("write = open", "write('made', 'w').close()"),
        ("import io; write = io.open", "write('made', 'w').close()"),
        ("import random", "random.shuffle(xs)"),
    ],
)
def test_code_that_reaches_outside_is_not_run(above, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert point(f"{above}\n" + function(line, "return min(xs)"), LARGEST) is None
    assert list(tmp_path.iterdir()) == []


def test_the_lessons_data_is_not_copied_and_can_still_be_the_mistake():
    code = "sales = list(range(500_000))\n" + function("return sum(sales)")
    assert marked(point(code, TOTAL)) == ["sales"]


@pytest.mark.parametrize(
    "lines",
    [
        ["while True:", "    try:", "        xs.append(1)", "    except:", "        pass"],
        ["n = 3", "while n:", "    n = n * n"],
        ["n = 3", "while n:", "    n **= n"],
        ["n = 3", "while n:", "    n = n << n"],
        ["s = 'ab'", "while s:", "    s += s"],
        ["xs = [1]", "while xs:", "    xs.extend(xs)"],
        ["s = 'ab'", "while s:", "    s = f'{s}{s}'"],
        ["return sum(range(10**12))"],
        ["return len([0] * 10**10)"],
        ["return f(xs) + f(xs)"],
        ["return [x for x in xs if not xs.append(x)]"],
    ],
    ids=lambda lines: lines[-1].strip(),
)
def test_endless_and_swelling_code_is_stopped_by_steps(lines, monkeypatch):
    monkeypatch.setattr(search, "EFFORT_ON_TWO_EDITS", 0)
    tracemalloc.start()
    try:
        point(function(*lines), {"f([1])": 1234, "f([2, 3])": 4321})
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_an_edit_that_passes_only_in_one_order_of_a_set_is_no_mend():
    cases = {"f('ab')": ["b", "a"], "f('xzy')": ["z", "y", "x"]}
    pointer = point(function("return list(set(xs))[1:]"), cases)
    assert pointer is None or pointer.is_two_edits  # to drop the slice is not enough


def test_the_words_are_the_same_whatever_the_hash_seed():
    script = textwrap.dedent(f"""
        import runpy
        tests = runpy.run_path({__file__!r})
        for line in ["return list(set(xs.split()))", "return [*{{*xs.split()}} - {{'q'}}][1:]"]:
            print(tests["point"](tests["function"](line), tests["WORDS"]))
    """)
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1
    assert outputs.pop().count(b"Pointer(") == 2


VALUES = st.recursive(
    st.sampled_from(["xs", "x", "t", "0", "2", "'a'", "[]", "{}", "None", "missing"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} + {})", "({} * {})", "({} < {})", "({} in {})", "({} or {})", "({}, {})"),
                *("xs[{}:{}]", "[{}][{}]", "sorted({}, key=lambda x: {})", "max(*[{}], {})"),
                *("[{} for x in xs if {}]", "({} if {} else t)", "str({}).split({})", "(y := {})"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=3,
)
LINES = st.builds(
    str.format,
    st.sampled_from(["t = {}", "t += {}", "return {}", "yield {}", "xs.append({})", "t == {}"]),
    VALUES,
)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(LINES, VALUES, LINES, LINES)
def test_any_code_gets_a_well_formed_pointer_or_none(first, test, inner, last):
    lines = ["t = x = 0", first, "for x in xs:", f"    if {test}:", f"        {inner}", last]
    code = function(*lines)
    try:
        compile(code, "", "exec")
    except SyntaxError:
        return
    with pytest.MonkeyPatch.context() as patch:
        for name in ("IN_ALL", "ON_TWO_EDITS"):
            patch.setattr(search, f"EFFORT_{name}", 1_000_000)
        pointer = point(code, TOTAL)
    if pointer:
        assert Pointer.from_json(json.loads(json.dumps(pointer))) == pointer
        for place in pointer.places:
            assert place.text == code.splitlines()[place.line - 1]
            assert place.start < place.end


def test_no_edit_brings_in_a_power_or_a_shift(monkeypatch):
    operators = set()
    run = search.Trials.run

    def spy(trials, version, *rest):
        operators.update(type(node) for node in ast.walk(version[0]))
        return run(trials, version, *rest)

    monkeypatch.setattr(search.Trials, "run", spy)
    point(function("t = 1", "t *= len(xs) >> 1", "return t * 2"), {"f([1])": 77, "f([])": 99})
    assert ast.FloorDiv in operators
    assert not operators & {ast.Pow, ast.LShift}


@pytest.mark.parametrize(
    "data",
    [None, ["Full marks!", [["f", 1, "x", 0, 1, ""]]], ["", []], [[], []], {"a": 1}, "ab"],
)
def test_what_is_not_a_pointer_is_refused(data):
    with pytest.raises(ValueError):
        Pointer.from_json(data)
