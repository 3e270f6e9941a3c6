"""A sentence for each step of a run, about its own data."""

from typing import Any

from mrlib.tracing import MapTask
from mrlib.viz.model.labels import bare, clip, counted, fields, literal, percent
from mrlib.viz.model.summary import STEPS, Summary

MOST_COUNTERS = 12


def steps(summary: Summary) -> list[str]:
    """One for each step that the run reached. The player adds an example from what it draws."""
    tellers = [_split, _map, _combine, _shuffle, _sort, _group, _reduce]
    *passed, last = tellers[: STEPS.index(summary.last_step) + 1]
    return [*(tell(summary) for tell in passed), failure(summary) or last(summary)]


def failure(summary: Summary) -> str:
    """Where the run stopped, if it did."""
    trace = summary.trace
    if trace.failure is None:
        return ""
    phase, number, method = trace.failure.phase, trace.failure.task, trace.failure.method
    inside = "" if trace.is_streaming else f", in {method}()"
    if number is None:
        if phase == "shuffle":
            return "The job failed: the partitioner parted pairs that belong together."
        return "The job failed at the end: the partitions' outputs can't be merged."
    if phase == "map":
        task = trace.map_tasks[number]
        if method or trace.is_streaming:
            return f"The mapper failed in map task {number}{inside}."
        record = clip(fields(task.records[len(task.ends)]), 44, tail=20)
        return f"The mapper failed in map task {number}, on the record ({record})."
    if phase == "reduce":
        partition = trace.reduce_tasks[number]
        if method or trace.is_streaming:
            return f"The reducer failed in partition {number}{inside}."
        key = summary.name(partition.keys[len(partition.ends)])
        return f"The reducer failed in partition {number}, on the key {key}."
    return {
        "combine": f"The combiner failed in map task {number}.",
        "shuffle": f"The partitioner failed in map task {number}.",
        "sort": f"The sort failed: the keys of partition {number} can't be put in order.",
    }[phase]


def counters(summary: Summary) -> str:
    totals = list(summary.trace.counters.items())
    named = [f"{bare(name, 40)} = {literal(total, 20)}" for name, total in totals[:MOST_COUNTERS]]
    if len(totals) > MOST_COUNTERS:
        named.append(f"and {len(totals) - MOST_COUNTERS:,} more")
    return ", ".join(named)


def aside(summary: Summary) -> str:
    """What a still picture says of the chain and the counters."""
    jobs = len(summary.trace.chain)
    chain = f"This is job {jobs} of a chain. " if jobs > 1 else ""
    return (chain + f"Counters: {counters(summary)}." if summary.trace.counters else chain).strip()


def _spread(sizes: list[int]) -> str:
    if len(sizes) > 4 and min(sizes) < max(sizes):
        return f"from {min(sizes):,} to {max(sizes):,} each"
    if min(sizes) == max(sizes):
        return f"{sizes[0]:,} each"
    return ", ".join(f"{size:,}" for size in sizes[:-1]) + f" and {sizes[-1]:,}"


def _split(summary: Summary) -> str:
    sizes = [len(task.records) for task in summary.trace.map_tasks]
    if not summary.records:
        return "There are no records, so every split is empty."
    source = "The previous job's output" if summary.trace.before else "The input"
    records = f"{source}, {counted(summary.records, 'record')},"
    if len(sizes) == 1:
        return f"{records} stays in one split, for a single map task."
    return (
        f"{records} is cut into {len(sizes):,} splits, one per map task. "
        f"They hold {_spread(sizes)}."
    )


def _map(summary: Summary) -> str:
    if summary.trace.is_streaming:
        printed = f"In all, it prints {counted(summary.pairs, 'pair')}."
        ending = " With no reducer, those are the output." if summary.trace.map_only else ""
        return f"In each map task, the mapper script reads all of the lines. {printed}{ending}"
    text = f"The mapper is called {counted(summary.records, 'time')}, once per record, and emits"
    if not summary.pairs:
        return f"{text} nothing." if summary.records else "The mapper is never called."
    text += f" {counted(summary.pairs, 'pair')}"
    if not summary.trace.map_only:
        keys = (
            {key for task in summary.trace.map_tasks for key, _ in task.pairs}
            if summary.trace.has_group_key
            else summary.emitted
        )
        text += f" under {counted(len(keys), 'key')}"
    text += _closing(summary.trace.map_tasks, summary.pairs)
    if summary.trace.map_only:
        text += " With no reducer there is no shuffle: these pairs are the output."
    return text


def _closing(tasks: list[Any], total: int) -> str:
    count = sum(len(task.closing) for task in tasks)
    share = "all" if count == total else f"{count:,}"
    return f", {share} of them from close(), at a task's end." if count else "."


def _combine(summary: Summary) -> str:
    pairs = counted(summary.pairs, "pair")
    if not summary.trace.has_combiner:
        return f"This job has no combiner, so the map tasks send what they emitted: {pairs}."
    if summary.sent >= summary.pairs:
        sent = counted(summary.sent, "pair")
        return f"The combiner saves nothing here: the map tasks emitted {pairs}, and send {sent}."
    return (
        f"Inside each map task, the combiner merges pairs that share a key: {pairs} become "
        f"{summary.sent:,}, so {percent(summary.pairs - summary.sent, summary.pairs)} fewer travel."
    )


def _shuffle(summary: Summary) -> str:
    if not summary.sent:
        return "There are no pairs to send, so every partition stays empty."
    if len(summary.loads) == 1:
        return f"There is one partition, so it receives all: {counted(summary.sent, 'pair')}."
    return (
        f"Each pair travels to the partition that its {_noun(summary)} decides. "
        f"The {len(summary.loads):,} partitions receive {_spread(summary.loads)}."
    )


def _noun(summary: Summary) -> str:
    return "group" if summary.trace.has_group_key else "key"


def meeting(summary: Summary) -> str:
    """Where the commonest key's pairs end up. At least one pair must have been sent."""
    key = summary.busiest
    count, name, partition = summary.received(key), summary.name(key), summary.partition_of(key)
    if sum(key in task.groups for task in summary.trace.reduce_tasks) > 1:
        return f"The partitioner scatters the pairs of {name} over several partitions"
    if count == 1:
        return f"The one pair with the {_noun(summary)} {name} goes to partition {partition}"
    quantity = "Both" if count == 2 else f"All {count:,}"
    return f"{quantity} pairs with the {_noun(summary)} {name} meet in partition {partition}"


def _sort(summary: Summary) -> str:
    if summary.trace.has_group_key:
        return (
            "Each partition sorts its pairs by the whole key, which puts a group's values in order."
        )
    if all(len(task.keys) < 2 for task in summary.trace.reduce_tasks):
        return "No partition has more than one key, so sorting moves nothing."
    return "Each partition sorts its pairs by key, which brings equal keys together."


def _group(summary: Summary) -> str:
    if not summary.sent:
        return "There are no keys, so there are no groups."
    groups = counted(summary.keys, "group")
    if summary.trace.is_streaming:
        return f"A script is given sorted lines, not lists: it must find these {groups} itself."
    if summary.trace.has_group_key:
        return (
            f"Values whose keys have the same group_key join one list, in order, making {groups}."
        )
    return f"Each key's values are gathered into one list, making {groups}."


def _reduce(summary: Summary) -> str:
    if summary.trace.is_streaming:
        printed = f"In all, it prints {counted(summary.outputs, 'output')}."
        return f"In each partition, the reducer script reads all of the sorted lines. {printed}"
    if not summary.keys and not summary.outputs:
        return "The reducer is never called, and the output is an empty list."
    calls = f"The reducer is called {counted(summary.keys, 'time')}, once per {_noun(summary)}"
    if not summary.outputs:
        return f"{calls}, and emits nothing."
    closing = _closing(summary.trace.reduce_tasks, summary.outputs)
    return f"{calls}, and emits {counted(summary.outputs, 'output')}{closing}"


def result(summary: Summary) -> str:
    text = literal(summary.trace.output, 64)
    return f"The job's result is {text}." if summary.outputs and len(text) <= 72 else ""


def traffic(summary: Summary) -> str:
    """The whole shuffle in a line."""
    trace = summary.trace
    combined = f", combined from {summary.pairs:,}," if trace.has_combiner and summary.pairs else ""
    return (
        f"The shuffle carries {counted(summary.sent, 'pair')}{combined} from "
        f"{counted(len(trace.map_tasks), 'map task')} to {counted(trace.partitions, 'partition')}."
    )


def tally(summary: Summary, task: MapTask) -> str:
    """What one map task took in and gave out."""
    if not task.records and not task.pairs:
        return "no records"
    text = f"{counted(len(task.records), 'record')} → {counted(len(task.pairs), 'pair')}"
    combined = summary.trace.has_combiner and task.pairs and not task.failure
    return f"{text} → {len(task.sent):,} sent" if combined else text
