import os
import re
from collections import Counter
from functools import partial

import nbformat
import pytest
from nbclient import NotebookClient
from support import require

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.vetting import verdict_on
from grader.notebook.selection import Notebook

ASSIGNMENT = find_assignment("10_at_scale")
# Naming them brings in the notebook's generated log and its given functions.
SOLVED = ASSIGNMENT.namespace("log, run_on, best_speed_up")
LOG = SOLVED["log"]
COMMON_LOG_FORMAT = re.compile(
    r"[\d.]+ - - \[\d\d/\w{3}/\d{4}(?::\d\d){3} \+0000\] "
    r'"(?:GET (/\w*)\S* HTTP/1\.1|-)" (\d{3}) \S+'
)


def busiest_share(mapper, records, **keywords):
    run = mr.trace(mapper, mr.sum_values, records, partitions=4, **keywords)
    loads = [sum(map(len, task.groups.values())) for task in run.reduce_tasks]
    return max(loads) / sum(loads)


def hits_in(log):
    requests = (COMMON_LOG_FORMAT.fullmatch(line).groups() for _, line in log)
    return [page for page, status in requests if status == "200"]


def test_the_hits_agree_with_a_count_made_another_way():
    hits = mr.map_reduce(SOLVED["hits_mapper"], mr.sum_values, LOG)
    assert hits == sorted(Counter(hits_in(LOG)).items())


def test_a_partitioner_parts_hot_keys_that_collide():
    apart = partial(SOLVED["hot_partitioner"], hot=["/tickets", "/fixtures"])
    assert 0.6 < busiest_share(SOLVED["hits_mapper"], LOG) < 2 / 3
    assert busiest_share(SOLVED["hits_mapper"], LOG, partitioner=apart) < 0.3


def test_a_single_hot_key_needs_salt():
    cup_log = SOLVED["generated_log"](SOLVED["usual"] | {"/live": 250})
    alone = partial(SOLVED["hot_partitioner"], hot=["/live"])
    assert busiest_share(SOLVED["hits_mapper"], cup_log, partitioner=alone) > 0.7
    pages, salt = hits_in(cup_log), partial(SOLVED["salt_mapper"], salts=12)
    assert busiest_share(salt, enumerate(pages)) < 0.5
    subtotals = mr.map_reduce(salt, mr.sum_values, enumerate(pages))
    assert dict(mr.map_reduce(SOLVED["unsalt_mapper"], mr.sum_values, subtotals)) == Counter(pages)


def test_what_the_lesson_says_of_the_novel():
    words = re.findall("[a-z]+", " ".join(text for _, text in mr.datasets.moby_dick()).lower())
    assert round(len(words) / words.count("the")) == 15
    plain, salted = (
        mr.map_reduce(partial(SOLVED["salt_mapper"], salts=n), mr.sum_values, enumerate(words))
        for n in (1, 32)
    )
    assert SOLVED["best_speed_up"](plain, 128) < 15 < 64 < SOLVED["best_speed_up"](salted, 128)


@pytest.mark.parametrize(
    ("faults", "task", "outcomes"),
    [
        ({"crash": {"map 1"}}, 1, ["killed", "done"]),
        ({"delay": {"map 2": 60}, "backup": True}, 2, ["cancelled", "done"]),
    ],
)
def test_what_the_lesson_says_of_its_timelines(faults, task, outcomes):
    run = SOLVED["run_on"](mr.Processes(2, **faults))
    maps = [attempt for attempt in run.attempts if attempt.phase == "map"]
    reduces = [attempt for attempt in run.attempts if attempt.phase == "reduce"]
    assert [attempt.outcome for attempt in maps if attempt.task == task] == outcomes
    assert max(attempt.end for attempt in maps) <= min(attempt.start for attempt in reduces)
    assert run.output == mr.map_reduce(SOLVED["status_mapper"], mr.sum_values, LOG[:120])


def run_spark_section(folder, question, **environment):
    """Run the cells that the comparison needs. Give what they print, and a question's answer."""
    cells = ASSIGNMENT.solved_cells
    sources = [cells[number] for number in Notebook(cells, cells).cells_to_run(["agrees"])]
    sources += [question, "cluster.stop()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=300).execute(cwd=folder, env=os.environ | environment)
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.outputs)
    return printed, notebook.cells[-2].outputs[0].data["text/plain"]


def test_with_spark_the_cell_runs_on_spark_and_agrees(tmp_path):
    require(mr.Spark.available(), "needs pyspark and Java")
    question = """
from pyspark import SparkContext
tracker = SparkContext._active_spark_context.statusTracker()
jobs = [tracker.getJobInfo(number) for number in tracker.getJobIdsForGroup()]
shuffled = any(job.status == "SUCCEEDED" and len(job.stageIds) > 1 for job in jobs)
agrees, shuffled
"""
    printed, answer = run_spark_section(tmp_path, question)
    assert "The next cell runs on Spark" in printed
    assert answer == "(True, True)"


def test_without_spark_the_reader_is_told_and_the_cell_still_runs(tmp_path):
    printed, answer = run_spark_section(tmp_path, "agrees, cluster", JAVA_HOME=str(tmp_path))
    assert "not on Spark" in printed
    assert answer == "(True, Processes(2))"


def test_one_slip_costs_one_criterion():
    slips = ["query-kept", "status-anywhere", "short-line-fails", "hot-keys-together", "salt-kept"]
    slips += ["hash-partitioner", "fewest-first", "ties-unordered", "latest-first"]
    lost = [
        sum(not met for _, met in verdict_on(ASSIGNMENT, table, program.code).met)
        for table in grading_tables(ASSIGNMENT)
        for program in ASSIGNMENT.programs(table.task.id, "wrong")
        if program.name in slips
    ]
    assert lost == [1] * len(slips)
