"""The feedback pages and the class report, as HTML files that need nothing else."""

import os
import zipfile
from collections import Counter
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from unicodedata import normalize

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pathvalidate import sanitize_filename

from grader.gradebook.points import shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.students import Student
from grader.gradebook.totals import Grade
from grader.reports import overview
from grader.sandbox.examiner import Examined
from mrlib.tutor import showing

TEMPLATES = Path(__file__).parent / "templates"


class Pages:
    def __init__(self, folder: Path, title: str, scheme: Scheme, students: list[Student]) -> None:
        self._folder, self._students = folder, students
        self._scheme, self._title = scheme, title
        self._names = file_names(student.id for student in students)

    def write_feedback(self, grade: Grade, examined: Examined | None, file: str) -> None:
        page = self._page_of(grade.student)
        self._write(page, "feedback.html", grade=grade, examined=examined, file=file)

    def write_report(self, grades: list[Grade], notices: list[str]) -> None:
        self._write(
            self._folder / "report.html",
            "report.html",
            grades=grades,
            notices=notices,
            pages=self._names,
            attention=overview.attention(grades),
            spread=overview.spread(grades, self._scheme),
            exercises=overview.pass_rates(grades, self._scheme),
            mistakes=overview.mistakes(grades),
        )

    def zip_feedback(self) -> None:
        """The pages again, under the names by which the LMS knows whose they are."""
        with zipfile.ZipFile(self._folder / "feedback.zip", "w") as archive:
            for student in self._students:
                for submission in student.submissions[:1]:
                    if submission.feedback_name and submission.student == student.id:
                        page = self._page_of(student)
                        member = zipfile.ZipInfo(submission.feedback_name)
                        member.external_attr = 0o644 << 16
                        archive.writestr(member, page.read_bytes(), zipfile.ZIP_DEFLATED)

    def _page_of(self, student: Student) -> Path:
        return self._folder / "feedback" / os.fsdecode(self._names[student.id].encode())

    def _write(self, path: Path, template: str, **values: Any) -> None:
        page = _environment().get_template(template)
        pieces = page.generate(title=self._title, scheme=self._scheme, **values)
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(pieces)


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
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "points": shown,
        "signed": lambda points: "+" * (points > 0) + shown(points).replace("-", "−"),
        "panel": lambda verdict: Markup(showing.as_html(verdict)),
        "prose": lambda text: Markup(showing.prose(text)),
    }
    return environment
