"""Bring together all that bears on one student's grade: verdicts, holds, marks and time."""

from collections.abc import Iterator, Sequence

from grader.assignment import Assignment
from grader.gradebook.lateness import Lateness, Timekeeper
from grader.gradebook.marks import HELD, TOTAL, Mark, Marks, held_group
from grader.gradebook.scheme import Scheme
from grader.gradebook.screening import Screened, Ties, Version, screen
from grader.gradebook.students import Student
from grader.gradebook.totals import Grade, grade_of
from grader.marking import Held, Marking, Paper, find_answers
from grader.sandbox.examiner import Examined
from grader.sandbox.holds import Hold
from grader.submissions import Submission, Ungradable, Work

SOLVED_COPY = "Has the solved notebook's markers, so may be a copy of it."
OTHER_VERSION = (
    "Was made from another version of the assignment than the one that graded it. If the class "
    "had your own copy, give that folder as ASSIGNMENT."
)
PASSED_WHEN_SAVED = "`{}` passed in the notebook's saved output, but fails a public case here."


class Assessor:
    def __init__(
        self,
        assignment: Assignment,
        scheme: Scheme,
        timekeeper: Timekeeper,
        marks: Marks,
        marking: Marking,
        ties: Ties,
    ) -> None:
        self.papers: dict[Student, Paper] = {}  # for the marking page
        self._assignment, self._scheme, self._timekeeper = assignment, scheme, timekeeper
        self._marks, self._marking, self._ties = marks, marking, ties
        self._held_groups: set[str] = set()

    def graded(
        self,
        student: Student,
        submission: Submission,
        work: Work,
        examined: Examined,
        now: Version,
        last: Version,
    ) -> Grade:
        holds = [hold for hold in examined.holds if self._scheme.exercises[hold.exercise]]
        groups = sorted({held_group(hold.cause) for hold in holds})
        self._held_groups.update(groups)
        marks = self._marks.of(student, groups)
        screened = screen(student.id, marks, now, last, self._ties, self._scheme)
        holds = [hold for hold in holds if not self._is_settled(hold, screened.marks)]
        self.papers[student] = paper = self._paper(student, work, examined, holds, screened.marks)
        screened = self._with_page(paper, screened)
        lateness = self._timekeeper.lateness(student, submission)
        grade = grade_of(student, examined.verdicts, holds, screened, lateness, self._scheme)
        grade.version = now
        grade.doubts += work.doubts
        if submission.earlier_attempts and not lateness.is_accepted:
            grade.doubts.append(submission.which_attempt)
        grade.findings += _findings(work, examined)
        return grade

    def ungraded(self, student: Student, problem: Ungradable, now: Version, last: Version) -> Grade:
        known = (self._timekeeper.lateness(student, each) for each in student.submissions)
        marks = self._marks.of(student, [])
        screened = screen(student.id, marks, now, last, self._ties, self._scheme)
        grade = grade_of(student, problem, [], screened, next(known, Lateness()), self._scheme)
        grade.version = now
        grade.doubts += [
            each.which_attempt for each in student.submissions if each.earlier_attempts
        ]
        return grade

    @property
    def notices(self) -> list[str]:
        """Of marks that went to nobody."""
        notices = []
        if groups := sorted(self._marks.held_groups - self._held_groups):
            notices.append(
                f"Nobody is in these groups, so their marks are idle: {', '.join(groups)}."
            )
        if absent := sorted(self._marking.students - {student.id for student in self.papers}):
            notices.append(f"The marking page has marks, but no work, for: {', '.join(absent)}.")
        return notices

    def _is_settled(self, hold: Hold, marks: list[Mark]) -> bool:
        return self._marks.accepts(held_group(hold.cause)) or any(
            (mark.part == HELD and mark.is_for_the_work)
            or (mark.is_override and mark.part in (hold.exercise, TOTAL))
            for mark in marks
        )

    def _paper(
        self,
        student: Student,
        work: Work,
        examined: Examined,
        holds: Sequence[Hold],
        marks: list[Mark],
    ) -> Paper:
        points = {v.exercise: (v.points, v.out_of) for v in examined.verdicts}
        cause = " ".join(dict.fromkeys(hold.cause for hold in holds))
        held = Held(cause, {hold.exercise: points[hold.exercise] for hold in holds})
        elsewhere = {m.part: m.points for m in marks if m.is_override and m.points is not None}
        answers = find_answers(self._assignment, work)
        return Paper(student.id, student.name, answers, held if holds else None, elsewhere)

    def _with_page(self, paper: Paper, screened: Screened) -> Screened:
        marks, doubts, is_waiting = list(screened.marks), list(screened.doubts), screened.is_waiting
        for given in self._marking.given(paper):
            if given.unused:
                doubts.append(given.unused)
                is_waiting |= given.part in self._scheme.marked.keys() - paper.elsewhere.keys()
                continue
            counts = given.points is not None
            items = [(text, points if counts else None) for text, points in given.items]
            mark = Mark(given.part, given.points, counts, given.comment, given.where, items=items)
            marks.append(mark)
        return Screened(marks, doubts, is_waiting)


def _findings(work: Work, examined: Examined) -> Iterator[str]:
    if work.is_other_version:
        yield OTHER_VERSION
    if work.is_solved_copy:
        yield SOLVED_COPY
    yield from map(PASSED_WHEN_SAVED.format, examined.passed_when_saved)
