"""The `mrgrade` command."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from grader.authoring.commands import build, release
from grader.commands import demo, grade
from grader.errors import GraderError
from grader.gradescope.commands import gradescope
from mrlib.datasets import DataError

app = typer.Typer(
    help="Hand out and grade mrlib's assignments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(release)
app.command()(grade)
app.command()(gradescope)
app.command()(demo)
app.command()(build)


def _tell_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"mrlib {version('mrlib')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_tell_version, help="Show the kit's version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of some names
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except (GraderError, DataError, OSError) as error:
        typer.echo(f"mrgrade: {error}", err=True)
        raise SystemExit(1) from error
