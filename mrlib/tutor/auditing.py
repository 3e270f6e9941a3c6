"""Find the mistakes that one run hides, by running a job again in the ways a cluster might."""

import builtins
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from math import inf
from textwrap import fill
from typing import Any

import mrlib
from mrlib import engine
from mrlib.api import make_job
from mrlib.emit import emissions
from mrlib.errors import JobError, brief
from mrlib.job import Function, Groups, Job, Record, pass_through
from mrlib.keys import stable_partitioner
from mrlib.records import as_records
from mrlib.tutor.combiners import audit_combiner, reduced
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import freeze, thaw
from mrlib.tutor.state import CONTAINERS, Snapshot, Variable, variables_of
from mrlib.tutor.table import Finding

SAMPLE = 500  # records; enough to repeat keys, few enough to run a dozen times
REMARKS = ("order-of-values",)  # true of this job on other engines, though not a mistake here


class Audit(list[Finding]):
    """What `audit` found; empty if the job is sound."""

    def __repr__(self) -> str:
        lines = [f"{'Remark' if f.mistake in REMARKS else 'Mistake'}: {f.message}" for f in self]
        return (
            "\n\n".join(fill(line, 96) for line in lines)
            or "The job gave the same answer in every way that it was run."
        )


def audit(mapper: Function, reducer: Function, records: Any, **keywords: Any) -> Audit:
    """Look for mistakes in any job, with no reference answer, on its first 500 records.

    It takes `combiner`, `sort_key`, `partitioner`, `splits` and `partitions`, as `map_reduce` does.

    >>> audit(lambda n, word: (word, n), lambda word, ns: (word, max(ns)), [(1, "a"), (2, "a")])
    The job gave the same answer in every way that it was run.
    """
    job = make_job(mapper, reducer, **keywords)
    return Audit(findings(job, list(islice(as_records(records), SAMPLE))))


def findings(job: Job, records: list[Record]) -> list[Finding]:
    variables = variables_of([job.mapper, job.reducer, job.combiner])
    before = Snapshot(variables)
    try:
        # The other experiments mean nothing on functions that don't repeat themselves.
        if found := [*_shared_state(job, records, variables, before), *_mutation(job, records)]:
            return found
        groups = engine.map_phase(job, deepcopy(records))
        found = [*(audit_combiner(job, groups) if job.combiner else ()), *_hashing(job, groups)]
        if not found:
            engine.run(job, [deepcopy(records)])  # a job that simply fails should say so
            found = [*_chance(job, records)]
        return found or [*_value_order(job, groups)]
    finally:
        before.restore()


def _answer(job: Job, records: list[Record]) -> Any:
    try:
        return thaw(freeze(engine.run(job, [deepcopy(records)]), inf))
    except JobError:
        return None


def _shared_state(
    job: Job, records: list[Record], variables: list[Variable], before: Snapshot
) -> Iterator[Finding]:
    """A cache or a debugging counter changes too. What matters is whether the answer does."""
    # A set of things already seen may be full from an earlier run, so try it empty as well.
    containers = [v for v in variables if isinstance(v.read(), CONTAINERS) and v.read()]
    for emptied in [None, *containers] if variables else ():
        if emptied:
            emptied.read().clear()
        start = Snapshot(variables) if emptied else before
        first = _answer(job, records)
        if written := start.changed():
            second = _answer(job, records)
            start.restore()
            alone = _answer(_forgetful(job, Snapshot(written)), records[:50])
            start.restore()
            if not (same(first, second) and same(alone, _answer(job, records[:50]))):
                names = " and ".join(f"`{variable.name}`" for variable in written)
                yield Finding(
                    "shared-state",
                    f"Your code changes {names}, which lives outside the function, and the answer "
                    "depends on it. On a cluster each worker has its own copy. Send all that the "
                    "reducer needs in the pairs.",
                )
                return
        before.restore()


def _forgetful(job: Job, start: Snapshot) -> Job:
    """The job as if each call ran on a new worker."""

    def call(function: Function, *arguments: Any) -> list[Any]:
        start.restore()
        return list(emissions(function(*arguments)))

    return job._replace(mapper=partial(call, job.mapper), reducer=partial(call, job.reducer))


def _mutation(job: Job, records: list[Record]) -> Iterator[Finding]:
    emitted = []

    def watched(*fields: Any) -> Iterator[Any]:
        for pair in emissions(job.mapper(*fields)):
            yield pair
            emitted.append((pair[1], freeze(pair[1], inf)))

    copies = deepcopy(records)
    engine.map_phase(job._replace(mapper=partial(_as, job.mapper, watched)), copies)
    for original, used in zip(records, copies, strict=True):
        if freeze(original, inf) != freeze(used, inf):
            yield Finding(
                "changes-input",
                f"The mapper turned the record {brief(original)} into {brief(used)}. A task that "
                "is run again would see different data. Leave the input alone, or change a copy.",
            )
            return
    for value, as_emitted in emitted:
        if freeze(value, inf) != as_emitted:
            yield Finding(
                "changes-emitted",
                f"The mapper emitted {brief(thaw(as_emitted))}, then changed that same object to "
                f"{brief(value)}, which is what the reducer sees. Emit a copy, or a tuple.",
            )
            return


def _as(_original: Function, stand_in: Function, *arguments: Any) -> Any:
    """Call `stand_in`, while error messages go on naming the original."""
    return stand_in(*arguments)


def _hashing(job: Job, groups: Groups) -> Iterator[Finding]:
    if job.partitioner is stable_partitioner:
        return
    keys = {key: [key] for key in groups}
    usual, real_hash = engine.shuffle_phase(job, keys, job.partitions or 2), builtins.hash
    try:
        for salt in range(8):
            builtins.hash = partial(_hash_elsewhere, real_hash, salt)
            if engine.shuffle_phase(job, keys, job.partitions or 2) != usual:
                break
        else:
            return
    finally:
        builtins.hash = real_hash
    yield Finding(
        "hash-partitioner",
        "The partitioner depends on `hash` of a string, which is different each time Python "
        "starts. Two workers would send one key to two reducers. Use `mr.stable_partitioner`, or "
        "`zlib.crc32`.",
    )


def _hash_elsewhere(real_hash: Function, salt: int, value: Any) -> int:
    """What `hash` might answer in another interpreter."""
    return real_hash((salt, value)) if _holds_text(value) else real_hash(value)


def _holds_text(value: Any) -> bool:
    if isinstance(value, (tuple, frozenset)):
        return any(map(_holds_text, value))
    return isinstance(value, (str, bytes))


def _chance(job: Job, records: list[Record]) -> Iterator[Finding]:
    if not same(_answer(job, records), _answer(job, records)):
        yield Finding(
            "not-repeatable",
            "The job gave two different answers on the same records. A cluster may run any task "
            "again, so the functions must depend on their arguments alone.",
        )


def _value_order(job: Job, groups: Groups) -> Iterator[Finding]:
    for key, values in groups.items() if job.reducer is not pass_through else ():
        forward = reduced(job, key, values) if len(values) > 1 else None
        if forward is not None and not same(forward, backward := reduced(job, key, values[::-1])):
            yield Finding(
                "order-of-values",
                f"With the values of {brief(key)} in reverse, the reducer gives {brief(backward)}, "
                f"not {brief(forward)}. This engine keeps values in input order, but Hadoop "
                "doesn't: there the reducer would have to sort them.",
            )
            return


class Auditor:
    """Stands in for `mr` in an exercise's call, and audits each job before running it."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(mrlib, name)

    def map_reduce(self, mapper: Function, reducer: Function, records: Any, **keywords: Any) -> Any:
        records = list(as_records(records))
        self._audit(make_job(mapper, reducer, **keywords), records)
        return mrlib.map_reduce(mapper, reducer, records, **keywords)

    def pairs_from(self, mapper: Function, *record: Any) -> Any:
        self._audit(make_job(mapper, pass_through), [record])
        return mrlib.pairs_from(mapper, *record)

    def outputs_from(self, reducer: Function, key: Any, values: list[Any]) -> Any:
        self._audit(make_job(pass_through, reducer), [(key, value) for value in values])
        return mrlib.outputs_from(reducer, key, values)

    def _audit(self, job: Job, records: list[Record]) -> None:
        with suppress(JobError):
            self.findings += findings(job, records)
