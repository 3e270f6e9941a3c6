"""Which of a student's files is their answer to the assignment."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from grader.assignment import COURSE, Assignment
from grader.errors import GraderError
from grader.submissions.code import Contents, Source, defined_in
from grader.submissions.downloads import Submission
from grader.submissions.files import File, Ungradable
from grader.submissions.modules import with_own_modules

# What is left aside when copies are compared: comments, and magics as typed or as exported.
NOT_CODE = ("#", "%", "!", "get_ipython()")


class Work(NamedTuple):
    file: str
    cells: list[str]
    doubts: list[str]  # about the other files, for the instructor and the student to see
    notebooks: Sequence[bytes] = ()  # the graded .ipynb files, as strict JSON
    helpers: Sequence[tuple[str, str]] = ()  # the name and text of each script that they use
    is_solved_copy: bool = False  # it has the solved notebook's markers
    is_other_version: bool = False  # it was made from another handout than this assignment's


def read_work(files: list[File], assignment: Assignment, wanted: str = "") -> Work:
    """The code to grade, from the file called `wanted` if one is. Raises `Ungradable`."""
    contents = Contents(files)
    sources = with_own_modules(contents.sources)
    if wanted:
        sources = [source for source in sources if f"/{source.name}".endswith(f"/{wanted}")]
        if not sources:
            raise Ungradable("no code", f"The settings ask for {wanted}, which is not there.")
    answers = [source for source in sources if _is_for(assignment, source)]
    if len(answers) > 1 or contents.damaged:
        started = [source for source in answers if _is_started(source.cells, assignment)]
        answers = started if started or contents.damaged else answers[:1]
    if not answers:
        raise _why_nothing(contents, assignment)
    chosen = _the_one(answers, assignment)
    unread = (problem for problem in contents.damaged if problem.status == "unreadable")
    doubts = [f"{problem.message} {chosen.name} was graded." for problem in unread]
    return Work(chosen.name, chosen.cells, doubts[:3], chosen.notebooks)


def read_shared_work(
    submissions: list[Submission], assignment: Assignment, wanted: str = ""
) -> tuple[Submission, Work]:
    """The same where partners may each have handed something in, with the one that counts."""
    found, problems = [], []
    for submission in submissions:
        try:
            found.append((submission, read_work(submission.files, assignment, wanted)))
        except Ungradable as problem:
            problems.append(problem)
    if not found:
        raise problems[0]
    if len(found) > 1:
        found = [pair for pair in found if _is_started(pair[1].cells, assignment)] or found[:1]
        if len({_own_lines(work.cells, assignment) for _, work in found}) > 1:
            raise _disagreement([f"{work.file} from {each.student}" for each, work in found])
    return found[0]


def _is_for(assignment: Assignment, source: Source) -> bool:
    defined = defined_in(source.cells)
    ours = defined & assignment.owners.keys()
    if len(ours) in (0, len(assignment.owners)):
        return bool(ours)
    # A later lesson may give an earlier one's answers as worked examples.
    other = _other_assignment(assignment, defined)
    return not other or bool(ours - _names_in_lesson(other))


def _other_assignment(assignment: Assignment, defined: set[str]) -> Assignment | None:
    foreign = defined - _names_in_lesson(assignment)
    if not foreign:
        return None
    best = max(_course(), key=lambda other: len(foreign & other.owners.keys()))
    return best if foreign & best.owners.keys() else None


@cache
def _course() -> list[Assignment]:
    usable = []
    for folder in sorted(COURSE.iterdir()):
        with suppress(GraderError):  # no assignment, or one that is still being written
            other = Assignment(folder)
            usable += [other] * bool(other.owners)
    return usable


@cache
def _names_in_lesson(assignment: Assignment) -> set[str]:
    return defined_in(assignment.solved_cells)


def _lines(cells: list[str]) -> list[str]:
    lines = (line.rstrip() for cell in cells for line in cell.split("\n"))
    return [line for line in lines if line and not line.lstrip().startswith(NOT_CODE)]


def _own_lines(cells: list[str], assignment: Assignment) -> tuple[str, ...]:
    given = set(_lines(assignment.handout_cells))
    return tuple(line for line in _lines(cells) if line not in given)


def _is_started(cells: list[str], assignment: Assignment) -> bool:
    """False for the handout, even with a scratch cell or two."""
    text = "\n".join(_lines(cells))
    definitions = re.findall(r"^(?:def )?(\w+)(.*(?:\n[ \t].*)*)", text, re.MULTILINE)
    own = set(_own_lines(cells, assignment))
    bodies = [body.split("\n") for name, body in definitions if name in assignment.owners]
    return not bodies or any(len(body) == 1 or own.intersection(body[1:]) for body in bodies)


def _the_one(answers: list[Source], assignment: Assignment) -> Source:
    if len(answers) == 1:
        return answers[0]
    different: dict[tuple[str, ...], Source] = {}
    for source in sorted(answers, key=lambda source: len(source.cells) == 1):  # notebooks first
        different.setdefault(_own_lines(source.cells, assignment), source)
    parts = list(different.values())
    functions = [
        name for part in parts for name in defined_in(part.cells) & assignment.owners.keys()
    ]
    names = [part.name for part in parts]
    if len(functions) > len(set(functions)):
        raise _disagreement(names)
    # What is left is one file, or a file for each exercise.
    cells = [cell for part in parts for cell in part.cells]
    return Source(_listed(names), cells, [each for part in parts for each in part.notebooks])


def _disagreement(names: list[str]) -> Ungradable:
    return Ungradable("several answers", f"These files answer it differently: {_listed(names)}.")


def _why_nothing(contents: Contents, assignment: Assignment) -> Ungradable:
    if contents.damaged:
        return contents.damaged[0]
    for source in contents.sources:
        if other := _other_assignment(assignment, defined_in(source.cells)):
            return Ungradable("wrong assignment", f"{source.name} answers {other.name}.")
    if names := _listed([source.name for source in contents.sources if _lines(source.cells)]):
        functions = _listed(list(assignment.owners))
        return Ungradable("wrong assignment", f"There is none of {functions} in {names}.")
    if contents.sources:
        return Ungradable("empty", f"{contents.sources[0].name} holds no code.")
    if contents.others:
        names = _listed(contents.others)
        return Ungradable("no code", f"There is no notebook or Python script, only {names}.")
    return Ungradable("empty", "It holds no files.")


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
