"""Time mrlib beside a dict loop, PySpark and Dask, and check that their answers agree.

    pip install -e ".[bench]"
    python benchmarks/engines.py [rivals] [shapes] [large] [memory]

Engines take turns, and each time is the best of its rounds. Run it on a quiet machine.
"""

import argparse
import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from time import perf_counter, sleep

import engine_rivals as rivals
import engine_workloads as work
import psutil
from engine_rivals import CORES, Engine
from engine_workloads import Workload

import mrlib as mr

SIZE = 3_000_000
PARTS = ["rivals", "shapes", "large", "memory"]
OURS: dict[str, Engine] = {
    "one process": lambda job: mr.map_reduce(*job),
    f"Processes({CORES})": lambda job: mr.map_reduce(*job, backend=mr.Processes(CORES)),
    "mr.Spark": lambda job: mr.map_reduce(*job, backend=mr.Spark(f"local[{CORES}]")),
}
RIVALS = {"PySpark": rivals.pyspark, "Dask bag": rivals.dask_bag}
STREAM = """
import mrlib as mr, engine_workloads as work
lines = list(work.text(300_000, {seed}))
stream = ((number, f"{{lines[number % len(lines)][1]}} ") for number in range({pairs} // 10))
outputs = mr.map_reduce(work.each_word, {reducer}, stream, backend={backend})
assert sum(count for _, count in outputs) == {pairs}
"""


def race(title: str, job: Workload, engines: dict[str, Engine], rounds: int) -> None:
    expected = rivals.dict_loop(job)
    best = dict.fromkeys(engines, float("inf"))
    for _ in range(rounds):
        for name, engine in engines.items():
            gc.collect()
            gc.freeze()  # no engine pays for rereading the benchmark's own data
            start = perf_counter()
            outputs = engine(job)
            best[name] = min(best[name], perf_counter() - start)
            if outputs != expected:
                sys.exit(f"{title}: {name} gave a different answer.")
            del outputs
    gc.unfreeze()
    leader = min((name for name in best if name not in OURS), key=best.__getitem__)
    print(f"\n{title} ({len(expected):,} keys)")
    print(f"  {'':14}{'seconds':>9}{'time / dict loop':>18}{f'speed / best rival ({leader})':>32}")
    for name, seconds in best.items():
        ratios = f"{seconds / best['dict loop']:18.2f}{best[leader] / seconds:32.2f}"
        print(f"  {name:14}{seconds:9.4f}{ratios}", flush=True)


def shapes(lines: list[tuple[int, str]]) -> Iterator[tuple[str, Workload]]:
    yield "Words, plain reducer", Workload(work.each_word, work.add_up, lines)
    yield "Tuple keys", Workload(work.word_and_length, mr.sum_values, lines)
    third = lines[: len(lines) // 3]
    yield "All keys distinct", Workload(work.all_distinct, mr.sum_values, third)
    yield "All keys distinct, plain reducer", Workload(work.all_distinct, work.add_up, third)
    yield "One hot key", Workload(work.one_hot_key, mr.sum_values, lines)
    yield "One hot key, plain reducer", Workload(work.one_hot_key, work.add_up, lines)
    yield "Ten records", Workload(work.each_word, work.add_up, lines[:10])


def peak_megabytes(program: str) -> float:
    """The most that a new interpreter and its workers hold at once, sampled every 10 ms."""
    process = psutil.Popen([sys.executable, "-c", program], cwd=Path(__file__).parent)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, program)
    return peak / 1e6


def memory(seed: int) -> None:
    sizes = (SIZE, 10 * SIZE)
    print(f"\n{'Peak MB on a stream, workers included':40}", *(f"{n:>12,} pairs" for n in sizes))
    for reducer, backend in [
        ("mr.sum_values", None),
        ("mr.sum_values", f"mr.Processes({CORES})"),
        ("work.add_up", None),
    ]:
        programs = (
            STREAM.format(pairs=pairs, reducer=reducer, backend=backend, seed=seed)
            for pairs in sizes
        )
        label = f"{reducer.replace('work.add_up', 'plain reducer')}, {backend or 'one process'}"
        print(f"  {label:38}", *(f"{peak_megabytes(each):18.0f}" for each in programs), flush=True)


def warm_engines(stack: ExitStack, names: list[str], job: Workload) -> dict[str, Engine]:
    engines = {"dict loop": rivals.dict_loop, **OURS}
    for name in names:
        try:
            engines[name] = stack.enter_context(RIVALS[name]())
        except (ImportError, mr.JobError) as error:
            print(f"{name} is left out: {error}")
    if "PySpark" not in engines:
        del engines["mr.Spark"]
    for name in 2 * [*engines]:
        engines[name](job)
    return engines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=2027, help="picks the words and the bases")
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=list(RIVALS))
    options = parser.parse_args()
    parts, rounds, seed = options.parts or PARTS, options.rounds, options.seed
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    lines = list(work.text(SIZE, seed))
    words = Workload(work.each_word, mr.sum_values, lines)
    kmers = Workload(work.each_kmer, mr.sum_values, work.windows(SIZE, seed))
    with ExitStack() as stack:
        engines = warm_engines(stack, options.rivals, words._replace(records=lines[:20_000]))
        quick = {name: engines[name] for name in engines if name != "Dask bag"}
        if "rivals" in parts:
            race("3 million words", words, engines, rounds)
            race("9-mers of 3 million bases", kmers, engines, rounds)
        quick.pop("mr.Spark", None)
        for title, job in shapes(lines) if "shapes" in parts else ():
            race(title, job, quick, (rounds + 1) // 2)
        if "large" in parts:
            race(
                "30 million words",
                words._replace(records=list(work.text(10 * SIZE, seed))),
                quick,
                1,
            )
            race("9-mers, ten times over", kmers._replace(records=kmers.records * 10), quick, 1)
    if "memory" in parts:
        memory(seed)


if __name__ == "__main__":
    main()
