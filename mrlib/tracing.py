"""A trace: what each phase of a run did, as plain data. `watcher` writes it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mrlib.errors import JobError, brief
from mrlib.job import Attempt, Groups, Pair, Record
from mrlib.measuring import Cost, Counters


class Failure(NamedTuple):
    phase: str  # "map", "combine", "shuffle", "sort" or "reduce"
    task: int | None  # the map or reduce task; None if the partitions would not merge
    error: JobError

    @property
    def method(self) -> str:
        """If a class failed in `__init__` or `close`, and not on a record or a key: which."""
        return self.error.method


@dataclass
class MapTask:
    """If it failed while mapping, that was on `records[len(ends)]`."""

    records: list[Record]
    pairs: list[Pair] = field(default_factory=list)  # in the order emitted
    ends: list[int] = field(default_factory=list)  # record i's pairs stop before pairs[ends[i]]
    sent: list[Pair] = field(default_factory=list)  # after the combiner; `pairs` if there is none
    partition_of: dict[Any, int] = field(default_factory=dict)  # by key
    failure: Failure | None = None
    counters: Counters = field(default_factory=dict)

    @property
    def closing(self) -> list[Pair]:
        """The last of `pairs`: those that a class's `close` emitted."""
        return _after_the_last(self.pairs, self.ends, self.records)


@dataclass
class ReduceTask:
    """If it failed while reducing, that was on `keys[len(ends)]`."""

    groups: Groups  # each key's values; with a `group_key`, each group's
    keys: list[Any] = field(default_factory=list)  # in the order that the reducer got them
    outputs: list[Any] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)  # key i's outputs stop before outputs[ends[i]]
    failure: Failure | None = None
    counters: Counters = field(default_factory=dict)
    whole_keys: Groups = field(default_factory=dict)  # with a `group_key`, one for each value

    @property
    def closing(self) -> list[Any]:
        """The last of `outputs`: those that a class's `close` emitted."""
        return _after_the_last(self.outputs, self.ends, self.keys)


def _after_the_last(emitted: list[Any], ends: list[int], calls: list[Any]) -> list[Any]:
    return emitted[ends[-1] if ends else 0 :] if len(ends) == len(calls) else []


@dataclass(repr=False)
class Trace:
    map_tasks: list[MapTask]
    reduce_tasks: list[ReduceTask]  # one for each partition; none if a map task failed
    partitions: int
    has_combiner: bool
    output: list[Any]
    attempts: list[Attempt]
    failure: Failure | None
    map_only: bool = False
    has_group_key: bool = False
    counters: Counters = field(default_factory=dict)
    name: str = ""  # of the mapper and the reducer
    before: "Trace | None" = None  # the job whose `output` is this one's records
    output_tasks: list[int] = field(default_factory=list)  # which task made each of `output`
    is_streaming: bool = False  # scripts ran, so all that a task emitted counts as `closing`

    @property
    def chain(self) -> list["Trace"]:
        """The jobs that led to this one, and then this one."""
        jobs = [self]
        while jobs[-1].before is not None:
            jobs.append(jobs[-1].before)
        return jobs[::-1]

    @property
    def cost(self) -> Cost:
        """This run, as `measure` lists it."""
        groups = [(key, len(task.groups[key])) for task in self.reduce_tasks for key in task.keys]
        key, size = max(groups, key=lambda group: group[1], default=(None, 0))
        return Cost(
            sum(len(task.records) for task in self.map_tasks),
            sum(len(task.pairs) for task in self.map_tasks),
            sum(len(task.sent) for task in self.map_tasks),
            len(groups),
            size,
            len(self.output),
            self.counters,
            self.has_combiner,
            self.name,
            brief(key) if groups else "",
        )

    def __repr__(self) -> str:
        cost = self.cost._asdict()
        sizes = (f"{name}: {cost[name]:,}" for name in ("records", "pairs", "keys", "outputs"))
        ending = f", failed in {self.failure.phase}" if self.failure else ""
        return f"<Trace of {', '.join(sizes)}{ending}>"
