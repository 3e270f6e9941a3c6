"""What students run needs no fork, Unix signal, UTF-8 locale, SciPy or network."""

import os
import subprocess
import sys

import pytest

from grader.assignment import find_assignment
from grader.authoring.notebooks import REPEATABLE

# Loaded by every new interpreter, workers included.
TAKE_AWAY = """
import os, signal, sys, warnings
for name in ("fork", "forkpty", "killpg", "setsid", "sched_getaffinity", "register_at_fork"):
    delattr(os, name)
for name in ("SIGALRM", "SIGKILL", "SIGCHLD", "SIGHUP", "SIGUSR1", "alarm", "setitimer"):
    delattr(signal, name)
sys.modules.update(resource=None, pyspark=None, scipy=None)
warnings.filterwarnings("error", category=EncodingWarning, module="mrlib")
"""
BARE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}


@pytest.mark.parametrize("name", ["02_cards", "04_sonnet_search", "08_pagerank", "10_at_scale"])
def test_a_lesson_runs_without_them(name, tmp_path):
    folder = tmp_path / "mon dossier été"
    folder.mkdir()
    (tmp_path / "sitecustomize.py").write_text(TAKE_AWAY, encoding="utf-8")
    save = "mr.trace(lambda *pair: pair, mr.sum_values, [('♠', 1)]).save('run.html')"
    cells = [
        "import sys; sys.stdout.reconfigure(errors='replace')",
        *find_assignment(name).solved_cells,
    ]
    (folder / "lesson.py").write_text(
        "\n".join([*cells, save, "assert mr.check()"]), encoding="utf-8"
    )
    watched = {"PYTHONPATH": str(tmp_path), "PYTHONWARNDEFAULTENCODING": "1"}
    environment = os.environ | REPEATABLE | BARE | watched
    result = subprocess.run(
        [sys.executable, "lesson.py"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert (folder / "run.html").stat().st_size > 1000
