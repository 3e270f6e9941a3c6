"""An instructor's own assignment: what reaches students, and what is refused."""

import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from authoring.commands import RELEASED, grades_in, succeed
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as text
from nbformat.v4 import new_raw_cell as raw

from grader.assignment import Assignment
from grader.authoring.releasing import release
from grader.errors import GraderError

GUIDE = Path(__file__).parents[2] / "docs" / "assignments.md"
ASKS_WHY = 'from grader import Question\nQUESTIONS = [Question("why", {"SECRET item": 1})]'
BLOCK = "### BEGIN SOLUTION\nSECRET\n### END SOLUTION"


@pytest.fixture
def weather(tmp_path):
    return shutil.copytree(RELEASED / "weather", tmp_path / "weather")


def extended(folder, cells=(), declarations=""):
    notebook = nbformat.read(path := folder / f"{folder.name}.ipynb", 4)
    notebook.cells += cells
    nbformat.write(notebook, path)
    with (folder / "exercises.py").open("a", encoding="utf-8") as exercises:
        exercises.write(f"\n{declarations}\n")
    return Assignment(folder)


def released(assignment):
    release([assignment], out := assignment.folder.parent / "out", None)
    return nbformat.read(out / "notebooks" / assignment.notebook_path.name, 4)


def test_a_folder_from_the_first_release_still_grades_builds_and_releases(weather, tmp_path):
    succeed("grade", weather, RELEASED / "submissions", "--out", tmp_path / "results")
    grades = grades_in(tmp_path / "results").values()
    assert [(row["total"], row["out_of"], row["note"]) for row in grades] == [
        ("4", "4", ""),
        ("1", "4", ""),
    ]
    succeed("build", weather, "--run")
    assert "hottest: passed" in (weather / "weather.ipynb").read_text(encoding="utf-8")
    handed_in = nbformat.read(RELEASED / "submissions" / "generated-right.ipynb", 4)
    assert released(Assignment(weather)).metadata.mrlib == handed_in.metadata.mrlib


def test_the_guides_numbers_classes_scripts_and_questions(tmp_path):
    folder, cells = tmp_path / "weather", []
    folder.mkdir()
    blocks = re.findall(
        r"^```(.*)\n((?s:.*?))^```", GUIDE.read_text(encoding="utf-8"), re.MULTILINE
    )
    for kind, source in blocks:
        if kind.endswith("cell"):
            cells.append((code if kind.startswith("python") else text)(source.strip()))
        elif "=" in kind:
            with (tmp_path / kind.partition("=")[2]).open("a", encoding="utf-8") as file:
                file.write(source)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "weather.ipynb")
    handout = nbformat.writes(released(Assignment(folder)))
    for secret in ("= 3", "max(", ".items()", "< 0", "go to one reducer", "plt.bar"):
        assert secret not in handout

    solved = re.sub(
        r" *### \w+ SOLUTION", "", (folder / "weather.ipynb").read_text(encoding="utf-8")
    )
    wrong = solved.replace("emitted = 3", "emitted = 2").replace("< 0", "<= 0")
    wrong = wrong.replace("self.highest[station] = max", "yield station, max")
    (tmp_path / "class").mkdir()
    for student, notebook in {"right": solved, "wrong": wrong, "untouched": handout}.items():
        (tmp_path / "class" / f"{student}.ipynb").write_text(notebook, encoding="utf-8")
    succeed("grade", folder, tmp_path / "class", "--out", tmp_path / "results")
    columns = ["hottest", "pairs_emitted", "in_mapper", "frost", "out_of"]
    assert {
        student: [row[column] for column in columns]
        for student, row in grades_in(tmp_path / "results").items()
    } == {"right": list("41229"), "wrong": list("40009"), "untouched": list("00009")}
    assert not (folder / "frost.py").exists()


@pytest.mark.parametrize(
    ("cell", "left"),
    [
        (text("**Answer (why):** SECRET\n\nSECRET"), "**Answer (why):** *Write your answer here.*"),
        (text("**Answer (why)**: SECRET"), "**Answer (why):** *Write your answer here.*"),
        (
            text("**Answer (why):** ![](attachment:a)", attachments={"a": {"image/png": "SECRET"}}),
            "**Answer (why):** *Write your answer here.*",
        ),
        (text(f"**Answer (why):** As\n{BLOCK}"), "**Answer (why):** As\n*Write your answer here.*"),
        (code("# Answer (why)\nSECRET"), "# Answer (why)\n# Your code here."),
        (code(f"# Answer (why)\nx = 1\n{BLOCK}"), "# Answer (why)\nx = 1\n# Your code here."),
    ],
)
def test_a_model_answer_and_its_rubric_never_reach_students(weather, tmp_path, cell, left):
    handout = released(extended(weather, [text("Why?"), cell], ASKS_WHY))
    assert handout.cells[-1].source == left
    assert "SECRET" not in nbformat.writes(handout)
    with ZipFile(*tmp_path.glob("out/*.whl")) as wheel:
        assert b"SECRET" not in wheel.read("mrlib/tutor/tables/weather.checks.json")


@pytest.mark.parametrize("block", [BLOCK, "<!-- BEGIN SOLUTION -->\nSECRET\n<!-- END SOLUTION -->"])
def test_a_block_in_markdown_becomes_a_line_of_text(weather, block):
    handout = released(extended(weather, [text(f"Why?\n\n{block}\n\nOn we go.")]))
    assert handout.cells[-1].source == "Why?\n\n*Write your answer here.*\n\nOn we go."


@pytest.mark.parametrize(
    ("cells", "declarations", "complaint"),
    [
        ([code("### BEGIN HIDDEN TESTS\nassert 1\n### END HIDDEN TESTS")], "", "another tool's"),
        ([text("=== BEGIN MARK SCHEME ===\n1\n=== END MARK SCHEME ===")], "", "another tool's"),
        ([code("x = 3 # SOLUTION")], "", "another tool's"),
        ([code("x = 3  # solution no prompt")], "", "another tool's"),
        ([code("# HIDDEN\nassert 1")], "", "another tool's"),
        ([code("''' # BEGIN PROMPT\nx = ...\n'''; # END PROMPT")], "", "another tool's"),
        ([text("**SOLUTION:** It is 3.")], "", "another tool's"),
        ([raw("# BEGIN TESTS")], "", "another tool's"),
        ([raw("# BEGIN SOLUTION"), code("x = 3"), raw("# END SOLUTION")], "", "no partner"),
        ([text("It is 3.", metadata={"nbgrader": {"solution": True}})], "", "nbgrader's metadata"),
        ([code('mr.check("coldest")')], "", "EXERCISES has no coldest"),
        ([text("Why?"), text("**Answer (why):** So.")], "", "doesn't list"),
        ([text("Why?"), text("**Answer why:** So.")], ASKS_WHY, "no cell starts with"),
        ([text("Why?\n\n**Answer (why):** So.")], ASKS_WHY, "first line of a cell"),
        ([text("**Answer (why):** So.")], ASKS_WHY, "ask it in a Markdown cell"),
        ([], ASKS_WHY.replace("why", "hottest"), "an id that no other"),
        ([], ASKS_WHY.replace(": 1", ": 'one'"), "a number for each"),
    ],
)
def test_what_would_leak_or_mislead_is_refused(weather, tmp_path, cells, declarations, complaint):
    with pytest.raises(GraderError, match=complaint):
        released(extended(weather, cells, declarations))
    assert not (tmp_path / "out").exists()


def test_ordinary_words_are_not_taken_for_markers(weather):
    cells = [text("# Solution\n\n## Hidden tests\n\nBegin tests early."), code("x = 3  # seed")]
    assert [cell.source for cell in released(extended(weather, cells)).cells[-2:]] == [
        cell.source for cell in cells
    ]


def test_a_blank_that_no_exercise_owns_is_pointed_out(weather, tmp_path):
    extended(
        weather, [code("def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION")]
    )
    assert "`f`, but no exercise gives it points" in succeed("release", tmp_path / "out", weather)


def test_build_warns_of_a_wrong_edit_that_keeps_full_marks(weather):
    exercises = weather / "exercises.py"
    only_warm = exercises.read_text(encoding="utf-8").replace("range(-30, 40)", "range(1, 40)")
    exercises.write_text(only_warm.replace("[0])", "[-9])"), encoding="utf-8")
    (weather / "programs.toml").unlink()
    extended(weather, [code('mr.map_reduce(reading_mapper, hottest_reducer, [("Oslo", [0])])')])
    assert "full marks" in succeed("build", weather)


def test_an_id_may_not_collide_with_one_from_an_earlier_release(weather, tmp_path):
    out = tmp_path / "out"
    (out / "notebooks").mkdir(parents=True)
    shutil.copy(RELEASED / "submissions/generated-right.ipynb", out / "notebooks/climate.ipynb")
    with ZipFile(out / "mrlib-0.1.0.post1-py3-none-any.whl", "w") as wheel:
        wheel.write(weather / "weather.checks.json", "mrlib/tutor/tables/climate.checks.json")
    with pytest.raises(GraderError, match="called hottest, and so has climate"):
        released(Assignment(weather))
    (out / "notebooks/climate.ipynb").unlink()
    assert released(Assignment(weather)) == released(Assignment(weather))


@pytest.mark.parametrize("name", ["warm.py", "./warm.py", '"warm.py"', "-a warm.py", "'warm.py' "])
def test_a_script_is_found_however_its_cell_names_it(weather, tmp_path, name):
    script = f"%%writefile {name}\n### BEGIN SOLUTION\nprint(input().upper())\n### END SOLUTION"
    declarations = """
EXERCISES.append(Exercise("warm", [], [Criterion(
    "shouts", 1, "mr.streaming('warm.py', lines=[line]).output",
    [{"line": "hot"}], lambda random: {"line": f"day {random.random()}"}, hidden_count=2,
)], scripts=["warm.py"]))
"""
    handout = released(extended(weather, [code(script)], declarations))
    assert 'mr.todo("warm")' in handout.cells[-1].source
