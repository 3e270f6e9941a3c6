"""When each submission came, and what the late table makes of that."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.screening import Ties
from grader.gradebook.settings import Settings
from grader.gradebook.spreadsheets import STUDENT, column, read_sheet
from grader.gradebook.students import Roster, Student
from grader.gradebook.times import Clock, changing_clocks
from grader.submissions import Submission

TIME = (
    "submittedat submitted submissiontime timesubmitted datesubmitted submissiondate received "
    "timereceived receivedat handedin timestamp datetime time date"
)
TABLE, WORKSHEET, DOWNLOAD = "table", "worksheet", "download"  # where a time comes from
NO_TIME = ("", "-")
GIVE_TIME = "Add its time to --times."


class Lateness(NamedTuple):
    percent: float | None = 0  # None when only a time that we lack could settle it
    words: str = ""
    is_accepted: bool = True
    is_doubtful: bool = False
    advice: str = ""  # for the instructor


class _Time(NamedTuple):
    readings: list[datetime]
    text: str
    where: str
    source: str = TABLE


class Timekeeper:
    """Reads every time at once, so that a bad one is refused before any grading."""

    def __init__(self, settings: Settings, roster: Roster, table: Path | None, ties: Ties) -> None:
        self.notices: list[str] = []
        self._settings, self._roster, self._ties = settings, roster, ties
        self._times: dict[str, _Time] = {}  # by the submission's `student`
        self._extensions = {
            student: time
            for name, time in settings.extensions.items()
            for student in roster.require(name, f"{settings.where}, [extensions]")
        }
        if table and not settings.deadline:
            raise GraderError("--times needs a deadline, in the settings. Or --forget times.")
        if table:
            self._read_table(table)
        if settings.deadline:
            self._read_lms()
            self._read_deadlines(settings.deadline)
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
            if not students:
                unknown.append(name)
            for student in students:
                named = [each for each in student.submissions if each.student == name]
                key = (named or student.submissions)[0].student
                attempts = [time, self._times.get(key, time)]
                self._times[key] = max(attempts, key=lambda time: time.readings[0].timestamp())
        if unknown:
            self.notices.append(f"{path.name} has times but no work for: {', '.join(unknown)}.")

    def _read_lms(self) -> None:
        found = {}
        for student in self._roster.students:
            row = student.row
            for each in student.submissions:
                is_own = each.student == student.id or not each.lms_id
                if each.time:
                    found[each.student] = each.time, f"The time of {student.id}'s attempt", DOWNLOAD
                elif row and row.time not in NO_TIME and is_own:
                    found[each.student] = row.time, row.line.where, WORKSHEET
        clock = Clock(self._settings.zone, [text for text, _, _ in found.values()])
        for key, (text, where, source) in found.items():
            if key not in self._times:
                self._times[key] = _Time(clock.read(text, where), text, where, source)

    def _read_deadlines(self, deadline: datetime) -> None:
        """Moodle's extensions and overrides, for those who have none in the settings."""
        rows = {s: s.row for s in self._roster.students if s.row and s not in self._extensions}
        clock = Clock(self._settings.zone, [text for r in rows.values() for text in r.deadlines])
        for student, row in rows.items():
            where = f"{row.line.where} ([extensions] can override it)"
            own = [time for text in row.deadlines for time in clock.read(text, where)]
            self._extensions[student] = max([deadline, *own], key=datetime.timestamp)

    def lateness(self, student: Student, submission: Submission) -> Lateness:
        time, deadline = self._times.get(submission.student), self._settings.deadline
        if not (time and deadline):
            return self._untimed(submission)
        if advice := self._objection(student, submission, time, deadline):
            return self._untimed(submission)._replace(advice=advice)
        team = [student, *student.partners]
        own = max((self._extensions.get(each, deadline) for each in team), key=datetime.timestamp)
        first, *others = (self._at(reading, deadline, own) for reading in time.readings)
        if any((o.percent, o.is_accepted) != (first.percent, first.is_accepted) for o in others):
            raise changing_clocks(time.text, f"{time.where} (--times can override it)")
        return first

    def _objection(
        self, student: Student, submission: Submission, time: _Time, deadline: datetime
    ) -> str:
        """Why the time can't be that of this work, if it can't."""
        instant, work = time.readings[-1].timestamp(), submission.digest
        on_the_clock, ties = f"{time.readings[0]:%Y-%m-%d %H:%M}", self._ties
        if time.source == WORKSHEET and not ties.stays(student.id, f"work {work}", on_the_clock):
            why = "is new in the worksheet, but the work is not. Download it again"
        elif time.source != DOWNLOAD and not ties.stays(student.id, f"time {instant}", work):
            why = "was given for work that has changed since. Give this attempt's"
        elif (
            submission.flagged_late
            and instant <= deadline.timestamp()
            and not ties.is_confirmed(student.id, f"on time at {instant}")
        ):
            why = "is not late, though Canvas marks the work so. Give this attempt's"
        else:
            return ""
        return f'The time {time.text} {why}, or, if it stands, grade with --confirm "{student.id}".'

    def _untimed(self, submission: Submission) -> Lateness:
        bands = self._settings.late
        if submission.flagged_late:
            words = "Canvas marks it late, but does not say how late."
            if bands:
                return Lateness(None, words, advice=GIVE_TIME)
            return Lateness(0, words, is_doubtful=True)
        # Canvas's silence means on time, but not how early.
        is_on_time = submission.flagged_late is False
        if any(band.length <= 0 and band.percent for band in bands) or (bands and not is_on_time):
            return Lateness(None, "Nothing says when it came.", advice=GIVE_TIME)
        return Lateness()

    def _at(self, time: datetime, deadline: datetime, own: datetime) -> Lateness:
        """An extension moves the penalties, but earliness counts from the class's deadline."""
        bands, delay = self._settings.late, time.timestamp() - own.timestamp()
        early = deadline.timestamp() - time.timestamp()
        when = f"{_duration(delay)} late" if delay > 0 else "on time"
        when = f"{_duration(early)} early" if early >= 3600 else when
        words = f"Received {time.astimezone(deadline.tzinfo):%Y-%m-%d %H:%M %Z}, {when}"
        if own.timestamp() > deadline.timestamp():
            words += f" (extension to {own:%Y-%m-%d %H:%M})"
        for band in bands:
            if time.timestamp() <= band.after(own if band.length >= 0 else deadline):
                change = f": {band.percent:+g}%" if band.percent else ""
                return Lateness(band.percent, f"{words}{change}.")
        if bands:
            return Lateness(-100, f"{words}: too late to be accepted.", is_accepted=False)
        return Lateness(0, f"{words}.", is_doubtful=delay > 0)


def _duration(seconds: float) -> str:
    """In its two largest units."""
    parts, left = [], max(round(seconds), 1)
    for unit, size in [("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)]:
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count} {unit}" if count == 1 else f"{count} {unit}s")
    return " ".join(parts[:2])
