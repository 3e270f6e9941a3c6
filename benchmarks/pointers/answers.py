"""What does the tutor say to wrong answers that nobody foresaw, and how soon?

    python benchmarks/pointers/answers.py [FILE.toml] [--show] [--no-hints] [--grader]

Each answer runs on top of its solved notebook. The answers were written by models from the
students' notebooks alone. Their labels are model-labelled too, from reading `--show`, and have to
be read again when the edits, the hints or the cases change. `--no-hints` leaves out the known wrong
programs, as in an assignment of your own. `--grader` also grades each answer, and compares.
"""

import linecache
import sys
import tomllib
from collections import Counter
from functools import cache
from itertools import groupby
from pathlib import Path
from statistics import mean, median
from time import perf_counter

import psutil

from grader.assignment import find_assignment
from grader.authoring.mutants import namespace_with_source
from grader.authoring.tabulating import working_folder
from grader.blanking import cells_of
from grader.sandbox.examiner import Examiner
from grader.sandbox.limits import Limits
from grader.submissions.choosing import Work
from mrlib.tutor.judging import judge
from mrlib.tutor.pointing import point, wants_pointer
from mrlib.tutor.running import run_exercise
from mrlib.tutor.stopping import within_time
from mrlib.tutor.table import stored_tables

assignment_named = cache(find_assignment)


def cpu_seconds():
    """With those of the scripts that have run."""
    return sum(psutil.Process().cpu_times()[:4])


def check(answer, filename, with_hints):
    """The verdict as `mr.check` gives it, with the CPU seconds of the check and of its search."""
    assignment, code = assignment_named(answer["assignment"]), cells_of(answer["code"])[0]
    [table] = [t for t in stored_tables()[assignment.name] if t.task.id == answer["exercise"]]
    table = table if with_hints else table._replace(known=[])
    namespace = namespace_with_source(assignment, code)  # with the cells that it needs
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    with working_folder(assignment, table.task, answer["code"]):
        exec(compile(code, filename, "exec"), namespace)
        started = cpu_seconds()
        verdict = judge(table, run_exercise(table.task, namespace, within_time))
        judged = cpu_seconds()
        if wants_pointer(verdict):
            verdict = verdict.with_pointer(point(table, namespace))
        return verdict, cpu_seconds() - started, cpu_seconds() - judged


def compare_with_grader(checked):
    """Say where the grader's hint or pointer is not the check's, and what grading took."""
    differing, seconds = [], {True: [], False: []}
    for name, group in groupby(checked, lambda each: each[1]["assignment"]):
        assignment = assignment_named(name)
        cells = [cell for cell in assignment.solved_cells if cell != "mr.check()"]
        with Examiner(assignment, Limits(), workers=1) as examiner:
            for number, answer, ours in group:
                started = perf_counter()
                work = Work("", [*cells, *filter(None, cells_of(answer["code"]))], [])
                graded = examiner.examine_one(work).verdicts
                [theirs] = [verdict for verdict in graded if verdict.exercise == ours.exercise]
                seconds[wants_pointer(theirs)].append(perf_counter() - started)
                if theirs.pointer != ours.pointer or (ours.hint and theirs.hint != ours.hint):
                    differing.append(number)
    print(f"The grader differs on {len(differing)} of {len(checked)}: {differing}")
    for searched, taken in seconds.items():
        how = "with" if searched else "without"
        print(f"A submission {how} a search ({len(taken)}): {median(taken):.2f} s at the median")


def show(number, answer, verdict):
    print(f"## {number} {answer['exercise']}: {verdict.status}\n{answer['code'].strip()}")
    if "fault" in answer:
        print(f"  Its author says: {answer['fault']}")
    if verdict.mistake:
        print(f"  {verdict.mistake}: {verdict.hint or verdict.message}")
    if verdict.pointer:
        print(f"  {verdict.pointer.message}")
        for function, _, text, start, end, advice in verdict.pointer.places:
            marked = f"{text[:start]}«{text[start:end]}»{text[end:]}".strip()
            print(f"    {function}: {marked}\n      {advice}")


def shares(title, counts):
    parts = (f"{kind} {n} ({n / counts.total():.0%})" for kind, n in counts.most_common())
    print(f"{title}, of {counts.total()}: {', '.join(parts)}")


def main(path, options):
    answers = tomllib.loads(path.read_text(encoding="utf-8"))["answer"]
    kinds, checks, searches, checked = Counter(), [], [], []
    for number, answer in enumerate(answers, 1):
        verdict, in_all, searching = check(answer, f"<{number}>", "--no-hints" not in options)
        if "--show" in options:
            show(number, answer, verdict)
        if verdict.status != "passed":
            pointer = verdict.pointer
            kinds["none" if not pointer else "mended" if pointer.mended else "symptom"] += 1
            checks.append(in_all)
            searches.append(searching)
            checked.append((number, answer, verdict))
    shares("Pointers on the answers that fail a public case", kinds)
    print(f"A check: {median(checks):.2f} CPU seconds at the median, {max(checks):.2f} at worst")
    print(f"Its search, which grading pays too: {mean(searches):.2f} on average")
    for label in ("overall", "pointer", "without_hints"):
        if counts := Counter(answer[label] for answer in answers if label in answer):
            shares(f"Stored labels, {label}", counts)
    if "--grader" in options:
        compare_with_grader(checked)


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:] if not argument.startswith("--")]
    main(paths[0] if paths else Path(__file__).with_name("blind_answers.toml"), sys.argv[1:])
