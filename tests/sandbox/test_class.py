"""A generated class with every kind of notebook in it, from Canvas's download to its gradebook."""

import csv
import io
import zipfile

from sandbox import styles
from typer.testing import CliRunner

from grader.cli import app

HELD = {name: style for name, (style, _) in styles.HELD_STYLES.items()}
KINDS = styles.RIGHT_STYLES | styles.KINDLY_STYLES | styles.WRONG_STYLES | HELD


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_from_download_to_gradebook(examiner, assignment, tmp_path):
    notebooks = {name: styles.notebook_of(styles.cells_of(style)) for name, style in KINDS.items()}
    notebooks["release"] = styles.notebook_of(styles.solved_from_the_release(assignment.name))
    download, export = {}, ["Student,ID,SIS User ID,SIS Login ID,Section,Sonnet search (5)"]
    export.append("    Points Possible,,,,,17.00")
    for number, (name, notebook) in enumerate(notebooks.items(), 1):
        files = {"work.ipynb": notebook} | (KINDS[name].files if name in KINDS else {})
        in_folder = {f"week 4/{path}": text for path, text in files.items()}
        download[f"generated_{number}_{900 + number}_work.zip"] = zipped(in_folder)
        export.append(f"{name.replace(',', '')},{number},,s{number},A,")
    (tmp_path / "in.zip").write_bytes(zipped(download))
    (tmp_path / "export.csv").write_text("\n".join(export), encoding="utf-8")
    command = ["grade", assignment.name, str(tmp_path / "in.zip"), "--out", str(tmp_path / "out")]
    command += ["--gradebook", str(tmp_path / "export.csv")]
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output

    uploaded = {
        r["ID"]: r["Sonnet search (5)"] for r in rows_of(tmp_path / "out" / "gradebook.csv")
    }
    grades = {
        row["student"].rpartition("_")[2]: row for row in rows_of(tmp_path / "out" / "grades.csv")
    }
    for number, name in enumerate(notebooks, 1):
        grade, sent = grades[str(number)], uploaded.get(str(number), "")
        if name in HELD:
            assert (grade["status"], grade["total"], sent) == ("held", "", ""), name
            assert float(grade["search"]) == 8, name
        else:
            assert (grade["status"], float(sent)) == ("graded", float(grade["total"])), name
            assert (float(sent) == 17) == (name not in styles.WRONG_STYLES), name
