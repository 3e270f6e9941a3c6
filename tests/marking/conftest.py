import shutil

import pytest
from marking.classroom import write_assignment
from support import require


@pytest.fixture(scope="module")
def weather(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def new_marker(browser):
    """Opens a page in a browser of its own. An error in the page fails the test."""
    contexts, errors = [], []

    def open_page(path):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 768}))
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        page = contexts[-1].new_page()
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
