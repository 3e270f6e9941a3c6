"""Marks and times belong to the work that they were given for, until the instructor confirms."""

from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import NamedTuple

from grader.gradebook.marks import HELD, TOTAL, Mark
from grader.gradebook.points import shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.students import Student
from grader.submissions import Work
from mrlib.tutor.judging import Verdict

LARGE = 0.5  # of `out_of`: an adjustment past this may be a slip of the decimal point


class Version(NamedTuple):
    """A student's work as one run saw it. Empty if they had handed in nothing."""

    files: str = ""  # a digest of all that they handed in
    code: str = ""  # and of the code that was graded
    failed: tuple[str, ...] = ()  # the exercises that lost points

    @classmethod
    def of(cls, student: Student, work: Work | None, verdicts: list[Verdict]) -> Version:
        files = " ".join(sorted({each.digest for each in student.submissions}))
        if not work:
            return cls(files)
        code = "\0".join(filter(None, map(str.strip, work.code))).encode(errors="replace")
        failed = tuple(verdict.exercise for verdict in verdicts if verdict.status != "passed")
        return cls(files, sha256(code).hexdigest()[:24], failed)


NEVER = Version("unconfirmed", "unconfirmed")


class Ties:
    """For each override and time, the version of the work that it was given for."""

    def __init__(self, earlier: Mapping[str, Version], confirmed: Collection[str]) -> None:
        self.versions = dict(earlier)
        self._confirmed = confirmed

    def tied(self, student: str, what: str, if_new: Version) -> Version:
        return self.versions.setdefault(f"{student}\n{what}", if_new)

    def confirm(self, student: str, what: str, now: Version) -> bool:
        """Ties it to `now`, if the instructor has confirmed that student."""
        if student in self._confirmed:
            self.versions[f"{student}\n{what}"] = now
        return student in self._confirmed

    def stays(self, student: str, what: str, value: str) -> bool:
        """Whether `what` goes with the same value as when it was first seen."""
        now = Version(value)
        return self.tied(student, what, now) == now or self.confirm(student, what, now)

    def is_confirmed(self, student: str, what: str) -> bool:
        return self.tied(student, what, NEVER) != NEVER or self.confirm(student, what, Version())


class Screened(NamedTuple):
    marks: list[Mark]  # those that count
    doubts: list[str]
    is_waiting: bool  # for the instructor's word on one that doesn't


def screen(
    student: str, marks: list[Mark], now: Version, last: Version, ties: Ties, scheme: Scheme
) -> Screened:
    """A new mark was given for the work as the last run showed it."""
    counted, doubts, is_waiting = [], [], False
    confirm = f'grade with --confirm "{student}"'
    for mark in marks:
        if not mark.is_for_the_work:
            counted.append(mark)
            continue
        what = f"{mark.part} {mark.points} {mark.reason}"
        then = ties.tied(student, what, last)
        is_same = then.files == now.files
        if mark.part not in scheme.questions and now.code:
            is_same = is_same or then.code == now.code
        name = f"The mark of {shown(mark.points)} for {mark.part}"
        now_passes = bool(now.code) and mark.part in then.failed and mark.part not in now.failed
        if is_same and not (now_passes and mark.points != scheme.parts[mark.part]):
            counted.append(mark)
        elif now_passes and not is_same:
            doubts.append(f"{name} is not used: the work has changed since, and now passes.")
        elif ties.confirm(student, what, now):
            counted.append(mark)
        else:
            when = "while it failed, and it now passes" if is_same else "before the work changed"
            doubts.append(f"{name} was given {when}. Mark again, or {confirm}.")
            is_waiting = True
    if (large := _large(counted, now, scheme)) and not ties.is_confirmed(student, large):
        doubts.append(f"{large} of {shown(scheme.out_of)}. If that is meant, {confirm}.")
        is_waiting = True
        counted = [mark for mark in counted if not (mark.part == TOTAL and mark.is_override)]
    return Screened(counted, doubts, is_waiting)


def _large(marks: list[Mark], now: Version, scheme: Scheme) -> str:
    for mark in marks:
        if mark.part == TOTAL and mark.is_override and mark.points is not None:
            is_large = mark.points > sum(scheme.parts.values()) + LARGE * scheme.out_of
            return f"The total is set to {shown(mark.points)}" if is_large else ""
    added = sum(mark.points or 0 for mark in marks if not mark.is_override)
    for_held = sum(mark.points or 0 for mark in marks if mark.part == HELD)
    if 0 < for_held <= sum(scheme.exercises[exercise] for exercise in now.failed):
        added -= for_held  # it makes up for points that were lost
    return f"Marks add {shown(added)} points" if abs(added) > LARGE * scheme.out_of else ""
