"""A run as the player's data: a graph of nodes, with counts that are true of the whole run.

A node is a record, a pair, a combined pair, a group or an output. It has
    task, at    its task, and its place there; an output's place is within its group
    from        the nodes that it came from directly
    also        more of its ancestors, where the nodes in between may be missing
    size        how many pairs a record emitted, or a combined pair or a group took in
    records     for each job up to its own, how many of that job's records it came from
"""

from typing import Any

from mrlib.viz.model import sampling, sentences
from mrlib.viz.model.labels import bare, counted, key_names, literal, tight
from mrlib.viz.model.lineage import Lineage, Sources
from mrlib.viz.model.palette import KEY_COLOURS, OTHER, ink_on, outline
from mrlib.viz.model.scene import Item, Mapping, Partition, Scene
from mrlib.viz.model.summary import STEPS, Summary, in_turns, span
from mrlib.viz.player.packing import Packed, pack

WHOLE = 2000  # pairs, up to which a job is held whole
WHOLE_CHAIN = 12_000  # and all such jobs of a chain together
MOST_JOBS = 30  # of a chain, counted from its end
# Each is tried in turn: the pairs up to which a job is whole, and the keys of an excerpt.
EXTENTS = [(WHOLE, 48), (WHOLE, 12), (0, 48), (0, 12), (0, 2)]
ROOMS = [30, 80, 300, 2000, 50_000]  # characters of any one value
COLOURS = [OTHER, *KEY_COLOURS]

Fields = dict[str, Any]


def packed(summary: Summary, most_bytes: int) -> Packed:
    """The fullest data that fits. Long values are cut before any node is given up."""
    lineages: list[Lineage] = []
    for trace in summary.trace.chain:
        own = summary if trace is summary.trace else Summary(trace)
        lineages.append(Lineage(own, lineages[-1] if lineages else None))
    shown = lineages[-MOST_JOBS:]
    small = sum(each.summary.pairs for each in shown if each.summary.pairs <= WHOLE)
    for most_pairs, size in EXTENTS:
        if most_pairs and small > WHOLE_CHAIN:
            continue
        graph = _Graph(shown, _scenes(shown, most_pairs, size), len(lineages) - len(shown))
        best = pack(graph.data(ROOMS[0]))
        if len(best.text) <= most_bytes:
            break
    for room in ROOMS[1:]:
        fuller = pack(graph.data(room))
        if len(fuller.text) > most_bytes or fuller == best:
            break
        best = fuller
    return best


def _scenes(lineages: list[Lineage], most_pairs: int, size: int) -> list[Scene]:
    """From the last job back, so that each holds the outputs that became the next one's records."""
    scenes: list[Scene] = []
    numbers: list[int] = []
    for lineage in reversed(lineages):
        summary, wanted = lineage.summary, [lineage.places[number] for number in numbers]
        if summary.pairs <= most_pairs:
            scene = sampling.whole(summary, 200 * size, wanted)
        else:
            scene = sampling.excerpt(summary, size, wanted)
        scenes.insert(0, scene)
        by_key: dict[Any, list[int]] = {key: [] for key in summary.featured}
        silent: list[int] = []
        for mapping in scene.mappings:
            for record, pairs in mapping.records.items():
                keys = [summary.group_key(pair.key) for pair in pairs]
                for heap in [by_key.setdefault(key, []) for key in keys] or [silent]:
                    if not record.closing:
                        heap.append(lineage.starts[mapping.number] + record.at)
        numbers = list(dict.fromkeys([*in_turns(by_key.values()), *silent]))
    return scenes


class _Graph:
    def __init__(self, lineages: list[Lineage], scenes: list[Scene], skipped: int) -> None:
        self.nodes: list[tuple[Item, Fields]] = []
        self.ids: dict[Item, int] = {}
        self.jobs: list[Fields] = []
        self.scenes = scenes
        self.keys: list[dict[tuple[type, Any], int]] = [{} for _ in scenes]  # typed, as 1 == True
        # For each job, the ids of its records by number, its groups by call, its outputs by number.
        self.held: list[tuple[dict[Any, int], dict[Any, int], dict[int, int]]] = []
        self.gaps = False  # whether any pair so far is missing
        for self.lineage, scene in zip(lineages, scenes, strict=True):
            self._add_job(scene, skipped + len(self.jobs) + 1)

    def data(self, room: int) -> Fields:
        nodes = [fields | _texts(item, fields["kind"], room) for item, fields in self.nodes]
        jobs = [
            job | {"keys": _keys(scene.summary, [key for _, key in keys], room)}
            for job, scene, keys in zip(self.jobs, self.scenes, self.keys, strict=True)
        ]
        colours = [[colour, ink_on(colour), outline(colour)] for colour in COLOURS]
        return {"jobs": jobs, "nodes": nodes, "colours": colours}

    def _add_job(self, scene: Scene, number: int) -> None:
        summary, first = scene.summary, len(self.nodes)
        self.gaps |= sum(len(mapping.pairs) for mapping in scene.mappings) < summary.pairs
        self.held.append(({}, {}, {}))
        for mapping in scene.mappings:
            self._add_mapping(mapping)
        for partition in scene.partitions:
            self._add_partition(partition)
        kind = "pair" if summary.trace.map_only else "output"
        own = [(item, fields["kind"]) for item, fields in self.nodes[first:]]
        if len(self.jobs) + 1 < len(self.scenes):
            outputs = {(item.task, item.at): self.ids[item] for item, each in own if each == kind}
            places = enumerate(self.lineage.places)
            self.held[-1][2].update(
                (at, outputs[place]) for at, place in places if place in outputs
            )
        totals = {"record": summary.records, "pair": summary.pairs, kind: summary.outputs}
        whole = all(
            sum(each == noun and not item.closing for item, each in own) >= total
            for noun, total in totals.items()
        )
        self.jobs.append(_job(scene) | {"number": number, "whole": whole})

    def _add(self, item: Item, kind: str, sources: list[Sources] | None = None, **more: Any) -> int:
        fields = {"kind": kind, "job": len(self.jobs), "task": item.task, "at": item.at}
        fields["from"] = [self.ids[parent] for parent in item.parents]
        if (
            kind != "record"
            and not item.closing
            and not (kind == "output" and item.parents[0].closing)
        ):
            keys = self.keys[len(self.jobs)]
            fields["key"] = keys.setdefault((type(item.key), item.key), len(keys))
        if item.state:
            fields["state"] = item.state
        if item.closing:
            fields["closing"] = True
        if sources:
            fields["records"] = [len(each.records) for each in sources]
            if self.gaps or item.closing:
                fields["also"] = self._held_among(sources)
        self.ids[item] = len(self.nodes)
        self.nodes.append((item, fields | more))
        return self.ids[item]

    def _held_among(self, sources: list[Sources]) -> list[int]:
        found: list[int] = []
        later: set[int] = set()
        for (records, calls, outputs), each in zip(self.held[::-1], sources[::-1], strict=False):
            for ids, wanted in (records, each.records), (calls, each.calls), (outputs, later):
                found += map(ids.__getitem__, ids.keys() & wanted)
            later = each.records
        return sorted(found)

    def _add_mapping(self, mapping: Mapping) -> None:
        lineage, number, task = self.lineage, mapping.number, mapping.task
        for record, pairs in mapping.records.items():
            more = {"size": len(span(task.ends, record.at, len(task.pairs)))}
            more["outputs"] = lineage.outputs_from(number, record.at)
            node = self._add(record, "record", lineage.of_record(number, record.at), **more)
            if not record.closing:
                place = lineage.starts[number] + record.at
                self.held[-1][0][place] = node
                if len(self.held) > 1 and place in self.held[-2][2]:
                    self.nodes[node][1]["from"] = [self.held[-2][2][place]]
            for pair in pairs:
                self._add(pair, "pair")
        for pair in mapping.sent if lineage.trace.has_combiner else []:
            size = len(lineage.senders(number)[pair.key])
            self._add(pair, "combined", lineage.of_combined(number, pair.key), size=size)

    def _add_partition(self, partition: Partition) -> None:
        for pair in partition.arrived:  # one node stands for a pair at both ends of the shuffle
            self.ids[pair] = self.ids[pair.parents[0]]
            self.nodes[self.ids[pair]][1]["partition"] = partition.number
        task = partition.task
        for group, outputs in partition.groups.items():
            call, places = (
                (partition.number, group.at),
                span(task.ends, group.at, len(task.outputs)),
            )
            sources = self.lineage.of_calls([call])
            node = self._add(group, "group", sources, size=len(group.value), emitted=len(places))
            self.held[-1][1][call] = node
            for output in outputs:
                self._add(output, "output", at=output.at - places.start)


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


def _keys(summary: Summary, keys: list[Any], room: int) -> list[Fields]:
    """Whole keys that share a group share a colour, and a `family`: its rank in interest."""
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


def _job(scene: Scene) -> Fields:
    summary, trace = scene.summary, scene.summary.trace
    return {
        "name": trace.name,
        "steps": list(range(2 if trace.map_only else len(STEPS))),
        "last": STEPS.index(summary.last_step),
        "sentences": sentences.steps(summary),
        "result": sentences.result(summary),
        "counters": sentences.counters(summary),
        "failed": trace.failure is not None,
        "mapOnly": trace.map_only,
        "streaming": trace.is_streaming,
        "combines": trace.has_combiner,
        "secondary": trace.has_group_key,
        "records": summary.records,
        "pairs": summary.pairs,
        "taskCount": len(trace.map_tasks),
        "partitionCount": len(trace.reduce_tasks),
        "tasks": [_map_task(summary, mapping) for mapping in scene.mappings],
        "partitions": [_partition(summary, partition) for partition in scene.partitions],
    }


def _map_task(summary: Summary, mapping: Mapping) -> Fields:
    task, counts = mapping.task, sentences.tally(summary, mapping.task).split(" → ")
    return {
        "at": mapping.number,
        "records": len(task.records),
        "sent": len(task.sent),
        "failed": task.failure and task.failure.phase,
        "tally": {step: " → ".join(counts[: step + 1]) for step in range(len(counts))},
    }


def _partition(summary: Summary, partition: Partition) -> Fields:
    task, load = partition.task, summary.loads[partition.number]
    tally = {"shuffle": counted(load, "pair")}
    if task.keys:
        tally["group"] = f"{tally['shuffle']} → {counted(len(task.keys), 'group')}"
        tally["reduce"] = f"{tally['shuffle']} → {counted(len(task.outputs), 'output')}"
    return {
        "at": partition.number,
        "load": load,
        "keys": len(task.keys),
        "failed": task.failure and task.failure.phase,
        "tally": {STEPS.index(step): text for step, text in tally.items()},
    }
