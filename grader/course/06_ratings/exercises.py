"""Ratings: what is checked, and on which cases."""

from collections.abc import Sequence
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

Label = str | int
Record = tuple[str, Label, Label]

COUNTS = "mr.map_reduce(rating_mapper, rating_reducer, rows)"
MEANS = "mr.map_reduce(mean_mapper, mean_reducer, rows{})"
JOIN = "mr.map_reduce(join_mapper, join_reducer, records)"
NAMES = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
DEPARTMENTS = ["Art", "Law", "Maths", "Music", "Physics"]
SCALE = range(1, 6)


def some_items(random: Random, count: int) -> list[Label]:
    kinds: list[Sequence[Label]] = [NAMES, range(1, 99)]
    return random.sample(random.choice(kinds), count)


def rated(text: str) -> Inputs:
    """`"Ada5 Bo2"` is a 5 for Ada, then a 2 for Bo."""
    return {"rows": [(row[:-1], int(row[-1])) for row in text.split()]}


def one_rating_each(random: Random) -> Inputs:
    ratings = random.choices(random.sample(SCALE, 3), k=random.randint(4, 8))
    return {"rows": list(zip(some_items(random, len(ratings)), ratings, strict=True))}


def several_ratings(random: Random) -> Inputs:
    ratings = random.sample(SCALE, 3) + random.choices(SCALE, k=3)
    return {"rows": list(zip(some_items(random, len(ratings)), ratings, strict=True))}


def rows_alike(random: Random) -> Inputs:
    rows = one_rating_each(random)["rows"]
    return {"rows": random.sample(rows + rows[:2], len(rows) + 2)}


rating_counts = Exercise(
    "rating_counts",
    ["rating_mapper", "rating_reducer"],
    [
        Criterion(
            "gives one output for each rating that occurs, from the lowest up",
            1,
            f"[output[0] for output in {COUNTS}]",
            [rated("Ada4 Bo1 Cy4 Di2 Ed4"), rated("Ada3 Bo5 Cy3 Di5 Ed1")],
            one_rating_each,
        ),
        Criterion(
            "counts how often each rating was given",
            1,
            COUNTS,
            [rated("Ada5 Bo2 Cy5"), rated("Ada3 Bo3 Cy4 Di3")],
            one_rating_each,
            any_order=True,
        ),
        Criterion(
            "counts rows that are alike separately",
            1,
            COUNTS,
            [rated("Ada5 Ada5 Bo2 Bo5"), rated("Bo1 Ada4 Bo1 Bo1")],
            rows_alike,
            any_order=True,
        ),
        Criterion(
            "is right with the work spread over several keys",
            1,
            COUNTS,
            [rated("Ada5 Bo2 Cy5 Di1")],
            several_ratings,
            any_order=True,
            hidden_count=4,
            budget=Budget(least_keys=2),
        ),
    ],
)


def some_ratings(random: Random) -> Inputs:
    """Three items, with one, three and four ratings."""
    one, three, four = some_items(random, 3)
    items = random.sample([one, *[three] * 3, *[four] * 4], 8)
    return {"rows": [(item, random.choice(SCALE)) for item in items]}


def unequal_splits(random: Random) -> Inputs:
    """Each half has several ratings of both items, and more of one than the other half has."""
    first, second = some_items(random, 2)
    halves = [[first] * 3 + [second] * 2, [first] * 2 + [second] * 3]
    items = [item for half in halves for item in random.sample(half, 5)]
    return {"rows": [(item, random.choice(SCALE)) for item in items]}


mean_rating = Exercise(
    "mean_rating",
    ["mean_mapper", "mean_combiner", "mean_reducer"],
    [
        Criterion(
            "gives each item's mean when the combiner is skipped",
            3,
            MEANS.format(""),
            [rated("Ada5 Ada2"), rated("Bo4 Ada5 Ada5 Ada1")],
            some_ratings,
        ),
        Criterion(
            "gives the same means when the combiner runs once in each map task",
            2,
            MEANS.format(", combiner=mean_combiner, splits=2"),
            [rated("Ada5 Ada5 Ada2 Ada1 Ada3"), rated("Bo1 Bo2 Bo4 Cy3 Cy4 Bo5 Bo5 Cy1 Cy1 Cy2")],
            unequal_splits,
        ),
        Criterion(
            "gives the same means when the combiner runs again on its own results",
            2,
            MEANS.format(", combiner=mr.combine_twice(mean_combiner), splits=1"),
            [rated("Bo1 Bo5 Bo4 Bo5 Bo2"), rated("Ada5 Cy1 Ada2 Cy3 Ada1 Cy4 Cy5")],
            unequal_splits,
        ),
        Criterion(
            "the combiner leaves one pair for each item, with the item as its key",
            1,
            "[pair[0] for pair in mr.map_reduce(mean_mapper, mean_combiner, rows)]",
            [rated("Ada5 Ada2 Ada4 Bo1 Bo3 Bo3"), rated("Cy2 Di4 Cy3 Di4 Cy5 Ed1")],
            some_ratings,
        ),
    ],
)


def joining(text: str) -> Inputs:
    """`"Ada=Art Ada5"` is Ada's department, then a 5 for her."""
    records: list[Record] = []
    for word in text.split():
        item, is_department, name = word.partition("=")
        if is_department:
            records.append(("department", item, int(name) if name.isdigit() else name))
        else:
            records.append(("rating", word[:-1], int(word[-1])))
    return {"records": records}


def two_tables(random: Random, departments: Sequence[Label] = DEPARTMENTS) -> list[Record]:
    """Three items' departments, then their ratings."""
    items = some_items(random, 3)
    records: list[Record] = [("department", item, random.choice(departments)) for item in items]
    for item in items:
        records += [("rating", item, n) for n in random.choices(SCALE, k=random.randint(1, 3))]
    return records


def in_any_order(random: Random) -> Inputs:
    records = two_tables(random)
    return {"records": random.sample(records, len(records))}


def unmatched(random: Random) -> Inputs:
    records = two_tables(random)
    unrated = records[1][1]
    return {"records": [r for r in records[1:] if r[0] == "department" or r[1] != unrated]}


department_join = Exercise(
    "department_join",
    ["join_mapper", "join_reducer"],
    [
        Criterion(
            "gives each rating with its item's department",
            2,
            JOIN,
            [joining("Ada=Art Ada5 Ada2"), joining("Ada=Law Bo=Art Bo4 Ada1 Bo4")],
            lambda random: {"records": two_tables(random)},
            any_order=True,
        ),
        Criterion(
            "finds the department before, among or after the ratings",
            1,
            JOIN,
            [joining("Ada5 Ada=Maths Ada2"), joining("Bo3 Cy1 Bo4 Cy=Law Bo=Art")],
            in_any_order,
            any_order=True,
        ),
        Criterion(
            "works when departments are numbers, 0 included",
            1,
            JOIN,
            [joining("Ada=2 Ada5 Ada1 Ada2"), joining("Bo=12 Cy=3 Bo3 Cy4"), joining("Di=0 Di4")],
            lambda random: {"records": two_tables(random, [0, 0, 1, 3, 5, 12])},
            any_order=True,
        ),
        Criterion(
            "leaves out an item that is in only one of the tables",
            1,
            JOIN,
            [joining("Ada=Art Ada5 Cy3 Cy1"), joining("Bo=Law Di=Art Bo2 Bo3")],
            unmatched,
            any_order=True,
        ),
        Criterion(
            "is right with the work spread over several keys",
            1,
            JOIN,
            [joining("Ada=Law Bo=Art Cy=Art Bo4 Ada1 Cy2")],
            lambda random: {"records": two_tables(random)},
            any_order=True,
            hidden_count=4,
            budget=Budget(least_keys=2),
        ),
    ],
)

EXERCISES = [rating_counts, mean_rating, department_join]

QUESTIONS = [
    Question(
        "median_combiner",
        {
            "Gives numbers whose median of medians is not their median": 1,
            "Sends a count for each of the five ratings, and says how they merge": 1,
            "Says that with any decimal the value no longer has a fixed size": 1,
        },
    ),
]
