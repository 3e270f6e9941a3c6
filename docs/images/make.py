"""Take the screenshots of the README and the docs: python docs/images/make.py"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from playwright.sync_api import Browser, sync_playwright

import mrlib as mr

HERE = Path(__file__).parent
WRONG_ANSWER = """\
def total_sales(record):
    total = 0
    for sale in record[1:]:
        total = sale
    return record[0], total

mr.check("total_sales")"""


def mapper(line_number: int, line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def player(browser: Browser, folder: Path) -> None:
    file = folder / "player.html"
    mr.trace(mapper, mr.sum_values, mr.datasets.sonnet()).save(file)
    page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
    page.goto(file.as_uri())
    page.click("#steps >> text=reduce")
    page.locator("[data-kind=output]", has_text="'and'").click()
    page.screenshot(path=HERE / "player.png")


@contextmanager
def jupyter_lab(folder: Path) -> Iterator[str]:
    """Gives the address of the notebooks in this folder, with `{}` for one's name."""
    home = folder / "home"
    homes = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"], home)
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        *("--LabApp.extension_manager=readonly", "--LabApp.news_url=None", "--log-level=ERROR"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder, env={**os.environ, **homes}) as process:
        try:
            while process.poll() is None and not any(home.glob("jpserver-*-open.html")):
                time.sleep(0.2)
            server = json.loads(next(home.glob("jpserver-*.json")).read_bytes())
            yield f"{server['url']}doc/tree/{{}}?reset&token={server['token']}"
        finally:
            process.terminate()


def check(browser: Browser, folder: Path) -> None:
    cells = list(map(nbformat.v4.new_code_cell, ["import mrlib as mr", WRONG_ANSWER]))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "check.ipynb")
    with jupyter_lab(folder) as address:
        page = browser.new_page(viewport={"width": 1100, "height": 1000}, device_scale_factor=2)
        page.set_default_timeout(120_000)
        page.goto(address.format("check.ipynb"))
        page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        page.set_viewport_size({"width": 820, "height": 1000})
        page.locator(".jp-Cell").first.click()
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        page.wait_for_selector("text=Where to look")
        page.locator(".jp-Cell").first.click()  # the active cell has a toolbar
        page.locator(".jp-Cell").nth(1).screenshot(path=HERE / "check.png")


def marking(browser: Browser, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "grader", "demo", "--out", folder / "demo"], check=True)
    page = browser.new_page(viewport={"width": 1440, "height": 640})
    page.goto((folder / "demo" / "marking.html").as_uri())
    page.get_by_placeholder("your name").fill("Ada")
    for key in ["Escape", "0", "Enter", "4", "Enter", "1", "2"]:
        page.keyboard.press(key)
    page.screenshot(path=HERE / "marking.png")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for take in (player, check, marking):
            take(chromium, Path(scratch))
