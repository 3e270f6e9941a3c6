"""Sort a student's cells into the lesson's, their answers, and the rest of their own.

Only text and order are used: editors drop metadata and ids, and students delete, add, move, merge
and convert cells. An answer starts at its label or its question, and ends where the lesson resumes.
"""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple

from grader.assignment import Assignment
from grader.marking.contents import Shown
from grader.question import LABEL, label_of
from grader.setup_cell import is_setup_cell

OWN = ""  # in place of a question's id: what a student wrote that answers none
DISTINCT = 20  # characters that make a line of prose unlikely to recur by chance
PLACEHOLDER = re.compile(
    r"([*_]?)Write your answer here\.?\1|(?:\.\.\. +)?# Your code here\.?", re.IGNORECASE
)


class Piece(NamedTuple):
    """What a student wrote in one cell, for one question."""

    question: str
    number: int  # of the cell
    cell: Shown


@lru_cache(maxsize=1)  # for a student's answers, and then for their notebook's page
def sort_cells(assignment: Assignment, cells: tuple[Shown, ...]) -> list[Piece]:
    reader = _Reader(_lesson(assignment))
    return [
        Piece(question, number, own)
        for number, cell in enumerate(cells)
        if not is_setup_cell(cell.source)
        for question, own in reader.read(cell)
    ]


def prompt_of(assignment: Assignment, question: str) -> str:
    """The Markdown that asks a question."""
    places = [place for place, id in _lesson(assignment).asks.items() if id == question]
    return assignment.handout[places[0]].source if places else ""


@lru_cache(maxsize=2000)  # most texts are the lesson's, and so the same in every notebook
def tokens(text: str) -> str:
    """Equal for texts that are the same but for spacing."""
    return " ".join(re.findall(r"\w+|\S", text))


class _Lesson:
    """The handout, indexed by its text. A place is the number of one of its cells."""

    def __init__(self, assignment: Assignment) -> None:
        self.questions = {question.id for question in assignment.questions}
        self.asks: dict[int, str] = {}  # the question that each place asks
        self.starters: set[tuple[str, str]] = set()  # what each answer's cells hold at first
        self.places: dict[str, list[int]] = {}  # by whole cell
        self.prose: dict[int, set[str]] = {}  # each cell's lines
        self.code: dict[int, set[str]] = {}
        for place, cell in enumerate(assignment.handout):
            if question := label_of(cell.source):
                self.starters.add((question, tokens(written(cell.source))))
                if question not in self.asks.values():
                    self.asks[place - 1] = question
            else:
                self.places.setdefault(tokens(cell.source), []).append(place)
                lines = (line for line in cell.source.split("\n") if "mr.todo(" not in line)
                (self.code if cell.is_code else self.prose)[place] = set(map(tokens, lines)) - {""}
        self.starts = {question: place for place, question in self.asks.items()}
        uses = Counter(line for lines in self.prose.values() for line in lines)
        self.landmarks = {
            line: place
            for place, lines in self.prose.items()
            for line in lines
            if uses[line] == 1 and (len(line) >= DISTINCT or line.startswith("#"))
        }
        self.last_lines = {  # of the questions: an answer may be typed straight after one
            assignment.handout[place].source.strip().rpartition("\n")[2]: place
            for place in self.asks
            if place in self.prose
        }


@cache
def _lesson(assignment: Assignment) -> _Lesson:
    return _Lesson(assignment)


class _Reader:
    """Follows one notebook from top to bottom, and keeps track of the question being answered."""

    def __init__(self, lesson: _Lesson) -> None:
        self.lesson, self.question = lesson, OWN
        self.met: set[int] = set()

    def read(self, cell: Shown) -> list[tuple[str, Shown]]:
        places = self.lesson.places.get(tokens(cell.source), []) if cell.source.strip() else []
        new = [place for place in places if place not in self.met]
        if new and (cell.is_code or not cell.outputs):
            self._reach(new[0])
            return []
        if places and not self.question:
            return []
        pieces = self._code(cell) if cell.is_code else self._prose(cell)
        return [piece for piece in pieces if not self._is_blank(*piece)]

    def _reach(self, place: int) -> None:
        self.met.add(place)
        self.question = self.lesson.asks.get(place, OWN)

    def _code(self, cell: Shown) -> list[tuple[str, Shown]]:
        lines = cell.source.split("\n")
        if labels := self.lesson.questions.intersection(map(label_of, lines)):
            self.question = min(labels)
        elif (place := self._edited_from(set(map(tokens, lines)))) is not None:
            self._reach(place)
        if self.question:
            return [(self.question, cell._replace(source=written(cell.source)))]
        return [(OWN, cell)]

    def _edited_from(self, lines: set[str]) -> int | None:
        """A cell of the lesson's that is still to come, and that this one keeps half of."""
        start = self.lesson.starts.get(self.question, -1)
        for place, given in self.lesson.code.items():
            kept = len(given & lines)
            if place > start and place not in self.met and kept and 2 * kept >= len(given):
                return place
        return None

    def _prose(self, cell: Shown) -> list[tuple[str, Shown]]:
        lines = [piece for line in cell.source.split("\n") for piece in self._parted(line)]
        homes = [self._home(line) for line in lines]
        given = {line for place in set(homes) - {None} for line in self.lesson.prose[place or 0]}
        kept: dict[str, list[str]] = {}
        for line, home in zip(lines, homes, strict=True):
            if home is not None:
                self._reach(home)
            elif (label := label_of(line)) in self.lesson.questions:
                self.question = label
            if tokens(line) not in given:
                kept.setdefault(self.question, []).append(line)
        kept.setdefault(self.question, [])
        return [
            (id, Shown(False, written("\n".join(own)), cell.outputs if id == self.question else ()))
            for id, own in kept.items()
        ]

    def _home(self, line: str) -> int | None:
        """The lesson's cell that a line of prose is from, unless an answer is quoting it."""
        place = self.lesson.landmarks.get(tokens(line))
        is_quoted = self.question and place in self.met
        return None if is_quoted and place not in self.lesson.asks else place

    def _parted(self, line: str) -> list[str]:
        for last in self.lesson.last_lines:
            if len(last) >= DISTINCT and line.startswith(last):
                return [last, line.removeprefix(last).lstrip()]
        return [line]

    def _is_blank(self, question: str, cell: Shown) -> bool:
        if cell.outputs and not cell.is_code:
            return False
        text = tokens(cell.source)
        return not text or (question, text) in self.lesson.starters


def written(source: str) -> str:
    """Without the label and the placeholder."""
    lines = (
        line[label.end() :] if (label := LABEL.match(line)) else line for line in source.split("\n")
    )
    return PLACEHOLDER.sub("", "\n".join(lines)).strip("\n").rstrip()
