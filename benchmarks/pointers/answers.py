"""What does the tutor say to wrong answers that nobody foresaw, and how soon?

    python benchmarks/pointers/answers.py [FILE.toml] [--show]

Each answer runs on top of its solved notebook. The default file's answers were written by a model
from the students' notebooks alone. Their labels are model-labelled too, from reading `--show`, and
have to be read again when the edits, the hints or the cases change.
"""

import linecache
import sys
import tomllib
from collections import Counter
from contextlib import chdir
from functools import cache
from pathlib import Path
from statistics import mean, median
from time import process_time

from grader.assignment import find_assignment
from grader.authoring.mutants import namespace_with_source
from grader.authoring.tabulating import public_tables
from mrlib.tutor.judging import judge
from mrlib.tutor.pointing import point, wants_pointer
from mrlib.tutor.running import run_exercise
from mrlib.tutor.stopping import within_time

assignment_named = cache(find_assignment)


@cache
def tables(name):
    return {table.task.id: table for table in public_tables(assignment_named(name))}


def check(answer, filename):
    """The verdict as `mr.check` gives it, with the CPU seconds of the check and of its search."""
    assignment, code = assignment_named(answer["assignment"]), answer["code"]
    table = tables(assignment.name)[answer["exercise"]]
    namespace = namespace_with_source(assignment)
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    with chdir(assignment.folder):
        exec(compile(code, filename, "exec"), namespace)
        started = process_time()
        verdict = judge(table, run_exercise(table.task, namespace, within_time))
        judged = process_time()
        if wants_pointer(verdict):
            verdict = verdict.with_pointer(point(table, namespace))
    return verdict, process_time() - started, process_time() - judged


def show(number, answer, verdict):
    print(f"## {number} {answer['exercise']}: {verdict.status}\n{answer['code'].strip()}")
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


def main(path, shown):
    answers = tomllib.loads(path.read_text(encoding="utf-8"))["answer"]
    kinds, checks, searches = Counter(), [], []
    for number, answer in enumerate(answers, 1):
        verdict, in_all, searching = check(answer, f"<answer {number}>")
        if shown:
            show(number, answer, verdict)
        if verdict.status != "passed":
            pointer = verdict.pointer
            kinds["none" if not pointer else "mended" if pointer.mended else "raised"] += 1
            checks.append(in_all)
            searches.append(searching)
    shares("Pointers on the answers that fail a public case", kinds)
    print(f"A check: {median(checks):.2f} CPU seconds at the median, {max(checks):.2f} at worst")
    print(f"Its search, which grading pays too: {mean(searches):.2f} on average")
    for label in ("overall", "pointer"):
        if counts := Counter(answer[label] for answer in answers if label in answer):
            shares(f"Stored labels, {label}", counts)


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:] if argument != "--show"]
    main(paths[0] if paths else Path(__file__).with_name("answers.toml"), "--show" in sys.argv)
