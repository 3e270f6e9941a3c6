"""The GitHub workflow, as far as it can be checked without GitHub."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from platforms.installing import cached, download
from support import require

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / ".github/workflows/test.yml"


def test_actionlint_finds_nothing():
    require(shutil.which("micromamba"), "needs micromamba, to fetch actionlint")
    create = ["micromamba", "create", "-y", "-c", "conda-forge", "actionlint", "shellcheck", "-p"]
    folder = cached("actionlint", " ".join(create), lambda to: download(*create, to / "env"))
    programs = folder / "env/bin"
    command = [programs / "actionlint", "-shellcheck", programs / "shellcheck", WORKFLOW]
    subprocess.run(command, check=True)


@pytest.mark.parametrize("selection", re.findall("run: pytest (.*)", WORKFLOW.read_text("utf-8")))
def test_each_job_selects_some_tests(selection):
    command = [sys.executable, "-m", "pytest", "--collect-only", *shlex.split(selection)]
    subprocess.run(command, cwd=ROOT, check=True)
