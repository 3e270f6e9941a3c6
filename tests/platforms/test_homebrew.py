"""Grading on Linux, made as like macOS with Homebrew's Python as it can be."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from authoring.commands import grades_in

from grader import samples
from grader.assignment import find_assignment
from grader.exercise import Program

HOMEBREW = "import sys\nsys.base_prefix = sys.base_exec_prefix = {link!r}\n"
MACOS = "import os, psutil\ndel os.fork, psutil.Process.io_counters\npsutil.LINUX = False\n"
ENDLESS = Program("def grep_mapper(*_):\n    while True:\n        pass")


@pytest.mark.parametrize("also", ["", MACOS], ids=["Homebrew", "and no fork"])
def test_grading_without_the_sandbox(tmp_path, also):
    (link := tmp_path / "opt").symlink_to(sys.base_prefix)
    (tmp_path / "private").mkdir()
    (tmp_path / "tmp").symlink_to("private")
    venv.create(own := tmp_path / "venv", symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": own}))
    # Homebrew does this in sitecustomize.py, a name that Debian's Python has taken.
    (libraries / "homebrew.py").write_text(HOMEBREW.format(link=str(link)) + also, "utf-8")
    ours = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r}); import homebrew"
    (libraries / "homebrew.pth").write_text(ours, "utf-8")
    sonnet = find_assignment("04_sonnet_search")
    (tmp_path / "ada.ipynb").write_text(samples.notebook(sonnet, {"grep": ENDLESS}), "utf-8")

    def python(*arguments):
        environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
        command = [own / "bin/python", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import sys; print(sys.base_prefix)") == f"{link}\n"
    python("-m", "grader", "grade", sonnet.name, "ada.ipynb", "--out", "out", "--no-sandbox")
    assert grades_in(tmp_path / "out")["ada"]["total"] == "14"
    assert list((tmp_path / "private").iterdir()) == []
