"""A student's whole notebook as a page, for a marker who wants more than the answer."""

from hashlib import sha256

from markupsafe import Markup

from grader.assignment import Assignment
from grader.marking.contents import Shown, cells_of
from grader.marking.pictures import Picture
from grader.marking.rendering import TEMPLATES, clipped, plain, prose, rendered
from grader.marking.sorting import sort_cells
from grader.submissions import Work

MOST_FORMATTED, MOST_TEXT, MOST_OUTPUT = 200_000, 1_000_000, 20_000  # characters
MOST_CELLS = 3_000


def pseudonym(student: str) -> str:
    return sha256(student.encode(errors="replace")).hexdigest()[:12]


def notebook_path(student: str) -> str:
    """Where it goes, from the marking page. Neither this nor the page gives the student's name."""
    return f"notebooks/{pseudonym(student)}.html"


def notebook_page(assignment: Assignment, work: Work) -> str:
    cells = cells_of(work)
    pieces = sort_cells(assignment, cells)
    own = {piece.number for piece in pieces}
    starts = {piece.question: piece.number for piece in reversed(pieces) if piece.question}
    lesson = {cell.source for cell in assignment.handout if not cell.is_code}
    rows, characters, code_cells = [], 0, 0
    for number, cell in enumerate(cells[:MOST_CELLS]):
        characters += len(cell.source)
        code_cells += cell.is_code
        shown = _shown(cell, cell.source in lesson, characters <= MOST_FORMATTED)
        rows.append(
            {
                "label": code_cells if cell.is_code else "",
                "is_own": number in own,
                "anchors": [question for question, start in starts.items() if start == number],
                "html": Markup("".join(p if isinstance(p, str) else p.html for p in shown)),
            }
        )
    page = TEMPLATES.get_template("notebook.html")
    return page.render(title=assignment.name, rows=rows, left_out=len(cells) - len(rows))


def _shown(cell: Shown, is_lessons: bool, is_formatted: bool) -> list[str | Picture]:
    if is_lessons and not cell.is_code:
        return [prose(cell.source, is_instructors=True), *rendered(cell._replace(source=""))[1:]]
    if is_formatted:
        return rendered(cell, MOST_OUTPUT)
    text = plain(clipped(cell.source, MOST_TEXT), "code" if cell.is_code else "text")
    return [text, *rendered(cell._replace(source=""), MOST_OUTPUT)[1:]]
