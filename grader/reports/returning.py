"""feedback.zip: the feedback again, in the files that an LMS passes on to students."""

import io
import json
import re
import tarfile
import zipfile
from collections.abc import Callable, Mapping
from gzip import GzipFile
from pathlib import Path

from grader.gradebook.students import Student
from grader.gradebook.totals import Grade

PAGE = "feedback.html"
Render = Callable[[str], str]  # from a template's name to this student's feedback in it


def attachment(name: str, render: Render) -> bytes:
    """Canvas gives the file the name of one that the student uploaded, so it takes that type."""
    if name.endswith(".ipynb"):
        return _notebook(render("feedback_cell.html"))
    if name.endswith(".py"):
        return _bytes(re.sub(r"(?m)^", "# ", render("feedback.txt").replace("\r", "\n").strip()))
    if name.endswith((".txt", ".md")):
        return _bytes(render("feedback.txt"))
    page, buffer = _bytes(render(PAGE)), io.BytesIO()
    if name.endswith(".html"):
        return page
    if name.endswith(".zip"):
        write_zip(buffer, {PAGE: page})
    elif name.endswith(".tar"):
        _write_tar(buffer, page)
    else:
        with GzipFile(fileobj=buffer, mode="wb", mtime=0) as packed:
            _write_tar(packed, page)
    return buffer.getvalue()


def name_to_return(student: Student) -> str:
    """Only for work that the LMS has under the student's name, or their group's."""
    own = [each for each in student.submissions if each.student in (student.id, student.group)]
    return own[0].feedback_name if own else ""


def can_share(grades: list[Grade]) -> bool:
    """Whether a group's members can all be sent one page, with nobody's own marks in it."""
    said = {repr((g.total, g.status, [mark[:4] for mark in g.marks])) for g in grades}
    return len(said) == 1


def write_zip(file: Path | io.BytesIO, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name in sorted(members):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, members[name], zipfile.ZIP_DEFLATED)


def _notebook(html: str) -> bytes:
    # On one line, Markdown leaves it alone; and Jupyter would take a dollar sign for maths.
    line = re.sub(r"(?s)(<pre.*?</pre>)|\s*\n\s*", lambda found: found[1] or " ", html.strip())
    source = re.sub(r"[\n\r$`\\]", lambda found: f"&#{ord(found[0])};", line)
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    kernel = {"name": "python3", "display_name": "Python 3"}  # or Jupyter starts by asking for one
    notebook = {"cells": [cell], "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}).encode()


def _write_tar(file: io.BytesIO | GzipFile, page: bytes) -> None:
    member = tarfile.TarInfo(PAGE)
    member.size = len(page)
    with tarfile.TarFile(fileobj=file, mode="w") as archive:
        archive.addfile(member, io.BytesIO(page))


def _bytes(text: str) -> bytes:
    return text.replace("\0", "").encode(errors="replace")
