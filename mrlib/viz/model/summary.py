"""A trace's totals, and the choices that all its pictures share: which keys, in which colours."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from heapq import nlargest
from itertools import chain, islice, zip_longest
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


def count_keys(pairs: Iterable[Pair]) -> Counter[Any]:
    return Counter(map(itemgetter(0), pairs))


def _choose(tasks: list[Any], weights: list[Any]) -> list[int]:
    """The numbers of any tasks that failed, and then of the weightiest."""
    ranks = [(bool(task.failure), weight) for task, weight in zip(tasks, weights, strict=True)]
    return sorted(nlargest(MOST_TASKS, range(len(tasks)), key=ranks.__getitem__))


class Summary:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        maps, reduces = trace.map_tasks, trace.reduce_tasks
        self.records = sum(len(task.records) for task in maps)
        self.pairs = sum(len(task.pairs) for task in maps)
        self.sent = sum(len(task.sent) for task in maps)
        self.loads = [sum(map(len, task.groups.values())) for task in reduces]
        self.keys = sum(len(task.groups) for task in reduces)
        self.emitted = count_keys(chain.from_iterable(task.pairs for task in maps))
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

    def _leaders(self) -> list[Any]:
        """The commonest key of each partition, then the second commonest of each, and so on."""
        rankings = [
            nlargest(
                MOST_KEYS, self.trace.reduce_tasks[number].groups, key=self.emitted.__getitem__
            )
            for number in self.partition_numbers
        ]
        rankings.sort(key=lambda keys: -sum(self.emitted[key] for key in keys[:1]))
        missing = object()
        turns = chain.from_iterable(zip_longest(*rankings, fillvalue=missing))
        return list(islice((key for key in turns if key is not missing), MOST_KEYS))

    def failed_keys(self) -> list[Any]:
        """The keys on which the reducer raised."""
        tasks = [self.trace.reduce_tasks[number] for number in self.partition_numbers]
        return [key for task in tasks for key in task.keys[len(task.ends) :][:1]]

    def colour(self, key: Any) -> str:
        return self._colours.get(key, OTHER)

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
        # With no task to blame, every reducer had finished, and the last merge failed.
        return failure.phase if failure and failure.task is not None else "reduce"

    def reached(self, step: str) -> bool:
        return STEPS.index(step) <= STEPS.index(self.last_step)

    @staticmethod
    def name(key: Any) -> str:
        """A key, as a sentence mentions it."""
        return clip(bare(key) if symbol_of(key) else literal(key), 30, tail=10)
