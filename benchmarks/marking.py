"""Size and opening time of marking.html, for a generated class in which everyone has a plot.

    python benchmarks/marking.py [--students 300] [--points 1500] [--out DIR]

The assignment is 09_build_an_engine, whose answers are the longest, with two more questions. Each
student has their own prose, code and scatter plot of so many points. Needs Chromium and Playwright.
"""

import argparse
import io
import json
import shutil
import time
from base64 import b64encode
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import nbformat
import numpy as np
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from grader import samples
from grader.assignment import COURSE, Assignment
from grader.marking import (
    Paper,
    find_answers,
    marking_page,
    notebook_page,
    notebook_path,
    read_marking,
)
from grader.submissions import Work

LESSON = "09_build_an_engine"
QUESTIONS = """
from grader import Question

QUESTIONS = [
    Question("load_plot", {"Shows a point for each task": 2, "Labels both axes": 1}),
    Question("slowest", {"Names the hot key": 1, "Says that one task gets all its pairs": 1}),
    *globals().get("QUESTIONS", []),
]
"""
PLOT = 'plt.scatter(pairs, seconds)\nplt.xlabel("pairs")\nplt.ylabel("seconds")'
PAINTED = """async () => {
    await document.querySelector("#answer img").decode();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now();
}"""
KEYSTROKE = """async (key) => {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def plot(seed, points):
    random = np.random.default_rng(seed)
    pairs = random.uniform(0, 10_000, points)
    figure = Figure(layout="tight")
    axes = figure.subplots()
    axes.scatter(pairs, pairs / 4000 + random.gamma(2, 0.3, points), s=12, alpha=0.6)
    axes.set(xlabel="pairs", ylabel="seconds", title="Generated sample")
    figure.savefig(png := io.BytesIO())
    return nbformat.v4.new_output("display_data", {"image/png": b64encode(png.getvalue()).decode()})


def with_questions(folder):
    shutil.copytree(COURSE / LESSON, folder)
    with (folder / "exercises.py").open("a", encoding="utf-8") as exercises:
        exercises.write(QUESTIONS)
    notebook, v4 = nbformat.read(folder / f"{LESSON}.ipynb", 4), nbformat.v4
    notebook.cells += [
        v4.new_markdown_cell("Plot each reduce task's time against the pairs that it was sent."),
        v4.new_code_cell(f"# Answer (load_plot)\n{PLOT}", outputs=[plot(0, 100)]),
        v4.new_markdown_cell("Why does one task finish last, however many workers there are?"),
        v4.new_markdown_cell("**Answer (slowest):** It is sent every pair of the hot key."),
    ]
    nbformat.write(notebook, folder / f"{LESSON}.ipynb")
    return Assignment(folder)


def generated_work(assignment, size, points):
    words = " ".join(cell.source for cell in assignment.handout if not cell.is_code).split()
    words = [word for word in words if word.isalpha()]
    for number, (student, answers) in enumerate(samples.sample_class(assignment, size), 1):
        notebook = json.loads(samples.notebook(assignment, answers, student))
        notebook["cells"][-3]["outputs"] = [plot(number, points)]
        prose = " ".join(Random(number).choices(words, k=90))
        notebook["cells"][-1]["source"] = f"**Answer (slowest):** Generated text: {prose}."
        yield student, Work(f"{student}.ipynb", [], [], [json.dumps(notebook).encode()])


def write_pages(out, assignment, size, points):
    (out / "notebooks").mkdir(parents=True, exist_ok=True)
    papers, spent = [], 0.0
    for student, work in generated_work(assignment, size, points):
        start = time.process_time()
        papers.append(Paper(student, student, find_answers(assignment, work)))
        (out / notebook_path(student)).write_bytes(notebook_page(assignment, work).encode())
        spent += time.process_time() - start
    start = time.process_time()
    marking = read_marking([], assignment, {"load_plot": 3, "slowest": 2, "clarity": 2})
    (out / "marking.html").write_bytes(marking_page(assignment, marking, papers).encode())
    return spent + time.process_time() - start


def in_chromium(path):
    """Milliseconds from asking for the page until its first plot is painted, and for a key."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        openings = []
        for _ in range(5):
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(path.resolve().as_uri())
                openings.append(page.evaluate(PAINTED))
                keys = [page.evaluate(KEYSTROKE, key) for key in ["1", "Enter"] * 10]
    return openings, keys


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--points", type=int, default=1500)
    parser.add_argument("--out", type=Path, help="keep the pages here")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        out = given.out or Path(scratch)
        assignment = with_questions(Path(scratch) / LESSON)
        seconds = write_pages(out, assignment, given.students, given.points)
        openings, keys = in_chromium(out / "marking.html")
        beside = sum(path.stat().st_size for path in out.glob("notebooks/*"))
        png = len(plot(1, given.points).data["image/png"]) * 3 / 4
        print(f"{given.students} generated students, each with a plot of about {png / 1e3:.0f} kB")
        print(f"marking.html     {(out / 'marking.html').stat().st_size / 1e6:.1f} MB")
        print(f"opens in         {median(openings) / 1e3:.2f} s (worst {max(openings) / 1e3:.2f})")
        print(f"a key takes      {median(keys):.0f} ms")
        print(f"whole notebooks  {beside / 1e6:.0f} MB")
        print(f"written in       {seconds:.1f} s of CPU time")


if __name__ == "__main__":
    main()
