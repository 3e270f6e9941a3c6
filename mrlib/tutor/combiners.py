"""Whether a combiner is safe to run any number of times, and if not, which mistake it makes."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from math import inf
from numbers import Number
from typing import Any

from mrlib import engine
from mrlib.errors import JobError, brief
from mrlib.job import Function, Groups, Job, Pair, make_job, pass_through
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import freeze, thaw
from mrlib.tutor.table import Finding

FAILED = "an error"


def combine_twice(combiner: Function) -> Function:
    """A combiner that runs `combiner` on two unequal parts, then again on what those gave.

    Hadoop does this when a map task's buffer fills more than once.
    """
    return partial(_twice, combiner)


def _twice(combiner: Function, key: Any, values: list[Any]) -> Iterator[Pair]:
    job = make_job(pass_through, pass_through, combiner)
    for value in _combined(job, key, _in_parts(job, key, values)):
        yield key, value


def _in_parts(job: Job, key: Any, values: list[Any]) -> list[Any]:
    """Parts of equal size would hide a mean of means."""
    cut = max(1, len(values) // 3)
    return _combined(job, key, values[:cut]) + _combined(job, key, values[cut:])


def _combined(job: Job, key: Any, values: list[Any]) -> list[Any]:
    return engine.combine_key(job, key, deepcopy(values)) if values else []


def _reduced(job: Job, key: Any, values: list[Any]) -> Any:
    """One key's outputs as plain data, or FAILED."""
    [key] = engine.regroup_phase(job, [key], [[]])[1]
    try:
        return thaw(freeze(engine.reduce_phase(job, [key], [deepcopy(values)]).outputs, inf))
    except JobError:
        return FAILED


def audit_combiner(job: Job, groups: Groups) -> Iterator[Finding]:
    for key, values in groups.items() if job.combiner else ():
        once = _combined(job, key, values)
        answers = {"not at all": _reduced(job, key, values), "once": _reduced(job, key, once)}
        answers["on two unequal parts"] = _reduced(job, key, _in_parts(job, key, values))
        try:
            again = _combined(job, key, _in_parts(job, key, values))
            answers["twice"] = _reduced(job, key, again)
        except JobError:
            answers["twice"] = FAILED
        usual = answers["not at all"]
        if odd := [how for how, answer in answers.items() if not same(answer, usual)]:
            mistake, why = _name_the_mistake(job, key, values, once)
            without, instead = (a if a is FAILED else brief(a) for a in (usual, answers[odd[0]]))
            yield Finding(
                mistake,
                f"For the key {brief(key)}, the job gives {without} without the combiner, but "
                f"{instead} when the combiner runs {odd[0]}. {why}",
            )
            return


def _name_the_mistake(job: Job, key: Any, values: list[Any], once: list[Any]) -> tuple[str, str]:
    if once and _shape(once[0]) != _shape(values[0]):
        return "combiner-changes-shape", (
            f"The mapper emits values like {brief(values[0])}, and the combiner values like "
            f"{brief(once[0])}. The reducer may get either, so they must have the same shape."
        )
    probe = _on_numbers(job, key) if isinstance(values[0], Number) else None
    if any(same(probe, [mean]) for mean in (5, 2, 6.5, 4)):  # of all, of two, and folded each way
        return "mean-of-means", (
            "The combiner takes a mean, and a mean of means counts a small part as much as a large "
            "one. What would you need to send along, so that the reducer can divide just once?"
        )
    if probe == [3] or (probe == [15] and _depends_on_count(job, key)):
        return "counts-subtotals", (
            "Something counts the values, but after a combiner one value may stand for many. "
            "Carry the count in the values, and add it up."
        )
    return "combiner-changes-answer", (
        "A combiner may run zero, one or many times, on any part of a key's values, so combining "
        "must never change what the reducer concludes."
    )


def _on_numbers(job: Job, key: Any) -> list[Any] | None:
    try:
        return thaw(freeze(_combined(job, key, [1, 3, 11])))
    except JobError:
        return None


def _depends_on_count(job: Job, key: Any) -> bool:
    """The reducer can't tell how a total is shared out, yet can tell among how many."""
    shared, lumped, alone = (_reduced(job, key, values) for values in ([1, 3], [4, 0], [4]))
    return same(shared, lumped) and not same(lumped, alone)


def _shape(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_shape, value))
    return Number if isinstance(value, Number) else type(value)
