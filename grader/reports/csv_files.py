"""The rows of grades.csv and scores.csv."""

from collections.abc import Iterator

from grader.gradebook.scheme import Scheme
from grader.gradebook.spreadsheets import Cells
from grader.gradebook.totals import Grade, Score


def grades_table(grades: list[Grade], scheme: Scheme) -> Iterator[Cells]:
    yield ["student", "status", *scheme.parts, "adjustments", "lateness", "total", "out_of", "note"]
    for grade in grades:
        is_settled = grade.total is not None
        yield [
            grade.student.id,
            grade.status,
            *map(grade.points.get, scheme.parts),
            grade.adjustments if is_settled or grade.adjustments else None,
            grade.late_points if is_settled else None,
            grade.total,
            scheme.out_of,
            grade.note,
        ]


def scores_table(grades: list[Grade], scheme: Scheme) -> Iterator[Cells]:
    yield ["student", "exercise", "points", "out_of", "verdict", "message", "mistake", "line"]
    for grade in grades:
        reasons = {mark.part: mark.reason for mark in grade.marks if mark.is_override}
        for exercise, out_of in scheme.exercises.items():
            score = grade.scores.get(exercise) or Score(grade.status, grade.cause, "", "", (), "")
            if exercise in reasons:
                score = score._replace(verdict="overridden", message=reasons[exercise])
            about: Cells = [grade.student.id, exercise, grade.points.get(exercise), out_of]
            yield [*about, score.verdict, score.message, score.mistake, score.line]
