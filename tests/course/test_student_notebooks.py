import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from grader.authoring.notebooks import REPEATABLE

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def run(notebook, folder, allow_errors=False):
    NotebookClient(notebook, timeout=300, allow_errors=allow_errors).execute(
        cwd=folder, env=os.environ | REPEATABLE
    )
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def run_cells(folder, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    return run(nbformat.v4.new_notebook(cells=cells), folder, allow_errors=True)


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


def test_what_a_student_sees_when_things_go_wrong(tmp_path):
    waiting, later, typo, failed, stopped, alive = run_cells(
        tmp_path,
        "import mrlib as mr\nanswer = mr.todo('search')",
        "answer + 1",
        "anwser + 1",
        "def mapper(n, line):\n    yield line.splat(), 1\n\nmr.map_reduce(mapper, max, [(1, 'a')])",
        "def search_compare(a, b):\n    while True: pass\n\nmr.check('search_order')",
        "1 + 1",
    )
    line = 'This needs the exercise "search". Finish it, then run this cell again.\n'
    assert ["".join(output.text for output in cell) for cell in (waiting, later)] == [line, line]
    assert [output.ename for output in typo] == ["NameError"]
    [shown] = failed[0].traceback
    assert "yield line.splat(), 1" in shown
    assert "engine.py" not in shown
    assert ["was stopped" in output.data["text/html"] for output in stopped] == [True]
    assert alive[0].data["text/plain"] == "2"
