"""Counting words: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random

from grader import Criterion, Exercise, Question
from grader.exercise import Inputs

WORD_PAIRS = "mr.pairs_from(word_mapper, section_number, words)"
COMBINED = "mr.outputs_from(common_combiner, word, counts)"
REDUCED = "mr.outputs_from(common_reducer, word, counts)"
TOP = "mr.map_reduce(top_mapper, partial(top_reducer, n=n), word_counts)"


def vocabulary(random: Random, size: int) -> list[str]:
    """Different words, in lower case and in no order."""
    return ["".join(random.sample("aeiouhlw", 2)) + end for end in random.sample("bdgkmnrst", size)]


def section(*words: str) -> Inputs:
    return {"section_number": 2, "words": list(words)}


def mapping(
    title: str, points: int, public: list[Inputs], more: Callable[[Random, list[str]], list[str]]
) -> Criterion:
    """The hidden cases are plain words, and `more` of the one kind that is being tested."""

    def hidden(random: Random) -> Inputs:
        first, second, *words = vocabulary(random, 5)
        words += more(random, [first, second])
        return {"section_number": random.randint(1, 135), "words": random.sample(words, len(words))}

    return Criterion(title, points, WORD_PAIRS, public, hidden, hidden_count=5)


word_mapper = Exercise(
    "word_mapper",
    ["word_mapper"],
    [
        mapping(
            "emits each word with 1, in order",
            2,
            [section("me", "call"), section("the", "whale's", "tail"), section("i", "in", "1851")],
            lambda random, words: [words[0][0], f"{words[1]}'s", str(random.randint(1, 1851))],
        ),
        mapping(
            "puts words in lower case",
            1,
            [section("Call", "me"), section("AHAB", "and", "Pip")],
            lambda random, words: [words[0].title(), words[1].upper()],
        ),
        mapping(
            "skips empty strings",
            1,
            [section("a", "", "ship"), section("", "sea", "", "")],
            lambda random, words: [""] * random.randint(1, 3),
        ),
        mapping(
            "emits a pair each time that a word occurs",
            1,
            [section("row", "row"), section("pull", "men", "pull")],
            lambda random, words: [words[0]] * random.randint(2, 4),
        ),
    ],
)


def counting(
    title: str, points: int, call: str, public: list[list[int]], counts: Callable[[Random], list]
) -> Criterion:
    words = ["row", "men", "sea", "oar"]
    return Criterion(
        title,
        points,
        call,
        [{"word": word, "counts": given} for word, given in zip(words, public, strict=False)],
        lambda random: {"word": vocabulary(random, 1)[0], "counts": counts(random)},
        hidden_count=12,
    )


def subtotals(random: Random) -> list[int]:
    return [random.randint(3, 40), *random.choices([1, 1, 2, 7], k=random.randint(0, 4))]


common_words = Exercise(
    "common_words",
    ["common_combiner", "common_reducer"],
    [
        counting(
            "the combiner turns ones into a subtotal",
            1,
            COMBINED,
            [[1, 1, 1], [1, 1, 1, 1, 1]],
            lambda random: [1] * random.randint(3, 9),
        ),
        counting(
            "the combiner can run on its own results", 1, COMBINED, [[4, 2], [3, 1, 3]], subtotals
        ),
        counting(
            "the combiner passes on even a small count",
            1,
            COMBINED,
            [[1, 1], [1]],
            lambda random: [1] * random.randint(1, 2),
        ),
        counting(
            "the reducer gives a common word's total, from ones",
            1,
            REDUCED,
            [[1, 1, 1, 1], [1, 1, 1, 1, 1, 1]],
            lambda random: [1] * random.randint(4, 9),
        ),
        counting(
            "the reducer gives the same from subtotals",
            1,
            REDUCED,
            [[4, 2], [5], [2, 1, 2], [2, 2]],
            lambda random: random.choice([[2, *subtotals(random)], [2, 2]]),
        ),
        counting(
            "the reducer keeps a word that occurs three times, and no rarer one",
            1,
            REDUCED,
            [[1, 1], [1, 1, 1], [1], [2]],
            lambda random: random.choice([[1], [2], [1, 1], [1, 1, 1], [1, 1, 1]]),
        ),
    ],
)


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
            f"{TOP}[:n]",  # giving too many is another criterion's concern
            [
                {"word_counts": [("sea", 4), ("the", 9), ("ahab", 4)], "n": 3},
                {"word_counts": [("oar", 2), ("pip", 2), ("jaw", 2)], "n": 3},
                {"word_counts": [("sea", 4), ("the", 9), ("ahab", 4), ("oil", 4)], "n": 2},
            ],
            lambda random: ranked(
                random, random.sample(range(1, 150), 2) * 3, random.choice([2, 4, 5])
            ),
        ),
    ],
)

EXERCISES = [word_mapper, common_words, top_words]

QUESTIONS = [
    Question(
        "where_to_filter",
        {
            "Gives an example in which a common word is lost or miscounted": 1,
            "Names words that can be dropped early, by a test of the word alone": 1,
            "Says that only the reducer sees all of a word's counts": 1,
        },
    ),
    Question(
        "top_at_scale",
        {
            "Has the combiner keep its task's best ten": 1,
            "Says why a word outside its task's best ten can't be in the answer": 1,
            "Gives 1,000 values at most": 1,
        },
    ),
]
