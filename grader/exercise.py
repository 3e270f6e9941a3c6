"""How an assignment declares its exercises, once, for both the tutor and the grader."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

Inputs = dict[str, Any]
Limit = int | Callable[..., float]


class Code:
    """An input given as source, for what has no literal form: `Code("lambda a, b: a <= b")`."""

    def __init__(self, source: str) -> None:
        self.source = source

    def __repr__(self) -> str:
        return self.source


class Budget(NamedTuple):
    """What the jobs that run in each of a criterion's cases may cost, all told.

    A limit may be a function. Its parameters name the case's inputs, or `answer` for the right one.
    """

    least_jobs: Limit = 1
    most_jobs: Limit | None = None
    shuffled: Limit | None = None  # pairs, after any combiner
    largest_group: Limit | None = None  # values under one key
    least_keys: Limit | None = None  # in the job that has most
    combiner: bool = False  # some job must shuffle fewer pairs than it emits
    outputs: Limit | None = None  # of the last job


class Criterion(NamedTuple):
    """One thing that the exercise's text asks for. Its cases should test that thing alone."""

    name: str
    points: float
    call: str  # an expression over `mr`, `partial`, the exercise's functions and a case's inputs
    public: Sequence[Inputs]
    hidden: Callable[[Random], Inputs]  # makes one case
    any_order: bool = False  # of the answer's items
    tolerance: float = 1e-9
    hidden_count: int = 8
    budget: Budget | None = None


class Exercise(NamedTuple):
    id: str
    functions: Sequence[str]  # or classes
    criteria: Sequence[Criterion]
    setup: str = ""  # source of helpers for the calls; students can read it
    sets: Sequence[str] = ()  # inputs that stand in for the notebook's globals of those names
    extra_credit: bool = False
    scripts: Sequence[str] = ()  # files that students write with `%%writefile`
    is_number: bool = False


def Number(name: str, points: float, tolerance: float = 0, extra_credit: bool = False) -> Exercise:
    """An exercise whose answer is the number in the variable `name`, which no check ever shows."""
    criterion = Criterion(
        "is the right number", points, name, [{}], lambda _: {}, tolerance=tolerance, hidden_count=0
    )
    return Exercise(name, [name], [criterion], extra_credit=extra_credit, is_number=True)


class Program(NamedTuple):
    """An answer to an exercise, as source that runs after the solved notebook's own."""

    code: str
    name: str = ""  # a wrong one's mistake
    hint: str = ""  # left out when the engine or the audit names that mistake by itself
