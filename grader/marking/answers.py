"""A student's answers, as the marking page shows them."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256

import msgspec

from grader.assignment import Assignment
from grader.marking.contents import Shown, cells_of
from grader.marking.pictures import Picture
from grader.marking.rendering import clipped, rendered
from grader.marking.sorting import OWN, sort_cells, tokens
from grader.submissions import Work
from mrlib.errors import without_addresses

BLANK = "blank"
# What one answer may take of the page. The whole notebook is a click away.
MOST_TEXT, MOST_PIECES, MOST_PICTURES, PICTURE_BYTES = 30_000, 150, 6, 120_000
ELSEWHERE = '<p class="notice">Nothing stands at the question. This is from elsewhere.</p>'
OTHER_VERSION = (
    '<p class="notice">This notebook is from another version of the handout, so some of this may '
    "be that version's own text.</p>"
)
CUT_SHORT = '<p class="notice">There is more than is shown here: open the whole notebook.</p>'


class Answer(msgspec.Struct, frozen=True):
    digest: str = BLANK  # equal for answers that are the same but for spacing
    pieces: tuple[str | Picture, ...] = ()  # HTML, or a plot


class Answers(msgspec.Struct, frozen=True):
    written: dict[str, Answer] = {}  # by question
    own: Answer = Answer()  # the other cells that the student wrote or changed, without outputs
    work: str = ""  # a digest of the files that they come from


def find_answers(assignment: Assignment, work: Work) -> Answers:
    pieces = sort_cells(assignment, cells_of(work))
    own = [piece.cell for piece in pieces if piece.question == OWN]
    doubt = [OTHER_VERSION] if work.is_other_version else []
    written = {}
    for question in assignment.questions:
        if cells := [piece.cell for piece in pieces if piece.question == question.id]:
            written[question.id] = _answer(cells, [])
        else:
            written[question.id] = _answer(list(filter(_could_answer, own)), [ELSEWHERE, *doubt])
    code = [cell._replace(outputs=()) for cell in own]
    code += [Shown(True, text) for _, text in work.helpers]
    files = [*work.notebooks, json.dumps([work.cells, work.helpers]).encode()]
    return Answers(written, _answer(code, doubt, spacing=True), _hashed(files))


def _could_answer(cell: Shown) -> bool:
    """An answer in the wrong place must not be marked as a blank, unseen."""
    is_comment = all(line.lstrip()[:1] in "#" for line in cell.source.split("\n"))
    return not cell.is_code or is_comment or any(isinstance(o, Picture) for o in cell.outputs)


def _answer(cells: list[Shown], notices: list[str], spacing: bool = False) -> Answer:
    if not cells:
        return Answer()
    return Answer(_digest(cells, spacing), (*notices, *_shown(cells)))


def _digest(cells: list[Shown], spacing: bool) -> str:
    """`spacing` counts it within lines of code, as it does for a reader who marks their clarity."""
    words, pictures = [], []
    for cell in cells:
        for line in filter(str.strip, cell.source.split("\n")):
            if cell.is_code:
                indent = re.split(r"\S", line, maxsplit=1)[0]
                words.append("\n" + (line.rstrip() if spacing else indent + tokens(line)))
            else:
                words.append(tokens(line))
        for output in cell.outputs:
            if isinstance(output, Picture):
                pictures.append(output.encoded)
            else:
                words.append(tokens(without_addresses(output)))
    return _hashed([" ".join(words).encode(), *pictures])


def _hashed(parts: list[bytes]) -> str:
    return sha256(b"\0".join(parts)).hexdigest()[:16]


def _shown(cells: Iterable[Shown]) -> list[str | Picture]:
    pieces: list[str | Picture] = []
    room, pictures, is_whole = MOST_TEXT, 0, True
    for cell in cells:
        if room <= 0 or len(pieces) >= MOST_PIECES:
            return [*pieces, CUT_SHORT]
        source, outputs = clipped(cell.source, room), cell.outputs[:MOST_PIECES]
        is_whole &= (source, outputs) == (cell.source, cell.outputs)
        room -= len(source)
        text, *results = rendered(Shown(cell.is_code, source, outputs))
        pieces.append(text)
        for result in results:
            kept: str | Picture | None
            if isinstance(result, Picture):
                pictures += 1
                kept = result.within(PICTURE_BYTES) if pictures <= MOST_PICTURES else None
            else:
                room -= len(result)
                kept = result if room > 0 else None
            if kept:
                pieces.append(kept)
            else:
                is_whole = False
    return pieces if is_whole else [*pieces, CUT_SHORT]
