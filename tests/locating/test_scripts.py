"""Pointers into Streaming scripts, whose tries run in this process."""

import linecache
import subprocess
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mrlib as mr
from mrlib.tutor import checking
from mrlib.tutor.locating import Cases, pointers, search
from mrlib.tutor.locating.program import Program
from mrlib.tutor.locating.screening import Unsafe
from mrlib.tutor.locating.trials import Trials
from mrlib.tutor.table import stored_tables

MAPPER = """\
import sys
for line in sys.stdin:
    for word in line.lower().split():
        word = word.rstrip(",;.:!?")
        if word:
            print(word, 1, sep="\\t")
"""
REDUCER = """\
from sys import stdin, stdout
key, total = None, 0
def flush():
    global total
    if key is not None:
        stdout.write(f"{key}\\t{total}\\n")
    total = 0
def main():
    global key, total
    for line in stdin:
        word, count = line.split("\\t")
        if word != key:
            flush()
            key = word
        total += int(count)
    flush()
if __name__ == "__main__":
    main()
"""
BY_WORD = """\
def by_word(lines, reducer):
    D = {
        "stream.num.map.output.key.fields": 2,
        "mapreduce.partition.keypartitioner.options": "-k2,2",
        "mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator",
        "mapreduce.partition.keycomparator.options": "-k2,2 -k1,1n",
    }
    by = "KeyFieldBasedPartitioner"
    return mr.streaming("cat", reducer, lines=lines, numReduceTasks=3, partitioner=by, D=D)
"""


@pytest.fixture(autouse=True)
def empty_folder_and_no_hints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    course = {name: [t._replace(known=[]) for t in ts] for name, ts in stored_tables().items()}
    monkeypatch.setattr(checking, "stored_tables", lambda: course)


def pointer_for(exercise, code, script="", **names):
    namespace = {"mr": mr, **names}
    if script:
        Path(script).write_text(code)
    else:
        linecache.cache["<answer>"] = (len(code), None, code.splitlines(True), "<answer>")
        exec(compile(code, "<answer>", "exec"), namespace)
    [verdict] = eval(f"mr.check({exercise!r})", namespace).verdicts
    assert verdict.status in ("failed", "partial")
    return verdict.pointer


def marks(pointer):
    return [(each.function, each.line, each.text[each.start : each.end]) for each in pointer.places]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "part"),
    [
        (', sep="\\t"', "", 6, "print(word, 1)"),
        ("word = word.rstrip", "word.rstrip", 4, 'word.rstrip(",;.:!?")'),
        (":!?", ":", 4, '",;.:"'),
    ],
)
def test_a_slip_in_a_mapper_is_marked_on_its_line_in_the_file(right, wrong, line, part):
    pointer = pointer_for("map_script", MAPPER.replace(right, wrong), "map.py")
    assert (pointer.message, marks(pointer)) == (pointers.ONE_PLACE, [("map.py", line, part)])


def test_a_scripts_functions_share_its_globals():
    pointer = pointer_for("reduce_script", REDUCER.replace("+= int", "= int"), "reduce.py")
    assert pointer.mended
    assert ("reduce.py", 15, "total = int(count)") in marks(pointer)


def test_a_script_does_not_see_the_notebooks_names():
    code = MAPPER.replace("import sys", "import re").replace(":\n", ":  # née\n")
    pointer = pointer_for("map_script", code, "map.py", sys=__import__("sys"))
    assert (pointer.message, marks(pointer)) == (pointers.RAISED, [("map.py", 2, "sys")])


def test_a_jobs_settings_are_searched():
    pointer = pointer_for("key_fields", BY_WORD.replace("-k1,1n", "-k1,1"))
    assert (pointer.mended, marks(pointer)) == (True, [("by_word", 6, '"-k2,2 -k1,1"')])


@pytest.mark.filterwarnings("ignore:As on Hadoop")
def test_an_option_that_does_nothing_is_marked_with_its_warning():
    pointer = pointer_for("key_fields", BY_WORD.replace(" partitioner=by,", ""))
    assert (pointer.message, pointer.places[0].line) == (pointers.WARNED, 9)
    assert "does nothing without -partitioner" in pointer.places[0].advice


def test_the_search_starts_no_process_and_leaves_no_file(monkeypatch, capfd):
    point, started = checking.point, []

    def watched(*arguments):
        monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a))
        return point(*arguments)

    monkeypatch.setattr(checking, "point", watched)
    assert pointer_for("map_script", MAPPER.replace(".lower()", ""), "map.py").mended
    assert (started, list(Path().iterdir())) == ([], [Path("map.py")])
    assert "\t1" not in capfd.readouterr().out


@pytest.mark.parametrize("line", ["open('made', 'a').write('.')", "import os; os.mkdir('made')"])
def test_a_script_that_reaches_outside_is_not_searched(line):
    code = f"try:\n    {line}\nexcept OSError:\n    pass\n{MAPPER.replace('.lower()', '')}"
    assert pointer_for("map_script", code, "map.py") is None


@pytest.mark.parametrize("line", ["max = max(1, 2)", "from re import *", "global seen"])
def test_what_only_a_module_may_do_is_not_taken_for_an_error(line, monkeypatch):
    monkeypatch.setattr(search, "PASSED_OVER", Unsafe)
    code = f"{line}\n{MAPPER.replace('.lower()', '')}"
    assert pointer_for("map_script", code, "map.py") is None


@pytest.mark.parametrize("change", [('"cat"', '"sort"'), ("D=D", "D=D, files=['a']")])
def test_a_job_that_needs_a_program_or_a_file_is_not_searched(change):
    Path("a").touch()
    assert pointer_for("key_fields", BY_WORD.replace("-k1,1n", "-k1,1").replace(*change)) is None


def test_an_endless_script_is_stopped_by_steps():
    code = textwrap.dedent("""\
        import sys
        line = sys.stdin.readline()
        while line:
            print(line.split(), 1)
    """)
    assert marks(pointer_for("map_script", code, "map.py")) == [("map.py", 3, "while line:")]


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.text("abé ,\t\r\x0c", max_size=12), max_size=5),
    st.integers(0, 3),
    st.sampled_from([None, "python reduce.py"]),
)
def test_a_try_gives_what_the_real_job_does(lines, reducers, combiner):
    counting = "    print('reporter:counter:lines,' + os.environ['NAME'] + ',1', file=sys.stderr)\n"
    Path("map.py").write_text(f"import os\n{MAPPER}{counting}")
    Path("reduce.py").write_text(REDUCER)

    def job(*_):
        options = {"combiner": combiner, "numReduceTasks": reducers, "cmdenv": {"NAME": "read"}}
        with mr.measure() as costs:
            run = mr.streaming("map.py", "reduce.py", lines=lines, **options)
        return True, (run.parts, run.counters, list(costs))

    trials = Trials(Program({}, [], (), ["map.py"]), Cases(job, [None]))
    [tried] = trials.run(trials.original, [0])
    assert tried.answer == job()[1]
