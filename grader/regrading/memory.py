"""A run's dealings with the last one: what it takes over, and what it leaves for the next."""

from collections.abc import Collection, Iterable
from pathlib import Path

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.gradebook.exports import Export
from grader.gradebook.screening import NEVER, Ties, Version
from grader.gradebook.students import Student
from grader.gradebook.totals import Grade
from grader.gradebook.upload import Upload
from grader.regrading.belonging import carried_on
from grader.regrading.changes import Change, changes
from grader.regrading.copies import Copies, digest_of
from grader.regrading.inputs import Inputs, Recalled
from grader.regrading.merging import merge, owner_of, require_copies
from grader.regrading.record import RECORD, Record, Result, read_record
from grader.regrading.released import released_record, shows_the_same_code
from grader.submissions import Download, open_download
from mrlib.datasets.text import DataError

OLD_EXPORT = (
    "The gradebook is the export that the last run had, so it can't show a grade that was changed "
    "in {} since. If you have uploaded in between, export it again before you upload."
)


class Memory:
    """Use it in a `with`, at whose end the folder keeps only the copies that its record names."""

    def __init__(self, assignment: Assignment, inputs: Inputs, folder: Path, own: Path) -> None:
        self._given, self._folder, self._own, self._copies = inputs, folder, own, Copies(own)
        runs = (read_record(own) or released_record(folder)).runs
        last = None if inputs.is_demo else carried_on(runs, assignment.name, inputs, folder)
        self.last = last or Record()
        self._had_copies = bool(self.last.work)
        self._next = Record(assignment=assignment.name, version=_version_of(assignment))
        self._next.others = [run for run in runs if run is not last and run.work]
        self._reworked: set[str] = set()
        self.context: list[str] = []  # how this run stands to the last
        self.notices: list[str] = []
        if runs and runs[0] is not last:
            self.context.append(_replacing(runs[0], assignment.name))
        if self.last.version not in ("", self._next.version):
            self.context.append(
                "The assignment is not as it was in the last run: its solutions, exercises or "
                "data differ."
            )

    def __enter__(self) -> Memory:
        try:
            self.inputs = Recalled(self._given, self.last, self._copies)
        except BaseException:
            self._tidy()
            raise
        self._next.inputs = self.inputs.all
        self.paths = [Path(kept.path) for kept in self.inputs.earlier]
        if self.paths:
            names = ", ".join(dict.fromkeys(path.name for path in self.paths))
            self.context.append(f"Used again, as last given: {names}.")
        self.context += self.inputs.notices
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._tidy()
        if isinstance(error, (GraderError, DataError)):
            message = str(error)
            for kept in self.inputs.earlier:
                if (copy := str(self._copies.path_of(kept))) in message:
                    message = message.replace(copy, f"{kept.name} (as it was last given)")
                    message += f"\nGive {kept.name} again, mended, or --forget it."
            if message != str(error):
                raise GraderError(message) from error

    def _tidy(self) -> None:
        self._copies.keep_only(read_record(self._own) or Record())

    def whole_class(self, leave_out: Collection[Path], export: Export | None) -> Download:
        """The work that was given now, with the rest of the class's from before."""
        if not (self._given.submissions or (self.last.work and not self._given.student)):
            raise GraderError("Name the submissions: a folder, an LMS's download, or one notebook.")
        if forgotten := self.inputs.forgotten_students:
            self.last.work = [work for work in self.last.work if work.student not in forgotten]
            self.context.append(f"Forgotten: the work of {', '.join(forgotten)}.")
        if path := self._given.submissions:
            self._take_in(path, leave_out, export)
        else:
            require_copies(self.last.work, self._copies)
            self._next.lms, self._next.work = self.last.lms, self.last.work
        return Download(self._next.lms, list(map(self._copies.submission, self._next.work)))

    def _take_in(self, path: Path, leave_out: Collection[Path], export: Export | None) -> None:
        student = self._given.student or owner_of(path, self.last)
        user_ids = {row.lms_id for row in export.rows} if export else set()
        with open_download(path, leave_out, user_ids, student) as download:
            merged = merge(download, path, bool(student), self.last, self._copies)
        self._next.lms, self._next.work = merged.lms, merged.work
        if merged.carried:
            self.context.append(
                f"Submissions kept from the last run, as {path.name} lacks them: {merged.carried}."
            )
        self.context += merged.notices
        if not (student or self.last.work) and download.may_be_a_class:
            only = download.submissions[0].student
            self.notices.append(
                f"All the notebooks were read as one student's, {only}. If they are a class's, "
                f"grade {path / only} into a new folder."
            )

    def check_class(self, students: list[Student]) -> None:
        """Without copies, a part of the class would push the rest out of the results."""
        had_work = sum(bool(result.submissions) for result in self.last.results.values())
        have_work = sum(bool(student.submissions) for student in students)
        if not self._had_copies and have_work < had_work and have_work * 2 <= had_work:
            raise GraderError(
                f"{self._folder} has results for {had_work} students from mrlib 0.1.0, which kept "
                "no copy of their work. Grade the whole class into it once, and then this."
            )

    def last_version(
        self, student: Student, now: Version, page: str, cells: Iterable[str]
    ) -> Version:
        """The student's work as the last run saw it, or as it is now if there was none."""
        if not (result := self.last.results.get(student.id)):
            return now
        last = result.version
        if last is None:
            is_same = shows_the_same_code(self._folder / page, cells)
            last = now if is_same else NEVER
        if last.files != now.files:
            self._reworked.add(student.id)
        return last

    @property
    def has_old_export(self) -> bool:
        """Whether it is the one from which an earlier run made a file to upload."""
        exports = [k.digest for k in [*self.last.inputs, *self.inputs.all] if k.kind == "gradebook"]
        return len(exports) > len(set(exports)) and any(self.last.accounted.values())

    def accounted_for(self, export: Export) -> dict[str, list[float]]:
        return self.last.accounted if export.column_id == self.last.column else {}

    def record(
        self,
        grades: list[Grade],
        ties: Ties,
        export: Export | None,
        upload: Upload | None,
        to: Path,
    ) -> list[Change]:
        record, last = self._next, self.last
        record.ties, record.column, record.accounted = ties.versions, last.column, last.accounted
        if export and upload:
            record.column, record.accounted = export.column_id, upload.accounted
            if self.has_old_export:
                self.context.append(OLD_EXPORT.format(export.lms))
        for grade in grades:
            student = grade.student
            names = [each.student for each in student.submissions]
            record.results[student.id] = Result(
                student.name, grade.status, grade.total, grade.version, student.aliases, names
            )
        to.mkdir(exist_ok=True)
        kept = Record(others=record.others) if self._given.is_demo else record
        (to / RECORD).write_bytes(kept.to_json())
        return changes(last.results, record.results, self._reworked, upload)


def _replacing(run: Record, assignment: str) -> str:
    whose = (
        run.assignment if run.assignment != assignment else "a class with none of these students"
    )
    said = f"These results replace those of {whose}, and take nothing over from them."
    return (
        f"{said} Grade that here again, and its marks and inputs come back." if run.work else said
    )


def _version_of(assignment: Assignment) -> str:
    paths = [assignment.folder / "exercises.py", *assignment.data_files()]
    parts = [*(cell.encode() for cell in assignment.solved_cells), *(p.read_bytes() for p in paths)]
    return digest_of(b"\0".join(parts).replace(b"\r\n", b"\n"))
