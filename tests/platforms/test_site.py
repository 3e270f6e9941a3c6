"""`release --site`, in Chromium, on real Pyodide.

The site that ships loads Pyodide's full distribution from its makers. Here it loads npm's copy of
the same Pyodide, with the kernel's libraries from PyPI, and so has no NumPy, pandas or matplotlib.
"""

import json
import re
import shutil
import sys
import tarfile
from gzip import compress
from hashlib import sha256
from importlib.util import find_spec
from zipfile import ZipFile

import nbformat
import pytest
from authoring.commands import grades_in, succeed
from packaging.utils import canonicalize_name
from platforms.installing import cached, download
from support import require

from grader.assignment import assignments, find_assignment
from grader.authoring.site import KERNEL, PRELOADED
from grader.errors import GraderError
from grader.notebook.selection import Notebook

SONNET = find_assignment("04_sonnet_search")
LEFT_OUT = {"matplotlib", "numpy", "pandas", "pillow"}
TIMED = {"run_on", "seconds_with"}  # what the cells that need processes call, in 09 and 10
PATIENCE = 180_000  # ms


@pytest.fixture(scope="module", autouse=True)
def builder():
    require(find_spec("jupyterlite_pyodide_kernel"), "JupyterLite is not installed")


@pytest.fixture(scope="module")
def pyodide(web):
    """Its address."""
    from jupyterlite_pyodide_kernel.constants import PYODIDE_VERSION

    require(shutil.which("npm"), "npm is not installed")
    wanted = sorted({"ipython", "jedi", "micropip", *PRELOADED} - LEFT_OUT)

    def fetch(folder):
        download("npm", "pack", f"pyodide@{PYODIDE_VERSION}", cwd=folder)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            for member in archive:
                if member.isfile():
                    (folder / member.name.rpartition("/")[2]).write_bytes(
                        archive.extractfile(member).read()
                    )
        lock = json.loads((folder / "pyodide-lock.json").read_bytes())
        assert set(PRELOADED) <= lock["packages"].keys()
        packages = {}
        for name in map(canonicalize_name, wanted):
            packages[name] = lock["packages"][name]
            wanted.extend(packages[name]["depends"])
        pins = [f"{name}=={package['version']}" for name, package in packages.items()]
        pure = ["--no-deps", "--only-binary=:all:", "--platform=any", "--python-version=3.14"]
        download(sys.executable, "-m", "pip", "download", *pure, *pins, cwd=folder)
        for wheel in folder.glob("*.whl"):
            packages[canonicalize_name(wheel.name.partition("-")[0])].update(
                file_name=wheel.name, sha256=sha256(wheel.read_bytes()).hexdigest()
            )
        (folder / "pyodide-lock.json").write_text(json.dumps(lock | {"packages": packages}))

    (web.folder / "pyodide").symlink_to(cached("pyodide", f"{PYODIDE_VERSION} {wanted}", fetch))
    return f"{web.url}/pyodide/pyodide.mjs"


def use_local(pyodide, out):
    path = out / "site" / "jupyter-lite.json"
    settings = json.loads(path.read_bytes())
    settings["jupyter-config-data"]["exposeAppInBrowser"] = True
    kernel = settings["jupyter-config-data"]["litePluginSettings"][KERNEL]
    kernel.update(pyodideUrl=pyodide, disablePyPIFallback=True)
    options = kernel["loadPyodideOptions"]
    options["packages"] = [name for name in options["packages"] if name not in LEFT_OUT]
    path.write_text(json.dumps(settings), encoding="utf-8")


@pytest.fixture
def page(web):
    require(shutil.which("chromium"), "Chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["background-networking", "component-update", "sync", "quic"]
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--no-first-run", offline, *(f"--disable-{feature}" for feature in quiet)],
        )
        context, asked = chromium.new_context(viewport={"width": 1280, "height": 900}), []
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda request: asked.append(request.url))
        yield context.new_page()
        chromium.close()
    assert [url for url in asked if url.startswith("http") and not url.startswith(web.url)] == []


def open_notebook(page, url, assignment):
    page.goto(f"{url}/site/lab/index.html?path={assignment.notebook_path.name}")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def execute(page, code):
    """In the notebook's kernel, but in no cell. Gives the text of its outputs."""
    return page.evaluate(
        """async code => {
            const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
            const future = kernel.requestExecute({code, stop_on_error: false}), texts = [];
            future.onIOPub = ({content}) => texts.push(
                content.text ?? content.data?.["text/plain"] ??
                (content.ename ? `RAISED ${content.ename} ${content.evalue}\\n` : ""));
            await future.done;
            return texts.join("");
        }""",
        code,
    )


def run_cell(page, start, typed=None):
    """Go to the cell that starts so, type over it, and press Shift+Enter. Gives its element."""
    cell = page.evaluate_handle(
        """async start => {
            const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = notebook.widgets.findIndex(
                cell => cell.model.type == "code" &&
                        cell.model.sharedModel.source.startsWith(start));
            await notebook.scrollToItem(notebook.activeCellIndex, "center");
            return notebook.activeCell;
        }""",
        start,
    )
    page.locator(".jp-Cell.jp-mod-active").locator(".cm-content, .jp-Placeholder-content").click()
    if typed:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(typed)
    before = cell.evaluate("cell => cell.model.executionCount ?? 0")
    page.keyboard.press("Shift+Enter")
    page.wait_for_function("([cell, n]) => cell.model.executionCount > n", arg=[cell, before])
    return cell.evaluate_handle("cell => cell.outputArea.node").as_element()


def from_file_menu(page, item):
    page.get_by_role("menuitem", name="File", exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def test_solve_reload_download_and_grade(page, web, pyodide, release, tmp_path):
    folder = shutil.copytree(SONNET.folder, tmp_path / SONNET.name)
    (folder / "data" / "lib").mkdir(parents=True)
    (folder / "data" / "lib" / "été.txt.gz").write_bytes(compress(">Zürich\nAC".encode("utf-16")))
    out, url = web.folder / "week by week", f"{web.url}/week by week"
    succeed("release", out, folder, "--site", "--url", url)
    use_local(pyodide, out)
    open_notebook(page, url, SONNET)
    assert "only in this browser" in page.get_by_role("note").inner_text()

    assert run_cell(page, "# @title").inner_text() == ""
    assert execute(page, "import mrlib as mr") == ""
    assert "Zürich" in execute(page, "mr.datasets.read_fasta('data/lib/été.txt.gz')")
    player = run_cell(
        page,
        "sonnet =",
        "mr.trace(lambda n, line: (n % 2, 1), mr.sum_values, mr.datasets.sonnet())",
    )
    frame = player.wait_for_selector("iframe").content_frame()
    first = frame.wait_for_selector("#sentence:not(:empty)").inner_text()
    frame.click("#next")
    frame.wait_for_function(
        "old => document.querySelector('#sentence').innerText != old", arg=first
    )

    check, stub = 'mr.check("search_order")', "def search_compare"
    for body, verdict in [
        ("while True:\n        pass", "so it was stopped"),
        ("return a <= b", "Compare their lengths"),
        ("return len(a) <= len(b)", "2 of 2 points"),
    ]:
        run_cell(page, stub, f"def search_compare(a, b):\n    {body}")
        run_cell(page, check).wait_for_selector(f"text={verdict}")
    from_file_menu(page, "Save Notebook")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")

    # The next week's release changes this notebook, and adds another.
    path = folder / SONNET.notebook_path.name
    path.write_bytes(path.read_bytes().replace(b"Searching a sonnet", b"A sonnet, searched"))
    release([find_assignment(str(folder)), find_assignment("02_cards")], out)
    assert b"A sonnet, searched" in (out / "site" / "files" / path.name).read_bytes()
    use_local(pyodide, out)
    open_notebook(page, url, SONNET)
    page.locator(".jp-DirListing").get_by_text("02_cards").wait_for()
    added = find_assignment("02_cards").exercises[0].id
    assert execute(page, f"import mrlib as mr; mr.check({added!r})").startswith(f"{added}: ")

    with page.expect_download() as arriving:
        from_file_menu(page, "Download")
    arriving.value.save_as(tmp_path / "class" / "ada.ipynb")
    succeed("grade", SONNET.name, tmp_path / "class", "--out", tmp_path / "results", "--no-sandbox")
    scores = (tmp_path / "results" / "scores.csv").read_text(encoding="utf-8")
    assert "ada,search_order,2,2," in scores
    assert float(grades_in(tmp_path / "results")["ada"]["total"]) == 2


def test_the_lessons_exercises_need_no_processes_and_cells_that_do_say_so(page, handout, pyodide):
    site = shutil.copytree(handout.folder / "site", handout.folder.with_name("copy") / "site")
    use_local(pyodide, site.parent)
    open_notebook(page, handout.url.replace("/kit", "/copy"), SONNET)
    missed = []
    for assignment in assignments()[:13]:
        execute(page, "%reset -f\nimport mrlib as mr")
        cells = assignment.solved_cells
        needed = Notebook(cells, assignment.handout_cells).cells_to_run(
            {*assignment.owners, *TIMED}
        )
        for number, cell in enumerate(cells):
            if re.search(r"mr\.Processes\(2.*\)\)|calm|with ThreadPool", cell):
                if not (said := execute(page, cell)).startswith("This cell needs processes"):
                    missed.append((cell, said))
            elif number in needed:
                execute(page, re.sub("import (matplotlib|networkx|numpy|pandas).*", "", cell))
        for exercise in assignment.exercises:
            said = execute(page, f"mr.check({exercise.id!r})")
            if f"{exercise.id}: passed" not in said:
                missed.append((exercise.id, said))
    no_pandas = "RAISED <class 'ModuleNotFoundError'> No module named 'pandas'\n"
    assert missed == [("outdegree", no_pandas), ("pagerank", no_pandas)]

    threaded = "def search_compare(a, b):\n    __import__('threading').Thread().start()"
    assert execute(page, f"{threaded}\nmr.check('search_order')").startswith("This cell needs")
    endless = "def search_mapper(number, line):\n    while line:\n        pass"
    job = "mr.map_reduce(search_mapper, None, mr.datasets.sonnet())"
    assert "It was stopped" in execute(page, f"{endless}\n{job}")


def test_the_site_holds_no_solution(handout):
    site = handout.folder / "site"
    [wheel] = handout.folder.glob("*.whl")
    assert (site / "kit" / wheel.name).read_bytes() == wheel.read_bytes()
    assert not any(name.startswith("grader") for name in ZipFile(wheel).namelist())
    for assignment in assignments():
        notebook = nbformat.read(site / "files" / assignment.notebook_path.name, 4)
        assert [cell.source for cell in notebook.cells[1:]] == [
            c.source for c in assignment.handout
        ]
        assert not any(cell.get("outputs") for cell in notebook.cells)
    assert len(list((site / "files").iterdir())) == len(assignments()) + 1


def test_the_site_that_ships_loads_pyodides_own_distribution(handout):
    settings = json.loads((handout.folder / "site" / "jupyter-lite.json").read_bytes())
    kernel = settings["jupyter-config-data"]["litePluginSettings"][KERNEL]
    assert "pyodideUrl" not in kernel
    assert set(kernel["loadPyodideOptions"]["packages"]) > LEFT_OUT


def test_what_was_typed_into_the_handout_stays_out_of_the_site(release, tmp_path):
    cards = find_assignment("02_cards")
    release([SONNET, cards], tmp_path)
    for name in (SONNET.notebook_path.name, "answers.ipynb"):
        shutil.copy(SONNET.notebook_path, tmp_path / "notebooks" / name)
    release([SONNET], tmp_path, with_site=True)
    files = {path.stem: path.read_bytes() for path in (tmp_path / "site" / "files").iterdir()}
    assert files.keys() == {SONNET.name, cards.name, "Read me first"}
    assert not any(b"SOLUTION" in data for data in files.values())


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("towns.csv", "Zürich".encode("cp1252")),
        ("mean.json", b"[1.0]"),
        ("id.json", b"[12345678901234567890]"),
        ("years.json", b'{"2001": 1, "1999": 2}'),
        ("log.jsonl", b"{}\n{}\n"),
        ("log.json.gz", compress(b"{}", mtime=0)),
    ],
)
def test_data_that_a_browser_would_change_is_refused(release, tmp_path, name, data):
    folder = shutil.copytree(SONNET.folder, tmp_path / SONNET.name)
    (folder / "data").mkdir()
    (folder / "data" / "a_harmless.json").write_bytes(b'{"1": [1, 2.5], "a": null}')
    (folder / "data" / name).write_bytes(data)
    with pytest.raises(GraderError, match=f"would change data/{name},"):
        release([find_assignment(str(folder))], tmp_path / "out", with_site=True)
    assert not (tmp_path / "out").exists()


def test_someone_elses_site_is_not_replaced(release, tmp_path):
    (tmp_path / "site").mkdir()
    with pytest.raises(GraderError, match="in the way"):
        release([SONNET], tmp_path, with_site=True)
