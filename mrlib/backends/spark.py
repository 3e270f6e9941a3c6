"""Run a job on Spark: the engine's tasks on its executors, with its shuffle between them."""

import gc
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any
from uuid import uuid4

from mrlib import engine, sums
from mrlib.backends import spark_stages as stages
from mrlib.backends import spark_start, tasks
from mrlib.backends.shipping import pack, unpack
from mrlib.backends.spark_stages import Note, Step
from mrlib.errors import JobError, brief
from mrlib.job import Attempt, Function, Job, make_job
from mrlib.keys import stable_partitioner
from mrlib.progress_bar import Bar, progress
from mrlib.records import as_records
from mrlib.watcher import Watcher, running

SPLIT_BYTES = 16_000_000  # more than for processes, since each wave costs a Spark job


class Spark:
    """A back end on a master URL, such as "local[2]", or on a SparkSession of your own.

    With neither, it uses the Spark that is running in this process, or else every core.
    Spark starts on first use and stays up. Records may be an RDD or a Spark DataFrame.
    """

    def __init__(self, master: Any = None) -> None:
        if missing := spark_start.what_is_missing():
            raise JobError(missing)
        from pyspark import SparkContext

        self.master = getattr(master, "sparkContext", master)
        if not isinstance(self.master, (str, SparkContext, type(None))):
            raise JobError(
                f"{brief(master)} is neither a master URL nor a SparkSession that has RDDs.\n"
                'For two cores of this computer, write `mr.Spark("local[2]")`.'
            )

    def __repr__(self) -> str:
        return f"Spark({getattr(self.master, 'master', self.master)!r})"

    @staticmethod
    def available() -> bool:
        """Whether Spark can run here. If not, it prints why. This does not start Spark."""
        if missing := spark_start.what_is_missing():
            print(missing)
        return not missing

    @property
    def context(self) -> Any:
        """The SparkContext, to make RDDs with."""
        by_name = self.master is None or isinstance(self.master, str)
        context = spark_start.context_for(self.master) if by_name else self.master
        spark_start.equip(context)
        return context

    def stop(self) -> None:
        """End the Spark that is running in this process."""
        if context := spark_start.running_context():
            context.stop()

    def run(self, job: Job, records: Any, watcher: Watcher) -> list[Any]:
        job, stage = self._run_tasks(job, records, watcher)
        results = _collect(stage, watcher)
        if job.reducer is None:
            return [pair for pairs in results for pair in unpack(pairs)]
        return self._merge(job, results, watcher)

    def to_rdd(
        self, mapper: Function, reducer: Function | None, records: Any, **keywords: Any
    ) -> Any:
        """Run a job as `map_reduce` does, and leave its outputs on the cluster, in key order."""
        from pyspark import StorageLevel

        job, watcher = make_job(mapper, reducer, **keywords), Watcher(traced=False)
        with running(job, watcher):
            job, stage = self._run_tasks(job, records, watcher)
            stage.persist(StorageLevel.MEMORY_AND_DISK)
            if job.reducer is None:
                _collect(stage.mapValues(bool), watcher)
                return stage.values().flatMap(unpack)
            try:
                ranges = self._in_ranges(job, stage, watcher)
                _collect(ranges.persist(StorageLevel.MEMORY_AND_DISK).mapValues(bool))
            finally:
                stage.unpersist()
        return ranges.values().flatMap(unpack)

    def _run_tasks(self, job: Job, records: Any, watcher: Watcher) -> tuple[Job, Any]:
        """The job as planned, and an RDD of its last tasks' notes and results."""
        from pyspark import RDD, sql

        cores = self.context.defaultParallelism
        if isinstance(records, (RDD, sql.DataFrame)) and not watcher.traced:
            rdd = _resplit(records if isinstance(records, RDD) else records.rdd, job.splits)
            waves: Iterable[Any] = [rdd]
            cores = max(cores, rdd.getNumPartitions())
            job = watcher.plan(job, rdd, cores)
        else:
            records = as_records(records)  # a long list, sent at once, would fill the JVM's heap
            job = watcher.plan(job, records, cores)
            splits = tasks.waves(iter(records), job.splits or cores, cores, SPLIT_BYTES)
            waves = map(self._as_rdd, progress(splits, "waves"))
        partitions = int(job.partitions or cores)
        job = job._replace(partitions=partitions)
        if job.reducer is None:
            return job, _map(waves, stages.alone, _step("map", engine.map_only_task, job, watcher))
        map_task = sums.map_task if sums.only_sums(job) and not watcher.is_on else engine.map_task
        before = _step("map", map_task, job, watcher)
        after = _step("reduce", engine.reduce_task, job, watcher)
        return job, _shuffle(waves, before, partitions, after)

    def _merge(self, job: Job, parts: list[bytes], watcher: Watcher) -> list[Any]:
        if job.sort_key is None:  # nothing of the user's is left to run
            [outputs] = watcher.run_tasks(engine.run_here, "merge", tasks.merge_task, job, [parts])
            return outputs
        merge = _step("merge", engine.merge_phase, job, watcher)
        [packed] = _collect(_map([self._as_rdd([parts])], stages.alone, merge), watcher)
        return unpack(packed)

    def _in_ranges(self, job: Job, reduced: Any, watcher: Watcher) -> Any:
        """The reduce tasks' outputs, merged into ranges of keys that a sample marks out."""
        samples = _collect(reduced.mapValues(stages.sample), watcher)
        packed, count = tasks.pack_job(job), reduced.getNumPartitions()

        def shuffled(before: Function, partitions: int, after: Function) -> Any:
            steps = Step("merge", before, packed), Step("merge", after, packed)
            return _shuffle([reduced.values()], steps[0], partitions, steps[1])

        if job.group_key and job.partitioner is not stable_partitioner:
            _collect(shuffled(partial(stages.deal_groups, count), count, stages.refuse_twins))
        keys = self._merge(job, samples, watcher)
        step = len(keys) // count + 1
        pivots = keys[step::step]
        cut = partial(stages.cut, pack(pivots, "The keys", outward=True))
        return shuffled(cut, len(pivots) + 1, stages.merge)

    def _as_rdd(self, splits: Iterable[Iterable[Any]]) -> Any:
        splits = list(splits)
        return self.context.parallelize(splits, len(splits)).flatMap(iter)


def _step(phase: str, task: Function, job: Job, watcher: Watcher) -> Step:
    remote = watcher.reporting(phase, partial(tasks.remote, task))
    return Step(phase, remote, tasks.pack_job(job), watcher.is_on)


def _map(waves: Iterable[Any], stage: Function, step: Step) -> Any:
    mapped: list[Any] = []
    for number, wave in enumerate(waves):
        if mapped:
            mapped[-1] = _without_its_records(mapped[-1])
        mapped.append(wave.mapPartitionsWithIndex(partial(stage, step, number)))
    return mapped[0].context.union(mapped) if len(mapped) > 1 else mapped[0]


def _shuffle(waves: Iterable[Any], before: Step, partitions: int, after: Step) -> Any:
    parcels = _map(waves, partial(stages.send, partitions), before)
    return parcels.partitionBy(partitions, int).mapPartitions(partial(stages.receive, after))


def _without_its_records(mapped: Any) -> Any:
    """Map a wave of a stream now, and let the driver forget it."""
    mapped.cache().localCheckpoint()  # without `cache`, the next line would bypass it
    _evaluate(mapped.filter(lambda _: False))
    gc.collect()  # pyspark's objects form cycles, which hold on to earlier waves in the JVM
    return mapped.context.union([mapped])


def _resplit(records: Any, splits: int | None) -> Any:
    """Cut an RDD into that many consecutive runs."""
    if splits in (None, records.getNumPartitions()):
        return records
    sizes = _evaluate(records.mapPartitions(lambda part: [sum(1 for _ in part)]))
    *starts, count = accumulate(sizes, initial=0)
    runs = int(splits or 1)
    numbered = records.mapPartitionsWithIndex(lambda number, part: enumerate(part, starts[number]))
    return numbered.repartitionAndSortWithinPartitions(runs, lambda i: i * runs // count).values()


def _collect(stage: Any, watcher: Watcher | None = None) -> list[Any]:
    """The stage's results, once its notes have been replayed."""
    collected = _evaluate(stage)
    notes = [note for its_notes, _ in collected for note in its_notes]
    if watcher and watcher.traced:
        watcher.attempts += _attempts(stage.context, notes)
    for phase, its_notes in groupby(notes, lambda note: note.phase):
        replies = map(_replayed, its_notes)
        list(watcher.results(phase, replies) if watcher and watcher.is_on else replies)
    return [result for _, result in collected]


def _replayed(note: Note) -> tuple[None, Any]:
    print(note.printed, end="")
    if note.error:
        raise unpack(note.error)
    return None, note.report and unpack(note.report)


def _attempts(context: Any, notes: list[Note]) -> Iterator[Attempt]:
    names: dict[Any, str] = {}
    for phase, its_notes in groupby(notes, lambda note: note.phase):
        done = list(its_notes)
        tries = [(each.start, each.end, n, each.process, "done") for n, each in enumerate(done)]
        for stage in {note.stage for note in done if note.retries}:
            tries += _lost_tries(context, stage)
        for start, end, number, process, outcome in sorted(tries, key=itemgetter(0)):
            name = names.setdefault(process, f"worker {len(names) + 1}")
            yield Attempt(phase, number, name, start, end, outcome)


def _lost_tries(context: Any, stage: int) -> Iterator[tuple]:
    """Only Spark's own records tell of the attempts whose process died."""
    scala = context._jsc.sc()
    scala.listenerBus().waitUntilEmpty()
    listed = scala.statusStore().taskList(stage, 0, 100_000)
    for task in map(listed.apply, range(listed.size())):
        if task.status() == "FAILED":
            start = task.launchTime().getTime() / 1000
            yield start, start + task.duration().get() / 1000, task.index(), task.taskId(), "killed"


def _evaluate(rdd: Any) -> list[Any]:
    """`collect`, on another thread: an interrupt in mid-call would leave Spark's job running."""
    from py4j.protocol import Py4JJavaError

    context, tag = rdd.context, f"mrlib-{uuid4()}"
    scala = context._jsc.sc()
    settings = scala.getLocalProperties().clone()

    def collect() -> list[Any]:
        scala.setLocalProperties(settings)  # the caller's job group and scheduler pool
        context.addJobTag(tag)
        return rdd.collect()

    with ThreadPoolExecutor(2) as threads:
        future = threads.submit(collect)
        try:
            # An interrupt during any call to Java makes py4j send `collect` again, without its tag.
            threads.submit(_show_progress, context, future)
            while not future.done():
                wait([future], 0.5)
            return future.result()
        except Py4JJavaError as error:
            said = re.split(r"\n\s*at ", str(error.java_exception.getMessage()))[0].strip()
            reason = "\n".join(dict.fromkeys([said.partition("\n")[0], said.rpartition("\n")[2]]))
            raise JobError(f"Spark gave the job up.\n{reason}") from error
        finally:
            while not future.done():
                context.cancelJobsWithTag(tag)
                wait([future], 0.5)


def _show_progress(context: Any, future: Future) -> None:
    done: dict[int, int] = {}
    with closing(Bar("tasks")) as bar:
        while not wait([future], 0.5).done:
            tracker = context.statusTracker()
            for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
                done[stage.stageId] = stage.numCompletedTasks
            bar.advance(sum(done.values()) - bar.done)
