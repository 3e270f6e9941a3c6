"""An assignment is a folder: the solved notebook, `exercises.py` and `programs.toml`."""

import atexit
import io
import json
import runpy
import shutil
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from grader.blanking import DEFINITION, blank, blank_answer, blank_text, file_written
from grader.errors import GraderError
from grader.exercise import Exercise, Program
from grader.notebook.solved import run_answers
from grader.question import Question, label_of

COURSE = Path(__file__).parent / "course"


class Cell(NamedTuple):
    kind: str  # "code", "markdown" or "raw"
    source: str
    metadata: dict[str, Any]

    @property
    def is_code(self) -> bool:
        return self.kind == "code"


class Assignment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.name = self.folder.name
        self.notebook_path = self.folder / f"{self.name}.ipynb"
        for path in (self.notebook_path, self.folder / "exercises.py"):
            if not path.is_file():
                raise GraderError(f"{path} is missing: an assignment's folder must hold it.")

    @cached_property
    def _declared(self) -> dict[str, Any]:
        return runpy.run_path(str(self.folder / "exercises.py"))

    @cached_property
    def exercises(self) -> list[Exercise]:
        if not self._declared.get("EXERCISES"):
            raise GraderError(f"{self.folder / 'exercises.py'} must set EXERCISES to a list.")
        return list(self._declared["EXERCISES"])

    @cached_property
    def questions(self) -> list[Question]:
        """The written ones, which people mark."""
        listed = self._declared.get("QUESTIONS", [])
        # Before it meant this, an exercises.py was free to use the name for its own data.
        return [each for each in listed if isinstance(each, Question)]

    @cached_property
    def owners(self) -> dict[str, str]:
        """Each function, class or number that students write, and its exercise."""
        return {name: exercise.id for exercise in self.exercises for name in exercise.functions}

    @cached_property
    def scripts(self) -> dict[str, str]:
        """Each file that they write with `%%writefile`, and its exercise."""
        return {name: exercise.id for exercise in self.exercises for name in exercise.scripts}

    def data_files(self) -> list[Path]:
        """What the lesson reads, which goes wherever its notebook does."""
        return sorted(path for path in self.folder.glob("data/**/*") if path.is_file())

    @cached_property
    def workplace(self) -> Path:
        """Where its code runs. One that writes files gets a copy: the folder may be read-only."""
        if not any(map(file_written, self.solved_cells)):
            return self.folder
        atexit.register(shutil.rmtree, copy := Path(mkdtemp(prefix="mrgrade-")), ignore_errors=True)
        self._copy_data(copy)
        return copy

    @contextmanager
    def in_a_copy(self) -> Iterator[None]:
        """Work in a new folder that holds the lesson's data, and goes afterwards."""
        with TemporaryDirectory() as folder, chdir(folder):
            self._copy_data(Path(folder))
            yield

    def _copy_data(self, folder: Path) -> None:
        for path in self.data_files():
            target = folder / path.relative_to(self.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)  # without its mode, which may be read-only

    def programs(self, exercise: str, kind: str) -> list[Program]:
        """An exercise's known "wrong" programs, or its other "right" ones."""
        return self._programs.get((exercise, kind), [])

    @cached_property
    def _programs(self) -> dict[tuple[str, str], list[Program]]:
        path = self.folder / "programs.toml"
        try:
            listed = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
            programs = {
                (exercise, kind): [Program(**entry) for entry in entries]
                for exercise, kinds in listed.items()
                for kind, entries in kinds.items()
            }
        except (tomllib.TOMLDecodeError, TypeError, AttributeError) as error:
            raise GraderError(f"{path}: {error}") from error
        for exercise, kind in programs:
            if exercise not in [each.id for each in self.exercises] or kind not in (
                "right",
                "wrong",
            ):
                raise GraderError(
                    f"{path}: [[{exercise}.{kind}]] needs an exercise's id, then right or wrong."
                )
        return programs

    @cached_property
    def solved(self) -> list[Cell]:
        try:
            return [
                Cell(cell["cell_type"], _joined(cell["source"]), cell.get("metadata", {}))
                for cell in json.loads(self.notebook_path.read_bytes())["cells"]
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise GraderError(f"{self.notebook_path} is damaged, or is no notebook.") from error

    @cached_property
    def handout(self) -> list[Cell]:
        """The same cells as students get them."""
        return [Cell(cell.kind, self._blanked(cell), {}) for cell in self.solved]

    def _blanked(self, cell: Cell) -> str:
        if question := label_of(cell.source):
            return blank_answer(cell.source, question, cell.is_code)
        if cell.is_code:
            return blank(cell.source, self.owners | self.scripts)
        return blank_text(cell.source)

    @cached_property
    def solved_cells(self) -> list[str]:
        """The source of each code cell."""
        return [cell.source for cell in self.solved if cell.is_code]

    @cached_property
    def handout_cells(self) -> list[str]:
        return [cell.source for cell in self.handout if cell.is_code]

    @cached_property
    def fingerprint(self) -> str:
        """Tells this version of the students' notebook from others. Its metadata carries it."""
        return fingerprint_of(cell.source for cell in self.handout)

    def unblanked(self) -> list[str]:
        """What students are to write, but the handout lacks a blank for, or holds the answer to."""
        texts = defaultdict(list)
        for cell in self.handout_cells:
            script = file_written(cell)
            for name, text in [(script, cell)] if script else DEFINITION.findall(cell):
                texts[name].append(text)
        return [
            name
            for name in self.owners | self.scripts
            if not texts[name] or not all("mr.todo(" in text for text in texts[name])
        ]

    def namespace(self, program: str = "") -> dict[str, Any]:
        """Run the solved notebook's answers afresh, then `program` on top of them."""
        sources = [
            "" if label_of(cell) or file_written(cell) in self.scripts else cell
            for cell in [*self.solved_cells, program]
        ]
        with chdir(self.workplace), redirect_stdout(io.StringIO()):
            return run_answers(sources, self.handout_cells, self.owners)

    @cached_property
    def reference(self) -> dict[str, Any]:
        return self.namespace()


def fingerprint_of(sources: Iterable[str]) -> str:
    return sha256("\0".join(sources).encode()).hexdigest()[:16]


def _joined(source: str | list[str]) -> str:
    return "".join(source).replace("\r\n", "\n")


@cache
def assignments(course: Path = COURSE) -> list[Assignment]:
    """Those in a folder of assignments, or the one that the folder is."""
    declarations = [*course.glob("exercises.py"), *sorted(course.glob("*/exercises.py"))]
    if not declarations:
        raise GraderError(f"{course} holds no assignment: a folder with an exercises.py in it.")
    return [Assignment(path.parent) for path in declarations]


def find_assignment(name: str) -> Assignment:
    """One of the kit's by its name, or an instructor's own by the path of its folder."""
    if (Path(name) / "exercises.py").is_file():
        return Assignment(Path(name))
    known = {path.parent.name: path.parent for path in sorted(COURSE.glob("*/exercises.py"))}
    if folder := known.get(name.removesuffix(".ipynb")):
        return Assignment(folder)
    raise GraderError(
        f"There is no assignment called {name}. Give the folder of one of your own, or one of: "
        f"{', '.join(known)}."
    )
