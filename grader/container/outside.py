"""The grader's end of the container, which stands in for an `Examiner`."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from grader.assignment import Assignment
from grader.container.engine import Container, Engine, installed_engines
from grader.container.image import image_for
from grader.container.messages import DONE, MORE, Failure, as_line, from_container
from grader.errors import GraderError
from grader.gradebook.settings import Settings
from grader.reports.folder import OWN
from grader.sandbox.examiner import CannotConfine, Examined
from grader.sandbox.holds import WORDS
from grader.submissions import Ungradable, Work
from grader.submissions.files import CLUTTER, File

LIST_IT = 'list it in the settings file, as in libraries = ["nltk"]'
REMEDIES = {  # in place of those that would not reach the container
    WORDS["module"][1]: WORDS["module"][1].replace("install it beside the grader", LIST_IT),
    WORDS["disk"][1]: "Give Docker or Podman more room on its disk, and grade again.",
}


@contextmanager
def examiner_in_a_container(
    refusal: CannotConfine, assignment: Assignment, settings: Settings, protected: Sequence[Path]
) -> Iterator[ContainedExaminer]:
    """Raises the `refusal` again where there is no engine."""
    engine = _running_engine(refusal)
    print(f"Students' code runs in a container, with {engine.name.title()}.", file=sys.stderr)
    image = image_for(engine, settings.libraries)
    with engine.running(image) as container:
        files = _files_in(assignment.folder, {*protected})
        for message in chain([(assignment.name, settings.limits)], files, [None]):
            container.write(as_line(message))
        yield ContainedExaminer(container, assignment.folder)


class ContainedExaminer:
    """For one class."""

    def __init__(self, container: Container, folder: Path) -> None:
        self._container, self._folder = container, folder

    def examine[Key](self, works: Iterable[tuple[Key, Work]]) -> Iterator[tuple[Key, Examined]]:
        numbered = enumerate(works)
        keys: dict[int, Key] = {}
        while (message := from_container(self._container.read_line())) != DONE:
            if isinstance(message, Failure):
                raise self._error(message)
            if message != MORE:
                number, examined = message
                yield keys.pop(number), _with_remedies(examined)
            elif following := next(numbered, None):
                number, (keys[number], work) = following
                work = work._replace(files=list(map(_in_memory, work.files)))
                self._container.write(as_line((number, work)))
            else:
                self._container.write(as_line(None))

    def _error(self, failure: Failure) -> GraderError:
        message = failure.message
        if failure.folder:
            message = message.replace(f"{failure.folder}/", f"{self._folder}{os.sep}")
        if "No module named" in message or "is not installed" in message:
            message += f" If the assignment needs that library, {LIST_IT}."
        return GraderError(f"In the container: {message}")


def _running_engine(refusal: CannotConfine) -> Engine:
    problems = []
    for engine in installed_engines():
        if not (problem := engine.problem()):
            return engine
        problems.append(problem)
    if not problems:
        raise refusal
    raise CannotConfine(refusal.cause, problems)


def _files_in(folder: Path, protected: set[Path], prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """Less any class's work and results that are kept there."""
    for path in folder.iterdir():
        name, target = prefix + path.name, path.resolve()
        if target in protected:
            continue
        if path.is_file():
            yield name, path.read_bytes()
        elif path.is_dir() and not (CLUTTER.search(f"{name}/") or (path / OWN).exists()):
            yield from _files_in(path, protected | {folder.resolve()}, f"{name}/")


def _in_memory(file: File) -> File:
    try:
        return file._replace(open=partial(io.BytesIO, file.read()))
    except Ungradable:
        return file._replace(open=partial(io.FileIO, ""))  # it can't be opened there either


def _with_remedies(examined: Examined) -> Examined:
    holds = [h._replace(remedy=REMEDIES.get(h.remedy, h.remedy)) for h in examined.holds]
    return examined._replace(holds=holds)
