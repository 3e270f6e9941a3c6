"""The same assignment and class as an nbgrader course, with the same cases as assertions."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from grader.assignment import Assignment
from grader.authoring.tabulating import grading_tables
from mrlib.tutor.table import Table

NAME = "assignment"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
TEST = """\
import json

import mrlib as mr
from mrlib.tutor.agreeing import passes
from mrlib.tutor.running import helpers, run_case
from mrlib.tutor.table import Table

_table = Table.from_json(json.loads({table!r}))
for _number, _case in enumerate(_table.task.cases):
    try:
        _outcome = run_case(_table.task, _case, helpers(_table.task), globals())
    except mr.JobError as error:  # `mr.todo` shows no traceback, which would count as a pass
        raise AssertionError(error) from None
    assert passes(_table, _number, _outcome)
"""


class Course:
    def __init__(self, folder: Path, assignment: Assignment, solved: list[str]) -> None:
        self.folder = folder
        os.environ["PATH"] += os.pathsep + sysconfig.get_path("scripts")  # nbgrader runs `alembic`
        self._tests = [cell for table in grading_tables(assignment) for cell in _tests(table)]
        self._write(folder / "source" / NAME, solved)
        self._nbgrader("generate_assignment", NAME)

    def submit(self, student: str, cells: list[str]) -> Path:
        return self._write(self.folder / "submitted" / student / NAME, cells)

    def autograde(self) -> None:
        self._nbgrader("autograde", NAME)

    def points(self) -> dict[tuple[str, str], float]:
        """By student and exercise."""
        from nbgrader.api import Gradebook

        points: dict[tuple[str, str], float] = {}
        with Gradebook(f"sqlite:///{self.folder / 'gradebook.db'}") as book:
            for submission in book.assignment_submissions(NAME):
                for grade in submission.notebooks[0].grades:
                    key = submission.student.id, grade.name.rpartition("-")[0]
                    points[key] = points.get(key, 0) + grade.score
        return points

    def _write(self, folder: Path, sources: list[str]) -> Path:
        answers = [_cell(source, f"cell-{n}", solution=True) for n, source in enumerate(sources)]
        folder.mkdir(parents=True)
        path = folder / f"{NAME}.ipynb"
        path.write_text(json.dumps(new_notebook(cells=answers + self._tests, metadata=KERNEL)))
        return path

    def _nbgrader(self, *arguments: str) -> None:
        command = [
            sys.executable,
            "-m",
            "nbgrader",
            *arguments,
            "--CourseDirectory.course_id=benchmark",
        ]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if run.returncode:
            sys.exit(run.stderr[-3000:])


def _tests(table: Table) -> list[nbformat.NotebookNode]:
    """A cell for each criterion, so that partial credit is the same."""
    task, cells = table.task, []
    for number, rule in enumerate(task.rules):
        own = [n for n, case in enumerate(task.cases) if case.rule == number]
        part = table._replace(
            task=task._replace(cases=[task.cases[n] for n in own]),
            expected=[table.expected[n] for n in own],
            limits=[table.limits_on(n) for n in own],
            known=[],
        )
        source = TEST.format(table=json.dumps(part))
        cells.append(_cell(source, f"{task.id}-{number}", grade=True, points=rule.points))
    return cells


def _cell(source: str, name: str, **kind: object) -> nbformat.NotebookNode:
    marks = {"grade_id": name, "schema_version": 3, "grade": False, "solution": False} | kind
    return new_code_cell(source, metadata={"nbgrader": marks | {"locked": marks["grade"]}})
