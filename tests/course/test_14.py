"""What lesson 14 says of its own runs."""

import re
from collections import Counter

import pytest

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import working_folder
from grader.authoring.vetting import verdict_on
from mrlib.tutor.running import SCRIPT_SECONDS
from mrlib.tutor.table import stored_tables

LESSON = find_assignment("14_hadoop")


@pytest.fixture
def scripts():
    with working_folder(LESSON, stored_tables()[LESSON.name][0].task):
        yield


def test_the_hasty_reducer_loses_one_group_in_each_partition(scripts):
    motto = ["sail the seven seas", "to an island"]
    for reducers in (1, 2):
        run = mr.streaming(
            "initial_map.py", "hasty_reduce.py", lines=motto, numReduceTasks=reducers
        )
        assert len(run.output) == 4 - reducers


def test_partitioning_by_both_fields_parts_a_city():
    readings = ["Oslo\t9", "Lima\t22", "Oslo\t14", "Pune\t31", "Oslo\t-3", "Lima\t18", "Pune\t8"]
    both = {"stream.num.map.output.key.fields": 2, "mapred.text.key.partitioner.options": "-k1,2"}
    run = mr.streaming(
        "cat", lines=readings, numReduceTasks=2, partitioner="KeyFieldBasedPartitioner", D=both
    )
    first, second = ({line.split()[0] for line in part} for part in run.parts.values())
    assert first & second


def test_the_scripts_count_the_novel_as_python_does(scripts):
    text = " ".join(re.findall("[A-Za-z]+", mr.datasets.moby_dick()[0][1]))
    run = mr.streaming("map.py", "reduce.py", lines=[text], combiner="reduce.py", numReduceTasks=4)
    assert {word: int(count) for word, count in run.output} == Counter(text.lower().split())


@pytest.mark.parametrize("hang", ["while True: pass", "import time; time.sleep(600)"])
@pytest.mark.parametrize(
    ("exercise", "script"), [("map_script", "map.py"), ("vocabulary_sizes", "vocabulary_map.py")]
)
def test_a_script_that_hangs_meets_one_limit_whoever_starts_its_job(exercise, script, hang):
    [table] = [each for each in stored_tables()[LESSON.name] if each.task.id == exercise]
    verdict = verdict_on(LESSON, table, f"%%writefile {script}\n{hang}")
    assert (verdict.mistake, verdict.points) == ("endless", 0)
    assert f"nothing for {SCRIPT_SECONDS} s" in verdict.message
    assert "lift" not in verdict.message


def test_a_script_that_is_slow_to_load_is_not_stopped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mrlib.backends.streaming.scripts.PATIENCE", 600)
    (tmp_path / "slow.py").write_text(
        "import time\nwhile time.process_time() < 1: open(__file__).read()\nprint('loaded')"
    )
    assert mr.streaming("slow.py", lines=["a"], timeout=0.4).parts["part-00000"][0][:6] == "loaded"
