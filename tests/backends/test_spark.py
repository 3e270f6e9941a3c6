import _thread
import os
import subprocess
import sys
import threading
import time
import venv
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from model import jobs, modelled
from support import require

import mrlib as mr

NUMBERS = [(number,) for number in range(50)]


def by_last_digit(number):
    yield number % 10, number


def listing(key, values):
    yield key, values


@pytest.mark.parametrize("splits", [None, 5])
def test_records_may_be_an_rdd(spark, splits):
    def mapper(number):
        from pyspark import TaskContext

        yield number % 2, (number, TaskContext.get().partitionId())

    rdd = spark.context.parallelize(NUMBERS, 2)
    outputs = mr.map_reduce(mapper, listing, rdd, splits=splits, backend=spark)
    each = 50 // (splits or 2)
    assert outputs == [(key, [(n, n // each) for n in range(key, 50, 2)]) for key in (0, 1)]


def test_a_session_and_its_dataframe(spark):
    from pyspark.sql import SparkSession

    session = SparkSession(spark.context)
    outputs = mr.map_reduce(by_last_digit, listing, session.range(50), backend=mr.Spark(session))
    assert outputs == mr.map_reduce(by_last_digit, listing, NUMBERS)


def test_outputs_left_on_the_cluster_match_the_model(spark):
    @settings(max_examples=5)
    @given(jobs())
    def holds(job):
        assert spark.to_rdd(**job).collect() == modelled(job)

    holds()


def test_outputs_stay_spread_out_in_order_and_feed_the_next_job(spark):
    def copies(key, values):
        return [(key,)] * (key % 3)

    job = lambda number: (number, 1), copies, [(number,) for number in range(900)]
    keywords = {"sort_key": lambda key: -key, "partitions": 3}
    rdd = spark.to_rdd(*job, **keywords)
    pieces, expected = rdd.glom().collect(), mr.map_reduce(*job, **keywords)
    assert [output for piece in pieces for output in piece] == expected
    assert [200 < len(piece) < 400 for piece in pieces] == [True] * 3
    again = mr.map_reduce(by_last_digit, listing, rdd, backend=spark)
    assert again == mr.map_reduce(by_last_digit, listing, expected)


def test_to_rdd_raises_a_job_s_mistake_at_once(spark):
    with pytest.raises(mr.JobError, match=r"reducer .* failed on the key 3"):
        spark.to_rdd(by_last_digit, lambda key, _: [1 / (key < 3)], NUMBERS)


def test_to_rdd_refuses_a_partitioner_that_parts_a_group(spark):
    job = lambda number: ((number % 7, number), number), listing, NUMBERS
    with pytest.raises(mr.JobError) as caught:
        spark.to_rdd(*job, group_key=lambda key: key[0], partitioner=lambda key, _: key[1] % 2)
    assert caught.value.mistake == "parted-group"


def test_a_killed_worker_s_task_is_run_again(spark, tmp_path):
    def mapper(number):
        if number == 30 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        yield number % 10, number

    run = mr.trace(mapper, listing, NUMBERS, backend=spark)
    assert run.output == mr.map_reduce(by_last_digit, listing, NUMBERS)
    tries = [attempt for attempt in run.attempts if attempt[:2] == ("map", 1)]
    assert [attempt.outcome for attempt in tries] == ["killed", "done"]
    assert tries[0].start <= tries[0].end <= tries[1].end


def test_a_task_that_keeps_killing_workers_ends_the_job(spark):
    with pytest.raises(mr.JobError, match="failed 4 times"):
        mr.map_reduce(lambda _: os._exit(1), listing, NUMBERS, splits=1, backend=spark)


def test_an_interrupt_frees_the_executors(spark, tmp_path):
    def stuck(number):
        (tmp_path / str(number)).touch()
        time.sleep(600)

    def interrupt():
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mr.map_reduce(stuck, listing, NUMBERS, backend=spark)
    assert len(mr.map_reduce(by_last_digit, listing, NUMBERS, backend=spark)) == 10


def test_a_local_spark_listens_only_on_loopback_and_has_no_ui(spark):
    assert spark.context.uiWebUrl is None
    family = psutil.Process().children(recursive=True)
    sockets = [
        each for process in family if process.name() == "java" for each in process.net_connections()
    ]
    addresses = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_a_second_master_is_refused(spark):
    assert spark.context is mr.Spark().context
    with pytest.raises(mr.JobError, match="already running"):
        mr.map_reduce(by_last_digit, listing, NUMBERS, backend=mr.Spark("local[3]"))


@pytest.mark.parametrize(
    ("removal", "named"),
    [
        ("sys.modules['pyspark'] = None", "pip install"),
        ("os.environ['JAVA_HOME'] = '.'", "Java 17"),
    ],
)
def test_one_line_says_what_to_install(script, removal, named):
    done = script(f"""
        import os, sys
        {removal}
        print(mr.Spark.available())
        try:
            mr.Spark("local[2]")
        except mr.JobError as error:
            print(error)
        """)
    why, available, message = done.stdout.splitlines()
    assert why == message
    assert available == "False"
    assert named in message


def test_separate_executors_need_no_mrlib_and_say_nothing(script, tmp_path):
    require(mr.Spark.available(), "needs pyspark and Java 17")
    import pyspark

    venv.create(tmp_path / "bare", symlinks=True)
    python = tmp_path / "bare" / Path(sys.executable).parent.name / "python"
    for package in ("mrlib", "cloudpickle"):
        attempt = subprocess.run([python, "-I", "-c", f"import {package}"], capture_output=True)
        assert b"ModuleNotFoundError" in attempt.stderr
    home = tmp_path / "spark"  # executors write their logs under SPARK_HOME
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__path__[0], name))
    (home / "RELEASE").touch()
    (tmp_path / "words.py").write_text("def split(line): return line.split()", encoding="utf-8")
    source = """
        import os, psutil, sys, time, words
        def mapper(number, line):
            assert "bare" in sys.prefix and ".zip" in mr.__file__
            yield "executors", os.getcwd()
            for word in words.split(line):
                yield word, number
        def reducer(key, values):
            yield key, len(set(values)) if key == "executors" else values
        spark = mr.Spark("local-cluster[2,1,512]")
        while len(spark.context._jsc.sc().statusTracker().getExecutorInfos()) < 3:
            time.sleep(0.1)
        lines = [(1, "to be"), (2, "not to")]
        print(mr.map_reduce(mapper, reducer, lines, backend=spark))
        family = psutil.Process().children(recursive=True)
        heard = [s.laddr.ip for p in family for s in p.net_connections() if s.status == "LISTEN"]
        assert heard and all(address.endswith(("127.0.0.1", "::1")) for address in heard)
        spark.stop()
        """
    setting = {"PYSPARK_PYTHON": str(python), "SPARK_HOME": str(home), "PYTHONPATH": ""}
    conf = {"PYSPARK_SUBMIT_ARGS": "--conf spark.executor.memory=512m pyspark-shell"}
    done = script(source, env=os.environ | setting | conf)
    assert done.stdout == "[('be', [1]), ('executors', 2), ('not', [2]), ('to', [1, 2])]\n"
    assert done.stderr == ""


def test_to_rdd_takes_classes_groups_and_map_only_jobs_and_is_measured(spark):
    class Numbering:
        seen = 0

        def reduce(self, key, values):
            self.seen += 1
            mr.count("groups")
            yield key, self.seen, values

        def close(self):
            yield "seen", self.seen

    job = lambda number: ((number % 7, -number), number), Numbering, NUMBERS
    keywords = {"group_key": lambda key: key[0], "partitions": 3}
    with mr.measure() as measured:
        assert spark.to_rdd(*job, **keywords).collect() == mr.map_reduce(*job, **keywords)
        assert spark.to_rdd(job[0], None, NUMBERS).collect() == mr.map_reduce(job[0], None, NUMBERS)
    assert measured[::2] == measured[1::2]
    assert measured[0].counters == {"groups": 7}
