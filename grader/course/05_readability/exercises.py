"""Readability: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

ALL_FOUR = "mr.map_reduce(readability_mapper, readability_reducer, lines)"
ONE_MEASURE = f"[pair for pair in {ALL_FOUR} if pair[0] == name]"
GRADES = "mr.map_reduce(grade_mapper, grade_reducer, records)"
PER_WORD, PER_LINE = "Characters per Word", "Words per Line"
WITHIN = 0.0001


def word(random: Random) -> str:
    return "".join(random.choices("aeioulmnrstT", k=random.randint(2, 11)))


def phrase(random: Random, count: int) -> str:
    return " ".join(word(random) for _ in range(count))


def unequal_lines(random: Random) -> list[str]:
    return [phrase(random, count) for count in random.sample(range(1, 9), 3)]


def marked(random: Random) -> str:
    shape = random.choice(["{}", "{}'d", "{}-day", "'{}", "{}'"])
    return shape.format(word(random)) + random.choice(",;.:")


def spaced(random: Random) -> list[str]:
    lines = [f"{line} {line.split()[0]}" for line in unequal_lines(random)]  # a word comes twice
    return ["  " + line.replace(" ", random.choice(["\t", "  "])) for line in lines]


def with_lone_marks(random: Random) -> list[str]:
    marks = random.sample(",;.:", 2)
    return [" ".join(f"{phrase(random, random.randint(1, 5))} {mark}" for mark in marks)]


def with_blank_lines(random: Random) -> list[str]:
    lines = unequal_lines(random) + random.choices(["", "", "  "], k=random.randint(1, 3))
    return random.sample(lines, len(lines))


def measuring(name: str, *lines: str) -> Inputs:
    return {"lines": list(enumerate(lines, 1)), "name": name}


def measure(
    title: str, public: list[Inputs], text: Callable[[Random], list[str]], *names: str
) -> Criterion:
    """One of the four pairs is judged at a time, so that a slip in one spares the others.

    A ratio can be wrong for many reasons, so a title names the kind of text, and not a cause.
    """

    def hidden(random: Random) -> Inputs:
        return measuring(random.choice(names), *text(random))

    count = 4 * len(names)
    return Criterion(title, 1, ONE_MEASURE, public, hidden, tolerance=WITHIN, hidden_count=count)


readability = Exercise(
    "readability",
    ["readability_mapper", "readability_reducer"],
    [
        Criterion(
            "gives the four right pairs and nothing else, for lines of one word",
            1,
            ALL_FOUR,
            [{"lines": [(1, "light")]}, {"lines": [(1, "my"), (2, "days")]}],
            lambda random: {"lines": [(n, word(random)) for n in range(1, random.randint(3, 6))]},
            any_order=True,
            tolerance=WITHIN,
            hidden_count=4,
        ),
        measure(
            "counts all characters, with spaces and punctuation",
            [measuring("Characters", "  my light"), measuring("Characters", "Is it so;", "wait. ")],
            lambda random: [f"{line} {marked(random)}" for line in spaced(random)],
            "Characters",
        ),
        measure(
            "counts the words of lines with tabs, extra spaces or a repeated word",
            [
                measuring("Words", "  my light"),
                measuring("Words", "so\tdark", "and  wide"),
                measuring("Words", "his yoke  his state"),
            ],
            spaced,
            "Words",
        ),
        measure(
            "is right for a line in which a mark stands alone",
            [
                measuring("Words", "wide : hide"),
                measuring(PER_LINE, "so , it is ;"),
                measuring(PER_WORD, "only stand and wait ."),
            ],
            with_lone_marks,
            "Words",
            PER_LINE,
            PER_WORD,
        ),
        measure(
            "finds characters per word for one line of several words",
            [measuring(PER_WORD, "my light"), measuring(PER_WORD, "they also serve")],
            lambda random: [phrase(random, random.randint(2, 7))],
            PER_WORD,
        ),
        measure(
            "finds characters per word for words with , ; . : apostrophes and hyphens",
            [
                measuring(PER_WORD, "wide,", "rest."),
                measuring(PER_WORD, "ask;", "rest:"),
                measuring(PER_WORD, "deny'd,", "day-labour", "'tis"),
            ],
            lambda random: [marked(random) for _ in range(6)],
            PER_WORD,
        ),
        measure(
            "finds characters per word for lines of unequal length",
            [
                measuring(PER_WORD, "patience", "to be so"),
                measuring(PER_WORD, "I ask", "Thousands", "at his bidding"),
            ],
            unequal_lines,
            PER_WORD,
        ),
        measure(
            "finds words per line",
            [measuring(PER_LINE, "my light", "is"), measuring(PER_LINE, "so", "so", "it is spent")],
            unequal_lines,
            PER_LINE,
        ),
        measure(
            "finds words per line for a text with blank lines",
            [measuring(PER_LINE, "my light", ""), measuring(PER_LINE, "", "it is spent", "  ")],
            with_blank_lines,
            PER_LINE,
        ),
    ],
)


def some_parts(random: Random, count: int) -> Inputs:
    sizes = random.sample(range(1, 500), count)
    return {"parts": [(random.randint(100, 900) / 100, size) for size in sizes]}


def any_parts(random: Random) -> Inputs:
    parts = some_parts(random, random.choice([1, 3, 4, 6]))["parts"]
    return {"parts": parts + parts[1:2]}  # two parts may be alike


pooled_mean = Exercise(
    "pooled_mean",
    ["pooled_mean"],
    [
        Criterion(
            "pools two parts, each according to its size",
            2,
            "pooled_mean(parts)",
            [{"parts": [(2.0, 1), (5.0, 3)]}, {"parts": [(4.0, 100), (5.0, 300)]}],
            lambda random: some_parts(random, 2),
        ),
        Criterion(
            "pools any number of parts",
            1,
            "pooled_mean(parts)",
            [
                {"parts": [(1.0, 1), (2.0, 2), (6.0, 5)]},
                {"parts": [(3.5, 2), (1.0, 7), (8.0, 1), (2.0, 10)]},
                {"parts": [(1.0, 2), (1.0, 2), (3.0, 3)]},
                {"parts": [(2.5, 3)]},
            ],
            any_parts,
        ),
    ],
)


def addresses(random: Random, sentences: Callable[[Random], list[str]]) -> Inputs:
    years = random.sample(range(1790, 2021), 2)
    records = [(year, sentence) for year in years for sentence in sentences(random)]
    return {"records": random.sample(records, len(records))}


def one_sentence(random: Random) -> list[str]:
    repeated = word(random)
    return [f"I {repeated} {phrase(random, random.randint(1, 6))} {repeated}"]


def with_a_repeat(random: Random) -> list[str]:
    sentences = unequal_lines(random)
    return [*sentences, sentences[0]]


def grading(
    title: str,
    points: int,
    public: list[list],
    sentences: Callable[[Random], list[str]],
    budget: Budget | None = None,
) -> Criterion:
    return Criterion(
        title,
        points,
        GRADES,
        [{"records": records} for records in public],
        lambda random: addresses(random, sentences),
        any_order=True,
        tolerance=0.051,  # a grade may be rounded to one place
        hidden_count=5,
        budget=budget,
    )


reading_grade = Exercise(
    "reading_grade",
    ["grade_mapper", "grade_reducer"],
    [
        grading(
            "gives each year its own grade",
            1,
            [
                [(1790, "Fellow citizens")],
                [(1930, "I ask and I ask again")],
                [(1800, "Gentlemen welcome"), (2000, "Good evening")],
            ],
            one_sentence,
        ),
        grading(
            "gives the grade of a sentence with digits and punctuation",
            2,
            [
                [(1990, "It's (nearly) 2000!")],
                [(1950, "Friends, well-being costs $25.")],
                [(1980, "Mr. Speaker -  thank you.")],
            ],
            lambda random: [f"{marked(random)} ${random.randint(1, 999)} -  Dr. ({word(random)})?"],
        ),
        grading(
            "gives the grade of a year with several sentences",
            2,
            [
                [(1860, "Gentlemen"), (1860, "The Union is at peace")],
                [(1940, "We must prepare"), (1970, "Peace"), (1940, "Democracy endures")],
                [(2010, "Thank you"), (2010, "Congratulations everybody"), (2010, "Thank you")],
            ],
            with_a_repeat,
        ),
        grading(
            "is right with the work spread over several keys",
            1,
            [[(1820, "Fellow citizens"), (1910, "Gentlemen"), (2020, "Good evening")]],
            one_sentence,
            Budget(least_keys=2),
        ),
    ],
)

EXERCISES = [readability, pooled_mean, reading_grade]

QUESTIONS = [
    Question(
        "tidy_tests",
        {
            "Says that the test passed because every line had as many words": 1,
            "Gives two lines with different numbers of words, on which the answers differ": 1,
            "Works out both answers correctly": 1,
        },
    ),
]
