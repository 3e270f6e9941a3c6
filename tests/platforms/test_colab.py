"""`release --url`, on a Python with Colab's versions of its libraries, and without the kit."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from authoring.commands import grades_in, succeed
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient
from platforms.installing import cached, download
from support import require

from grader.assignment import assignments, find_assignment
from grader.errors import GraderError

PINS = Path(__file__).with_name("colab-pins.txt")
SONNET = find_assignment("04_sonnet_search")
STARTUP = "import chardet"  # the worst case: the old one is loaded, and `requests` is yet to be


def colabs_python():
    ask = ["python3.13", "-c", "import ensurepip, sys; print(sys.executable)"]
    if shutil.which(ask[0]) and (found := subprocess.run(ask, capture_output=True).stdout):
        return os.fsdecode(found.strip())
    require(shutil.which("micromamba"), "needs python3.13, or micromamba to fetch it")
    create = ["micromamba", "create", "-y", "-c", "conda-forge", "python=3.13", "-p"]
    folder = cached("python", "3.13", lambda folder: download(*create, folder / "env"))
    return str(folder / "env/bin/python")


@pytest.fixture(scope="module")
def new_colab(tmp_path_factory):
    """Gives the folder of a new machine."""
    python, libraries = colabs_python(), "lib/python3.13/site-packages"

    def install(folder):
        subprocess.run([python, "-m", "venv", folder], check=True)
        pip = [folder / "bin/python", "-m", "pip"]
        download(*pip, "install", "-r", PINS)
        download(*pip, "download", "--dest", folder / "index", "chardet")

    image = cached("colab", python + PINS.read_text(encoding="utf-8"), install)

    def machine():
        folder = tmp_path_factory.mktemp("colab")
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
        (folder / libraries / "image.pth").write_text(str(image / libraries), encoding="utf-8")
        (folder / "index").symlink_to(image / "index")
        return folder

    return machine


@pytest.fixture(scope="module")
def colab(new_colab):
    return new_colab()


def run_all(machine, notebook, folder):
    """Gives every output. All that pip can find, besides the kit, is the newest chardet."""
    manager = AsyncKernelManager()
    command = [str(machine / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager._kernel_spec = KernelSpec(argv=[*command, f"--IPKernelApp.code_to_run={STARTUP}"])
    client = NotebookClient(notebook, km=manager, allow_errors=True, startup_timeout=300)
    own = {"HOME": str(machine), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(machine / "index")}
    client.execute(cwd=str(folder), env=os.environ | own, cleanup_kc=True)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def complaints(outputs):
    return [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


def released(folder, assignment):
    return nbformat.read(folder / "notebooks" / assignment.notebook_path.name, 4)


def solved(folder, assignment):
    notebook = released(folder, assignment)
    for cell, answer in zip(notebook.cells[1:], assignment.solved, strict=True):
        cell.source = re.sub("### (BEGIN|END) SOLUTION", "", answer.source)
    return notebook


def first_cell_and(notebook, code):
    notebook.cells[1:] = [nbformat.v4.new_code_cell(code)]
    return notebook


@pytest.mark.parametrize("assignment", assignments(), ids=lambda each: each.name)
def test_every_lesson_runs_with_no_restart_and_no_warning(colab, handout, assignment, tmp_path):
    notebook = solved(handout.folder, assignment)
    outputs = run_all(colab, notebook, tmp_path)
    assert notebook.cells[0].outputs == []
    assert complaints(outputs) == []
    shown = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    assert [each.id for each in assignment.exercises if f"{each.id}: passed" not in shown] == []


@pytest.mark.parametrize(
    ("body", "then", "said"),
    [
        (
            "while True:\n        try: len(line)\n        except: pass",
            "mr.check('search')",
            "Look for a loop or a generator that never",
        ),
        ("while True: pass", "mr.pairs_from(search_mapper, 1, 'be', 'e')", "limit_loops(False)"),
        ("yield from (); return [('a', 1)]", "mr.check('search')", "which Python throws away"),
        (
            "return [(w, line_number + 1) for w in line.split() if substring in w]",
            "mr.check('search')",
            "Look at whether this part belongs",
        ),
    ],
)
def test_the_tutor_reads_colabs_older_bytecode_too(colab, handout, tmp_path, body, then, said):
    notebook = solved(handout.folder, SONNET)
    wrong = f"def search_mapper(line_number, line, substring):\n    {body}"
    notebook.cells += map(nbformat.v4.new_code_cell, [wrong, then])
    run_all(colab, notebook, tmp_path)
    assert said in str(notebook.cells[-1].outputs)


def test_an_earlier_weeks_notebook_fetches_the_newest_kit_and_its_data(
    new_colab, web, release, tmp_path
):
    folder = shutil.copytree(SONNET.folder, tmp_path / SONNET.name)
    (folder / "data" / "été #1").mkdir(parents=True)
    (folder / "data" / "été #1" / 'a "b".csv').write_bytes(
        "from,to\nZürich,Łódź\n".encode("utf-16")
    )
    (folder / "data" / "mine.txt").write_bytes(b"the instructor's")
    out, session = web.folder / "weekly", tmp_path / "session"
    release([find_assignment(str(folder))], out, f"{web.url}/weekly/")
    notebook = first_cell_and(
        released(out, SONNET),
        "import requests, mrlib as mr\n"
        "print(requests.compat.chardet.__version__, open('data/mine.txt').read())\n"
        """print(mr.datasets.read_links('data/été #1/a "b".csv').values.tolist())""",
    )
    release([find_assignment("02_cards")], out)  # the address is remembered
    (session / "data").mkdir(parents=True)
    (session / "data" / "mine.txt").write_bytes(b"edited")

    machine = new_colab()
    for _ in ("a new machine", "after a restart, when nothing is missing"):
        outputs = run_all(machine, notebook, session)
        assert complaints(outputs) == []
        assert "".join(each.text for each in outputs) == "5.2.0 edited\n[['Zürich', 'Łódź']]\n"
        shutil.rmtree(out, ignore_errors=True)
    [error] = run_all(new_colab(), first_cell_and(notebook, ""), session)
    assert f"could not be installed from {web.url}/weekly/" in error.evalue


def test_the_grader_sees_the_same_notebook_with_the_cell_as_without(web, release, tmp_path):
    folder = shutil.copytree(SONNET.folder, tmp_path / SONNET.name)
    (folder / "data").mkdir()
    (folder / "data" / "withdrawn.txt").touch()
    release([find_assignment(str(folder))], web.folder / "graded", f"{web.url}/graded")
    (web.folder / "graded/notebooks/data/withdrawn.txt").write_text("fetched", encoding="utf-8")
    notebook = solved(web.folder / "graded", SONNET)
    notebook.cells.append(
        nbformat.v4.new_code_cell("import os\nif os.path.exists('data'):\n    del search_compare")
    )
    (tmp_path / "class").mkdir()
    nbformat.write(notebook, tmp_path / "class" / "ada.ipynb")
    del notebook.cells[0]
    nbformat.write(notebook, tmp_path / "class" / "bo.ipynb")

    results = tmp_path / "results"
    succeed("grade", SONNET.name, tmp_path / "class", "--out", results, "--no-sandbox")
    grades = grades_in(results)
    assert grades["ada"] | {"student": "bo"} == grades["bo"]
    assert grades["ada"]["status"] == "graded"
    pages = "".join(path.read_text(encoding="utf-8") for path in results.rglob("*.html"))
    assert "another version" not in pages
    assert "fetch_what_is_missing" not in (results / "marking.html").read_text(encoding="utf-8")


def test_a_new_address_renews_a_notebook_unless_it_was_typed_in(release, tmp_path):
    path = tmp_path / "notebooks" / SONNET.notebook_path.name
    for url in (None, "https://example.edu/old", "https://example.edu/new course/"):
        assert release([SONNET], tmp_path, url) == []
    notebook = released(tmp_path, SONNET)
    nbformat.validate(notebook)
    assert '"https://example.edu/new%20course/"' in notebook.cells[0].source
    assert notebook.metadata.mrlib.fingerprint == SONNET.fingerprint
    notebook.cells[0].source += "\nmine = 1"
    nbformat.write(notebook, path)
    assert release([SONNET], tmp_path) == [path]


@pytest.mark.parametrize(
    "url",
    [
        "example.edu/course",
        "file:///srv/course",
        "https://example.edu:port/",
        "https://exam ple.edu/",
        "https://me:secret@example.edu/",
        "https://example.edu/share?id=1",
        "https://github.com/me/course/tree/main",
    ],
)
def test_an_address_that_cannot_work_is_refused(release, tmp_path, url):
    with pytest.raises(GraderError, match="--url"):
        release([SONNET], tmp_path / "out", url)
    assert not (tmp_path / "out").exists()
