"""The tests of anywhere.py, on Windows' own CPython under Wine."""

import subprocess
import sys

import pytest
from authoring.commands import grades_in, succeed
from platforms.wine import ANYWHERE, Windows


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with Windows(tmp_path_factory.mktemp("windows")) as machine:
        yield machine


def test_it_is_windows_with_its_usual_encoding(windows):
    ask = "import sys; print(sys.platform, sys.stdout.encoding)"
    assert windows.run(windows.scripts / "python.exe", "-c", ask).split() == ["win32", "cp1252"]


def test_every_lesson_runs_in_a_kernel(windows):
    windows.pytest("-k", "test_lesson")


def test_checks_processes_streaming_and_release(windows):
    windows.pytest("-k", "not (test_lesson or test_grading)")


def results_in(work):
    [folder] = {path.resolve() for path in work.glob("*/*/the results")}
    return folder


def pages_and_tables(folder):
    paths = [*folder.glob("*.csv"), folder / "marking.html", *folder.glob("feedback/*")]
    return {path.name: path.read_bytes() for path in paths}


def test_grading_gives_the_files_that_linux_gives_and_linux_can_carry_on(windows, tmp_path):
    here = [sys.executable, "-m", "pytest", ANYWHERE, "--basetemp", tmp_path / "linux"]
    subprocess.run([*here, "-k", "test_grading"], check=True)
    out = results_in(windows.pytest("-k", "test_grading"))
    assert pages_and_tables(out) == pages_and_tables(results_in(tmp_path / "linux"))

    before = grades_in(out)
    succeed("grade", "04_sonnet_search", out.with_name("the class"), "--out", out, "--no-sandbox")
    assert grades_in(out) == before
