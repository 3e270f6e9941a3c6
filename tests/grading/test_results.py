"""What a run leaves in its folder."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import samples
from grader.errors import GraderError
from grader.gradebook.spreadsheets import write_sheet
from grader.reports.pages import Pages, file_names


def everything_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_generated_class_gets_what_its_programs_deserve(grade, assignment, table):
    generated = samples.write_class(Path("in"), assignment, 25, seed=1)
    grade("in")
    scores = {(row[0], row[1]): row for row in table("scores.csv")}
    for student, answers in generated:
        for exercise, program in answers.items():
            _, _, points, out_of, verdict, _, mistake, _ = scores[student, exercise]
            if program is None:
                assert (points, verdict) == ("0", "not started")
            else:
                assert (points == out_of, mistake) == (not program.name, program.name)
    first = everything_in("out")
    shutil.rmtree("out")
    grade("in")
    assert everything_in("out") == first


def test_the_demo(tmp_path, table):
    command = [sys.executable, "-X", "importtime", "-m", "grader", "demo", "--out", "out"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert "report.html" in run.stdout
    assert not re.search(r"\| +(pandas|nbformat|dateparser)$", run.stderr, re.MULTILINE)
    grades = {row[0].removeprefix("generated-"): (row[1], row[-3]) for row in table("grades.csv")}
    assert grades["script"] == grades["zip"] == ("graded", "17")
    assert grades["endless-loop"] == ("graded", "9")
    assert (grades["cut-short"], grades["printout"]) == (("unreadable", ""), ("no code", ""))
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert re.findall(r">generated-([\w-]+)<", report)[:2] == ["printout", "cut-short"]
    counts = re.findall(r'<b>(\d+)</b><div class="share"', report)
    assert counts[:5] == sorted(counts[:5], key=int, reverse=True) and int(counts[0]) > 1


def test_names_need_no_utf8_locale(work, write, table):
    write({"in/Zoë.ipynb": work.right, "in/李.pdf": "%PDF"})
    command = [sys.executable, "-m", "grader", "grade", "04_sonnet_search", "in", "--out", "out"]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert [row[:2] for row in table("grades.csv")[1:]] == [["Zoë", "graded"], ["李", "no code"]]
    assert Path("out/feedback/李.html").exists()


def test_a_zero_is_never_silent(grade, work, write):
    write({"in/ann.ipynb": work.untouched})
    row = grade("in")["ann"]
    assert row["total"] == "0"
    assert "No exercise was started" in row["note"]


def test_extra_credit_adds_to_the_total_alone(grade, assignment, work, write, monkeypatch):
    folder = shutil.copytree(
        assignment.folder, write({"in/ann.ipynb": work.right}) / assignment.name
    )
    with (folder / "exercises.py").open("a", encoding="utf-8") as file:
        file.write("\nEXERCISES[1] = EXERCISES[1]._replace(extra_credit=True)\n")
    row = grade("in")["ann"]  # the folder here is found before the kit's own
    assert (row["total"], row["out_of"]) == ("17", "15")


def test_a_regrade_keeps_what_is_the_instructors(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right})
    grade("in")
    form = "student,part,add,override,reason\nann,,1,,Neat\n"
    mine = {"marks.csv": form, "notes.txt": "Mine", "feedback/mine.html": "Mine"}
    write(mine | {"grades.csv": "Edited"}, "out")
    Path("in/bo.ipynb").unlink()
    assert grade("in")["ann"]["total"] == "17"
    assert "counts only when given as --marks" in grade.said
    assert grade("in", "--marks", "out/marks.csv")["ann"]["total"] == "18"
    for name, text in (mine | {"kept/grades-1.csv": "Edited"}).items():
        assert Path("out", name).read_text(encoding="utf-8") == text
    assert sorted(path.name for path in Path("out/feedback").iterdir()) == ["ann.html", "mine.html"]


def test_an_input_is_never_overwritten(grade, work, write):
    write({"in/ann.ipynb": work.right, "out/gradebook.csv": "Mine"})
    with pytest.raises(GraderError, match="would overwrite"):
        grade("in", "--gradebook", "out/gradebook.csv")


def test_results_and_inputs_among_the_submissions_are_not_students(grade, work, write):
    write({"ann.ipynb": work.right, "s.toml": ""})
    assert list(grade(".", "--settings", "s.toml")) == ["ann"]
    shutil.copytree("out", "last week")
    assert list(grade(".", "--settings", "s.toml")) == ["ann"]


def test_an_interrupted_run_leaves_the_earlier_results(grade, work, write, monkeypatch):
    write({"in/ann.ipynb": work.right})
    grade("in")
    before = everything_in("out")
    write({"in/ann.ipynb": work.flawed, "in/bo.ipynb": work.right})

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Pages, "write_report", interrupt)
    with pytest.raises(AssertionError):  # that the command succeeded
        grade("in")
    assert everything_in("out") == before


@given(
    st.sets(
        st.text("aAßsSéÉ./\\:?~ \0", min_size=1, max_size=3) | st.sampled_from(["NUL", "x" * 300])
    )
)
def test_pages_never_collide(students):
    names = file_names(students).values()
    assert len({name.casefold() for name in names}) == len(students)
    assert all(re.fullmatch(r"[^./\\:?\0][^/\\:?\0]{0,150}\.html", name) for name in names)
    assert "NUL.html" not in names


@given(st.text('=+-@;,"\t\r\n a1', max_size=6), st.sampled_from(",;"))
def test_no_cell_becomes_a_formula(tmp_path, text, separator):
    write_sheet(tmp_path / "a.csv", [[text]])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not any(re.match(r"\s*([=+@]|-.)", cell) for cell in cells)


def test_no_saved_output_stops_the_run(grade, work, write):
    outputs = {"latin": b'"caf\xe9"', "vast": b"9" * 5000, "half": b'"\\ud800"'}
    for name, text in outputs.items():
        output = b'"outputs": [{"output_type": "stream", "text": %s}]' % text
        assert '"outputs": []' in work.right
        write({f"in/{name}.ipynb": work.right.encode().replace(b'"outputs": []', output, 1)})
    assert [row["total"] for row in grade("in").values()] == ["17"] * 3
