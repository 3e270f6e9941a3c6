"""The manual's examples run as written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from support import require

import mrlib as mr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each fenced block, as (what follows the opening fence, its text)."""
    return re.findall(r"^```(.*)\n((?s:.*?))^```", page.read_text(encoding="utf-8"), re.MULTILINE)


def run(folder, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "python" in dict(blocks(page))], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path):
    script = "\n".join(text for kind, text in blocks(page) if kind == "python")
    require("mr.Spark(" not in script or mr.Spark.available(), "needs pyspark and Java")
    (tmp_path / "examples.py").write_text(script, encoding="utf-8")
    run(tmp_path, "examples.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_guide_to_writing_an_assignment(tmp_path):
    guide = blocks(ROOT / "docs" / "assignments.md")
    for folder in ("weather", "submissions"):
        (tmp_path / folder).mkdir()
    for kind, text in guide:
        if "file=" in kind:
            (tmp_path / kind.partition("file=")[2]).write_text(text, encoding="utf-8")
    cells = [nbformat.v4.new_code_cell(text) for kind, text in guide if kind == "python cell"]
    solved = nbformat.writes(nbformat.v4.new_notebook(cells=cells))
    (tmp_path / "weather" / "weather.ipynb").write_text(solved, encoding="utf-8")
    for student, text in {"ada": solved, "bo": solved.replace(" is not None", "")}.items():
        (tmp_path / "submissions" / f"{student}.ipynb").write_text(text, encoding="utf-8")

    for command in dict(guide)["sh run"].splitlines():
        run(tmp_path, "-m", "grader", *shlex.split(command)[1:])

    assert "hottest: passed" in (tmp_path / "weather" / "weather.ipynb").read_text(encoding="utf-8")
    assert "max(" not in (tmp_path / "handout/notebooks/weather.ipynb").read_text(encoding="utf-8")
    ada, bo = (tmp_path / "results" / "scores.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert ada.startswith("ada,hottest,4,4,")
    assert ",zero-dropped," in bo
