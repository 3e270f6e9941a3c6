"""All that the search is told of an exercise."""

from collections.abc import Callable, Sequence
from operator import eq
from typing import Any, NamedTuple

from mrlib.tutor.locating.program import Namespace

Attempt = Callable[[Namespace, int], tuple[bool, Any]]  # runs a case: did it pass, and its answer


class Excess(NamedTuple):
    """What a right answer spent too much on."""

    kind: str  # "keys", "pairs", "combiner", "outputs" or "jobs"
    mapper: str  # the name of the costliest job's


class Cases(NamedTuple):
    attempt: Attempt
    expected: Sequence[Any]  # plain data, as the answers are
    settings: Sequence[str] = ()  # the globals that `attempt` sets
    overheads: Sequence[int] = ()  # the effort of each case, besides the student's steps
    same: Callable[[Any, Any], bool] = eq  # of parts of answers
    excess: Callable[[Namespace, int], Excess | None] | None = None  # runs a case, too
    is_right: Callable[[int, Any], bool] = lambda case, answer: False  # though over a budget
