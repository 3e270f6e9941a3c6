"""The `mrgrade` commands that grade a class."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.assignment import find_assignment

if TYPE_CHECKING:
    from grader.reports.summary import Summary

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run students' code unconfined, with your own rights.")
]


def _file(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="FILE", help=help)


def grade(
    assignment: Annotated[
        str, typer.Argument(help="A name such as 04_sonnet_search, or the folder of your own.")
    ],
    out: Out,
    submissions: Annotated[
        Path | None,
        typer.Argument(help="A folder, an LMS's download, or one notebook. A regrade needs none."),
    ] = None,
    gradebook: Annotated[Path | None, _file("The LMS's export, to fill in for upload.")] = None,
    column: Annotated[str, typer.Option(help="The assignment's title or id in it.")] = "",
    settings: Annotated[Path | None, _file("Deadline, late table, pairs, points, limits.")] = None,
    times: Annotated[Path | None, _file("A table of student and time received.")] = None,
    marks: Annotated[list[Path] | None, _file("A marker's form or saved marking.")] = None,
    student: Annotated[
        str, typer.Option(metavar="NAME", help="SUBMISSIONS is this one student's work.")
    ] = "",
    confirm: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Accept what the last run queried for this student."),
    ] = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Drop an earlier run's file, flag or student's work."),
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade a class: grades, feedback pages, a report, and the file to upload."""
    from grader.grading import Inputs, grade_class

    inputs = Inputs(
        submissions,
        settings,
        gradebook,
        column,
        times,
        marks or [],
        student,
        confirm or [],
        forget or [],
    )
    _tell(grade_class(find_assignment(assignment), inputs, out, not no_sandbox), out)


def demo(out: Out, no_sandbox: NoSandbox = False) -> None:
    """Make a small generated class, and grade it."""
    from grader import samples
    from grader.grading import Inputs, grade_class

    assignment, folder = find_assignment("04_sonnet_search"), out / "generated-class"
    samples.write_class(folder, assignment, 30)
    samples.write_oddities(folder, assignment)
    typer.echo(f"Generated a class for {assignment.name} in {folder}. No student is real.")
    _tell(grade_class(assignment, Inputs(folder, is_demo=True), out, not no_sandbox), out)


def _tell(summary: Summary, out: Path) -> None:
    from grader.reports.summary import as_text

    typer.echo(as_text(summary, out))
