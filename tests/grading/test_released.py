"""What mrlib 0.1.0 read and wrote still opens. released/README.md describes the sample."""

import shutil
import zipfile
from pathlib import Path

import pytest

from grader.errors import GraderError

pytestmark = pytest.mark.usefixtures("warm")

RULES = ["--gradebook", "export.csv", "--settings", "settings.toml", "--times", "times.csv"]
ALL = [*RULES, "--marks", "marks.csv"]


@pytest.fixture(autouse=True)
def sample(write):
    shutil.copytree(Path(__file__).with_name("released"), write({}), dirs_exist_ok=True)
    Path("results").rename("out")


def test_the_same_inputs_give_the_same_grades(grade, table):
    before = table("grades.csv"), table("gradebook.csv")
    grade("download.zip", *ALL)
    assert [row[:-1] for row in table("grades.csv")] == [row[:-1] for row in before[0]]
    assert table("gradebook.csv") == before[1]
    assert grade.said.startswith("No work and no total has changed")
    assert not Path("out/kept").exists()


def test_its_marks_and_its_class_are_not_dropped(grade, work, write, table):
    before = table("grades.csv")
    with pytest.raises(GraderError, match="Give --marks once more"):
        grade("download.zip", *RULES)
    write({"ann.ipynb": work.right, "marks.csv": "student,add,reason\nann,1,Neat"})
    with pytest.raises(GraderError, match="Grade the whole class into it once"):
        grade(
            "ann.ipynb", "--gradebook", "export.csv", "--marks", "marks.csv", "--forget", "settings"
        )
    assert table("grades.csv") == before


def test_what_has_changed_since_is_seen(grade, write, table):
    zipfile.ZipFile("download.zip").extractall("in")
    shutil.copy("in/ashann_211_901_a.ipynb", "in/baybo_LATE_212_902_a.ipynb")
    export = Path("export.csv").read_text(encoding="utf-8")
    write({"export.csv": export.replace("ann,A,", "ann,A,44").replace("cy,A,", "cy,A,31")})
    grades = grade("in", *ALL)
    assert "changed work (1): baybo_212" in grade.said
    assert grades["baybo_212"]["status"] == "needs marks"
    assert [row[-1] for row in table("gradebook.csv")[2:]] == ["44", "", "31", "18", ""]
