"""What an answer's jobs cost, and the words for a cost that is outside a criterion's budget."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Limits = dict[str, int]  # by the names of a `Budget`'s fields


class Cost(NamedTuple):
    """Of all the jobs that ran in one case."""

    jobs: int
    shuffled: int  # in all
    largest_group: int  # in any
    keys: int  # in the job that has most
    combined: int  # pairs that combiners kept out of the shuffle
    outputs: int = 0  # of the last job


def cost_of(measured: Iterable[Any]) -> Cost:
    """From the jobs that `mr.measure` lists."""
    jobs = list(measured)
    return Cost(
        len(jobs),
        sum(job.shuffled for job in jobs),
        max((job.largest_group for job in jobs), default=0),
        max((job.keys for job in jobs), default=0),
        sum(job.pairs - job.shuffled for job in jobs if job.has_combiner),
        jobs[-1].outputs if jobs else 0,
    )


def overspent(cost: Cost | None, limits: Limits) -> dict[str, str]:
    """The short name of each limit that is broken, with what was measured and why it matters.

    >>> list(overspent(Cost(1, 40, 40, 1, 0), {"least_jobs": 1, "largest_group": 8}))
    ['group-too-large']
    """
    if not limits:
        return {}
    cost = cost or Cost(0, 0, 0, 0, 0)
    if not cost.jobs and limits.get("least_jobs"):
        return {
            "no-job": "Your code ran no MapReduce job. Plain Python needs all the data on one "
            "machine, and leaves every other worker idle. Have `mr.map_reduce` do the work."
        }
    found = {}
    if cost.jobs < (least := limits.get("least_jobs", 0)):
        found["too-few-jobs"] = (
            f"Your code ran {_count(cost.jobs, 'job')}, and the budget asks for at least {least}. "
            "Whatever is done outside a job is done by one machine, however many there are."
        )
    if cost.jobs > (most := limits.get("most_jobs", cost.jobs)):
        found["too-many-jobs"] = (
            f"Your code ran {_count(cost.jobs, 'job')}, and the budget is {most:,}. On a cluster "
            "each job starts its tasks afresh, reads its input from disk, and writes to disk."
        )
    if cost.keys < (least := limits.get("least_keys", 0)):
        found["too-few-keys"] = (
            f"Your pairs went to {_count(cost.keys, 'key')}, and the budget asks for at least "
            f"{least}. All of a key's values go to one worker, so no more workers can reduce than "
            "there are keys, however large the input grows."
        )
    if cost.largest_group > (most := limits.get("largest_group", cost.largest_group)):
        found["group-too-large"] = (
            f"Your largest group held {_count(cost.largest_group, 'value')}, and the budget is "
            f"{most:,}. One worker has to take in all of a key's values. At scale they outgrow its "
            "memory, and the other workers wait for it."
        )
    if limits.get("combiner") and not cost.combined:
        found["no-combining"] = (
            f"Your code shuffled {_count(cost.shuffled, 'pair')}, and no combiner made them fewer. "
            "The budget asks for one: without it, every repeat of a key crosses the network."
        )
    if cost.shuffled > (most := limits.get("shuffled", cost.shuffled)):
        found["too-much-shuffled"] = (
            f"Your code shuffled {_count(cost.shuffled, 'pair')}, and the budget is {most:,}. On a "
            "cluster each is written to disk, sent over the network and sorted, which often takes "
            "longer than the map and the reduce together."
        )
    if cost.outputs > (most := limits.get("outputs", cost.outputs)):
        found["too-many-outputs"] = (
            f"Your last job gave {_count(cost.outputs, 'output')}, and the budget is {most:,}. "
            "They all come back to one machine, which has to hold them and do what is left alone. "
            "Let a reducer do that work."
        )
    return found


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
