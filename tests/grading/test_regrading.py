"""Grading into a folder that has been graded into before."""

import errno
import shutil
from pathlib import Path

import pytest

from grader.assignment import find_assignment
from grader.errors import GraderError
from grader.grading import Inputs, grade_class
from grader.reports.pages import Pages
from grader.submissions import read_folder

pytestmark = pytest.mark.usefixtures("warm")

HEADER = "student,part,add,override,reason\n"
RULES = """
deadline = "2026-10-05 17:00"
time_zone = "America/New_York"
late = [{ days = 1, percent = -10 }, { days = 3, percent = -25 }]
"""


def export(ann="", bo="", cy=""):
    return (
        "Student,ID,SIS User ID,SIS Login ID,Section,Sonnet search (8)\n"
        "    Points Possible,,,,,17.00\n"
        f'"Ash, Ann",211,S1,ann,A,{ann}\n"Bay, Bo",212,S2,bo,A,{bo}\n"Cox, Cy",213,S3,cy,A,{cy}\n'
    )


def totals(grades):
    return [row["total"] for row in grades.values()]


def uploaded(table):
    return [row[-1] for row in table("gradebook.csv")[2:]]


def everything_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_summary_and_the_report_start_with_what_changed(grade, work, write, page):
    write({"ashann_211_1_a.ipynb": work.flawed, "baybo_212_2_a.ipynb": work.right}, "in")
    write({"e.csv": export()})
    grade("in", "--gradebook", "e.csv")
    assert grade.said.startswith("2 of 3 students")
    write({"ashann_211_3_a.ipynb": work.right, "coxcy_213_4_a.ipynb": work.flawed}, "again")
    write({"e.csv": export(15, 17)})
    assert totals(grade("again", "--gradebook", "e.csv")) == ["17", "17", "15"]
    assert grade.said.splitlines()[:5] == [
        "Changed since the last run:",
        "  changed work (1): ashann_211",
        "  new work (1): coxcy_213",
        "  totals (2): ashann_211 15 -> 17, coxcy_213 no submission -> 15",
        "  the upload replaces (1): ashann_211 15 -> 17",
    ]
    changed = page("report.html").partition("What changed")[2].partition("Submissions that")[0]
    assert "Ash, Ann ashann_211 changed 15 → 17 The upload replaces 15 with 17" in changed
    assert "Bay" not in changed


def test_no_input_is_dropped_with_its_flag(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right, "s.toml": RULES})
    write({"t.csv": "student,time\nann,2026-10-05 18:00\nbo,2026-10-05 16:00"})
    write({"kim.csv": HEADER + "ann,,3,,Neat", "lee.csv": HEADER + "bo,grep,,0,Copied"})
    rules = ["--settings", "s.toml", "--times", "t.csv"]
    first = totals(grade("in", *rules, "--marks", "kim.csv", "--marks", "lee.csv"))
    assert first[0] == "18" and float(first[1]) < 17
    Path("lee.csv").unlink()
    write({"t.csv": "next week's"})
    assert totals(grade("in", "--marks", "kim.csv")) == first
    assert grade.said.startswith("No work and no total has changed")
    assert "Used again, as last given: s.toml, t.csv, lee.csv" in grade.said
    assert "t.csv has changed since" in grade.said

    write({"kim-2.csv": HEADER + "ann,,-7,,Not so neat"})
    assert totals(grade("in", "--marks", "kim-2.csv", "--forget", "lee.csv")) == ["9", "17"]
    assert "Newer marks replace: ann's 3 for total in kim.csv" in grade.said
    assert totals(grade("in", "--forget", "marks")) == ["15.3", "17"]
    with pytest.raises(GraderError, match=r"inputs that this folder has are: s\.toml, t\.csv"):
        grade("in", "--forget", "kim.csv")


def test_an_override_is_not_applied_to_other_work_unseen(grade, work, write):
    names = ["ann", "bo", "cy", "di"]
    write({f"in/{name}.ipynb": work.flawed for name in names})
    rows = "ann,search_order,,1,Nearly\nbo,search_order,,1,Nearly\ncy,,,5,Copied\ndi,,,6,Copied"
    write({"m.csv": HEADER + rows})
    assert totals(grade("in", "--marks", "m.csv")) == ["16", "16", "5", "6"]
    edited = work.flawed.replace("Generated sample", "Another sample")
    write({"ann.ipynb": work.right, "bo.ipynb": edited, "cy.ipynb": work.right}, "in")
    write({"in/di.ipynb": work.flawed + "\n"})  # saved again, with the same code
    for _ in range(2):  # it goes on asking
        grades = grade("in", "--marks", "m.csv")
        assert totals(grades) == ["17", "", "", "6"]
        assert "is not used: the work has changed since, and now passes" in grades["ann"]["note"]
        assert '--confirm "bo"' in grades["bo"]["note"]
    write({"m.csv": HEADER + rows.replace("cy,,,5", "cy,,,12")})
    assert totals(grade("in", "--marks", "m.csv", "--confirm", "everyone")) == [
        "17",
        "16",
        "12",
        "6",
    ]
    assert totals(grade("in")) == ["17", "16", "12", "6"]


def test_a_new_mark_is_for_the_work_that_the_marker_saw(grade, work, write):
    write({"in/ann.ipynb": work.flawed, "s.toml": "marked.clarity = 3"})
    grade("in", "--settings", "s.toml")
    write({"in/ann.ipynb": work.right, "m.csv": HEADER + "ann,clarity,1,,"})
    assert grade("in", "--marks", "m.csv")["ann"]["status"] == "needs marks"


def test_a_grade_changed_in_the_lms_stands_until_confirmed(grade, work, write, table):
    write({"ashann_211_1_a.ipynb": work.flawed, "baybo_212_2_a.ipynb": work.flawed}, "in")
    write({"e.csv": export()})
    grade("in", "--gradebook", "e.csv")
    grade("in")
    assert "export it again" in grade.said
    write({"e.csv": export("16.50", "15.00", "4"), "m.csv": HEADER + "everyone,,1,,A typo of mine"})
    write({"in/coxcy_213_3_a.ipynb": work.right})
    for _ in range(2):
        grade("in", "--gradebook", "e.csv", "--marks", "m.csv")
        assert uploaded(table) == ["16.5", "16", "4"]
        assert "ashann_211 16.5 there, ours 16, coxcy_213 4 there, ours 18" in grade.said
    grade("in", "--confirm", "ann")
    assert uploaded(table) == ["16", "16", "4"]
    grade("in")
    assert uploaded(table) == ["16", "16", "4"]


def test_an_old_export_wipes_no_grade_that_was_uploaded_since(grade, work, write, table):
    write({"ashann_211_1_a.ipynb": work.flawed, "baybo_212_2_a.ipynb": work.flawed}, "in")
    write({"e.csv": export(), "s.toml": RULES, "ann.ipynb": work.right})
    grade("in", "--gradebook", "e.csv", "--settings", "s.toml")
    assert "Add its time to --times" in grade("ann.ipynb")["ashann_211"]["note"]
    assert [(row[1], row[-1]) for row in table("gradebook.csv")[2:]] == [("212", "15"), ("213", "")]


def test_an_override_does_not_cap_work_that_passes_once_the_grader_is_mended(
    grade, work, write, assignment, examiner, monkeypatch
):
    write({"in/ann.ipynb": work.flawed, "right/ann.ipynb": work.right})
    write({"m.csv": HEADER + "ann,search_order,,1,Nearly"})
    assert totals(grade("in", "--marks", "m.csv")) == ["16"]
    examine, right = examiner.examine, read_folder(Path("right"), assignment)
    monkeypatch.setattr(examiner, "examine", lambda all: examine((key, right) for key, _ in all))
    assert "was given while it failed, and it now passes" in grade("in")["ann"]["note"]
    assert totals(grade("in")) == [""]
    assert totals(grade("in", "--confirm", "ann")) == totals(grade("in")) == ["16"]


def test_one_resubmission_joins_the_class(grade, work, write, zipped, table, page):
    download = {"ashann_211_1_a.ipynb": work.flawed, "baybo_212_2_a.ipynb": work.flawed}
    write({"in.zip": zipped(download), "e.csv": export()})
    grade("in.zip", "--gradebook", "e.csv")
    Path("in.zip").rename("moved.zip")
    write({"ann.ipynb": work.right, "final.ipynb": work.right})
    write({"bo.zip": zipped({"a.ipynb": work.right, "notes.txt": "Mine"})})
    assert totals(grade("ann.ipynb")) == ["17", "15", ""]
    assert "15 of 17" in page("feedback/baybo_212.html")
    with pytest.raises(GraderError, match="no student called 'final'"):
        grade("final.ipynb")
    grade("final.ipynb", "--student", "Cy Cox")
    assert list(grade("bo.zip")) == ["ashann_211", "baybo_212", "coxcy_213"]
    assert uploaded(table) == ["17", "17", "17"]
    grade("moved.zip")
    assert uploaded(table) == ["17", "17", "17"]
    assert "the later work still counts for: ashann_211, baybo_212" in grade.said


def test_a_partners_resubmission_counts_for_the_pair(grade, work, write):
    write({"in/ann_bo.ipynb": work.flawed, "in/cy_di.ipynb": work.flawed, "s.toml": "pairs = true"})
    grade("in", "--settings", "s.toml")
    write({"late/bo.ipynb": work.right})
    assert totals(grade("late")) == ["17", "17", "15", "15"]


def test_a_renamed_file_leaves_no_ghost(grade, work, write):
    write({f"in/{name}.ipynb": work.right for name in ("ann", "bo", "untitled")})
    grade("in")
    Path("in/untitled.ipynb").rename("in/cy.ipynb")
    assert list(grade("in")) == ["ann", "bo", "cy"]
    assert "gone (1): untitled" in grade.said
    write({"m.csv": HEADER + "cy,,1,,Neat"})
    grade("in", "--marks", "m.csv")
    Path("in/cy.ipynb").unlink()
    with pytest.raises(GraderError, match=r"(?s)^m.csv \(as it was last given\), line 2.*--forget"):
        grade("in")


def test_last_weeks_time_is_not_a_resubmissions(grade, work, write):
    write({"in/ann.ipynb": work.flawed, "in/bo.ipynb": work.flawed, "s.toml": RULES})
    write({"t.csv": "student,time\nann,2026-10-05 12:00\nbo,2026-10-05 12:00"})
    grade("in", "--settings", "s.toml", "--times", "t.csv")
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right})
    grades = grade("in", "--times", "t.csv")
    assert [row["status"] for row in grades.values()] == ["needs time", "needs time"]
    assert "early" not in grades["ann"]["note"]
    write({"t.csv": "student,time\nann,2026-10-06 12:00\nbo,5 October 2026 12:00"})
    assert totals(grade("in", "--times", "t.csv")) == ["15.3", ""]
    assert totals(grade("in", "--confirm", "bo")) == ["15.3", "17"]


def test_a_newer_worksheet_is_not_taken_for_the_older_works(grade, work, write):
    worksheet = (
        "Identifier,Full name,Status,Grade,Maximum grade,Last modified (submission),"
        "Last modified (grade)\nParticipant 5,Ann Ash,Submitted,,17.00,{} October 2026 9:00 AM,-"
    )
    file = "in/Ann Ash_5_assignsubmission_file/a.ipynb"
    write({file: work.flawed, "w.csv": worksheet.format(5), "s.toml": RULES})
    grade("in", "--gradebook", "w.csv", "--settings", "s.toml")
    write({"w.csv": worksheet.format(6)})
    assert "Download it again" in grade("in", "--gradebook", "w.csv")["Ann Ash_5"]["note"]
    write({file: work.right})
    assert totals(grade("in")) == ["15.3"]


def test_a_second_run_is_kept_out(grade, work, write, assignment, monkeypatch):
    write({"in/ann.ipynb": work.right, "other/ann.ipynb": work.flawed})
    write_report, refusals = Pages.write_report, []

    def meanwhile(*arguments):
        with pytest.raises(GraderError, match="Another run") as refusal:
            grade_class(assignment, Inputs(Path("other")), Path("out"))
        refusals.append(refusal)
        write_report(*arguments)

    monkeypatch.setattr(Pages, "write_report", meanwhile)
    assert totals(grade("in")) == ["17"]
    assert refusals


def test_another_assignment_takes_nothing_over_and_loses_nothing(grade, work, write, assignment):
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right, "next/ann.ipynb": work.flawed})
    write({"m.csv": HEADER + "everyone,,1,,A typo of mine"})
    grade("in", "--marks", "m.csv")
    other = shutil.copytree(assignment.folder, Path("week5"))
    (other / assignment.notebook_path.name).rename(other / "week5.ipynb")
    summary = grade_class(find_assignment("week5"), Inputs(Path("next")), Path("out"))
    assert [each.total for each in summary.grades] == [15]
    assert "replace those of 04_sonnet_search" in summary.context[0]
    Path("m.csv").unlink()
    assert totals(grade("in/ann.ipynb")) == ["18", "18"]


def test_another_class_takes_nothing_over_and_loses_nothing(grade, work, write):
    write({"a/ann.ipynb": work.right, "a/bo.ipynb": work.right, "bo.ipynb": work.flawed})
    write({"b/cy.ipynb": work.right, "b/di.ipynb": work.flawed})
    write({"m.csv": HEADER + "everyone,,1,,A typo of mine"})
    grade("a", "--marks", "m.csv")
    assert totals(grade("b")) == ["17", "15"]
    assert "replace those of a class with none of these students" in grade.said
    assert totals(grade("bo.ipynb")) == ["18", "16"]


def test_latecomers_are_not_taken_for_another_class(grade, work, write):
    write({"in/ann.ipynb": work.right, "late/bo.ipynb": work.right, "late/cy.ipynb": work.right})
    write({"s.toml": "points.search = 9"})
    grade("in", "--settings", "s.toml")
    assert totals(grade("late")) == ["18", "18", "18"]


def test_a_demo_never_joins_a_class(grade, work, write, assignment):
    write({"in/ann.ipynb": work.right, "generated/bo.ipynb": work.right})
    demo = Inputs(Path("generated"), is_demo=True)
    for _ in range(2):
        summary = grade_class(assignment, demo, Path("out"))
        assert len(summary.grades) == 1 and not summary.is_regrade
        assert list(grade("in")) == ["ann"]


def test_marks_that_go_or_stay_are_named(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/bo.ipynb": work.right})
    write({"m.csv": HEADER + "ann,,1,,Neat\nbo,,2,,Neat\nbo,grep,,0,Copied"})
    grade("in", "--marks", "m.csv")
    write({"m.csv": HEADER + "ann,,1,,Neat\nbo,,2,,Neat"})
    assert totals(grade("in", "--marks", "m.csv")) == ["18", "19"]
    assert "Withdrawn, since m.csv no longer has them: bo's 0 for grep." in grade.said
    write({"m2.csv": HEADER + "ann,,1,,Found a typo"})
    assert totals(grade("in", "--marks", "m2.csv")) == ["18", "19"]
    assert "Newer marks replace: ann's 1 for total in m.csv." in grade.said
    assert "These still count, unless you --forget m.csv: bo's 2 for total." in grade.said


def test_an_edit_of_the_assignment_is_noticed(grade, work, write, assignment):
    write({"in/ann.ipynb": work.right})
    grade("in")
    with (shutil.copytree(assignment.folder, Path(assignment.name)) / "exercises.py").open(
        "a"
    ) as f:
        f.write("\n# Edited.\n")
    grade("in")
    assert "The assignment is not as it was" in grade.said


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (KeyError("a\nbug"), "fault in the grader.*KeyError.*test_regrading.py, line"),
    ],
)
def test_our_trouble_stops_the_run_in_one_line(error, line, grade, work, write, monkeypatch):
    def fail(*_):
        raise error

    write({"in/ann.ipynb": work.right})
    grade("in")
    before = everything_in("out")
    write({"in/ann.ipynb": work.flawed, "m.csv": HEADER + "ann,,1,,Neat"})
    monkeypatch.setattr(Pages, "write_report", fail)
    with pytest.raises(GraderError, match=line) as raised:
        grade("in", "--marks", "m.csv")
    assert "\n" not in str(raised.value)
    assert everything_in("out") == before


def test_a_regrade_needs_no_submissions(grade, work, write):
    with pytest.raises(GraderError, match="Name the submissions"):
        grade()
    write({"ashann_211_1_a.ipynb": work.flawed, "baybo_212_2_a.ipynb": work.right}, "in")
    write({"e.csv": export(), "m.csv": HEADER + "ann,total,1,,kind\n"})
    grade("in", "--gradebook", "e.csv")
    shutil.rmtree("in")
    assert totals(grade("--marks", "m.csv")) == ["16", "17", ""]
    assert Path("out/feedback.zip").exists()
    with pytest.raises(GraderError, match="Name the submissions"):
        grade("--student", "ann")


def test_work_under_a_mistyped_name_can_be_forgotten(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/flo.ipynb": work.flawed, "late.ipynb": work.right})
    grade("in")
    assert list(grade("late.ipynb", "--student", "flow")) == ["ann", "flo", "flow"]
    with pytest.raises(GraderError, match="names no student's work"):
        grade("--forget", "floww")
    assert totals(grade("late.ipynb", "--student", "flo", "--forget", "flow")) == ["17", "17"]
    assert "Forgotten: the work of flow." in grade.said
    assert list(grade()) == ["ann", "flo"]


def test_forgetting_marks_never_forgets_a_student_called_that(grade, work, write):
    write({"in/ann.ipynb": work.right, "in/marks.ipynb": work.right})
    write({"m.csv": HEADER + "ann,total,1,,kind\n"})
    grade("in", "--marks", "m.csv")
    assert totals(grade("--forget", "marks")) == ["17", "17"]
    with pytest.raises(GraderError, match="--forget marks"):
        grade("--forget", "marks")
