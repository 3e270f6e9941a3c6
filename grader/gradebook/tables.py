"""The rows of grades.csv, scores.csv and the file to upload."""

import math
from collections.abc import Iterator

from grader.gradebook.exports import Export, Row
from grader.gradebook.points import as_number, shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.spreadsheets import Verbatim
from grader.gradebook.totals import Grade

Cells = list[str | float | None]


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
    yield ["student", "exercise", "points", "out_of", "verdict", "message", "mistake"]
    for grade in grades:
        reasons = {mark.part: mark.reason for mark in grade.marks if mark.is_override}
        for exercise, out_of in scheme.exercises.items():
            verdict, message, mistake = grade.scores.get(exercise, (grade.status, grade.cause, ""))[
                :3
            ]
            if exercise in reasons:
                verdict, message = "overridden", reasons[exercise]
            points = grade.points.get(exercise)
            yield [grade.student.id, exercise, points, out_of, verdict, message, mistake]


class Upload:
    """The export's own rows, with this assignment's column filled in and the others left out."""

    def __init__(self, export: Export, grades: list[Grade], scheme: Scheme) -> None:
        self.notices: list[str] = []
        self._export, self._out_of = export, scheme.out_of
        self._points = scheme.out_of if math.isnan(export.points) else export.points
        self._totals = {g.student.row.lms_id: g.total for g in grades if g.student.row}
        self._capped: list[str] = []
        self._kept: list[str] = []
        self.rows: list[Cells] = [[export.header[at] for at in export.kept]]
        if export.has_points_row:
            self.rows.append(["    Points Possible", *[""] * (len(export.kept) - 2), self._points])
        self.rows += map(self._row, export.rows)
        heading = export.header[export.grade_at]
        self.summary = f"{export.lms}'s column {heading!r}, out of {shown(self._points)}"
        if math.isnan(export.points):
            self.notices.append(
                "The gradebook has no Points Possible row, so totals are not scaled."
            )
        if self._capped:
            names = ", ".join(self._capped)
            self.notices.append(
                f"Moodle takes nothing above its maximum, which these get: {names}."
            )
        if self._kept:
            self.notices.append(f"These keep what the gradebook had: {', '.join(self._kept)}.")

    def _row(self, row: Row) -> Cells:
        cells: Cells = list(row.line.cells)
        cells[self._export.key_at] = Verbatim(row.line.cells[self._export.key_at])
        cells[self._export.grade_at] = self._grade(row)
        return [cells[at] for at in self._export.kept]

    def _grade(self, row: Row) -> str | float | None:
        total, before = self._totals.get(row.lms_id), row.line.cells[self._export.grade_at]
        # A blank would wipe out a grade that was entered in the LMS, and a grade an excusal.
        is_excused, entered = before.upper() == "EX", as_number(before)
        if is_excused or (total is None and entered is not None):
            self._kept.append(row.student)
            return before if is_excused else entered
        if total is None:
            return None
        scaled = total * self._points / (self._out_of or self._points)
        if self._export.lms == "Moodle" and scaled > self._points + 0.001:
            self._capped.append(row.student)
            return self._points
        return scaled
