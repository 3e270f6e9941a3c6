import gzip
import shlex
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mrlib.backends.streaming import lines, scripts, splits
from mrlib.backends.streaming.command import main

pytestmark = pytest.mark.usefixtures("word_count")
COUNTS = b"be\t2\nnot\t1\nor\t1\nto\t2\n"


def mrstream(flags="", mapper="map.py", reducer="reduce.py"):
    reducing = ["-reducer", reducer] if reducer else []
    main(["-input", "in", "-output", "out", "-mapper", mapper, *reducing, *shlex.split(flags)])
    return {path.name: path.read_bytes() for path in sorted(Path("out").iterdir())}


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        for _ in range(400):  # a signal takes a moment to arrive
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.05)
        else:
            return False
    return True


def test_word_count():
    assert mrstream() == {"_SUCCESS": b"", "part-00000": COUNTS}


@pytest.mark.parametrize(
    "flags",
    ["-numReduceTasks 5", "-D mapred.reduce.tasks=5 -D mapred.map.tasks=3 -combiner reduce.py"],
)
def test_every_reducer_writes_a_part(flags):
    parts = mrstream(flags, mapper="python3 map.py")
    assert list(parts) == ["_SUCCESS", *(f"part-0000{n}" for n in range(5))]
    assert sorted(b"".join(parts.values()).splitlines()) == COUNTS.splitlines()


def test_a_combiner_gets_sorted_lines_and_its_own_go_on():
    assert mrstream("-combiner reduce.py", reducer=None)["part-00000"] == COUNTS


@pytest.mark.parametrize("flags", ["-numReduceTasks 0", "-reducer NONE"])
def test_a_map_only_job_writes_a_part_for_each_split_unsorted(flags):
    Path("in/b.txt").write_text("z a")
    parts = mrstream(flags)
    assert parts["part-00000"].startswith(b"to\t1\nbe\t1\n")
    assert parts["part-00001"] == b"z\t1\na\t1\n"


def test_inputs_as_people_save_them():
    Path("in/a.txt").write_bytes("\ufeffto be\r\nor\rnot".encode())
    Path("in/b.gz").write_bytes(gzip.compress(b"to be\n"))
    for skipped in ("in/_SUCCESS", "in/.DS_Store"):
        Path(skipped).write_text("no")
    assert mrstream()["part-00000"] == COUNTS


@pytest.mark.parametrize("name", ["b.gz", "b.bz2"])
def test_a_damaged_input_is_named(name):
    Path("in", name).write_text("not packed at all")
    with pytest.raises(SystemExit, match=f"{name} can't be read: it is damaged"):
        mrstream()


def test_utf_16_is_refused_since_its_lines_would_be_cut_in_mid_letter():
    Path("in/a.txt").write_text("to be\nor not\n", encoding="utf-16")
    with pytest.raises(SystemExit, match=r"a\.txt is in UTF-16"):
        mrstream()


def test_scripts_get_their_files_and_variables():
    Path("stop.txt").write_text("to")
    Path("other.txt").touch()
    Path("map.py").write_text(
        "import os\n"
        "print(open('words').read(), os.path.exists('other.txt'), os.environ['WHO'],"
        " os.environ['my_limit'], os.path.basename(os.environ['mapreduce_map_input_file']))"
    )
    parts = mrstream("-files 'map.py,stop.txt#words' -cmdenv WHO=Zoë -D my.limit=3", reducer=None)
    assert parts["part-00000"].decode() == "to False Zoë 3 a.txt\t\n"


def test_counters_and_error_output_are_shown(capsys):
    Path("in/b.txt").write_text("x")
    Path("map.py").write_text(
        "import sys; sys.stderr.write('hm\\nreporter:counter:bad,lines,2\\n')"
    )
    mrstream()
    said = capsys.readouterr().err
    assert "bad,lines: 4" in said
    assert "on b.txt, said:\nhm\n" in said


def test_what_a_reducer_prints_for_no_input_is_dropped():
    Path("map.py").write_text("")
    Path("reduce.py").write_text("print(None, 0)")
    assert mrstream()["part-00000"] == b""


@pytest.mark.parametrize(
    ("script", "source", "message"),
    [
        ("map.py", "print('a'); 1 / 0", "(?s)mapper map.py, on a.txt, failed.*ZeroDivisionError"),
        ("reduce.py", "print('a'); exit(3)", "reducer reduce.py, on partition 0, .* status 3"),
        ("map.py", "while True: print('a' * 999)", "mapper map.py, .* printed over"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(word_count, monkeypatch, script, source, message):
    monkeypatch.setattr(scripts, "SLACK", 2**20)
    Path(script).write_text(source)
    before = set(word_count.iterdir())
    with pytest.raises(SystemExit, match=message):
        mrstream()
    assert set(word_count.iterdir()) == before


def test_a_script_that_hangs_is_stopped_with_its_children():
    Path("map.py").write_text(
        "import subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])\n"
        "print('waiting for', child.pid, file=sys.stderr)\n"
        "while True: pass"
    )
    with pytest.raises(SystemExit, match=r"(?s)map\.py.* nothing for 0.5 s.*waiting for") as stop:
        mrstream("-D mapreduce.task.timeout=500")
    assert has_ended(int(str(stop.value).split()[-1]))
    assert not Path("out").exists()


def test_a_script_that_only_waits_is_stopped_too(monkeypatch):
    monkeypatch.setattr(scripts, "PATIENCE", 0.5)
    Path("map.py").write_text("import time; time.sleep(99)")
    with pytest.raises(SystemExit, match="read and printed nothing"):
        mrstream("-D mapreduce.task.timeout=400")


def test_an_output_folder_that_exists_is_refused():
    Path("out").mkdir()
    with pytest.raises(SystemExit, match="out already exists"):
        mrstream()
    assert not any(Path("out").iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-input gone", "no input gone"),
        ("-mapper mop.py", "no script mop.py"),
        ("-mapper no-such-program", "could not start"),
        ("-mapper gone.R", "could not start"),
        ("-reducer aggregate", "aggregate names Hadoop's built-in Java reducer, which can't run"),
        ("-mapper org.apache.hadoop.mapred.lib.IdentityMapper", "a Java class, which can't run"),
        ("-combiner wc.WordCount$Sum", "a Java class, which can't run"),
        ("-files gone", "no file gone"),
        ("-numReduceTasks two", "whole number"),
        ("-partitioner com.example.Mine", "can't run here"),
        (
            "-partitioner KeyFieldBasedPartitioner -D mapred.text.key.partitioner.options=k1",
            "-k1,1",
        ),
    ],
)
def test_a_wrong_flag_is_named(flags, message):
    with pytest.raises(SystemExit, match=message):
        mrstream(flags)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a #! line")
def test_a_script_may_have_a_name_like_javas():
    Path("reduce.py").write_text("#!/bin/sh\nuniq\n")
    Path("reduce.py").chmod(0o755)
    parts = mrstream("-files reduce.py#aggregate", reducer="aggregate")
    assert parts["part-00000"] == COUNTS.replace(b"2", b"1")


def test_a_missing_reducer_is_named_before_the_mapper_runs():
    Path("map.py").write_text("open('ran', 'w')")
    with pytest.raises(SystemExit, match=r"no script gone\.py"):
        mrstream(reducer="gone.py")
    assert not Path("ran").exists()


def test_key_options_without_their_class_are_called_out():
    with pytest.warns(UserWarning, match="does nothing without .*KeyFieldBasedComparator"):
        assert mrstream("-D mapreduce.partition.keycomparator.options=-r")["part-00000"] == COUNTS


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's programs")
def test_any_command_can_be_a_script():
    assert mrstream(mapper="sh -c 'tr a-z A-Z | head -1'", reducer="uniq")["part-00000"] == (
        b"TO BE OR\t\n"
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.lists(st.text("ab\t\0é", max_size=20).map(str.encode), max_size=25),
    st.integers(1, 3),
    st.integers(10, 200),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_any_lines_come_out_once_each_by_key(monkeypatch, given_lines, fields, split, ending):
    monkeypatch.setattr(splits, "BLOCK", 30)
    monkeypatch.setattr(lines, "_BATCH", 16)
    with tempfile.TemporaryDirectory() as name:
        source, out = Path(name, "in"), Path(name, "out")
        source.write_bytes(b"".join(line + ending for line in given_lines))
        flags = [f"-Dstream.num.map.output.key.fields={fields}", f"-Dmapred.max.split.size={split}"]
        main([*flags, "-input", str(source), "-output", str(out), "-mapper", "cat"])
        cut = [line.split(b"\t") for line in given_lines]
        pairs = [(b"\t".join(parts[:fields]), b"\t".join(parts[fields:])) for parts in cut]
        pairs.sort(key=lambda pair: pair[0])
        assert (out / "part-00000").read_bytes() == b"".join(b"%s\t%s\n" % pair for pair in pairs)
