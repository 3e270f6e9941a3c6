"""Wrong answers that got full marks in version 0.1.0. On its cases, a build warns of each."""

import shutil
from pathlib import Path

import nbformat
import pytest

from grader.assignment import Assignment
from grader.authoring.mutants import warnings

TOP_WORDS = """
def top_mapper(word, count):
    yield "all", (-count, word)

def top_reducer(key, values, n):
    for minus_count, word in sorted(values)[:n]:
        yield word, -minus_count
"""
GREP = """
def grep_mapper(line_number, line, pattern):
    if re.search(pattern, line):
        yield line_number, line
"""
JOIN = """
def join_mapper(tag, item, field):
    yield item, (tag, field)

def join_reducer(item, values):
    departments = [field for tag, field in values if tag == "department"]
    for tag, field in values:
        if tag == "rating" and departments:
            yield departments[0], field
"""
PAGERANK = """
alpha = 0.95

def outdegree_mapper(source, target):
    return source, 1

def outdegree_reducer(source, values):
    return source, sum(values)

def pagerank_mapper(source, target, source_outdegree, source_pagerank):
    return target, source_pagerank / source_outdegree

def pagerank_reducer(target, values):
    return target, 1 - alpha + alpha * sum(values)
"""
ON_A_SONNET = 'mr.map_reduce(partial(grep_mapper, pattern="light"), None, mr.datasets.sonnet())'
ON_COLUMNS = """
import pandas as pd
table = pd.DataFrame([(1, 2, 1, 0.5), (2, 1, 1, 0.5)])
mr.map_reduce(outdegree_mapper, outdegree_reducer, table[[0, 1]], vectorized=True)
mr.map_reduce(pagerank_mapper, pagerank_reducer, table, vectorized=True)
"""
HOLES = {
    "top_words": (TOP_WORDS, "", ["sorted(sorted(values, key=lambda p: p[0])[:n])"]),
    "grep": (GREP, ON_A_SONNET, ["re.search(pattern, line.lower())"]),
    "department_join": (JOIN, "", ["departments and departments[0]"]),
    "pagerank": (
        PAGERANK,
        ON_COLUMNS,
        ["0.05 + alpha * sum(values)", "edit of `outdegree_mapper`", "edit of `pagerank_mapper`"],
    ),
}


@pytest.mark.parametrize("name", HOLES)
def test_a_build_warns_of_the_hole(name, tmp_path):
    solution, lesson, holes = HOLES[name]
    (folder := tmp_path / name).mkdir()
    shutil.copy(Path(__file__).with_name("released") / f"{name}.py", folder / "exercises.py")
    imports = "import re\nfrom functools import partial\nimport mrlib as mr"
    cells = list(map(nbformat.v4.new_code_cell, [imports, solution, lesson]))
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / f"{name}.ipynb")
    said = "\n".join(warnings(Assignment(folder)))
    assert [hole for hole in holes if hole not in said] == []
