"""Graphs: what is checked, and on which cases."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, combinations, pairwise
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

MUTUAL = "mr.map_reduce(mutual_mapper, mutual_reducer, friend_lists)"
SUGGESTED = "mr.map_reduce(suggest_mapper, partial(suggest_reducer, n=n), shared)"
DISTANCES = "distances(links, start)"
TRIANGLES = "count_triangles(edges)"
SPREAD = Budget(least_keys=2)
Edges = list[tuple[str, str]]


def names(random: Random, count: int) -> list[str]:
    return random.sample([a + b for a in "BCDFGHJKLMNPRSTV" for b in "aeiou"], count)


def joined(text: str) -> Edges:
    """From two letters for each edge."""
    return [(two[0], two[1]) for two in text.split()]


def as_lists(edges: Edges, is_sorted: bool = True) -> Inputs:
    lists: dict[str, list[str]] = {}
    for one, other in edges:
        lists.setdefault(one, []).append(other)
        lists.setdefault(other, []).append(one)
    return {
        "friend_lists": [(who, sorted(its) if is_sorted else its) for who, its in lists.items()]
    }


def with_a_loner(edges: Edges, loner: str) -> Inputs:
    return {"friend_lists": [*as_lists(edges)["friend_lists"], (loner, [])]}


def two_sides(random: Random) -> Edges:
    """A graph with no triangle, in which friends never share a friend."""
    people = names(random, 7)
    return random.sample([(one, other) for one in people[:3] for other in people[3:]], 8)


def numbered(edges: Edges) -> list:
    """The same graph, with a 0 in it and numbers that sort another way as text."""
    number = {name: 3 * n for n, name in enumerate(dict.fromkeys(chain(*edges)))}
    return [(number[one], number[other]) for one, other in edges]


def any_graph(random: Random) -> Edges:
    return random.sample(list(combinations(names(random, 7), 2)), random.randint(10, 15))


mutual_friends = Exercise(
    "mutual_friends",
    ["mutual_mapper", "mutual_reducer"],
    [
        Criterion(
            "counts the friends that two people share",
            2,
            MUTUAL,
            [
                with_a_loner(joined("AB BC"), "D"),
                as_lists(joined("AB AC BD CD")),
            ],
            lambda random: with_a_loner(two_sides(random), "Zed"),
            any_order=True,
        ),
        Criterion(
            "takes lists in any order",
            1,
            MUTUAL,
            [as_lists(joined("AC AB DB DC"), is_sorted=False)],
            lambda random: as_lists(two_sides(random), is_sorted=False),
            any_order=True,
        ),
        Criterion(
            "leaves out those who are friends already",
            1,
            MUTUAL,
            [
                as_lists(joined("AB AC BC CD")),
                as_lists(numbered(joined("AB AC AD CD"))),
                as_lists(numbered(joined("AB AC BC BD CD AE BE CE"))),
            ],
            lambda random: as_lists(numbered(any_graph(random))),
            any_order=True,
        ),
        Criterion(
            "stays within the budget",
            1,
            MUTUAL,
            [as_lists(joined("AB AC AD"))],
            lambda random: as_lists(two_sides(random)),
            any_order=True,
            hidden_count=3,
            budget=SPREAD,
        ),
    ],
)


def sharing(text: str, n: int) -> Inputs:
    """From two letters and a number for each two people."""
    return {"shared": [((word[0], word[1]), int(word[2:])) for word in text.split()], "n": n}


def shared_by(numbers: Callable[[Random], list[int]]) -> Callable[[Random], Inputs]:
    def case(random: Random) -> Inputs:
        people: list = sorted(names(random, 5)) if random.random() < 0.5 else [0, 3, 8, 12, 20]
        twos = random.sample(list(combinations(people, 2)), 8)
        return {"shared": list(zip(twos, numbers(random), strict=True)), "n": random.randint(2, 3)}

    return case


all_different = shared_by(lambda random: random.sample(range(1, 14), 8))
suggestions = Exercise(
    "suggestions",
    ["suggest_mapper", "suggest_reducer"],
    [
        Criterion(
            "gives each person the best few, in order",
            2,
            SUGGESTED,
            [sharing("AB1", 2), sharing("AB1 AC12 AD3", 2), sharing("AC2 BC5", 1)],
            all_different,
            any_order=True,
        ),
        Criterion(
            "settles ties in ascending order",
            1,
            SUGGESTED,
            [sharing("AD1 AB1 AC1", 2), {"shared": [((0, 12), 1), ((0, 3), 1)], "n": 1}],
            shared_by(lambda random: random.choices([1, 2], k=8)),
            any_order=True,
        ),
        Criterion(
            "stays within the budget",
            1,
            SUGGESTED,
            [sharing("AB2 CD1", 1)],
            all_different,
            any_order=True,
            hidden_count=3,
            budget=SPREAD,
        ),
    ],
)


def web(text: str, start: str = "A") -> Inputs:
    return {"links": joined(text), "start": start}


def tree(random: Random) -> Inputs:
    pages = names(random, 8)
    links = [(random.choice(pages[max(0, n - 2) : n]), pages[n]) for n in range(1, 8)]
    return {"links": random.sample(links, 7), "start": pages[0]}


def tangle(random: Random) -> Inputs:
    """A ring with short cuts, a repeat, a page's link to itself, and a page that none leads to."""
    outside, *pages = names(random, 9)
    links = [*pairwise([*pages, pages[0]]), (outside, pages[3]), (pages[1], pages[1])]
    links += [(pages[0], pages[1]), (pages[1], pages[random.randint(3, 6)]), (pages[5], pages[2])]
    return {"links": random.sample(links, len(links)), "start": pages[0]}


distances = Exercise(
    "distances",
    ["distances"],
    [
        Criterion(
            "finds each page's distance",
            2,
            DISTANCES,
            [web("AB"), web("CA BC BD AE", "B"), web("AB BC CD DE EF FG GH HI IJ JK KL")],
            tree,
            hidden_count=5,
            budget=Budget(),
        ),
        Criterion(
            "takes the shortest way, and leaves out what can't be reached",
            2,
            DISTANCES,
            [web("AA BA"), web("AB BC CA AD EA"), web("AB AB BC CD AD DE BB")],
            tangle,
            hidden_count=5,
            budget=Budget(),
        ),
        Criterion(
            "stays within the budget",
            2,
            DISTANCES,
            [web("AB AC AD AE AF BA"), web("AB BC CD DB AE")],
            tangle,
            hidden_count=4,
            budget=Budget(most_jobs=lambda answer: max(answer.values()) + 2),
        ),
    ],
)


def with_hubs(hubs: list[str], rim: list[str], rim_edges: int) -> Edges:
    """Every hub is joined to the whole rim, and the rim's first few to each other."""
    spokes = [(hub, node) if n % 2 else (node, hub) for hub in hubs for n, node in enumerate(rim)]
    return spokes + list(pairwise(rim))[:rim_edges]


def hubs_at_both_ends(random: Random) -> Inputs:
    edges = with_hubs(["Al", "Zo"], names(random, 70), random.randint(3, 20))
    return {"edges": random.sample(edges, len(edges))}


RIM = [a + b for a in "BCDFGHJKLMNP" for b in "aeiou"]
triangles = Exercise(
    "triangles",
    ["count_triangles"],
    [
        Criterion(
            "counts each triangle once",
            3,
            TRIANGLES,
            [
                {"edges": joined("AB")},
                {"edges": [("Bo", "Bea"), ("Bea", "Bix"), ("Bix", "Bo")]},
                {
                    "edges": [
                        ("Bix", "Al"),
                        ("Bix", "Bo"),
                        ("Al", "Bo"),
                        ("Bo", "Cy"),
                        ("Bix", "Di"),
                    ]
                },
                {"edges": joined("AB BC CD DA")},
                {"edges": joined("BA AC CB BD DC DE")},
                {"edges": joined("AB AC DA BC DB CD")},
            ],
            lambda random: {"edges": any_graph(random)},
            budget=Budget(),
        ),
        Criterion(
            "stays within the budget",
            3,
            TRIANGLES,
            [{"edges": with_hubs(["Al", "Zo"], RIM, 2)}],
            hubs_at_both_ends,
            hidden_count=3,
            budget=Budget(
                most_jobs=5,
                shuffled=lambda edges: 10 * len(edges),
                largest_group=lambda edges: max(Counter(chain(*edges)).values()) + 1,
            ),
        ),
    ],
)

EXERCISES = [mutual_friends, suggestions, distances, triangles]
QUESTIONS = [
    Question(
        "cost_of_a_step",
        rubric={
            "Says that each job must pass the whole graph on to the next": 1,
            "Says that a step costs as much however small the frontier": 1,
            "Says that a road map would need thousands of jobs": 1,
        },
    )
]
