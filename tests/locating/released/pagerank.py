"""Cases as version 0.1.0 had them."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from random import Random
from string import ascii_uppercase

from grader import Criterion, Exercise
from grader.exercise import Inputs

Page = str | int
Link = tuple[Page, Page]
OUTDEGREE = "mr.map_reduce(outdegree_mapper, outdegree_reducer, links)"
ITERATION = "mr.map_reduce(pagerank_mapper, pagerank_reducer, rows)"
DEAD_ENDS = "mr.map_reduce(dead_end_mapper, dead_end_reducer, links)"
ALPHA = 0.95


def some_pages(random: Random, count: int) -> list[Page]:
    kinds: list[Sequence[Page]] = [ascii_uppercase, range(12)]
    return random.sample(random.choice(kinds), count)


def some_links(random: Random, dead_ends: int = 0, to_itself: bool = False) -> list[Link]:
    """Links among four pages, and from those to the dead ends, in no order."""
    pages = some_pages(random, 5 + dead_ends)
    linking, loner = pages[:4], pages[4]
    links = random.sample(list(permutations(linking, 2)), random.randint(4, 6))
    for page in pages[5:]:
        links += [(source, page) for source in random.sample(linking, random.randint(1, 3))]
    if to_itself:
        links += [(loner, loner), (linking[0], loner), (linking[1], linking[1])]
    return random.sample(links, len(links))


def linking(text: str) -> Inputs:
    """`"AB AC"` is a link from A to B, and one from A to C."""
    return {"links": [tuple(link) for link in text.split()]}


outdegree = Exercise(
    "outdegree",
    ["outdegree_mapper", "outdegree_reducer"],
    [
        Criterion(
            "counts the links out of each source",
            3,
            OUTDEGREE,
            [
                linking("AB AC"),
                linking("AB AC BC"),
                {"links": [(7, 2), (4, 7), (7, 4), (2, 4), (7, 9), (4, 9)]},
            ],
            lambda random: {"links": some_links(random, dead_ends=1)},
        ),
        Criterion(
            "counts a link from a page to itself",
            1,
            OUTDEGREE,
            [linking("AA AB BA"), linking("BC CC AB AC")],
            lambda random: {"links": some_links(random, to_itself=True)},
        ),
    ],
)


def joined(links: Sequence[Link], ranks: dict[Page, float]) -> Inputs:
    outdegrees = Counter(source for source, _ in links)
    rows = [(source, target, outdegrees[source], ranks[source]) for source, target in links]
    return {"alpha": ALPHA, "rows": rows}


def ranking(text: str, **ranks: float) -> Inputs:
    return joined(linking(text)["links"], dict(ranks.items()))


def ranked(random: Random, links: Sequence[Link]) -> Inputs:
    """No two sources have the same rank."""
    ranks = random.sample(range(51, 3000), len(links))
    return joined(links, {link[0]: rank / 1000 for link, rank in zip(links, ranks, strict=True)})


def chain(random: Random) -> Inputs:
    pages = some_pages(random, 3)
    return ranked(random, [(pages[0], pages[1]), (pages[1], pages[2])])


def fan_in(random: Random) -> list[Link]:
    target, *sources = some_pages(random, random.randint(3, 5))
    return [(source, target) for source in sources]


def equal_shares(random: Random) -> Inputs:
    links, rank = fan_in(random), random.randint(51, 3000) / 1000
    return joined(links, {source: rank for source, _ in links})


def fan_out(random: Random) -> Inputs:
    """The source of higher rank has the smaller shares, however they are damped."""
    hub, modest, favoured, *others = some_pages(random, random.randint(5, 7))
    links = [(modest, favoured), *((hub, page) for page in others)]
    return joined(links, {hub: random.randint(15, 19) / 10, modest: random.randint(10, 14) / 10})


pagerank = Exercise(
    "pagerank",
    ["pagerank_mapper", "pagerank_reducer"],
    [
        Criterion(
            "gives one output for each page that has a link to it",
            1,
            f"[output[0] for output in {ITERATION}]",
            [
                ranking("AB AC DC DE", A=0.25, D=0.75),
                ranking("DA CA BA AB", A=1.25, B=0.25, C=0.25, D=0.75),
            ],
            lambda random: ranked(random, some_links(random, dead_ends=1)),
        ),
        Criterion(
            "damps what arrives by alpha, and adds 1 - alpha",
            2,
            ITERATION,
            [ranking("AB", A=2.0), ranking("BC CA", B=0.4, C=3.0)],
            chain,
        ),
        Criterion(
            "divides a source's rank among its links, so that pages come in the right order",
            2,
            f"[output[0] for output in sorted({ITERATION}, key=lambda output: output[1])]",
            [ranking("AB CD CE CF", A=1.0, C=2.0), ranking("AB AC AD EF", A=1.5, E=0.75)],
            fan_out,
        ),
        Criterion(
            "adds up the shares that reach a page",
            1,
            ITERATION,
            [ranking("AC BC", A=1.0, B=3.0), ranking("BA CA DA", B=0.2, C=0.5, D=1.5)],
            lambda random: ranked(random, fan_in(random)),
        ),
        Criterion(
            "counts equal shares from different sources",
            1,
            ITERATION,
            [ranking("AC BC", A=2.0, B=2.0), ranking("BA CA DA", B=0.5, C=0.5, D=0.5)],
            equal_shares,
        ),
        Criterion(
            "gives the exact ranks on a whole web",
            1,
            ITERATION,
            [
                ranking("AB AC", A=3.0),
                ranking("AA AB AC BC CA", A=1.0, B=0.4, C=2.5),
                ranking("AB AC BC CA DC DE EC EF", A=0.05, B=0.05, C=0.05, D=0.05, E=0.05),
            ],
            lambda random: ranked(random, some_links(random, to_itself=True)),
        ),
    ],
    sets=["alpha"],
)


def only_dead_ends(random: Random) -> Inputs:
    """Every target is a dead end, so finding them is no part of the case."""
    pages = some_pages(random, 6)
    links = [(source, target) for source in pages[:4] for target in pages[4:]]
    return {"links": random.sample(links, random.randint(3, 6))}


dead_ends = Exercise(
    "dead_ends",
    ["dead_end_mapper", "dead_end_reducer"],
    [
        Criterion(
            "finds the dead ends, and no other page",
            2,
            f"[output[0] for output in {DEAD_ENDS}]",
            [linking("AB BC BD CA DE"), linking("AB BA BC CA CB"), linking("DA DB BC BE ED")],
            lambda random: {"links": some_links(random, dead_ends=2)},
        ),
        Criterion(
            "counts the links into a dead end",
            1,
            DEAD_ENDS,
            [linking("AC BC"), linking("AB AD CB EB"), {"links": [(0, 5), (1, 5), (2, 5), (2, 7)]}],
            only_dead_ends,
        ),
        Criterion(
            "a page that links only to itself is not a dead end",
            1,
            f"[output[0] for output in {DEAD_ENDS}]",
            [linking("AB BB AC AD DA"), linking("AA BA BC CC BD")],
            lambda random: {"links": some_links(random, dead_ends=1, to_itself=True)},
        ),
    ],
)

EXERCISES = [outdegree, pagerank]
