"""Searching a sonnet: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

SEARCH = "mr.map_reduce(partial(search_mapper, substring=substring), search_reducer, lines)"
GREP = "mr.pairs_from(partial(grep_mapper, pattern=pattern), line_number, line)"
INDEX = "mr.map_reduce(index_mapper, index_reducer, poems)"


def made_up_words(random: Random, count: int, holding: str = "") -> list[str]:
    """Different words. Those that aren't asked to hold something have none of its letters."""
    words: dict[str, None] = {}
    while len(words) < count:
        start, end = ("".join(random.choices("bdglmuy", k=random.randint(0, 3))) for _ in "se")
        words[start + (holding or random.choice("bdglm")) + end] = None
    return list(words)


def search_case(vary: Callable[[Random, list[str], str], list[str]]) -> Callable[[Random], Inputs]:
    """Lines of plain, different words, to which `vary` adds the one thing that is being tested."""

    def case(random: Random) -> Inputs:
        substring = "".join(random.sample("aeinorst", 2))
        matches = made_up_words(random, 5, substring)
        lines = []
        for number in sorted(random.sample(range(1, 40), 4)):
            words = vary(random, random.sample(matches, 2), substring) + made_up_words(random, 3)
            lines.append((number, " ".join(random.sample(words, len(words)))))
        return {"lines": lines, "substring": substring}

    return case


def spaced(random: Random, words: list[str], substring: str) -> list[str]:
    return ["  " + random.choice(["\t", "   ", " \t"]).join(words)]


def punctuated(random: Random, words: list[str], substring: str) -> list[str]:
    joined = random.choice(["{}'d", "{}-day", "'{}", "{}'"]).format(words[1])
    return [words[0] + random.choice(",;.:"), joined + random.choice(",;.:"), random.choice(";:")]


def capitalised(random: Random, words: list[str], substring: str) -> list[str]:
    return [words[0], words[1].upper(), random.choice("BDGLM") + words[1]]


def repeated(random: Random, words: list[str], substring: str) -> list[str]:
    return [words[0]] * random.randint(2, 3) + [words[1] + substring]


def searching(substring: str, *lines: str) -> Inputs:
    return {"lines": list(enumerate(lines, 1)), "substring": substring}


search = Exercise(
    "search",
    ["search_mapper", "search_reducer"],
    [
        Criterion(
            "finds each word that holds the substring, with its lines",
            2,
            SEARCH,
            [
                searching("is", "this is it"),
                searching("an", "land and sea", "only stand and wait"),
                searching("e", "the soul", "no word", "more bent the way"),
                {"lines": [(3, "to hide"), (9, "to need"), (16, "to rest")], "substring": "to"},
            ],
            search_case(lambda random, words, substring: words),
        ),
        Criterion(
            "splits at any white space",
            1,
            SEARCH,
            [searching("is", "  his\tlight  is"), searching("or", "dark\tworld", "  or\t work")],
            search_case(spaced),
        ),
        Criterion(
            "drops , ; . : and keeps apostrophes and hyphens",
            2,
            SEARCH,
            [
                searching("is", "as it is, so be his."),
                searching("de", "light deny'd; wide : hide:"),
                searching("y", "day-labour, 'tis thy days' end."),
            ],
            search_case(punctuated),
        ),
        Criterion(
            "minds case",
            1,
            SEARCH,
            [searching("is", "Is This his light"), searching("Th", "That they", "They bathe thus")],
            search_case(capitalised),
        ),
        Criterion(
            "lists a line once for each time the word stands in it",
            1,
            SEARCH,
            [
                searching("is", "his yoke and his state", "his crisis"),
                searching("ur", "murmur our murmur", "our hour"),
            ],
            search_case(repeated),
        ),
        Criterion(
            "is right with the work spread over several keys",
            1,
            SEARCH,
            [searching("an", "land and sea", "only stand and wait")],
            search_case(lambda random, words, substring: words),
            hidden_count=4,
            budget=Budget(least_keys=2),
        ),
    ],
)


def two_words(random: Random, gap: int) -> Inputs:
    size = random.randint(4, 12)
    a, b = ("".join(random.choices("abcxyzM'-", k=length)) for length in (size, size + gap))
    return {"a": a, "b": b}


def different_lengths(random: Random) -> Inputs:
    return two_words(random, random.choice([-3, -1, 1, 3]))


search_order = Exercise(
    "search_order",
    ["search_compare"],
    [
        Criterion(
            "puts shorter words first",
            1,
            "search_compare(a, b)",
            [
                {"a": "is", "b": "his"},
                {"a": "his", "b": "is"},
                {"a": "a", "b": "the"},
                {"a": "this", "b": "he"},
                {"a": "o'er", "b": "his"},
                {"a": "to-day", "b": "night"},
            ],
            different_lengths,
            hidden_count=16,
        ),
        Criterion(
            "is true both ways round for words of one length",
            1,
            "(search_compare(a, b), search_compare(b, a))",
            [{"a": "best", "b": "rest"}, {"a": "post", "b": "post"}, {"a": "post", "b": "least"}],
            lambda random: two_words(random, random.choice([0, 0, 1])),
            hidden_count=12,
        ),
    ],
)


def grepping(random: Random, copies: int, margin: str) -> Inputs:
    wanted, absent = made_up_words(random, 2, "".join(random.sample("aeinorst", 2)))
    words = made_up_words(random, 2) + [wanted] * copies + made_up_words(random, 1)
    patterns = [wanted, f"zz|{wanted}", f"{wanted[:-1]}.", f"z{absent}", f"^{wanted}"]
    patterns.append(f"{words[1]} {wanted}")
    return line_and(random, margin + " ".join(words) + margin, patterns)


def line_and(random: Random, line: str, patterns: list[str]) -> Inputs:
    return {"line_number": random.randint(1, 999), "line": line, "pattern": random.choice(patterns)}


def as_it_came(random: Random) -> Inputs:
    """A line whose repeats, capitals or indent decide what is emitted."""
    if random.random() < 0.4:
        return grepping(random, 2, "  ")
    first, second = made_up_words(random, 2, "".join(random.sample("aeinorst", 2)))
    line = f"  {first} {second.upper()}"
    patterns = [f" {second.upper()}", f" {second}$", f"^{first}", f"{first}|{second.upper()}"]
    return line_and(random, line, patterns)


grep = Exercise(
    "grep",
    ["grep_mapper"],
    [
        Criterion(
            "emits the lines that the pattern matches, anywhere",
            2,
            GREP,
            [
                {"line_number": 1, "line": "my light", "pattern": "light"},
                {"line_number": 2, "line": "my days", "pattern": "light"},
                {"line_number": 3, "line": "dark world", "pattern": "light|dark"},
                {"line_number": 4, "line": "world and wide", "pattern": "w.de$"},
                {"line_number": 5, "line": "stand and wait", "pattern": "and wait"},
                {"line_number": 6, "line": "to serve", "pattern": "serves"},
            ],
            lambda random: grepping(random, 1, ""),
            hidden_count=16,
        ),
        Criterion(
            "searches and emits a line exactly as it came, and only once",
            1,
            GREP,
            [
                {"line_number": 11, "line": "  Bear his yoak, his State", "pattern": "his|yoak"},
                {"line_number": 14, "line": "  They also serve.", "pattern": "e"},
                {"line_number": 7, "line": "Doth God exact", "pattern": "God"},
                {"line_number": 7, "line": "Doth God exact", "pattern": "god"},
                {"line_number": 14, "line": "  They also serve.", "pattern": "^They"},
            ],
            as_it_came,
            hidden_count=20,
        ),
    ],
)


def some_poems(random: Random, repeats: int, in_order: bool) -> Inputs:
    vocabulary = made_up_words(random, 7, "o")
    numbers = random.sample(range(1, 155), 5)
    poems = []
    for number in sorted(numbers) if in_order else numbers:
        first, second, third, fourth = random.sample(vocabulary, 4)
        poems.append((number, f"{first.title()} {second}'s,\n  {third}?" + f" {fourth}!" * repeats))
    return {"poems": poems}


inverted_index = Exercise(
    "inverted_index",
    ["index_mapper", "index_reducer"],
    [
        Criterion(
            "lists the sonnets that hold each word",
            1,
            INDEX,
            [
                {"poems": [(1, "My love"), (2, "thy love!")]},
                {"poems": [(3, "A summer's day?\n  Thou art"), (4, "Art thou (a rose)")]},
            ],
            lambda random: some_poems(random, 1, in_order=True),
        ),
        Criterion(
            "names a sonnet only once",
            1,
            INDEX,
            [{"poems": [(7, "Love, love!"), (9, "my love")]}, {"poems": [(8, "so long, so long")]}],
            lambda random: some_poems(random, 3, in_order=True),
        ),
        Criterion(
            "lists sonnets in ascending order",
            1,
            INDEX,
            [
                {"poems": [(17, "thy rose"), (2, "my rose")]},
                {"poems": [(130, "red"), (99, "red"), (104, "red rose")]},
            ],
            lambda random: some_poems(random, 1, in_order=False),
        ),
        Criterion(
            "is right with the work spread over several keys",
            1,
            INDEX,
            [{"poems": [(1, "My love"), (2, "thy love!"), (3, "a rose")]}],
            lambda random: some_poems(random, 1, in_order=True),
            hidden_count=4,
            budget=Budget(least_keys=2),
        ),
    ],
)

EXERCISES = [search, search_order, grep, inverted_index]

QUESTIONS = [
    Question(
        "one_key_index",
        {
            "Says that all the pairs go to one partition, and so to one machine": 1,
            "Names the cost: its memory or its time, while the others stand idle": 1,
            "Says that keys by word share the work among the machines": 1,
            "Says that the outputs would be wrong": -0.5,
        },
    ),
]
