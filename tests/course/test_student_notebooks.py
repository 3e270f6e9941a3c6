import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from grader.authoring.notebooks import REPEATABLE

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def run(notebook, folder):
    NotebookClient(notebook, timeout=300).execute(cwd=folder, env=os.environ | REPEATABLE)
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_blank_notebook_runs_to_its_end_with_no_traceback_or_empty_chart(path, tmp_path):
    cells = run(nbformat.read(path, as_version=4), tmp_path)
    outputs = [output for cell in cells for output in cell]
    assert not [out for out in outputs if out.output_type == "error" or out.get("name") == "stderr"]
    # This is how Jupyter shows axes that were made by a cell which then had nothing to draw.
    assert not [
        out for out in outputs if "<Figure size" in out.get("data", {}).get("text/plain", "")
    ]
    [scorecard] = cells[-1]
    assert scorecard.data["text/plain"].startswith(f"{path.stem}: 0 of ")
    assert all(": not started" in line for line in scorecard.data["text/plain"].splitlines()[1:])
