"""Run a solved notebook to refresh its outputs, and make the students' notebook from it."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat

from grader.assignment import Assignment, fingerprint_of
from grader.errors import GraderError
from grader.setup_cell import is_setup_cell

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
# Stored outputs must not depend on the network, or on how long a cell took.
REPEATABLE = {"MRLIB_OFFLINE": "1", "TQDM_DISABLE": "1"}


def student_notebook(assignment: Assignment) -> str:
    notebook = nbformat.read(assignment.notebook_path, as_version=4)
    for cell, given in zip(notebook.cells, assignment.handout, strict=True):
        cell.source, cell.metadata = given.source, {}
        for name in list(cell.get("attachments", {})):
            if f"attachment:{name}" not in unquote(cell.source):  # a model answer's picture
                del cell.attachments[name]
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return _tidy(notebook, mrlib={"fingerprint": assignment.fingerprint})


def has_been_typed_in(path: Path) -> bool:
    try:
        notebook = nbformat.read(path, as_version=4)
    except ValueError, nbformat.ValidationError:
        return True
    as_written = notebook.metadata.get("mrlib", {}).get("fingerprint")
    return as_written != fingerprint_of(
        cell.source for cell in notebook.cells if not is_setup_cell(cell.source)
    )


def refresh_outputs(assignment: Assignment) -> None:
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    notebook = nbformat.read(assignment.notebook_path, as_version=4)
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True, timeout=600
    )
    try:
        client.execute(cwd=str(assignment.folder), env=os.environ | REPEATABLE)
    except CellExecutionError as error:
        raise GraderError(f"{assignment.notebook_path} does not run.\n{error}") from error
    assignment.notebook_path.write_text(_tidy(notebook), encoding="utf-8", newline="\n")


def _tidy(notebook: Any, **metadata: Any) -> str:
    """The notebook as text that is the same whoever made it."""
    notebook.metadata, notebook.nbformat_minor = nbformat.from_dict(METADATA | metadata), 5
    for number, cell in enumerate(notebook.cells, 1):
        cell.id = f"cell-{number}"
    return nbformat.writes(notebook) + "\n"
