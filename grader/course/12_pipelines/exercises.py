"""Pipelines: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

FREQUENCIES = "mr.map_reduce(frequency_mapper, frequency_reducer, counts)"
SCORES = "mr.map_reduce(score_mapper, partial(score_reducer, documents=documents), frequencies)"
BEST = "best_matches(scores, query, n)"
PRODUCT = "matrix_product(a, b, size)"
PRODUCTS = "mr.map_reduce(meeting_mapper, meeting_reducer, records)"
COPIES = "mr.pairs_from(partial(band_mapper, bands=bands), *record)"
WORDS = ["art", "ear", "earth", "he", "hear", "heart", "sea", "the"]  # some hold others
SPREAD = Budget(least_keys=2)


def entries(random: Random, value: Callable[[], float], everywhere: bool = False) -> list:
    """Some words in each of four documents, in no order."""
    common, *words = random.sample(WORDS, 5)
    found = [
        ((word, document), value())
        for document in random.sample(range(1, 155), 4)
        for word in random.sample(words, random.randint(2, 3)) + ([common] if everywhere else [])
    ]
    return random.sample(found, len(found))


def counts(random: Random) -> Inputs:
    return {"counts": entries(random, lambda: random.randint(1, 9))}


term_frequency = Exercise(
    "term_frequency",
    ["frequency_mapper", "frequency_reducer"],
    [
        Criterion(
            "divides each count by its document's length",
            3,
            FREQUENCIES,
            [
                {"counts": [(("sea", 1), 3), (("the", 1), 1)]},
                {"counts": [(("sea", 1), 3), (("the", 2), 2), (("the", 1), 2)]},
                {"counts": [(("a", 7), 1), (("b", 7), 1), (("c", 7), 1)]},
            ],
            counts,
            any_order=True,
        ),
        Criterion(
            "stays within the budget",
            1,
            FREQUENCIES,
            [{"counts": [(("sea", 1), 3), (("the", 1), 1), (("the", 2), 2)]}],
            counts,
            any_order=True,
            hidden_count=3,
            budget=SPREAD,
        ),
    ],
)


def frequencies(everywhere: bool) -> Callable[[Random], Inputs]:
    return lambda random: {
        "frequencies": entries(random, lambda: random.randint(1, 7) / 8, everywhere),
        "documents": 4 if everywhere else random.randint(5, 40),
    }


tf_idf = Exercise(
    "tf_idf",
    ["score_mapper", "score_reducer"],
    [
        Criterion(
            "weighs each frequency by the word's rarity",
            2,
            SCORES,
            [
                {"frequencies": [(("sea", 1), 0.5)], "documents": 4},
                {"frequencies": [(("sea", 1), 0.5), (("sea", 3), 0.25)], "documents": 5},
            ],
            frequencies(everywhere=False),
            any_order=True,
        ),
        Criterion(
            "keeps a score of 0",
            1,
            SCORES,
            [{"frequencies": [(("the", 1), 0.5), (("the", 2), 1.0)], "documents": 2}],
            frequencies(everywhere=True),
            any_order=True,
            hidden_count=3,
        ),
        Criterion(
            "stays within the budget",
            1,
            SCORES,
            [{"frequencies": [(("a", 1), 0.5), (("b", 1), 0.5), (("a", 2), 1.0)], "documents": 3}],
            frequencies(everywhere=False),
            any_order=True,
            hidden_count=3,
            budget=SPREAD,
        ),
    ],
)


def searches(values: list[float], most: int) -> Callable[[Random], Inputs]:
    def case(random: Random) -> Inputs:
        scores = entries(random, lambda: random.choice(values))
        present = sorted({word for (word, _), _ in scores})
        return {"scores": scores, "query": random.sample(present, 2), "n": random.randint(2, most)}

    return case


def asked(scores: list, query: str, n: int) -> Inputs:
    return {"scores": scores, "query": query.split(), "n": n}


EIGHTHS = [n / 8 for n in range(1, 30)]  # whose sums are exact, in any order
best_matches = Exercise(
    "best_matches",
    ["best_matches"],
    [
        Criterion(
            "gives the best totals, the highest first",
            2,
            BEST,
            [
                asked([(("a", 1), 0.25), (("a", 2), 5.0), (("a", 3), 4.0)], "a", 2),
                asked([(("he", 1), 0.5), (("the", 2), 0.25)], "the", 2),
                asked(
                    [(("a", 1), 0.5), (("b", 1), 0.5), (("b", 2), 0.75), (("ab", 3), 2.0)], "a b", 5
                ),
            ],
            searches(EIGHTHS, 4),
            budget=Budget(),
        ),
        Criterion(
            "puts the lower document first in a tie, even at 0",
            1,
            BEST,
            [asked([(("a", 9), 0.5), (("a", 4), 0.5), (("a", 6), 0.0)], "a", 3)],
            searches([0.0, 0.5], 4),
            budget=Budget(),
        ),
        Criterion(
            "stays within the budget",
            1,
            BEST,
            [asked([(("a", 1), 0.5), (("b", 2), 1.0), (("c", 3), 0.25)], "b", 1)],
            searches(EIGHTHS, 3),
            hidden_count=4,
            budget=Budget(
                most_jobs=1,
                shuffled=lambda scores, query: sum(word in query for (word, _), _ in scores),
            ),
        ),
    ],
)


def matrix(*rows: str) -> list[tuple[int, int, int]]:
    """From rows of digits."""
    return [(i, j, int(n)) for i, row in enumerate(rows) for j, n in enumerate(row) if n != "0"]


def matrices(digits: str, low: int, high: int) -> Callable[[Random], Inputs]:
    def case(random: Random) -> Inputs:
        size = random.randint(low, high)
        a, b = (
            matrix(*("".join(random.choices(digits, k=size)) for _ in range(size))) for _ in "ab"
        )
        return {"a": random.sample(a, len(a)), "b": random.sample(b, len(b)), "size": size}

    return case


FULL, SPARSE = "123456789", "0000012345"
matrix_product = Exercise(
    "matrix_product",
    ["matrix_product"],
    [
        Criterion(
            "multiplies the matrices",
            2,
            PRODUCT,
            [
                {"a": matrix("3"), "b": matrix("5"), "size": 1},
                {"a": matrix("12", "34"), "b": matrix("56", "78"), "size": 2},
            ],
            matrices(FULL, 2, 3),
            any_order=True,
            hidden_count=4,
            budget=Budget(),
        ),
        Criterion(
            "leaves the zeros out",
            1,
            PRODUCT,
            [
                {"a": matrix("02", "00"), "b": matrix("30", "00"), "size": 2},
                {"a": matrix("120", "000", "003"), "b": matrix("000", "450", "006"), "size": 3},
            ],
            matrices(SPARSE, 3, 5),
            any_order=True,
            budget=Budget(),
        ),
        Criterion(
            "stays within the budget",
            3,
            PRODUCT,
            [{"a": matrix("121", "312", "113"), "b": matrix("211", "132", "321"), "size": 3}],
            matrices(FULL, 4, 6),
            any_order=True,
            hidden_count=3,
            budget=Budget(least_keys=2, largest_group=lambda size: 2 * size),
        ),
    ],
)


def tagged(a: list, b: list) -> list:
    return [("a", *entry) for entry in a] + [("b", *entry) for entry in b]


def mixed(digits: str) -> Callable[[Random], Inputs]:
    def case(random: Random) -> Inputs:
        both = matrices(digits, 3, 3)(random)
        records = tagged(both["a"], both["b"])
        return {"records": random.sample(records, len(records))}

    return case


product_in_two = Exercise(
    "product_in_two",
    ["meeting_mapper", "meeting_reducer"],
    [
        Criterion(
            "emits each multiplication under its place in the product",
            3,
            PRODUCTS,
            [
                {"records": [("a", 0, 1, 2), ("b", 1, 2, 5)]},
                {"records": [("b", 0, 1, 3), ("a", 1, 0, 4), ("a", 1, 1, 7)]},
                {"records": tagged(matrix("12", "34"), matrix("56", "07"))},
            ],
            mixed("0012345"),
            any_order=True,
        ),
        Criterion(
            "stays within the budget",
            1,
            PRODUCTS,
            [{"records": tagged(matrix("12", "03"), matrix("40", "56"))}],
            mixed(FULL),
            any_order=True,
            hidden_count=3,
            budget=Budget(least_keys=2, shuffled=lambda records: len(records)),
        ),
    ],
)


def copies(tag: str, public: list[tuple[int, int, int]]) -> Criterion:
    return Criterion(
        f"sends an entry of {tag} to each key that needs it",
        2,
        COPIES,
        [{"record": (tag, row, column, 7), "bands": bands} for row, column, bands in public],
        lambda random: {
            "record": (tag, *random.sample(range(20), 2), random.randint(1, 9)),
            "bands": random.randint(2, 5),
        },
        any_order=True,
    )


product_in_bands = Exercise(
    "product_in_bands",
    ["band_mapper"],
    [copies("a", [(3, 0, 2), (8, 4, 3)]), copies("b", [(0, 1, 2), (4, 8, 3)])],
)

EXERCISES = [term_frequency, tf_idf, best_matches, matrix_product, product_in_two, product_in_bands]
QUESTIONS = [
    Question(
        "largest_group",
        rubric={
            "Names the third job, which groups by word": 1,
            "Says that the commonest words are in nearly every page": 1,
            "Gives a cure that would work, such as dropping those words or counting first": 1,
        },
    ),
    Question(
        "how_many_bands",
        rubric={
            "Finds 50 bands": 1,
            "Finds 10 billion pairs": 1,
            "Says that fewer would not fit, and that more would add traffic": 1,
        },
    ),
]
