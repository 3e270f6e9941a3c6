"""What came from what, worked out from the whole run and back through a chain of jobs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

from mrlib.viz.model.summary import Summary, span

Call = tuple[int, int]  # a partition, and the place of a key; the place past the last is `close`


class Sources(NamedTuple):
    """What a thing came from within one job. Records are numbered through all the map tasks."""

    records: set[int]
    calls: set[Call]


class Lineage:
    def __init__(self, summary: Summary, before: "Lineage | None") -> None:
        self.summary, self.trace, self.before = summary, summary.trace, before
        sizes = (len(task.records) for task in self.trace.map_tasks)
        self.starts = list(accumulate(sizes, initial=0))
        self._senders: dict[int, dict[Any, list[int]]] = {}
        self._by_call: dict[Call, set[int]] = {}
        self._by_calls: dict[frozenset[Call], list[Sources]] = {}

    def of_record(self, task: int, at: int) -> list[Sources]:
        """One for each job up to this one. A task's `close` comes from all of its records."""
        return self._back(self._records([self._number(task, at)]), set())

    def of_combined(self, task: int, key: Any) -> list[Sources]:
        return self._back(self._records(self.senders(task)[key]), set())

    def of_calls(self, calls: Iterable[Call]) -> list[Sources]:
        """Remembered, since the ways back through a long chain soon run together."""
        asked = frozenset(calls)
        if asked not in self._by_calls:
            found = set(asked)
            for number, at in asked:
                if at == len(self.trace.reduce_tasks[number].keys):
                    found.update((number, place) for place in range(at))
            records = self._records(chain.from_iterable(map(self._received, found)))
            self._by_calls[asked] = self._back(records, found)
        return self._by_calls[asked]

    def of_outputs(self, numbers: Iterable[int]) -> list[Sources]:
        makers = set(map(self._makers.__getitem__, numbers))
        if not self.trace.map_only:
            return self.of_calls(makers)
        return self._back(self._records(self._number(*maker) for maker in makers), set())

    def outputs_from(self, number: int, at: int) -> int:
        """How many of this job's outputs a record led to, by its own pairs or by `close`."""
        task = self.trace.map_tasks[number]
        own = span(task.ends, at, len(task.pairs)) if at < len(task.records) else range(0)
        if self.trace.map_only:
            return len(own) + len(task.closing)
        calls = self._closing_calls[number]
        calls = calls | self._calls_fed(number, task.pairs[own.start : own.stop])
        return sum(map(self.emitted_by, calls))

    def emitted_by(self, call: Call) -> int:
        task = self.trace.reduce_tasks[call[0]]
        return len(span(task.ends, call[1], len(task.outputs)))

    def senders(self, number: int) -> dict[Any, list[int]]:
        """For each key that a map task emitted, the record of each of its pairs."""
        if number not in self._senders:
            task, found = self.trace.map_tasks[number], defaultdict(list)
            for at, (start, stop) in enumerate(pairwise([0, *task.ends, len(task.pairs)])):
                record = self._number(number, at)
                for key, _ in task.pairs[start:stop]:
                    found[key].append(record)
            self._senders[number] = found
        return self._senders[number]

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """For each of the job's outputs, its task and its place among that task's."""
        taken: dict[int, int] = defaultdict(int)
        places = []
        for task in self.trace.output_tasks:
            places.append((task, taken[task]))
            taken[task] += 1
        return places

    def _number(self, task: int, at: int) -> int:
        """A record's number or, for a task's `close`, a negative one that stands for all."""
        number = self.starts[task] + at
        return number if number < self.starts[task + 1] else ~task

    def _records(self, numbers: Iterable[int]) -> set[int]:
        found = set(numbers)
        for task in [~number for number in found if number < 0]:
            found.remove(~task)
            found.update(range(self.starts[task], self.starts[task + 1]))
        return found

    def _back(self, records: set[int], calls: set[Call]) -> list[Sources]:
        earlier = self.before.of_outputs(records) if self.before else []
        return [*earlier, Sources(records, calls)]

    def _received(self, call: Call) -> set[int]:
        if call not in self._by_call:
            partition, found = self.trace.reduce_tasks[call[0]], set()
            for group_key in partition.keys[call[1] : call[1] + 1]:
                for key in set(partition.whole_keys.get(group_key, [group_key])):
                    for number, task in enumerate(self.trace.map_tasks):
                        if task.partition_of.get(key) == call[0]:  # a combiner may have dropped it
                            found.update(self.senders(number)[key])
            self._by_call[call] = found
        return self._by_call[call]

    def _calls_fed(self, number: int, pairs: Collection[Any]) -> set[Call]:
        partition_of, calls = self.trace.map_tasks[number].partition_of, set()
        for key in {key for key, _ in pairs if self.trace.reduce_tasks and key in partition_of}:
            places = self._key_places[partition_of[key]]
            if places:  # unless its sort failed
                calls.add((partition_of[key], places[self.summary.group_key(key)]))
                calls.add((partition_of[key], len(places)))
        return calls

    @cached_property
    def _closing_calls(self) -> list[set[Call]]:
        return [self._calls_fed(n, task.closing) for n, task in enumerate(self.trace.map_tasks)]

    @cached_property
    def _key_places(self) -> list[dict[Any, int]]:
        return [{key: at for at, key in enumerate(task.keys)} for task in self.trace.reduce_tasks]

    @cached_property
    def _makers(self) -> list[tuple[int, int]]:
        """For each output, the call that emitted it: of the reducer or, if none, the mapper."""
        tasks: list[Any] = self.trace.map_tasks if self.trace.map_only else self.trace.reduce_tasks
        return [(task, bisect_right(tasks[task].ends, at)) for task, at in self.places]
