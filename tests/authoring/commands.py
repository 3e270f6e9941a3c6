"""What the tests of authoring share."""

import csv
import subprocess
import sys
from pathlib import Path

RELEASED = Path(__file__).parent / "released"  # made by the first release


def mrgrade(*arguments, cwd=None):
    command = [sys.executable, "-m", "grader", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def succeed(*arguments, cwd=None):
    result = mrgrade(*arguments, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return result.stdout


def grades_in(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}
