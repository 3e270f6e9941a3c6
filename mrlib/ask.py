"""Put a question to one of the job's lesser functions, and refuse an answer that won't do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from mrlib.emit import emissions, returns_a_value, start
from mrlib.errors import Fault, brief, code_of
from mrlib.explain import class_failure, fail, unhashable, wrong_parameters
from mrlib.job import Function, Job, Reduced
from mrlib.keys import positions_in_order, refuse_nan, stable_partitioner


def methods(phase: str, function: Any) -> tuple[Function, Function]:
    """What a task calls on each record or key, and what it calls at its end."""
    try:
        return start(function)
    except Exception as error:
        class_failure(phase, "__init__", function.func, error)


def last_outputs(close: Function) -> list[Any]:
    try:
        return [output for output in emissions(close())]  # noqa: C416  (so it can be interrupted)
    except Exception as error:
        class_failure("reduce", "close", close, error)


def in_order(job: Job, keys: list[Any]) -> list[Any]:
    if job.sort_key is None and set(map(type, keys)) in ({str}, {int}):  # nothing can go wrong
        return sorted(keys)
    return [keys[i] for i in order(job, keys)]


def order(job: Job, keys: list[Any]) -> list[int]:
    """The position of the key that comes first, then of the next, and so on."""
    try:
        return positions_in_order(keys, job.sort_key)
    except Exception as error:
        if job.sort_key is None or getattr(error, "mistake", "") in ("nan-key", "unordered-keys"):
            fail("sort", "mapper", job.mapper, "on its keys", error)
        given = "one key (for a function of two, use `mr.compare_to_key`)"
        fault = wrong_parameters(job.sort_key, ("key",), given, error)
        fail("sort", "sort key", job.sort_key, "on the keys", error, fault)


def partition(job: Job, key: Any, partitions: int) -> int:
    try:
        partition = job.partitioner(key, partitions)
        if not (hasattr(partition, "__index__") and 0 <= partition < partitions):
            raise Fault(
                "partition-out-of-range",
                f"It answered {brief(partition)}, but the partitions are numbered 0 to "
                f"{partitions - 1}.",
                "A partitioner gives one answer, so write `return` in place of `yield`."
                if hasattr(partition, "__next__")
                else "Return a whole number in that range; `% partitions` keeps it there.",
            )
    except Exception as error:
        given = "a key and the number of partitions"
        fault = wrong_parameters(job.partitioner, (key, 2), given, error)
        fail("shuffle", "partitioner", job.partitioner, f"on the key {brief(key)}", error, fault)
    return partition


def group_keys(job: Job, phase: str, keys: Iterable[Any]) -> list[Any]:
    assert job.group_key is not None
    groups = []
    for key in keys:
        try:
            groups.append(group := job.group_key(key))
            if type(group) not in (str, int):
                _check_group(job.group_key, group)
        except Exception as error:
            fault = wrong_parameters(job.group_key, (key,), "one whole key", error)
            fail(phase, "group key", job.group_key, f"on the key {brief(key)}", error, fault)
    return groups


def _check_group(group_key: Function, group: Any) -> None:
    advice = "Return the part of the key that names its group, such as `key[0]`."
    code = code_of(group_key) if group is None else None
    if code and code.co_name != "<lambda>" and not returns_a_value(code):
        raise Fault("nothing-returned", "It returned None.", advice)
    if isinstance(group, Iterator):
        raise Fault("group-key-yields", "It yields, where one answer is due.", advice)
    if fault := unhashable(group, "It gave"):
        raise fault
    refuse_nan([group])


def raise_first_mistake(job: Job, parts: list[Reduced], order: list[int]) -> None:
    """Raise what a single partition would have met first, unless the partitioner is to blame."""
    if job.partitioner is not stable_partitioner:
        refuse_parted(job, [key for part in parts for key in part.keys], "key")
        refuse_parted(job, [key for part in parts for key in part.group_keys], "group")
    failures, offset = [], 0
    for part in parts:
        if error := part.error:
            if error.position is None:
                failures.append((len(order) if error.method == "close" else -1, error))
            else:
                failures.append((order.index(offset + error.position), error))
        offset += len(part.keys)
    if failures:
        raise min(failures, key=lambda failure: failure[0])[1]


def refuse_parted(job: Job, keys: list[Any], kind: str) -> None:
    if len(set(keys)) == len(keys):
        return
    [(key, _)] = Counter(keys).most_common(1)
    what = f"It sent that {kind} to two partitions, so no reducer saw all of its values."
    if kind == "key":
        advice = "Work the partition out from the key alone, with nothing random and no counter."
    else:
        advice = (
            "A partitioner is given the whole key. Go by just the part that `group_key` keeps, or "
            "leave `partitioner` out: the default does so."
        )
    fault = Fault("unstable-partitioner" if kind == "key" else "parted-group", what, advice)
    fail("shuffle", "partitioner", job.partitioner, f"on the {kind} {brief(key)}", fault)
