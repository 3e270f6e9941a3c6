"""A Streaming job's map and reduce tasks. Each is a thread that tends a script's process."""

import os
import shutil
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import numpy as np

from mrlib.backends.streaming.lines import Lines
from mrlib.backends.streaming.options import Layout, Options
from mrlib.backends.streaming.scripts import Scripts
from mrlib.backends.streaming.splits import Split, blocks, find_splits
from mrlib.cores import cores
from mrlib.errors import JobError

Blocks = Iterator[bytes]  # whole lines, many at a time
# Told of each block, with its task: "read", "mapped", "sent", "sorted" or "reduced".
Watcher = Callable[[str, Hashable, bytes], None]
Parcel = tuple[Path, int, int]  # a map task's lines for one partition: a file, a start and a size


def run_job(
    inputs: list[str],
    output: Path,
    commands: dict[str, str],  # by role
    files: list[str],
    variables: dict[str, str],
    options: Options,
    watch: Watcher | None = None,
) -> Scripts:
    """Write the output folder whole or not at all, and give what the scripts reported."""
    if os.path.lexists(output):
        raise JobError(f"The output folder {output} already exists. Remove it, or name another.")
    splits = find_splits(inputs, options.maps, options.split_size)
    output.parent.mkdir(parents=True, exist_ok=True)
    # Beside the output, since the system's temporary folder may be held in memory.
    # Windows can't delete what is still open, and that error would hide a script's.
    beside = output.absolute().parent
    with TemporaryDirectory(prefix="_mrstream", dir=beside, ignore_cleanup_errors=True) as scratch:
        folder = _shipped(files, Path(scratch, "files")) if files else Path.cwd()
        scripts = Scripts(commands, folder, variables, options)
        stages = Stages(scripts, options, Path(scratch), watch)
        stages.draft.mkdir()
        stages.run(splits)
        (stages.draft / "_SUCCESS").touch()
        stages.draft.rename(output)
    return scripts


class Stages:
    def __init__(
        self, scripts: Scripts, options: Options, scratch: Path, watch: Watcher | None
    ) -> None:
        self.scripts, self.options = scripts, options
        self.scratch, self.watch, self.draft = scratch, watch, scratch / "output"
        self.combines = bool(scripts.commands.get("combiner"))

    def run(self, splits: list[Split]) -> None:
        sent = self.each(self.map_task, enumerate(splits))
        inboxes = [[p for task in sent for p in task[n]] for n in range(self.options.reducers)]
        # The largest first, or it might run on alone at the end.
        self.each(self.reduce_task, sorted(enumerate(inboxes), key=lambda task: -_size(task[1])))

    def open(self, path: Path, mode: str) -> IO[bytes]:
        return path.open(mode)

    def temporary(self) -> IO[bytes]:
        return TemporaryFile(dir=self.scratch)

    def each(self, task: Callable, inputs: Iterable[tuple[int, Any]]) -> list:
        """Run a stage's tasks on every core. The first to fail stops the others."""
        with ThreadPoolExecutor(cores()) as pool:
            futures = [pool.submit(task, number, given) for number, given in inputs]
            try:
                while True:  # with no time limit, Windows would not notice an interrupt
                    done, left = wait(futures, 0.2, FIRST_EXCEPTION)
                    results = [future.result() for future in futures if future in done]
                    if not left:
                        return results
            except BaseException:
                self.scripts.stopping.set()
                pool.shutdown(cancel_futures=True)
                raise

    def map_task(self, number: int, split: Split) -> list[list[Parcel]]:
        path = str(split.path.absolute())
        variables = {"mapreduce_map_input_file": path, "map_input_file": path}
        where = f"on {split.path.name}" + (f" from byte {split.start:,}" if split.start else "")
        records = self._seen("read", number, split.blocks())
        printed = self._through("mapper", number, where, records, variables)
        mapped = self._seen("mapped", number, printed)
        if self.options.reducers:
            return self._spill(number, where, mapped)
        self._write_part(number, mapped, self.options.map_layout)
        return []

    def _spill(self, number: int, where: str, mapped: Blocks) -> list[list[Parcel]]:
        parcels: list[list[Parcel]] = [[] for _ in range(self.options.reducers)]
        path = self.scratch / f"spill-{number}"
        with self.open(path, "wb") as spill:
            for block in mapped:
                lines = Lines(block, self.options.map_layout)
                for partition, rows in self._partitioned(lines):
                    sent, start = lines.picked(rows), spill.tell()
                    if self.combines:
                        sent = self._through("combiner", number, where, lines.joined(rows), {})
                    spill.writelines(self._seen("sent", (number, partition), sent))
                    parcels[partition].append((path, start, spill.tell() - start))
        return parcels

    def _partitioned(self, lines: Lines) -> Iterator[tuple[int, np.ndarray]]:
        rows = lines.order(self.options) if self.combines else np.arange(len(lines))
        if self.options.reducers == 1:
            yield 0, rows
            return
        partitions = lines.partitions(self.options)
        rows = rows[partitions[rows].argsort(kind="stable")]
        edges = [0, *np.bincount(partitions).cumsum()]
        for partition, (low, high) in enumerate(pairwise(edges)):
            if low < high:
                yield partition, rows[low:high]

    def reduce_task(self, number: int, parcels: list[Parcel]) -> None:
        where = f"on partition {number}"
        printed = self._through("reducer", number, where, self._sorted(number, parcels), {})
        if not _size(parcels):  # Hadoop runs it, and drops what it prints
            printed = (b"" for _ in printed)
        self._write_part(number, self._seen("reduced", number, printed), self.options.reduce_layout)

    def _sorted(self, number: int, parcels: list[Parcel]) -> Blocks:
        lines = Lines(b"".join(map(self._read, parcels)), self.options.map_layout)
        rows = lines.order(self.options)
        if self.watch:
            self.watch("sorted", number, b"".join(lines.picked(rows)))
        yield from lines.joined(rows)

    def _read(self, parcel: Parcel) -> bytes:
        path, start, size = parcel
        with self.open(path, "rb") as file:
            file.seek(start)
            return file.read(size)

    def _through(self, role: str, number: int, where: str, given: Blocks, more: dict) -> Blocks:
        """What the script in that role prints, given those lines."""
        if role not in self.scripts.arguments:
            yield from given
            return
        variables = more | {"mapreduce_task_partition": str(number)}
        with self.temporary() as source, self.temporary() as target:
            source.writelines(given)
            self.scripts.run(role, where, source, target, variables)
            yield from blocks(target)

    def _write_part(self, number: int, printed: Blocks, layout: Layout) -> None:
        with self.open(self.draft / f"part-{number:05}", "wb") as part:
            for block in printed:
                lines = Lines(block, layout)
                part.writelines(lines.joined(np.arange(len(lines))))

    def _seen(self, step: str, task: Hashable, given: Blocks) -> Blocks:
        for block in given:
            if self.watch:
                self.watch(step, task, block)
            yield block


def _size(parcels: list[Parcel]) -> int:
    return sum(size for _, _, size in parcels)


def _shipped(files: list[str], folder: Path) -> Path:
    """A folder that holds only those files, as a task's does on a cluster. `a#b` renames one."""
    folder.mkdir()
    for given in files:
        name, _, alias = (given, "", "") if Path(given).exists() else given.partition("#")
        if not Path(name).exists():
            raise JobError(f"There is no file {name} to send. Paths start from {Path.cwd()}.")
        copy = shutil.copytree if Path(name).is_dir() else shutil.copy
        copy(name, folder / Path(alias or name).name)
    return folder
