"""Cases as version 0.1.0 had them."""

from random import Random

from grader import Criterion, Exercise
from grader.exercise import Inputs

TOP = "mr.map_reduce(top_mapper, partial(top_reducer, n=n), word_counts)"


def vocabulary(random: Random, size: int) -> list[str]:
    """Different words, in lower case and in no order."""
    return ["".join(random.sample("aeiouhlw", 2)) + end for end in random.sample("bdgkmnrst", size)]


def ranked(random: Random, counts: list[int], n: int) -> Inputs:
    words = vocabulary(random, len(counts))
    return {
        "word_counts": list(zip(words, random.sample(counts, len(counts)), strict=True)),
        "n": n,
    }


top_words = Exercise(
    "top_words",
    ["top_mapper", "top_reducer"],
    [
        Criterion(
            "gives the words with their counts, the commonest first",
            2,
            TOP,
            [
                {"word_counts": [("a", 4), ("the", 9)], "n": 2},
                {"word_counts": [("sea", 5), ("of", 12), ("whale", 7)], "n": 3},
            ],
            lambda random: ranked(random, random.sample(range(1, 150), 5), 5),
            hidden_count=5,
        ),
        Criterion(
            "gives n words, or all if there are fewer",
            2,
            TOP,
            [
                {"word_counts": [("oil", 2), ("and", 8), ("ship", 5)], "n": 1},
                {"word_counts": [("oil", 2), ("sea", 6), ("and", 8), ("ship", 5)], "n": 2},
                {"word_counts": [("ahab", 3), ("boat", 6)], "n": 5},
            ],
            lambda random: ranked(random, random.sample(range(1, 150), 6), random.randint(1, 8)),
        ),
        Criterion(
            "puts words with equal counts in alphabetical order",
            1,
            TOP,
            [
                {"word_counts": [("sea", 4), ("the", 9), ("ahab", 4)], "n": 3},
                {"word_counts": [("oar", 2), ("pip", 2), ("jaw", 2)], "n": 3},
            ],
            lambda random: ranked(random, random.sample(range(1, 150), 2) * 3, 6),
            hidden_count=5,
        ),
    ],
)

EXERCISES = [top_words]
