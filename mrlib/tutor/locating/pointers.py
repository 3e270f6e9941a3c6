"""What the student is shown: places in their code, as plain data."""

import ast
import traceback
from typing import Any, NamedTuple

from mrlib.tutor.locating.edits import Edit
from mrlib.tutor.locating.program import Definition, Program
from mrlib.tutor.locating.trees import Node

MOST_PLACES = 3
LONGEST_TEXT = 400
ONE_PLACE = "A small change at the marked place makes your code pass every public case."
ANY_PLACE = "A small change at any one of the marked places makes your code pass every public case."
BOTH_PLACES = "Two small changes, made together, make your code pass every public case."
TWICE = "Both are here. Work out by hand what this part gives, and what it should."
RAISED = "Your code raised an error at the marked place. The cause may lie before it."


class Place(NamedTuple):
    function: str
    line: int  # its number in the cell
    text: str  # of the whole line
    start: int  # `text[start:end]` is the part to mark
    end: int
    advice: str


class Pointer(NamedTuple):
    message: str  # what was run
    places: list[Place]

    @property
    def mended(self) -> bool:
        """False if it marks only the line that raised."""
        return self.message != RAISED

    @property
    def is_two_edits(self) -> bool:
        return self.message == BOTH_PLACES

    @property
    def line(self) -> str:
        return self.places[0].text.strip()

    @classmethod
    def from_json(cls, data: Any) -> "Pointer":
        """Raises ValueError on anything that `locate` could not have given."""
        match data:
            case [str(message), [*places]] if 1 <= len(places) <= MOST_PLACES:
                if message in (ONE_PLACE, ANY_PLACE, BOTH_PLACES, RAISED):
                    return cls(message, list(map(_place_from_json, places)))
        raise ValueError("not a pointer")


def _place_from_json(data: Any) -> Place:
    match data:
        case [str(function), int(line), str(text), int(start), int(end), str(advice)]:
            is_short = max(map(len, (function, text, advice))) <= LONGEST_TEXT
            if is_short and 0 <= start <= end <= len(text) and 0 < line < 10**9:
                return Place(*data)
    raise ValueError("not a place")


def to_any(program: Program, mends: list[Edit]) -> Pointer | None:
    """Each of these edits mends the code alone. Of those that overlap, the first speaks for all."""
    places: list[Place] = []
    for mend in mends:
        place = _place_of(program, mend)
        if not any(_overlap(place, other) for other in places):
            places.append(place)
    if len(places) > MOST_PLACES:
        return None
    return Pointer(ONE_PLACE if len(places) == 1 else ANY_PLACE, places)


def to_both(program: Program, first: Edit, second: Edit) -> Pointer:
    one = _place_of(program, first)
    other = _place_of(program, second) if second.mark else one
    if _overlap(one, other):  # neither edit's advice need be true of the two together
        start, end = min(one.start, other.start), max(one.end, other.end)
        return Pointer(BOTH_PLACES, [one._replace(start=start, end=end, advice=TWICE)])
    return Pointer(BOTH_PLACES, sorted([one, other], key=lambda place: (place.line, place)))


def to_error(program: Program, error: BaseException | None) -> Pointer | None:
    """The last line of the student's own that ran before this error."""
    while error is not None and error.__cause__ is not None:  # the engine wraps errors
        error = error.__cause__
    if not isinstance(error, Exception) or getattr(error, "name", None) in program.left_out:
        return None
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        for definition in program.definitions:
            tree, line = definition.tree, frame.lineno or 0
            is_inside = (
                frame.filename == definition.filename and tree.lineno <= line <= tree.end_lineno
            )
            if is_inside and definition.editable:
                end = frame.end_colno if frame.end_lineno == line else None
                advice = f"Look at the values here when the {type(error).__name__} is raised."
                if isinstance(error, NameError):
                    advice = (
                        "This name has no value here. Look at its spelling, and where it is set."
                    )
                return Pointer(RAISED, [_place(definition, line, frame.colno or 0, end, advice)])
    return None


def _place_of(program: Program, edit: Edit) -> Place:
    node: Node = edit.mark
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    if isinstance(node, ast.stmt) and hasattr(node, "body"):
        end = None
    definition = program.definitions[edit.definition]
    return _place(definition, node.lineno, node.col_offset, end, edit.advice)


def _place(definition: Definition, line: int, start: int, end: int | None, advice: str) -> Place:
    """Python counts columns in bytes of UTF-8, and a place counts characters."""
    encoded = definition.lines[line - 1].rstrip().encode(errors="replace")
    text, before, through = (
        part.decode(errors="ignore")[:LONGEST_TEXT]
        for part in (encoded, encoded[:start], encoded[:end])
    )
    marked = through[len(before) :]
    start = len(through) - len(marked.lstrip(" )"))  # an operator's mark takes in its surroundings
    return Place(definition.name, line, text, start, max(start, len(through.rstrip(" ("))), advice)


def _overlap(one: Place, other: Place) -> bool:
    """Or touch, as an operator and its operand do."""
    same_line = (one.function, one.line) == (other.function, other.line)
    between = one.text[min(one.end, other.end) : max(one.start, other.start)]
    return same_line and not between.strip(" ()")
