"""What the player is given: as much of a chain of jobs as a notebook's output has room for."""

from typing import Any

from mrlib.viz.model import sampling, sentences
from mrlib.viz.model.labels import counted
from mrlib.viz.model.lineage import Lineage
from mrlib.viz.model.palette import ink_on, outline
from mrlib.viz.model.scene import Mapping, Partition, Scene
from mrlib.viz.model.summary import STEPS, Summary, in_turns
from mrlib.viz.player.graph import COLOURS, Fields, Graph
from mrlib.viz.player.packing import Packed, pack

WHOLE = 2000  # pairs, up to which a job is held whole
WHOLE_CHAIN = 12_000  # and all such jobs of a chain together
MOST_JOBS = 30  # of a chain, counted from its end
# Each is tried in turn: the pairs up to which a job is whole, and the keys of an excerpt.
EXTENTS = [(WHOLE, 48), (WHOLE, 12), (0, 48), (0, 12), (0, 2)]
ROOMS = [30, 80, 300, 2000, 50_000]  # characters of any one value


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
        graphs: list[Graph] = []
        for scene, lineage in zip(_scenes(shown, most_pairs, size), shown, strict=True):
            graphs.append(Graph(scene, lineage, graphs[-1] if graphs else None))
        best = _pack(graphs, ROOMS[0])
        if len(best.text) <= most_bytes:
            break
    for room in ROOMS[1:]:
        fuller = _pack(graphs, room)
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
        numbers = _records_by_interest(scene, lineage)
    return scenes


def _records_by_interest(scene: Scene, lineage: Lineage) -> list[int]:
    """Their numbers: first a record for each key, and last those that emit nothing."""
    by_key: dict[Any, list[int]] = {key: [] for key in scene.summary.featured}
    numbers = []
    for mapping in scene.mappings:
        for record, pairs in mapping.records.items():
            if not record.closing:
                numbers.append(lineage.starts[mapping.number] + record.at)
                for pair in pairs:
                    by_key.setdefault(scene.summary.group_key(pair.key), []).append(numbers[-1])
    return list(dict.fromkeys([*in_turns(by_key.values()), *numbers]))


def _pack(graphs: list[Graph], room: int) -> Packed:
    jobs = [_job(each.scene) | {"whole": each.whole, "keys": each.keys(room)} for each in graphs]
    nodes = [node for graph in graphs for node in graph.nodes(room)]
    colours = [[colour, ink_on(colour), outline(colour)] for colour in COLOURS]
    return pack({"jobs": jobs, "nodes": nodes, "colours": colours})


def _job(scene: Scene) -> Fields:
    summary, trace = scene.summary, scene.summary.trace
    return {
        "number": len(trace.chain),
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
