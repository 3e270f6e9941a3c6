"""Held work, marks for many at once, and what the marking page gives."""

import json
from pathlib import Path

import pytest

from grader import samples
from grader.exercise import Program
from grader.question import label_of

pytestmark = pytest.mark.usefixtures("warm")

HEADER = "student,part,add,override,reason\n"


def outcomes(grades):
    return [(row["status"], row["total"]) for row in grades.values()]


@pytest.fixture
def needing(assignment):
    """A notebook whose search_order, worth 2, needs a library."""

    def make(library):
        code = f"def search_compare(a, b):\n    import {library}\n    return {library}.order(a, b)"
        return samples.notebook(assignment, {"search_order": Program(code)})

    return make


def test_held_work_is_grouped_and_one_mark_accepts_a_group(
    grade, needing, work, write, table, page
):
    torch, polars = needing("torchvision"), needing("geopolars")
    write({"ann.ipynb": torch, "bo.ipynb": torch, "cy.ipynb": polars, "di.ipynb": polars}, "in")
    write({"in/ed.ipynb": work.flawed})
    grades = grade("in")
    assert outcomes(grades) == [*[("held", "")] * 4, ("graded", "15")]
    assert (grades["ann"]["search"], grades["ann"]["search_order"]) == ("8", "0")
    assert "held: torchvision (2): The module `torchvision` is not installed" in grade.said
    held = page("report.html").partition("Held work")[2]
    assert "2 students: The module torchvision" in held and "install it beside the grader" in held
    assert "Held. The module torchvision" in page("feedback/ann.html")
    assert ["held: torchvision", "held", "", "", ""] in table("marks.csv")

    write({"m.csv": HEADER + "held: torchvision,held,0,,Not allowed\ncy,search_order,,2,Ran it"})
    assert outcomes(grade("in", "--marks", "m.csv"))[:4] == [
        ("graded", "15"),
        ("graded", "15"),
        ("graded", "17"),
        ("held", ""),
    ]
    write(
        {"m.csv": HEADER + "held: torchvision,,1,,Half\ndi,held,0,,Not allowed\ncy,held,15,,Slip"}
    )
    write({"in/bo.ipynb": work.right})
    grades = grade("in", "--marks", "m.csv")
    assert [row["total"] for row in grades.values()] == ["16", "17", "", "15", "15"]


def test_a_mark_for_everyone(grade, work, write, page):
    write({"in/ann.ipynb": work.flawed, "in/bo.ipynb": work.flawed, "in/cy.pdf": "%PDF"})
    rows = (
        "everyone,,1,,A typo of mine\nann,,2,,Neat\n*,search_order,,2,Unfair\nbo,search_order,,0,No"
    )
    write({"m.csv": HEADER + rows})
    assert [row["total"] for row in grade("in", "--marks", "m.csv").values()] == ["20", "16", ""]
    feedback = page("feedback/ann.html")
    assert "search_order 2 of 2 Set by a marker. Unfair" in feedback
    assert "0 of 2 points" not in feedback and "search_order: what the checks found" in feedback


def test_a_marked_part_can_be_extra_credit(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right})
    write({"s.toml": "marked.challenge = { points = 3, extra_credit = true }"})
    write({"m.csv": HEADER + "ann,challenge,2.5,,"})
    grades = grade("in", "--settings", "s.toml", "--marks", "m.csv")
    assert [(row["total"], row["out_of"]) for row in grades.values()] == [
        ("19.5", "17"),
        ("17", "17"),
    ]


def test_a_slipped_decimal_point_is_not_uploaded(grade, work, write):
    write({f"in/{name}.ipynb": work.right for name in ("ann", "bo", "cy", "di")})
    write({"m.csv": HEADER + "ann,,15,,Neat\nbo,,-15,,Messy\ncy,,,30,Oral\ndi,,1.5,,Neat"})
    grades = grade("in", "--marks", "m.csv")
    assert [row["total"] for row in grades.values()] == ["", "", "", "18.5"]
    assert "Marks add 15 points of 17" in grades["ann"]["note"]
    assert [row["total"] for row in grade("in", "--confirm", "bo").values()][:2] == ["", "2"]


def test_a_row_that_starts_like_a_comment_counts(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right})
    write({"m.csv": "reason,student,add\n# of lines,ann,-1\n% right,bo,-2\n"})
    assert [row["total"] for row in grade("in", "--marks", "m.csv").values()] == ["16", "15"]


def test_marks_from_the_page_reach_totals_and_feedback(
    grade, assignment, needing, work, write, page, browser
):
    question = assignment.questions[0]
    model = next(
        cell for cell in json.loads(work.right)["cells"] if label_of("".join(cell["source"]))
    )

    def answering(notebook, words):
        document = json.loads(notebook)
        for cell in document["cells"]:
            if cell["source"] == model["source"]:
                cell["source"] = f"**Answer ({question.id}):** {words}"
        return json.dumps(document)

    write({"in/ann.ipynb": answering(needing("torchvision"), "One machine gets it all.")})
    write({"s.toml": f"points.{question.id} = 3"})
    assert outcomes(grade("in", "--settings", "s.toml")) == [("held", "")]
    tab = browser.new_page()
    tab.goto(Path("out/marking.html").resolve().as_uri())
    tab.keyboard.type(
        "0]1c"
    )  # the held points stand; then the question's first item, and a comment
    tab.keyboard.type("Say <b>why</b>.")
    tab.keyboard.press("Escape")
    with tab.expect_download() as saved:
        tab.keyboard.press("Control+s")
    saved.value.save_as("kim.json")
    item, weight = next(iter(question.rubric.items()))
    points = 3 * weight / sum(weight for weight in question.rubric.values() if weight > 0)
    row = grade("in", "--marks", "kim.json")["ann"]
    assert (row["status"], row["out_of"]) == ("graded", "20")
    assert float(row["total"]) == pytest.approx(15 + points, abs=0.01)
    assert f"{item} Say <b>why</b>." in page("feedback/ann.html")

    Path("kim.json").unlink()
    assert grade("in")["ann"] == row
    write({"in/ann.ipynb": answering(needing("torchvision"), "I have thought again.")})
    row = grade("in")["ann"]
    assert row["total"] == "" and "the work has changed since" in row["note"]
    write({"s.toml": f"marked.{question.id} = {{ points = 3, extra_credit = true }}"})
    assert outcomes(grade("in", "--settings", "s.toml")) == [("needs marks", "")]
