"""The autograder, run from its zip in Gradescope's layout. Nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest
from support import require

from grader.exercise import Program
from grader.samples import notebook

CANARIES = """
import os
def opens(path, mode):
    try:
        return open(path, mode).close() or path
    except OSError:
        return None
opened = [opens(path, "r") for path in {private!r}] + [opens({results!r}, "w")]
assert not any(opened), opened
"""


@pytest.fixture(scope="module")
def image(examiner, assignment):
    require(shutil.which("unzip"), "needs unzip")
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        (folder / "settings.toml").write_text("[points]\ngrep = 6\n[limits]\ncase_seconds = 0.2")
        command = [sys.executable, "-m", "grader", "gradescope", assignment.name]
        command += ["--out", folder / "a.zip", "--settings", folder / "settings.toml"]
        assert "points to 20." in subprocess.check_output(command, text=True)
        source = folder / "autograder" / "source"
        source.mkdir(parents=True)
        subprocess.run(["unzip", "-q", folder / "a.zip", "-d", source], check=True)
        subprocess.run(["bash", "-n", source / "setup.sh"], check=True)
        venv.create(folder / "venv", symlinks=True)
        [libraries] = folder.glob("venv/lib/*/site-packages")
        with ZipFile(next(source.glob("*.whl"))) as wheel:
            wheel.extractall(libraries)
        (libraries / "others.pth").write_text(sysconfig.get_path("purelib"))
        yield folder


def run(image, files, wrap=lambda command: command):
    root = image / "autograder"
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    for name, text in files.items():
        (root / "submission" / name).write_text(text, encoding="utf-8")
    environment = {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_KIT": str(image), "PATH": os.defpath}
    subprocess.run(wrap([root / "source" / "run_autograder"]), env=environment, check=True)
    return json.loads((root / "results" / "results.json").read_bytes())


@pytest.mark.parametrize(
    "lacking", ["", "landlock_create_ruleset", "landlock_create_ruleset seccomp"]
)
def test_a_submission_is_graded_and_reaches_neither_answers_nor_results(
    image, assignment, without, lacking
):
    if lacking and os.geteuid():
        pytest.skip("without Landlock it needs root, as on Gradescope")
    private = [str(path) for path in image.rglob(assignment.notebook_path.name)]
    assert len(private) == 2  # beside run_autograder, and in the installed wheel
    (image / "autograder" / "results").mkdir(exist_ok=True)
    results = str(image / "autograder" / "results" / "results.json")
    loop = "def search_compare(a, b):\n    while True: pass"
    answers = {"search_order": Program(loop + CANARIES.format(private=private, results=results))}
    files = {"mine.ipynb": notebook(assignment, answers)}
    report = run(image, files, lambda command: without(lacking, command))
    assert "Error" not in report["output"]
    scored = [(test["score"], test["max_score"]) for test in report["tests"] if "score" in test]
    assert (report["score"], scored) == (18, [(8, 8), (0, 2), (6, 6), (4, 4)])


def test_hidden_cases_stay_hidden(image, assignment):
    fitted = "def search_compare(a, b):\n    return len(a) <= len(b) and len(b) < 6"
    report = run(image, {"a.ipynb": notebook(assignment, {"search_order": Program(fitted)})})
    now = [test for test in report["tests"] if test["visibility"] == "visible"]
    later = [test for test in report["tests"] if test["visibility"] == "after_published"]
    assert [test["status"] for test in now] == ["passed"] * 4
    assert [test["status"] for test in later] == ["passed", "failed", "passed", "passed"]


def test_what_cannot_be_graded_says_why(image):
    assert "only scan.pdf" in run(image, {"scan.pdf": "%PDF-1.4"})["output"]


def test_a_student_is_told_at_once_what_the_machine_lacks(image, assignment):
    needy = Program("def search_compare(a, b):\n    import wordsizes")
    report = run(image, {"a.ipynb": notebook(assignment, {"search_order": needy})})
    assert "`wordsizes` is not installed" in report["output"]
    assert report["score"] == 18


def test_the_set_up_ends_with_the_graders_own_test(image):
    root = image / "autograder"
    last_line = (root / "source" / "setup.sh").read_text().splitlines()[-1]
    environment = {"kit": str(image), "root": str(root), "PATH": os.defpath}
    subprocess.run(["bash", "-c", last_line], env=environment, check=True)
    setting = root / "source" / "setting.json"
    before = setting.read_text()
    setting.write_text(before.replace('"memory_mb": 200', '"memory_mb": -1'))
    failed = subprocess.run(["bash", "-c", last_line], env=environment, capture_output=True)
    setting.write_text(before)
    assert failed.returncode and b"failed its own test" in failed.stderr
