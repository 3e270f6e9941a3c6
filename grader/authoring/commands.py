"""The `mrgrade` commands that prepare an assignment."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from grader.assignment import Assignment, assignments, find_assignment
from grader.errors import GraderError

NAMES = typer.Argument(help="Assignments, or folders of your own. Left out: all of the kit's.")


def build(
    names: Annotated[list[str] | None, NAMES] = None,
    run: Annotated[
        bool, typer.Option(help="Also run each notebook, and store its outputs.")
    ] = False,
    check: Annotated[bool, typer.Option(help="Write nothing; fail if a file is stale.")] = False,
) -> None:
    """Try assignments on their known programs, and write what is generated from them."""
    from grader.authoring import building, mutants
    from grader.authoring.proofreading import ungraded

    for assignment in _chosen(names):
        if not check:
            building.build(assignment, run)
            for warning in chain(ungraded(assignment), mutants.warnings(assignment)):
                typer.echo(f"{assignment.name}: {warning}\n")
            typer.echo(f"Built {assignment.name}.")
        elif stale := building.out_of_date(assignment):
            raise GraderError(f"{stale[0]} is out of date. Run: mrgrade build {assignment.name}")


def release(
    out: Annotated[Path, typer.Argument(help="The folder to write the handout to.")],
    names: Annotated[list[str] | None, NAMES] = None,
    simplewiki: Annotated[
        Path | None, typer.Option(help="A copy of the Simple English Wikipedia links, to include.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(help="Where you will host OUT. Notebooks then fetch the kit, as on Colab."),
    ] = None,
    site: Annotated[
        bool, typer.Option("--site", help="Also write OUT/site, which runs in a browser.")
    ] = False,
) -> None:
    """Write the students' handout: notebooks without solutions, and all that they need."""
    from grader.authoring import releasing
    from grader.authoring.proofreading import ungraded

    course = _chosen(names)
    for path in releasing.release(course, out, simplewiki, url, site):
        typer.echo(f"Left {path} as it is: it holds someone's changes.")
    for assignment in course:
        for warning in ungraded(assignment):
            typer.echo(f"{assignment.name}: {warning}")
    count = "1 assignment" if len(course) == 1 else f"{len(course)} assignments"
    typer.echo(f"Wrote the handout for {count} to {out}.")


def _chosen(names: list[str] | None) -> list[Assignment]:
    if not names:
        return assignments()
    return [
        assignment
        for name in names
        for assignment in (
            assignments(Path(name))
            if any(Path(name).glob("*/exercises.py"))
            else [find_assignment(name)]
        )
    ]
