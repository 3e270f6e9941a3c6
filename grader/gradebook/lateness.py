"""When each submission came, and what the late table makes of that."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.exports import Export, moodle_times
from grader.gradebook.settings import Settings
from grader.gradebook.spreadsheets import STUDENT, column, read_sheet
from grader.gradebook.students import Roster, Student
from grader.gradebook.times import Clock, changing_clocks
from grader.submissions import Submission

TIME = (
    "submittedat submitted submissiontime timesubmitted datesubmitted submissiondate received "
    "timereceived receivedat handedin timestamp datetime time date"
)
NO_TIME = ("", "-")


class Lateness(NamedTuple):
    percent: float | None = 0  # None when only a time that we lack could settle it
    words: str = ""
    is_accepted: bool = True
    is_doubtful: bool = False


class _Time(NamedTuple):
    readings: list[datetime]
    text: str
    where: str


class Timekeeper:
    """Reads every time at once, so that a bad one is refused before any grading."""

    def __init__(
        self, settings: Settings, roster: Roster, export: Export | None, table: Path | None
    ) -> None:
        self.notices: list[str] = []
        self._settings, self._roster = settings, roster
        self._times: dict[str, _Time] = {}  # by the submission's `student`
        self._extensions = {
            student: time
            for name, time in settings.extensions.items()
            for student in roster.require(name, f"{settings.where}, [extensions]")
        }
        if table and not settings.deadline:
            raise GraderError("--times needs a deadline, in the file given as --settings.")
        if table:
            self._read_table(table)
        if settings.deadline:
            self._read_lms(export)
        handed_in = [(student, each) for student in roster.students for each in student.submissions]
        found = [self.lateness(student, submission) for student, submission in handed_in]
        if not self._times and all(lateness.percent is None for lateness in found):
            raise GraderError(
                f"{settings.where} has a late table, but nothing says when the work came. Give a "
                "table of student and time as --times, or Moodle's worksheet as --gradebook."
            )

    def _read_table(self, path: Path) -> None:
        header, lines = read_sheet(
            path,
            lambda header, _: None not in (column(header, STUDENT), column(header, TIME)),
            "a header with 'student' and 'time'",
        )
        parts = [column(header, "date"), column(header, "time")]
        parts = [column(header, TIME)] if None in parts else parts
        texts = [" ".join(map(line.at, parts)).strip() for line in lines]
        clock, unknown = Clock(self._settings.zone, texts), []
        for line, text in zip(lines, texts, strict=True):
            if text in NO_TIME:
                continue
            name = line.at(column(header, STUDENT))
            time = _Time(clock.read(text, line.where), text, line.where)
            students = [each for each in self._roster.find(name, line.where) if each.submissions]
            unknown += [name] * (not students)
            for student in students:
                named = [each for each in student.submissions if each.student == name]
                key = (named or student.submissions)[0].student
                attempts = [time, self._times.get(key, time)]
                self._times[key] = max(attempts, key=lambda time: time.readings[0].timestamp())
        if unknown:
            self.notices.append(f"{path.name} has times but no work for: {', '.join(unknown)}.")

    def _read_lms(self, export: Export | None) -> None:
        found = {}
        time_at = moodle_times(export.header)[0] if export and export.lms == "Moodle" else None
        for student in self._roster.students:
            for submission in student.submissions:
                if submission.time:
                    found[submission.student] = submission.time, f"The receipt of {student.id}"
                elif student.row and student.row.line.at(time_at) not in NO_TIME:  # noqa: SIM102
                    if submission.student == student.id or not submission.lms_id:
                        line = student.row.line
                        found[submission.student] = line.at(time_at), line.where
        clock = Clock(self._settings.zone, [text for text, _ in found.values()])
        for key, (text, where) in found.items():
            if key not in self._times:
                self._times[key] = _Time(clock.read(text, where), text, where)

    def lateness(self, student: Student, submission: Submission) -> Lateness:
        bands, time = self._settings.late, self._times.get(submission.student)
        if time and (deadline := self._settings.deadline):
            team = [student, *student.partners]
            own = max(
                (self._extensions.get(each, deadline) for each in team), key=datetime.timestamp
            )
            first, *others = (self._at(reading, deadline, own) for reading in time.readings)
            if any(
                (o.percent, o.is_accepted) != (first.percent, first.is_accepted) for o in others
            ):
                raise changing_clocks(time.text, f"{time.where} (--times can override it)")
            return first
        if submission.flagged_late:
            words = "Canvas marks it late, but does not say how late."
            return Lateness(None if bands else 0, words, is_doubtful=not bands)
        # Canvas's silence means on time, but not how early.
        is_on_time = submission.flagged_late is False
        if any(band.length <= 0 and band.percent for band in bands) or (bands and not is_on_time):
            return Lateness(None, "Nothing says when it came.")
        return Lateness()

    def _at(self, time: datetime, deadline: datetime, own: datetime) -> Lateness:
        """An extension moves the penalties, but earliness counts from the class's deadline."""
        bands, delay = self._settings.late, time.timestamp() - own.timestamp()
        early = deadline.timestamp() - time.timestamp()
        when = f"{_duration(delay)} late" if delay > 0 else "on time"
        when = f"{_duration(early)} early" if early >= 3600 else when
        extended = f" (extension to {own:%Y-%m-%d %H:%M})" * (own is not deadline)
        words = f"Received {time.astimezone(deadline.tzinfo):%Y-%m-%d %H:%M %Z}, {when}{extended}"
        for band in bands:
            if time.timestamp() <= band.after(own if band.length >= 0 else deadline):
                return Lateness(
                    band.percent, words + f": {band.percent:+g}%" * bool(band.percent) + "."
                )
        if bands:
            return Lateness(-100, f"{words}: too late to be accepted.", is_accepted=False)
        return Lateness(0, f"{words}.", is_doubtful=delay > 0)


def _duration(seconds: float) -> str:
    """In its two largest units."""
    parts, left = [], max(round(seconds), 1)
    for unit, size in [("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)]:
        count, left = divmod(left, size)
        parts += [f"{count} {unit}{'s' * (count != 1)}"] * bool(count)
    return " ".join(parts[:2])
