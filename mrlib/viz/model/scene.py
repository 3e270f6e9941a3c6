"""Part of a run, or all of it, with each thing linked to what it came from."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mrlib.tracing import MapTask, ReduceTask
from mrlib.viz.model.labels import counted, fields
from mrlib.viz.model.summary import Summary, hashable, span

Task = MapTask | ReduceTask


@dataclass(eq=False)
class Item:
    """A record, a pair, a group or an output. A task's `close` is its last record or group."""

    task: int  # for a pair that has arrived, the map task that sent it
    at: int  # its place among that task's records, pairs, groups or outputs
    key: Any
    value: Any
    parents: list["Item"] = field(default_factory=list)  # those that the scene holds
    state: str = ""  # or "failed", or "unreached"
    closing: str = ""  # for what emitted at the task's end, its name

    def record_text(self, room: int = 160) -> str:
        return self.closing or fields(self.value, room)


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
    groups: dict[Item, list[Item]]  # in key order, each with its outputs; none if the sort failed

    @property
    def in_order(self) -> list[Item]:
        return [pair for group in self.groups for pair in group.parents]


class Picks(NamedTuple):
    """What to take from one map task, by place. A pair brings its record."""

    pairs: Collection[int]
    records: Collection[int] = ()


class Scene:
    def __init__(
        self,
        summary: Summary,
        picks: dict[int, Picks],
        partitions: Iterable[int],
        outputs_per_group: int = 0,
        outputs: Collection[tuple[int, int]] = (),
    ) -> None:
        """`outputs` are wanted besides each group's first few: a partition and a place for each."""
        self.summary, self._outputs_per_group = summary, outputs_per_group
        self.mappings = [self._mapping(number, picks[number]) for number in sorted(picks)]
        arrived: dict[int | None, list[Item]] = defaultdict(list)
        for mapping in self.mappings:
            for pair in mapping.sent:
                copy = Item(pair.task, pair.at, pair.key, pair.value, [pair])
                arrived[mapping.task.partition_of.get(pair.key)].append(copy)
        self._outputs: dict[tuple[int, int], list[int]] = defaultdict(list)  # by group
        for number, at in outputs:
            ends = summary.trace.reduce_tasks[number].ends
            self._outputs[number, bisect_right(ends, at)].append(at)
        self.partitions = [self._partition(number, arrived[number]) for number in partitions]

    def omissions(self, *nouns: str) -> str:
        """A sentence that owns up to what is left out, of the kinds of thing named."""
        summary, trace = self.summary, self.summary.trace
        records = sum(not record.closing for each in self.mappings for record in each.records)
        tallies = {
            "record": (records, summary.records),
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
        return f"A sample: {', '.join(parts)}. Counts are for the whole run." if parts else ""

    def _mapping(self, number: int, picks: Picks) -> Mapping:
        task = self.summary.trace.map_tasks[number]
        source = {at: bisect_right(task.ends, at) for at in sorted(picks.pairs)}
        records = {
            at: self._call(number, task, "map", at, task.records)
            for at in sorted({*source.values(), *picks.records, *stopped_at(task, "map")})
        }
        emitted: dict[Item, list[Item]] = {record: [] for record in records.values()}
        by_key = defaultdict(list)
        for at, place in source.items():
            key, value = task.pairs[at]
            pair = Item(number, at, hashable(key), value, [records[place]])
            emitted[records[place]].append(pair)
            by_key[pair.key].append(pair)
        sent = pairs = [pair for group in emitted.values() for pair in group]
        if self.summary.trace.has_combiner:
            sent, taken = [], Counter[Any]()
            for at, (key, value) in enumerate(task.sent):
                # Of a sample, take no more than went in: a combiner may pass every value on.
                if key in by_key and (
                    len(pairs) == len(task.pairs) or taken[key] < len(by_key[key])
                ):
                    taken[key] += 1
                    sent.append(Item(number, at, key, value, by_key[key]))
        return Mapping(number, task, emitted, pairs, sent)

    def _partition(self, number: int, arrived: list[Item]) -> Partition:
        task = self.summary.trace.reduce_tasks[number]
        members = defaultdict(list)
        for pair in arrived:
            members[self.summary.group_key(pair.key)].append(pair)
        places = {at for at, key in enumerate(task.keys) if key in members}
        places |= {*stopped_at(task, "reduce"), *([len(task.keys)] if task.closing else [])}
        groups = {}
        for at in sorted(places):
            group = self._call(number, task, "reduce", at, task.keys)
            if not group.closing:
                group.key, group.value = group.value, task.groups[group.value]
                group.parents = _by_whole_key(members[group.key], task.whole_keys.get(group.key))
            first = span(task.ends, at, len(task.outputs))[: self._outputs_per_group]
            groups[group] = [
                Item(number, place, group.key, task.outputs[place], [group])
                for place in sorted({*first, *self._outputs[number, at]})
            ]
        return Partition(number, task, arrived, groups)

    def _call(self, number: int, task: Task, phase: str, at: int, inputs: list[Any]) -> Item:
        state = "failed" if at in stopped_at(task, phase) else ""
        if at == len(inputs):
            return Item(number, at, None, [], state=state, closing=self.summary.closer)
        state = state or ("" if at < len(task.ends) else "unreached")
        return Item(number, at, None, inputs[at], state=state)


def stopped_at(task: Task, phase: str) -> list[int]:
    """The place of the record, the key or the `close` at which the task failed, if it did."""
    failure = task.failure
    stopped = failure and failure.phase == phase and failure.method != "__init__"
    return [len(task.ends)] if stopped else []


def _by_whole_key(pairs: list[Item], whole_keys: list[Any] | None) -> list[Item]:
    if not whole_keys:
        return pairs
    ranks = {key: rank for rank, key in enumerate(whole_keys)}
    return sorted(pairs, key=lambda pair: ranks[pair.key])
