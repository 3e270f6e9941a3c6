"""Time `mrgrade grade` beside `nbgrader autograde` on one generated class, and compare the grades.

    pip install -e ".[bench]"
    python benchmarks/grading.py [rival] [large] [--count 200] [--whole] [--no-hints]

Both get the same code cells and the same cases. Our time is the whole command's: start-up,
confinement, feedback pages and the report. nbgrader's leaves out its feedback, a second command.
nbgrader runs every cell, so by default both are given a small notebook: the answers, and the
definitions that they use. With --whole they get the lesson, pictures and all. Use a quiet machine.

Every generated mistake has a written hint. With --no-hints none has, so each is searched for its
faulty line. A real class lies between the two.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import psutil
from grading_rival import Course

from grader import samples
from grader.assignment import Assignment, find_assignment
from grader.notebook.selection import Notebook

ROUNDS = 3


class Timing(NamedTuple):
    seconds: float
    cpu: float


def timed(run: Callable[[], object]) -> Timing:
    start, cpu = perf_counter(), sum(os.times()[2:4])
    run()
    return Timing(perf_counter() - start, sum(os.times()[2:4]) - cpu)


def mrgrade(assignment: Assignment, folder: Path) -> subprocess.Popen:
    shutil.rmtree(folder / "out", ignore_errors=True)  # or it would be a regrade
    command = [sys.executable, "-m", "grader", "grade", str(folder / assignment.name)]
    command += [str(folder / "class"), "--out", str(folder / "out")]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def copy_assignment(assignment: Assignment, folder: Path, hints: bool) -> None:
    left_out = shutil.ignore_patterns(*([] if hints else ["programs.toml"]))
    shutil.copytree(assignment.folder, folder / assignment.name, ignore=left_out)


def finish(process: subprocess.Popen) -> None:
    if process.wait():
        sys.exit("mrgrade failed.")


def class_cells(assignment: Assignment, count: int, seed: int, whole: bool) -> dict[str, list[str]]:
    """Each student's code cells, and under "solved" the instructor's."""
    answers = {"solved": {}} | dict(samples.sample_class(assignment, count, seed))
    work = {name: samples.code_cells(assignment, given, name) for name, given in answers.items()}
    if whole:
        return work
    handout, owners = assignment.handout_cells, assignment.owners
    kept = sorted(
        {n for cells in work.values() for n in Notebook(cells, handout).cells_to_run(owners)}
    )
    small = {name: [cells[number] for number in kept] for name, cells in work.items()}
    plotting = "import matplotlib.pyplot as plt\n"  # which would double nbgrader's time
    return {name: [cell.replace(plotting, "") for cell in cells] for name, cells in small.items()}


def race(assignment: Assignment, folder: Path, count: int, seed: int, whole: bool) -> None:
    work = class_cells(assignment, count, seed, whole)
    course = Course(folder / "nbgrader", assignment, work.pop("solved"))
    (folder / "class").mkdir()
    for student, cells in work.items():
        notebook = json.loads(course.submit(student, cells).read_bytes())
        del notebook["cells"][len(cells) :]  # nbgrader's tests
        (folder / "class" / f"{student}.ipynb").write_text(json.dumps(notebook))
    rounds = sorted(timed(lambda: finish(mrgrade(assignment, folder))) for _ in range(ROUNDS))
    ours, theirs = rounds[ROUNDS // 2], timed(course.autograde)
    print(f"\n{count} submissions of {assignment.name}, {'whole' if whole else 'answers alone'}")
    for name, timing in ((f"mrgrade, median of {ROUNDS}", ours), ("nbgrader", theirs)):
        print(f"  {name:22} {timing.seconds:8.2f} s   {timing.cpu:8.2f} s of CPU")
    print(f"  {'ratio':22} {theirs.seconds / ours.seconds:8.1f}     {theirs.cpu / ours.cpu:8.1f}")
    compare(folder / "out" / "scores.csv", course.points())


def compare(scores: Path, theirs: dict[tuple[str, str], float]) -> None:
    with scores.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    ours = {(row["student"], row["exercise"]): float(row["points"]) for row in rows}
    differing = [key for key in sorted({*ours, *theirs}) if ours.get(key) != theirs.get(key)]
    wrong = sum(row["points"] != row["out_of"] for row in rows)
    print(f"  {len(ours) - len(differing)} of {len(ours)} scores agree; {wrong} are not full marks")
    for key in differing:
        print(f"  {key}: mrgrade gave {ours.get(key)}, nbgrader {theirs.get(key)}")
    if differing:
        sys.exit("The grades differ.")


def scale(assignment: Assignment, folder: Path, count: int, seed: int) -> None:
    """On whole notebooks with their outputs. Measuring memory is slow, so it has its own run."""
    samples.write_class(folder / "class", assignment, count, seed)
    timing = timed(lambda: finish(mrgrade(assignment, folder)))
    peak, process = 0, mrgrade(assignment, folder)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, memory_of(psutil.Process(process.pid)))
        sleep(0.1)
    finish(process)
    figures = f"{timing.seconds:7.2f} s   {timing.cpu:7.2f} s of CPU   {peak / 2**20:5.0f} MB"
    print(f"  {count:6,} submissions {figures}")


def memory_of(grader: psutil.Process) -> int:
    """With all its processes; a shared page counts once."""
    total = 0
    for process in (grader, *grader.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="rival, large, or by default both")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--assignment", default="04_sonnet_search")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--no-hints", action="store_true")
    given = parser.parse_args()
    assignment, parts = find_assignment(given.assignment), given.parts or ["rival", "large"]
    with TemporaryDirectory() as name:
        if "rival" in parts:
            copy_assignment(assignment, Path(name), not given.no_hints)
            race(assignment, Path(name), given.count, given.seed, given.whole)
        if "large" in parts:
            print("\nmrgrade alone, with peak memory")
            for count in (given.count, 10 * given.count):
                copy_assignment(assignment, Path(name) / str(count), not given.no_hints)
                scale(assignment, Path(name) / str(count), count, given.seed)


if __name__ == "__main__":
    main()
