"""Time what users wait for, each in a new process: imports, checks, notebooks and commands.

python benchmarks/waits.py
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import nbformat
from nbclient import NotebookClient

from grader.assignment import Assignment, assignments, find_assignment
from grader.authoring.notebooks import REPEATABLE

ROUNDS = 3
TIMED = """
{before}
from time import perf_counter
start = perf_counter()
{timed}
print(perf_counter() - start)
"""
CHECK = """
from grader.assignment import find_assignment
from grader.authoring.tabulating import working_folder
from mrlib.tutor.table import stored_tables
import sys
assignment = find_assignment({name!r})
[task] = [each.task for each in stored_tables()[{name!r}] if each.task.id == {exercise!r}]
folder = working_folder(assignment, task, {program!r})
folder.__enter__()
namespace = assignment.namespace()
if not task.scripts:
    import ast, linecache  # the search for the faulty line needs source, as a notebook leaves it
    cells = [cell for cell in assignment.solved_cells if "def " in cell and cell[0] != "%"]
    nodes = [node for cell in cells for node in ast.parse(cell).body]
    defined = [ast.unparse(node) for node in nodes if isinstance(node, ast.FunctionDef)]
    source = "\\n".join([*defined, {program!r}])
    linecache.cache["<source>"] = 0, None, source.splitlines(True), "<source>"
    exec(compile(source, "<source>", "exec"), namespace)
import mrlib as mr
namespace["mr"] = mr
for module in [name for name in sys.modules if name.startswith("mrlib.tutor")]:
    del sys.modules[module]
"""


def first_call(before: str, timed: str) -> float:
    command = [sys.executable, "-c", TIMED.format(before=before, timed=timed)]
    return median(float(subprocess.check_output(command).split()[-1]) for _ in range(ROUNDS))


def checks(assignment: Assignment) -> list[float]:
    """The first check in a process, on a wrong answer to each exercise.

    One with no written hint is taken where there is one, since those are searched, and slower.
    """
    times = []
    for each in assignment.exercises:
        if wrong := assignment.programs(each.id, "wrong"):
            program = min(wrong, key=lambda program: bool(program.hint)).code
            before = CHECK.format(name=assignment.name, exercise=each.id, program=program)
            times.append(first_call(before, f"eval('mr.check(\"{each.id}\")', namespace)"))
    return times


def run_all(assignment: Assignment) -> float:
    notebook, start = nbformat.read(assignment.notebook_path, as_version=4), perf_counter()
    client = NotebookClient(notebook, timeout=600)
    client.execute(cwd=assignment.folder, env=os.environ | REPEATABLE, stderr=subprocess.DEVNULL)
    return perf_counter() - start


def mrgrade(*arguments: object) -> float:
    times = []
    for _ in range(ROUNDS):
        with TemporaryDirectory() as folder:
            start, command = perf_counter(), [sys.executable, "-m", "grader", *map(str, arguments)]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            times.append(perf_counter() - start)
    return median(times)


def main() -> None:
    sonnet = find_assignment("04_sonnet_search")
    trace = "import mrlib as mr; run = mr.trace(lambda *p: p, mr.sum_values, [(1, 2), (3, 4)] * 7)"
    plotting = f"import matplotlib.pyplot; {trace}"  # as after a lesson's first cell
    waits = {
        "import mrlib": first_call("", "import mrlib"),
        "a lesson's first cell": first_call("", sonnet.solved_cells[0]),
        "its first player": first_call(plotting, "run._repr_mimebundle_()"),
        "its first plot": first_call(plotting, "run.plot_shuffle().as_png()"),
        "a first plot, loading matplotlib": first_call(trace, "run.plot_shuffle().as_png()"),
        "release, one assignment": mrgrade("release", Path("out"), sonnet.name),
        "release, all": mrgrade("release", Path("out")),
        "grade one submission": mrgrade("grade", sonnet.name, sonnet.notebook_path, "--out", "out"),
        "demo": mrgrade("demo", "--out", "out"),
    }
    for what, seconds in waits.items():
        print(f"{what:34}{seconds:7.3f} s")
    print(f"\n{'':22}{'Run All':>9}{'median check':>16}{'slowest check':>16}")
    for each in assignments():
        times = checks(each)
        row = f"{run_all(each):7.1f} s{median(times):14.3f} s{max(times):14.3f} s"
        print(f"{each.name:22}{row}", flush=True)


if __name__ == "__main__":
    main()
