"""What the player says of a run, held against what the job's own functions saw."""

import re
from itertools import count
from random import Random

from hypothesis import example, given, settings
from hypothesis import strategies as st

import mrlib as mr

FOLLOW = "(kind) => checks.follow(kind)"
FEATURES = ["combiner", "mapper class", "reducer class", "group key", "map only"]


class Witness:
    """Records and outputs are (name, keys). Values carry the names of the records behind them."""

    def __init__(self, seed, vocabulary):
        self.random, self.vocabulary, self.numbers = Random(seed), vocabulary, count()
        self.sources = {}

    def thing(self, sources=(), most_keys=3):
        name = f"n{next(self.numbers)}"
        self.sources[name] = set(sources)
        keys = range(self.random.randint(0, most_keys))
        return name, [int(self.vocabulary ** self.random.random()) for _ in keys]

    def earlier(self, names):
        return set().union(*(self.sources[name] for name in names))

    def run(self, records, features, splits):
        witness = self
        secondary = "group key" in features

        def mapper(name, keys):
            if "map only" in features:
                return [self.thing([name]) for _ in keys]
            return [((key, at % 2) if secondary else key, [name]) for at, key in enumerate(keys)]

        def combiner(key, values):
            if len(values) != 3:  # it may drop a key
                yield key, [name for value in values for name in value]

        def reducer(key, values):
            names = [name for value in values for name in value]
            return [self.thing(names) for _ in range(self.random.randint(0, 2))]

        class Mapper:
            def __init__(self):
                self.seen = []

            def map(self, name, keys):
                self.seen.append(name)
                return mapper(name, keys)

            def close(self):
                if "map only" in features:
                    return [witness.thing(self.seen)]
                return [((2, 0) if secondary else 2, self.seen)]

        class Reducer:
            def __init__(self):
                self.seen = []

            def reduce(self, key, values):
                self.seen += [name for value in values for name in value]
                return reducer(key, values)

            def close(self):
                yield witness.thing(self.seen)

        first = Mapper if "mapper class" in features else mapper
        if "map only" in features:
            return mr.trace(first, None, records, splits=splits)
        return mr.trace(
            first,
            Reducer if "reducer class" in features else reducer,
            records,
            splits=splits,
            combiner=combiner if "combiner" in features else None,
            group_key=(lambda key: key[0]) if secondary else None,
        )


def name_in(title):
    return re.search(r"'(n\d+)'", title)[1]


def named(sprites):
    """Whether each one is lit, by name. A task's `close` has no name."""
    return {name_in(title): lit for title, lit in sprites if "close()" not in title}


def number(pattern, status):
    return int(
        re.search(pattern.replace("N", r"([\d,]+|no)"), status)[1]
        .replace(",", "")
        .replace("no", "0")
    )


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    size=st.sampled_from([0, 4, 12, 150, 2500]),
    vocabulary=st.sampled_from([4, 60, 3000]),
    splits=st.sampled_from([1, 3, 11]),
    jobs=st.lists(st.sets(st.sampled_from(FEATURES), max_size=3), min_size=1, max_size=3),
)
@example(seed=1, size=2500, vocabulary=3000, splits=3, jobs=[{"combiner"}, set(), {"group key"}])
@example(seed=2, size=2500, vocabulary=3000, splits=11, jobs=[{"map only"}, set(FEATURES[1:3])])
@example(seed=3, size=150, vocabulary=60, splits=3, jobs=[{"combiner"}, {"map only"}, set()])
def test_lineage_and_counts_are_those_of_the_whole_run(play, seed, size, vocabulary, splits, jobs):
    witness = Witness(seed, vocabulary)
    run = [witness.thing() for _ in range(size)]
    for features in jobs:
        run = witness.run(run, features, splits)
    page = play(run)
    outputs = page.evaluate(FOLLOW, "pair" if run.map_only else "output")
    assert outputs or len(run.output) < 20
    for seen in outputs:
        names = witness.sources[name_in(seen["title"])]
        assert number("came from N record", seen["status"]) == len(names)
        for back, records in enumerate(map(named, seen["records"])):
            names = witness.earlier(names) if back else names
            assert records == {name: name in names for name in records}
            assert any(records.values()) or not names or size > 2000
        assert len(seen["records"]) == len(jobs)
        if len(jobs) > 1:
            assert number("goes back to N record", seen["status"]) == len(names)
    for seen in page.evaluate(FOLLOW, "record"):
        if "close()" not in seen["title"]:
            record, drawn = name_in(seen["title"]), named(seen["outputs"])
            led_to = {name for name, _ in run.output if record in witness.sources[name]}
            assert number("led to N output", seen["status"]) == len(led_to)
            assert drawn == {name: name in led_to for name in drawn}
