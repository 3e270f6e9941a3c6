import shutil
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from support import require

import mrlib as mr

LINES = [(1, "the cat sat on the mat"), (2, "the dog sat"), (3, "a cat and a dog")]
ODD_KEYS = ["</script>", "$x^$", "<!--", "東京都", "नमस्ते", "שלום", "😀", "", "\n", "\ud800", "'\"&"]
LONG_KEYS = [f"{'W' * 60}{number}{'W' * 60}" for number in range(3)]


class Unprintable:
    def __repr__(self):
        raise RuntimeError("no repr")


def words(number, line):
    for word in line.split():
        yield word, 1


def total(key, values):
    yield key, sum(values)


def as_given(key, value):
    yield key, value


def suits(number, deck):
    return [(card.suit, card.rank.numeric_value) for card in deck if card.rank.numeric_value]


def no_dogs(number, line):
    for word in line.split():
        yield word, 1 // (word != "dog")


def fail(*arguments):
    raise ValueError("on purpose")


def fail_on_sat(key, values):
    yield key
    assert key != "sat"


def skewed(count):
    return [(f"key {number % (1 + number % 977)}", 1) for number in range(count)]


def endings(number, line):
    yield line.rstrip(",;.:")[-2:], number


def listed(key, values):
    yield key, values


def join(item, values):
    departments = [field for tag, field in values if tag == "department"]
    return [(name, field) for name in departments for tag, field in values if tag == "rating"]


class Tally:
    def __init__(self):
        self.counts = Counter()

    def map(self, number, line):
        self.counts.update(line.split())
        mr.count("lines")

    def close(self):
        yield from self.counts.items()


class Commonest:
    best = (0, "")

    def reduce(self, word, counts):
        self.best = max(self.best, (sum(counts), word))

    def close(self):
        yield self.best


class FailsToClose(Tally):
    def close(self):
        fail()


class FailsToStart(Commonest):
    def __init__(self):
        fail()


def by_count(run):
    return mr.trace(lambda word, count: (count, word), listed, run)


def three_jobs(lines):
    lowered = mr.trace(lambda number, line: (number, line.lower()), None, lines)
    return by_count(mr.trace(words, total, lowered))


SONNET = mr.datasets.sonnet()
STAFF = [("department", "Ada", "Maths"), ("department", "Bo", "Art"), ("department", "Di", "Art")]
RATINGS = [("rating", name, 1 + at * at % 5) for at, name in enumerate(["Ada", "Bo", "Cy"] * 3)]
READINGS = [(("Oslo", 3), -2), (("Rome", 2), 11), (("Oslo", 1), -7), (("Lima", 2), 24)]
READINGS += [(("Rome", 1), 9), (("Oslo", 2), -4)]
JOBS = {
    "sonnet": lambda: mr.trace(words, total, SONNET),
    "sonnet combined": lambda: mr.trace(words, total, SONNET, combiner=total),
    "three lines": lambda: mr.trace(words, total, SONNET[:3], combiner=total),
    "rhymes": lambda: mr.trace(endings, listed, SONNET),
    "join": lambda: mr.trace(lambda tag, item, field: (item, (tag, field)), join, RATINGS + STAFF),
    "stripes": lambda: mr.trace(
        lambda number, line: (line.split()[0], dict(Counter(line.split()[1:4]))), listed, LINES
    ),
    "map only": lambda: mr.trace(lambda number, line: (line.split()[:2], number), None, LINES),
    "large map only": lambda: mr.trace(words, None, SONNET * 30),
    "close": lambda: mr.trace(Tally, Commonest, LINES, splits=2),
    "large close": lambda: mr.trace(Tally, total, SONNET * 3),
    "secondary sort": lambda: mr.trace(as_given, listed, READINGS, group_key=lambda key: key[0]),
    "chain": lambda: three_jobs(LINES),
    "large chain": lambda: three_jobs(SONNET * 30),
    "close fails": lambda: mr.trace(FailsToClose, total, LINES),
    "start fails": lambda: mr.trace(words, FailsToStart, LINES),
    "group parted": lambda: mr.trace(
        as_given,
        listed,
        READINGS,
        group_key=lambda key: key[0],
        partitioner=lambda key, _: key[1] % 2,
    ),
    "words": lambda: mr.trace(words, total, LINES),
    "combined": lambda: mr.trace(words, total, LINES, combiner=total, splits=2),
    "no records": lambda: mr.trace(words, total, []),
    "no pairs": lambda: mr.trace(words, total, [(1, "")], combiner=total),
    "one pair": lambda: mr.trace(words, total, [(1, "a")]),
    "no outputs": lambda: mr.trace(words, lambda key, values: [], LINES),
    "many outputs": lambda: mr.trace(words, lambda key, values: list(range(500)), LINES),
    "deck": lambda: mr.trace(suits, total, [(1, mr.datasets.deck())]),
    "100 pairs": lambda: mr.trace(as_given, total, skewed(100)),
    "large": lambda: mr.trace(as_given, total, skewed(20_000), combiner=total, partitions=4),
    "many tasks": lambda: mr.trace(as_given, total, skewed(5000), splits=300, partitions=200),
    "odd keys": lambda: mr.trace(
        as_given,
        lambda key, values: (key, values),
        [(key, [object(), Unprintable(), {"x", "y", "z"}]) for key in ODD_KEYS],
    ),
    "long keys": lambda: mr.trace(
        as_given,
        lambda key, values: (key, values),
        [((key, 1 / 3), "ACGT" * 12_000) for key in LONG_KEYS * 2],
        combiner=lambda key, values: (key, values[0]),
    ),
    "map fails": lambda: mr.trace(no_dogs, total, LINES * 2),
    "combine fails": lambda: mr.trace(words, total, LINES, combiner=fail),
    "shuffle fails": lambda: mr.trace(words, total, LINES, partitioner=fail),
    "sort fails": lambda: mr.trace(words, total, LINES, sort_key=fail),
    "reduce fails": lambda: mr.trace(words, fail_on_sat, LINES),
    "merge fails": lambda: mr.trace(
        as_given, total, [("a", 1), (2, 1)], partitioner=lambda key, _: int(key == 2)
    ),
    "late map failure": lambda: mr.trace(no_dogs, total, LINES[:1] * 5000 + LINES[1:2]),
}


@cache
def traced(name):
    try:
        return JOBS[name]()
    except mr.JobError as error:
        return error.trace


@pytest.fixture
def runs():
    """Gives the trace of a job, by name."""
    return traced


@pytest.fixture(params=JOBS)
def run(request):
    """Each job's trace in turn."""
    return traced(request.param)


@pytest.fixture(scope="module")
def play(browser, tmp_path_factory):
    """Opens a trace's saved player. It may raise no error, and fetch nothing but itself."""
    file, surprises = tmp_path_factory.mktemp("player") / "run.html", []
    page = browser.new_page()
    page.add_init_script(path=Path(__file__).with_name("checks.js"))
    page.on("pageerror", lambda error: surprises.append(error.stack))
    page.on("request", lambda request: request.url == file.as_uri() or surprises.append(request))

    def open_player(run, size=(1280, 720), motion="reduce"):
        run.save(file)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.emulate_media(reduced_motion=motion)
        page.goto(file.as_uri())
        page.wait_for_selector("#sentence:not(:empty)")
        return page

    yield open_player
    assert surprises == []


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "Chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--no-first-run", *(f"--disable-{feature}" for feature in quiet)],
        )
        yield chromium
        chromium.close()
