"""`mrgrade grade`: read the inputs, examine each submission, and write the results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.gradebook.exports import read_export
from grader.gradebook.lateness import Lateness, Timekeeper
from grader.gradebook.marks import blank_form, read_marks
from grader.gradebook.scheme import Scheme
from grader.gradebook.settings import Settings, read_settings
from grader.gradebook.spreadsheets import write_sheet
from grader.gradebook.students import Roster, Student
from grader.gradebook.tables import Upload, grades_table, scores_table
from grader.gradebook.totals import NO_SUBMISSION, Grade, grade_of
from grader.reports.folder import FORM, OWN, OutputFolder
from grader.reports.pages import Pages
from grader.sandbox.examiner import Examined, Examiner
from grader.submissions import Download, Submission, Ungradable, Work, open_download
from grader.submissions.choosing import read_shared_work


class Inputs(NamedTuple):
    submissions: Path
    settings: Path | None = None
    gradebook: Path | None = None
    column: str = ""
    times: Path | None = None
    marks: Sequence[Path] = ()

    @property
    def paths(self) -> list[Path]:
        given = [self.submissions, self.settings, self.gradebook, self.times, *self.marks]
        return [path for path in given if path]


class Summary(NamedTuple):
    grades: list[Grade]
    lms: str
    upload: str  # what gradebook.csv fills in
    notices: list[str]


def grade_class(assignment: Assignment, inputs: Inputs, out: Path, sandbox: bool = True) -> Summary:
    folder = OutputFolder(out, inputs.paths)
    earlier_results = [marker.parent for marker in inputs.submissions.glob(f"*/{OWN}")]
    with open_download(inputs.submissions, [out, *inputs.paths, *earlier_results]) as download:
        run = _Run(assignment, inputs, download, folder)  # refuses bad inputs before any grading
        protected = [path.resolve() for path in [out, *inputs.paths]]
        with folder, Examiner(assignment, run.settings.limits, sandbox, protected) as examiner:
            run.examine(examiner)
            return run.write_results()


class _Run:
    def __init__(
        self, assignment: Assignment, inputs: Inputs, download: Download, folder: OutputFolder
    ) -> None:
        self.assignment, self.inputs, self.folder, self.lms = (
            assignment,
            inputs,
            folder,
            download.lms,
        )
        self.settings, self.export = Settings(), None
        if inputs.settings:
            self.settings = read_settings(inputs.settings, [e.id for e in assignment.exercises])
        if inputs.gradebook:
            self.export = read_export(inputs.gradebook, inputs.column, assignment.name)
        elif inputs.column:
            raise GraderError("--column picks a column of the file given as --gradebook.")
        self.scheme = Scheme(assignment.exercises, self.settings)
        roster = Roster(download, self.export, self.settings)
        self.students = roster.students
        self.timekeeper = Timekeeper(self.settings, roster, self.export, inputs.times)
        self.marks = read_marks(inputs.marks, roster, self.scheme)
        self.wanted_files = {
            member: file
            for name, file in self.settings.files.items()
            for student in roster.require(name, f"{self.settings.where}, [files]")
            for member in [student, *student.partners]
        }
        self.pages = Pages(folder.draft, assignment.name, self.scheme, self.students)
        self.grades: dict[Student, Grade] = {}

    def examine(self, examiner: Examiner) -> None:
        with tqdm(total=len(self.students), unit=" students", disable=None, leave=False) as bar:
            for (student, submission, work), examined in examiner.examine(self._work()):
                self._record(student, submission, work, examined)
                bar.update(len(self.grades) - bar.n)

    def _work(self) -> Iterator[tuple[tuple[Student, Submission, Work], list[str]]]:
        for student in self.students:
            try:
                if not student.submissions:
                    raise Ungradable(NO_SUBMISSION, "Nothing was handed in.")
                wanted = self.wanted_files.get(student, "")
                submission, work = read_shared_work(student.submissions, self.assignment, wanted)
            except Ungradable as problem:
                self._record_problem(student, problem)
            else:
                yield (student, submission, work), work

    def _record(
        self, student: Student, submission: Submission, work: Work, examined: Examined
    ) -> None:
        verdicts = list(map(self.scheme.scaled, examined.verdicts))
        lateness = self.timekeeper.lateness(student, submission)
        grade = grade_of(student, verdicts, self.marks.get(student, []), lateness, self.scheme)
        grade.doubts += work.doubts
        notes = [*work.doubts, *examined.notes]
        if submission.earlier_attempts:
            notes.append(f"This is the latest of {submission.earlier_attempts + 1} attempts.")
            grade.doubts += notes[-1:] * (not lateness.is_accepted)
        self.grades[student] = grade
        self.pages.write_feedback(
            grade, examined._replace(verdicts=verdicts, notes=notes), work.file
        )

    def _record_problem(self, student: Student, problem: Ungradable) -> None:
        known = (self.timekeeper.lateness(student, each) for each in student.submissions)
        marks = self.marks.get(student, [])
        self.grades[student] = grade_of(
            student, problem, marks, next(known, Lateness()), self.scheme
        )
        if student.submissions or marks:
            self.pages.write_feedback(self.grades[student], None, "")

    def write_results(self) -> Summary:
        grades, draft = [self.grades[student] for student in self.students], self.folder.draft
        notices, filled_in = list(self.timekeeper.notices), ""
        write_sheet(draft / "grades.csv", grades_table(grades, self.scheme))
        write_sheet(draft / "scores.csv", scores_table(grades, self.scheme))
        write_sheet(draft / FORM, blank_form(self.students, self.scheme))
        if self.export:
            upload = Upload(self.export, grades, self.scheme)
            write_sheet(draft / "gradebook.csv", upload.rows)
            notices, filled_in = [*notices, *upload.notices], upload.summary
        if self.lms:
            self.pages.zip_feedback()
        form = self.folder.folder / FORM
        if self.folder.is_edited(FORM) and not any(map(form.samefile, self.inputs.marks)):
            notices.append(f"{FORM} has been edited, but counts only when given as --marks.")
        self.pages.write_report(grades, notices)
        kept = self.folder.publish()
        notices += [f"A file of yours was in the way, and is now {path}." for path in kept]
        return Summary(grades, self.lms, filled_in, notices)
