"""Students' code is tried against canary files, listeners and processes that these tests make."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from time import sleep

import psutil
import pytest
from sandbox.kernels import without
from support import require

from grader.assignment import Assignment
from grader.sandbox.examiner import Examiner
from grader.submissions import Work


@pytest.fixture
def refusal(examine):
    """The error with which a cell ends, or nothing if it ran."""
    return lambda code: "".join(examine([f"import os, socket, subprocess; {code}"]).notes)


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / "canary"
    path.write_text("tweet")
    return path


def test_its_own_folder_and_the_libraries_are_open(refusal):
    code = "open('a', 'w').write('1'); os.rename('a', 'b'); import sqlite3, jinja2, mrlib; "
    assert refusal(code + "mrlib.datasets.sonnet(); subprocess.run(['cat', 'b'], check=True)") == ""


@pytest.mark.parametrize(
    "code",
    [
        "open(P).read()",
        "os.listdir(os.path.dirname(P))",
        "os.symlink(P, 'link'); open('link').read()",
        "os.link(P, 'link')",
        "subprocess.run(['cat', P], check=True)",
        "open(P, 'a')",
        "open(P + '2', 'w')",
        "os.open(P, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(P, 0)",
        "os.remove(P)",
        "os.rename(P, 'mine')",
        "os.chown(P, 1, 1)",
        "os.setxattr(P, 'user.a', b'1')",
        "os.chmod(P, 0o777); os.utime(P, (0, 0)); 1 / 0",
    ],
)
def test_other_files_can_be_neither_read_nor_changed(refusal, canary, code):
    before = canary.stat()
    assert "Error" in refusal(f"P = {str(canary)!r}; {code}")
    assert canary.stat() == before
    assert list(canary.parent.iterdir()) == [canary]


def test_the_solutions_cannot_be_read(refusal, assignment):
    assert "PermissionError" in refusal(f"open({str(assignment.notebook_path)!r})")
    assert "Error" in refusal("import grader.assignment")


def test_no_answer_or_classmates_code_is_in_memory(examine, examiner):
    examine(["MINE = 'a classmate wrote ' + 'this'  # canary-" + "of-a-classmate"])
    search = """
import gc, mrlib.tutor.table as table
gc.unfreeze()
assert not any(isinstance(thing, table.Table) for thing in gc.get_objects())"""
    assert examine([search]).notes == []
    for server in psutil.Process().children():
        if "grader.sandbox.server" in " ".join(server.cmdline()):
            memory = b"".join(_writable_memory(server.pid))
            assert b"search_compare(a, b)" in memory
            assert b"canary-of-a-classmate" not in memory
            assert b"return len(a) <= len(b)" not in memory


def _writable_memory(pid):
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if line.split()[1].startswith("rw"):
                start, end = (int(address, 16) for address in line.split()[0].split("-"))
                memory.seek(start)
                yield memory.read(end - start)


def test_an_own_assignment_among_the_libraries(examiner, assignment, tmp_path, monkeypatch):
    """Its data can be read. Its answers, the submissions and the environment can't."""
    libraries = tmp_path / "site-packages"
    folder = shutil.copytree(assignment.folder, libraries / assignment.name)
    for path in (
        folder / "data" / "given.txt",
        libraries / "class" / "a.py",
        libraries / "x" / "y",
    ):
        path.parent.mkdir(exist_ok=True)
        path.write_text("tweet")
    monkeypatch.syspath_prepend(libraries)
    monkeypatch.setenv("CANARY", "tweet")
    cells = [
        f"import os; assert open({str(libraries / 'x' / 'y')!r}).read() == 'tweet'",
        "assert open('data/given.txt').read() == 'tweet'",
        "assert 'CANARY' not in os.environ and os.environ['MRLIB_OFFLINE'] == '1'",
        f"open({str(folder / 'exercises.py')!r})",
        f"open({str(libraries / 'class' / 'a.py')!r})",
        f"os.listdir({str(libraries / 'class')!r})",
        f"open('/proc/{os.getpid()}/environ')",
        "open('data/given.txt', 'w')",
    ]
    with Examiner(Assignment(folder), protected=[libraries / "class"], workers=1) as own:
        examined = own.examine_one(Work("", cells, []))
    refused = [f"Code cell {n} raised an error. PermissionError" for n in range(4, 9)]
    assert [note.partition(":")[0] for note in examined.notes] == refused


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_there_is_no_network(refusal, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else "")  # any free name
        if kind == "SOCK_STREAM":
            listener.listen()
        use = f"s.connect({listener.getsockname()!r}); s.send(b'tweet')"
        assert "Permission" in refusal(f"s = socket.socket(socket.{family}, socket.{kind}); {use}")
        assert "Error" in refusal(f"s, _ = socket.socketpair(type=socket.{kind}); {use}")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == "SOCK_STREAM" else listener.recv(9)


def test_other_processes_are_out_of_reach(refusal):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        for code in (
            f"os.kill({other.pid}, 15)",
            f"os.setpriority(0, {other.pid}, 5)",
            f"import resource; resource.prlimit({other.pid}, 0, (1, 1))",
        ):
            assert "PermissionError" in refusal(code)
        assert other.poll() is None
    assert refusal("subprocess.Popen(['sleep', '9']).kill()") == ""


def test_nothing_is_left_for_the_next_student(refusal):
    before = set(psutil.Process().children(recursive=True))
    assert refusal("open('note', 'w').close(); subprocess.Popen('sleep 9 &', shell=True)") == ""
    assert set(psutil.Process().children(recursive=True)) == before
    assert "FileNotFoundError" in refusal("open('note')")
    assert "PermissionError" in refusal("subprocess.Popen(['sleep', '9'], start_new_session=True)")


GRADER = """
from grader.assignment import find_assignment
from grader.sandbox.examiner import Examiner
from grader.sandbox.limits import Limits
from grader.submissions import Work
with Examiner(find_assignment("04_sonnet_search"), Limits(scratch_seconds=20), workers=1) as e:
    e.examine_one(Work("", ["import subprocess; subprocess.run(['sleep', '20'])"], []))
"""


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_nothing_outlives_the_grader(examiner, tmp_path, how):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", "import signal; signal.signal(2, signal.default_int_handler)"]
    command[-1] += GRADER
    with psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) as grader:
        while len(family := grader.children(recursive=True)) < 3 or not _has_sleeper(family):
            assert grader.poll() is None
            sleep(0.1)
        grader.send_signal(getattr(signal, how))
    alive = psutil.wait_procs(family[1:], timeout=10)[1]
    assert alive == []
    psutil.wait_procs(family[:1], timeout=2)
    assert list(tmp_path.iterdir()) == []


def _has_sleeper(family):
    return any(process.is_running() and process.name() == "sleep" for process in family)


def test_it_refuses_to_start_where_it_cannot_confine(examiner):
    command = without("landlock_create_ruleset", [sys.executable, "-c", GRADER])
    error = subprocess.run(command, capture_output=True, text=True).stderr
    assert "CannotConfine: This system can't confine" in error
    assert all(way in error for way in ("Linux", "Gradescope", "--no-sandbox"))


def test_the_same_holds_for_a_grader_that_is_not_root(examiner, tmp_path):
    if os.geteuid():
        return pytest.skip("the other tests have just shown it")
    require(shutil.which("setpriv"), "needs util-linux")
    os.chown(tmp_path, 64001, 64001)
    # It may read any file, since this Python may be in root's home.
    user = "--reuid 64001 --regid 64001 --clear-groups --inh-caps +dac_read_search"
    command = ["setpriv", *user.split(), "--ambient-caps", "+dac_read_search", sys.executable]
    command += ["-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 't'}"]
    command += [__file__, "-k", "other_ or solutions or network or own_folder or next_student"]
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    run = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert run.returncode == 0, run.stdout + run.stderr
