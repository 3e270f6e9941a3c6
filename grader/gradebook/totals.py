"""One student's grade, from verdicts, marks and lateness."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.gradebook.lateness import Lateness
from grader.gradebook.marks import HELD, TOTAL, Mark
from grader.gradebook.points import rounded
from grader.gradebook.scheme import Scheme
from grader.gradebook.screening import Screened, Version
from grader.gradebook.students import Student
from grader.sandbox.holds import Hold
from grader.submissions import Ungradable
from mrlib.errors import without_addresses
from mrlib.tutor.judging import NOT_ATTEMPTED, Verdict

GRADED, BY_HAND, TOO_LATE = "graded", "graded by hand", "too late"
NEEDS_MARKS, NEEDS_TIME, NO_SUBMISSION = "needs marks", "needs time", "no submission"


class Score(NamedTuple):
    """What is kept of a verdict once its feedback page has been written."""

    verdict: str
    message: str
    mistake: str
    hint: str
    unmet: tuple[str, ...]
    line: str

    @classmethod
    def of(cls, verdict: Verdict) -> Score:
        message = without_addresses(verdict.message[:1000])  # differs by the run
        unmet = tuple(rule.name for rule, met in verdict.met if not met)
        return cls(
            verdict.status, message, verdict.mistake, verdict.hint[:1000], unmet, verdict.line
        )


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
    findings: list[str] = field(default_factory=list)  # the same, in words that others may share
    holds: Sequence[Hold] = ()  # those that no mark has settled
    version: Version = field(default_factory=Version)

    @property
    def note(self) -> str:
        said = [self.cause, *self.doubts, *self.findings, self.lateness.words]
        return " ".join(dict.fromkeys(filter(None, said)))


def grade_of(
    student: Student,
    outcome: list[Verdict] | Ungradable,
    holds: Sequence[Hold],
    screened: Screened,
    lateness: Lateness,
    scheme: Scheme,
) -> Grade:
    marks = screened.marks
    grade = Grade(student, marks, lateness=lateness, doubts=[*student.doubts, *screened.doubts])
    verdicts = [] if isinstance(outcome, Ungradable) else outcome
    grade.scores = {verdict.exercise: Score.of(verdict) for verdict in verdicts}
    grade.points = {verdict.exercise: rounded(verdict.points) for verdict in verdicts}
    given = [(mark, rounded(mark.points)) for mark in marks if mark.points is not None]
    overrides = {mark.part: points for mark, points in given if mark.is_override}
    grade.points |= overrides
    grade.adjustments = sum(points for mark, points in given if not mark.is_override)
    final = grade.points.pop(TOTAL, None)
    if final is not None:
        grade.status, grade.total = BY_HAND, final
        grade.adjustments = final - sum(grade.points.values())
    elif isinstance(outcome, Ungradable) and scheme.exercises.keys() - grade.points.keys():
        grade.status, grade.cause = outcome.status, outcome.message
    else:
        grade.holds = [hold for hold in holds if hold.exercise not in overrides]
        _add_up(grade, scheme, screened.is_waiting)
    return grade


def _add_up(grade: Grade, scheme: Scheme, is_waiting: bool) -> None:
    earned, lateness = max(0, sum(grade.points.values()) + grade.adjustments), grade.lateness
    if lateness.is_doubtful:
        grade.doubts.append(lateness.words)
    if lateness.advice:
        grade.doubts.append(lateness.advice)
    required = [part for part in scheme.marked if part not in scheme.extra_credit]
    if not lateness.is_accepted and not is_waiting:
        grade.status, grade.cause, grade.holds = TOO_LATE, lateness.words, ()
    elif grade.holds:
        grade.status = HELD
        grade.cause = " ".join(dict.fromkeys(hold.cause for hold in grade.holds))
    elif lateness.percent is None:
        grade.status, grade.cause = NEEDS_TIME, lateness.words
    elif is_waiting:
        grade.status, grade.cause = NEEDS_MARKS, "A mark is waiting to be checked."
    elif unmarked := [part for part in required if part not in grade.points]:
        grade.status, grade.cause = NEEDS_MARKS, f"Not yet marked: {', '.join(unmarked)}."
    elif not grade.scores:
        grade.status = BY_HAND
    if lateness.percent is not None and grade.status in (GRADED, BY_HAND, TOO_LATE):
        grade.total = rounded(earned * (100 + lateness.percent) / 100)
        grade.late_points = grade.total - earned
    if grade.scores and not grade.holds and not any(map(grade.points.get, scheme.exercises)):
        if all(score.verdict in NOT_ATTEMPTED.values() for score in grade.scores.values()):
            grade.doubts.append("No exercise was started. Is it the copy that they worked in?")
        else:
            grade.doubts.append("No exercise earned a point.")
