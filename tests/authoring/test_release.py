import json
import re
import shutil
import subprocess
import sys
from zipfile import ZipFile

import nbformat
import pytest
from authoring.commands import RELEASED, mrgrade

from grader.assignment import COURSE, assignments

SONNET = "04_sonnet_search"


def wheel_of(folder):
    [path] = folder.glob("*.whl")
    with ZipFile(path) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cours été") / "hand out"
    result = mrgrade("release", folder)
    assert result.returncode == 0, result.stderr
    return folder


def test_the_handout_holds_no_solution_and_no_output(handout):
    files = wheel_of(handout)
    assert {name.split("/")[0].split("-")[0] for name in files} == {"mrlib"}
    assert b"typer" not in next(data for name, data in files.items() if name.endswith("METADATA"))
    for assignment in assignments():
        notebook = nbformat.read(handout / "notebooks" / assignment.notebook_path.name, 4)
        nbformat.validate(notebook)
        assert not any(cell.get("outputs") or "SOLUTION" in cell.source for cell in notebook.cells)
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        assert code == assignment.handout_cells


def test_the_handouts_wheel_works_alone(handout, tmp_path):
    [wheel] = handout.glob("*.whl")
    assert f"./{wheel.name}" in (handout / "requirements.txt").read_text(encoding="utf-8")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--target", tmp_path, wheel], check=True)
    code = (
        "import mrlib as mr; print(mr.__file__); print(len(mr.datasets.sonnet()));"
        "search_compare = lambda a, b: len(a) <= len(b); mr.check('search_order')"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.splitlines() == [
        str(tmp_path / "mrlib" / "__init__.py"),
        "14",
        "search_order: passed, 2 of 2 points",
    ]


def test_the_wheel_asks_for_the_libraries_that_students_import_and_no_others(handout):
    files = wheel_of(handout)
    source = "\n".join(data.decode() for name, data in files.items() if name.endswith(".py"))
    source += "\n".join(["", *(cell for each in assignments() for cell in each.handout_cells)])
    imported = set(re.findall(r"^\s*(?:from (\w+)\S* )?import (?(1)|(\w+))", source, re.MULTILINE))
    libraries = {a or b for a, b in imported} - sys.stdlib_module_names
    libraries -= {"mrlib", "IPython", "PIL", "py4j"}  # these come with Jupyter, matplotlib, pyspark
    libraries |= {"openpyxl", "pillow"}  # pandas reads workbooks with the first
    metadata = next(data for name, data in files.items() if name.endswith("METADATA")).decode()
    assert libraries == set(re.findall(r"Requires-Dist: (\w+)", metadata))


def test_a_later_release_adds_to_the_handout_and_keeps_peoples_work(tmp_path):
    links = tmp_path / "simplewiki-links"
    links.write_text("1 2\n2 3\n", encoding="utf-8")
    out = tmp_path / "out"
    assert mrgrade("release", out, SONNET, "--simplewiki", links).returncode == 0
    path = out / "notebooks" / f"{SONNET}.ipynb"
    work = path.read_text(encoding="utf-8").replace("mr.todo(", "my_answer(")
    path.write_text(work, encoding="utf-8")
    with (out / "requirements.txt").open("a", encoding="utf-8") as requirements:
        requirements.write("seaborn\n")

    assert "Left" in mrgrade("release", out, SONNET).stdout
    assert mrgrade("release", out, "02_cards").returncode == 0
    assert path.read_text(encoding="utf-8") == work
    [wheel] = out.glob("*.whl")
    assert (out / "requirements.txt").read_text(encoding="utf-8").split() == [
        "jupyterlab",
        f"./{wheel.name}",
        "seaborn",
    ]
    added = {name.rpartition("/")[2] for name in wheel_of(out) if re.search("tables/|wiki-", name)}
    assert added == {"02_cards.checks.json", f"{SONNET}.checks.json", "simplewiki-links.gz"}


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        (f"{SONNET}.ipynb", "### END SOLUTION", "", "has no partner"),
        (f"{SONNET}.ipynb", "SOLUTION", "ANSWER", "between solution markers"),
        ("programs.toml", "len(a) >= len(b)", "len(b) >= len(a)", "gets full marks"),
        ("programs.toml", "np.less_equal", "np.less", "a right program loses points"),
        ("programs.toml", 'name = "start-only"', 'nom = "start-only"', "programs.toml"),
        ("exercises.py", "[-3, -1, 1, 3]", "[1]", "two different answers"),
    ],
)
def test_a_flawed_assignment_is_not_released(tmp_path, file, old, new, complaint):
    folder = shutil.copytree(COURSE / SONNET, tmp_path / SONNET)
    text = (folder / file).read_text(encoding="utf-8")
    (folder / file).write_text(text.replace(old, new), encoding="utf-8")
    result = mrgrade("release", tmp_path / "out", folder)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert complaint in result.stderr
    assert not (tmp_path / "out").exists()


def test_assignments_may_share_a_data_file_but_not_just_its_name(tmp_path):
    folders = [shutil.copytree(COURSE / name, tmp_path / name) for name in ("02_cards", SONNET)]
    for folder in folders:
        (folder / "data").mkdir()
        (folder / "data" / "input.txt").write_bytes(b"shared")
    assert mrgrade("release", tmp_path / "same", *folders).returncode == 0
    assert (tmp_path / "same" / "notebooks" / "data" / "input.txt").read_bytes() == b"shared"

    (folders[0] / "data" / "input.txt").write_bytes(b"its own")
    result = mrgrade("release", tmp_path / "different", *folders)
    assert "different files called data/input.txt" in result.stderr
    assert not (tmp_path / "different").exists()


def test_a_stale_table_fails_the_check(tmp_path):
    folder = shutil.copytree(RELEASED / "weather", tmp_path / "weather")
    assert (
        mrgrade("build", folder).returncode == mrgrade("build", folder, "--check").returncode == 0
    )
    table = folder / "weather.checks.json"
    table.write_text(json.dumps(json.loads(table.read_bytes())[1:]), encoding="utf-8")
    assert "out of date" in mrgrade("build", folder, "--check").stderr
