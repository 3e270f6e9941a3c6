"""MapReduce: a short function for each phase, and one that runs them in order.

Start at `run`, at the bottom. On a first reading, pass over `explain` and `ask`, which deal with
mistakes, and `job.watch`, which shows a trace the data and hands it back.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from mrlib import ask, explain
from mrlib.emit import NO_RECORD, emissions, not_a_pair, under_one_key, wrap
from mrlib.errors import JobError
from mrlib.job import Function, Groups, Job, Pair, Record, Reduced, RunTasks
from mrlib.keys import stable_hashes, stable_partitioner
from mrlib.records import batches


def split_phase(records: Iterable[Any], splits: int) -> Iterator[Any]:
    """Cut the records into consecutive runs, one for each map task.

    >>> list(split_phase([1, 2, 3, 4, 5], 2))
    [[1, 2, 3], [4, 5]]
    """
    if not isinstance(records, (list, range)):
        stream = batches(records)
        records, more = next(stream, []), next(stream, None)
        if more:  # perhaps too long to hold at once
            return chain([records, more], stream)
    size, longer = divmod(len(records), splits)
    starts = [task * size + min(task, longer) for task in range(splits + 1)]
    return (records[first:stop] for first, stop in pairwise(starts))


def map_phase(job: Job, records: Iterable[Record]) -> Groups:
    """Call the mapper on each record, and file the values that it emits under their keys."""
    groups: Groups = defaultdict(list)
    mapper, close = ask.methods("map", job.mapper)  # only a class has anything to say in `close`
    for function, inputs in [(mapper, records), (close, [NO_RECORD])]:
        for record in inputs:
            pair = None
            try:
                if not isinstance(record, (tuple, list)):
                    raise explain.not_a_record(record)
                for pair in emissions(function(*record)):
                    match pair:
                        case key, value:  # a string never matches, even one of two letters
                            groups[key].append(value)
                        case _:
                            raise not_a_pair(pair)
            except Exception as error:
                explain.map_failure(job, function, record, pair, error)
    return groups


def combine_phase(job: Job, groups: Groups) -> Groups:
    """Shrink each repeated key's values, before they leave the map task."""
    if job.combiner is None:
        return groups
    combined: Groups = {}
    for key, values in groups.items():
        if kept := values if len(values) == 1 else combine_key(job, key, values):
            combined[key] = kept
    return combined


def combine_key(job: Job, key: Any, values: list[Any]) -> list[Any]:
    """Run the combiner once, and give the values that it emits."""
    assert job.combiner is not None
    kept = []
    try:
        for pair in emissions(job.combiner(key, values)):
            match pair:
                case same_key, value if same_key is key or same_key == key:
                    kept.append(value)
                case _:
                    raise explain.not_combined(pair)
    except Exception as error:
        explain.group_failure(job, "combine", job.combiner, key, values, error)
    return kept


def shuffle_phase(job: Job, groups: Groups, partitions: int) -> list[Groups]:
    """Deal one map task's keys out into a parcel for each partition."""
    parcels: list[Groups] = [{} for _ in range(partitions)]
    if job.partitioner is not stable_partitioner:
        for key, values in groups.items():
            parcels[ask.partition(job, key, partitions)][key] = values
    elif partitions == 1:
        return [groups]
    else:  # the default partitioner's answers, for all keys at once
        keys = ask.group_keys(job, "shuffle", groups) if job.group_key else groups
        for (key, values), number in zip(groups.items(), stable_hashes(keys), strict=True):
            parcels[number % partitions][key] = values
    return parcels


def group_phase(groups: Groups, parcel: Groups) -> None:
    """Add a parcel to its partition. Parcels come in task order, so values keep input order."""
    if not groups:
        groups.update(parcel)
        return
    for key, values in parcel.items():
        if (earlier := groups.setdefault(key, values)) is not values:
            earlier += values


def sort_phase(job: Job, groups: Groups) -> tuple[list[Any], list[list[Any]]]:
    """The keys in order, and the values of each."""
    keys = ask.in_order(job, list(groups))
    return keys, list(map(groups.__getitem__, keys))


def regroup_phase(job: Job, keys: list[Any], value_lists: list[list[Any]]) -> tuple[list, ...]:
    """Secondary sort: join keys that share a group key. Give first keys, group keys and values."""
    if job.group_key is None:
        return keys, keys, value_lists
    first_keys: dict[Any, Any] = {}
    groups: Groups = defaultdict(list)
    group_keys = ask.group_keys(job, "sort", keys)
    for key, group, values in zip(keys, group_keys, value_lists, strict=True):
        first_keys.setdefault(group, key)
        groups[group] += values
    return list(first_keys.values()), list(groups), list(groups.values())


def reduce_phase(job: Job, keys: Iterable[Any], value_lists: Iterable[list[Any]]) -> Reduced:
    """Call the reducer once for each key, with that key's values."""
    outputs: list[Any] = []
    sizes: list[int] = []
    reducer, close = ask.methods("reduce", job.reducer)
    for key, values in zip(keys, value_lists, strict=True):
        try:
            if type(returned := reducer(key, values)) is tuple:
                outputs.append(returned)
                sizes.append(1)
            else:
                before = len(outputs)
                for output in emissions(returned):
                    outputs.append(output)  # one by one, so that an endless iterator can be stopped
                sizes.append(len(outputs) - before)
        except Exception as error:
            explain.group_failure(job, "reduce", reducer, key, values, error, len(sizes))
    outputs += ask.last_outputs(close)
    return Reduced(outputs, sizes)


def merge_phase(job: Job, parts: list[Reduced]) -> list[Any]:
    """Weave the reduce tasks' outputs into one list, in key order. What `close` gave comes last."""
    if len(parts) == 1 and not parts[0].error:
        return parts[0].outputs
    order = job.watch("merge", ask.order(job, list(chain(*(part.keys for part in parts)))))
    ask.raise_first_mistake(job, parts, order)
    if all(part.has_one_output_for_each_key() for part in parts):  # as is usual, and quicker
        outputs = list(chain.from_iterable(part.outputs for part in parts))
        return [outputs[i] for i in order]
    runs = [outputs for part in parts for outputs in part.outputs_of_each_key()]
    closing = [part.outputs[sum(part.sizes) :] for part in parts]
    return list(chain(chain.from_iterable(runs[i] for i in order), *closing))


def map_task(job: Job, split: Iterable[Record]) -> list[Groups]:
    """All that happens to one split, until its parcels leave."""
    groups = job.watch("map", map_phase(job, job.watch("split", split)))
    groups = job.watch("combine", combine_phase(job, groups))
    return job.watch("shuffle", shuffle_phase(job, groups, job.partitions or 1))


def map_only_task(job: Job, split: Iterable[Record]) -> list[Pair]:
    """With no reducer there is nothing to group, so the pairs stay in one row."""
    job = job._replace(mapper=wrap(job.mapper, under_one_key))
    return job.watch("map", map_phase(job, job.watch("split", split)))[None]


def reduce_task(job: Job, groups: Groups) -> Reduced:
    """All that happens to one partition, once its parcels have arrived."""
    keys, value_lists = job.watch("sort", sort_phase(job, job.watch("group", groups)))
    first_keys, keys, value_lists = job.watch("regroup", regroup_phase(job, keys, value_lists))
    try:
        part = reduce_phase(job, job.watch("keys", keys), value_lists)
    except JobError as error:  # kept for the merge: another partition may fail on an earlier key
        part = Reduced([], [], error=error)
    return job.watch("reduce", Reduced(part.outputs, part.sizes, first_keys, keys, part.error))


def run_here(phase: str, task: Function, job: Job, inputs: Iterable[Any]) -> Iterable[Any]:
    """The plainest way to run tasks: one after another. A back end gives `run` another way."""
    return (task(job, task_input) for task_input in inputs)


def run(job: Job, splits: Iterable[Any], run_tasks: RunTasks = run_here) -> list[Any]:
    """Run a map task on each split, deliver the parcels, and a reduce task on each partition."""
    if job.reducer is None:
        return list(chain.from_iterable(run_tasks("map", map_only_task, job, splits)))
    partitions: list[Groups] = [{} for _ in range(job.partitions or 1)]
    for parcels in run_tasks("map", map_task, job, splits):
        for partition, parcel in zip(partitions, parcels, strict=True):
            group_phase(partition, parcel)
    parts = list(run_tasks("reduce", reduce_task, job, partitions))
    [outputs] = run_tasks("merge", merge_phase, job, [parts])
    return outputs
