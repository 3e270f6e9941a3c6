"""Which part of a run to show, when there is no room for all of it."""

from bisect import bisect_right
from collections import Counter
from itertools import islice
from math import ceil
from typing import Any

from mrlib.tracing import MapTask
from mrlib.viz.model.scene import Picks, Scene
from mrlib.viz.model.summary import Summary, span

MOST_RECORDS = 24
SAMPLED_TASKS = 4
PER_KEY = 6  # pairs that an excerpt takes from each map task

Place = tuple[int, int]  # a task, and a place among its outputs


def sample(summary: Summary, budget: int, after_combiner: bool = False) -> Scene:
    """For a still picture: about `budget` pairs, as emitted or as they leave the combiner."""
    tasks = {number: summary.trace.map_tasks[number] for number in summary.map_numbers}
    pairs = {number: task.sent if after_combiner else task.pairs for number, task in tasks.items()}
    every_record = summary.records <= min(budget, MOST_RECORDS) and summary.pairs <= budget
    if summary.trace.map_only and not every_record:
        rows = max(2, budget // len(tasks))
        return Scene(summary, {number: _opening(task, rows) for number, task in tasks.items()}, [])
    quotas = dict.fromkeys(summary.featured, budget)
    if sum(map(len, pairs.values())) > budget:  # fewer tasks leave room for more keys
        ranked = sorted(tasks, key=lambda number: (not tasks[number].failure, not pairs[number]))
        tasks = {number: tasks[number] for number in sorted(ranked[:SAMPLED_TASKS])}
        quotas = _share_out(summary, [Counter(summary.keys_of(pairs[n])) for n in tasks], budget)
    picks = {}
    for number, task in tasks.items():
        if after_combiner and summary.sent <= budget < summary.pairs:
            chosen = _one_of_each(task)
        else:
            chosen = _earliest(summary, task, quotas)
        records = range(len(task.records))
        if not every_record:  # where no pair brings a record, the first two stand for the rest
            records = records[: 2 if task.closing or not chosen else 0]
        picks[number] = Picks(chosen, records)
    return Scene(summary, picks, summary.partition_numbers)


def whole(summary: Summary, most: int, wanted: list[Place]) -> Scene:
    """Every pair. Of outputs, and of records that emit nothing, about `most` and those wanted."""
    tasks = summary.trace.map_tasks
    per_task = most if summary.records <= most else ceil(most / len(tasks))
    picks = {
        number: Picks(range(len(task.pairs)), range(len(task.records))[:per_task])
        for number, task in enumerate(tasks)
    }
    per_group = most if summary.outputs <= most else ceil(most / max(1, summary.keys))
    outputs = [] if summary.trace.map_only else wanted
    return Scene(summary, picks, range(len(summary.trace.reduce_tasks)), per_group, outputs)


def excerpt(summary: Summary, size: int, wanted: list[Place]) -> Scene:
    """About `size` keys, with a few pairs of each. The outputs that are wanted come first."""
    trace, wanted = summary.trace, wanted[:size]
    numbers = sorted(summary.map_numbers, key=lambda n: not trace.map_tasks[n].failure)
    numbers = numbers[:SAMPLED_TASKS]
    if trace.map_only:
        picks = {number: _opening(trace.map_tasks[number], size // 2) for number in numbers}
        for number, at in wanted:
            pairs, records = picks.get(number, Picks(()))
            picks[number] = Picks({*pairs, at}, records)
        return Scene(summary, picks, [])
    needed = []
    for number, at in wanted:
        partition = trace.reduce_tasks[number]
        call = bisect_right(partition.ends, at)
        needed += partition.keys[call : call + 1]  # none, if `close` emitted it
    keys = list(dict.fromkeys([*summary.failed_keys(), *needed, *summary.featured[: size // 2]]))
    quotas = dict.fromkeys(keys[:size], max(1, min(PER_KEY, 2 * size // max(1, len(keys)))))
    picks, missing = {}, set(quotas)
    for number in [*numbers, *(n for n in range(len(trace.map_tasks)) if n not in numbers)]:
        task = trace.map_tasks[number]
        if number in numbers:
            chosen = _earliest(summary, task, quotas)
            first_records = range(len(task.records))[:2]
            picks[number] = Picks(_with_neighbours(summary, task, chosen, quotas), first_records)
        elif chosen := _earliest(summary, task, dict.fromkeys(missing, 1)):
            picks[number] = Picks(chosen)
        missing -= set(summary.keys_of(task.pairs[at] for at in chosen))
    partitions = {summary.partition_of(key) for key in quotas} | {number for number, _ in wanted}
    partitions |= set(summary.partition_numbers)
    return Scene(summary, picks, sorted(n for n in partitions if n is not None), PER_KEY, wanted)


def _opening(task: MapTask, count: int) -> Picks:
    """A task's first records, with the first few pairs of each and of its `close`."""
    pairs: list[int] = []
    records, rows = 0, 0
    while records < len(task.records) and rows < count:
        own = span(task.ends, records, len(task.pairs))[:3]
        pairs += own
        records, rows = records + 1, rows + max(1, len(own))
    closing = range(len(task.pairs) - len(task.closing), len(task.pairs))
    return Picks([*pairs, *closing[:3]], range(records))


def _share_out(summary: Summary, counts: list[Counter[Any]], budget: int) -> dict[Any, int]:
    """The keys to show, and how many pairs of each to take from each map task."""
    counts = [count for count in counts if count]
    quota = ceil(budget / (min(len(summary.emitted), 6) * len(counts)))
    keys, spent = summary.failed_keys()[:1], 0
    for key in summary.featured:
        spent += sum(min(quota, count[key]) for count in counts)
        if keys and (spent > budget or len(keys) >= budget // 2):
            break
        if any(key in count for count in counts):
            keys.append(key)
    return dict.fromkeys(keys, quota)


def _earliest(summary: Summary, task: MapTask, quotas: dict[Any, int]) -> list[int]:
    """The places of each wanted key's first pairs."""
    left, found = dict(quotas), []
    for at, key in enumerate(summary.keys_of(task.pairs)):
        if not left:
            break
        if key in left:
            found.append(at)
            left[key] -= 1
            if not left[key]:
                del left[key]
    return found


def _one_of_each(task: MapTask) -> list[int]:
    """Enough pairs to bring all that the combiner made of them."""
    left, found = Counter(key for key, _ in task.sent), []
    for at, (key, _) in enumerate(task.pairs):
        if left[key]:
            left[key] -= 1
            found.append(at)
    return found


def _with_neighbours(summary: Summary, task: MapTask, chosen: list[int], keys: Any) -> set[int]:
    """Those pairs, and a few more that their records emitted under the same keys."""
    found = set(chosen)
    for record in {bisect_right(task.ends, at) for at in chosen}:
        places = span(task.ends, record, len(task.pairs))
        emitted = zip(places, summary.keys_of(task.pairs[places.start : places.stop]), strict=True)
        found.update(islice((at for at, key in emitted if key in keys), PER_KEY))
    return found
