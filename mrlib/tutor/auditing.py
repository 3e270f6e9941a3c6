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
from mrlib.emit import PerTask, emissions, wrap
from mrlib.errors import JobError, brief
from mrlib.job import Function, Groups, Job, Record, make_job, pass_through
from mrlib.keys import stable_partitioner
from mrlib.notebook import guarded
from mrlib.records import as_records
from mrlib.tutor.combiners import audit_combiner
from mrlib.tutor.comparing import same
from mrlib.tutor.freezing import freeze, thaw
from mrlib.tutor.reaching import Variable
from mrlib.tutor.state import CONTAINERS, Snapshot, state_of
from mrlib.tutor.table import Finding

SAMPLE = 500  # records; enough to repeat keys, few enough to run a dozen times
REMARKS = ("order-of-values", "number-of-tasks")  # true of the job, though it may be meant


class Audit(list[Finding]):
    """What `audit` found; empty if the job is sound."""

    def __repr__(self) -> str:
        lines = [f"{'Remark' if f.mistake in REMARKS else 'Mistake'}: {f.message}" for f in self]
        return (
            "\n\n".join(fill(line, 96) for line in lines)
            or "The job gave the same answer in every way that it was run."
        )


def audit(mapper: Function, reducer: Function | None, records: Any, **keywords: Any) -> Audit:
    """Look for mistakes in any job, with no reference answer, on its first 500 records.

    It takes `combiner`, `sort_key`, `group_key`, `partitioner`, `splits` and `partitions`, as
    `map_reduce` does.

    >>> audit(lambda n, word: (word, n), lambda word, ns: (word, max(ns)), [(1, "a"), (2, "a")])
    The job gave the same answer in every way that it was run.
    """
    job = make_job(mapper, reducer, **keywords)
    with guarded(*job):
        return Audit(findings(job, list(islice(as_records(records), SAMPLE))))


def findings(job: Job, records: list[Record], any_order: bool = False) -> list[Finding]:
    variables = state_of([job.mapper, job.reducer, job.combiner])
    before = Snapshot(variables)
    try:
        # The other experiments mean nothing on functions that don't repeat themselves.
        if found := [*_shared_state(job, records, variables, before), *_mutation(job, records)]:
            return found
        if job.reducer is not None:
            groups = engine.map_phase(job, deepcopy(records))
            if found := [*audit_combiner(job, groups), *_hashing(job, groups)]:
                return found
        usual = _run(job, records)  # a job that simply fails should say so
        if found := [*_chance(job, records, usual)]:
            return found
        if job.reducer is None:
            return []
        return [
            *_value_order(job, records, any_order),
            *_number_of_tasks(job, records, usual, any_order),
        ]
    finally:
        before.restore()


def _run(job: Job, records: list[Record]) -> Any:
    job = job.planned(records)
    splits = engine.split_phase(deepcopy(records), job.splits or 1)
    return thaw(freeze(engine.run(job, splits), inf))


def _answer(job: Job, records: list[Record]) -> Any:
    try:
        return _run(job, records)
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
    """The job as if each task ran on a new worker, and so did each call that another could take."""

    def new_task(step: str, data: Any) -> Any:
        if step in ("split", "group"):
            start.restore()
        return data

    def call(function: Function, *arguments: Any) -> list[Any]:
        start.restore()
        return list(emissions(function(*arguments)))

    if not isinstance(job.mapper, PerTask):
        job = job._replace(mapper=wrap(job.mapper, call))
    # A job that says where its keys go may carry a total from one to the next: order inversion.
    places_its_keys = job.partitioner is not stable_partitioner or job.partitions == 1
    if not (job.reducer is None or isinstance(job.reducer, PerTask) or places_its_keys):
        job = job._replace(reducer=wrap(job.reducer, call))
    return job._replace(watch=new_task)


def _mutation(job: Job, records: list[Record]) -> Iterator[Finding]:
    emitted = []

    def watched(mapper: Function, *fields: Any) -> Iterator[Any]:
        for pair in emissions(mapper(*fields)):
            yield pair
            emitted.append((pair[1], freeze(pair[1], inf)))

    copies = deepcopy(records)
    engine.map_only_task(job._replace(mapper=wrap(job.mapper, watched)), copies)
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


def _chance(job: Job, records: list[Record], usual: Any) -> Iterator[Finding]:
    if not same(usual, _answer(job, records)):
        yield Finding(
            "not-repeatable",
            "The job gave two different answers on the same records. A cluster may run any task "
            "again, so the functions must depend on their arguments alone.",
        )


def _value_order(job: Job, records: list[Record], any_order: bool) -> Iterator[Finding]:
    """Whole runs, since a reducer's output for one key may rest on the keys before it."""
    usual, other = _outputs_by_key(job, records, 1), _outputs_by_key(job, records, -1)
    for key, forward in usual.items():
        if key not in other:
            seen = "With each key's values in reverse, the reducer fails."
        elif not same(forward, other[key], any_order=any_order):
            gives = f"the reducer gives {brief(other[key])}, not {brief(forward)}"
            seen = f"With the values of {brief(key)} in reverse, {gives}."
        else:
            continue
        yield Finding(
            "order-of-values",
            f"{seen} This engine keeps values in input order, but Hadoop doesn't: there the "
            "reducer would have to sort them.",
        )
        return


def _outputs_by_key(job: Job, records: list[Record], direction: int) -> dict[Any, Any]:
    outputs = {}

    def watch(step: str, data: Any) -> Any:
        if step == "group":
            return {key: values[::direction] for key, values in data.items()}
        if step == "reduce":
            for key, its_outputs in zip(data.group_keys, data.outputs_of_each_key(), strict=False):
                outputs[key] = thaw(freeze(its_outputs, inf))
        return data

    _answer(job._replace(watch=watch), records)
    return outputs


def _number_of_tasks(
    job: Job, records: list[Record], usual: Any, any_order: bool
) -> Iterator[Finding]:
    """What a class keeps lasts for one task, and a cluster chooses how many there are."""
    for role, tasks in [("mapper", "splits"), ("reducer", "partitions")]:
        if not isinstance(getattr(job, role), PerTask) or getattr(job, tasks):
            continue
        one: dict[str, Any] = {tasks: 1}
        if not same(usual, _answer(job._replace(**one), records), any_order=any_order):
            yield Finding(
                "number-of-tasks",
                f"With `{tasks}=1` the job gives another answer. Each task has an instance of the "
                f"{role} to itself, which knows nothing of what the other tasks were given.",
            )
            return


class Auditor:
    """Stands in for `mr` in an exercise's call, and audits each job before running it."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.any_order = False  # whether the call's criterion takes the outputs in any order

    def __getattr__(self, name: str) -> Any:
        return getattr(mrlib, name)

    def map_reduce(self, mapper: Function, reducer: Any, records: Any, **keywords: Any) -> Any:
        records = list(records) if isinstance(records, Iterator) else records
        parts = {name: part for name, part in keywords.items() if name in Job._fields}
        self._audit(make_job(mapper, reducer, **parts), list(as_records(records)))
        return mrlib.map_reduce(mapper, reducer, records, **keywords)

    def pairs_from(self, mapper: Function, *record: Any) -> Any:
        self._audit(make_job(mapper, None, splits=1), [record])
        return mrlib.pairs_from(mapper, *record)

    def outputs_from(self, reducer: Function, key: Any, values: list[Any]) -> Any:
        job = make_job(pass_through, reducer)
        if isinstance(job.reducer, PerTask):
            job = job._replace(partitions=1)
        self._audit(job, [(key, value) for value in values])
        return mrlib.outputs_from(reducer, key, values)

    def _audit(self, job: Job, records: list[Record]) -> None:
        with suppress(JobError):
            self.findings += findings(job, records, self.any_order)
