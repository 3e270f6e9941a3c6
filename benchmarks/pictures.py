"""Time each picture and the player, and size what a notebook would store.

    python benchmarks/pictures.py

Each timing starts from a trace that has never been drawn, and ends with the stored output. Beside
it stands its ratio to a plain matplotlib bar chart saved as a PNG, timed in the same run.
"""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from statistics import median
from time import perf_counter
from typing import Any

from matplotlib.figure import Figure

import mrlib as mr
from mrlib.viz import DrawnTrace

MILLION, REPEATS = 1_000_000, 3
PICTURES: dict[str, Callable[[DrawnTrace], Any]] = {
    "player": lambda run: run,
    "shuffle": lambda run: run.plot_shuffle().as_png(),
    "sort": lambda run: run.plot_sort().as_png(),
    "load": lambda run: run.plot_load().as_png(),
    "timeline": lambda run: run.plot_timeline().as_png(),
}
FIRST_PICTURE = """
import time, mrlib as mr
run = mr.trace(lambda *pair: pair, mr.sum_values, [("a", 1), ("b", 1), ("a", 1)])
start = time.perf_counter()
import matplotlib.figure, matplotlib.backends.backend_agg
loaded = time.perf_counter()
run._repr_mimebundle_()
print(f"{loaded - start:.2f} s to import matplotlib, then {time.perf_counter() - loaded:.2f} s")
"""


def mapper(number: int, words: list[str]) -> Iterator[tuple[str, int]]:
    for word in words:
        yield word, 1


def word_count(words: list[str], **options: object) -> DrawnTrace:
    lines = [(at, words[at : at + 5]) for at in range(0, len(words), 5)]
    return mr.trace(mapper, mr.sum_values, lines, **options)  # type: ignore[arg-type]


def generated_words(count: int, vocabulary: int) -> list[str]:
    """Drawn by Zipf's law."""
    ranks = range(1, vocabulary + 1)
    chosen = random.Random(0).choices(ranks, [1 / rank for rank in ranks], k=count)
    return [f"word{rank}" for rank in chosen]


def runs() -> Iterator[tuple[str, DrawnTrace]]:
    for count in 15, 40, 100, 2000:
        yield f"{count} pairs", word_count(generated_words(count, count // 2))
    words = generated_words(MILLION, 50_000)
    yield "1M pairs", word_count(words)
    yield "1M pairs, combined", word_count(words, combiner=mr.sum_values)
    yield "1M pairs, 500 tasks", word_count(words, splits=250, partitions=250)
    yield "1M distinct keys", word_count([f"word{number}" for number in range(MILLION)])


def bar_chart() -> None:
    figure = Figure(figsize=(9, 5))
    figure.subplots().bar(list("abcdefgh"), range(8))
    figure.savefig(BytesIO(), format="png", dpi=150)


def seconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        action()
        times.append(perf_counter() - start)
    return median(times)


def stored(picture: Callable[[DrawnTrace], Any], run: DrawnTrace) -> str:
    fresh = replace(run)  # a copy, without the totals that a trace keeps once drawn
    return json.dumps(picture(fresh)._repr_mimebundle_())


def main() -> None:
    first = subprocess.check_output([sys.executable, "-c", FIRST_PICTURE], encoding="utf-8")
    print(f"A process's first player: {first}", end="")
    baseline = seconds(bar_chart)
    print(f"A plain bar chart: {baseline:.2f} s\n")
    print(f"{'run':<21}{'picture':<10}{'seconds':>8}{'× chart':>9}{'KB':>6}")
    for name, run in runs():
        for kind, picture in PICTURES.items():
            took = seconds(partial(stored, picture, run))
            size = len(stored(picture, run)) / 1000
            print(
                f"{name:<21}{kind:<10}{took:>8.2f}{took / baseline:>9.1f}{size:>6.0f}", flush=True
            )


if __name__ == "__main__":
    main()
