"""Time `mrstream` beside madoop, on the same scripts and generated text.

python benchmarks/streaming.py [MEGABYTES]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

ROUNDS, REDUCERS = 3, 4  # madoop's default
MAPPER = """
import sys
for line in sys.stdin:
    for word in line.split():
        print(f"{word}\\t1")
"""
REDUCER = """
import itertools, sys
for word, lines in itertools.groupby(sys.stdin, lambda line: line.partition("\\t")[0]):
    print(word, sum(int(line.partition("\\t")[2]) for line in lines), sep="\\t")
"""


def write_text(path: Path, megabytes: int, is_zipf: bool) -> None:
    random = np.random.default_rng(1)
    vocabulary = 30_000 if is_zipf else 100_000 * megabytes
    letters = random.integers(ord("a"), ord("z") + 1, (vocabulary, 12), np.uint8)
    lengths = random.integers(*((2, 9) if is_zipf else (6, 13)), vocabulary)
    words = [row.tobytes()[:length] for row, length in zip(letters, lengths, strict=True)]
    weights = 1 / np.arange(1, vocabulary + 1) if is_zipf else np.ones(vocabulary)
    with path.open("wb") as file:
        while file.tell() < megabytes * 10**6:
            picks = random.choice(vocabulary, (10_000, 10), p=weights / weights.sum()).tolist()
            file.writelines(b" ".join([words[n] for n in line]) + b"\n" for line in picks)


def run(command: list[str], folder: Path, weigh: bool = False) -> tuple[float, float, list[bytes]]:
    """Seconds, peak megabytes of all its processes, and sorted output. Weighing takes CPU time."""
    flags = f"-input in -output out -mapper map.py -reducer reduce.py -numReduceTasks {REDUCERS}"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*command, *flags.split()], cwd=folder, env=environment, **quiet)
    while weigh and process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.1)
        except psutil.Error:
            pass
    process.communicate()
    seconds = time.perf_counter() - start
    lines = [line for part in folder.glob("out/part-*") for line in part.read_bytes().splitlines()]
    shutil.rmtree(folder / "out")
    return seconds, peak / 10**6, sorted(lines)


def main() -> None:
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 20
    commands = {
        "mrstream": [sys.executable, "-m", "mrlib.backends.streaming.command"],
        "madoop": [sys.executable, "-m", "madoop"],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").mkdir()
        for script, source in {"map.py": MAPPER, "reduce.py": REDUCER}.items():
            (folder / script).write_text(f"#!{sys.executable}{source}")
            (folder / script).chmod(0o755)
        for is_zipf in (True, False):
            write_text(folder / "in" / "text", megabytes, is_zipf)
            runs = {name: [] for name in commands}
            for _ in range(ROUNDS):
                for name, command in commands.items():
                    runs[name].append(run(command, folder))
            ours, theirs = min(runs["mrstream"]), min(runs["madoop"])
            if ours[2] != theirs[2]:
                sys.exit("The answers differ.")
            peaks = [run(command, folder, weigh=True)[1] for command in commands.values()]
            print(
                f"{megabytes} MB, {len(ours[2]):,} keys:"
                f" mrstream {ours[0]:.2f} s, {peaks[0]:.0f} MB;"
                f" madoop {theirs[0]:.2f} s, {peaks[1]:.0f} MB; ratio {theirs[0] / ours[0]:.1f}"
            )


if __name__ == "__main__":
    main()
