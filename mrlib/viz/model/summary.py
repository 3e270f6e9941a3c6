"""A trace's totals, and the choices that all its pictures share: which keys, in which colours."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import chain, zip_longest
from operator import itemgetter
from typing import Any

from mrlib.job import Pair
from mrlib.tracing import Trace
from mrlib.viz.model.labels import bare, clip, literal, symbol_of
from mrlib.viz.model.palette import KEY_COLOURS, OTHER

STEPS = ["split", "map", "combine", "shuffle", "sort", "group", "reduce"]
MOST_TASKS = 8  # of each kind, in one picture
MOST_KEYS = 120
HOTTEST = 8


def span(ends: list[int], at: int, total: int) -> range:
    """The places of what one call emitted. After the last that ended come `close`, or a failure."""
    if at > len(ends):
        return range(0)
    return range(ends[at - 1] if at else 0, ends[at] if at < len(ends) else total)


@dataclass(frozen=True)
class _Spelled:
    text: str

    def __repr__(self) -> str:
        return self.text


def hashable(key: Any) -> Any:
    """A map-only job's key may be anything, such as a list."""
    try:
        hash(key)
    except TypeError:
        return _Spelled(literal(key, 2000))
    return key


def in_turns(lists: Iterable[list[Any]]) -> list[Any]:
    """The first of each list, then the second of each, and so on."""
    gap = object()
    return [each for turn in zip_longest(*lists, fillvalue=gap) for each in turn if each is not gap]


def _choose(tasks: list[Any], weights: list[Any]) -> list[int]:
    """The numbers of any tasks that failed, and then of the weightiest."""
    ranks = [(bool(task.failure), weight) for task, weight in zip(tasks, weights, strict=True)]
    return sorted(nlargest(MOST_TASKS, range(len(tasks)), key=ranks.__getitem__))


class Summary:
    """Its keys are those that the reducer sees: under a secondary sort, the groups' keys."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        maps, reduces = trace.map_tasks, trace.reduce_tasks
        # Nobody knows which line made a script print, so all that it prints comes at its end.
        self.closer = "script" if trace.is_streaming else "close()"
        self.records = sum(len(task.records) for task in maps)
        self.pairs = sum(len(task.pairs) for task in maps)
        self.sent = sum(len(task.sent) for task in maps)
        self.loads = [sum(map(len, task.groups.values())) for task in reduces]
        self.keys = sum(len(task.groups) for task in reduces)
        self.outputs = self.pairs if trace.map_only else sum(len(task.outputs) for task in reduces)
        self._group_keys = {
            whole: key
            for task in reduces
            for key, keys in task.whole_keys.items()
            for whole in keys
        }
        # A map-only job's keys are counted only to be given colours.
        emitted = (task.pairs[:MOST_KEYS] if trace.map_only else task.pairs for task in maps)
        self.emitted = Counter(self.keys_of(chain.from_iterable(emitted)))
        self.hottest = [key for key, _ in self.emitted.most_common(MOST_KEYS)]
        # The tasks and keys that there is room to draw, the keys in order of interest.
        self.map_numbers = _choose(maps, [len(task.pairs) for task in maps])
        hot = {self.partition_of(key) for key in self.hottest[:3]}
        self.partition_numbers = _choose(
            reduces, [(number in hot, load) for number, load in enumerate(self.loads)]
        )
        leaders = self._leaders()
        self.featured = list(dict.fromkeys([*self.failed_keys(), *leaders, *self.hottest]))
        by_colour = dict.fromkeys([*self.hottest[:HOTTEST], *self.featured])
        self._colours = dict(zip(by_colour, KEY_COLOURS, strict=False))

    def group_key(self, key: Any) -> Any:
        return self._group_keys.get(key, key)

    def keys_of(self, pairs: Iterable[Pair]) -> Iterable[Any]:
        keys = map(itemgetter(0), pairs)
        if self.trace.map_only:
            return map(hashable, keys)
        return map(self.group_key, keys) if self._group_keys else keys

    def _leaders(self) -> list[Any]:
        """The commonest key of each partition, then the second commonest of each, and so on."""
        rankings = [
            nlargest(
                MOST_KEYS, self.trace.reduce_tasks[number].groups, key=self.emitted.__getitem__
            )
            for number in self.partition_numbers
        ]
        rankings.sort(key=lambda keys: -sum(self.emitted[key] for key in keys[:1]))
        return in_turns(rankings)[:MOST_KEYS]

    def failed_keys(self) -> list[Any]:
        """The keys on which the reducer raised."""
        tasks = [self.trace.reduce_tasks[number] for number in self.partition_numbers]
        return [key for task in tasks for key in task.keys[len(task.ends) :][:1]]

    def colour(self, key: Any) -> str:
        return self._colours.get(key) or self._colours.get(self.group_key(key), OTHER)

    def partition_of(self, key: Any) -> int | None:
        tasks = enumerate(self.trace.reduce_tasks)
        return next((number for number, task in tasks if key in task.groups), None)

    def received(self, key: Any) -> int:
        return sum(len(task.groups.get(key, ())) for task in self.trace.reduce_tasks)

    @cached_property
    def busiest(self) -> Any:
        """Of the keys that are drawn, the one with the most values. Some pair must be sent."""
        return max(self.featured, key=self.received)

    @property
    def last_step(self) -> str:
        """The step in which the run ended."""
        failure = self.trace.failure
        if failure and failure.task is not None:
            return failure.phase
        # A failure with no task to blame came after every reducer had finished.
        return "map" if self.trace.map_only else "reduce"

    def reached(self, step: str) -> bool:
        return STEPS.index(step) <= STEPS.index(self.last_step)

    @staticmethod
    def name(key: Any) -> str:
        """A key, as a sentence mentions it."""
        return clip(bare(key) if symbol_of(key) else literal(key), 30, tail=10)
