"""A whole week on each LMS. The downloads and exports are made up, after each one's format."""

import zipfile
from pathlib import Path

import pytest

from grader.errors import GraderError

RULES = """
deadline = "2026-10-05 17:00"
time_zone = "America/New_York"
late = [{ days = 1, percent = -10 }, { days = 3, percent = -25 }]
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),HW 4: Sonnet Search (8),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,34.00,(read only)
"Doe, Jane",11,0071,jdoe,A,4.00,,80
"Doe, Jane",12,0072,jdoe2,A,3.00,,60
"Roe, Rick",13,0073,rroe,A,,,
=1+1,14,0074,abs,B,,,
"Ill, Ian",15,0075,iill,B,,EX,
"Pal, Pat",16,0076,ppal,B,,,
"Oral, Olga",17,0077,oora,B,,21.00,
"""


def totals(grades):
    return {student: (row["status"], row["total"]) for student, row in grades.items()}


def test_canvas(grade, work, write, zipped, table):
    download = {
        "doejane_11_100_jdoe_ppal.zip": zipped({"a.ipynb": work.right, "README": "Us"}),
        "doejane_LATE_12_101_a.ipynb": work.right,
        "doejane_LATE_12_102_a-1.ipynb": work.flawed,
        "roerick_13_103_a.pdf": "%PDF",
        "illian_15_104_a.ipynb": work.right,
        "gonegil_99_105_a.ipynb": work.right,
    }
    write({"in.zip": zipped(download), "export.csv": CANVAS, "s.toml": RULES + "pairs = true"})
    command = ["in.zip", "--gradebook", "export.csv", "--settings", "s.toml"]
    grades = grade(*command)
    assert totals(grades)["doejane_12"] == ("needs time", "")
    assert "matched no row of the gradebook (1): gonegil_99" in grade.said
    assert "no submission (2): 11_14, oralolga_17" in grade.said

    write({"times.csv": "Student;Submitted At\njdoe2;2026-10-05T21:00:01Z"})
    grade(*command, "--times", "times.csv")
    header, *rows = table("gradebook.csv")
    assert header == [*CANVAS.split(",")[:5], "HW 4: Sonnet Search (8)"]
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        ("    Points Possible", "", "34"),
        ("Doe, Jane", "11", "34"),
        ("Doe, Jane", "12", "27"),
        ("Roe, Rick", "13", ""),
        ("'=1+1", "14", ""),
        ("Ill, Ian", "15", "EX"),
        ("Pal, Pat", "16", "34"),
        ("Oral, Olga", "17", "21"),
    ]
    with zipfile.ZipFile("out/feedback.zip") as archive:
        assert b"<b>13.5</b> of 17" in archive.read("doejane_LATE_12_102_feedback.ipynb")


def test_canvas_lateness_is_shown_without_any_settings(grade, work, write):
    write({"doe_LATE_1_2_a.ipynb": work.right}, "in")
    assert "Canvas marks it late" in grade("in")["doe_1"]["note"]
    assert "worth a look (1): doe_1" in grade.said


MOODLE = {
    "English": (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments\n"
        'Participant 5,Zoë Ng,z@x.edu,Submitted,,100.00,Yes,"Monday, 5 October 2026, 4:59 PM",-,\n'
        'Participant 6,Bo Li,b@x.edu,Submitted,,100.00,Yes,"Tuesday, 6 October 2026, 9:00 PM",-,\n'
        "Participant 7,Cy Oz,c@x.edu,No submission,,100.00,Yes,-,-,Ill\n"
    ),
    "German": (
        "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;"
        "Bewertung kann geändert werden;Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);"
        "Feedback als Kommentar\n"
        "Teilnehmer/in5;Zoë Ng;z@x.edu;Abgegeben;;100,00;Ja;Montag, 5. Oktober 2026, 16:59;-;\n"
        "Teilnehmer/in6;Bo Li;b@x.edu;Abgegeben;;100,00;Ja;Mittwoch, 7. Oktober 2026, 09:00;-;\n"
        "Teilnehmer/in7;Cy Oz;c@x.edu;Keine Abgabe;;100,00;Ja;-;-;Krank\n"
    ),
}


@pytest.mark.parametrize(("language", "encoding"), [("English", "utf-8-sig"), ("German", "cp1252")])
def test_moodle(language, encoding, grade, work, write, zipped, table):
    download = {
        "Zoë Ng_5_assignsubmission_file/a.ipynb": work.right,
        "Bo Li_6_assignsubmission_file/a.ipynb": work.right,
    }
    marks = "student,part,add,reason\nz@x.edu,extra credit,1,A fine plot"
    write({"in.zip": zipped(download), "w.csv": MOODLE[language].encode(encoding)})
    write({"s.toml": RULES, "m.csv": marks})
    grades = grade("in.zip", "--gradebook", "w.csv", "--settings", "s.toml", "--marks", "m.csv")
    assert totals(grades) == {
        "Bo Li_6": ("graded", "12.75"),
        "Cy Oz_7": ("no submission", ""),
        "Zoë Ng_5": ("graded", "18"),
    }
    header, *rows = table("gradebook.csv")
    assert header[-1] in ("Last modified (grade)", "Zuletzt geändert (Bewertung)")
    assert [(row[0][-1], row[4], row[-1]) for row in rows] == [
        ("5", "100", "-"),
        ("6", "75", "-"),
        ("7", "", "-"),
    ]
    assert "nothing above its maximum, which these get: Zoë Ng_5" in grade.said
    with zipfile.ZipFile("out/feedback.zip") as archive:
        assert "Zoë Ng_5_assignsubmission_file_feedback.html" in archive.namelist()


def test_a_moodle_teams_number_is_not_taken_for_a_students(grade, work, write, table):
    folders = ["Group A-Zoe Ng_5", "Group B_6", "Participant_7"]
    write({f"in/{folder}_assignsubmission_file/a.ipynb": work.right for folder in folders})
    write({"w.csv": MOODLE["English"]})
    assert "Matches no row" in grade("in", "--gradebook", "w.csv")["Group B_6"]["note"]
    assert [row[4] for row in table("gradebook.csv")[1:]] == ["100", "", "100"]


def test_blackboard(grade, work, write, zipped, table):
    download = {}
    for username, stamp, time, notebook in [
        ("j_doe", "2026-10-04-10-00-00", "Sunday, October 4, 2026 10:00:00 AM EDT", work.right),
        ("j_doe", "2026-10-05-18-00-00", "Monday, October 5, 2026 6:00:00 PM EDT", work.flawed),
        ("j_roe", "2026-10-09-10-00-00", "Friday, 9 October 2026 10:00:00 o'clock EDT", work.right),
        ("-x", "2026-10-05-10-00-00", "Monday, October 5, 2026 10:00:00 AM EDT", work.right),
    ]:
        prefix = f"HW_4_{username}_attempt_{stamp}"
        receipt = f"Name: A (Al) B ({username})\r\nAssignment: HW_4\r\nDate Submitted: {time}\r\n"
        download |= {f"{prefix}.txt": receipt, f"{prefix}_my_work.ipynb": notebook}
    identity = ["Last Name", "First Name", "Username", "Student ID"]
    columns = ["Total [Total Pts: up to 80 Score] |1", "HW_3 [Total Pts: 20 Score] |2"]
    export = [[*identity, *columns, "HW_4 [Total Pts: 68 Score] |3"]]
    export += [
        ["B", "A", name, "", "9", "9", "Needs Grading"] for name in ("j_doe", "j_roe", "-x", "n")
    ]
    text = "\r\n".join("\t".join(f'"{cell}"' for cell in row) for row in export)
    write({"in.zip": zipped(download), "gc.xls": text.encode("utf-16"), "s.toml": RULES})
    command = ["in.zip", "--gradebook", "gc.xls", "--settings", "s.toml"]
    with pytest.raises(GraderError, match=r"(?s)which column.*HW_3.*HW_4"):
        grade(*command)
    assert totals(grade(*command, "--column", "hw 4"))["j_roe"] == ("too late", "0")
    header, *rows = table("gradebook.csv")
    assert header == [*identity, "HW_4 [Total Pts: 68 Score] |3"]
    assert {row[2]: row[-1] for row in rows} == {"j_doe": "54", "j_roe": "0", "-x": "68", "n": ""}


def test_a_plain_folder_is_matched_by_login_number_or_name(grade, work, write, table):
    names = ["JDOE", "73", "Pat Pal", "Jane Doe", "abs", "0074"]
    write({f"in/{name}.ipynb": work.right for name in names} | {"export.csv": CANVAS})
    grades = grade("in", "--gradebook", "export.csv")
    assert [row[1] for row in table("gradebook.csv")[2:] if row[-1] == "34"] == ["11", "13", "16"]
    assert "several rows" in grades["Jane Doe"]["note"]
    assert "0074 and abs match one row" in grades["abs"]["note"]


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (MOODLE["English"], "from Canvas, but the gradebook from Moodle"),
        (CANVAS.replace(",11,", ",21,"), "No submission matches"),
        (CANVAS.replace(",12,", ",11,"), "line 5: 11 is listed twice"),
        (CANVAS.replace(",12,", ",1.2E+11,"), "not a Canvas ID"),
        (CANVAS.replace("HW 4: Sonnet Search (8)", "Notes"), "which column is meant"),
        (CANVAS.replace("34.00", "0.00"), "worth no points"),
    ],
)
def test_the_wrong_gradebook_is_refused(export, cause, grade, work, write):
    write({"in/doejane_11_1_a.ipynb": work.right, "export.csv": export})
    with pytest.raises(GraderError, match=cause):
        grade("in", "--gradebook", "export.csv")
    assert not Path("out").exists()
