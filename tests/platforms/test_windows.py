"""The tests of anywhere.py, on Windows' own CPython under Wine."""

import subprocess
import sys

import pytest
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


def test_grading_gives_the_same_files_as_on_linux(windows, tmp_path):
    def results(work):
        [folder] = {path.resolve() for path in work.glob("*/*/the results")}
        paths = [*folder.glob("*.csv"), folder / "marking.html", *folder.glob("feedback/*")]
        return {path.name: path.read_bytes() for path in paths}

    here = [sys.executable, "-m", "pytest", ANYWHERE, "--basetemp", tmp_path / "linux"]
    subprocess.run([*here, "-k", "test_grading"], check=True)
    assert results(windows.pytest("-k", "test_grading")) == results(tmp_path / "linux")
