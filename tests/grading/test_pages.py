"""What the report and the feedback pages say, and how they look in a browser."""

import json
import shutil
from pathlib import Path

import pytest

from grader import samples
from grader.exercise import Program

pytestmark = pytest.mark.usefixtures("warm")


def test_copies_of_the_solution_and_other_versions_are_listed(grade, assignment, work, write, page):
    write({"in/bo.ipynb": work.right})
    shutil.copy(assignment.notebook_path, "in/ann.ipynb")
    other = json.loads(work.right)
    other["metadata"]["mrlib"] = {"fingerprint": "another"}
    write({"in/cy.ipynb": json.dumps(other)})
    assert [row["total"] for row in grade("in").values()] == ["17"] * 3
    assert "may be a copy of it. ann ." in page("report.html")
    assert "as ASSIGNMENT. cy ." in page("report.html")
    assert "another version" in grade.said
    assert "copy" not in page("feedback/ann.html").partition("Your code")[0]


def with_cells(notebook, *sources, saved=""):
    document = json.loads(notebook)
    outputs = [{"output_type": "stream", "name": "stdout", "text": saved}] if saved else []
    for source in sources:
        cell = {"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": outputs}
        document["cells"].append(cell | {"source": source})
    return json.dumps(document)


def test_feedback_says_which_state_counted_and_the_report_what_once_passed(
    grade, work, write, page
):
    check = 'mr.check("search_order")'
    write({"in/ann.ipynb": with_cells(work.right, "def search_compare(a, b):\n    return 0")})
    write(
        {"in/bo.ipynb": with_cells(work.flawed, check, saved="search_order: passed, 2 of 2 points")}
    )
    assert [row["total"] for row in grade("in").values()] == ["17", "15"]
    assert "For search_order , your notebook counts as it stood at" in page("feedback/ann.html")
    assert "search_order passed in the notebook's saved output, but" in page("report.html")
    assert "Code cell " in page("feedback/ann.html").partition("Your code")[2]


def test_the_faulty_line_and_the_earlier_exercise_are_named(grade, assignment, write, table, page):
    compare = Program("def search_compare(a, b):\n    return len(a) != len(b)")
    grep = Program(
        "import re\n"
        "def found(line):\n    return search_compare(line, line)\n"
        "def grep_mapper(number, line, pattern):\n"
        "    if re.search(pattern, line) and found(line):\n        yield number, line"
    )
    write({"in/ann.ipynb": samples.notebook(assignment, {"search_order": compare, "grep": grep})})
    grade("in")
    header, *rows = table("scores.csv")
    lines = {row[1]: row[header.index("line")].strip() for row in rows}
    assert (lines["search"], lines["search_order"]) == ("", "return len(a) != len(b)")
    feedback = page("feedback/ann.html")
    assert "Where to look" in feedback
    assert feedback.count("This uses your answer to search_order , which lost points too") == 1


def test_pages_stand_alone_fit_a_phone_and_keep_text_as_text(grade, work, write, browser):
    tag = "<img src=x onerror=alert(1)>"
    code = f"def grep_mapper(n, line, pattern):\n    raise ValueError('</pre>{tag}')"
    write({f"in/={tag}#%.py": code, "in/Ann.ipynb": work.right, "in/ann.ipynb": work.flawed})
    write({"m.csv": f"student,add,reason\nann,0,See {tag} example.edu/{'long' * 40}"})
    assert f"'={tag}#%" in grade("in", "--marks", "m.csv")
    tab, requests, seen = browser.new_page(viewport={"width": 360, "height": 700}), [], {}
    tab.on("request", lambda request: requests.append(request.resource_type))
    report = Path("out/report.html").resolve().as_uri()
    tab.goto(report)
    for address in {report, *tab.eval_on_selector_all("a", "links => links.map(a => a.href)")}:
        tab.goto(address)
        assert tab.locator("img").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        seen[tab.inner_text("h1")] = tab.inner_text("body")
    assert set(requests) == {"document"}
    assert f"</pre>{tag}" in seen[f"={tag}#%"]
    assert "17 of 17" in seen["Ann"]
    assert all(words in seen["ann"] for words in ("15 of 17", "Returned", "Expected", "Hint."))
