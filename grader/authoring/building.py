"""`mrgrade build`: bring all that is generated from a solved notebook up to date."""

from collections import Counter
from pathlib import Path

from grader.assignment import COURSE, Assignment
from grader.authoring.notebooks import has_been_typed_in, refresh_outputs, student_notebook
from grader.authoring.proofreading import slips
from grader.authoring.tabulating import public_tables
from grader.authoring.vetting import flaws
from grader.errors import GraderError
from mrlib.tutor.table import SUFFIX, TABLES, to_json

CHECKOUT = COURSE.parent.parent


def build(assignment: Assignment, run: bool) -> None:
    vet([assignment])
    for path, text in generated_files(assignment).items():
        if path.suffix == ".ipynb" and path.exists() and has_been_typed_in(path):
            raise GraderError(f"{path} has been typed in. Move it away, then build again.")
        path.write_text(text, encoding="utf-8", newline="\n")
    if run:
        refresh_outputs(assignment)


def out_of_date(assignment: Assignment) -> list[Path]:
    return [
        path
        for path, text in generated_files(assignment).items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    ]


def vet(course: list[Assignment], trust_shipped: bool = False) -> None:
    ids = Counter(exercise.id for assignment in course for exercise in assignment.exercises)
    found = [f"two exercises are called {id}" for id, count in ids.items() if count > 1]
    for assignment in course:
        own = [*slips(assignment), *flaws(assignment, trust_shipped)]
        found += [f"{assignment.name}, {flaw}" for flaw in own]
    if found:
        raise GraderError("\n\n".join(found))


def generated_files(assignment: Assignment) -> dict[Path, str]:
    table_name, tables = assignment.name + SUFFIX, to_json(public_tables(assignment))
    if assignment.folder.parent != COURSE.resolve():
        return {assignment.folder / table_name: tables}
    if not (CHECKOUT / "pyproject.toml").exists():
        raise GraderError("The kit's own assignments are built in a checkout of the kit.")
    notebook = CHECKOUT / "notebooks" / assignment.notebook_path.name
    return {notebook: student_notebook(assignment), TABLES / table_name: tables}
