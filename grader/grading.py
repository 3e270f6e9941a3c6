"""`mrgrade grade`: read the inputs, examine each submission, and write the results."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.faults import in_one_line
from grader.gradebook.assessing import Assessor
from grader.gradebook.columns import which_column
from grader.gradebook.exports import Export, read_export
from grader.gradebook.lateness import Timekeeper
from grader.gradebook.marks import Marks, blank_form
from grader.gradebook.points import as_number
from grader.gradebook.scheme import Scheme
from grader.gradebook.screening import Ties, Version
from grader.gradebook.settings import Settings, read_settings
from grader.gradebook.spreadsheets import write_sheet
from grader.gradebook.students import Roster, Student
from grader.gradebook.totals import NO_SUBMISSION, Grade
from grader.gradebook.upload import Upload
from grader.marking import marking_page, notebook_page, notebook_path, read_marking
from grader.regrading.inputs import MARKING, MARKS, Inputs
from grader.regrading.memory import Memory
from grader.reports import overview
from grader.reports.csv_files import grades_table, scores_table
from grader.reports.feedback import feedback_for
from grader.reports.folder import FORM, OWN, OutputFolder
from grader.reports.pages import Pages
from grader.reports.summary import Summary
from grader.sandbox.examiner import CannotConfine, Examined, Examiner
from grader.submissions import Submission, Ungradable, Work
from grader.submissions.choosing import read_shared_work

__all__ = ["Inputs", "grade_class"]

Piece = tuple[Student, Submission, Work]
Examine = Callable[[Iterable[tuple[Piece, Work]]], Iterator[tuple[Piece, Examined]]]


def grade_class(assignment: Assignment, inputs: Inputs, out: Path, sandbox: bool = True) -> Summary:
    """Whatever stops a run, the folder stays as it was."""
    with (
        in_one_line(),
        _collecting_seldom(),
        OutputFolder(out, inputs.paths) as folder,
        Memory(assignment, inputs, out, folder.own) as memory,
    ):
        markers = inputs.submissions.glob(f"*/{OWN}") if inputs.submissions else ()
        earlier_results = [marker.parent for marker in markers]
        private = [out, *inputs.paths, *memory.paths, *earlier_results]
        run = _Run(assignment, inputs, folder, memory, private)  # refuses bad inputs at once
        protected = [path.resolve() for path in private]
        try:
            with Examiner(assignment, run.settings.limits, sandbox, protected) as examiner:
                run.examine(examiner.examine)
        except CannotConfine as refusal:
            from grader.container.outside import examiner_in_a_container

            with examiner_in_a_container(refusal, assignment, run.settings, protected) as contained:
                run.examine(contained.examine)
        return run.write_results()


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Replies are many small lists with no cycles. Searching them took a seventh of our time."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _Run:
    def __init__(
        self,
        assignment: Assignment,
        inputs: Inputs,
        folder: OutputFolder,
        memory: Memory,
        leave_out: list[Path],
    ) -> None:
        self.assignment, self.folder, self.memory = assignment, folder, memory
        files, questions = memory.inputs, [question.id for question in assignment.questions]
        self.settings, self.export = Settings(), None
        if path := files.one("settings"):
            self.settings = read_settings(path, [e.id for e in assignment.exercises], questions)
        self.scheme = Scheme(assignment.exercises, self.settings, questions)
        gradebook, wanted = files.one("gradebook"), inputs.column or memory.last.column
        if gradebook:
            self.export = read_export(gradebook, wanted, assignment.name)
        elif inputs.column:
            raise GraderError("--column picks a column of the file given as --gradebook.")
        self.download = memory.whole_class(leave_out, self.export)
        roster = Roster(self.download, self.export, self.settings)
        self.students = roster.students
        memory.check_class(self.students)
        if gradebook and self.export and not wanted:
            self._check_column(gradebook, self.export)
        self.confirmed = {s.id for name in inputs.confirm for s in roster.some(name, "--confirm")}
        self.ties = Ties(memory.last.ties, self.confirmed)
        self.timekeeper = Timekeeper(self.settings, roster, files.one("times"), self.ties)
        self.marks = Marks(
            roster, self.scheme, files.given(MARKS), files.remembered(MARKS), files.rewritten
        )
        saved = [*files.remembered(MARKING), *files.given(MARKING)]
        self.marking = read_marking(saved, assignment, self.scheme.marked)
        self.assessor = Assessor(
            assignment, self.scheme, self.timekeeper, self.marks, self.marking, self.ties
        )
        self.wanted_files = {
            member: file
            for name, file in self.settings.files.items()
            for student in roster.require(name, f"{self.settings.where}, [files]")
            for member in [student, *student.partners]
        }
        self.pages = Pages(folder.draft, assignment.name, self.scheme, self.students, self.export)
        self.grades: dict[Student, Grade] = {}

    def _check_column(self, path: Path, export: Export) -> None:
        """A column that has grades for this work is another assignment's, for all that we know."""
        rows = [student.row for student in self.students if student.row and student.submissions]
        if export.columns and any(as_number(r.line.at(export.grade_at)) is not None for r in rows):
            problem = f"{export.header[export.grade_at]!r} already holds grades. Is it the one?"
            raise which_column(path, problem, export.columns)

    def examine(self, examine: Examine) -> None:
        with tqdm(total=len(self.students), unit=" students", disable=None, leave=False) as bar:
            for piece, examined in examine(self._work()):
                self._record(piece, examined)
                bar.update(len(self.grades) - bar.n)

    def _work(self) -> Iterator[tuple[Piece, Work]]:
        for student in self.students:
            try:
                if not student.submissions:
                    raise Ungradable(NO_SUBMISSION, student.absence)
                wanted = self.wanted_files.get(student, "")
                submission, work = read_shared_work(student.submissions, self.assignment, wanted)
            except Ungradable as problem:
                self._record_problem(student, problem)
            else:
                yield (student, submission, work), work

    def _record(self, piece: Piece, examined: Examined) -> None:
        student, submission, work = piece
        examined = examined._replace(verdicts=list(map(self.scheme.scaled, examined.verdicts)))
        now = Version.of(student, work, examined.verdicts)
        last = self.memory.last_version(student, now, self.pages.name_of(student), work.cells)
        grade = self.assessor.graded(student, submission, work, examined, now, last)
        self.grades[student] = grade
        feedback = feedback_for(grade, self.scheme, self.assignment.owners, (work, examined))
        if submission.earlier_attempts:
            feedback.notes.append(submission.which_attempt)
        self.pages.write_feedback(feedback)
        self.pages.write(notebook_path(student.id), notebook_page(self.assignment, work))

    def _record_problem(self, student: Student, problem: Ungradable) -> None:
        now = Version.of(student, None, [])
        last = self.memory.last_version(student, now, self.pages.name_of(student), [])
        self.grades[student] = grade = self.assessor.ungraded(student, problem, now, last)
        if student.submissions or grade.marks:
            self.pages.write_feedback(feedback_for(grade, self.scheme, {}, None))

    def write_results(self) -> Summary:
        grades, draft = [self.grades[student] for student in self.students], self.folder.draft
        held = [group.name for group in overview.held_groups(grades)]
        write_sheet(draft / "grades.csv", grades_table(grades, self.scheme))
        write_sheet(draft / "scores.csv", scores_table(grades, self.scheme))
        write_sheet(draft / FORM, blank_form(self.students, self.scheme, held))
        papers = [self.assessor.papers[s] for s in self.students if s in self.assessor.papers]
        self.pages.write("marking.html", marking_page(self.assignment, self.marking, papers))
        notices, upload = self._notices(), None
        if self.export:
            accounted, is_old = self.memory.accounted_for(self.export), self.memory.has_old_export
            upload = Upload(
                self.export, grades, self.scheme.out_of, accounted, self.confirmed, is_old
            )
            write_sheet(draft / "gradebook.csv", upload.rows)
            notices += upload.notices
        if self.download.lms:
            notices += self.pages.zip_feedback(grades)
        changes = self.memory.record(grades, self.ties, self.export, upload, draft / OWN)
        context = [*self.memory.context, *self.marks.notices]
        has_marking = bool(self.assignment.questions or self.scheme.marked or held)
        is_regrade = bool(self.memory.last.results)
        summary = Summary(
            grades, self.download.lms, upload, changes, is_regrade, context, notices, has_marking
        )
        self.pages.write_report(summary)
        kept = self.folder.publish()
        notices += [f"A file of yours was in the way, and is now {path}." for path in kept]
        return summary

    def _notices(self) -> list[str]:
        notices = [*self.memory.notices, *self.timekeeper.notices, *self.assessor.notices]
        if self.folder.is_edited(FORM) and not self.memory.inputs.holds(self.folder.folder / FORM):
            notices.append(f"{FORM} has been edited, but counts only when given as --marks.")
        return notices
