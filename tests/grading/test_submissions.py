import io
import json
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import samples
from grader.assignment import assignments
from grader.errors import GraderError
from grader.submissions import Ungradable, open_download, read_folder, read_work
from grader.submissions.files import MAX_BYTES, MAX_FILES, File


def cells_of(notebook):
    cells = json.loads(notebook)["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def tarred(name, text):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(text.encode())
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o120777 << 16
    return member


def test_the_work_is_found_however_it_comes(assignment, work, write, zipped):
    inner = {
        "hw/answers.ipynb": work.right,
        "__MACOSX/hw/._answers.ipynb": "\0\5",
        "hw/.ipynb_checkpoints/answers-checkpoint.ipynb": work.flawed,
        link("hw/.venv/bin/python"): "/usr/bin/python3",
    }
    played_with = work.untouched.replace('"mr.check()"', '"print(1 + 1)"')
    assert played_with != work.untouched
    forms = {
        "renamed": {"Copy of Untitled (2).IPYNB": work.right},
        "browser": {"a.ipynb.txt": work.right},
        "no ending": {"homework": work.right, "README": "Hello"},
        "notepad": {"a.ipynb": work.right.replace("\n", "\r\n").encode("utf-8-sig")},
        "powershell": {"a.ipynb": work.right.encode("utf-16")},
        "not strict": {"a.ipynb": work.right.replace('"nbformat": 4', '"x": NaN, "nbformat": 4')},
        "zip in zip": {"a.zip": zipped({"b.zip": zipped(inner), "README.txt": "Ours"})},
        "tar": {"a.tar.gz": tarred("./hw/a.ipynb", work.right)},
        "handout too": {"a.ipynb": work.untouched, "b.ipynb": work.right, "c.ipynb": played_with},
        "copies": {"a.ipynb": work.right, "b/a.ipynb": work.right, "a.py": work.script},
    }
    for form, files in forms.items():
        assert read_folder(write(files, form), assignment).cells == cells_of(work.right), form


def test_each_lesson_is_told_from_all_the_others(write):
    notebooks = {f"{n}.ipynb": samples.notebook(a, {}) for n, a in enumerate(assignments())}
    for name, assignment in zip(notebooks, assignments(), strict=True):
        assert read_folder(write(notebooks, "all"), assignment).file == name
        for other in set(assignments()) - {assignment}:
            with pytest.raises(Ungradable, match=f"answers {assignment.name}") as caught:
                read_folder(write({name: notebooks[name]}, assignment.name), other)
            assert caught.value.status == "wrong assignment"


def test_what_cannot_be_graded_is_named(assignment, work, write, zipped):
    deep = zipped({"a.ipynb": work.right})
    for _ in range(5):
        deep = zipped({"a.zip": deep})
    good = {"a.ipynb": work.right}
    cases = [
        ("empty", {"a.ipynb": ""}),
        ("empty", {"a.ipynb": '{"cells": []}'}),
        ("empty", {"a.zip": zipped({})}),
        ("unreadable", {"a.ipynb": work.right[:900]}),
        ("unreadable", {"a.ipynb": work.right[:900], "b.ipynb": work.untouched}),
        ("unreadable", {"a.ipynb": "<!DOCTYPE html><html>"}),
        ("unreadable", {"a.ipynb": '{"cells":' + "[" * 100_000}),
        ("unreadable", {"a.zip": zipped(good)[:-40]}),
        ("no code", {"a.pdf": "%PDF-1.4"}),
        ("no code", {"a.ipynb": "%PDF-1.4"}),
        ("wrong assignment", {"a.py": "def fibonacci(n): pass"}),
        ("several answers", {"a.ipynb": work.right, "b.ipynb": work.flawed}),
        ("unsafe", {"a.zip": zipped({**good, "../b.txt": ""})}),
        ("unsafe", {"a.zip": zipped({**good, "..\\b.txt": ""})}),
        ("unsafe", {"a.zip": zipped({**good, link("b"): "../../canary"})}),
        ("unsafe", {"a.tgz": tarred("/a.ipynb", work.right)}),
        ("too large", {"a.zip": zipped({"a.ipynb": bytes(MAX_BYTES + 1)})}),
        ("too large", {"a.zip": zipped({str(n): "" for n in range(MAX_FILES + 1)})}),
        ("too large", {"a.zip": deep}),
        ("too large", {"a.py": "x = 1\n" * 900_000}),
        ("wrong assignment", {"a.py": "x:" + " " * 1_000_000 + "1"}),
    ]
    for number, (status, files) in enumerate(cases):
        with pytest.raises(Ungradable) as caught:
            read_folder(write(files, str(number)), assignment)
        assert caught.value.status == status, (number, caught.value.message)


def test_a_damaged_file_beside_the_work_is_mentioned(assignment, work, write):
    found = read_folder(write({"a.ipynb": work.right, "b.ipynb": work.right[:99]}), assignment)
    assert found.file == "a.ipynb"
    assert "b.ipynb is damaged" in found.doubts[0]


def test_characters_that_python_rejects_cost_only_their_cell(grade, work, write):
    write({"in/ann.ipynb": work.right.replace('"mr.check()"', '"x = \\ud83d \\u0000"')})
    assert grade("in")["ann"]["total"] == "17"


def test_links_are_not_followed(grade, work, write):
    folder = write({"ann.ipynb": work.right, "cy/README": "", "ed/a.ipynb": work.right}, "in")
    (folder / "bo.ipynb").symlink_to("ann.ipynb")
    (folder / "cy" / "a.ipynb").symlink_to("../ann.ipynb")
    (folder / "di").symlink_to("ed")
    totals = {student: row["total"] for student, row in grade("in").items()}
    assert totals == {"ann": "17", "bo": "", "cy": "", "di": "", "ed": "17"}


def test_own_modules_and_split_scripts_keep_their_credit(grade, assignment, write):
    cells = samples.code_cells(assignment, {})
    compare = next(cell for cell in cells if "def search_compare" in cell)
    rest = [cell for cell in cells if "def " in cell or "import " in cell]
    rest = "\n".join(cell for cell in rest if cell != compare)
    files = {
        "ann/main.py": f"from mine import search_compare\n{rest}",
        "ann/mine.py": compare + "\nassert len('''\\n''') == 1",
        "bo/one.py": rest,
        "bo/two.py": compare,
    }
    write(files, "in")
    assert [row["total"] for row in grade("in").values()] == ["17", "17"]


def test_all_of_a_canvas_students_files_count(grade, assignment, work, write, zipped):
    cells = [c for c in samples.code_cells(assignment, {}) if "def " in c or "import " in c]
    compare = next(cell for cell in cells if "def search_compare" in cell)
    rest = "\n".join(cell for cell in cells if cell != compare)
    download = {
        "ann_1_101_part-1.py": rest,
        "ann_1_102_part-2.py": compare,
        "bo_2_103_main-2.py": f"from mine import search_compare\n{rest}",
        "bo_2_104_mine-1.py": compare,
        "cy_3_105_a.ipynb": work.right,
        "cy_3_106_a-1.ipynb": work.flawed,
        "di_4_107_main.py": f"{rest}\nexec(open('more/compare.txt').read())",
        "di_4_108_data.zip": zipped({"more/compare.txt": compare}),
    }
    write({"in.zip": zipped(download)})
    rows = list(grade("in.zip").values())
    assert [row["total"] for row in rows] == ["17", "17", "15", "17"]
    assert "a-1.ipynb was graded" in rows[2]["note"]
    with pytest.raises(Ungradable, match="differently"):  # elsewhere a number means nothing
        read_folder(write({"a.ipynb": work.right, "a-1.ipynb": work.flawed}, "own"), assignment)


def test_odd_files_beside_the_work_do_no_harm(grade, work, write, zipped):
    odd = {"x" * 300: "", "a": "", "a/b": "", "d/" * 60 + "e": "", "empty/": "", "data": "mine"}
    write({"in/ann.zip": zipped({"a.ipynb": work.right, **odd})})
    assert grade("in")["ann"]["total"] == "17"


def test_the_solved_notebook_and_another_version_are_noticed(assignment, work, write):
    def read(text, fingerprint=None):
        notebook = json.loads(text)
        notebook["metadata"]["mrlib"] = {"fingerprint": fingerprint}
        found = read_folder(write({"a.ipynb": json.dumps(notebook)}), assignment)
        return found.is_solved_copy, found.is_other_version

    assert read(assignment.notebook_path.read_bytes()) == (True, False)
    assert read(work.right, assignment.fingerprint) == (False, False)
    assert read(work.right, "0" * 16) == (False, True)


@pytest.mark.parametrize("wrapper", ["", "Week 4/"])
@pytest.mark.parametrize(
    ("lms", "names", "students"),
    [
        ("", ["j.doe.ipynb", "j.doe.py", "bo/a.py", "cy.tar.gz", "../di.py"], "j.doe bo cy di"),
        ("", ["hw_4_2026_ann.py", "hw_4_2026_bo.py"], "hw_4_2026_ann hw_4_2026_bo"),
        (
            "Canvas",
            [
                "doej_LATE_1_70_a_1_2_b.py",
                "doej_2_71_a.py",
                "roe_3_text.html",
                "LATE_anon_x9_72_a.py",
            ],
            "doej_1 doej_2 roe_3 anon_x9",
        ),
        (
            "Moodle",
            [
                "Zoë_1_assignsubmission_file/a.py",
                "Zoë_1_assignsubmission_onlinetext/onlinetext.html",
                "Bo_2_assignsubmission_file_/a.py",
                "Participant_3_assignsubmission_file_a.py",
                "stray.py",
            ],
            "Zoë_1 Bo_2 Participant_3 stray",
        ),
        (
            "Blackboard",
            [
                "HW_4_j_doe_attempt_2026-10-05-10-00-00_a.py",
                "HW_4_bo_attempt_2026-10-05-10-00-00_a_b.py",
            ],
            "j_doe bo",
        ),
    ],
)
def test_layouts(lms, names, students, wrapper, write, zipped):
    folder = write({"in.zip": zipped({wrapper + name: "x" for name in [*names, ".DS_Store"]})})
    with open_download(folder / "in.zip") as download:
        assert download.lms == lms
        assert sorted(each.student for each in download.submissions) == sorted(students.split())


def test_a_download_that_cannot_be_used_is_refused(grade, write):
    write({"cut.zip": "PK\3\4", "none/.DS_Store": ""})
    for name, cause in [("cut.zip", "cut short"), ("none", "no submissions"), ("x", "No such")]:
        with pytest.raises(GraderError, match=cause):
            grade(name)


@given(name=st.sampled_from(["a.ipynb", "a.zip", "a.py", "a.tgz"]), data=st.data())
def test_damage_is_never_a_crash(assignment, name, data):
    notebook = '{"cells": [{"cell_type": "code", "source": ["def grep_mapper(): pass"]}]}'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.ipynb"), notebook)
    whole = data.draw(st.sampled_from([notebook.encode(), buffer.getvalue()]))
    at = data.draw(st.integers(0, len(whole)))
    damaged = whole[:at] + data.draw(st.binary(max_size=4)) + whole[at + 2 :]
    try:
        found = read_work([File(name, len(damaged), lambda: io.BytesIO(damaged))], assignment)
    except Ungradable as problem:
        assert problem.status and problem.message
    else:
        assert "grep_mapper" in found.cells[0]
