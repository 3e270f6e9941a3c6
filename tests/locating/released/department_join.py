"""Cases as version 0.1.0 had them."""

from collections.abc import Sequence
from random import Random

from grader import Criterion, Exercise
from grader.exercise import Inputs

Label = str | int
Record = tuple[str, Label, Label]
JOIN = "mr.map_reduce(join_mapper, join_reducer, records)"
NAMES = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
DEPARTMENTS = ["Art", "Law", "Maths", "Music", "Physics"]
SCALE = range(1, 6)


def some_items(random: Random, count: int) -> list[Label]:
    kinds: list[Sequence[Label]] = [NAMES, range(1, 99)]
    return random.sample(random.choice(kinds), count)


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
            3,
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
            "works when departments are numbers",
            1,
            JOIN,
            [joining("Ada=2 Ada5 Ada1 Ada2"), joining("Bo=12 Cy=3 Bo3 Cy4")],
            lambda random: {"records": two_tables(random, range(1, 16))},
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
    ],
)

EXERCISES = [department_join]
