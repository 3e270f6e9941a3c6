"""One job's scene as a graph of nodes, with counts that are true of the whole run.

A node is a record, a pair, a combined pair, a group or an output. It has
    task, at    its task, and its place there; an output's place is within its group
    from        the nodes that it came from directly
    also        more of its ancestors, where the nodes in between may be missing
    size        how many pairs a record emitted, or a combined pair or a group took in
    records     for each job up to its own, how many of that job's records it came from
"""

from functools import cached_property
from itertools import count
from typing import Any

from mrlib.viz.model.labels import bare, key_names, literal, tight
from mrlib.viz.model.lineage import Call, Lineage, Sources
from mrlib.viz.model.palette import KEY_COLOURS, OTHER
from mrlib.viz.model.scene import Item, Mapping, Partition, Scene
from mrlib.viz.model.summary import span

COLOURS = [OTHER, *KEY_COLOURS]

Fields = dict[str, Any]


class Graph:
    """A node's id is its place among the nodes of the whole chain."""

    def __init__(self, scene: Scene, lineage: Lineage, before: "Graph | None") -> None:
        self.scene, self.lineage, self.before = scene, lineage, before
        self.position: int = before.position + 1 if before else 0
        self.numbers: count[int] = before.numbers if before else count()
        missing = sum(len(mapping.pairs) for mapping in scene.mappings) < scene.summary.pairs
        self.has_gaps: bool = missing or bool(before and before.has_gaps)
        self.fields: dict[Item, Fields] = {}
        self.ids: dict[Item, int] = {}
        self.records: dict[int, int] = {}  # ids, by the record's number in the job
        self.calls: dict[Call, int] = {}
        self.outputs: dict[tuple[int, int], int] = {}  # by task and place
        self._keys: dict[tuple[type, Any], int] = {}  # with their types, since 1 == True
        for mapping in scene.mappings:
            self._add_mapping(mapping)
        for partition in scene.partitions:
            self._add_partition(partition)

    @property
    def whole(self) -> bool:
        summary = self.scene.summary
        pairs = sum(len(mapping.pairs) for mapping in self.scene.mappings)
        held = len(self.records), pairs, len(self.outputs)
        return held == (summary.records, summary.pairs, summary.outputs)

    def nodes(self, room: int) -> list[Fields]:
        """With no text longer than about `room` characters."""
        return [each | _texts(item, each["kind"], room) for item, each in self.fields.items()]

    def keys(self, room: int) -> list[Fields]:
        """Whole keys that share a group share a colour, and a `family`: its rank in interest."""
        summary, keys = self.scene.summary, [key for _, key in self._keys]
        names = key_names(keys, 40)
        ranks = {key: rank for rank, key in enumerate(summary.featured)}
        return [
            {
                "text": names[key],
                "tight": min(names[key], tight(key), key=len),
                "full": literal(key, room, 8),
                "colour": COLOURS.index(summary.colour(key)),
                "family": ranks.setdefault(summary.group_key(key), len(ranks)),
            }
            for key in keys
        ]

    def ancestors(self, sources: list[Sources]) -> list[int]:
        """The ids of those among these sources that are nodes, here and in the earlier jobs."""
        *earlier, (records, calls) = sources
        found = [self.records[number] for number in self.records.keys() & records]
        found += [self.calls[call] for call in self.calls.keys() & calls]
        if self.before:
            made = self.before.output_ids
            found += [made[number] for number in made.keys() & records]
            found += self.before.ancestors(earlier)
        return sorted(found)

    @cached_property
    def output_ids(self) -> dict[int, int]:
        """By the output's number, which is that of the record that it becomes."""
        places = enumerate(self.lineage.places)
        return {number: self.outputs[place] for number, place in places if place in self.outputs}

    def _add(self, item: Item, kind: str, sources: list[Sources] | None = None, **more: Any) -> int:
        fields = {"kind": kind, "job": self.position, "task": item.task, "at": item.at}
        fields["from"] = [self.ids[parent] for parent in item.parents]
        fields["state"], fields["closing"] = item.state, item.closing
        if kind != "record":
            fields["key"] = self._keys.setdefault((type(item.key), item.key), len(self._keys))
        if sources:
            fields["records"] = [len(each.records) for each in sources]
            fields["also"] = self.ancestors(sources) if self.has_gaps or item.closing else []
        self.fields[item], self.ids[item] = fields | more, next(self.numbers)
        return self.ids[item]

    def _add_mapping(self, mapping: Mapping) -> None:
        lineage, number, task = self.lineage, mapping.number, mapping.task
        for record, pairs in mapping.records.items():
            size = len(span(task.ends, record.at, len(task.pairs)))
            sources = lineage.of_record(number, record.at)
            outputs = lineage.outputs_from(number, record.at)
            node = self._add(record, "record", sources, size=size, outputs=outputs)
            if not record.closing:
                place = lineage.starts[number] + record.at
                self.records[place] = node
                if self.before and place in self.before.output_ids:
                    self.fields[record]["from"] = [self.before.output_ids[place]]
            for pair in pairs:
                self._add(pair, "pair")
                if lineage.trace.map_only:
                    self.outputs[number, pair.at] = self.ids[pair]
        for pair in mapping.sent if lineage.trace.has_combiner else []:
            size = len(lineage.senders(number)[pair.key])
            self._add(pair, "combined", lineage.of_combined(number, pair.key), size=size)

    def _add_partition(self, partition: Partition) -> None:
        number, task = partition.number, partition.task
        for pair in partition.arrived:  # one node stands for a pair at both ends of the shuffle
            [sent] = pair.parents
            self.ids[pair], self.fields[sent]["partition"] = self.ids[sent], number
        for group, outputs in partition.groups.items():
            places = span(task.ends, group.at, len(task.outputs))
            sources = self.lineage.of_calls([(number, group.at)])
            node = self._add(group, "group", sources, size=len(group.value), emitted=len(places))
            self.calls[number, group.at] = node
            for output in outputs:
                node = self._add(output, "output", at=output.at - places.start)
                self.outputs[number, output.at] = node


def _texts(item: Item, kind: str, room: int) -> Fields:
    """`text` goes on the stage; `tight` and `full` are shorter and longer, where they differ."""
    if kind == "record":
        return {"text": item.record_text(room)}
    if kind == "group":
        return {"text": item.closing} if item.closing else {}
    full = literal(item.value, room, 8)
    text = full if kind == "output" else bare(item.value, min(room, 160))
    others = {"tight": tight(item.value, min(room, 160)), "full": full}
    return {"text": text} | {name: other for name, other in others.items() if other != text}
