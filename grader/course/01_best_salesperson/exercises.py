"""The best salesperson: what is checked, and on which cases."""

from random import Random

from grader import Criterion, Exercise, Question
from grader.exercise import Code, Inputs

NAMES = ["Abara", "Brown", "Chen", "Diaz", "Evans", "Haddad", "Ito", "Khan", "Novak", "Okafor"]
TOTAL = "total_sales(record)"
BEST = "best_salesperson(db)"
BETTER = "better_of(a, b)"
FOLDED = "fold_in_chunks(function, chunks)"


def sales(random: Random, count: int, refunds: int = 0) -> Inputs:
    amounts = random.choices(range(1, 60), k=count) + random.choices(range(-60, 0), k=refunds)
    return {"record": (random.choice(NAMES), *random.sample(amounts, len(amounts)))}


total_sales = Exercise(
    "total_sales",
    ["total_sales"],
    [
        Criterion(
            "gives the name and the total",
            2,
            TOTAL,
            [{"record": ("Jones", 9, 2, 8, 6, 4)}, {"record": ("Smith", 4, 1, 8, 4, 45)}],
            lambda random: sales(random, 5),
        ),
        Criterion(
            "takes any number of sales, or none",
            1,
            TOTAL,
            [
                {"record": ("Green", 4, 4, 6, 1, 12, 8)},
                {"record": ("Chen", 7, 5)},
                {"record": ("Okafor",)},
            ],
            lambda random: sales(random, random.choice([0, 1, 3, 8, 12])),
        ),
        Criterion(
            "counts refunds against the total",
            1,
            TOTAL,
            [{"record": ("Jones", 9, -2, 8, 6, 1)}, {"record": ("Smith", 4, -30, 1, -2, 5)}],
            lambda random: sales(random, 3, refunds=2),
        ),
    ],
)


def shop(random: Random, totals: range) -> Inputs:
    """Records with different totals, whose largest sale or longest record need not be the best."""
    size, db = random.randint(1, 6), []
    for name, total in zip(random.sample(NAMES, size), random.sample(totals, size), strict=True):
        amounts = random.choices(range(1, 30), k=random.randint(1, 3))
        db.append((name, *amounts, total - sum(amounts)))
    return {"db": db}


best_salesperson = Exercise(
    "best_salesperson",
    ["best_salesperson"],
    [
        Criterion(
            "gives the pair with the highest total",
            3,
            BEST,
            [
                {"db": [("Ito", 5, 6), ("Chen", 9, 8)]},
                {"db": [("Chen", 7, 7, 7), ("Diaz", 1, 2), ("Khan", 20)]},
                {"db": [("Diaz", 2, 1), ("Abara", 30, 4), ("Novak", 6, 6, 6)]},
                {"db": [("Okafor", 10, 20, 30, 40)]},
                {"db": [("Evans", 12, 8), ("Brown", 6, 15), ("Haddad", 9, 10)]},
            ],
            lambda random: shop(random, random.choice([range(90, 130), range(100, 106)])),
            hidden_count=12,
        ),
        Criterion(
            "finds the best even when every total is below zero",
            2,
            BEST,
            [
                {"db": [("Jones", 3, -15), ("Smith", -3)]},
                {"db": [("Ito", -900, -2000), ("Chen", 5, -1500), ("Khan", -4000)]},
            ],
            lambda random: shop(random, random.choice([range(-90, -1), range(-9000, -1000)])),
        ),
    ],
)


def rivals(random: Random, tied: bool) -> Inputs:
    names, total = random.sample(NAMES, 2), random.randint(-50, 100)
    lead = 0 if tied else random.choice([-1, 1]) * random.choice([1, random.randint(2, 90)])
    return {"a": (names[0], total), "b": (names[1], total + lead)}


better_of = Exercise(
    "better_of",
    ["better_of"],
    [
        Criterion(
            "gives the pair with the higher total",
            2,
            BETTER,
            [
                {"a": ("Ito", 8), "b": ("Chen", 9)},
                {"a": ("Diaz", 36), "b": ("Khan", 35)},
                {"a": ("Jones", -12), "b": ("Smith", -3)},
            ],
            lambda random: rivals(random, tied=False),
            hidden_count=12,
        ),
        Criterion(
            "gives the first when the totals are equal",
            1,
            BETTER,
            [{"a": ("Chen", 5), "b": ("Khan", 5)}, {"a": ("Novak", 8), "b": ("Abara", 8)}],
            lambda random: rivals(random, tied=True),
        ),
    ],
)

ADD, MULTIPLY, SUBTRACT = (Code(f"lambda a, b: a {operator} b") for operator in "+*-")
HALFWAY = Code("lambda a, b: (a + b) / 2")


def chunked(random: Random, *functions: Code) -> Inputs:
    sizes = [2, *random.choices([1, 2, 3], k=random.randint(0, 3))]
    chunks = [random.choices(range(-9, 20), k=size) for size in random.sample(sizes, len(sizes))]
    return {"function": random.choice(functions), "chunks": chunks}


fold_in_chunks = Exercise(
    "fold_in_chunks",
    ["fold_in_chunks"],
    [
        Criterion(
            "folds all the chunks with the function that it is given",
            2,
            FOLDED,
            [
                {"function": ADD, "chunks": [[6, 4], [12, 5]]},
                {"function": MULTIPLY, "chunks": [[2, 3], [4], [5, 2]]},
                {"function": Code("lambda a, b: max(a, b)"), "chunks": [[-7, -2, -5]]},
            ],
            lambda random: chunked(random, ADD, MULTIPLY, Code("lambda a, b: min(a, b)")),
        ),
        Criterion(
            "folds each chunk on its own, and then the results in order",
            2,
            FOLDED,
            [
                {"function": SUBTRACT, "chunks": [[20, 4], [10, 1]]},
                {"function": SUBTRACT, "chunks": [[9], [8, 2, 1], [7, 3]]},
                {"function": HALFWAY, "chunks": [[8, 3], [4, 2, 10]]},
            ],
            lambda random: chunked(random, SUBTRACT, HALFWAY, Code("lambda a, b: 2 * a + b")),
        ),
    ],
)

EXERCISES = [total_sales, best_salesperson, better_of, fold_in_chunks]

QUESTIONS = [
    Question(
        "sharing_a_fold",
        {
            "Gives chunks on which the plan fails, with both answers": 1,
            "Has each machine hand on its two largest sales": 1,
            "Says why that is right however the sales are cut": 1,
        },
    ),
]
