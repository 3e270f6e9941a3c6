import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on

ASSIGNMENT = find_assignment("08_pagerank")
SOLVED = ASSIGNMENT.namespace("pagerank, web")
pagerank, FOLDOC = SOLVED["pagerank"], mr.datasets.foldoc()
WEBS = st.lists(st.tuples(*[st.integers(0, 6)] * 2), min_size=1, unique=True).map(
    lambda links: pd.DataFrame(links, columns=["source", "target"])
)


def assert_agrees_with_networkx(links):
    ranks, _ = pagerank(links, tolerance=1e-6, repair=SOLVED["dead_end_gain"])
    graph = nx.from_pandas_edgelist(links, create_using=nx.DiGraph)
    theirs = nx.pagerank(graph, alpha=0.95, tol=1e-13, max_iter=2000)
    assert (ranks / len(graph)).to_dict() == pytest.approx(theirs, rel=1e-4)


def test_foldoc_with_dead_ends_repaired_agrees_with_networkx():
    assert_agrees_with_networkx(FOLDOC)


@settings(max_examples=8)
@given(WEBS)
def test_any_web_with_dead_ends_repaired_agrees_with_networkx(links):
    assert_agrees_with_networkx(links)


@pytest.mark.skipif(
    not mr.datasets.has_simplewiki(), reason="no copy of Simple English Wikipedia is at hand"
)
def test_the_published_run_on_simple_english_wikipedia():
    ranks, changes = pagerank(mr.datasets.simplewiki())
    published = [6.830842, 13.294348, 7.168526, 7.227037, 11.144195]
    assert ranks.loc[[1, 2, 3, 4, 5]].tolist() == pytest.approx(published, rel=0.01)
    assert (changes.index[-1], changes.iloc[-1]) == (104, pytest.approx(0.000992, rel=0.01))


def test_the_loop_stops_where_the_formula_says():
    # On a ring of two, iteration i gives both pages 1 - 0.95 ** (i + 2).
    ranks, changes = pagerank(pd.DataFrame({"source": [1, 2], "target": [2, 1]}))
    last = next(i for i in range(250) if 0.05 * 0.95 ** (i + 1) / (1 - 0.95 ** (i + 1)) < 0.001)
    assert changes.index.tolist() == list(range(1, last + 1))
    assert ranks.tolist() == pytest.approx([1 - 0.95 ** (last + 2)] * 2)


def test_the_loop_runs_at_least_two_iterations_and_at_most_250():
    assert pagerank(SOLVED["web"], tolerance=1e9)[1].index[-1] == 1
    assert pagerank(SOLVED["web"], tolerance=0)[1].index[-1] == 249


def test_what_the_lesson_says_of_foldoc():
    ranks, changes = pagerank(FOLDOC)
    first, *next_three, fifth = ranks.nlargest(5).index
    assert (len(ranks), first, fifth) == (11_050, "Jargon File", "Unix")
    assert set(next_three) == set(FOLDOC["target"][FOLDOC["source"] == first])
    assert FOLDOC["target"].value_counts()[["Yellow Book, Jargon", "Unix"]].tolist() == [2, 620]
    assert changes.iloc[-1] / changes.iloc[-2] == pytest.approx(0.95, abs=0.01)
    assert ranks.mean() < 2 / 3
    dead_ends = mr.map_reduce(SOLVED["dead_end_mapper"], SOLVED["dead_end_reducer"], FOLDOC)
    assert {page for page, _ in dead_ends} == set(FOLDOC["target"]) - set(FOLDOC["source"])


def test_every_right_program_also_runs_in_the_vectorized_loop():
    expected = pagerank(SOLVED["web"])[0].to_dict()
    for exercise in ("outdegree", "pagerank"):
        for program in ASSIGNMENT.programs(exercise, "right"):
            loop = ASSIGNMENT.namespace(f"{program.code}\nalpha = 0.95\npagerank")["pagerank"]
            assert loop(SOLVED["web"])[0].to_dict() == pytest.approx(expected)


def test_a_near_miss_keeps_the_points_for_what_it_gets_right():
    [table] = [table for table in grading_tables(ASSIGNMENT) if table.task.id == "pagerank"]
    points = {
        program.name: verdict_on(ASSIGNMENT, table, program.code).points
        for program in ASSIGNMENT.programs("pagerank", "wrong")
    }
    slips = ["keyed-by-source", "not-damped", "outdegree-ignored", "equal-shares-dropped"]
    assert [points[slip] for slip in slips] == [0, 3, 5, 6]


@given(st.lists(st.tuples(st.lists(st.integers(0, 1), min_size=3, max_size=3), st.booleans())))
def test_iterated_vectorized_jobs_never_see_each_others_values(runs):
    def values_of(table):
        return mr.map_reduce(lambda *row: row, lambda *group: group, table, vectorized=True)

    def reducer(key, values):
        values_of(table.assign(value=-table["value"]))  # the same keys, in mid-job
        yield key, values

    table = pd.DataFrame({"key": [0, 0, 0]})
    for number, (keys, whole) in enumerate(runs):
        table["key"], table["value"] = keys, [number + (1 if whole else 0.5) * i for i in range(3)]
        by_row = mr.map_reduce(lambda *row: row, lambda *group: group, table)
        by_column = mr.map_reduce(lambda *row: row, reducer, table, vectorized=True)
        assert repr(by_column) == repr(by_row)


@pytest.mark.parametrize(
    ("alpha", "finding"),
    [
        (0.95, "With alpha at 0.95, a page with 2 links to it is number 4"),
        (0.85, "With alpha at 0.85, a page with 2 links to it is number 5"),
    ],
)
def test_the_top_tens_title_follows_the_readers_alpha(alpha, finding):
    [chart] = [cell for cell in ASSIGNMENT.solved_cells if "With alpha at" in cell]
    lesson = ASSIGNMENT.namespace("pagerank, plt")
    lesson["alpha"] = alpha
    lesson["top"] = lesson["pagerank"](FOLDOC)[0].nlargest(10)
    lesson["links_in"] = FOLDOC["target"].value_counts()
    exec(chart, lesson)
    assert lesson["axes"].get_title() == finding
    assert lesson["top"].index[int(finding[-1]) - 1] == "Yellow Book, Jargon"
