"""One student's grade, from verdicts, marks and lateness."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.gradebook.lateness import Lateness
from grader.gradebook.marks import TOTAL, Mark
from grader.gradebook.points import rounded
from grader.gradebook.scheme import Scheme
from grader.gradebook.students import Student
from grader.submissions import Ungradable
from mrlib.tutor.judging import NOT_ATTEMPTED, Verdict

GRADED, BY_HAND = "graded", "graded by hand"
NEEDS_MARKS, NO_SUBMISSION = "needs marks", "no submission"


class Score(NamedTuple):
    """What is kept of a verdict once its feedback page has been written."""

    verdict: str
    message: str
    mistake: str
    hint: str
    unmet: tuple[str, ...]

    @classmethod
    def of(cls, verdict: Verdict) -> "Score":
        message = re.sub(r" at 0x[0-9a-fA-F]+", "", verdict.message[:1000])  # differs by the run
        unmet = tuple(rule.name for rule, met in verdict.met if not met)
        return cls(verdict.status, message, verdict.mistake, verdict.hint[:1000], unmet)


@dataclass
class Grade:
    student: Student
    marks: list[Mark]
    status: str = GRADED
    cause: str = ""  # of any other status
    scores: dict[str, Score] = field(default_factory=dict)
    points: dict[str, float] = field(default_factory=dict)  # of each part that has some
    adjustments: float = 0
    lateness: Lateness = field(default_factory=Lateness)
    late_points: float = 0
    total: float | None = None
    doubts: list[str] = field(default_factory=list)  # these call for a look, but block nothing

    @property
    def note(self) -> str:
        said = [self.cause, *self.doubts, self.lateness.words]
        return " ".join(dict.fromkeys(filter(None, said)))


def grade_of(
    student: Student,
    outcome: list[Verdict] | Ungradable,
    marks: list[Mark],
    lateness: Lateness,
    scheme: Scheme,
) -> Grade:
    grade = Grade(student, marks, lateness=lateness, doubts=list(student.doubts))
    verdicts = [] if isinstance(outcome, Ungradable) else outcome
    grade.scores = {verdict.exercise: Score.of(verdict) for verdict in verdicts}
    grade.points = {verdict.exercise: rounded(verdict.points) for verdict in verdicts}
    given = [(mark, rounded(mark.points)) for mark in marks if mark.points is not None]
    grade.points |= {mark.part: points for mark, points in given if mark.is_override}
    grade.adjustments = sum(points for mark, points in given if not mark.is_override)
    final = grade.points.pop(TOTAL, None)
    if final is not None:
        grade.status, grade.total = BY_HAND, final
        grade.adjustments = final - sum(grade.points.values())
    elif isinstance(outcome, Ungradable) and scheme.exercises.keys() - grade.points.keys():
        grade.status, grade.cause = outcome.status, outcome.message
    else:
        _add_up(grade, scheme)
    return grade


def _add_up(grade: Grade, scheme: Scheme) -> None:
    earned, lateness = max(0, sum(grade.points.values()) + grade.adjustments), grade.lateness
    grade.doubts += [lateness.words] * lateness.is_doubtful
    if not lateness.is_accepted:
        grade.status, grade.cause = "too late", lateness.words
    elif lateness.percent is None:
        grade.status, grade.cause = "needs time", lateness.words
    elif unmarked := [part for part in scheme.marked if part not in grade.points]:
        grade.status, grade.cause = NEEDS_MARKS, f"Not yet marked: {', '.join(unmarked)}."
    elif not grade.scores:
        grade.status = BY_HAND
    if lateness.percent is not None and grade.status != NEEDS_MARKS:
        grade.total = rounded(earned * (100 + lateness.percent) / 100)
        grade.late_points = grade.total - earned
    if grade.scores and not any(grade.points[exercise] for exercise in scheme.exercises):
        if all(score.verdict in NOT_ATTEMPTED.values() for score in grade.scores.values()):
            grade.doubts.append("No exercise was started. Is it the copy that they worked in?")
        else:
            grade.doubts.append("No exercise earned a point.")
