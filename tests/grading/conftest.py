import csv
import html
import io
import re
import shutil
import zipfile
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from support import require
from typer.testing import CliRunner

from grader import grading, samples
from grader.assignment import find_assignment
from grader.cli import app
from grader.sandbox.examiner import Examiner


@pytest.fixture(scope="session")
def assignment():
    return find_assignment("04_sonnet_search")


@pytest.fixture(scope="session")
def work(assignment):
    """Notebooks worth all 17 points, 15 of them, and none."""
    wrong = next(p for p in assignment.programs("search_order", "wrong") if "longest" in p.name)
    return SimpleNamespace(
        right=samples.notebook(assignment, {}),
        flawed=samples.notebook(assignment, {"search_order": wrong}),
        untouched=samples.notebook(assignment, {e.id: None for e in assignment.exercises}),
        script="\n\n".join(samples.code_cells(assignment, {})),
    )


@pytest.fixture
def zipped():
    def make(files):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return make


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into the folder that the test runs in."""
    monkeypatch.chdir(tmp_path)

    def make(files, folder="."):
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / folder

    return make


@pytest.fixture
def table(tmp_path):
    def read(name):
        with (tmp_path / "out" / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return read


@pytest.fixture
def grade(write, table):
    """Runs the command, and gives the rows of grades.csv by student. `.said` is what it printed."""

    def run(*arguments):
        command = ["grade", "04_sonnet_search", *arguments, "--out", "out"]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        run.said = result.output
        header, *rows = table("grades.csv")
        return {row[0]: dict(zip(header, row, strict=True)) for row in rows}

    return run


@pytest.fixture(scope="session")
def examiner(assignment):
    with Examiner(assignment) as started:
        yield started


@pytest.fixture
def warm(examiner, monkeypatch):
    """Has every run use one real examiner, which saves starting and testing one for each."""
    monkeypatch.setattr(grading, "Examiner", lambda *_: nullcontext(examiner))


@pytest.fixture
def page(tmp_path):
    """The words on one of the pages."""

    def read(name):
        source = (tmp_path / "out" / name).read_text(encoding="utf-8").partition("<body>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", source)).split())

    return read


@pytest.fixture
def browser():
    require(shutil.which("chromium"), "needs Chromium")
    from playwright.sync_api import sync_playwright

    quiet = "background-networking component-update sync quic"
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet.split())]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield chromium
        chromium.close()
