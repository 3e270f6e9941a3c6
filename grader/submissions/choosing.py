"""Which of a student's files is their answer to the assignment."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from grader.assignment import COURSE, Assignment
from grader.blanking import file_written
from grader.errors import GraderError
from grader.submissions.code import NUMBERED, Contents, Source, defined_in, without_number
from grader.submissions.downloads import Submission
from grader.submissions.files import File, Ungradable
from grader.submissions.modules import with_helpers

# What is left aside when copies are compared: comments, and magics as typed or as exported.
NOT_CODE = ("#", "%", "!", "get_ipython()")
MARKER = re.compile(r"# *BEGIN SOLUTION", re.IGNORECASE)


class Work(NamedTuple):
    file: str
    cells: list[str]
    doubts: list[str]  # about the other files, for the instructor and the student to see
    notebooks: Sequence[bytes] = ()  # the graded .ipynb files, as JSON in UTF-8
    helpers: Sequence[tuple[str, str]] = ()  # the name and text of each script that they use
    is_solved_copy: bool = False  # it has the solved notebook's markers
    is_other_version: bool = False  # it was made from another handout than this assignment's
    prose: Sequence[str] = ()  # the cells that the student wrote and that are not code
    files: Sequence[File] = ()  # all that was handed in, unpacked; read when it is needed
    folders: Sequence[str] = ("",)  # of the graded files, among those

    @property
    def code(self) -> list[str]:
        """The helpers' text, then the cells."""
        return [*(text for _, text in self.helpers), *self.cells]

    def shows_a_pass(self, exercise: str) -> bool:
        """Whether `mr.check` says so in the saved outputs."""
        said = f"{exercise}: passed, ".encode()
        return any(start + said in data for data in self.notebooks for start in (b'"', b" ", b">"))


def read_work(
    files: list[File], assignment: Assignment, wanted: str = "", renumbered: bool = False
) -> Work:
    """The code to grade, from the file called `wanted` if one is. Raises `Ungradable`.

    `renumbered` says that `a-1.ipynb` was uploaded after `a.ipynb`.
    """
    contents = Contents(files)
    sources = with_helpers(contents.sources)
    if wanted:
        sources = [source for source in sources if f"/{source.name}".endswith(f"/{wanted}")]
        if not sources:
            raise Ungradable("no code", f"The settings ask for {wanted}, which is not there.")
    answers = [source for source in sources if _is_for(assignment, source)]
    if len(answers) > 1 or contents.damaged:
        started = [source for source in answers if _is_started(source.code, assignment)]
        answers = started if started or contents.damaged else answers[:1]
    if not answers:
        raise _why_nothing(contents, assignment)
    doubts = [problem.message for problem in contents.damaged if problem.status == "unreadable"]
    answers = _different(answers, assignment)
    if renumbered and (earlier := _superseded(answers, assignment)):
        answers = [source for source in answers if source.name not in earlier]
        doubts.append(f"A file that was uploaded later answers otherwise than {_listed(earlier)}.")
    return _as_work(_parts(answers, assignment), contents, doubts[:3], assignment)


def _as_work(
    parts: list[Source], contents: Contents, doubts: list[str], assignment: Assignment
) -> Work:
    name, cells = _listed([p.name for p in parts]), [cell for p in parts for cell in p.cells]
    given = {cell.source for cell in assignment.handout}
    return Work(
        name,
        cells,
        [f"{doubt} {name} was graded." for doubt in doubts],
        [part.notebook for part in parts if part.notebook],
        list(dict.fromkeys(helper for part in parts for helper in part.helpers)),
        any(map(MARKER.search, cells)),
        any(part.fingerprint not in ("", assignment.fingerprint) for part in parts),
        [text for part in parts for text in part.prose if text not in given],
        contents.files_for(parts[0]),
        list(dict.fromkeys(posixpath.dirname(part.path) for part in parts)),
    )


def read_shared_work(
    submissions: list[Submission], assignment: Assignment, wanted: str = ""
) -> tuple[Submission, Work]:
    """The same where partners may each have handed something in, with the one that counts."""
    found, problems = [], []
    for submission in submissions:
        try:
            work = read_work(submission.files, assignment, wanted, submission.renumbered)
            found.append((submission, work))
        except Ungradable as problem:
            problems.append(problem)
    if not found:
        raise problems[0]
    if len(found) > 1:
        found = [pair for pair in found if _is_started(pair[1].code, assignment)] or found[:1]
        if len({_own_lines(work.code, assignment) for _, work in found}) > 1:
            raise _disagreement([f"{work.file} from {each.student}" for each, work in found])
    return found[0]


def _asked(assignment: Assignment) -> set[str]:
    return {*assignment.owners, *assignment.scripts}


def _is_for(assignment: Assignment, source: Source) -> bool:
    defined = defined_in(source.code)
    ours = defined & _asked(assignment)
    if len(ours) in (0, len(_asked(assignment))):
        return bool(ours)
    # A later lesson may give an earlier one's answers as worked examples.
    other = _other_assignment(assignment, defined)
    return not other or bool(ours - _names_in_lesson(other))


def _other_assignment(assignment: Assignment, defined: set[str]) -> Assignment | None:
    foreign = defined - _names_in_lesson(assignment)
    if not foreign:
        return None
    best = max(_course(), key=lambda other: len(foreign & _asked(other)))
    return best if foreign & _asked(best) else None


@cache
def _course() -> list[Assignment]:
    usable = []
    for folder in sorted(COURSE.iterdir()):
        with suppress(GraderError):  # no assignment, or one that is still being written
            other = Assignment(folder)
            if _asked(other):
                usable.append(other)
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
    definitions = re.findall(r"^(?:def |class )?(\w+)(.*(?:\n[ \t].*)*)", text, re.MULTILINE)
    own = set(_own_lines(cells, assignment))
    bodies = [body.split("\n") for name, body in definitions if name in assignment.owners]
    bodies += [["", *_lines([cell])] for cell in cells if file_written(cell) in assignment.scripts]
    return not bodies or any(len(body) == 1 or own.intersection(body[1:]) for body in bodies)


def _different(answers: list[Source], assignment: Assignment) -> list[Source]:
    """One of each set of copies, a notebook if it has one."""
    if len(answers) == 1:
        return answers
    different: dict[tuple[str, ...], Source] = {}
    for source in sorted(answers, key=lambda source: not source.notebook):
        different.setdefault(_own_lines(source.code, assignment), source)
    return list(different.values())


def _answered(source: Source, assignment: Assignment) -> set[str]:
    return defined_in(source.code) & _asked(assignment)


def _superseded(answers: list[Source], assignment: Assignment) -> list[str]:
    """Those that define an answer which a file of that name, with a higher number, does too."""

    def upload(source: Source) -> tuple[str, int]:
        name = source.name.partition("/")[0]  # of the archive, if it is in one
        number = NUMBERED.search(name)
        return without_number(name), int(number[1] or 0) if number else 0

    latest: dict[tuple[str, str], int] = {}
    earlier = []
    for source in sorted(answers, key=upload, reverse=True):
        name, number = upload(source)
        numbers = [
            latest.setdefault((name, each), number) for each in _answered(source, assignment)
        ]
        if max(numbers) > number:
            earlier.append(source.name)
    return earlier


def _parts(answers: list[Source], assignment: Assignment) -> list[Source]:
    """One file, or a file for each exercise."""
    if len(answers) > 1:
        functions = [name for source in answers for name in _answered(source, assignment)]
        if len(functions) > len(set(functions)):
            raise _disagreement([source.name for source in answers])
    return answers


def _disagreement(names: list[str]) -> Ungradable:
    return Ungradable("several answers", f"These files answer it differently: {_listed(names)}.")


def _why_nothing(contents: Contents, assignment: Assignment) -> Ungradable:
    if contents.damaged:
        return contents.damaged[0]
    for source in contents.sources:
        if other := _other_assignment(assignment, defined_in(source.cells)):
            return Ungradable("wrong assignment", f"{source.name} answers {other.name}.")
    if names := _listed([source.name for source in contents.sources if _lines(source.cells)]):
        functions = _listed([*assignment.owners, *assignment.scripts])
        return Ungradable("wrong assignment", f"There is none of {functions} in {names}.")
    if contents.sources:
        return Ungradable("empty", f"{contents.sources[0].name} holds no code.")
    if contents.others:
        names = _listed(contents.others)
        return Ungradable("no code", f"There is no notebook or Python script, only {names}.")
    return Ungradable("empty", "It holds no files.")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(names[:5]) + more
