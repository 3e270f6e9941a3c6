"""What a student sees in a real kernel, running cells in the order that students do."""

import re

import pytest
from jupyter_client.manager import start_new_kernel

START = """
from functools import partial
import mrlib as mr
sonnet = mr.datasets.sonnet()
"""
STUBS = """
def search_mapper(line_number, line, substring):
    mr.todo("search")

def search_reducer(word, line_numbers):
    mr.todo("search")
"""
SOLVED = """
def search_mapper(line_number, line, substring):
    for word in line.split():
        word = word.strip(",;.:")
        if substring in word:
            yield word, line_number

def search_reducer(word, line_numbers):
    yield word, sorted(line_numbers)
"""
USE = """find_is = partial(search_mapper, substring="is")
search = mr.map_reduce(find_is, search_reducer, sonnet)
lengths = [len(total) for total in search]
"""
ENDLESS = "def search_mapper(line_number, line, substring):\n    while True:\n        "
CHECK = "mr.check('search');"
NEEDS = 'This needs the exercise "search". Finish it, then run the cells from there to here.\n'
RESET = """
import mrlib.tutor.lesson
mrlib.tutor.lesson.history.__init__()
mrlib.limit_loops()
%reset -f
"""


class Notebook:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, source, cell=None, interrupt_on=None):
        """All that the cell shows, as text. `cell` is its id, as JupyterLab sends it."""
        content = {"code": source, "silent": False, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell})
        self.client.shell_channel.send(request)
        shown = ""
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if content.get("execution_state") == "idle":
                break
            shown += content.get("text", "") + content.get("data", {}).get("text/plain", "")
            shown += re.sub(r"\x1b\[[\d;]*m", "", "\n".join(content.get("traceback", [])))
            if interrupt_on and interrupt_on in content.get("text", ""):
                self.manager.interrupt_kernel()
        while (reply := self.client.get_shell_msg(timeout=120))["msg_type"] != "execute_reply":
            pass
        self.status = reply["content"]["status"]
        return shown


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    manager, client = start_new_kernel(cwd=str(tmp_path_factory.mktemp("lesson")))
    yield Notebook(manager, client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def lesson(kernel):
    """Just after Run All on the blank notebook."""
    assert kernel.run(RESET) + kernel.run(START) + kernel.run(STUBS, "answer") == ""
    assert (kernel.run(USE, "use"), kernel.status) == (NEEDS, "ok")
    assert (kernel.run("search"), kernel.status) == (NEEDS, "ok")
    return kernel


def test_nobody_is_told_to_finish_an_exercise_that_has_passed(lesson):
    lesson.run(SOLVED, "answer")
    assert lesson.run(CHECK) == "search: passed, 8 of 8 points"
    for source in ["search", "mr.map_reduce(find_is, search_reducer, sonnet)"]:
        said = lesson.run(source)
        assert "Finish" not in said
        assert 'before you wrote the exercise "search". Run the cells from there' in said
    assert lesson.run(USE, "use") == ""
    assert "('his', [" in lesson.run("search")


@pytest.mark.parametrize(
    "source",
    [
        "total",  # only a comprehension of the waiting cell has this name
        "def search_compare(a, b):\n    return lengths\n\nsearch_compare(1, 2)",
    ],
)
def test_a_real_name_error_is_not_hidden(lesson, source):
    assert "NameError" in lesson.run(source)
    assert lesson.status == "error"


def test_a_cell_that_now_fails_for_a_reason_of_its_own_no_longer_waits(lesson):
    lesson.run(SOLVED.replace("line.split()", "line.splat()"), "answer")
    assert "splat" in lesson.run(USE, "use")
    assert "NameError" in lesson.run("search")


@pytest.mark.parametrize("cell", ["answer", None], ids=["with cell ids", "without"])
@pytest.mark.parametrize(
    ("source", "said"),
    [
        (SOLVED.replace("search_mapper", "serch_mapper"), "defined `serch_mapper`, but"),
        (SOLVED.replace("substring):", "substring)"), "has a syntax error"),
        ("words = undefined\n" + SOLVED, "stopped with an error (NameError)"),
    ],
    ids=["misspelt", "syntax", "error"],
)
def test_an_edit_that_never_took_hold_is_not_called_not_started(lesson, cell, source, said):
    lesson.run(source, cell)
    shown = lesson.run(CHECK)
    assert said in shown
    assert "not started" not in shown + lesson.run("mr.check();").splitlines()[1]
    assert "search: passed" in lesson.run(SOLVED + CHECK, cell)


def test_the_code_before_a_broken_edit_does_not_pass_in_its_place(lesson):
    lesson.run(SOLVED, "answer")
    lesson.run(SOLVED.replace("search_mapper", "mapper"), "answer")
    assert "The cell that defined `search_mapper` no longer does" in lesson.run(CHECK)


def test_an_answer_can_move_to_a_file(lesson):
    lesson.run("%%writefile mine.py\n" + SOLVED)
    lesson.run("%run mine.py", "answer")
    assert "search: passed" in lesson.run(CHECK)


def test_a_stale_result_does_not_stand_under_a_passed_check(lesson):
    lesson.run(SOLVED.replace('word.strip(",;.:")', "word"), "answer")
    lesson.run(USE, "use")
    lesson.run(SOLVED, "answer")
    assert "earlier code. Run it again. It starts:\n`find_is = partial(" in lesson.run(CHECK)
    assert "`search`, which was made before your last change" in lesson.run("search", "show")
    assert "made before" not in lesson.run(USE, "use") + lesson.run("search", "show")
    lesson.run("# The same code.\n" + SOLVED, "answer")
    assert lesson.run(CHECK) == "search: passed, 8 of 8 points"


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ("yield line, 1", "mr.trace(partial(search_mapper, substring=''), max, sonnet)"),
        ("print(line)", "mr.map_reduce(lambda *r: search_mapper(*r, ''), max, sonnet)"),
        ("try: print(line)\n        except: pass", "mr.pairs_from(search_mapper, 1, 'a', 'b')"),
    ],
)
def test_an_endless_exercise_is_stopped(lesson, body, call):
    lesson.run(ENDLESS + body, "answer")
    shown = lesson.run(call)
    assert "It was stopped" in shown
    assert "while True:" in shown
    assert "mr.limit_loops(False)" in shown
    assert shown.count("\n") < 10_000


def test_only_exercises_are_limited_and_the_limit_can_be_lifted(lesson):
    long = "(a, b):\n    for n in range(3000):\n        print('counting', n)\n    return a, b\n"
    lesson.run(f"def mine{long}\ndef search_reducer{long}")
    assert lesson.run("mr.outputs_from(mine, 1, [2])").endswith("[(1, [2])]")
    assert lesson.run("search_reducer(1, 2)").endswith("(1, 2)")
    assert lesson.run("len(mr.outputs_from(search_reducer, 1, [2] * 3000))").endswith("2999\n1")
    assert "It was stopped" in lesson.run("mr.outputs_from(search_reducer, 1, [2])")
    lesson.run("mr.limit_loops(False)")
    assert lesson.run("mr.outputs_from(search_reducer, 1, [2])").endswith("[(1, [2])]")


def test_an_interrupt_shows_the_students_frames_alone(lesson):
    lesson.run("def mine(n, line):\n    print('under way', flush=True)\n    while n: yield n, 1")
    shown = lesson.run("mr.trace(mine, max, sonnet)", interrupt_on="under way")
    assert "KeyboardInterrupt" in shown
    assert "mr.trace(mine, max, sonnet)" in shown
    assert "mrlib/" not in shown


def test_an_error_inside_the_kit_shows_no_frame_of_ours(lesson):
    shown = lesson.run("mr.datasets.read_links('nowhere.txt')")
    assert "nowhere.txt" in shown
    assert "mrlib/" not in shown
    assert lesson.status == "error"


def test_a_shadowed_builtin_is_named_and_the_advice_works(lesson):
    lesson.run("len = 3\ndef search_compare(a, b):\n    return len(a) <= len(b)")
    assert "run `del len`" in lesson.run("mr.check('search_order');")
    assert "run `del len`" in lesson.run("len('abc')")
    lesson.run("del len")
    assert "passed" in lesson.run("mr.check('search_order');")


def test_the_name_of_an_exercise_without_its_quotes(lesson):
    lesson.run(SOLVED, "answer")
    lesson.run("search = mr.trace(partial(search_mapper, substring='is'), search_reducer, sonnet)")
    assert 'in quotes. Did you mean `mr.check("search")`?' in lesson.run("mr.check(search)")


def test_a_library_that_went_into_a_constant_is_noticed(lesson):
    lesson.run("import hypothesis\nMARKS = ',;.:' + hypothesis.__name__[:0]\n")
    lesson.run(SOLVED.replace('",;.:"', "MARKS"), "answer")
    assert "needs the library `hypothesis`" in lesson.run(CHECK)


@pytest.mark.parametrize(
    "cell",
    [
        "def search_compare(a, b):\n    while a: print(a)\n"
        "mr.map_reduce(max, max, [(('a', 1),) * 2, (('b', 1),) * 2], "
        "sort_key=mr.compare_to_key(search_compare))",
        "def spin():\n    while True: pass\ndef grep_mapper(n, line): yield spin()\n"
        "mr.map_reduce(grep_mapper, max, sonnet, backend=mr.Processes(2))",
        "class grep_mapper:\n    def map(self, *words):\n        words = list(words)\n"
        "        for word in words: words.append(word)\nmr.audit(grep_mapper, None, sonnet)",
        "def mine(n, line):\n    while True: pass\n"
        "def search_reducer(lines): return mr.map_reduce(mine, None, lines)\n"
        "search_reducer(sonnet)",
    ],
    ids=["comparison", "helper in a worker", "class", "job that an answer starts"],
)
def test_the_limit_follows_an_answer_wherever_mrlib_calls_it(lesson, cell):
    assert "It was stopped" in lesson.run(cell)


@pytest.mark.parametrize(
    "answer",
    [
        "def grep_mapper(n, line): return [(line, i) for i in itertools.count()]",
        "def grep_mapper(n, line): yield n, sum(1 for w in line for i in itertools.count())",
        "def grep_mapper(n, line): return ((w, 1) for w in cycle(line))",
        "def grep_mapper(n, line): yield n, len({print(i): i for i in iter(int, 1)})",
        "def grep_mapper(n, line):\n    ws = [line]\n    return [ws.append(w) for w in ws]",
        "def grep_mapper(n, line): return list(zip(cycle(line), itertools.repeat(1)))",
        "def grep_mapper(n, line): yield from itertools.repeat((n, line))",
        "grep_mapper = lambda n, line: [(w, 1) for w in cycle(line)]",
        "def mine(n, line):\n    while True: pass\ngrep_mapper = mine",
        "@cache\ndef spin(line):\n    while line: pass\ndef grep_mapper(n, line): spin(line)",
        "class Base:\n    @property\n    def all(self): return [c for c in cycle('ab')]\n"
        "class grep_mapper(Base):\n    def map(self, n, line): yield n, self.all",
    ],
)
def test_every_way_to_loop_for_ever_is_stopped(lesson, answer):
    lesson.run("import itertools\nfrom functools import cache\nfrom itertools import cycle")
    lesson.run(answer)
    shown = lesson.run("mr.map_reduce(grep_mapper, None, sonnet)")
    assert "It was stopped" in shown
    assert "mrlib/" not in shown


def test_counting_turns_changes_no_answer(lesson):
    lesson.run(
        "def count(words): return len(words)\n"
        "first, grep_mapper = lambda xs: [x for x in xs], lambda n, xs: [(n, x) for x in xs]\n"
        "def search_reducer(key, values):\n"
        "    rest = iter(values)\n"
        "    head = next(x for x in rest)\n"
        "    yield head, next(rest), max(count([x for x in values]), 0)"
    )
    job = "mr.map_reduce(grep_mapper, search_reducer, [(1, list(range(600_000)))])"
    assert lesson.run(job) == "[(0, 1, 600000)]"


def test_a_stub_that_is_a_value_waits_until_it_is_edited_away(lesson):
    lesson.run("search_compare = mr.todo('search_order')", "value")
    assert "not started" in lesson.run("mr.check('search_order');")
    assert "This needs the exercise" in lesson.run("search_compare")
    lesson.run("mine = 3", "value")
    assert "missing" in lesson.run("mr.check('search_order');")
    assert "NameError" in lesson.run("search_compare")
