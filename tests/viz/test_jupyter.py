"""A real notebook's outputs, in exports and in JupyterLab."""

import json
import os
import subprocess
import sys
import time
from html import escape

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter, LatexExporter
from playwright.sync_api import expect

CELLS = [
    "import mrlib as mr\n"
    "words = lambda number, line: [(word, 1) for word in line.split()]\n"
    "run = mr.trace(words, mr.sum_values, [(1, 'to be or'), (2, 'not to be </script>')])\n"
    "run",
    "run.plot_shuffle()",
    "%matplotlib inline\nimport matplotlib.pyplot\nrun.plot_sort()",
    "mr.trace(words, lambda key, values: 1 / 0, [(1, 'a')])",
    "figure, axes = matplotlib.pyplot.subplots()\naxes.bar(['a'], [1])\n"
    "mr.show(figure, alt='A bar')",
]
SCROLLS = """[document.documentElement, ...document.querySelectorAll("p, footer")].some(
  (box) => box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth)"""
PATIENCE = 90_000


@pytest.fixture(scope="module")
def notebook():
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    return NotebookClient(nbformat.v4.new_notebook(cells=cells), allow_errors=True).execute()


@pytest.fixture
def lab(notebook, tmp_path):
    """Gives the address of a notebook, trusted or untrusted, in a JupyterLab of our own."""
    homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    environment = os.environ | dict.fromkeys(homes, str(tmp_path / "home"))
    jupyter = [sys.executable, "-m"]
    nbformat.write(notebook, tmp_path / "trusted.ipynb")
    nbformat.write(nbformat.v4.new_notebook(cells=notebook.cells[:2]), tmp_path / "untrusted.ipynb")
    sign = [*jupyter, "nbformat.sign", "trusted.ipynb"]
    subprocess.run(sign, cwd=tmp_path, env=environment, check=True)
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [*jupyter, "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            server = wait_for_server(tmp_path / "home", process)
            yield lambda name: f"{server['url']}doc/tree/{name}?reset&token={server['token']}"
        finally:
            process.terminate()


def wait_for_server(folder, process):
    """The server writes a page that opens it, once it has written its address."""
    deadline = time.monotonic() + PATIENCE / 1000
    while not any(folder.glob("jpserver-*-open.html")):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.2)
    return json.loads(next(folder.glob("jpserver-*.json")).read_text(encoding="utf-8"))


def assert_plays(page):
    player = page.frame_locator(".mrlib-player iframe").first
    expect(player.locator("#sentence")).not_to_be_empty(timeout=PATIENCE)
    player.locator("#next").click(timeout=PATIENCE)
    expect(player.locator("#sentence")).to_contain_text("emits 7 pairs")
    expect(page.locator(".mrlib-player img").first).to_be_hidden()
    for _ in range(6):
        assert not player.locator("html").evaluate(f"() => {SCROLLS}")
        page.keyboard.press("ArrowRight")
    expect(player.locator("[aria-current=step]")).to_have_text("reduce")
    height = player.locator("body").evaluate("body => body.offsetHeight")
    expect(page.locator(".mrlib-player iframe").first).to_have_css("height", f"{height}px")
    return player


def test_each_picture_shows_exactly_once_and_is_stored_as_an_image_with_alt_text(notebook):
    for cell in [*notebook.cells[:3], notebook.cells[4]]:
        [output] = cell.outputs
        assert set(output.data) == {"text/html", "image/png", "text/plain"}
        alt = output.metadata["image/png"]["alt"]
        assert alt and output.data["text/plain"].endswith(alt)
        assert f'alt="{escape(alt)}"' in output.data["text/html"]


def test_the_export_behind_a_pdf_has_every_picture(notebook):
    latex, resources = LatexExporter().from_notebook_node(notebook)
    images = [name for name, data in resources["outputs"].items() if data.startswith(b"\x89PNG")]
    assert len(images) == len(CELLS) and all(name in latex for name in images)


def test_a_failed_job_is_drawn_once_above_its_error(notebook):
    picture, error = notebook.cells[3].outputs
    assert "The reducer failed" in picture.data["text/html"]
    assert error.ename == "JobError"


@pytest.fixture(scope="module")
def export(notebook, tmp_path_factory):
    exporter = HTMLExporter(mathjax_url="", require_js_url="", mermaid_js_url="")
    file = tmp_path_factory.mktemp("export") / "export.html"
    file.write_text(exporter.from_notebook_node(notebook)[0], encoding="utf-8")
    return file.as_uri()


@pytest.mark.parametrize("width", [1400, 800, 390])
def test_the_player_works_in_an_html_export(browser, export, width):
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
    page.goto(export)
    assert_plays(page)
    page.close()


def test_an_export_without_scripts_shows_the_still_picture(browser, export):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(export)
    assert page.locator(".mrlib-player img").first.is_visible()
    assert page.get_by_text("needs scripts").first.is_visible()
    assert not page.locator(".mrlib-player iframe").first.is_visible()
    page.close()


def assert_hands_back_the_keyboard(page, player):
    prompt = page.locator(".jp-mod-active .jp-InputPrompt")
    player.locator(".record").first.click()
    page.keyboard.press("Escape")
    expect(page.locator(".jp-Cell").first).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(prompt).to_have_text("[2]:")
    player.locator(".record").first.click()
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-Cell").nth(1)).to_be_focused()
    expect(page.locator(".jp-InputPrompt").first).not_to_have_text("[1]:")


def test_jupyterlab_trusted_and_untrusted(browser, lab, runs, tmp_path):
    page = browser.new_page(viewport={"width": 1280, "height": 1400}, color_scheme="null")
    page.goto(lab("trusted.ipynb"))
    player = assert_plays(page)
    body = player.locator("body")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    expect(body).to_have_css("background-color", "rgb(17, 17, 17)", timeout=PATIENCE)
    assert_hands_back_the_keyboard(page, player)

    page.goto(lab("untrusted.ipynb"))
    stills = page.get_by_role("img", name="Both pairs with the key")
    expect(stills).to_have_count(2, timeout=PATIENCE)
    expect(stills.first).to_have_js_property("naturalWidth", 900)
    expect(page.locator(".jp-OutputArea iframe")).to_have_count(0)

    runs("words").save(tmp_path / "saved.html")
    page.goto(lab("saved.html"))
    saved = page.frame_locator(".jp-HTMLViewer iframe")
    expect(saved.get_by_text("choose Trust HTML")).to_be_visible(timeout=PATIENCE)
    page.get_by_text("Trust HTML").click()
    expect(saved.locator("#sentence")).to_contain_text("3 splits", timeout=PATIENCE)
    page.close()


def test_a_player_that_loads_out_of_sight_is_laid_out_when_shown(browser, runs, tmp_path):
    """After Run All, JupyterLab can leave a frame with its width, and its contents with none."""
    runs("words").save(file := tmp_path / "run.html")
    page = browser.new_page(offline=True)
    page.goto(file.as_uri())
    expect(page.locator("#sentence")).not_to_be_empty(timeout=PATIENCE)
    in_sight = page.locator("#stage").get_attribute("style")
    hidden = '<style id="away">body { display: none }</style><script'
    file.write_text(file.read_text("utf-8").replace("<script", hidden, 1), "utf-8")
    page.reload()
    expect(page.locator("#sentence")).not_to_be_empty(timeout=PATIENCE)
    page.evaluate("away.remove()")
    expect(page.locator("#stage")).to_have_attribute("style", in_sight, timeout=20_000)
    page.close()
