"""Answers are found, whatever students do to the cells."""

import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from marking.classroom import (
    AFTER,
    ASKED,
    CHART,
    CHART_ASKED,
    EXERCISE,
    RESUMES,
    WHY,
    WHY_ASKED,
    code,
    filled_in,
    png,
    shown,
    text,
    work_of,
)

from grader.assignment import assignments
from grader.authoring.notebooks import student_notebook
from grader.marking import find_answers, notebook_page
from grader.marking.pictures import Picture
from grader.question import label_of
from grader.submissions import Work

SAID = "One key has most of the pairs."


def words(answer):
    markup = " ".join(piece for piece in answer.pieces if isinstance(piece, str))
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def pictures(answer):
    return [piece for piece in answer.pieces if isinstance(piece, Picture)]


def found(weather, cells):
    return find_answers(weather, work_of(cells))


def around(weather, edit):
    """The handout, with the question, its answer and the next cell replaced by `edit` of them."""
    cells = filled_in(weather)
    cells[WHY_ASKED : RESUMES + 1] = edit(*(c.source for c in cells[WHY_ASKED : RESUMES + 1]))
    return [text(cell) if isinstance(cell, str) else cell for cell in cells]


HABITS = {
    "as asked": lambda q, a, then: [q, f"**Answer (why):** {SAID}", then],
    "placeholder kept": lambda q, a, then: [q, f"{a}\n\n{SAID}", then],
    "label typed over": lambda q, a, then: [q, SAID, then],
    "label retyped": lambda q, a, then: [q, f"answer (Why) {SAID}", then],
    "cell added below": lambda q, a, then: [q, a, SAID, "", code(""), then],
    "cell added above": lambda q, a, then: [q, SAID, a, then],
    "cell copied": lambda q, a, then: [q, a, f"**Answer (why):**\n{SAID}", then],
    "in the question": lambda q, a, then: [f"{q}\n\n{SAID}", a, then],
    "on the question's line": lambda q, a, then: [f"{q} {SAID}", then],
    "question deleted": lambda q, a, then: [f"**Answer (why):** {SAID}", then],
    "question copied in": lambda q, a, then: [q, f"{ASKED}\n{SAID}", then],
    "all merged": lambda q, a, then: [f"{q}\n\n{a}\n{SAID}\n\n{then}"],
    "question split": lambda q, a, then: [*q.split("\n\n"), SAID, then],
    "moved up": lambda q, a, then: [f"**Answer (why):** {SAID}", q, then],
    "moved down": lambda q, a, then: [q, then, f"**Answer (why):** {SAID}"],
    "next cell deleted": lambda q, a, then: [q, SAID],
    "next cell annotated": lambda q, a, then: [q, SAID, f"{then}\n\nNote to self."],
    "raw cell": lambda q, a, then: [q, {"cell_type": "raw", "source": [SAID]}, then],
    "made code": lambda q, a, then: [q, code(f"**Answer (why):** {SAID}"), then],
    "Windows": lambda *cells: [c.replace("\n", "\r\n") for c in (cells[0], SAID, cells[2])],
}


@pytest.mark.parametrize("habit", HABITS)
def test_an_answer_is_found_and_nothing_else_with_it(weather, habit):
    answers = found(weather, around(weather, HABITS[habit]))
    assert words(answers.written["why"]) == SAID
    assert SAID not in words(answers.own)


def test_the_handout_is_blank_and_only_what_a_student_wrote_is_their_own(weather):
    answers = found(weather, filled_in(weather))
    assert [answer.digest for answer in answers.written.values()] == ["blank", "blank"]
    assert words(answers.own) == "def hottest_reducer(station, values): yield station, max(values)"


@pytest.mark.parametrize("lesson", assignments(), ids=lambda lesson: lesson.name)
def test_each_of_the_kits_questions_is_found_without_its_label(lesson):
    cells = json.loads(student_notebook(lesson))["cells"]
    untouched = found(lesson, cells)
    assert {each.digest for each in [untouched.own, *untouched.written.values()]} == {"blank"}
    said = {question.id: [] for question in lesson.questions}
    for cell in cells:
        if id := label_of("".join(cell["source"])):
            cell["source"] = f"my_{len(said[id])}_{id}"
            said[id].append(cell["source"])
    written = found(lesson, cells).written
    assert {id: words(answer).split() for id, answer in written.items()} == said


def test_a_notebook_from_before_the_questions_has_blank_answers(weather):
    cells = filled_in(weather)
    del cells[CHART_ASKED : CHART + 1], cells[WHY_ASKED : WHY + 1]
    assert {answer.digest for answer in found(weather, cells).written.values()} == {"blank"}


def test_an_answer_may_quote_the_lesson(weather):
    quoted = "Each station reports its readings, and we want the hottest of them."
    cells = filled_in(weather, f"It says:\n\n{quoted}\n\n{SAID}")
    assert words(found(weather, cells).written["why"]) == f"It says: {quoted} {SAID}"


@pytest.mark.parametrize("stray", [text(SAID), code(f"# {SAID}")], ids=["text", "comment"])
def test_an_answer_in_the_wrong_place_is_not_taken_for_a_blank(weather, stray):
    answer = found(weather, [*filled_in(weather), stray]).written["why"]
    assert answer.digest != "blank"
    assert "from elsewhere" in words(answer)
    assert SAID in words(answer)


def test_a_plot_may_take_several_cells_and_ends_where_the_lesson_resumes(weather):
    cells = filled_in(weather, SAID, png(1))
    cells[AFTER].source += "\nprint('mine')"
    cells[AFTER].outputs = [shown(image_png=png(3))]
    copied = code(cells[1].source + "\nplt.plot(days)", outputs=[shown(image_png=png(2))])
    cells[AFTER:AFTER] = [copied, text("Oslo towers.")]
    answers = found(weather, cells)
    chart = answers.written["chart"]
    assert [each.encoded.decode() for each in pictures(chart)] == [png(1), png(2)]
    assert words(chart).endswith("plt.plot(days) Oslo towers.")
    assert "mine" in words(answers.own)
    assert not pictures(answers.own)


@pytest.mark.parametrize(
    "cell",
    [
        text("![a.png](attachment:a.png)", attachments={"a.png": {"image/png": png()}}),
        text(f"![image.png](data:image/png;base64,{png()})"),
        text(f'<img width="300" src="data:image/png;base64,{png()}">'),
    ],
    ids=["Jupyter", "Colab", "tag"],
)
def test_a_pasted_picture_is_an_answer(weather, cell):
    cells = filled_in(weather)
    cells[WHY] = cell
    answer = found(weather, cells).written["why"]
    assert (words(answer), len(pictures(answer))) == ("", 1)


@pytest.mark.parametrize("before", [("", "# In[3]:\n\n\n"), ("# %% [markdown]\n", "# %%\n")])
def test_a_notebook_exported_as_a_script_keeps_its_answers(weather, before):
    script = "\n\n".join(
        before[1] + cell.source
        if cell.cell_type == "code"
        else before[0] + re.sub("(?m)^", "# ", cell.source)
        for cell in filled_in(weather, SAID, png())
    )
    written = find_answers(weather, Work("weather.py", [script], [])).written
    assert words(written["why"]) == SAID
    assert words(written["chart"]) == "plt.bar(names, heights)"


def test_answers_are_the_same_but_for_spacing_and_nothing_more(weather):
    def digest(why="", chart=None):
        written = found(weather, filled_in(weather, why, chart)).written
        return written["chart" if chart else "why"].digest

    assert digest("1 key,one reducer") == digest(" 1  key, one\n\nreducer\xa0")
    assert len({digest(why) for why in ["12", "1 2", "-12", "1.2", "a", "A"]}) == 6
    assert digest(chart=png(1)) == digest(chart=png(1)) != digest(chart=png(2))
    long = "word " * 10_000
    assert digest(long + "yes") != digest(long + "no")


def test_a_huge_answer_is_cut_short_and_says_so(weather):
    cells = filled_in(weather, "[" * 1_000_000, png())
    cells[CHART].outputs = [shown(image_png=png(seed)) for seed in range(50)]
    why, chart = found(weather, cells).written.values()
    assert (len(words(why)) < 31_000, len(pictures(chart))) == (True, 6)
    assert all("open the whole notebook" in words(answer) for answer in (why, chart))


KEYS = ["cell_type", "source", "outputs", "attachments", "data", "text", "image/png", "output_type"]
ANYTHING = st.recursive(
    st.none()
    | st.integers()
    | st.sampled_from(["code", "error", "\ud800", "attachment:", "$\\x$"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@given(source=ANYTHING, outputs=ANYTHING, other=ANYTHING, kind=st.sampled_from(["code", "raw"]))
def test_no_cell_is_too_strange(weather, source, outputs, other, kind):
    cells = filled_in(weather, SAID)
    strange = {"cell_type": kind, "source": source, "outputs": outputs, "attachments": outputs}
    cells[EXERCISE:EXERCISE] = [strange, other]
    work = Work("", [], [], [json.dumps({"cells": cells}).encode()])
    assert words(find_answers(weather, work).written["why"]) == SAID
    assert SAID.encode() in notebook_page(weather, work).encode()


@given(st.lists(st.sampled_from([*"'\"#\\\n <&1x", "'" * 3, "if", "&lt;"])).map("".join))
def test_colouring_changes_no_code(weather, source):
    cells = filled_in(weather, body=f"{source}.")
    [markup] = found(weather, cells).own.pieces
    assert html.unescape(re.sub(r"<[^>]+>", "", markup)) == cells[EXERCISE].source
