"""The same jobs on other engines, each written as that engine's own guide would have it.

Each rival is a context manager that warms up and gives a function from a workload to its outputs.
All start from a list in this process and end with a sorted list in it, as `mr.map_reduce` does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from operator import add, itemgetter
from pathlib import Path
from typing import Any

from engine_workloads import Workload

import mrlib as mr

Engine = Callable[[Workload], list[Any]]
HERE = Path(__file__).parent
CORES = 2


def dict_loop(job: Workload) -> list[Any]:
    mapper, reducer, records = job
    groups = defaultdict(list)
    for record in records:
        for key, value in mapper(*record):
            groups[key].append(value)
    return [output for key in sorted(groups) for output in reducer(key, groups[key])]


@contextmanager
def pyspark() -> Iterator[Engine]:
    spark = mr.Spark(f"local[{CORES}]")  # only to start it quietly, on loopback
    context = spark.context
    context.addPyFile(str(HERE / "engine_workloads.py"))

    def run(job: Workload) -> list[Any]:
        mapper, reducer, records = job
        pairs = context.parallelize(records, CORES).flatMap(lambda record: mapper(*record))
        if reducer is mr.sum_values:
            outputs = pairs.reduceByKey(add)
        else:
            outputs = pairs.groupByKey().flatMap(lambda group: reducer(group[0], list(group[1])))
        return sorted(outputs.collect(), key=itemgetter(0))

    try:
        yield run
    finally:
        spark.stop()


@contextmanager
def dask_bag() -> Iterator[Engine]:
    """For sums only."""
    from dask import bag

    def run(job: Workload) -> list[Any]:
        pairs = bag.from_sequence(job.records, npartitions=CORES).starmap(job.mapper).flatten()
        totals = pairs.foldby(itemgetter(0), lambda total, pair: total + pair[1], 0, add, 0)
        return sorted(totals.compute(scheduler="processes", pool=pool), key=itemgetter(0))

    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        yield run
