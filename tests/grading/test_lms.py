"""A whole week on each LMS. The downloads and exports are made up, after each one's format.

Canvas's follow lib/content_zipper.rb and `infer_comment_context_from_filename`; Moodle's
mod/assign's downloader.php, gradingtable.php and importziplib.php; Brightspace's gradebook follows
D2L's "Importing grades". Brightspace's download, and Blackboard, follow third-party scripts.
"""

import io
import re
import tarfile
import zipfile
from pathlib import Path

import nbformat
import pytest

from grader.errors import GraderError

pytestmark = pytest.mark.usefixtures("warm")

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


SMALL_CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Sonnet search (8),Current Score
    Points Possible,,,,,17.00,(read only)
"Ash, Ann",4101,S1,ann,A,,
"Bay, Bo",4102,S2,bo,A,,
"Cox, Cy",4103,S3,cy,A,,
"Day, Di",4104,S4,di,A,,
"Student, Test",4999,,9f2c,A,,
"""


def uploaded(table, top=2, at=-1):
    return [row[at] for row in table("gradebook.csv")[top:]]


def returned():
    with zipfile.ZipFile("out/feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def canvas_ids(name):
    """Canvas takes a returned file's first two numbers for the user's and the attachment's."""
    return tuple(word for word in name.split("_") if word.isdecimal())[:2]


@pytest.mark.parametrize(
    ("titles", "grades", "cause"),
    [
        ("Sonnet search quiz (7),Homework 4 (8)", "4.00,", "which column is meant"),
        ("Sonnet search quiz (7),Homework 4 (8)", ",", "which column is meant"),
        ("Sonnet search warm-up (7),Homework 4 (8)", "4.00,", "already holds grades"),
        ("Sonnet search (7),Homework 4 (8)", "4.00,", "already holds grades"),
    ],
)
def test_another_assignments_column_is_never_chosen(
    titles, grades, cause, grade, work, write, table
):
    export = f'Student,ID,Section,{titles}\nPoints Possible,,,5,17\n"Ash, Ann",11,A,{grades}\n'
    write({"in/ashann_11_1_a.ipynb": work.right, "e.csv": export})
    with pytest.raises(GraderError, match=cause):
        grade("in", "--gradebook", "e.csv")
    grade("in", "--gradebook", "e.csv", "--column", "homework 4")
    grade("in", "--gradebook", "e.csv")
    assert table("gradebook.csv")[0][-1] == "Homework 4 (8)"


def test_canvas_files_of_one_attempt_all_count(grade, work, write, table, page):
    first, second = work.script.split("def search_compare")
    download = {
        "ashann_4101_9001_part-1.py": first,
        "ashann_4101_9002_part-2.py": f"import mrlib as mr\ndef search_compare{second}",
        "baybo_4102_9003_2026_week4.ipynb": work.flawed,
    }
    write(download, "in")
    write({"e.csv": SMALL_CANVAS.replace("17.00", "34.00")})
    assert len(grade("in", "--gradebook", "e.csv")) == 4
    assert uploaded(table) == ["34", "30", "", "", ""]
    assert "No submission: 2 students" in page("report.html")
    assert "scaled from 17 points to 34" in page("report.html")
    assert "Scaled to the 34 points in Canvas, that is 30." in page("feedback/baybo_4102.html")


def test_canvas_groups(grade, work, write, table):
    write(
        {"lab_1_4101_9001_04_a.ipynb": work.right, "lab_2_LATE_4103_9002_a.ipynb": work.flawed},
        "in",
    )
    assert list(grade("in")) == ["lab_1_4101", "lab_2_4103"]
    write({"e.csv": SMALL_CANVAS, "s.toml": 'pairs = [["ann", "bo"], ["cy", "di"]]'})
    grades = grade("in", "--gradebook", "e.csv")
    assert "doesn't say who is in it" in grades["baybo_4102"]["note"]
    assert "List the groups as `pairs`" in grade.said
    assert "Canvas marks it late" in grades["coxcy_4103"]["note"]
    grade("in", "--settings", "s.toml")
    assert uploaded(table) == ["17", "17", "15", "15", ""]
    assert list(map(canvas_ids, returned())) == [("4101", "9001"), ("4103", "9002")]
    write({"m.csv": "student,add,reason\nbo,-2,Did none of it\nlab_2,1,Neat"})
    grade("in", "--marks", "m.csv")
    assert uploaded(table) == ["17", "15", "16", "16", ""]
    assert list(map(canvas_ids, returned())) == [("4103", "9002")]  # Ann would see Bo's mark


def test_canvas_feedback_opens_under_the_name_that_it_gets(grade, work, write, zipped):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("empty.txt"))
    download = {
        "a_101_1_work.ipynb": work.flawed.replace("Generated sample", "$a$ `b` </pre>"),
        "a_101_2_photo.png": "PNG",
        "b_102_3_work.py": work.script,
        "c_103_4_work.zip": zipped({"a.ipynb": work.right}),
        "d_104_5_work.tar.gz": packed.getvalue(),
        "e_105_6_work.pdf": "%PDF",
        "f_106_text.html": "See my email",
    }
    write(download, "in")
    grade("in")
    files = {canvas_ids(name)[1]: content for name, content in returned().items()}
    assert files.keys() == {"1", "3", "4", "5"}
    notebook = nbformat.reads(files["1"].decode(), 4)
    nbformat.validate(notebook)
    assert "<b>15</b> of 17" in notebook.cells[0].source
    assert not re.search(r"[\n$`]", notebook.cells[0].source)
    assert "# 17 of 17" in files["3"].decode()
    assert all(line.startswith("#") for line in files["3"].decode().splitlines())
    assert b"<b>17</b>" in zipfile.ZipFile(io.BytesIO(files["4"])).read("feedback.html")
    with tarfile.open(fileobj=io.BytesIO(files["5"])) as archive:
        assert archive.getnames() == ["feedback.html"]
    assert "attach their pages by hand: e_105, f_106" in grade.said


def test_canvas_late_flag_outweighs_an_earlier_time(grade, work, write):
    write({"in/ashann_LATE_4101_9_a.ipynb": work.right, "s.toml": RULES})
    write({"t.csv": "student,time\nashann,2026-10-05 12:00"})
    row = grade("in", "--settings", "s.toml", "--times", "t.csv")["ashann_4101"]
    assert row["status"] == "needs time" and "early" not in row["note"]
    assert grade("in", "--confirm", "ashann")["ashann_4101"]["total"] == "17"


def test_an_anonymous_id_is_never_a_users(grade, work, write):
    write({"in/anon_4101_9_a.ipynb": work.right, "e.csv": SMALL_CANVAS})
    with pytest.raises(GraderError, match="anonymous download's ids are not"):
        grade("in", "--gradebook", "e.csv")
    assert grade("in")["anon_4101"]["total"] == "17"


OVERRIDES = {
    "English": (
        "Identifier,Full name,Status,Allow submissions from,Due date,Cut-off date,Grade,"
        "Maximum grade,Grade can be changed,Last modified (submission),Last modified (grade)",
        "Submitted for grading",
        "Extension granted until: ",
        "October {}, 2026, 5:00 PM",
    ),
    "German": (
        "ID,Vollständiger Name,Status,Abgabebeginn,Fälligkeitsdatum,Letzte Abgabemöglichkeit,"
        "Bewertung,Bestwertung,Bewertung kann geändert werden,Zuletzt geändert (Abgabe),"
        "Zuletzt geändert (Bewertung)",
        "Zur Bewertung abgegeben",
        "Erweiterung der Abgabe möglich bis: ",
        "{}. Oktober 2026, 17:00",
    ),
}


@pytest.mark.parametrize("language", OVERRIDES)
def test_moodles_extensions_and_overrides(language, grade, work, write, table):
    header, done, until, day = OVERRIDES[language]
    students = [  # their status, due date and day of handing in
        ("Ann Ash", f"{done} - {until}{day.format(12)}", 5, 10),
        ("Bo Bay", done, 12, 10),
        ("Cy Cox", f"{done} – 1 day late – {until}{day.format(9)}", 5, 10),
        ("Di Day", done, 5, 10),
        ("Ed Eng", "Draft (not submitted)", 5, 4),
    ]
    lines = [header]
    for id, (name, status, due, came) in enumerate(students, 31):
        dates = f',"{day.format(due)}","{day.format(20)}"'
        lines.append(
            f'Participant {id},{name},"{status}",{dates},,17.00,Yes,"{day.format(came)}",-'
        )
        write({f"in/{name}_{id}_assignsubmission_file/a.ipynb": work.right})
    write({"w.csv": "\n".join(lines), "s.toml": RULES})
    grades = grade("in", "--gradebook", "w.csv", "--settings", "s.toml")
    assert uploaded(table, 1, 6) == ["17", "17", "15.3", "0", "17"]
    assert "extension to 2026-10-12 17:00" in grades["Ann Ash_31"]["note"]
    assert "a draft" in grades["Ed Eng_35"]["note"]
    assert 'tick "Allow updating records that have been modified more recently' in grade.said


@pytest.mark.parametrize("heading", ["Group", "Gruppe"])
def test_moodle_groups(heading, grade, work, write, table):
    lines = [
        f"Identifier,Full name,Status,{heading},Grade,Maximum grade,"
        "Last modified (submission),Last modified (grade)"
    ]
    groups = ["R&D_1", "R&D_1", "Bay team", "Bay team", "Default group", "Idle"]
    names = ["Ann Ash", "Bo Bay", "Cy Cox", "Di Day", "Ed Eng", "Flo Fox"]
    for id, (name, group) in enumerate(zip(names, groups, strict=True), 31):
        time = "6 October 2026 9:00 AM" if group == "Bay team" else "5 October 2026 9:00 AM"
        lines.append(f"Participant {id},{name},Submitted for grading,{group},,17.00,{time},-")
    folders = {"Ramp;D 1_7": work.right, "Bay team_32": work.flawed, "Default group": work.flawed}
    write({f"in/{name}_assignsubmission_file/a.ipynb": text for name, text in folders.items()})
    write({"w.csv": "\n".join(lines), "s.toml": RULES})
    assert len(grade("in", "--gradebook", "w.csv", "--settings", "s.toml")) == 6
    assert uploaded(table, 1, 4) == ["17", "17", "13.5", "13.5", "15", ""]
    pages = {name.split("_")[1]: page for name, page in returned().items()}  # by the group's id
    assert pages.keys() == {"7", "32"}
    assert b"<h1>Cy Cox and Di Day</h1>" in pages["32"]


BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,Quiz Points Grade <Numeric MaxPoints:5>,\
Sonnet search Points Grade <Numeric MaxPoints:34 Weight:10 Category:Labs>,\
Labs Subtotal Numerator,End-of-Line Indicator
#0071,#ann,Ash,Ann,ann@x.edu,4,,4,#
#0072,#bo,Bay-Li,Bo,bo@x.edu,3,,3,#
#0073,#cy1,Cox,Cy,cy1@x.edu,,,,#
#0074,#cy2,Cox,Cy,cy2@x.edu,,,,#
#0075,#di,Day,Di,di@x.edu,,Exempt,,#
"""


def test_brightspace(grade, work, write, zipped, table):
    download = {
        "601-77 - Ann Ash - Sep 30, 2026 910 PM/a.ipynb": work.flawed,
        "601-77 - Ann Ash - Oct 5, 2026 459 PM/a.ipynb": work.right,
        "601-77 - Ann Ash - Oct 5, 2026 1201 AM/a.ipynb": work.flawed,
        "602-77 - Bo Bay-Li - Oct 5, 2026 501 PM - week 4 - final.ipynb": work.right,
        "604-77 - Cy Cox - 5 October 2026 1130/a.ipynb": work.flawed,
        "index.html": "<html></html>",
    }
    write({"in.zip": zipped(download), "e.csv": BRIGHTSPACE, "s.toml": RULES})
    grades = grade("in.zip", "--gradebook", "e.csv", "--settings", "s.toml")
    assert "Matches several rows" in grades["Cy Cox_604"]["note"]
    assert uploaded(table, 1, 2) == ["34", "30.6", "", ""]
    write({"s.toml": RULES + '[students]\n"Cy Cox_604" = "cy2"'})
    grade("in.zip", "--settings", "s.toml")
    heading = "Sonnet search Points Grade <Numeric MaxPoints:34 Weight:10 Category:Labs>"
    assert table("gradebook.csv") == [
        ["OrgDefinedId", "Username", heading, "End-of-Line Indicator"],
        ["#0071", "#ann", "34", "#"],
        ["#0072", "#bo", "30.6", "#"],
        ["#0073", "#cy1", "", "#"],
        ["#0074", "#cy2", "30", "#"],
    ]
    assert b"latest of 3" in returned()["601-77 - Ann Ash - Oct 5, 2026 459 PM/feedback.html"]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["export/ann/a.ipynb", "export/bo/b.ipynb"], ["ann", "bo"]),
        (["one/two/ann/main.py", "one/two/bo/main.py"], ["ann", "bo"]),
        (["ann/src/main.py", "ann/utils/text.py"], ["ann"]),
        (["ann/a.ipynb", "ann/old/a.ipynb"], ["ann"]),
    ],
)
def test_a_folder_around_the_class_is_not_a_student(names, students, grade, work, write):
    write({name: work.script if name.endswith(".py") else work.right for name in names}, "in")
    assert list(grade("in")) == students
