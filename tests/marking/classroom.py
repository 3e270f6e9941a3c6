"""A small assignment with written questions, and generated answers to it."""

import io
import json
from base64 import b64encode
from pathlib import Path

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as text
from nbformat.v4 import new_output
from PIL import Image

from grader.assignment import Assignment
from grader.authoring.notebooks import student_notebook
from grader.marking import Paper, find_answers
from grader.submissions import Work

EXERCISES = """
from grader import Criterion, Exercise, Question

EXERCISES = [
    Exercise("hottest", ["hottest_reducer"], [Criterion(
        "finds the highest", 4, "list(hottest_reducer('Oslo', values))", [{"values": [3, 7]}],
        lambda random: {"values": random.sample(range(40), 3)},
    )])
]
QUESTIONS = [
    Question("why", {"Names the hot key": 1, "Says who gets it": 1, "Blames the mappers": -0.5}),
    Question("chart", {"Has a bar for each station": 2, "Labels the axes": 1}),
]
"""
REDUCER = """def hottest_reducer(station, values):
    ### BEGIN SOLUTION
    yield station, max(values)
    ### END SOLUTION"""
ASKED = "Why does one reducer finish last, however many there are?"
MODEL = "Oslo's pairs all go to one reducer."
# The places of the cells.
EXERCISE, WHY_ASKED, WHY, RESUMES, CHART_ASKED, CHART, AFTER = 2, 4, 5, 6, 7, 8, 9


def png(seed=0, side=40):
    noise = np.random.default_rng(seed).integers(0, 255, (side, side, 3), dtype=np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), "PNG")
    return b64encode(file.getvalue()).decode()


def shown(**forms):
    data = {kind.replace("_", "/", 1).replace("_", "+"): each for kind, each in forms.items()}
    return new_output("display_data", data)


def write_assignment(folder: Path) -> Assignment:
    cells = [
        text("# Weather\n\nEach station reports its readings, and we want the hottest of them."),
        code("import mrlib as mr\n\ndays = [('Oslo', 3), ('Oslo', 7), ('Lima', 22)]"),
        code(REDUCER),
        code('mr.check("hottest")', outputs=[shown(image_png=png(99))]),
        text(f"## A question\n\nMost of the readings come from Oslo.\n\n{ASKED}"),
        text(f"**Answer (why):** {MODEL}"),
        text("## Drawing it\n\nA picture makes the imbalance between stations plain."),
        text("Draw a bar for each station, as high as its number of readings."),
        code("# Answer (chart)\nplt.bar(stations, counts)", outputs=[shown(image_png=png(98))]),
        code("stations = sorted(dict(days))\nprint(len(stations))\nprint(stations)"),
        text("That is all for today. Save the notebook before you hand it in."),
    ]
    (folder / "weather").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "weather" / "weather.ipynb")
    (folder / "weather" / "exercises.py").write_text(EXERCISES, encoding="utf-8")
    return Assignment(folder / "weather")


def filled_in(assignment, why="", chart=None, body="yield station, max(values)"):
    """The handout's cells, as a student who follows the instructions leaves them."""
    cells = nbformat.reads(student_notebook(assignment), 4).cells
    cells[EXERCISE].source = f"def hottest_reducer(station, values):\n    {body}"
    if why:
        cells[WHY].source = f"**Answer (why):** {why}"
    if chart:
        cells[CHART].source = "# Answer (chart)\nplt.bar(names, heights)"
        cells[CHART].outputs = [shown(image_png=chart)]
    return cells


def as_file(cells):
    """With no ids and no metadata."""
    bare = [{**cell, "metadata": {}} for cell in cells]
    for cell in bare:
        cell.pop("id", None)
    return json.dumps({"cells": bare, "nbformat": 4, "nbformat_minor": 4, "metadata": {}}).encode()


def work_of(cells):
    return Work("weather.ipynb", [], [], [as_file(cells)])


def paper_of(assignment, student, cells, name="", **more):
    return Paper(student, name, find_answers(assignment, work_of(cells)), **more)
