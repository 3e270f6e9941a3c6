"""The `mrgrade gradescope` command."""

from pathlib import Path
from typing import Annotated

import typer

from grader.assignment import find_assignment


def gradescope(
    assignment: Annotated[
        str, typer.Argument(help="A name such as 04_sonnet_search, or the folder of your own.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path(
        "autograder.zip"
    ),
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings: points, limits and libraries.")
    ] = None,
) -> None:
    """Write the zip that Gradescope asks for under Configure Autograder."""
    from grader.gradescope.packing import write_autograder

    points = write_autograder(find_assignment(assignment), out, settings)
    typer.echo(f"Wrote {out}. It holds the solutions, so give it to Gradescope alone.")
    typer.echo(f"Set the assignment's autograder points to {points:g}.")
