"""What the student is shown: places in their code, as plain data."""

import ast
from typing import Any, NamedTuple

from mrlib.tutor.locating.edits import Edit
from mrlib.tutor.locating.program import Definition, Program
from mrlib.tutor.locating.trees import Node

MOST_PLACES = 3
LONGEST_TEXT = 400
ONE_PLACE = "A small change at the marked place makes your code pass every public case."
ANY_PLACE = "A small change at any one of the marked places makes your code pass every public case."
BOTH_PLACES = "Two small changes, made together, make your code pass every public case."
RIGHT_BUT_COSTLY = (
    "A small change at the marked place gives the right answer on every public case. Keeping to "
    "the budget takes more."
)
TWICE = "Both are here. Work out by hand what this part gives, and what it should."
RAISED = "Your code raised an error at the marked place. The cause may lie before it."
REFUSED = "The job stopped at what your code emitted at the marked place."
WRONG = "What the marked place gave is not what the answer has. The cause may lie before it."
NEVER = "The marked condition was never true on any public case, so what it guards never ran."
LOSS = "The marked place drops items in every public case that fails, and in none that passes."
TELLTALE = "The marked line runs in every public case that fails, and in none that passes."
ENDLESS = "The marked loop kept going round, until a trial run of your code was stopped."
LASTING = "At the marked place, your code changes something that outlasts the call."
COSTLY = "On a case where your answer is right but outside the budget, the cost arises here."
UNUSED = "Your function never uses the marked parameter."
WARNED = "The marked line drew a warning."
MADE = "A wrong value in your answer comes from what is marked. The cause may lie before it."
SILENT = "For a key that your answer lacks, the function made the marked test, and emitted nothing."
ADMITTED = "The marked test lets a key be emitted that should not be in the answer."
UNREACHED = "On one public case, the marked loop never comes to an item that your answer lacks."
DROPPED = "The marked place drops items, on a public case where your answer lacks some."
SORTED = "Some items of your answer are out of order, and this is the last sort that ran."
MENDS = (ONE_PLACE, ANY_PLACE, BOTH_PLACES)
SYMPTOMS = (
    *(RAISED, REFUSED, WRONG, NEVER, LOSS, TELLTALE, ENDLESS, LASTING, COSTLY, UNUSED, WARNED),
    *(RIGHT_BUT_COSTLY, MADE, SILENT, ADMITTED, UNREACHED, DROPPED, SORTED),
)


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
        """False if it marks only where a run was seen to go wrong."""
        return self.message in MENDS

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
                if message in (*MENDS, *SYMPTOMS):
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


def _place_of(program: Program, edit: Edit) -> Place:
    return place_of(program.definitions[edit.definition], edit.mark, edit.advice)


def place_of(definition: Definition, node: Node, advice: str) -> Place:
    """Of code that spans lines, the first."""
    is_block = isinstance(node, ast.stmt) and hasattr(node, "body")
    end = None if is_block or node.end_lineno != node.lineno else node.end_col_offset
    return place_in(definition, node.lineno, node.col_offset, end, advice)


def place_in(definition: Definition, line: int, start: int, end: int | None, advice: str) -> Place:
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
