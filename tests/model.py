"""What MapReduce means, in a few lines, and random jobs to hold the engine against it."""

from collections import Counter

from hypothesis import strategies as st

import mrlib as mr


def task(function, method, inputs):
    """What one task emits for each input, and then at its end."""
    instance = function() if isinstance(function, type) else None
    call = getattr(instance, method, function)
    return [list(call(*each)) for each in inputs], list(getattr(instance, "close", list)())


def model(mapper, reducer, splits, sort_key=None, group_key=None, partition_of=None, partitions=1):
    pairs = []
    for split in splits:
        emitted, closing = task(mapper, "map", split)
        pairs += [tuple(pair) for some in [*emitted, closing] for pair in some]
    if reducer is None:
        return pairs
    pairs.sort(key=lambda pair: (sort_key(pair[0]) if sort_key else 0, pair[0]))
    groups, homes = {}, {}
    for key, value in pairs:
        group = group_key(key) if group_key else key
        groups.setdefault(group, []).append(value)
        homes[group] = partition_of(key) if partition_of else 0
    outputs, last = {}, []
    for partition in range(partitions):
        own = [group for group in groups if homes[group] == partition]
        emitted, closing = task(reducer, "reduce", [(group, groups[group]) for group in own])
        outputs.update(zip(own, emitted, strict=True))
        last += closing
    return [output for group in groups for output in outputs[group]] + last


def modelled(job):
    """The outputs of a job from `jobs`. Only those with a class depend on the numbers of tasks."""
    records, count, partitions = list(job["records"]), job["splits"] or 3, job["partitions"] or 2
    splits = []
    for left in range(count, 0, -1):
        size = -(-len(records) // left)
        splits.append(records[:size])
        del records[:size]

    def partition_of(key):
        if job["partitioner"]:
            return job["partitioner"](key, partitions)
        return mr.stable_partitioner(job["group_key"](key) if job["group_key"] else key, partitions)

    parts = job["mapper"], job["reducer"], splits, job["sort_key"], job["group_key"]
    return model(*parts, partition_of, partitions)


def modelled_counters(job):
    """Each mapper of `jobs` counts a record, and its pairs."""
    counters = Counter(records=len(job["records"]), pairs=sum(len(p) for _, p in job["records"]))
    return dict(counters) if job["records"] else {}


@st.composite
def jobs(draw):
    """Keywords for `map_reduce`: a sound job, with every option drawn at random."""
    numbers = st.integers(-4, 4) | st.sampled_from([1.0, 2.5, True])
    words = st.text("abÉ ", max_size=3)
    keys = draw(st.sampled_from([numbers, words, st.tuples(words, numbers)]))
    fields = st.lists(st.tuples(keys, st.integers(-9, 9)), max_size=5)

    def size(key):
        return len(key) if isinstance(key, (str, tuple)) else abs(key) // 2

    def head(key):
        return key[:1] if isinstance(key, (str, tuple)) else key % 2

    def yielding(number, pairs):
        mr.count("records")
        mr.count("pairs", len(pairs))
        yield from pairs

    def join(key, lists):  # associative, and sensitive to the order of values
        return [(key, [item for part in lists for item in part])]

    def wrapping(number, pairs):
        return [[key, [(number, value)]] for key, value in yielding(number, pairs)]

    def none_or_many(key, values):
        return iter([(key, values)] * (len(values) % 3))

    class Holding:
        """Emits each pair one step late, so the last is left for `close`."""

        def __init__(self):
            self.held = []

        def map(self, number, pairs):
            self.held += yielding(number, pairs)
            ready, self.held = self.held[:-1], self.held[-1:]
            return ready

        def close(self):
            yield from ((key, 100) for key, _ in self.held)

    class Numbering:
        def __init__(self):
            self.seen = 0

        def reduce(self, key, values):
            self.seen += 1
            yield key, self.seen, values

        def close(self):
            return [("seen", self.seen)] * (self.seen % 3)

    summing = draw(st.sampled_from([yielding, yielding, Holding]))
    mapper, reducer, combiners = draw(
        st.sampled_from(
            [
                (summing, mr.sum_values, [None, mr.sum_values, lambda k, vs: (k, sum(vs))]),
                (summing, lambda key, values: [(key, sum(values) * 2)], [None, mr.sum_values]),
                (wrapping, join, [None, join]),
                (summing, none_or_many, [None]),
                (summing, Numbering, [None]),
                (summing, None, [None]),
            ]
        )
    )
    group_key = draw(st.sampled_from([None, None, head]))

    def partitioner(key, partitions):
        return int(size(head(key) if group_key else key)) % partitions

    shuffle = {
        "combiner": draw(st.sampled_from(combiners)),
        "sort_key": draw(
            st.sampled_from([None, size, mr.compare_to_key(lambda a, b: size(a) >= size(b))])
        ),
        "group_key": group_key,
        "partitioner": draw(st.sampled_from([None, partitioner])),
    }
    return {
        "mapper": mapper,
        "reducer": reducer,
        "records": list(enumerate(draw(st.lists(fields, max_size=8)))),
        "splits": draw(st.none() | st.integers(1, 5)),
        "partitions": draw(st.none() | st.integers(1, 4)),
        **(shuffle if reducer else dict.fromkeys(shuffle)),
    }
