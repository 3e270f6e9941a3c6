"""What a job is made of, how its parts are checked, and how many tasks it gets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from numbers import Integral
from operator import add
from typing import Any, NamedTuple

from mrlib.emit import PerTask, watch_returns
from mrlib.errors import JobError, brief, name_of, unwrap
from mrlib.keys import stable_partitioner

Function = Callable[..., Any]
Record = Sequence[Any]
Pair = tuple[Any, Any]
Groups = dict[Any, list[Any]]
# Given a phase's name, a task, a job and inputs, it gives `task(job, input)` for each, in order.
RunTasks = Callable[[str, Function, "Job", Iterable[Any]], Iterable[Any]]

SPLITS, PARTITIONS = 3, 2  # few enough to draw
FEW_RECORDS = 1_000


def sum_values(key: Any, values: list[Any]) -> Iterator[Pair]:
    """A ready reducer and combiner. As the reducer, it lets pairs be added up as they arrive.

    >>> list(sum_values("the", [1, 1, 3]))
    [('the', 5)]
    """
    yield key, reduce(add, values, 0)  # `sum` would round floats unlike the running total


def pass_through(key: Any, value: Any) -> Pair:
    """The mapper, or the reducer, of a job that needs only the other."""
    return key, value


def unwatched(step: str, data: Any) -> Any:
    return data


class Job(NamedTuple):
    mapper: Any  # a function, or a `PerTask`
    reducer: Any  # the same, or None for a map-only job
    combiner: Function | None = None
    sort_key: Function | None = None
    partitioner: Function = stable_partitioner
    splits: int | None = None  # None leaves the choice to whoever runs the job
    partitions: int | None = None
    group_key: Function | None = None
    watch: Function = unwatched  # is shown the data at each step of a task, and hands it back

    @property
    def name(self) -> str:
        return ", ".join(name_of(part) for part in (self.mapper, self.reducer) if part is not None)

    def depends_on_tasks(self) -> bool:
        """Whether a mistake in it could make the answer change with the numbers of tasks."""
        return (
            (self.combiner is not None and not (self.combiner is self.reducer is sum_values))
            or isinstance(self.mapper, PerTask)
            or isinstance(self.reducer, PerTask)
            or self.group_key is not None
            or self.partitioner is not stable_partitioner
        )

    def planned(
        self, records: Any, workers: int = 1, *, traced: bool = False, measured: bool = False
    ) -> "Job":
        """Settle the numbers of tasks wherever they can show in the answer, its cost or a trace."""
        if measured or self.depends_on_tasks():
            splits, partitions = max(SPLITS, workers), max(PARTITIONS, workers)
            if workers > 1 and isinstance(records, list) and len(records) > FEW_RECORDS:
                splits = workers  # of three long tasks on two workers, the last would run alone
        elif traced:
            splits, partitions = SPLITS, PARTITIONS
        else:
            return self
        return self._replace(splits=self.splits or splits, partitions=self.partitions or partitions)


class Reduced(NamedTuple):
    """One reduce task's outputs. `keys[i]` gave `sizes[i]` of them, and `close` the rest."""

    outputs: list[Any]
    sizes: list[int]
    keys: Sequence[Any] = ()  # in order; with a `group_key`, the first of each group
    group_keys: Sequence[Any] = ()  # what the reducer was called with
    error: JobError | None = None

    def has_one_output_for_each_key(self) -> bool:
        return self.sizes.count(1) == len(self.sizes) == len(self.outputs)

    def outputs_of_each_key(self) -> list[list[Any]]:
        return [self.outputs[a:b] for a, b in pairwise(accumulate(self.sizes, initial=0))]


class Attempt(NamedTuple):
    """One try at one task. Times are as from `time.time`."""

    phase: str  # "map", "reduce" or "merge"
    task: int
    worker: str
    start: float
    end: float
    outcome: str = "done"  # or "failed" (it raised), "killed" (its worker died), "cancelled"


def make_job(
    mapper: Function,
    reducer: Function | None,
    combiner: Function | None = None,
    sort_key: Function | None = None,
    partitioner: Function | None = None,
    splits: int | None = None,
    partitions: int | None = None,
    group_key: Function | None = None,
) -> Job:
    """Check the parts of a job, as the user gave them."""
    options = {
        "combiner": combiner,
        "sort_key": sort_key,
        "partitioner": partitioner,
        "group_key": group_key,
    }
    given = {role: function for role, function in options.items() if function is not None}
    for name, count in ("splits", splits), ("partitions", partitions):
        if count is not None and not (isinstance(count, Integral) and 1 <= int(count) <= 10_000):
            raise JobError(f"`{name}` must be a whole number from 1 to 10,000, not {brief(count)}.")
    if reducer is None and given:
        raise JobError(
            f"The reducer is None, so this job has no shuffle, and `{next(iter(given))}` would do "
            "nothing.\nLeave that out, or give the job a reducer.",
            "needs-a-reducer",
        )
    mapper = _checked("mapper", mapper)
    reducer = None if reducer is None else _checked("reducer", reducer)
    for role, function in given.items():
        given[role] = _checked(role, function)
    partitions = partitions or (PARTITIONS if partitioner else None)
    return Job(mapper, reducer, splits=splits, partitions=partitions, **given)


def _checked(role: str, function: Any) -> Any:
    method = {"mapper": "map", "reducer": "reduce", "combiner": "reduce"}.get(role)
    kind = unwrap(function)
    if method and isinstance(kind, type) and not issubclass(kind, (tuple, list, Iterator)):
        _check_class(role, kind, method)
        return PerTask(function, method)
    if callable(function):
        return watch_returns(function) if method else function
    name = type(function).__name__
    if method and hasattr(function, method) and "__iter__" not in dir(function):
        raise JobError(
            f"The {role} is an instance of `{name}`, but each task has to make one of its own.\n"
            f"Pass the class without calling it: `{name}`, not `{name}()`. To give it arguments, "
            f"pass `functools.partial({name}, ...)`.",
            "instance-for-class",
        )
    raise JobError(
        f"The {role} must be a function, and this is {brief(function)}.\n"
        f"Pass the function's name without calling it: `{role}`, not `{role}(...)`. "
        "The order is mapper, reducer, records.",
        "not-a-function",
    )


def _check_class(role: str, kind: type, method: str) -> None:
    what = f"The {role} is the class `{kind.__name__}`"
    if role == "combiner":
        raise JobError(
            f"{what}, but a combiner may run any number of times, so it can keep no state.\n"
            "Write it as a function of a key and its values.",
            "not-a-function",
        )
    if not callable(getattr(kind, method, None)):
        other = "reduce" if method == "map" else "map"
        fields = "..." if method == "map" else "key, values"
        swapped = hasattr(kind, other)
        advice = f"Give it `def {method}(self, {fields})`, indented inside the class."
        if swapped:
            advice = f"It has `{other}`. The order is mapper, reducer, records."
        raise JobError(
            f"{what}, which has no method `{method}`.\n{advice}",
            "swapped" if swapped else "missing-method",
        )
