"""A sentence for each step of a run, about its own data."""

from mrlib.tracing import MapTask
from mrlib.viz.model.labels import clip, counted, fields, literal, percent
from mrlib.viz.model.summary import STEPS, Summary


def sentences(summary: Summary) -> list[str]:
    """One for each step that the run reached."""
    tellers = [_split, _map, _combine, _shuffle, _sort, _group, _reduce]
    told = [tell(summary) for tell in tellers[: STEPS.index(summary.last_step)]]
    return [*told, failure(summary) or _reduce(summary)]


def failure(summary: Summary) -> str:
    """Where the run stopped, if it did."""
    trace = summary.trace
    if trace.failure is None:
        return ""
    phase, number, _ = trace.failure
    if number is None:
        return "The job failed at the end: the partitions' outputs can't be merged."
    if phase == "map":
        task = trace.map_tasks[number]
        record = clip(fields(task.records[len(task.ends)]), 44)
        return f"The mapper failed in map task {number}, on the record ({record})."
    if phase == "reduce":
        partition = trace.reduce_tasks[number]
        key = summary.name(partition.keys[len(partition.ends)])
        return f"The reducer failed in partition {number}, on the key {key}."
    return {
        "combine": f"The combiner failed in map task {number}.",
        "shuffle": f"The partitioner failed in map task {number}.",
        "sort": f"The sort failed: the keys of partition {number} can't be put in order.",
    }[phase]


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
    records = counted(summary.records, "record")
    if len(sizes) == 1:
        return f"The input, {records}, stays in one split, for a single map task."
    return (
        f"The input, {records}, is cut into {len(sizes):,} splits, one per map task. "
        f"They hold {_spread(sizes)}."
    )


def _map(summary: Summary) -> str:
    calls = f"The mapper is called {counted(summary.records, 'time')}, once per record"
    if not summary.records:
        return "The mapper is never called."
    if not summary.pairs:
        return f"{calls}, and emits nothing."
    first = next(task.pairs[0] for task in summary.trace.map_tasks if task.pairs)
    pairs, keys = counted(summary.pairs, "pair"), counted(len(summary.emitted), "key")
    return f"{calls}, and emits {pairs} under {keys}. The first is {literal(first, 40)}."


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
        return (
            f"There is one partition, so it receives all: {counted(summary.sent, 'pair')}."
        )
    return (
        f"Each pair travels to the partition that its key decides. {meeting(summary)}. "
        f"The {len(summary.loads):,} partitions receive {_spread(summary.loads)}."
    )


def meeting(summary: Summary) -> str:
    """Where the commonest key's pairs end up. At least one pair must have been sent."""
    key = summary.busiest
    count, name, partition = summary.received(key), summary.name(key), summary.partition_of(key)
    if sum(key in task.groups for task in summary.trace.reduce_tasks) > 1:
        return f"The partitioner scatters the pairs of {name} over several partitions"
    if count == 1:
        return f"The one pair with the key {name} goes to partition {partition}"
    quantity = "Both" if count == 2 else f"All {count:,}"
    return f"{quantity} pairs with the key {name} meet in partition {partition}"


def _sort(summary: Summary) -> str:
    tasks = summary.trace.reduce_tasks
    number = max(range(len(tasks)), key=lambda number: len(tasks[number].keys))
    keys = tasks[number].keys
    if len(keys) < 2:
        return "No partition has more than one key, so sorting moves nothing."
    return (
        "Each partition sorts its pairs by key, which brings equal keys together. "
        f"Partition {number} now runs from {summary.name(keys[0])} to {summary.name(keys[-1])}."
    )


def _group(summary: Summary) -> str:
    if not summary.sent:
        return "There are no keys, so there are no groups."
    key = summary.busiest
    values = summary.trace.reduce_tasks[summary.partition_of(key) or 0].groups[key]
    return (
        f"Each key's values are gathered into one list, making {counted(summary.keys, 'group')}. "
        f"The key {summary.name(key)} has {counted(len(values), 'value')}: "
        f"{literal(values, 40)}."
    )


def _reduce(summary: Summary) -> str:
    if not summary.keys:
        return "The reducer is never called, and the output is an empty list."
    output = summary.trace.output
    calls = f"The reducer is called {counted(summary.keys, 'time')}, once per key, and emits"
    if not output:
        return f"{calls} nothing."
    return (
        f"{calls} {counted(len(output), 'output')}. "
        f"In key order, the job's result is {literal(output, 64)}."
    )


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
    if not task.records:
        return "no records"
    text = f"{counted(len(task.records), 'record')} → {counted(len(task.pairs), 'pair')}"
    combined = summary.trace.has_combiner and task.pairs and not task.failure
    return f"{text} → {len(task.sent):,} sent" if combined else text
