"""Draw the README's picture: python docs/images/make.py"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import mrlib as mr

HERE = Path(__file__).parent


def mapper(line_number: int, line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


with TemporaryDirectory() as folder, sync_playwright() as playwright:
    file = Path(folder, "player.html")
    mr.trace(mapper, mr.sum_values, mr.datasets.sonnet()).save(file)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
    page.goto(file.as_uri())
    page.click("#steps >> text=reduce")
    page.locator("[data-kind=output]", has_text="'and'").click()
    page.screenshot(path=HERE / "player.png")
