"""MapReduce for learners: run a job, watch its data move, and check an exercise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mrlib.api import map_reduce, outputs_from, pairs_from, trace
from mrlib.errors import JobError
from mrlib.job import sum_values
from mrlib.keys import compare_to_key, stable_partitioner
from mrlib.measuring import count, measure
from mrlib.notebook import in_kernel
from mrlib.progress_bar import progress
from mrlib.unfinished import todo

if TYPE_CHECKING:
    from mrlib import datasets
    from mrlib.backends.processes import Processes
    from mrlib.backends.spark import Spark
    from mrlib.backends.streaming.from_python import streaming
    from mrlib.tutor.auditing import audit
    from mrlib.tutor.checking import check
    from mrlib.tutor.combiners import combine_twice
    from mrlib.tutor.loops import limit_loops
    from mrlib.tutor.practice import practice
    from mrlib.viz.plots.costs import plot_costs
    from mrlib.viz.plots.fold import plot_fold
    from mrlib.viz.plots.image import show

__all__ = [
    "JobError",
    "Processes",
    "Spark",
    "audit",
    "check",
    "combine_twice",
    "compare_to_key",
    "count",
    "datasets",
    "limit_loops",
    "map_reduce",
    "measure",
    "outputs_from",
    "pairs_from",
    "plot_costs",
    "plot_fold",
    "practice",
    "progress",
    "show",
    "stable_partitioner",
    "streaming",
    "sum_values",
    "todo",
    "trace",
]

# Loaded on first use, to keep `import mrlib` quick.
_HOMES = {
    "Processes": "backends.processes",
    "Spark": "backends.spark",
    "audit": "tutor.auditing",
    "check": "tutor.checking",
    "combine_twice": "tutor.combiners",
    "limit_loops": "tutor.loops",
    "plot_costs": "viz.plots.costs",
    "plot_fold": "viz.plots.fold",
    "practice": "tutor.practice",
    "show": "viz.plots.image",
    "streaming": "backends.streaming.from_python",
}


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("mrlib.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'mrlib' has no attribute {name!r}")
    return getattr(import_module(f"mrlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


if in_kernel():
    import_module("mrlib.tutor.lesson").attend()
