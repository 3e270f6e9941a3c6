"""A fault of the grader's or the machine's leads to another try, or to no grade at all."""

import os
import shutil
import subprocess
import sys
from itertools import count

import psutil
import pytest
from sandbox import styles

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.sandbox import attempt, examination, meter, selftest
from grader.sandbox import examiner as examining
from grader.sandbox.client import WarmServer
from grader.sandbox.examiner import Examiner
from grader.submissions import Work


def failing(monkeypatch, owner, name, times):
    real, calls = getattr(owner, name), count()
    monkeypatch.setattr(
        owner, name, lambda *a, **k: 1 / 0 if next(calls) < times else real(*a, **k)
    )


@pytest.mark.parametrize(("owner", "name"), [(attempt, "judge"), (attempt, "read_replies")])
def test_a_passing_fault_is_tried_again(examine, solved, lost, monkeypatch, owner, name):
    failing(monkeypatch, owner, name, times=1)
    examined = examine(solved)
    assert (lost(examined), examined.holds) == ([], [])


@pytest.mark.parametrize(("owner", "name"), [(examination, "Attempt"), (examining, "make_plan")])
def test_a_lasting_fault_stops_the_run(examiner, solved, monkeypatch, owner, name):
    failing(monkeypatch, owner, name, times=99)
    with pytest.raises(GraderError, match=r"^The grader failed at a\.ipynb.*ZeroDivisionError.*$"):
        examiner.examine_one(Work("a.ipynb", solved, []))


def test_a_fault_that_a_submission_may_have_caused_holds_that_one(examine, solved, monkeypatch):
    broken = examine([*solved, "import builtins\nbuiltins.callable = None"])
    assert [hold.is_our_fault for hold in broken.holds] == [True] * 4
    failing(monkeypatch, attempt, "judge", times=99)
    assert ["ZeroDivisionError" in hold.cause for hold in examine(solved).holds] == [True] * 4


def test_a_process_that_the_system_kills_is_tried_again(examiner, solved, lost, monkeypatch):
    """The first try finds a file, and kills itself as the kernel would for lack of memory."""
    real, tries = WarmServer._lay_out, count()

    def lay_out(server, work, request):
        real(server, work, request)
        if next(tries) < 1:
            (server.folder.scratch / "doomed").touch()

    monkeypatch.setattr(WarmServer, "_lay_out", lay_out)
    size = "import os\nsize = os.kill(os.getpid(), 9) if os.path.exists('doomed') else len"
    assert lost(examiner.examine_one(Work("", [*solved, size, styles.USING], []))) == []


def test_it_refuses_to_grade_if_the_solved_notebook_fails(examiner, assignment, tmp_path):
    folder = shutil.copytree(assignment.folder, tmp_path / assignment.name)
    (folder / "private.txt").write_text("0")  # not in data/, so no student's process has it
    path = folder / assignment.notebook_path.name
    text = path.read_text(encoding="utf-8")
    needy = text.replace(
        "return len(a) <= len(b)", "return open('private.txt') and len(a) <= len(b)"
    )
    path.write_text(needy, encoding="utf-8")
    with pytest.raises(GraderError, match=r"own test.*`search_order`.*private\.txt"):
        Examiner(Assignment(folder), workers=1).__enter__()


def test_the_probes_notice_a_lack_of_confinement(examiner, assignment):
    selftest.probe_confinement(examiner.examine_one, assignment)
    with (
        Examiner(assignment, sandbox=False, workers=1) as unconfined,
        pytest.raises(GraderError, match="tried to read a file"),
    ):
        selftest.probe_confinement(unconfined.examine_one, assignment)


ON_A_SMALL_DISK = """
import sys
from grader.assignment import find_assignment
from grader.errors import GraderError
from grader.sandbox.client import WarmServer
from grader.sandbox.examiner import Examiner
from grader.sandbox.limits import Limits
from grader.submissions import Work
lesson = find_assignment("04_sonnet_search")
greedy = [f"open('f{n}', 'wb').write(bytes(900_000))" for n in range(20)]
greedy += ["import time; time.sleep(1.5)"]
needy = '''
import subprocess, time
time.sleep(0.7)
subprocess.run("head -c 900000 /dev/zero > zeros", shell=True)
def search_compare(a, b):
    return len(open("zeros").read()) == 900_000 and len(a) <= len(b)
'''
cells = lesson.solved_cells[:-1]
works = [(0, Work("", cells + greedy, [])), (1, Work("", [*cells, needy], []))]
try:
    with Examiner(lesson, Limits(output_mb=1, case_seconds=5), workers=2) as examiner:
        for key, examined in examiner.examine(works):
            lost = [v.exercise for v in examined.verdicts if v.status != 'passed']
            assert lost == ([hold.exercise for hold in examined.holds] if key == 0 else [])
    print('nobody lost a point')
except GraderError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("size", "said"),
    [("64k", "has 0 MB free, and grading needs"), ("13m", "nobody lost a point")],
)
def test_a_full_disk_and_a_greedy_classmate_cost_nothing(examiner, tmp_path, size, said):
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount -t tmpfs -o size={size} none "$TMPDIR" && "$@"',
        "-",
    ]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], env=environment).returncode:
        pytest.skip("this system lets no test mount a small disk of its own")
    command = [*mount, sys.executable, "-c", ON_A_SMALL_DISK]
    assert said in subprocess.check_output(command, env=environment, text=True)


def test_a_process_that_ends_while_it_is_read_is_no_fault():
    def vanished(_):
        raise FileNotFoundError("/proc/24/task")

    assert meter._sum([psutil.Process()], vanished) == 0
