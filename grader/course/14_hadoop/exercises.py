"""Hadoop: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random

from grader import Budget, Criterion, Exercise, Question

MAPPED = 'mr.streaming("map.py", lines=lines, numReduceTasks=0).output'
REDUCED = 'mr.streaming("cat", "reduce.py", lines=lines).output'
UNSORTED = 'mr.streaming("reduce.py", lines=lines, numReduceTasks=0).output'
LABELLED = (
    'mr.streaming("range_map.py", lines=lines, numReduceTasks=0, cmdenv={"CUTS": cuts})'
    '.parts["part-00000"]'
)
PARTS = "by_word(lines, None).parts"
SIZES = "vocabulary_sizes(lines)"


def vocabulary(random: Random, size: int) -> list[str]:
    """Different words, in lower case and in no order."""
    every = [a + b + c for a in "bdfhlmprsw" for b in "aeiou" for c in "gknt"]
    return random.sample(every, size)


def on_lines(
    title: str,
    points: int,
    call: str,
    public: list[list[str]],
    hidden: Callable[[Random], list[str]],
    budget: Budget | None = None,
) -> Criterion:
    """Each case starts processes, so there are few."""
    cases = [{"lines": lines} for lines in public]
    return Criterion(
        title, points, call, cases, lambda r: {"lines": hidden(r)}, hidden_count=3, budget=budget
    )


def plain_lines(random: Random) -> list[str]:
    a, b, c, d = vocabulary(random, 4)
    return [f"{a} {b}'s  {a}", "", f" {c}-{d}\t{b}"]


def marked_lines(random: Random) -> list[str]:
    marks = random.sample(",;.:!?", 6)
    words = [word + mark for word, mark in zip(vocabulary(random, 6), marks, strict=True)]
    return [" ".join(words), f"{words[0]}{marks[1]} {marks[2]} {words[3]}"]


map_script = Exercise(
    "map_script",
    [],
    [
        on_lines(
            "prints each word with 1, in order",
            2,
            MAPPED,
            [["call me"], ["row  men row", "", "the\twhale's mast-head"]],
            plain_lines,
        ),
        on_lines(
            "puts words in lower case",
            1,
            MAPPED,
            [["Call me ISHMAEL"]],
            lambda random: [line.title() for line in plain_lines(random)],
        ),
        on_lines(
            "leaves out the marks",
            1,
            MAPPED,
            [["row, men; row."], ["ahoy!? ; ahoy: ship"]],
            marked_lines,
        ),
    ],
    scripts=["map.py"],
)


def counted(random: Random, keys: list[str], numbers: list[int]) -> list[str]:
    return [f"{key}\t{random.choice(numbers)}" for key in keys for _ in range(random.randint(1, 3))]


def alike_keys(random: Random) -> list[str]:
    """One key starts with another."""
    a, b, c = vocabulary(random, 3)
    return counted(random, [a, f"{a}s", b, c], [1])


def spaced_keys(random: Random) -> list[str]:
    a, b, c = vocabulary(random, 3)
    return counted(random, [f"{a} {b}", f"{a} {c}", a], [1])


def totals_of_zero(random: Random) -> list[str]:
    first, *others, last = sorted(vocabulary(random, 4))
    return [f"{first}\t0", *counted(random, others, [-4, 2, 17]), f"{last}\t3", f"{last}\t-3"]


reduce_script = Exercise(
    "reduce_script",
    [],
    [
        on_lines(
            "prints a total for every group",
            2,
            REDUCED,
            [["sea\t1"], ["a\t1", "a\t1", "an\t1", "the\t1", "the\t1", "the\t1"]],
            alike_keys,
        ),
        on_lines(
            "adds up any whole numbers",
            1,
            REDUCED,
            [["a\t12", "a\t3", "b\t-2"], ["a\t0", "b\t5", "c\t4", "c\t-4"]],
            totals_of_zero,
        ),
        on_lines(
            "takes keys that hold spaces",
            1,
            REDUCED,
            [["new bedford\t1", "new york\t1", "new york\t1"]],
            spaced_keys,
        ),
        on_lines(
            "keeps only the present group",
            1,
            UNSORTED,
            [["row\t1", "row\t1", "men\t1", "row\t1"]],
            lambda random: counted(random, vocabulary(random, 2) * 2, [1]),
        ),
    ],
    scripts=["reduce.py"],
)


def mentions(random: Random, words: int, chapters: list[int]) -> list[str]:
    lines = [f"{n}\t{word}" for word in vocabulary(random, words) for n in chapters]
    return random.sample(lines, len(lines))


key_fields = Exercise(
    "key_fields",
    ["by_word"],
    [
        on_lines(
            "partitions by the word",
            1,
            "{name: sorted(part) for name, part in by_word(lines, None).parts.items()}",
            [["1\tsea", "2\tsea", "1\tship", "3\tsea"]],
            lambda random: mentions(random, 3, random.sample(range(1, 10), 3)),
            Budget(most_jobs=1),
        ),
        on_lines(
            "sorts by word, and then by chapter",
            1,
            PARTS,
            [["3\tsea", "1\tsky", "2\tark", "1\tsea", "2\tsky", "4\tark", "1\toar", "5\toar"]],
            lambda random: mentions(random, 5, random.sample(range(1, 10), 2)),
        ),
        on_lines(
            "sorts the chapters as numbers",
            1,
            PARTS,
            [["10\tsea", "9\tsea", "100\tsea"]],
            lambda random: mentions(random, 1, [random.randint(2, 9), 10, 100, 21]),
        ),
        on_lines(
            "runs the reducer that it is given",
            1,
            "sum(int(n) for part in by_word(lines, COUNT_LINES).parts.values() for n in part)",
            [["7\tsea", "7\tsky"]],
            lambda random: mentions(random, random.randint(1, 6), [random.randint(1, 9)]),
        ),
    ],
    setup="""COUNT_LINES = 'python -c "import sys; print(len(list(sys.stdin)))"'""",
)


def ranged(random: Random, cuts: int, on_a_cut: bool) -> dict:
    words = vocabulary(random, 6 + cuts)
    chosen = sorted(words[:cuts] if on_a_cut else words[-cuts:])
    return {"lines": [f"{w}\t{random.randint(1, 99)}" for w in words[:6]], "cuts": ",".join(chosen)}


range_script = Exercise(
    "range_script",
    [],
    [
        Criterion(
            "labels each line with its range",
            2,
            LABELLED,
            [
                {"lines": ["whale\t9", "ahab\t5", "oar\t2", "hat\t1"], "cuts": "g,n,t"},
                {"lines": ["sail\t3", "ship\t4", "sea\t7"], "cuts": "seal"},
            ],
            lambda random: ranged(random, random.choice([1, 2, 4]), on_a_cut=False),
            hidden_count=3,
        ),
        Criterion(
            "puts a cut in the range that it begins",
            1,
            LABELLED,
            [{"lines": ["oar\t2", "mast\t6", "keel\t1"], "cuts": "keel,oar"}],
            lambda random: ranged(random, 3, on_a_cut=True),
            hidden_count=3,
        ),
    ],
    scripts=["range_map.py"],
)


def speeches(random: Random, lines_a_year: int, repeats: int) -> list[str]:
    """The years share some words, and each year's are said `repeats` times."""
    words, lines = vocabulary(random, 2 * lines_a_year + 4), []
    for year in random.sample(range(1790, 2030, 10), 3):
        own = random.sample(words, 2 * lines_a_year + random.randint(0, 2))
        for _ in range(repeats):
            random.shuffle(own)
            lines += [f"{year}\t{' '.join(own[n::lines_a_year])}" for n in range(lines_a_year)]
    return random.sample(lines, len(lines))


def end_to_end(random: Random) -> list[str]:
    """In sorted order, each year's last word is the next year's first."""
    words, lines = sorted(vocabulary(random, 13)), []
    for year in sorted(random.sample(range(1790, 2030, 10), 3)):
        size = random.randint(2, 5)
        own, words = random.sample(words[:size], size), words[size - 1 :]
        lines += [f"{year}\t{' '.join(own[n::2])}" for n in range(2)]
    return random.sample(lines, len(lines))


WITHIN_BUDGET = Budget(most_jobs=2, largest_group=10)
vocabulary_sizes = Exercise(
    "vocabulary_sizes",
    ["vocabulary_sizes"],
    [
        on_lines(
            "counts each year's words",
            1,
            SIZES,
            [
                ["1790\twe the people", "2020\tthe union"],
                ["1800\tc", "1810\tc", "1800\ta b", "1820\tc"],
            ],
            end_to_end,
            Budget(),
        ),
        on_lines(
            "counts a word once in each year",
            2,
            SIZES,
            [["1790\twe the people", "2020\tthe union", "1790\tthe union"], ["1900\tso so so"]],
            lambda random: speeches(random, 2, 2),
            Budget(),
        ),
        on_lines(
            "stays within the budget",
            3,
            SIZES,
            [[f"1790\t{letter}" for letter in "abcdefghijklab"]],
            lambda random: speeches(random, 12, 2),
            WITHIN_BUDGET,
        ),
    ],
    scripts=["vocabulary_map.py", "vocabulary_reduce.py"],
)

EXERCISES = [map_script, reduce_script, key_fields, range_script, vocabulary_sizes]
QUESTIONS = [
    Question(
        "one_reducer",
        rubric={
            "Says that one reducer is right, and enough, for a small output": 1,
            "Says that one machine must then take in and sort everything": 1,
            "Says that more machines would not help that stage": 1,
        },
    ),
    Question(
        "gzip_splits",
        rubric={
            "Gives about 80 map tasks for the plain file": 1,
            "Gives one map task for the gzip file": 1,
            "Expects the plain file to finish first, as its tasks run side by side": 1,
        },
    ),
]
