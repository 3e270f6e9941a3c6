"""At scale: what is checked, and on which cases. All the log lines are generated."""

from collections.abc import Callable
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Code, Inputs

HITS = "[pair for record in log for pair in mr.pairs_from(hits_mapper, *record)]"
HOT_KEYS = "[hot_partitioner(key, partitions, hot) for key in hot]"
# Run as a job, so that the engine and the audit can name an answer out of range, or `hash`.
OTHER_KEYS = (
    "mr.map_reduce(lambda _, key: (key, 1), lambda key, _: (key, place(key, partitions)), "
    "enumerate(keys), partitioner=place, partitions=partitions)"
)
SALT = "mr.pairs_from(partial(salt_mapper, salts=salts), number, key)"
UNSALT = "mr.pairs_from(unsalt_mapper, salted_key, subtotal)"
REPORT = "mr.map_reduce(report_mapper, lambda key, values: values, rows)"
VISITORS = "mr.map_reduce(visitors_mapper, visitors_reducer, log)"


def log_line(
    page: str = "/", status: int = 200, size: int = 512, visitor: str = "192.0.2.7", day: int = 12
) -> str:
    ending = '"-" 408 -' if status == 408 else f'"GET {page} HTTP/1.1" {status} {size}'
    return f"{visitor} - - [{day:02}/Jun/2026:09:30:00 +0000] {ending}"


def log_of(*lines: str) -> Inputs:
    return {"log": list(enumerate(lines, 1))}


def some_pages(random: Random, count: int) -> list[str]:
    starts = random.sample("bcdfghklmnprstvw", count)
    return [f"/{start}{''.join(random.choices('aeioulnr', k=4))}" for start in starts]


def some_visitors(random: Random, count: int) -> list[str]:
    return [f"203.0.113.{number}" for number in random.sample(range(1, 255), count)]


def hit_and(other: Callable[[Random, str], str]) -> Callable[[Random], Inputs]:
    """A plain hit, beside a line that has the one thing that is being tested."""

    def case(random: Random) -> Inputs:
        first, second = some_pages(random, 2)
        hit = log_line(first, 200, random.randint(1, 99999), some_visitors(random, 1)[0])
        return log_of(*random.sample([hit, other(random, second)], 2))

    return case


def nested(random: Random, page: str) -> str:
    return log_line(page + random.choice(["/2026/final.html", "/a-z", "/"]))


def with_query(random: Random, page: str) -> str:
    return log_line(page + random.choice(["?page=3", "?q=who?&from=/news", "?"]))


def unsuccessful(random: Random, page: str) -> str:
    return log_line(page, random.choice([204, 206, 304, 404, 500]), random.choice([200, 731]))


url_hits = Exercise(
    "url_hits",
    ["hits_mapper"],
    [
        Criterion(
            "emits (page, 1) for a hit",
            2,
            HITS,
            [log_of(log_line("/shop")), log_of(log_line("/"), log_line("/team/keepers", size=90))],
            hit_and(nested),
            hidden_count=4,
        ),
        Criterion(
            "drops a ? and what follows it",
            1,
            HITS,
            [log_of(log_line("/shop?page=2")), log_of(log_line("/?from=email&q=why?"))],
            hit_and(with_query),
            hidden_count=4,
        ),
        Criterion(
            "counts only status 200",
            1,
            HITS,
            [
                log_of(log_line("/shpo", 404), log_line("/shop")),
                log_of(log_line("/news", 500, size=200), log_line("/team", 304), log_line("/")),
                log_of(log_line("/live", 206), log_line("/team")),
            ],
            hit_and(unsuccessful),
            hidden_count=12,
        ),
        Criterion(
            "skips a line that names no page",
            1,
            HITS,
            [
                log_of(log_line(status=408), log_line("/live")),
                log_of(log_line("/news"), log_line(status=408, visitor="192.0.2.8")),
            ],
            hit_and(lambda random, page: log_line(status=408)),
            hidden_count=3,
        ),
    ],
)


def hot_keys(random: Random) -> Inputs:
    hot = some_pages(random, random.randint(1, 5))
    return {"hot": hot, "partitions": len(hot) + random.randint(1, 4)}


def placing(keys: list[str], hot: list[str], partitions: int) -> Inputs:
    place = Code(f"partial(hot_partitioner, hot={hot})")
    return {"keys": keys, "place": place, "partitions": partitions}


def other_keys(random: Random) -> Inputs:
    pages = some_pages(random, random.randint(5, 7))
    return placing(pages[:4], pages[4:], len(pages[4:]) + random.randint(2, 5))


hot_partitioner = Exercise(
    "hot_partitioner",
    ["hot_partitioner"],
    [
        Criterion(
            "gives each hot key its own partition, in order from 0",
            1,
            HOT_KEYS,
            [
                {"hot": ["/tickets", "/fixtures"], "partitions": 4},
                {"hot": ["/live", "/shop", "/"], "partitions": 5},
            ],
            hot_keys,
        ),
        Criterion(
            "shares the other keys among the partitions that are left",
            2,
            OTHER_KEYS,
            [
                placing(["/news", "/team"], ["/tickets", "/fixtures"], 4),
                # Enough keys that `hash` won't match another program's answers by luck.
                placing([f"/{letter}" for letter in "abcdefghij"], ["/live"], 5),
            ],
            other_keys,
            hidden_count=4,
        ),
    ],
)


def to_salt(random: Random) -> Inputs:
    [key] = some_pages(random, 1)
    return {"number": random.randint(0, 9999), "key": key, "salts": random.randint(2, 40)}


def to_unsalt(random: Random) -> Inputs:
    [key] = some_pages(random, 1)
    return {"salted_key": (key, random.randint(0, 40)), "subtotal": random.randint(2, 9999)}


salting = Exercise(
    "salting",
    ["salt_mapper", "unsalt_mapper"],
    [
        Criterion(
            "salts a key with the remainder of the record's number",
            2,
            SALT,
            [
                {"number": 7, "key": "/live", "salts": 4},
                {"number": 2, "key": "/live", "salts": 5},
                {"number": 20, "key": "/live", "salts": 10},
                {"number": 104, "key": "whale", "salts": 3},
            ],
            to_salt,
            hidden_count=5,
        ),
        Criterion(
            "puts a subtotal under its plain key",
            2,
            UNSALT,
            [
                {"salted_key": ("/live", 3), "subtotal": 480},
                {"salted_key": ("whale", 0), "subtotal": 25},
            ],
            to_unsalt,
            hidden_count=4,
        ),
    ],
)


def report_rows(days: int, counts: int) -> Callable[[Random], Inputs]:
    """Five shuffled rows, among which there are so many different days and counts."""

    def case(random: Random) -> Inputs:
        on = [*random.sample(range(5, 16), days)] * 5
        made = [*random.sample(range(1, 30), counts)] * 5
        rows = list(zip(on, some_visitors(random, 5), made, strict=False))
        return {"rows": random.sample(rows, 5)}

    return case


ordered_report = Exercise(
    "ordered_report",
    ["report_mapper"],
    [
        Criterion(
            "gives whole rows, with the earliest day first",
            1,
            REPORT,
            [
                {"rows": [(13, "192.0.2.1", 8), (12, "192.0.2.5", 3)]},
                {"rows": [(10, "192.0.2.1", 2), (11, "192.0.2.2", 7), (9, "192.0.2.3", 4)]},
            ],
            report_rows(days=5, counts=5),
            hidden_count=4,
        ),
        Criterion(
            "puts the most requests first within a day",
            2,
            REPORT,
            [
                {"rows": [(12, "192.0.2.1", 3), (12, "192.0.2.5", 8)]},
                {"rows": [(12, "192.0.2.1", 9), (12, "192.0.2.2", 2), (12, "192.0.2.3", 10)]},
            ],
            report_rows(days=1, counts=5),
            hidden_count=4,
        ),
        Criterion(
            "orders equal counts by address",
            1,
            REPORT,
            [
                {"rows": [(12, "192.0.2.5", 4), (12, "192.0.2.1", 4)]},
                {"rows": [(13, "203.0.113.9", 1), (13, "192.0.2.7", 1), (13, "203.0.113.10", 1)]},
            ],
            report_rows(days=1, counts=1),
            hidden_count=4,
        ),
    ],
)


def visits(*days_and_visitors: tuple[int, int]) -> Inputs:
    return log_of(*(log_line(visitor=f"192.0.2.{n}", day=day) for day, n in days_and_visitors))


def some_visits(random: Random, returning: bool) -> Inputs:
    visitors, lines = some_visitors(random, 6), []
    for day in random.sample(range(1, 31), 2):
        today = [visitors.pop() for _ in range(random.randint(1, 3))]
        if returning:
            today += ["198.51.100.4"] * 2
        for visitor, page in zip(today, some_pages(random, 5), strict=False):
            status = 200 if returning else random.choice([200, 404, 408])
            lines.append(log_line(page, status, visitor=visitor, day=day))
    return log_of(*random.sample(lines, len(lines)))


daily_visitors = Exercise(
    "daily_visitors",
    ["visitors_mapper", "visitors_reducer"],
    [
        Criterion(
            "counts each day's visitors, whatever the status",
            1,
            VISITORS,
            [
                visits((12, 1), (12, 2), (13, 3)),
                log_of(log_line(status=404, day=14), log_line(status=408, visitor="192.0.2.8")),
            ],
            lambda random: some_visits(random, returning=False),
            hidden_count=4,
        ),
        Criterion(
            "counts a visitor once on each day that they come",
            1,
            VISITORS,
            [visits((12, 1), (12, 1)), visits((12, 1), (12, 2), (12, 1), (13, 1))],
            lambda random: some_visits(random, returning=True),
            hidden_count=4,
        ),
        Criterion(
            "is right with the work spread over several keys",
            1,
            VISITORS,
            [visits((12, 1), (13, 2), (12, 1), (14, 1), (13, 3))],
            lambda random: some_visits(random, returning=True),
            hidden_count=4,
            budget=Budget(least_keys=2),
        ),
    ],
)

EXERCISES = [url_hits, hot_partitioner, salting, ordered_report, daily_visitors]

QUESTIONS = [
    Question(
        "right_tool",
        {
            "Chooses last year's hits, which read everything and can wait": 1,
            "Looks the order up in a database with an index": 1,
            "Uses a stream processor for the alarm, as a job would answer too late": 1,
        },
    ),
    Question(
        "salting_visitors",
        {
            "Says that a visitor is counted under several salts, so the total is too high": 1,
            "Works the salt out from the visitor's address": 1,
            "Says why the counts can then be added": 1,
        },
    ),
]
