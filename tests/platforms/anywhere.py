"""What students and instructors do, on whichever system runs this file.

`make test` runs it under Wine, and the GitHub workflow on Ubuntu, macOS and Windows. It needs only
pytest and the installed kit: `pytest tests/platforms/anywhere.py`.
"""

import csv
import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

import mrlib as mr
from grader import samples
from grader.assignment import assignments, find_assignment
from grader.authoring.notebooks import REPEATABLE
from grader.exercise import Program

SONNET, HADOOP = find_assignment("04_sonnet_search"), find_assignment("14_hadoop")
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
MAP = "import sys\nfor line in sys.stdin:\n    for word in line.split(): print(word, 1, sep='\\t')"
REDUCE = """
import collections, sys
for pair in collections.Counter(line.split()[0] for line in sys.stdin).items():
    print(*pair, sep='\\t')
"""
ENDLESS_SEARCH = "def search_mapper(line_number, line, substring):\n    while True:\n        pass"
BACKWARDS = "def search_compare(a, b):\n    return len(a) >= len(b)"
ACCIDENTS = {
    "search_order": "def search_compare(a, b):\n    while True:\n        pass",
    "grep": "def grep_mapper(n, line, pattern):\n    import os\n    os.abort()",
    "inverted_index": """
def index_mapper(n, text):
    hoard = []
    while True:
        hoard.append(b'x' * 2**24)
""",
}
SETTINGS = "[points]\nsearch = 18\n[limits]\nmemory_mb = 100"  # reached long before the time is up
# It needs the module that was handed in, and leaves a read-only file and a process behind.
UNTIDY = """
import os, subprocess, sys
from größe import size

def search_compare(a, b):
    return size(a) <= size(b) + len(untidy)

def make_a_mess():
    with open("locked.txt", "w") as file:
        print("Łódź ♠", file=file)
    os.chmod("locked.txt", 0o444)
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", os.getcwd()])
    return ""

untidy = make_a_mess()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, whose name Windows' usual encoding can't write."""
    (folder := tmp_path / "my course, Łódź").mkdir()
    monkeypatch.chdir(folder)
    return folder


def run(command, **keywords):
    done = subprocess.run(command, input="", capture_output=True, errors="replace", **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def mrgrade(*arguments, **keywords):
    return run([sys.executable, "-m", "grader", *arguments], **keywords)


def in_a_kernel(cells):
    """Gives what each cell shows."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    client = NotebookClient(notebook, allow_errors=True, startup_timeout=300)
    client.execute(env=os.environ | REPEATABLE)
    return ["\n".join(map(as_text, cell.outputs)) for cell in notebook.cells]


def as_text(output):
    if output.output_type == "error" or output.get("name") == "stderr":
        return f"COMPLAINT {output}"
    return output.get("text") or output.data.get("text/plain", "")


@pytest.mark.parametrize("assignment", assignments(), ids=lambda each: each.name)
def test_lesson(assignment, folder):
    shown = "\n".join(in_a_kernel(assignment.solved_cells))
    assert re.findall("COMPLAINT.*", shown) == []
    assert [each.id for each in assignment.exercises if f"{each.id}: passed" not in shown] == []


def test_check_marks_the_line_and_stops_endless_loops(folder):
    cells = {
        "imports": "import mrlib as mr",
        "wrong": "def grep_mapper(n, line, pattern):\n    if re.search(pattern, line):\n"
        "        yield n + 1, line\nimport re",
        "pointed": "mr.check('grep');",
        "endless": f"{ENDLESS_SEARCH}\ndef search_reducer(word, lines):\n    yield word, lines",
        "checked": "mr.check('search');",
        "guarded": "mr.pairs_from(lambda *record: search_mapper(*record, 'a'), 1, 'a')",
        "script": "%%writefile map.py\nwhile True:\n    pass",
        "script checked": "mr.check('map_script');",
    }
    shown = dict(zip(cells, in_a_kernel(cells.values()), strict=True))
    assert "    yield n + 1, line\n              ^" in shown["pointed"]
    for name in ("checked", "guarded", "script checked"):
        assert "stopped" in shown[name]


def test_processes_survive_a_crash_and_a_straggler():
    backend = mr.Processes(2, crash={"map 1"}, delay={"map 2": 600}, backup=True)
    job = (lambda n, word: (word, n), mr.sum_values, list(enumerate("♠é♠\n\x1a" * 6)))
    trace = mr.trace(*job, backend=backend)
    assert trace.output == mr.map_reduce(*job)
    assert {attempt.outcome for attempt in trace.attempts} == {"done", "killed", "cancelled"}


def test_spark_runs_or_says_why_not(capsys):
    if mr.Spark.available():
        job = (lambda n, word: (word, n), mr.sum_values, [(1, "♠"), (2, "♠")])
        assert mr.map_reduce(*job, backend=mr.Spark("local[1]")) == [("♠", 3)]
    else:
        assert ("winutils" if os.name == "nt" else "install") in capsys.readouterr().out


def test_release_gives_students_the_mrstream_of_the_lesson(folder):
    assert "Wrote the handout" in mrgrade("release", folder / "handout", "02_cards")
    [wheel] = folder.glob("handout/*.whl")
    venv.create(own := folder / "handout/.venv")
    libraries = sysconfig.get_path("purelib", "venv", {"base": own})
    ours = [entry for entry in sys.path if entry.endswith("-packages")]
    Path(libraries, "libraries.pth").write_text("\n".join(ours), encoding="locale")
    install = ["-m", "pip", "install", "--no-index", "--no-deps", "--ignore-installed", wheel]
    run([own / SCRIPTS / "python", *install])

    os.chdir("handout/notebooks")
    Path("novel").mkdir()
    Path("novel/été 1.txt").write_bytes("\ufeffŁódź ♠\r\n♠ \x1a ♠\r\n".encode())
    Path("map.py").write_text(MAP, encoding="utf-8")
    Path("reduce.py").write_text(REDUCE, encoding="utf-8")
    [flags] = re.findall("(?m)^mrstream( .*)", "\n".join(cell.source for cell in HADOOP.solved))
    command = str(Path("..", ".venv", SCRIPTS, "mrstream"))
    assert f"`{command}`" in Path("../README.md").read_text(encoding="utf-8")
    run(command + flags, shell=True)
    lines = b"".join(part.read_bytes() for part in Path("counts2").glob("part-*")).decode()
    assert sorted(lines.split("\n")) == ["", "\x1a\t1", "Łódź\t1", "♠\t3"]


def test_streaming_stops_an_endless_script_and_leaves_nothing(folder):
    Path("my map.py").write_text("while True:\n    pass", encoding="utf-8")
    with pytest.raises(mr.JobError, match="was stopped"):
        mr.streaming("my map.py", lines=["a"], output="out", timeout=0.5)
    assert os.listdir() == ["my map.py"]  # noqa: PTH208


def notebook(**answers):
    return samples.notebook(SONNET, {id: Program(code) for id, code in answers.items()}).encode()


def table(name):
    with Path("the results", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_grading_and_regrading(folder):
    Path("the class").mkdir()
    Path("temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(folder / "temporary")}

    def grade(*more):
        arguments = [SONNET.name, "the class", "--out", "the results", "--no-sandbox", *more]
        mrgrade("grade", *arguments, env=environment)
        return {(row["student"], row["status"], row["total"]) for row in table("grades.csv")}

    Path("the class/李 雷.ipynb").write_bytes(notebook(search_order=BACKWARDS))
    Path("settings.toml").write_text(SETTINGS, "utf-8-sig", newline="\r\n")
    assert grade("--settings", "settings.toml") == {("李 雷", "graded", "25")}

    with ZipFile("the class/Zoë Łoś.zip", "w") as archive:
        archive.writestr("answers.ipynb", notebook(search_order=UNTIDY))
        archive.writestr("größe.py", "size = len")
        for refused_by_windows in ("aux.txt", "con", "what?.txt", "deep/" * 60 + "down.txt"):
            archive.writestr(refused_by_windows, "unused")
    Path("the class/李 雷.ipynb").write_bytes(notebook(**ACCIDENTS))
    assert grade() == {("Zoë Łoś", "graded", "27"), ("李 雷", "graded", "18")}
    mistakes = [row["mistake"] for row in table("scores.csv") if row["mistake"]]
    assert mistakes == ["endless", "crashes", "out-of-memory"]
    commands = [" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])]
    assert [command for command in commands if str(folder / "temporary") in command] == []
    assert list(Path("temporary").iterdir()) == []
