"""Build an engine: what is checked, and on which cases."""

from collections.abc import Callable
from random import Random
from typing import Any

from grader import Criterion, Exercise, Question
from grader.exercise import Code, Inputs

WITHOUT_MRLIB = '''
import sys
from collections.abc import Iterator
from itertools import islice


def without_mrlib(function):
    """The same function, made to fail if it has mrlib's engine do any of its work."""

    def watched(*arguments):
        borrowed = []

        def watch(frame, event, _):
            if event == "call" and frame.f_globals.get("__name__") in ("mrlib.api", "mrlib.engine"):
                borrowed.append(frame.f_code.co_name)

        profiler = sys.getprofile()
        sys.setprofile(watch)
        try:
            answer = function(*arguments)
            answer = list(islice(answer, 100_000)) if isinstance(answer, Iterator) else answer
        finally:
            sys.setprofile(profiler if callable(profiler) else None)
        if borrowed:
            raise mr.JobError(
                f"Your code calls mrlib's `{borrowed[0]}`. In this notebook the engine has to be "
                "your own: use loops, lists, dicts and `sorted`.",
                "uses-mrlib-engine",
            )
        return answer

    return watched
'''

IN_TASKS = '''

def in_tasks(role, engine, mapper, compare, reducer, records):
    """Run `engine`, and fail unless its calls of the mapper, or the reducer, are shared out."""
    job = {"mapper": mapper, "reducer": reducer}
    function, running, callers = job[role], [None], []

    def noted(*arguments):
        callers.append(running[-1])
        return function(*arguments)

    def parallel_map(task, *iterables):
        results = []
        for arguments in reversed(list(zip(*iterables))):
            running.append(object())
            results.append(task(*arguments))
            running.pop()
        return reversed(results)

    job[role] = noted
    answer = without_mrlib(engine)(job["mapper"], compare, job["reducer"], records, parallel_map)
    if None in callers:
        raise mr.JobError(
            f"The {role} was called outside any task of `parallel_map`, so no worker shares that "
            "work. Hand `parallel_map` a function that makes the call.",
            "not-parallel",
        )
    if len(callers) > 1 and len(set(callers)) == 1:
        raise mr.JobError(
            f"All {len(callers)} calls of the {role} were made in one task, so one worker would "
            "make them all. Give `parallel_map` an item for each call.",
            "one-task",
        )
    return answer
'''

MAP = "without_mrlib(map_records)(mapper, records)"
SORT = "without_mrlib(sort_pairs)(pairs, compare)"
GROUP = "without_mrlib(group_pairs)(pairs)"
REDUCE = "without_mrlib(reduce_groups)(reducer, groups)"
ENGINE = "without_mrlib(my_map_reduce)(mapper, compare, reducer, records)"
PARALLEL = 'in_tasks("{}", parallel_map_reduce, mapper, compare, reducer, records)'

PASS_ON = Code("lambda key, value: [[key, value]]")
SWAP = Code("lambda key, value: [(value, key)]")
EACH_NUMBER = Code("lambda name, numbers: [[n, 1] for n in numbers]")
EACH_WITH_NAME = Code("lambda name, numbers: [(n, name) for n in numbers]")

ASCENDING = Code("lambda a, b: a <= b")
DESCENDING = Code("lambda a, b: a >= b")
IGNORING_CASE = Code("lambda a, b: a.lower() <= b.lower()")
LAST_DIGIT = Code("lambda a, b: a % 10 <= b % 10")

SHOW_GROUP = Code("lambda key, values: [[key, values]]")
HOW_MANY = Code("lambda key, values: [[key, len(values)]]")
LARGEST = Code("lambda key, values: [(key, max(values))]")
REPEATS = Code("lambda key, values: [key] * (len(values) - 1)")
EACH_VALUE = Code("lambda key, values: [(value, key) for value in values]")
# Its outputs are the same however keys with one last digit are ordered, or even merged.
DIGIT_PER_VALUE = Code("lambda key, values: [key % 10] * len(values)")

Pairs = list[tuple[Any, Any]]


def untied_keys(random: Random) -> list[Any]:
    """Numbers that tie under none of the comparisons, in no order."""
    return [10 * random.randint(0, 20) + digit for digit in random.sample(range(10), 4)]


def some_keys(random: Random) -> list[Any]:
    words = [first + random.choice("aeiou") for first in random.sample("bdfgklmnprst", 4)]
    return random.choice([untied_keys(random), words])


def with_values(random: Random, keys: list[Any]) -> Pairs:
    return list(zip(keys, random.sample(range(100), len(keys)), strict=True))


def repeating(random: Random) -> Pairs:
    """Keys that repeat, apart from each other. Some key's values neither rise nor fall."""
    first, second, *others = some_keys(random)
    low, middle, high = sorted(random.sample(range(100), 3))
    pairs = with_values(random, [second, *others, second])
    return [(first, middle), *pairs[:2], (first, high), *pairs[2:], (first, low)]


def rising(pairs: Pairs) -> Pairs:
    """The same keys, with values that sorting would leave as they are."""
    return list(zip((key for key, _ in pairs), sorted(value for _, value in pairs), strict=True))


def tying(random: Random) -> tuple[list[Any], Code]:
    """Keys among which a repeated one is interrupted by another that ties with it."""
    if random.random() < 0.5:
        first, second, *_ = untied_keys(random)
        twin, compare = first + 10, LAST_DIGIT
    else:
        first, second = (start + random.choice("aeiou") for start in random.sample("bdfgkl", 2))
        twin, compare = first.title(), IGNORING_CASE
    first, twin = random.sample([first, twin], 2)
    return [first, second, twin, first, second], compare


def lists_of_numbers(random: Random) -> Pairs:
    numbers = untied_keys(random)[:3]
    lists = [random.choices(numbers, k=size) for size in random.sample([0, 1, 2, 4], 4)]
    return list(zip(random.sample("abcdefgh", 4), lists, strict=True))


def criterion(
    name: str,
    points: float,
    call: str,
    public: list[Inputs],
    hidden: Callable[[Random], Inputs],
    any_order: bool = False,
) -> Criterion:
    """Each hidden case is built to show the fault, so a few are enough."""
    return Criterion(name, points, call, public, hidden, any_order, hidden_count=4)


engine_map = Exercise(
    "engine_map",
    ["map_records"],
    [
        criterion(
            "gives each record's pair, in order",
            1,
            MAP,
            [
                {"mapper": PASS_ON, "records": [(2, "a"), (1, "b")]},
                {"mapper": SWAP, "records": [("x", 7), ("y", 0), ("x", 7)]},
            ],
            lambda random: {"mapper": SWAP, "records": [*repeating(random), (0, 0)]},
        ),
        criterion(
            "copes with several pairs from a record, or none",
            1,
            MAP,
            [
                {"mapper": EACH_NUMBER, "records": [("a", [5, 3, 5]), ("b", [4])]},
                {"mapper": EACH_WITH_NAME, "records": [("a", [2, 6]), ("b", []), ("c", [1])]},
            ],
            lambda random: {"mapper": EACH_WITH_NAME, "records": lists_of_numbers(random)},
        ),
    ],
    setup=WITHOUT_MRLIB,
)


def to_sort(random: Random) -> Inputs:
    pairs = with_values(random, untied_keys(random))
    return {"pairs": pairs, "compare": random.choice([DESCENDING, LAST_DIGIT])}


def to_sort_with_ties(random: Random) -> Inputs:
    keys, compare = tying(random)
    return {"pairs": with_values(random, keys), "compare": compare}


engine_sort = Exercise(
    "engine_sort",
    ["sort_pairs"],
    [
        criterion(
            "puts keys in the order that `compare` gives",
            2,
            SORT,
            [
                {"pairs": [(2, "a"), (3, "b"), (1, "c")], "compare": ASCENDING},
                {"pairs": [(2, "a"), (3, "b"), (1, "c")], "compare": DESCENDING},
                {"pairs": [("May", 1), ("april", 2), ("June", 3)], "compare": IGNORING_CASE},
            ],
            to_sort,
        ),
        criterion(
            "keeps pairs with equal keys in the order they came",
            1,
            SORT,
            [
                {"pairs": [(1, "c"), (1, "a"), (1, "d")], "compare": ASCENDING},
                {"pairs": [(2, "b"), (1, "z"), (2, "a"), (1, "y")], "compare": ASCENDING},
            ],
            lambda random: {"pairs": repeating(random), "compare": ASCENDING},
        ),
        criterion(
            "keeps pairs whose keys tie in the order they came",
            1,
            SORT,
            [
                {"pairs": [("may", 1), ("May", 2), ("may", 3)], "compare": IGNORING_CASE},
                {"pairs": [(27, "a"), (91, "b"), (17, "c"), (31, "d")], "compare": LAST_DIGIT},
            ],
            to_sort_with_ties,
        ),
    ],
    setup=WITHOUT_MRLIB,
)


def side_by_side(random: Random) -> Inputs:
    pairs = repeating(random)
    return {"pairs": sorted([*pairs, pairs[0]], key=lambda pair: pair[0])}


engine_group = Exercise(
    "engine_group",
    ["group_pairs"],
    [
        criterion(
            "lists each key's values, in order",
            2,
            GROUP,
            [
                {"pairs": [(1, "c"), (1, "a"), (2, "b")]},
                {"pairs": [("a", 1), ("b", 5), ("b", 2), ("b", 5)]},
                {"pairs": []},
            ],
            side_by_side,
        ),
        criterion(
            "gathers a key's pairs from anywhere, and keeps keys as they first appear",
            1,
            GROUP,
            [
                {"pairs": [("may", 1), ("May", 2), ("may", 3)]},
                {"pairs": [(27, "a"), (17, "b"), (27, "c"), (17, "d")]},
            ],
            lambda random: {"pairs": rising(with_values(random, tying(random)[0]))},
        ),
    ],
    setup=WITHOUT_MRLIB,
)


def some_groups(random: Random) -> Pairs:
    groups = lists_of_numbers(random)
    return [
        *((name, [*numbers, random.randint(0, 99)]) for name, numbers in groups),
        (0, [2, 0, 5]),
    ]


engine_reduce = Exercise(
    "engine_reduce",
    ["reduce_groups"],
    [
        criterion(
            "gives each group's output, in order",
            1,
            REDUCE,
            [
                {"reducer": HOW_MANY, "groups": [("b", [4, 4]), ("a", [9])]},
                {"reducer": SHOW_GROUP, "groups": [(1, ["c", "a"]), (2, ["b"])]},
                {"reducer": SHOW_GROUP, "groups": [(1, [1, 3, 2]), (0, [0])]},
            ],
            lambda random: {"reducer": SHOW_GROUP, "groups": some_groups(random)},
        ),
        criterion(
            "copes with several outputs from a group, or none",
            1,
            REDUCE,
            [
                {"reducer": REPEATS, "groups": [("a", [1, 2, 3]), ("b", [4, 5])]},
                {"reducer": REPEATS, "groups": [("a", [1, 2]), ("b", [3]), (0, [4, 5])]},
                {"reducer": EACH_VALUE, "groups": [("a", [2, 3, 1]), ("b", [5, 4])]},
            ],
            lambda random: {
                "reducer": random.choice([REPEATS, EACH_VALUE]),
                "groups": some_groups(random),
            },
        ),
    ],
    setup=WITHOUT_MRLIB,
)


def job(mapper: Code, compare: Code, reducer: Code, records: list[Any]) -> Inputs:
    return {"mapper": mapper, "compare": compare, "reducer": reducer, "records": records}


def plain_job(random: Random) -> Inputs:
    records = [(value, key) for key, value in repeating(random)]
    return job(SWAP, ASCENDING, random.choice([HOW_MANY, LARGEST]), records)


def uneven_job(random: Random) -> Inputs:
    records = lists_of_numbers(random)
    if random.random() < 0.3:
        records = [(name, []) for name, _ in records]
    return job(EACH_WITH_NAME, ASCENDING, REPEATS, records)


def ordered_job(random: Random) -> Inputs:
    keys = untied_keys(random)
    if random.random() < 0.5:
        return job(PASS_ON, DESCENDING, LARGEST, with_values(random, keys))
    return job(PASS_ON, LAST_DIGIT, DIGIT_PER_VALUE, with_values(random, [*keys, keys[0] + 10]))


def tied_job(random: Random) -> Inputs:
    keys, compare = tying(random)
    return job(PASS_ON, compare, HOW_MANY, with_values(random, keys))


def grouping_job(random: Random) -> Inputs:
    return job(PASS_ON, ASCENDING, SHOW_GROUP, repeating(random))


LETTERS = [[2, "a"], [3, "b"], [1, "c"], [3, "d"], [1, "a"], [4, "b"], [2, "c"], [1, "d"]]
THROWS = [["a", [3, 5, 2, 1, 4, 6, 5, 2]], ["b", [2, 5, 2, 3]]]

engine = Exercise(
    "engine",
    ["my_map_reduce"],
    [
        criterion(
            "maps each record, and reduces each different key once",
            2,
            ENGINE,
            [
                job(PASS_ON, ASCENDING, HOW_MANY, [("a", 5), ("b", 7), ("a", 5)]),
                job(SWAP, ASCENDING, LARGEST, [("x", 2), ("y", 1), ("z", 2)]),
            ],
            plain_job,
        ),
        criterion(
            "copes with lists of any length, and with no pairs at all",
            1,
            ENGINE,
            [
                job(EACH_NUMBER, ASCENDING, HOW_MANY, THROWS),
                job(EACH_NUMBER, ASCENDING, REPEATS, [("a", [4, 4, 4, 6]), ("b", [])]),
                job(EACH_NUMBER, ASCENDING, HOW_MANY, [("a", [])]),
            ],
            uneven_job,
        ),
        criterion(
            "reduces keys in the order that `compare` gives",
            2,
            ENGINE,
            [
                job(PASS_ON, DESCENDING, HOW_MANY, [(2, "a"), (3, "b"), (1, "c")]),
                job(PASS_ON, IGNORING_CASE, LARGEST, [("May", 1), ("april", 2), ("June", 3)]),
            ],
            ordered_job,
        ),
        criterion(
            "keeps each key's values in order",
            2,
            ENGINE,
            [
                job(PASS_ON, ASCENDING, SHOW_GROUP, [(1, "c"), (1, "a"), (1, "d")]),
                job(PASS_ON, ASCENDING, SHOW_GROUP, LETTERS),
            ],
            grouping_job,
        ),
        criterion(
            "keeps different keys apart when they tie, in either order",
            1,
            ENGINE,
            [
                job(PASS_ON, IGNORING_CASE, HOW_MANY, [("may", 1), ("May", 2), ("may", 3)]),
                job(PASS_ON, LAST_DIGIT, LARGEST, [(27, 1), (17, 2), (27, 3), (31, 4)]),
            ],
            tied_job,
            any_order=True,
        ),
    ],
    setup=WITHOUT_MRLIB,
)


def whole_job(random: Random) -> Inputs:
    return job(EACH_WITH_NAME, DESCENDING, SHOW_GROUP, lists_of_numbers(random))


WHOLE_JOBS = [
    job(PASS_ON, ASCENDING, SHOW_GROUP, [(2, "b"), (1, "c"), (2, "a")]),
    job(EACH_WITH_NAME, DESCENDING, SHOW_GROUP, [("a", [1, 2]), ("b", []), ("c", [3, 1])]),
]

parallel_engine = Exercise(
    "parallel_engine",
    ["parallel_map_reduce"],
    [
        criterion(
            f"gives the job's result, with the {role}'s calls shared among tasks",
            points,
            PARALLEL.format(role),
            WHOLE_JOBS,
            whole_job,
        )
        for role, points in [("mapper", 2), ("reducer", 1)]
    ],
    setup=WITHOUT_MRLIB + IN_TASKS,
    extra_credit=True,
)

EXERCISES = [engine_map, engine_sort, engine_group, engine_reduce, engine, parallel_engine]

QUESTIONS = [
    Question(
        "own_problem",
        {
            "Asks a new question, and chooses a key that suits it": 1,
            "Runs a job that answers it on your own engine": 1,
            "Tests the job on a few records worked out by hand": 1,
            "Gives a clear account of what was found": 1,
        },
    ),
    Question(
        "many_machines",
        {
            "Says that each machine can map its own records alone": 1,
            "Adds a shuffle after the map, which brings each key's pairs to one machine": 1,
            "Says that both must choose a key's machine by the same rule": 1,
            "Says that each can then sort, group and reduce alone": 1,
        },
    ),
]
