from pathlib import Path

import pytest

import mrlib as mr
from mrlib.backends.streaming import from_python

pytestmark = pytest.mark.usefixtures("word_count")
COUNTS = [("be", "2"), ("not", "1"), ("or", "1"), ("to", "2")]


def test_lines_in_and_pairs_out_leave_no_file(word_count):
    before = set(word_count.iterdir())
    run = mr.streaming("map.py", "reduce.py", lines=["to be or", "not to be\n"])
    assert run.output == COUNTS
    assert run.parts == {"part-00000": ["be\t2", "not\t1", "or\t1", "to\t2"]}
    assert set(word_count.iterdir()) == before


def test_one_jobs_folder_is_the_next_ones_input():
    mr.streaming("map.py", "reduce.py", "in", "counts", numReduceTasks=3)
    assert Path("counts/_SUCCESS").exists()
    by_count = {
        "stream.num.map.output.key.fields": 2,
        "mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator",
        "mapreduce.partition.keycomparator.options": "-k2,2nr -k1,1",
    }
    run = mr.streaming("cat", input=Path("counts"), D=by_count)
    assert [word for word, _ in run.output] == ["be", "to", "not", "or"]


@pytest.mark.parametrize("combiner", [None, "reduce.py"])
def test_its_trace_and_its_measured_cost_agree(combiner):
    with mr.measure() as jobs:
        run = mr.streaming("map.py", "reduce.py", "in", combiner=combiner, numReduceTasks=2)
    assert jobs[0][:6] == ((2, 6, 4, 4, 1, 4) if combiner else (2, 6, 6, 4, 2, 4))
    assert run.trace.cost[:6] == jobs[0][:6]
    assert run.trace.output == run.output
    for number, part in enumerate(run.parts.values()):
        assert run.trace.reduce_tasks[number].keys == [line.split()[0] for line in part]


@pytest.mark.parametrize("reducers", [0, 2])
def test_it_can_be_drawn(tmp_path, reducers):
    run = mr.streaming("map.py", "reduce.py", "in", numReduceTasks=reducers)
    run.trace.save(tmp_path / "player.html")
    assert (
        (tmp_path / "player.html").read_text(encoding="utf-8").lower().startswith("<!doctype html")
    )
    assert "6 pairs" in repr(run.trace.plot_shuffle())


def test_a_large_run_is_not_kept_for_drawing(monkeypatch):
    monkeypatch.setattr(from_python, "DRAWN_LINES", 5)
    run = mr.streaming("map.py", "reduce.py", "in")
    assert run.output == COUNTS
    with pytest.raises(mr.JobError, match="can't be drawn"):
        _ = run.trace


def test_counters_are_kept_and_error_output_is_shown(capsys):
    Path("map.py").write_text("import sys; sys.stderr.write('hm\\nreporter:counter:a,b,2\\n')")
    assert mr.streaming("map.py", input="in").counters == {"a,b": 2}
    assert capsys.readouterr().out == "The mapper map.py, on a.txt, said:\nhm\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mapper": print, "input": "in"}, "runs scripts"),
        ({"mapper": "map.py"}, "either"),
        ({"mapper": "map.py", "lines": [(1, "to be")]}, "is a string"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(mr.JobError, match=message):
        mr.streaming(**arguments)


def test_a_scripts_traceback_is_plain_text_though_jupyter_forces_colour(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    Path("broken.py").write_text("1 / 0\n")
    with pytest.raises(mr.JobError, match="ZeroDivisionError: division by zero") as failure:
        mr.streaming("broken.py", lines=["a"])
    assert "\x1b" not in str(failure.value)
