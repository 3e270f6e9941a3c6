"""`mr.streaming`: a Streaming job from a notebook, with its result at hand and drawn."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from mrlib import measuring
from mrlib.backends.streaming import rehearsal
from mrlib.backends.streaming.lines import Lines
from mrlib.backends.streaming.options import TIMEOUT, Options, read_options
from mrlib.backends.streaming.stages import Watcher, run_job
from mrlib.errors import JobError, brief
from mrlib.tracing import MapTask, ReduceTask
from mrlib.unfinished import require_written

if TYPE_CHECKING:
    from mrlib.viz import DrawnTrace

DRAWN_LINES = 100_000  # a run is kept for drawing up to this many lines at any step
FilePath = str | PathLike[str]


class Rehearsed(NamedTuple):
    """A job, as `rehearsal` is given it."""

    text: bytes | None  # None if the job needs files
    commands: dict[str, str]
    variables: dict[str, str]
    options: Options
    watch: Watcher


def streaming(
    mapper: FilePath,
    reducer: FilePath | None = None,
    input: FilePath | Sequence[FilePath] = (),
    output: FilePath | None = None,
    *,
    lines: Iterable[str] | None = None,
    combiner: FilePath | None = None,
    numReduceTasks: int | None = None,
    partitioner: str = "",
    files: FilePath | Sequence[FilePath] = (),
    cmdenv: Mapping[str, object] | None = None,
    D: Mapping[str, object] | None = None,
    timeout: float | None = None,
) -> "StreamingRun":
    """Run scripts as `mrstream` does. The arguments have the names of Hadoop's flags.

    `lines` can stand in for `input`. With no `output`, no folder is left behind. A script that
    reads and prints nothing for `timeout` seconds, 60 unless given, is stopped.
    """
    scripts = {"mapper": mapper, "reducer": reducer, "combiner": combiner}
    commands = {role: _command(script) for role, script in scripts.items() if script is not None}
    if mapper is None or bool(input) == (lines is not None) or isinstance(lines, str):
        raise JobError('Give a mapper, and either `input="a path"` or `lines=["a line", ...]`.')
    limit = {} if timeout is None else {TIMEOUT: round(timeout * 1000)}
    options = read_options({**(D or {}), **limit}, reducer, numReduceTasks, partitioner)
    variables = {name: str(value) for name, value in (cmdenv or {}).items()}
    run = StreamingRun(options, commands)
    text = None if lines is None else b"".join(map(_as_line, lines))
    if rehearse := rehearsal.get():
        given = None if output or files else text
        said, parts = rehearse(Rehearsed(given, commands, variables, options, run._watch))
        run.parts = {name: _text_lines(part) for name, part in parts.items()}
    else:
        with TemporaryDirectory() as scratch:
            if text is not None:
                input = Path(scratch, "lines.txt")
                input.write_bytes(text)
            folder = Path(output or Path(scratch, "output"))
            inputs, sent = _listed(input), _listed(files)
            said = run_job(inputs, folder, commands, sent, variables, options, run._watch)
            run._parts = {path.name: path.absolute() for path in sorted(folder.glob("part-*"))}
            if not output:
                _ = run.parts  # while they are still there
    run.counters = dict(sorted(said.counters.items()))
    for line in said.error_output():
        print(line)
    if measuring.is_on():
        measuring.note(run._cost())
    return run


class StreamingRun:
    """A finished job: its `output`, `parts` and `counters`. A notebook plays its `trace`."""

    def __init__(self, options: Options, commands: dict[str, str]) -> None:
        self.counters: dict[str, int] = {}
        self._options, self._has_combiner = options, "combiner" in commands
        self._name = ", ".join(commands[role] for role in commands if role != "combiner")
        self._parts: dict[str, Path] = {}
        self._seen: dict[tuple[str, Any], list[bytes]] | None = defaultdict(list)
        self._sizes: Counter[str] = Counter()
        self._largest: dict[Hashable, tuple[str, int]] = {}  # each partition's largest group
        self._lock = Lock()

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        """The lines of each part file, by its name."""
        return {name: _text_lines(path.read_bytes()) for name, path in self._parts.items()}

    @property
    def output(self) -> list[tuple[str, str]]:
        """Each line as `(key, value)`, parted at its first tab, one part file after another."""
        mark = chr(self._options.reduce_layout.joiner)
        return [line.partition(mark)[::2] for part in self.parts.values() for line in part]

    @cached_property
    def trace(self) -> "DrawnTrace":
        """The run, to be drawn. A script reads on its own, so its lines belong to its task."""
        from mrlib.viz import DrawnTrace

        if (seen := self._seen) is None:
            raise JobError(f"A run of over {DRAWN_LINES:,} lines can't be drawn. Try fewer.")
        options, map_tasks, reduce_tasks = self._options, [], []

        def pairs(step: str, task: Hashable) -> list[tuple[str, str]]:
            layout = options.reduce_layout if step == "reduced" else options.map_layout
            return Lines(b"".join(seen[step, task]), layout).pairs()

        for number in sorted({task for step, task in seen if step in ("read", "mapped")}):
            records: list = [(line,) for line in _text_lines(b"".join(seen["read", number]))]
            mapped = MapTask(records, pairs("mapped", number), [0] * len(records))
            for partition in range(options.reducers):
                sent = pairs("sent", (number, partition))
                mapped.partition_of |= {key: partition for key, _ in sent}
                mapped.sent += sent
            if options.reducers and not self._has_combiner:
                mapped.sent = mapped.pairs
            map_tasks.append(mapped)
        for number in range(options.reducers):
            groups: dict[str, list[str]] = {}
            for key, value in pairs("sorted", number):
                groups.setdefault(key, []).append(value)
            outputs = pairs("reduced", number)
            reduce_tasks.append(ReduceTask(groups, list(groups), outputs, [0] * len(groups)))
        made = [task.outputs for task in reduce_tasks] or [task.pairs for task in map_tasks]
        return DrawnTrace(
            map_tasks,
            reduce_tasks,
            options.reducers,
            self._has_combiner,
            output=[pair for outputs in made for pair in outputs],
            attempts=[],
            failure=None,
            map_only=not options.reducers,
            counters=self.counters,
            name=self._name,
            output_tasks=[task for task, outputs in enumerate(made) for _ in outputs],
            is_streaming=True,
        )

    def __repr__(self) -> str:
        cost, parts = self._cost(), len(self._parts)
        sizes = f"records: {cost.records:,}, pairs: {cost.pairs:,}, outputs: {cost.outputs:,}"
        return f"<Streaming run of {sizes}, part files: {parts:,}>"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if self._seen is None:
            print(self)
        else:
            display(self.trace)

    def _watch(self, step: str, task: Hashable, block: bytes) -> None:
        with self._lock:
            self._sizes[step] += block.count(b"\n")
            if self._sizes[step] > DRAWN_LINES or len(block) > 100 * DRAWN_LINES:
                self._seen = None
            if self._seen is not None:
                self._seen[step, task].append(block)
            if step == "sorted" and block and measuring.is_on():
                groups = Counter(key for key, _ in Lines(block, self._options.map_layout).pairs())
                self._sizes["keys"] += len(groups)
                [self._largest[task]] = groups.most_common(1)

    def _cost(self) -> measuring.Cost:
        sizes, groups = self._sizes, sorted(self._largest.values())
        key, largest = max(groups, key=lambda group: group[1], default=("", 0))
        outputs = sizes["reduced" if self._options.reducers else "mapped"]
        counts = sizes["read"], sizes["mapped"], sizes["sent"], sizes["keys"], largest, outputs
        shown = brief(key) if groups else ""
        return measuring.Cost(*counts, self.counters, self._has_combiner, self._name, shown)


def _command(script: Any) -> str:
    if not isinstance(script, (str, PathLike)):
        raise JobError(
            f'`mr.streaming` runs scripts, such as "map.py", and this is {brief(script)}.\n'
            "To run functions, call `mr.map_reduce`."
        )
    if fspath(script).endswith(".py") and Path(script).is_file():
        require_written(fspath(script))
    return fspath(script)


def _listed(paths: FilePath | Sequence[FilePath]) -> list[str]:
    return [fspath(path) for path in ([paths] if isinstance(paths, (str, PathLike)) else paths)]


def _as_line(line: Any) -> bytes:
    if not isinstance(line, str):
        raise JobError(f"A script reads text, so each of `lines` is a string, not {brief(line)}.")
    return line.removesuffix("\n").encode() + b"\n"


def _text_lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").split("\n")[:-1]
