"""The autograder, run from its zip in Gradescope's layout. Nothing is downloaded."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import venv
from contextlib import suppress
from pathlib import Path
from time import sleep
from zipfile import ZipFile

import psutil
import pytest
from sandbox.kernels import under_gvisor, without
from support import require

from grader.exercise import Program
from grader.samples import notebook

SETTINGS = "libraries = ['nltk>=3']\n[points]\ngrep = 6\n[limits]\ncase_seconds = 1"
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
        (folder / "settings.toml").write_text(SETTINGS)
        command = [sys.executable, "-m", "grader", "gradescope", assignment.name]
        command += ["--out", folder / "a.zip", "--settings", folder / "settings.toml"]
        assert "points to 20." in subprocess.check_output(command, text=True)
        source = folder / "autograder" / "source"
        source.mkdir(parents=True)
        subprocess.run(["unzip", "-q", folder / "a.zip", "-d", source], check=True)
        assert (source / "libraries.txt").read_text() == "nltk>=3\n"
        subprocess.run(["bash", "-n", source / "setup.sh"], check=True)
        venv.create(folder / "venv", symlinks=True)
        [libraries] = folder.glob("venv/lib/*/site-packages")
        with ZipFile(next(source.glob("*.whl"))) as wheel:
            wheel.extractall(libraries)
        (libraries / "others.pth").write_text(sysconfig.get_path("purelib"))
        yield folder


def start(image, files, kernel=list):
    root = image / "autograder"
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
    (root / "submission").mkdir()
    for name, text in files.items():
        (root / "submission" / name).write_text(text, encoding="utf-8")
    environment = {"AUTOGRADER_ROOT": str(root), "AUTOGRADER_KIT": str(image), "PATH": os.defpath}
    command = kernel([root / "source" / "run_autograder"])
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, process_group=0)


def results_of(image, process, status=0):
    printed = process.communicate()[0]
    assert process.returncode == status
    return json.loads(printed or (image / "autograder/results/results.json").read_bytes())


def run(image, files, kernel=list):
    return results_of(image, start(image, files, kernel))


def assert_not_graded(report):
    assert report["output"].startswith("NOT GRADED") and "is not a grade" in report["output"]
    assert (report["score"], report["stdout_visibility"]) == (0, "hidden")
    assert "tweet" not in json.dumps(report)


def gvisor(command):
    root = command[0].parents[1]
    and_print = ["sh", "-c", '"$0" && cat "$1"', *command, root / "results/results.json"]
    return under_gvisor(and_print, f"{root}-state")


def lacking(calls):
    def wrap(command):
        require(not os.geteuid(), "without Landlock it needs root, as on Gradescope")
        return without(calls, command)

    return wrap


@pytest.mark.parametrize(
    "kernel",
    [
        list,
        lacking("landlock_create_ruleset"),
        lacking("landlock_create_ruleset seccomp"),
        gvisor,
    ],
    ids=["whole", "no Landlock", "nor seccomp", "gVisor"],
)
def test_a_submission_is_graded_and_reaches_neither_answers_nor_results(image, assignment, kernel):
    private = [str(path) for path in image.rglob(assignment.notebook_path.name)]
    assert len(private) == 2  # beside run_autograder, and in the installed wheel
    results = str(image / "autograder" / "results" / "results.json")
    loop = "def search_compare(a, b):\n    while True: pass"
    answers = {"search_order": Program(loop + CANARIES.format(private=private, results=results))}
    files = {"mine.ipynb": notebook(assignment, answers)}
    report = run(image, files, kernel)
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


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("venv/lib/*/*/others.pth", ""),
        ("autograder/source/setting.json", "{"),
        ("autograder/source/*/exercises.py", "raise SystemExit"),
        ("venv/lib/*/*/grader/submissions/code.py", "raise ValueError('tweet')"),
        (
            "venv/lib/*/*/mrlib/tutor/running.py",
            "{}\nimport os\nif 'MRLIB_OFFLINE' in os.environ: run_exercise = lambda *_: [[], []]",
        ),
    ],
    ids=["libraries", "settings", "assignment", "grader", "students' processes"],
)
def test_a_broken_kit_is_not_the_students_zero(image, assignment, pattern, damage):
    [path] = image.glob(pattern)
    whole = path.read_text(encoding="utf-8")
    path.write_text(damage.replace("{}", whole), encoding="utf-8")
    try:
        assert_not_graded(run(image, {"a.ipynb": notebook(assignment, {})}))
    finally:
        path.write_text(whole, encoding="utf-8")


def test_a_fault_that_the_work_causes_shows_nothing_of_it(image, assignment):
    meddling = Program(
        "import builtins\ndef callable(_): raise OSError('tweet')\nbuiltins.callable = callable"
    )
    assert_not_graded(run(image, {"a.ipynb": notebook(assignment, {"search_order": meddling})}))


@pytest.mark.parametrize("is_timeout", [False, True])
def test_a_kill_or_a_timeout_leaves_results(image, assignment, is_timeout):
    slow = Program("import subprocess\nfor _ in range(99): subprocess.run(['sleep', '9'])")
    process = start(image, {"a.ipynb": notebook(assignment, {"search_order": slow})})
    while not any(map(_is_sleep, family := psutil.Process(process.pid).children(recursive=True))):
        assert process.poll() is None
        sleep(0.05)
    if is_timeout:
        os.killpg(process.pid, signal.SIGKILL)
    else:
        family[0].kill()
    assert_not_graded(results_of(image, process, -9 if is_timeout else 0))


def _is_sleep(process):
    with suppress(psutil.NoSuchProcess):
        return process.name() == "sleep"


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
