"""`marking.html`: one file with every answer to be marked, and the program to mark them with."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Any

import msgspec
from markupsafe import Markup

from grader.assignment import Assignment
from grader.blanking import without_markers
from grader.marking.answers import BLANK, CUT_SHORT
from grader.marking.contents import cells_in
from grader.marking.papers import Paper
from grader.marking.pictures import Picture, largest_allowed
from grader.marking.rendering import PAGE, TEMPLATES, prose, rendered
from grader.marking.scoring import Marking, whole_answer_items
from grader.marking.sorting import prompt_of, written
from grader.marking.whole_notebook import notebook_path, pseudonym
from grader.question import label_of

SCRIPTS = ["marks.js", "storage.js", "view.js", "controls.js"]
BYTES_A_STUDENT, SMALLEST_CLASS = 78_000, 300  # so 300 stay under 25 MB
OWN_CELLS = "<p>The cells that each student wrote or changed, apart from written answers.</p>"


class _Pieces:
    """Each piece of HTML and each picture is stored once, however many answers have it."""

    def __init__(self) -> None:
        self._numbers: dict[str | Picture, int] = {}

    def add(self, pieces: Iterable[str | Picture]) -> list[int]:
        return [self._numbers.setdefault(piece, len(self._numbers)) for piece in pieces]

    def within(self, size: int) -> list[str]:
        pictures = [piece for piece in self._numbers if isinstance(piece, Picture)]
        text = len(msgspec.json.encode([p for p in self._numbers if isinstance(p, str)]))
        most = largest_allowed(pictures, max(size - text, size // 4) * 3 // 4)  # as base 64
        return [p if isinstance(p, str) else _image(p.within(most)) for p in self._numbers]


def marking_page(assignment: Assignment, marking: Marking, papers: Sequence[Paper]) -> str:
    pieces = _Pieces()
    parts = [*_parts(assignment, marking, papers, pieces), *_held(papers, pieces)]
    students = [
        {
            "id": paper.student,
            "name": paper.name,
            "work": paper.answers.work,
            "alias": pseudonym(paper.student),
            "notebook": notebook_path(paper.student),
        }
        for paper in papers
    ]
    data = {
        "parts": sorted(parts, key=lambda part: (not part["isHeld"], not part["worth"])),
        "students": students,
        "saved": marking.saved(papers),
        "pieces": pieces.within(BYTES_A_STUDENT * max(len(papers), SMALLEST_CLASS)),
    }
    script = "".join((PAGE / name).read_text(encoding="utf-8") for name in SCRIPTS)
    # Within a <script>, only these two can end it or change how it is read.
    text = msgspec.json.encode(data).decode().replace("</", r"<\/").replace("<!", r"<\u0021")
    return TEMPLATES.get_template("marking.html").render(
        title=assignment.name,
        data=Markup(text),
        script=Markup(script),
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _parts(
    assignment: Assignment, marking: Marking, papers: Sequence[Paper], pieces: _Pieces
) -> Iterator[dict[str, Any]]:
    solved = cells_in(assignment.notebook_path.read_bytes())
    for part, worth in marking.worth.items():
        model = [
            piece
            for cell in solved
            if label_of(cell.source) == part
            for piece in rendered(cell._replace(source=written(without_markers(cell.source))))
        ]
        prompt = prompt_of(assignment, part)
        yield {
            "id": part,
            "isHeld": False,
            "texts": whole_answer_items(worth, is_held=False),
            "worth": worth,
            "scale": marking.scale[part],
            "prompt": prose(prompt, is_instructors=True) if prompt else OWN_CELLS,
            "model": pieces.add(model),
            "answers": _grouped(part, enumerate(papers), pieces),
        }


def _held(papers: Sequence[Paper], pieces: _Pieces) -> Iterator[dict[str, Any]]:
    held, worth = defaultdict(list), {}
    for number, paper in enumerate(papers):
        for exercise, (_, out_of) in (paper.held.exercises if paper.held else {}).items():
            held[exercise].append((number, paper))
            worth[exercise] = out_of
    for exercise, whose in held.items():
        yield {
            "id": exercise,
            "isHeld": True,
            "texts": whole_answer_items(worth[exercise], is_held=True),
            "worth": worth[exercise],
            "scale": worth[exercise] or 1,
            "prompt": "<p>This exercise lost points for a cause that lies in the grading machine. "
            "Mend that and grade again, or settle its points here.</p>",
            "model": [],
            "answers": _grouped(exercise, whose, pieces),
        }


def _grouped(
    part: str, papers: Iterable[tuple[int, Paper]], pieces: _Pieces
) -> list[dict[str, Any]]:
    """Each different answer, with all who gave it. Their order says nothing of who those are."""
    groups: dict[str, dict[str, Any]] = {}
    for number, paper in papers:
        answer = paper.answer_to(part)
        if answer.digest not in groups:
            shown = pieces.add(answer.pieces)
            groups[answer.digest] = {"id": answer.digest, "pieces": shown, "students": []}
        group = groups[answer.digest]
        group["students"].append(number)
        if part in paper.elsewhere:
            group.setdefault("elsewhere", []).append(paper.elsewhere[part])
        if paper.held and part in paper.held.exercises:
            group |= {"cause": paper.held.cause, "graded": paper.held.exercises[part][0]}
    return [groups[digest] for digest in sorted(groups, key=lambda id: (id != BLANK, id))]


def _image(picture: Picture | None) -> str:
    return picture.html if picture else CUT_SHORT
