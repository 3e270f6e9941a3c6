import _thread
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

import mrlib as mr

NUMBERS = [(number,) for number in range(12)]
SUMS = [(0, 30), (1, 36)]


def parity(number):
    yield number % 2, number


def worker_ids(backend):
    outputs = mr.map_reduce(lambda _: (os.getpid(), 1), mr.sum_values, NUMBERS, backend=backend)
    return {pid for pid, _ in outputs}


def outcomes(run, phase, task):
    return [attempt.outcome for attempt in run.attempts if attempt[:2] == (phase, task)]


def workers():
    children = psutil.Process().children()
    return [child for child in children if "backends.worker" in " ".join(child.cmdline())]


def test_workers_stay_warm_for_a_new_backend_object():
    first = worker_ids(mr.Processes(2))
    assert len(first) == 2
    assert worker_ids(mr.Processes(2)) == first


def test_a_worker_that_died_while_idle_is_replaced():
    for pid in worker_ids(mr.Processes(2)):
        psutil.Process(pid).kill()
    assert mr.map_reduce(parity, mr.sum_values, NUMBERS, backend=mr.Processes(2)) == SUMS


def test_workers_follow_the_working_directory(tmp_path, monkeypatch):
    worker_ids(mr.Processes(1))
    monkeypatch.chdir(tmp_path)
    found = mr.map_reduce(lambda: (Path.cwd(), 1), mr.sum_values, [()], backend=mr.Processes(1))
    assert found == [(tmp_path.resolve(), 1)]


@pytest.mark.parametrize("call", [mr.map_reduce, mr.trace])
def test_a_killed_worker_s_task_is_run_again_and_no_other(call, tmp_path):
    def mapper(number):
        with (tmp_path / str(number)).open("ab") as visits:
            visits.write(b".")
        if number == 5 and (tmp_path / "5").stat().st_size == 1:
            psutil.Process().kill()
        yield number % 2, number

    outputs = call(mapper, mr.sum_values, NUMBERS, splits=3, backend=mr.Processes(2))
    assert getattr(outputs, "output", outputs) == SUMS
    assert {path.name for path in tmp_path.iterdir() if path.stat().st_size > 1} == {"4", "5"}


def test_a_task_that_keeps_killing_workers_ends_the_job():
    with pytest.raises(
        mr.JobError, match=r"reduce phase, task \d killed its worker 4 times.*code: 7"
    ):
        mr.map_reduce(parity, lambda *_: os._exit(7), NUMBERS, backend=mr.Processes(2))
    assert mr.map_reduce(parity, mr.sum_values, NUMBERS, backend=mr.Processes(2)) == SUMS


def test_an_ordered_crash_kills_the_worker_halfway(tmp_path):
    def mapper(number):
        (tmp_path / f"{number} {os.getpid()}").touch()
        yield number % 2, number

    backend = mr.Processes(2, crash={"map 1": 1, "reduce 0": 2})
    run = mr.trace(mapper, mr.sum_values, NUMBERS, backend=backend)
    assert run.output == SUMS
    assert [outcomes(run, "map", task) for task in range(3)] == [
        ["done"],
        ["killed", "done"],
        ["done"],
    ]
    assert outcomes(run, "reduce", 0) == ["killed", "killed", "done"]
    assert {attempt.worker for attempt in run.attempts} == {"worker 1", "worker 2"}
    visits = [len(list(tmp_path.glob(f"{number} *"))) for number in range(4, 8)]
    assert visits == [2, 2, 1, 1]


def test_orders_hold_for_map_reduce_too():
    with pytest.raises(mr.JobError, match="killed its worker"):
        mr.map_reduce(parity, mr.sum_values, NUMBERS, backend=mr.Processes(2, crash={"map 2": 4}))


def test_a_delay_stretches_its_attempt():
    run = mr.trace(parity, mr.sum_values, NUMBERS, backend=mr.Processes(2, delay={"map 2": 0.3}))
    [slow] = [attempt for attempt in run.attempts if attempt[:2] == ("map", 2)]
    assert slow.end - slow.start >= 0.3


def test_a_backup_attempt_overtakes_a_straggler():
    backend = mr.Processes(2, delay={"map 1": 600}, backup=True)
    run = mr.trace(parity, mr.sum_values, NUMBERS, backend=backend)
    assert run.output == SUMS
    assert sorted(outcomes(run, "map", 1)) == ["cancelled", "done"]


@pytest.mark.parametrize(
    "options",
    [
        {"n": 0},
        {"n": "2"},
        {"n": 10_000},
        {"crash": 1},
        {"crash": {"mapper 1"}},
        {"crash": {"map 3"}},
        {"delay": {"map 1"}},
        {"delay": {"map 1": -1}},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(mr.JobError, match=r"workers|order"):
        mr.trace(parity, mr.sum_values, NUMBERS, backend=mr.Processes(**options))


def test_an_error_does_not_wait_for_later_tasks():
    def mapper(number):
        yield time.sleep(600) if number else 1 / 0

    with pytest.raises(mr.JobError, match="ZeroDivisionError"):
        mr.map_reduce(mapper, mr.sum_values, NUMBERS, backend=mr.Processes(2))


def test_an_interrupt_leaves_no_process_and_the_next_run_works(tmp_path):
    def stuck(number):
        (tmp_path / str(number)).touch()
        time.sleep(600)

    def interrupt():
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        _thread.interrupt_main()

    worker_ids(mr.Processes(3))
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mr.map_reduce(stuck, mr.sum_values, NUMBERS, backend=mr.Processes(2))
    assert workers() == []
    assert mr.map_reduce(parity, mr.sum_values, NUMBERS, backend=mr.Processes(2)) == SUMS


def test_threads_may_run_jobs_at_once():
    def run(shift):
        job = lambda number: (shift, number), mr.sum_values, NUMBERS
        return mr.map_reduce(*job, backend=mr.Processes(2))

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, range(8))) == [[(shift, 66)] for shift in range(8)]


def test_workers_end_with_a_killed_parent_whether_idle_or_busy():
    program = """if True:
        import mrlib as mr
        def spin():
            print("busy")
            while True: pass
        mr.map_reduce(spin, print, [()], splits=1, backend=mr.Processes(2))"""
    with psutil.Popen([sys.executable, "-u", "-c", program], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = parent.children()
        parent.kill()
    assert len(children) == 2
    for _ in range(600):
        if not any(map(is_alive, children)):
            return
        time.sleep(0.05)
    pytest.fail("A worker outlived its parent.")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_script_needs_no_main_guard(script):
    done = script("""
        import multiprocessing; multiprocessing.set_start_method("spawn")
        print("once")
        for backend in mr.Processes(), mr.Processes(2, crash="map 0"):
            print(mr.map_reduce(lambda n: (0, n), mr.sum_values, [[1], [2]], backend=backend))
        """)
    assert (done.stdout, done.stderr) == ("once\n[(0, 3)]\n[(0, 3)]\n", "")


def test_a_forked_child_gets_workers_of_its_own(script):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    done = script("""
        import os, sys
        def ids():
            job = lambda: (os.getpid(), 1), mr.sum_values, [()]
            return mr.map_reduce(*job, backend=mr.Processes(1))
        first = ids()
        if os.fork() == 0:
            print(ids() != first, flush=True)
            sys.exit()
        os.wait()
        print(ids() == first)
        """)
    assert done.stdout == "True\nTrue\n"


def test_in_a_notebook():
    run = "print(mr.map_reduce(mapper, mr.sum_values, [(1,), (2,)], backend=mr.Processes(2)))"
    cells = [
        "import mrlib as mr\nWEIGHT = 1\ndef mapper(n):\n    yield 'a', n * WEIGHT\n" + run,
        "WEIGHT = 10\n" + run,
        "def mapper(n):\n    print('at', n)\n    yield 'b', n\n" + run,
        "def mapper(n):\n    mr.todo('counting')\n" + run,
        "def mapper(n):\n    yield 'c', n / 0\n" + run,
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, allow_errors=True).execute()
    *printed, failed = (cell.outputs for cell in notebook.cells)
    assert ["".join(output.text for output in outputs) for outputs in printed] == [
        "[('a', 3)]\n",
        "[('a', 30)]\n",
        "at 1\nat 2\n[('b', 3)]\n",
        'This needs the exercise "counting". Finish it, then run the cells from there to here.\n',
    ]
    [shown] = failed[0].traceback
    assert "line 2, in mapper:  yield 'c', n / 0" in shown


def test_a_task_that_ran_twice_counts_once():
    class Counting:
        def map(self, number):
            mr.count("records")
            yield number % 2, number

        def reduce(self, key, values):
            mr.count("keys")
            yield key, sum(values)

    backend = mr.Processes(2, crash={"map 1", "reduce 0"})
    with mr.measure() as jobs:
        assert mr.map_reduce(Counting, Counting, NUMBERS, backend=backend) == SUMS
    run = mr.trace(Counting, Counting, NUMBERS, backend=backend)
    assert run.counters == jobs[0].counters == {"records": 12, "keys": 2}


def test_a_job_with_a_combiner_has_a_task_for_every_worker():
    run = mr.trace(parity, mr.sum_values, NUMBERS, combiner=lambda *_: [], backend=mr.Processes(4))
    assert (len(run.map_tasks), len(run.reduce_tasks)) == (4, 4)


@pytest.mark.parametrize(("counted", "allowed"), [(2, 64), (64, 2)])
def test_the_default_is_a_worker_for_each_core_that_may_be_used(monkeypatch, counted, allowed):
    monkeypatch.setattr(os, "cpu_count", lambda: counted)  # which the grader sets
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)), raising=False)
    assert repr(mr.Processes()) == "Processes(2)"
