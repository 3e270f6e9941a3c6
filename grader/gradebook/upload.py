"""The file to upload: the export's own rows, with this assignment's column filled in."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from grader.gradebook.exports import Export, Row
from grader.gradebook.points import as_number, rounded, shown
from grader.gradebook.spreadsheets import Cells, Verbatim
from grader.gradebook.totals import Grade

EXCUSED = ("EX", "EXEMPT")
ADVICE = {
    "Moodle": (
        'When you upload the grades, tick "Allow updating records that have been modified more '
        'recently in Moodle than in the spreadsheet", or Moodle may skip rows. It then overwrites '
        "any grade entered since the worksheet was downloaded."
    )
}


class Difference(NamedTuple):
    """Between a grade that the LMS has and ours, in the LMS's points."""

    theirs: float
    ours: float


def points_in_lms(export: Export, out_of: float) -> float:
    return out_of if math.isnan(export.points) else export.points


def scaled(total: float, export: Export, out_of: float) -> float:
    points = points_in_lms(export, out_of)
    return rounded(total * points / (out_of or points or 1))


def capped(points: float, export: Export) -> float:
    return min(points, export.points) if export.lms == "Moodle" else points


class Upload:
    """`accounted` has, for each row, the grades that earlier runs wrote or said they would replace.

    Any other was entered in the LMS since, and stands unless its student is `confirmed`.
    """

    def __init__(
        self,
        export: Export,
        grades: list[Grade],
        out_of: float,
        accounted: Mapping[str, list[float]],
        confirmed: Collection[str],
        is_old: bool,  # the export may be from before the last upload
    ) -> None:
        self._is_old = is_old
        self.accounted = dict(accounted)
        self.replaced: dict[str, Difference] = {}  # by student
        self.changed_in_lms: dict[str, Difference] = {}
        self._export, self._out_of, self._confirmed = export, out_of, confirmed
        self._points = points_in_lms(export, out_of)
        self._grades = {grade.student.row.lms_id: grade for grade in grades if grade.student.row}
        self._above: list[str] = []
        self._kept: list[str] = []
        self.rows: list[Cells] = [[export.header[at] for at in export.kept]]
        if export.has_points_row:
            self.rows.append(["    Points Possible", *[""] * (len(export.kept) - 2), self._points])
        self.rows += filter(None, map(self._row, export.rows))
        self.lms, self.advice = export.lms, ADVICE.get(export.lms, "")

    @property
    def summary(self) -> str:
        column = f"{self._export.lms}'s column {self._export.header[self._export.grade_at]!r}"
        if self._points == self._out_of:
            return f"{column}, out of {shown(self._points)}"
        return f"{column}, scaled from {shown(self._out_of)} points to {shown(self._points)}"

    @property
    def notices(self) -> list[str]:
        notices, above = [], ", ".join(self._above)
        if math.isnan(self._export.points):
            notices.append("The gradebook gives no points possible, so totals are not scaled.")
        if above and self._export.lms == "Moodle":
            notices.append(f"Moodle takes nothing above its maximum, which these get: {above}.")
        if above and self._export.lms == "Brightspace":
            notices.append(f"Brightspace caps these, unless the item has Can Exceed: {above}.")
        if self._kept:
            notices.append(f"These keep what the gradebook had: {', '.join(self._kept)}.")
        return notices

    def _row(self, row: Row) -> Cells:
        export = self._export
        cells: Cells = list(row.line.cells)
        cells[export.key_at] = Verbatim(row.line.cells[export.key_at])
        if row.line.cells[export.grade_at].upper() in EXCUSED:  # a grade would undo the excusal
            self._kept.append(row.student)
            if export.lms == "Brightspace":  # which imports only numbers
                return []
        elif self._would_undo(row):
            return []
        else:
            cells[export.grade_at] = self._grade(row)
        return [cells[at] for at in export.kept]

    def _would_undo(self, row: Row) -> bool:
        """With no total, the row would put the old export's cell over what was uploaded since."""
        grade = self._grades.get(row.lms_id)
        has_total = grade is not None and grade.total is not None
        return self._is_old and not has_total and bool(self.accounted.get(row.lms_id))

    def _grade(self, row: Row) -> float | None:
        grade = self._grades.get(row.lms_id)
        theirs = as_number(row.line.cells[self._export.grade_at])
        known = self._known(row, theirs, bool(grade and grade.student.submissions))
        if grade is None or grade.total is None:
            if theirs is not None:
                self._kept.append(row.student)
            return theirs  # a blank would wipe it out
        ours = scaled(grade.total, self._export, self._out_of)
        if ours > self._points:
            self._above.append(row.student)
            ours = capped(ours, self._export)
        if theirs is not None and rounded(theirs) != ours:
            if rounded(theirs) not in known:
                if grade.student.id not in self._confirmed:
                    self.changed_in_lms[grade.student.id] = Difference(theirs, ours)
                    return theirs
                known.append(rounded(theirs))
            self.replaced[grade.student.id] = Difference(theirs, ours)
        if ours not in known[-1:]:
            known.append(ours)
        return ours

    def _known(self, row: Row, theirs: float | None, has_work: bool) -> list[float]:
        known = list(self.accounted.get(row.lms_id, []))
        if theirs is not None and row.lms_id not in self.accounted and has_work:
            known = [rounded(theirs)]  # it was there before any upload of ours
        elif theirs is not None and rounded(theirs) in known:
            known = known[known.index(rounded(theirs)) :]  # the older ones are gone from the LMS
        self.accounted[row.lms_id] = known
        return known
