"""What a run has to tell the instructor, and how it reads in a terminal."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.gradebook.points import shown
from grader.gradebook.students import NOTHING
from grader.gradebook.totals import NEEDS_TIME, Grade
from grader.gradebook.upload import Difference, Upload
from grader.regrading.changes import Change
from grader.reports import overview

MOST_NAMES = 8


class Summary(NamedTuple):
    grades: list[Grade]
    lms: str
    upload: Upload | None
    changes: list[Change]
    is_regrade: bool
    context: list[str]  # what this run took over from the last, and how else it differs
    notices: list[str]
    has_marking: bool  # there is something for a person to mark


def as_text(summary: Summary, out: Path) -> str:
    return "\n".join([*_changes(summary), *_statuses(summary), "", *_files(summary, out)])


def _changes(summary: Summary) -> Iterator[str]:
    lists, lms = defaultdict(list), summary.upload.lms if summary.upload else ""
    stands = f"changed in {lms} and left so, unless you --confirm them"
    for change in summary.changes:
        if change.work:
            lists[f"{change.work} work" if change.work != "gone" else "gone"].append(change.student)
    for change in summary.changes:
        if change.before and change.after:
            lists["totals"].append(f"{change.student} {change.before} -> {change.after}")
    for change in summary.changes:
        if change.replaces:
            lists["the upload replaces"].append(_grades(change.student, change.replaces, "->"))
        if change.changed_in_lms:
            lists[stands].append(_grades(change.student, change.changed_in_lms, "there, ours"))
    if any(change.work or change.before for change in summary.changes):
        yield "Changed since the last run:"
    elif summary.is_regrade:
        yield "No work and no total has changed since the last run."
    elif lists:
        yield f"Already graded in {lms}:"
    yield from (_listed(title, names) for title, names in lists.items())
    yield from summary.context
    if lists or summary.is_regrade or summary.context:
        yield ""


def _grades(student: str, difference: Difference, between: str) -> str:
    return f"{student} {shown(difference.theirs)} {between} {shown(difference.ours)}"


def _statuses(summary: Summary) -> Iterator[str]:
    grades, groups = summary.grades, defaultdict(list)
    for grade in grades:
        if grade.total is None or grade.cause:
            groups[grade.status].append(grade.student.id)
        if summary.upload and not grade.student.row:
            groups["matched no row of the gradebook"].append(grade.student.id)
        elif grade.doubts and grade.status != NEEDS_TIME:
            groups["worth a look"].append(grade.student.id)
    done = sum(grade.total is not None for grade in grades)
    source = f" from {summary.lms}" if summary.lms else ""
    yield f"{done} of {len(grades)} students{source} have a total."
    yield from (_listed(status, names) for status, names in sorted(groups.items()))
    yield from (cause for cause in overview.attention(grades).absent if cause != NOTHING)
    for group in overview.held_groups(grades):
        yield f"{group.name} ({len(group.grades)}): {group.cause} {group.remedy}"
    for finding, own in overview.findings(grades):
        yield _listed(finding.removesuffix("."), [grade.student.id for grade in own]).lstrip()
    yield from summary.notices
    if summary.upload and summary.upload.advice:
        yield summary.upload.advice


def _listed(title: str, names: list[str]) -> str:
    more = ", ..." if len(names) > MOST_NAMES else ""
    return f"  {title} ({len(names)}): {', '.join(names[:MOST_NAMES])}{more}"


def _files(summary: Summary, out: Path) -> Iterator[str]:
    files = {
        "report.html": "start here",
        "grades.csv": "a row per student",
        "feedback": "a page per student",
    }
    if summary.has_marking:
        files["marking.html"] = "where people mark"
    if summary.upload:
        files["gradebook.csv"] = f"to upload: {summary.upload.summary}"
    if summary.lms:
        files["feedback.zip"] = f"the feedback, named for {summary.lms}"
    width = len(str(out / "gradebook.csv"))
    return (f"{out / name!s:{width}}  {what}" for name, what in files.items())
