"""Settings, times and marks."""

import re
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.errors import GraderError
from grader.gradebook.times import Clock
from mrlib.datasets import DataError

pytestmark = pytest.mark.usefixtures("warm")

DOCS = (Path(__file__).parents[2] / "docs" / "grading.md").read_text(encoding="utf-8")
NEW_YORK = ZoneInfo("America/New_York")
DUE = 'deadline = "2026-10-31 17:00"\ntime_zone = "America/New_York"\n'
HEADER = "student,part,add,override,reason\n"


def test_the_worked_example_in_the_docs(grade, work, write, zipped, table):
    blocks = re.findall(r"```(?:toml|csv)\n(.*?)```", DOCS, re.DOTALL)
    settings, times, marks, expected = blocks[:4]
    handed_in = zipped({"search.ipynb": work.right, "README.txt": "Ours"})
    pairs = ["ann_bo", "cy_di", "ed_flo", "gus_hal"]
    write({f"in/{pair}.zip": handed_in for pair in pairs})
    write({"s.toml": settings, "t.csv": times, "m.csv": marks})
    command = ["in", "--settings", "s.toml", "--times", "t.csv"]
    assert grade(*command)["ann"]["status"] == "needs marks"
    assert table("marks.csv")[1] == ["ann + bo", "clarity", "", "", ""]
    grades = grade(*command, "--marks", "m.csv")
    header, *rows = (line.split(",") for line in expected.splitlines())
    assert [[grades[row[0]][name] for name in header] for row in rows] == rows


def test_the_edges_of_the_late_table_as_the_clocks_go_back(grade, work, write):
    late = (
        "late = [{days = -1, percent = 10}, {days = 1, percent = -10}, {days = 3, percent = -25}]"
    )
    cases = {
        "a": ("2026-10-30 17:00:00", "18.7"),
        "b": ("2026-10-30 17:00:01", "17"),
        "c": ("2026-10-31T21:00:00Z", "17"),
        "d": ("2026-10-31 17:00:01", "15.3"),
        "e": ("2026-11-01 01:30", "15.3"),  # either 1:30
        "f": ("2026-11-01 17:00", "15.3"),  # 25 hours on
        "g": ("2026-11-01T22:00:01Z", "12.75"),
        "h": ("2026-11-03 17:00:01", "0"),
        "extended": ("2026-10-31 18:00", "17"),  # not early, though long before its own deadline
        "unknown": ("", ""),
    }
    times = "".join(f"{student},{time}\n" for student, (time, _) in cases.items())
    write({f"in/{student}.ipynb": work.right for student in cases})
    write({"s.toml": f"{DUE}{late}\nextensions.extended = {{days = 7}}"})
    write({"t.csv": f"student,time\n{times}"})
    grades = grade("in", "--settings", "s.toml", "--times", "t.csv")
    assert {s: row["total"] for s, row in grades.items()} == {s: c[1] for s, c in cases.items()}
    assert (grades["h"]["status"], grades["unknown"]["status"]) == ("too late", "needs time")


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-05 14:03",
        "2026/10/05 14:03",
        "2026-10-05T18:03:00.000Z",
        "2026-10-05 18:03 UTC",
        "2026-10-05 11:03:00 -0700",
        "05.10.2026 14:03",
        "46300,5854166667",
        "Oct 5, 2026 at 2:03pm",
        "Monday, October 5, 2026 2:03:00\u202fPM EDT",
        "lundi 5 octobre 2026, 14:03",
        "lunes, 5 de octubre de 2026, 14:03",
        "2026年 10月 5日(月曜日) 14:03",
    ],
)
def test_spellings_of_one_time(text):
    assert Clock(NEW_YORK).read_one(text, "here") == datetime(2026, 10, 5, 18, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "name", "hour"),
    [("Asia/Singapore", "SGT", 6), ("Asia/Dubai", "GST", 10), ("Asia/Riyadh", "AST", 11)],
)
def test_blackboards_names_for_zones_that_python_only_numbers(zone, name, hour):
    clock, text = Clock(ZoneInfo(zone)), "Monday, October 5, 2026 2:03:00 PM "
    assert clock.read_one(text + name, "here") == datetime(2026, 10, 5, hour, 3, tzinfo=UTC)
    with pytest.raises(GraderError, match="not in the settings' time zone"):
        clock.read_one(text + "EDT", "here")


@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d-%m-%Y %H:%M", "%d.%m.%y %H:%M"]),
)
def test_a_telling_date_settles_the_order_for_its_file(time, form):
    texts = [time.strftime(form), datetime(2026, 1, 25).strftime(form)]
    expected = time.replace(second=0, microsecond=0, tzinfo=UTC)
    assert Clock(UTC, texts).read_one(texts[0], "here") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("05/10/2026 14:03", "day or the month"),
        ("2026-10-05", "not a date and time"),
        ("2026-13-05 10:00", "not a date and time"),
        ("14:03", "not a date and time"),
        ("2026-11-01 01:30", "clocks change"),
        ("2026-03-08 02:30", "clocks change"),
        ("2026-10-05 14:03 IST", "not in the settings' time zone"),
    ],
)
def test_a_time_is_never_guessed(text, cause):
    with pytest.raises(GraderError, match=cause):
        Clock(NEW_YORK).read_one(text, "here")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('dedline = "2026-10-05 17:00"', "unknown field `dedline`"),
        ("deadline = 2026-10-05 17:00:00", "which time zone"),
        ('time_zone = "EST"', "not a time zone"),
        ("late = [{days = 1, percent = -10}]", "need a deadline"),
        (DUE + "late = [{days = 1, percent = 10}]", "A penalty is negative"),
        (DUE + "late = [{days = 1, percent = -0.1}]", "counts in percent"),
        (DUE + "late = [{days = 1, percent = -10}]", "nothing says when"),
        (DUE + "extensions.anne = {days = 1}", "no student called 'anne'.*Is it ann"),
        (DUE + "extensions.ann = '2025-11-02 10:00'", "before the deadline"),
        ("points.serach = 3", "serach is not one of search"),
        ("marked.total = 3", "is taken"),
        ("marked.one_key_indx = 3", "did you mean the question one_key_index"),
        ("limits.seconds = 3", "seconds is not one of"),
        ("limits.memory_mb = -1", "limits"),
    ],
)
def test_bad_settings_are_refused_before_grading(settings, cause, grade, work, write):
    write({"in/ann.ipynb": work.right, "s.toml": settings})
    with pytest.raises(GraderError, match=cause):
        grade("in", "--settings", "s.toml")
    assert not Path("out").exists()


def test_points_listed_pairs_and_a_chosen_file(grade, work, write):
    settings = """
        pairs = [["ann", "bo"], ["cy", "di"]]
        points = { search = 1, search_order = 10 }
        files = { ed = "final.ipynb" }
    """
    files = {"ann.ipynb": work.flawed, "cy.ipynb": work.right, "di.ipynb": work.flawed}
    write(files | {"ed/old.ipynb": work.flawed, "ed/final.ipynb": work.right}, "in")
    write({"s.toml": settings})
    grades = grade("in", "--settings", "s.toml")
    totals = {student: row["total"] for student, row in grades.items()}
    assert totals == {"ann": "8", "bo": "8", "cy": "", "di": "", "ed": "18"}
    assert (grades["cy"]["status"], grades["ed"]["out_of"]) == ("several answers", "18")


def test_marks_from_several_markers_as_excel_saves_them(grade, work, write, table):
    write({"0042.ipynb": work.flawed, "Zoë.ipynb": work.right, "pdf.pdf": "%PDF"}, "in")
    german = (
        "sep=;\r\nStudent;Part;Add;Override;Reason\r\n;;;;\r\nzoë;Stil;-1,5;;Schwer zu lesen\r\n"
    )
    write({"one.csv": german.encode("cp1252"), "two.csv": HEADER + "42,search_order,,1.5,Nearly"})
    book = openpyxl.Workbook()
    book.active.append(["Marks for week 4"])
    book.active.append(HEADER.strip().split(","))
    book.active.append([42, "Search Order", None, 1.5, "Nearly"])
    book.active.append(["pdf", None, None, 9, "Read from the printout"])
    book.save("three.xlsx")
    grades = grade("in", "--marks", "one.csv", "--marks", "two.csv", "--marks", "three.xlsx")
    assert {student: (row["status"], row["total"]) for student, row in grades.items()} == {
        "0042": ("graded", "16.5"),
        "pdf": ("graded by hand", "9"),
        "Zoë": ("graded", "15.5"),
    }
    assert table("scores.csv")[2][1:6] == ["search_order", "1.5", "2", "overridden", "Nearly"]
    assert "Schwer zu lesen" in Path("out/feedback/Zoë.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("ann,grep,,1,A\nann,grep,,2,B", "line 3: ann gets 2 for grep.*conflicts with 1.*line 2"),
        ("ann,,1,,A\nann,,1,,B", "conflicts"),
        ("bob,,1,,A\ncyd,,1,,A", "(?s)'bob'.*'cyd'"),
        ("ann,grep,,20,A", "outside its range"),
        ("ann,grepp,1,,A", "not one of"),
        ("ann,,1,,", "give a reason"),
        ("ann,,1,2,A", "not both"),
        ("ann,,3-Apr,,A", "not a plain number"),
        ('ann,,"1,250",,A', "not a plain number"),
        ("ann,,,1,5,A", "expected 5 cells"),
    ],
)
def test_bad_marks_are_refused_before_grading(rows, cause, grade, work, write):
    write({"in/ann.ipynb": work.right, "m.csv": HEADER + rows})
    with pytest.raises((GraderError, DataError), match=cause):
        grade("in", "--marks", "m.csv")
    assert not Path("out").exists()


def test_marks_in_a_column_of_their_own_are_not_lost(grade, work, write):
    write({"in/ann.ipynb": work.right, "m.csv": "student,add,reason,Extra Credit\nann,,,2"})
    with pytest.raises(GraderError, match="Extra Credit would be ignored"):
        grade("in", "--marks", "m.csv")
