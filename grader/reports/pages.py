"""The feedback pages and the class report, as HTML files that need nothing else."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from unicodedata import normalize

from jinja2 import Environment
from markupsafe import Markup
from pathvalidate import sanitize_filename

from grader.gradebook.exports import Export
from grader.gradebook.points import shown, signed
from grader.gradebook.scheme import Scheme
from grader.gradebook.students import Student
from grader.gradebook.totals import Grade
from grader.gradebook.upload import capped, points_in_lms, scaled
from grader.reports import overview, returning
from grader.reports.feedback import Feedback
from grader.reports.summary import Summary
from grader.templating import templates_in
from mrlib.tutor import showing

TEMPLATES = Path(__file__).parent / "templates"
NOT_RETURNED = (
    "feedback.zip has nothing for these, so attach their pages by hand: {}. The LMS has no file of "
    "theirs that it could go back as, or their group's marks differ."
)


class Pages:
    def __init__(
        self,
        folder: Path,
        title: str,
        scheme: Scheme,
        students: list[Student],
        export: Export | None,
    ) -> None:
        self._folder, self._title, self._scheme, self._export = folder, title, scheme, export
        self._names = file_names(student.id for student in students)
        self._returned: dict[Student, bytes] = {}
        folder.mkdir()

    def name_of(self, student: Student) -> str:
        """Their page's path within the folder."""
        return os.fsdecode(f"feedback/{self._names[student.id]}".encode())

    def write(self, name: str, text: str) -> None:
        (self._folder / name).parent.mkdir(exist_ok=True)
        (self._folder / name).write_bytes(text.encode(errors="replace"))

    def write_feedback(self, feedback: Feedback) -> None:
        grade, student = feedback.grade, feedback.grade.student
        partners = [partner.name or partner.id for partner in student.partners]
        render = partial(
            self._render,
            feedback=feedback,
            grade=grade,
            reader=student.name or student.id,
            partners=partners,
            scaling=self._scaling(grade),
        )
        self.write(self.name_of(student), render(returning.PAGE))
        if student.group:  # the LMS sends it to all of them
            team = " and ".join(sorted([student.name or student.id, *partners]))
            render = partial(render, reader=team, partners=[])
        if name := returning.name_to_return(student):
            self._returned[student] = returning.attachment(name, render)

    def write_report(self, summary: Summary) -> None:
        grades = summary.grades
        page = self._render(
            "report.html",
            summary=summary,
            grades=grades,
            pages=self._names,
            by_id={grade.student.id: grade for grade in grades},
            attention=overview.attention(grades),
            held=overview.held_groups(grades),
            findings=overview.findings(grades),
            spread=overview.spread(grades, self._scheme),
            exercises=overview.pass_rates(grades, self._scheme),
            mistakes=overview.mistakes(grades),
        )
        self.write("report.html", page)

    def zip_feedback(self, grades: list[Grade]) -> list[str]:
        """Gives a notice, if there is work in the LMS that it has nothing for."""
        readers = defaultdict(list)
        for grade in grades:
            student = grade.student
            group = student.group or next((p.group for p in student.partners if p.group), "")
            readers[group or student.id].append(grade)
        members, left_out = {}, []
        for name, own in readers.items():
            senders = [grade.student for grade in own if grade.student in self._returned]
            if senders and returning.can_share(own):
                members[returning.name_to_return(senders[0])] = self._returned[senders[0]]
            elif any(each.student == name for g in own for each in g.student.submissions):
                left_out += [grade.student.id for grade in own]
        returning.write_zip(self._folder / "feedback.zip", members)
        return [NOT_RETURNED.format(", ".join(left_out))] if left_out else []

    def _scaling(self, grade: Grade) -> str:
        export, out_of = self._export, self._scheme.out_of
        if not export or grade.total is None or points_in_lms(export, out_of) == out_of:
            return ""
        points = shown(capped(scaled(grade.total, export, out_of), export))
        return f"Scaled to the {shown(export.points)} points in {export.lms}, that is {points}."

    def _render(self, template: str, **values: Any) -> str:
        page = _environment().get_template(template)
        return page.render(title=self._title, scheme=self._scheme, **values)


def file_names(students: Iterable[str]) -> dict[str, str]:
    """A name for each page that is valid, and different, on every system."""
    safe = {
        id: sanitize_filename(id, "_", max_len=120, fs_encoding="utf-8").lstrip(".")
        for id in students
    }
    uses = Counter(normalize("NFKC", name).casefold() for name in safe.values())
    for id, name in safe.items():
        if name != id or uses[normalize("NFKC", name).casefold()] > 1:
            safe[id] = f"{name}~{sha256(id.encode(errors='replace')).hexdigest()[:8]}"
    return {id: f"{name}.html" for id, name in safe.items()}


@cache
def _environment() -> Environment:
    environment = templates_in(TEMPLATES)
    environment.filters |= {
        "points": shown,
        "signed": signed,
        "prose": lambda text: Markup(showing.prose(text)),
    }
    return environment
