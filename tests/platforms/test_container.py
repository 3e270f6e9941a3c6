"""Grading where the system can't confine. The engine is a stand-in, and what it runs is real.

With MRLIB_TEST_ENGINE=docker or podman, `test_a_real_engine` uses that one. No other test does.
"""

import json
import os
import pickle
import shlex
import shutil
import signal
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from time import sleep
from zipfile import ZipFile

import psutil
import pytest
from sandbox.kernels import with_listener_taken, without
from support import require

from grader import samples
from grader.assignment import find_assignment
from grader.container.messages import from_container
from grader.exercise import Program

SONNET = find_assignment("04_sonnet_search")
ENGINE = Path(__file__).with_name("stand_in_engine.py")
ODD = "Week 4, Zoë's: 課題"
AS_ON_A_MAC = """
import os, shutil
from grader import cli, grading
def refuse(*_):
    raise grading.CannotConfine("it is not Linux")
grading.Examiner, which = refuse, shutil.which
shutil.which = lambda name: which(name) if name == os.environ["ONLY_ENGINE"] else None
cli.main()
"""
SHARING = """
import os, time
if not os.path.exists("done"):
    open("done", "w").close()
    shared = b"x" * 120 * 2**20
    for _ in range(3):
        if not os.fork():
            os._exit(time.sleep(0.5) or 0)
    time.sleep(0.5)
"""
ANSWERS = {
    "needs a module": "import wordsizes",
    "needs the network": "import socket; socket.socket()",
    "needs a pool": "import multiprocessing; multiprocessing.Pool(1)",
    "writes in tmp": "open('/tmp/mrlib-tests-never-written', 'x')",
    "sleeps": "import time; time.sleep(600)",
    "hoards": "hoard = [b'x' * 2**20 for _ in range(1500)]",
    "shares its memory": SHARING,
    "crashes": "import ctypes; ctypes.string_at(0)",
    "gives odd things": "return {'\\x10\\x11\\ud800', 2.5, (1, None), len}",
    "starts a Python": "import os, sys; assert os.path.exists('done') or not "
    "os.system(f'touch done; {sys.executable} -c \"import mrlib\"')",
    "reads its file": "assert open('Zoë.bin', 'rb').read() == bytes(range(256)) * 10**4",
}


class Machine:
    """Its PATH can't lead to a real engine."""

    def __init__(self, home):
        self.home = home
        self.environment = os.environ | {"PATH": str(home / "bin"), "STAND_IN": str(home)}

    def set_up(self, *engines, **state):
        shutil.rmtree(self.home / "bin", ignore_errors=True)
        (self.home / "bin").mkdir()
        (self.home / "state.json").write_text(json.dumps(state))
        (self.home / "calls").write_text("")
        for name in engines:
            command = shlex.join([sys.executable, str(ENGINE), name])
            script = f'#!/bin/sh\nPATH={shlex.quote(os.defpath)} exec {command} "$@"\n'
            (self.home / "bin" / name).write_text(script)
            (self.home / "bin" / name).chmod(0o755)

    def start(self, folder, *arguments, kernel=None):
        command = [sys.executable, "-m", "grader", *map(str, arguments)]
        command = kernel(command) if kernel else without("landlock_create_ruleset", command)
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            command, cwd=folder, env=self.environment, text=True, start_new_session=True, **pipes
        )

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        said = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, *said)

    def grade(self, folder, *arguments, assignment=SONNET.name, **options):
        return self.run(folder, "grade", assignment, ODD, "--out", "out", *arguments, **options)

    @property
    def calls(self):
        return (self.home / "calls").read_text().splitlines()

    @property
    def containers(self):
        return list(self.home.glob("containers/*"))


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    require(sys.platform == "linux", "needs Linux")
    return Machine(tmp_path_factory.mktemp("engine"))


@pytest.fixture
def machine(bare):
    require(shutil.which("bwrap") and not os.geteuid(), "needs bubblewrap, and root")
    bare.set_up("docker")
    yield bare
    assert bare.containers == []


@pytest.fixture(params=["no Landlock", "gVisor"])
def each_kernel(request, machine):
    if request.param == "gVisor":
        require(shutil.which("runsc"), "needs runsc")
        machine.set_up("podman", gvisor=True)
    return machine


def hand_in(folder, **answers):
    for student, code in answers.items():
        body = "".join(f"    {line}\n" for line in code.splitlines())
        program = Program(f"def search_compare(a, b):\n{body}    return len(a) <= len(b)")
        (folder / ODD / student).mkdir(parents=True)
        notebook = samples.notebook(SONNET, {"search_order": program})
        (folder / ODD / student / "a.ipynb").write_text(notebook, encoding="utf-8")


def results(folder):
    files = [path for path in (folder / "out").rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def on_linux(bare, tmp_path_factory):
    """A class's folder, and what Landlock and seccomp make of it."""
    folder = tmp_path_factory.mktemp("class")
    samples.write_class(folder / ODD, SONNET, 6)
    samples.write_oddities(folder / ODD, SONNET)
    hand_in(folder, **ANSWERS)
    (folder / ODD / "reads its file" / "Zoë.bin").write_bytes(bytes(range(256)) * 10**4)
    limits = "memory_mb = 200\ncase_seconds = 6\nscratch_seconds = 20"  # gVisor is slow
    (folder / f"{ODD}.toml").write_text(f"[limits]\n{limits}")
    bare.set_up("docker")
    run = bare.grade(folder, "--settings", f"{ODD}.toml", kernel=list)
    assert (run.returncode, bare.calls) == (0, []), run.stderr
    scores = (folder / "out" / "scores.csv").read_text(encoding="utf-8")
    for student in ("shares its memory", "starts a Python", "reads its file"):
        assert f"{student},search_order,2,2," in scores
    return folder, run.stdout, results(folder)


def assert_as_on_linux(on_linux, grade):
    folder, said, files = on_linux
    shutil.rmtree(folder / "out", ignore_errors=True)
    run = grade(folder, "--settings", f"{ODD}.toml")
    assert run.returncode == 0, run.stderr
    remedy = 'list it in the settings file, as in libraries = ["nltk"]'
    assert run.stdout == said.replace("install it beside the grader", remedy) != said
    found = results(folder)
    assert found["out/scores.csv"].decode() == files["out/scores.csv"].decode()
    assert found.keys() == files.keys()
    with_the_remedy = {"out/report.html", "out/.mrgrade/written.json"}
    assert {name for name in files if found[name] != files[name]} <= with_the_remedy


def test_the_results_are_those_of_linux(on_linux, each_kernel):
    assert_as_on_linux(on_linux, each_kernel.grade)


@pytest.mark.skipif(not os.environ.get("MRLIB_TEST_ENGINE"), reason="MRLIB_TEST_ENGINE is not set")
def test_a_real_engine(on_linux, tmp_path):
    def grade(folder, *arguments):
        command = [sys.executable, "-c", AS_ON_A_MAC, "grade", SONNET.name, ODD, "--out", "out"]
        environment = os.environ | {"ONLY_ENGINE": os.environ["MRLIB_TEST_ENGINE"]}
        return subprocess.run(
            [*command, *arguments], cwd=folder, env=environment, capture_output=True, text=True
        )

    assert_as_on_linux(on_linux, grade)
    hand_in(tmp_path, ann="pass")
    again = grade(tmp_path)
    assert again.returncode == 0 and "Building" not in again.stderr


NEIGHBOUR = """
import contextlib, glob, os, subprocess, time
if not os.path.exists("mine"):
    open("mine", "w").close()
    subprocess.run(["chmod", "-R", "a+rwx", "."])
    def flags():  # each of the two starts a `sleep` when it is ready, and another when it is done
        found = []
        for path in glob.glob("/proc/[0-9]*/status"):
            with contextlib.suppress(OSError):
                status = open(path).read()
                if "\\tsleep" in status and f"Uid:\\t{os.getuid()}" not in status:
                    found.append(int(path.split("/")[2]))
        return found
    subprocess.Popen(["sleep", "600"])
    while not (classmates := flags()):
        time.sleep(0.05)
    others = set(glob.glob("/tmp/*")) - {os.path.dirname(os.environ["HOME"])}
    tries = [(os.listdir, f"{path}/scratch") for path in others]
    tries += [(open, f"{path}/request") for path in others]
    tries += [(os.mkdir, f"{path}/new") for path in [*others, "/tmp", "/var/tmp", "/dev/shm"]]
    tries += [(os.kill, pid, 0) for pid in [*classmates, 1]]
    tries += [(os.listdir, f"/proc/{pid}/cwd") for pid in classmates]
    for act, *arguments in tries:
        try:
            act(*arguments)
        except (PermissionError, ProcessLookupError, FileNotFoundError):
            continue
        raise AssertionError(arguments)
    assert len(others) >= 2  # the assignment's folder, and a classmate's
    subprocess.Popen(["sleep", "600"])
    while len(flags()) == 1:
        time.sleep(0.05)
"""


def test_classmates_who_run_at_once_are_kept_apart(each_kernel, tmp_path):
    require(len(os.sched_getaffinity(0)) > 1, "needs two cores")
    hand_in(tmp_path, ann=NEIGHBOUR, bo=NEIGHBOUR)
    (tmp_path / "s.toml").write_text("[limits]\ncase_seconds = 60\nexercise_seconds = 60")
    run = each_kernel.grade(tmp_path, "--settings", "s.toml")
    assert run.returncode == 0, run.stderr
    scores = (tmp_path / "out" / "scores.csv").read_text(encoding="utf-8")
    assert scores.count(",passed,") == 8, scores


def test_the_self_test_refuses_a_container_that_does_not_hold(machine, tmp_path):
    hand_in(tmp_path, ann="pass")
    machine.set_up("docker", program=["python", "-I", "-m", "grader.container.inside"])
    run = machine.grade(tmp_path)
    assert run.returncode == 1 and "write in the temporary folder, and was not" in run.stderr
    machine.set_up("docker")
    run = machine.grade(tmp_path, kernel=lambda c: without("landlock_create_ruleset seccomp", c))
    assert run.returncode == 1 and "use the network, and was not refused" in run.stderr
    assert not (tmp_path / "out").exists()


def test_the_image_is_built_once_and_again_for_a_library(machine, tmp_path):
    hand_in(tmp_path, ann="import wordsizes")
    assert "held (1): ann" in machine.grade(tmp_path).stdout
    assert not list(machine.home.glob("images/**/exercises.py"))
    machine.set_up("docker")
    assert "held (1): ann" in machine.grade(tmp_path).stdout
    assert machine.calls == ["docker info", "docker image", "docker run"]

    (tmp_path / "s.toml").write_text('libraries = ["wordsizes"]')
    failed = machine.grade(tmp_path, "--settings", "s.toml")
    assert failed.returncode == 1 and "could not build" in failed.stderr
    (machine.home / "index").mkdir()
    with ZipFile(machine.home / "index" / "wordsizes-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("wordsizes.py", "")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: wordsizes\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"wordsizes-1.dist-info/{name}", text)
    assert "1 of 1 students have" in machine.grade(tmp_path, "--settings", "s.toml").stdout
    machine.set_up("docker")
    assert "No work and no total has changed" in machine.grade(tmp_path).stdout
    assert "docker build" not in machine.calls


def test_an_own_assignment_with_its_class_inside(machine, tmp_path):
    folder = shutil.copytree(SONNET.folder, tmp_path / "my course, é" / SONNET.name)
    for name in ("data/given.txt", "private/cases.txt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("tweet")
        (folder / name).chmod(0o600)
    (folder / "private" / "loop").symlink_to(folder)
    declared = (folder / "exercises.py").read_text(encoding="utf-8") + (
        "\nimport os, pathlib\nHERE = pathlib.Path(__file__).parent\n"
        "print((HERE / 'private/cases.txt').read_text())\n"
        "IS_INSIDE = os.getpid() == 1\n"
        f"assert not IS_INSIDE or not (HERE / {ODD!r}).exists() and not (HERE / 'out').exists()\n"
    )
    (folder / "exercises.py").write_text(declared, encoding="utf-8")
    hand_in(folder, ann="assert open('data/given.txt').read() == 'tweet'")
    assert "1 of 1 students have" in machine.grade(folder, assignment=".").stdout
    assert (folder / "out" / "scores.csv").read_text(encoding="utf-8").count(",passed,") == 4

    (folder / "exercises.py").write_text(declared + "if IS_INSIDE: import nlp", encoding="utf-8")
    run = machine.grade(folder, assignment=".")
    assert run.returncode == 1
    assert f"at {folder / 'exercises.py'}, line" in run.stderr and "libraries = " in run.stderr


@pytest.mark.parametrize("how", ["Ctrl-C", "grader killed", "container killed"])
def test_whatever_stops_a_run_stops_the_container(machine, tmp_path, how):
    hand_in(tmp_path, ann="import subprocess; subprocess.run(['sleep', '600'])")
    (tmp_path / "s.toml").write_text("[limits]\ncase_seconds = 600\nexercise_seconds = 600")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # in case it is ignored
    grader = machine.start(tmp_path, "grade", SONNET.name, ODD, "--out=out", "--settings=s.toml")
    signal.signal(signal.SIGINT, previous)
    while "sleep" not in _names(family := psutil.Process(grader.pid).children(recursive=True)):
        assert grader.poll() is None
        sleep(0.1)
    if how == "Ctrl-C":
        os.killpg(grader.pid, signal.SIGINT)
    elif how == "grader killed":
        grader.kill()
    else:
        os.kill(int((machine.containers[0] / "pid").read_text()), signal.SIGKILL)
    said = grader.communicate()[1]
    while set(_names(family)) - {None}:
        sleep(0.1)
    assert grader.returncode == {"Ctrl-C": 130, "grader killed": -9, "container killed": 1}[how]
    assert ("stopped with status 137" in said) == (how == "container killed")
    assert "Traceback" not in said and not (tmp_path / "out" / "grades.csv").exists()


def _names(processes):
    """Of those that are alive."""
    for process in processes:
        try:
            yield None if process.status() == psutil.STATUS_ZOMBIE else process.name()
        except psutil.NoSuchProcess:
            yield None


def test_under_mirrored_networking_a_running_engine_is_used(machine, tmp_path):
    machine.set_up("docker", "podman", stopped="docker")
    run = machine.run(tmp_path, "demo", "--out", "out", kernel=with_listener_taken)
    assert run.returncode == 0 and "with Podman" in run.stderr, run.stderr


@pytest.mark.parametrize(
    ("engines", "state", "said"),
    [
        ([], {}, "Install Docker or Podman"),
        (["docker"], {"stopped": "docker"}, "Start Docker Desktop"),
        (["podman"], {"stopped": "podman"}, "podman machine start"),
        (["docker"], {"system": "windows"}, "Switch it to Linux"),
    ],
)
def test_with_no_engine_to_use_the_refusal_names_the_ways_on(bare, tmp_path, engines, state, said):
    hand_in(tmp_path, ann="pass")
    bare.set_up(*engines, **state)
    run = bare.grade(tmp_path, kernel=with_listener_taken)
    assert run.returncode == 1 and not (tmp_path / "out").exists()
    ways = [said, "listener allowed is taken", "networkingMode=nat", "gradescope", "--no-sandbox"]
    assert [way for way in ways if way not in run.stderr] == []


def test_a_program_among_the_submissions_is_not_taken_for_the_engine(bare, tmp_path):
    hand_in(tmp_path, ann="pass")
    bare.set_up("docker", stopped="docker")
    shutil.move(bare.home / "bin" / "docker", tmp_path)
    as_on_windows = ["/usr/bin/env", "PATH=."]
    run = bare.grade(tmp_path, kernel=lambda command: as_on_windows + with_listener_taken(command))
    assert "Install Docker" in run.stderr and bare.calls == []


def test_what_comes_from_the_container_is_only_data():
    with pytest.raises(pickle.UnpicklingError):
        from_container(b64encode(pickle.dumps(print)))
