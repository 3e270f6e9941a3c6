"""The solved answers of the second half, on the lessons' real data, against plain Python."""

import math
import re
from collections import Counter
from functools import partial
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import mrlib as mr
from grader.assignment import find_assignment


def answers(name):
    return find_assignment(name).reference


def test_shares_and_likeliest_followers_in_the_novel():
    solved = answers("11_design_patterns")
    sentences = [(n, re.findall("[a-z]+", text.lower())) for n, text in mr.datasets.moby_dick()[:6]]
    counts = Counter(two for _, words in sentences for two in pairwise(words))
    totals = Counter(word for word, _ in counts.elements())
    job = solved["share_mapper"], solved["ShareReducer"], sentences
    shares = mr.map_reduce(*job, combiner=mr.sum_values, partitioner=solved["share_partitioner"])
    assert dict(shares) == {two: count / totals[two[0]] for two, count in counts.items()}
    best_last = sorted(counts, key=lambda two: (-counts[two], two), reverse=True)
    assert solved["likeliest_next"](sentences) == dict(best_last)


def test_tf_idf_of_the_sonnets():
    solved = answers("12_pipelines")
    words = {n: re.findall("[a-z]+", text.lower()) for n, text in mr.datasets.shakespeare_sonnets()}
    counts = Counter((word, n) for n, its in words.items() for word in its)
    holding = Counter(word for word, _ in counts)
    job = solved["frequency_mapper"], solved["frequency_reducer"]
    frequencies = mr.map_reduce(*job, counts.items())
    reducer = partial(solved["score_reducer"], documents=154)
    assert dict(mr.map_reduce(solved["score_mapper"], reducer, frequencies)) == pytest.approx(
        {(w, n): c / len(words[n]) * math.log(154 / holding[w]) for (w, n), c in counts.items()}
    )


def test_a_matrix_product_is_numpys():
    def entries(matrix):
        return [(i, j, int(value)) for (i, j), value in np.ndenumerate(matrix) if value]

    a, b = np.random.default_rng(12).integers(-12, 5, (2, 12, 12)).clip(0)
    product = answers("12_pipelines")["matrix_product"](entries(a), entries(b), 12)
    assert sorted((*place, value) for place, value in product) == entries(a @ b)


def test_distances_and_triangles_in_foldoc_are_networkxs():
    solved = answers("13_graphs")
    links = list(mr.datasets.foldoc().itertuples(index=False, name=None))
    expected = nx.single_source_shortest_path_length(nx.DiGraph(links), "Python")
    assert solved["distances"](links, "Python") == expected
    graph = nx.Graph(link for link in links if link[0] != link[1])
    assert solved["count_triangles"](list(graph.edges)) == sum(nx.triangles(graph).values()) // 3


def test_member_8_knew_both_leaders_and_wins_ties():
    solved, club = answers("13_graphs"), nx.karate_club_graph()
    lists = [(member, list(club[member])) for member in club]
    shared = mr.map_reduce(solved["mutual_mapper"], solved["mutual_reducer"], lists)
    assert all(n == len(list(nx.common_neighbors(club, *two))) for two, n in shared)
    firsts = mr.map_reduce(
        solved["suggest_mapper"], partial(solved["suggest_reducer"], n=1), shared
    )
    side = dict(club.nodes(data="club"))
    crossing = [first for member, [first] in firsts if side[member] != side[first]]
    assert Counter(crossing).most_common(1)[0][0] == 8
    assert {0, 33} <= set(club[8])
