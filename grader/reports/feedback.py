"""What one student's feedback says, whatever kind of file it goes into."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from grader.gradebook.marks import HELD, TOTAL, Mark
from grader.gradebook.points import shown, signed
from grader.gradebook.scheme import Scheme
from grader.gradebook.totals import Grade
from grader.reports.reliance import wrong_answers_used
from grader.sandbox.examiner import Examined
from grader.submissions import Work
from mrlib.tutor import showing
from mrlib.tutor.judging import NOT_ATTEMPTED, Verdict

WORDS = {"partial": "partly right", "failed": "not right"}
AT_SCORECARD = (
    "For {}, your notebook counts as it stood at its last `mr.check()`, which did better than "
    "the notebook's end."
)


class Row(NamedTuple):
    part: str
    points: str
    out_of: str = ""
    words: str = ""
    key: str = ""  # the colour beside the words
    items: Sequence[tuple[str, str]] = ()  # of a rubric, with their points


class Panel(NamedTuple):
    html: str
    text: str
    note: str


class Feedback(NamedTuple):
    grade: Grade
    file: str
    notes: list[str]
    rows: list[Row]
    panels: list[Panel]
    code: list[tuple[str, str]]  # each cell's title and source
    is_examined: bool


def feedback_for(
    grade: Grade, scheme: Scheme, owners: Mapping[str, str], graded: tuple[Work, Examined] | None
) -> Feedback:
    rows = list(_rows(grade, scheme)) if grade.points or grade.marks else []
    if not graded:
        return Feedback(grade, "", [], rows, [], [], is_examined=False)
    work, examined = graded
    notes = [*work.doubts, *examined.notes]
    if examined.from_scorecard:
        notes.append(AT_SCORECARD.format(_listed(examined.from_scorecard)))
    code = [
        (f"Code cell {number}" if number else "", cell)
        for cell, number in zip_longest(examined.code, examined.cell_numbers)
    ]
    panels = list(_panels(grade, work, examined.verdicts, owners))
    return Feedback(grade, work.file, notes, rows, panels, [*code, *work.helpers], is_examined=True)


def _rows(grade: Grade, scheme: Scheme) -> Iterator[Row]:
    overrides = {mark.part: mark for mark in grade.marks if mark.is_override}
    held = {hold.exercise for hold in grade.holds}
    for part, out_of in scheme.parts.items():
        title = f"{part} (extra credit)" if part in scheme.extra_credit else part
        row = Row(title, shown(grade.points.get(part)) or "–", shown(out_of))
        if mark := overrides.get(part):
            by_hand = "Set by a marker. " if part in scheme.exercises else ""
            row = row._replace(words=by_hand + mark.reason, items=_items(mark))
        elif part in held:
            row = row._replace(words="held: this may yet rise", key="untried")
        elif part in grade.scores:
            verdict = grade.scores[part].verdict
            key = "untried" if verdict in NOT_ATTEMPTED.values() else verdict
            row = row._replace(words=WORDS.get(verdict, verdict), key=key)
        yield row
    for mark in grade.marks:
        if mark.points is None:
            title = "remark" if mark.part == TOTAL else f"remark on {mark.part}"
            yield Row(title, "", words=mark.reason, items=_items(mark))
        elif not mark.is_override:
            title = {TOTAL: "adjustment", HELD: "held points accepted"}.get(mark.part, mark.part)
            yield Row(title, signed(mark.points), words=mark.reason)
        elif mark.part == TOTAL:
            yield Row("total, set by a marker", shown(mark.points), words=mark.reason)
    if grade.lateness.words:
        change = signed(grade.late_points) if grade.late_points else ""
        yield Row("time", change, words=grade.lateness.words)


def _items(mark: Mark) -> list[tuple[str, str]]:
    return [(text, "" if points is None else signed(points)) for text, points in mark.items]


def _panels(
    grade: Grade, work: Work, verdicts: list[Verdict], owners: Mapping[str, str]
) -> Iterator[Panel]:
    wrong = [verdict.exercise for verdict in verdicts if verdict.status != "passed"]
    used = wrong_answers_used(work.code, owners, wrong)
    overridden = {mark.part for mark in grade.marks if mark.is_override}
    for verdict in verdicts:
        if verdict.status == "passed" and not verdict.remarks:
            continue
        html, text, note = showing.as_html(verdict), showing.as_text(verdict), ""
        if verdict.exercise in overridden:  # its points are the marker's, so name no others
            headline, plain = (
                showing.headline(verdict),
                f"{verdict.exercise}: what the checks found",
            )
            html = html.replace(escape(headline), escape(plain), 1)
            text = text.replace(headline, plain, 1)
        elif earlier := used.get(verdict.exercise):
            note = (
                f"This uses your answer to {_listed(earlier)}, which lost points too. "
                "The fault may lie there."
            )
        yield Panel(html, text, note)


def _listed(exercises: Sequence[str]) -> str:
    return " and ".join(f"`{exercise}`" for exercise in exercises)
