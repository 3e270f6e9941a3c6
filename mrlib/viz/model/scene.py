"""As much of a trace as fits a picture, with each thing linked to what it came from."""

from bisect import bisect_right
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from mrlib.job import Pair
from mrlib.tracing import MapTask, ReduceTask
from mrlib.viz.model.labels import counted
from mrlib.viz.model.summary import Summary, count_keys

MOST_RECORDS = 24
SAMPLED_TASKS = 4
OUTPUTS_PER_KEY = 3


@dataclass(eq=False)
class Item:
    """A record, a pair or an output. A record has no key."""

    key: Any
    value: Any
    parents: list["Item"] = field(default_factory=list)
    state: str = ""  # or "failed", or "unreached"
    task: int = 0  # for a pair that has arrived, the map task that sent it


@dataclass(eq=False)
class Group(Item):
    """A key with all its values. Its parents are those of its pairs that the scene holds."""

    outputs: list[Item] = field(default_factory=list)
    hidden_outputs: int = 0

    @property
    def hidden_values(self) -> int:
        return len(self.value) - len(self.parents)


@dataclass
class Mapping:
    number: int
    task: MapTask
    records: dict[Item, list[Item]]  # each with its pairs
    pairs: list[Item]
    sent: list[Item]  # the very same list, if there is no combiner


@dataclass
class Partition:
    number: int
    task: ReduceTask
    arrived: list[Item]
    groups: list[Group]  # in key order; none if the sort failed

    @property
    def in_order(self) -> list[Item]:
        return [pair for group in self.groups for pair in group.parents]


@dataclass
class Scene:
    summary: Summary
    mappings: list[Mapping]
    partitions: list[Partition]

    def omissions(self, *nouns: str) -> str:
        """A sentence that owns up to what is left out, of the kinds of thing named."""
        summary, trace = self.summary, self.summary.trace
        tallies = {
            "record": (sum(len(each.records) for each in self.mappings), summary.records),
            "pair": (sum(len(each.pairs) for each in self.mappings), summary.pairs),
            "shuffled pair": (sum(len(each.arrived) for each in self.partitions), summary.sent),
            "map task": (len(self.mappings), len(trace.map_tasks)),
            "partition": (len(self.partitions), len(trace.reduce_tasks)),
        }
        parts = [
            f"{shown} of {counted(total, noun)}"
            for noun, (shown, total) in tallies.items()
            if noun in nouns and shown < total
        ]
        if not parts:
            return ""
        chosen = " (early pairs of the commonest keys)" if "pair" in "".join(parts) else ""
        return f"A sample: {', '.join(parts)}{chosen}. Counts are for the whole run."


def sample(summary: Summary, budget: int, after_combiner: bool = False) -> Scene:
    """A scene of about `budget` pairs at most, counted as emitted or as they leave the combiner."""
    tasks = {number: summary.trace.map_tasks[number] for number in summary.map_numbers}
    pairs = {number: task.sent if after_combiner else task.pairs for number, task in tasks.items()}
    if sum(map(len, pairs.values())) > budget:  # fewer tasks leave room for more keys
        ranked = sorted(tasks, key=lambda number: (not tasks[number].failure, not pairs[number]))
        tasks = {number: tasks[number] for number in sorted(ranked[:SAMPLED_TASKS])}
    keys, quota = _share_out(summary, [pairs[number] for number in tasks], budget)
    # Among sampled pairs, a record with none beside it would seem to have emitted none.
    every_record = summary.records <= min(budget, MOST_RECORDS) and summary.pairs <= budget
    mappings = [
        _mapping(summary, number, task, dict.fromkeys(keys, quota), every_record)
        for number, task in tasks.items()
    ]
    most_outputs = budget if len(summary.trace.output) <= budget // 2 else OUTPUTS_PER_KEY
    partitions = [
        _partition(number, summary.trace.reduce_tasks[number], mappings, set(keys), most_outputs)
        for number in summary.partition_numbers
    ]
    return Scene(summary, mappings, partitions)


def _share_out(summary: Summary, pairs: list[list[Pair]], budget: int) -> tuple[list[Any], int]:
    """The keys to show, and how many pairs of each to take from each map task."""
    if sum(map(len, pairs)) <= budget:
        return summary.featured, budget
    counts = [count for count in map(count_keys, pairs) if count]
    quota = ceil(budget / (min(len(summary.emitted), 6) * len(counts)))
    keys, spent = summary.failed_keys()[:1], 0
    for key in summary.featured:
        spent += sum(min(quota, count[key]) for count in counts)
        if keys and (spent > budget or len(keys) >= budget // 2):
            break
        if any(key in count for count in counts):
            keys = list(dict.fromkeys([*keys, key]))
    return keys, quota


def _earliest(pairs: list[Pair], quotas: dict[Any, int]) -> list[int]:
    """The positions of each wanted key's first pairs."""
    left, found = dict(quotas), []
    for position, (key, _) in enumerate(pairs):
        if key in left:
            found.append(position)
            left[key] -= 1
            if not left[key]:
                del left[key]
                if not left:
                    break
    return found


def _mapping(
    summary: Summary, number: int, task: MapTask, quotas: dict[Any, int], every_record: bool
) -> Mapping:
    source = {at: bisect_right(task.ends, at) for at in _earliest(task.pairs, quotas)}
    mapped = len(task.ends)  # all of them, unless the mapper failed on the next
    wanted = range(len(task.records)) if every_record else {*source.values(), mapped}
    records = {
        at: Item(None, task.records[at], state=_state(at, mapped))
        for at in sorted(at for at in wanted if at < len(task.records)) or range(mapped)[:1]
    }
    emitted: dict[Item, list[Item]] = {record: [] for record in records.values()}
    for position, at in source.items():
        emitted[records[at]].append(Item(*task.pairs[position], parents=[records[at]]))
    sent = pairs = [pair for group in emitted.values() for pair in group]
    if summary.trace.has_combiner:
        sent = [
            Item(key, value, [pair for pair in pairs if pair.key in {key}])
            for key, value in map(task.sent.__getitem__, _earliest(task.sent, quotas))
        ]
    return Mapping(number, task, emitted, pairs, sent)


def _state(position: int, finished: int) -> str:
    return "" if position < finished else "failed" if position == finished else "unreached"


def _partition(
    number: int, task: ReduceTask, mappings: list[Mapping], keys: set[Any], most_outputs: int
) -> Partition:
    arrived = [
        Item(pair.key, pair.value, [pair], task=mapping.number)
        for mapping in mappings
        for pair in mapping.sent
        if mapping.task.partition_of.get(pair.key) == number
    ]
    present = {pair.key for pair in arrived}
    groups = []
    for at, key in enumerate(task.keys):
        if key in keys and (key in present or at == len(task.ends)):
            members = [pair for pair in arrived if pair.key in {key}]
            group = Group(key, task.groups[key], members, _state(at, len(task.ends)))
            outputs = outputs_of(task, at)
            group.outputs = [Item(key, output, [group]) for output in outputs[:most_outputs]]
            group.hidden_outputs = len(outputs) - len(group.outputs)
            groups.append(group)
    return Partition(number, task, arrived, groups)


def outputs_of(task: ReduceTask, position: int) -> list[Any]:
    """What the reducer emitted for a key, even if it then failed."""
    if position > len(task.ends):
        return []
    start = task.ends[position - 1] if position else 0
    return task.outputs[start : task.ends[position] if position < len(task.ends) else None]
