"""The kit from a wheel and from a git URL, with just its own libraries and no checkout in sight."""

import csv
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from platforms.installing import cached, download
from support import require

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PIP = [sys.executable, "-m", "pip"]
SOURCES = ["pyproject.toml", "README.md", ".gitignore", "mrlib", "grader", "datasets"]


def copy_of_the_sources(folder):
    folder.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def as_a_wheel(sources):
    download(*PIP, "wheel", "--no-deps", "--wheel-dir", sources / "dist", sources)
    return next(sources.glob("dist/*.whl"))


def as_a_git_url(sources):
    require(shutil.which("git"), "needs git")
    git = ["git", "-C", sources, "-c", "user.name=Kim", "-c", "user.email=kim@example.edu"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "The kit"]:
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"git+{sources.as_uri()}"


@pytest.fixture(scope="module")
def libraries():
    needed = PROJECT["dependencies"]
    recipe = repr([sys.version, needed])
    return cached("libraries", recipe, lambda to: download(*PIP, "install", "-t", to, *needed))


@pytest.mark.parametrize("packed", [as_a_wheel, as_a_git_url])
def test_an_installed_kit_releases_grades_and_streams(packed, libraries, tmp_path):
    venv, sources = tmp_path / "venv", copy_of_the_sources(tmp_path / "sources")
    paths = sysconfig.get_paths("venv", {"base": venv})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    download(*PIP, "--python", venv, "install", "--no-deps", packed(sources))
    Path(paths["purelib"], "libraries.pth").write_text(str(libraries), encoding="utf-8")
    work = tmp_path / "class"
    work.mkdir()
    shutil.copy(sources / "grader/course/02_cards/02_cards.ipynb", work / "ann.ipynb")
    sources.rename(tmp_path / "gone")

    def run(command):
        program, *arguments = command.split()
        words = [Path(paths["scripts"], program), *arguments]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run("mrgrade --version") == f"mrlib {PROJECT['version']}\n"

    def installed():
        return [path for path in venv.rglob("*") if "__pycache__" not in path.parts]

    before = installed()
    run("mrgrade release handout 02_cards 14_hadoop")
    assert installed() == before  # it may be read-only
    shutil.copy(tmp_path / "handout/notebooks/02_cards.ipynb", work / "bo.ipynb")
    run("mrgrade grade 02_cards class --out results")
    with (tmp_path / "results/scores.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sum(float(row["points"]) for row in rows if row["student"] == "ann") == 15
    assert {row["points"] for row in rows if row["student"] == "bo"} == {"0"}
    assert (tmp_path / "results/marking.html").exists()

    (tmp_path / "lines.txt").write_text("to\t2\nbe\t1\n", encoding="utf-8")
    run("mrstream -input lines.txt -output sorted -mapper cat")
    assert (tmp_path / "sorted/part-00000").read_bytes() == b"be\t1\nto\t2\n"
