"""Design patterns: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

COUNTERS = """
def counters_of(mapper, lines):
    with mr.measure() as jobs:
        mr.map_reduce(mapper, None, lines)
    return {name: total for name, total in jobs[0].counters.items() if total}
"""
TALLIED = "mr.map_reduce(WordTally, mr.sum_values, sentences)"
SHARES = (
    "mr.map_reduce(share_mapper, ShareReducer, sentences, combiner=mr.sum_values, "
    "partitioner=share_partitioner, partitions=3)"
)
GAPS = "mr.map_reduce(gap_mapper, gap_reducer, chapters, group_key=gap_group)"
LIKELIEST = "likeliest_next(sentences)"


def distinct_words(sentences: list) -> int:
    return len({word for _, words in sentences for word in words})


def vocabulary(random: Random, size: int) -> list[str]:
    """Different words, in lower case and in no order."""
    return random.sample([a + b + c for a in "bdhlmrsw" for b in "aeiou" for c in "gknt"], size)


def survey(*lines: str) -> Inputs:
    return {"lines": list(enumerate(lines, 1))}


def survey_with(bad: list[str]) -> Callable[[Random], Inputs]:
    """Each of the five ratings, and each bad ending at least once."""

    def case(random: Random) -> Inputs:
        endings = [
            ",1",
            ",2",
            ",3",
            ",4",
            ",5",
            *bad,
            *random.sample(bad, random.randint(0, len(bad))),
        ]
        names = vocabulary(random, len(endings))
        return survey(*map(str.__add__, names, random.sample(endings, len(endings))))

    return case


WRONG_SHAPES = ["", " 4", ",4,5", ",x,"]
BAD_RATINGS = [",0", ",6", ",", ",12", ",good", ",4.5", ",05"]
clean_records = Exercise(
    "clean_records",
    ["clean_mapper"],
    [
        Criterion(
            "emits the good lines, and only those",
            2,
            "mr.map_reduce(clean_mapper, None, lines)",
            [survey("Bo,1", "Ada,5"), survey("Cy,2", "Ada", "Bo,6", "Di,3", "Ed,4,4", "Flo,4")],
            survey_with(WRONG_SHAPES + BAD_RATINGS),
        ),
        Criterion(
            "counts the lines of the wrong shape",
            1,
            "counters_of(clean_mapper, lines)",
            [survey("Ada 5", "Bo,2"), survey("Ada,5,4", "", "Cy,x,y")],
            survey_with(WRONG_SHAPES),
        ),
        Criterion(
            "counts the bad ratings",
            1,
            "counters_of(clean_mapper, lines)",
            [survey("Ada,6", "Bo,0", "Cy,3"), survey("Ada,good", "Bo,", "Cy,12", "Di,05")],
            survey_with(BAD_RATINGS),
        ),
    ],
    setup=COUNTERS,
)


def said(*sentences: str) -> Inputs:
    return {"sentences": [(number, words.split()) for number, words in enumerate(sentences, 1)]}


def talk(random: Random, sentences: int, words: int, length: int = 5) -> Inputs:
    chosen = vocabulary(random, words)
    return said(*(" ".join(random.choices(chosen, k=length)) for _ in range(sentences)))


in_mapper = Exercise(
    "in_mapper",
    ["WordTally"],
    [
        Criterion(
            "emits each word once, with its count",
            1,
            "mr.pairs_from(WordTally, 1, words)",
            [{"words": ["row", "men", "row"]}],
            lambda random: {"words": random.choices(vocabulary(random, 3), k=6)},
            any_order=True,
        ),
        Criterion(
            "gives the right totals over several tasks",
            2,
            TALLIED,
            [said("row", "row men", "pull"), said("row", "men", "row", "men", "pull", "row")],
            lambda random: talk(random, 7, 4),
        ),
        Criterion(
            "stays within the budget",
            1,
            TALLIED,
            [said(*["row men", "men row"] * 3)],
            lambda random: talk(random, 9, 3),
            budget=Budget(shuffled=lambda answer: 3 * len(answer)),
        ),
    ],
)


def stripes_of(random: Random) -> Inputs:
    word, *others = vocabulary(random, 5)
    some = [random.sample(others, random.randint(1, 3)) for _ in range(3)]
    return {"word": word, "stripes": [{n: random.randint(1, 9) for n in ns} for ns in some] + [{}]}


def with_a_repeat(random: Random) -> Inputs:
    a, b, c = vocabulary(random, 3)
    return {"words": [a, b, a, a, c]}


stripes = Exercise(
    "stripes",
    ["stripe_mapper", "stripe_reducer"],
    [
        Criterion(
            "the mapper emits a stripe for each position",
            1,
            "mr.pairs_from(stripe_mapper, 1, words)",
            [{"words": ["ahoy"]}, {"words": ["call", "me", "some", "day"]}],
            lambda random: {"words": vocabulary(random, random.choice([1, 2, 5, 6]))},
        ),
        Criterion(
            "the mapper counts a neighbour each time that it occurs",
            1,
            "mr.pairs_from(stripe_mapper, 1, words)",
            [{"words": ["row", "men", "row"]}, {"words": ["so", "a", "b", "c", "so"]}],
            with_a_repeat,
        ),
        Criterion(
            "the reducer adds up stripes",
            2,
            "mr.outputs_from(stripe_reducer, word, stripes)",
            [
                {"word": "row", "stripes": [{"a": 1}, {"b": 1}]},
                {"word": "row", "stripes": [{"a": 1, "b": 2}, {}, {"b": 3}]},
            ],
            stripes_of,
        ),
    ],
)

relative_frequency = Exercise(
    "relative_frequency",
    ["share_mapper", "share_partitioner", "ShareReducer"],
    [
        Criterion(
            "the mapper emits each count, and one towards its total",
            1,
            "mr.pairs_from(share_mapper, 1, words)",
            [{"words": ["white", "whale"]}, {"words": ["a", "b", "a", "c"]}],
            lambda random: {"words": random.choices(vocabulary(random, 3), k=4)},
            any_order=True,
        ),
        Criterion(
            "the partitioner goes by the first word",
            1,
            "[share_partitioner(key, partitions) for key in keys]",
            [
                {"keys": [("white", ""), ("white", "whale"), ("wild", "sea")], "partitions": 3},
                {"keys": [("a", ""), ("b", "a"), ("c", "a"), ("sea", "b")], "partitions": 7},
            ],
            lambda random: {
                "keys": list(zip(vocabulary(random, 4), ["", *vocabulary(random, 3)], strict=True)),
                "partitions": random.randint(4, 9),
            },
        ),
        Criterion(
            "the job gives each follower's share",
            3,
            SHARES,
            [said("a b a c"), said("a b a b a c", "b", "b c a b")],
            lambda random: talk(random, 4, 3),
        ),
    ],
)


def book(*chapters: tuple[int, str]) -> Inputs:
    return {"chapters": [(number, words.split()) for number, words in chapters]}


def shuffled_book(random: Random) -> Inputs:
    *common, rare = vocabulary(random, 4)
    chapters = [(n, random.choices(common, k=3)) for n in random.sample(range(1, 135), 6)]
    chapters[2][1].append(rare.title())
    return {"chapters": chapters}


secondary_sort = Exercise(
    "secondary_sort",
    ["gap_mapper", "gap_group", "gap_reducer"],
    [
        Criterion(
            "each word's chapters reach the reducer in order",
            2,
            "mr.map_reduce(gap_mapper, show_reducer, chapters, group_key=gap_group)",
            [book((9, "ship sea sea"), (10, "sea"), (2, "sea ship"))],
            shuffled_book,
            any_order=True,
        ),
        Criterion(
            "gives each word's largest gap",
            2,
            GAPS,
            [
                book((4, "Pip")),
                book((9, "sea"), (2, "sea"), (3, "sea")),
                book((20, "oar"), (27, "oar sea sea"), (30, "oar"), (35, "oar")),
            ],
            shuffled_book,
            any_order=True,
        ),
    ],
    setup="def show_reducer(word, values):\n    yield word, values",
)


def with_ties(random: Random) -> Inputs:
    first, second, *followers = vocabulary(random, 6)
    return said(*(f"{word} {follower}" for follower in followers for word in (first, second)))


def with_a_hub(random: Random) -> Inputs:
    hub, *others = vocabulary(random, 10)
    followers = others * 2 + random.sample(others, 1)
    return said(*(f"{hub} {word} {hub}" for word in random.sample(followers, len(followers))))


likeliest_next = Exercise(
    "likeliest_next",
    ["likeliest_next"],
    [
        Criterion(
            "finds each word's commonest follower",
            2,
            LIKELIEST,
            [
                said("a b", "c"),
                said("a b a c a c"),
                said("a b a b a d", "a c a c a d", "a e a e a d"),
            ],
            lambda random: talk(random, 6, 3, 7),
            budget=Budget(),
        ),
        Criterion(
            "settles ties in alphabetical order",
            1,
            LIKELIEST,
            [said("a c a b a d")],
            with_ties,
            budget=Budget(),
        ),
        Criterion(
            "stays within the budget",
            3,
            LIKELIEST,
            [said("a b a c a d a h", "a e a f a g a h", "a h a h a h a h")],
            with_a_hub,
            hidden_count=4,
            budget=Budget(most_jobs=2, least_keys=2, largest_group=5, outputs=distinct_words),
        ),
    ],
)

EXERCISES = [clean_records, in_mapper, stripes, relative_frequency, secondary_sort, likeliest_next]
QUESTIONS = [
    Question(
        "pairs_or_stripes",
        rubric={
            "Says that a common word's stripe must fit in one machine's memory": 1,
            "Says that with pairs each value is small, or that a word's keys are spread out": 1,
            "Says that pairs shuffle more, or combine less well": 1,
        },
    )
]
