"""The file that the marking page saves: how several merge, and what they give each student.

page/marks.js holds the same rules for the page, and the tests hold the two together.
"""

import codecs
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.marking.papers import Paper
from mrlib.datasets.text import read_text

Share = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]  # of a part's points

START, NONE, FULL = "(start)", "(none)", "(full)"  # items that every rubric has
SETTLE = "Open marking.html, add those files there, choose what stands, and save."
CODE = "code"  # the part for remarks on code, where the settings name none
CLARITY = {
    "Names that don't say what they hold": -0.25,
    "Repeats code that a function or a loop would say once": -0.25,
    "Leftovers: unused code, or prints from debugging": -0.25,
    "Hard to follow, with no comment to say why": -0.25,
}


class Edit(msgspec.Struct, kw_only=True):
    """One version of an item or a mark."""

    part: str
    id: str
    by: str = ""
    # The edits that it builds on, counted for each visit to the page. No clock is trusted.
    seen: dict[str, int] = {}

    def builds_on(self, other: "Edit") -> bool:
        return all(self.seen.get(visit, 0) >= count for visit, count in other.seen.items())


class Item(Edit):
    text: str = ""  # none once it has been removed
    share: Share = 0
    order: float = 0

    @property
    def value(self) -> object:
        return self.text, self.share


class Mark(Edit):
    """Its id is the digest of an answer, so it holds for all who gave that answer."""

    students: list[str] = []  # those who did, when it was marked
    items: list[str] = []
    adjustment: Share = 0
    comment: str = ""

    @property
    def value(self) -> object:
        return sorted(self.items), self.adjustment, self.comment


class Saved(msgspec.Struct):
    format: Literal["mrgrade marks 1"]
    assignment: str
    items: list[Item]
    marks: list[Mark]


class Given(NamedTuple):
    part: str  # a question, another marked part, or an exercise that was held
    points: float | None  # None for a remark alone
    items: list[tuple[str, float]]
    comment: str
    unused: str  # why it must not count, if it must not
    where: str


AnEdit = TypeVar("AnEdit", Item, Mark)


class Marking:
    """Everyone's marks so far, and the rubrics as they have left them."""

    def __init__(
        self, assignment: Assignment, worth: Mapping[str, float], files: Mapping[str, Saved]
    ) -> None:
        self._name = assignment.name
        rubrics = {question.id: question.rubric for question in assignment.questions}
        others = [part for part in worth if part not in rubrics]
        if not others or any(mark.part == CODE for file in files.values() for mark in file.marks):
            others.append(CODE)
        self.worth = {part: worth.get(part, 0) for part in [*rubrics, *others]}
        # A part that carries no points is shown in its rubric's weights.
        self.scale = {
            part: points or _full_marks(rubrics.get(part, {})) or 1
            for part, points in self.worth.items()
        }
        declared = [
            item
            for part, scale in self.scale.items()
            for item in _declared(part, rubrics.get(part, _default_rubric(part, scale)), scale)
        ]
        faults: list[str] = []
        self._marks = _merged(((at, m) for at, f in files.items() for m in f.marks), faults)
        ticked = {(mark.part, id) for _, mark in self._marks.values() for id in mark.items}
        items = [(at, item) for at, file in files.items() for item in file.items]
        # An item that exercises.py no longer has stays for those who were given it.
        self._items = {(i.part, i.id): i for _, i in items if (i.part, i.id) in ticked}
        self._items |= {(item.part, item.id): item for item in declared}
        edited = _merged(((at, item) for at, item in items if item.seen), faults)
        self._items |= {key: item for key, (_, item) in edited.items()}
        if faults:
            raise GraderError("\n".join([*faults[:20], SETTLE]))
        self._marked: dict[str, dict[str, str]] = defaultdict(dict)  # each student's parts
        for where, mark in self._marks.values():
            if mark.items or mark.adjustment or mark.comment:
                for student in mark.students:
                    self._marked[student][mark.part] = where
        self.students = set(self._marked)

    @property
    def saved(self) -> Saved:
        items = [self._items[key] for key in sorted(self._items)]
        marks = [self._marks[key][1] for key in sorted(self._marks)]
        return Saved("mrgrade marks 1", self._name, items, marks)

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self.saved), indent=1)

    def given(self, paper: Paper) -> list[Given]:
        held = paper.held.exercises if paper.held else {}
        earlier = self._marked.get(paper.student, {})
        given: list[Given] = []
        for part in dict.fromkeys([*self.worth, *held, *earlier]):
            is_open = part in self.worth or part in held
            found = self._marks.get((part, paper.answer_to(part).digest)) if is_open else None
            if found:
                given += self._scored(paper, *found)
            elif part in earlier and part not in paper.elsewhere:
                why = "the work has changed since" if is_open else "it no longer calls for one"
                unused = f"The mark for {part} is not used: {why}."
                given.append(Given(part, None, [], "", unused, earlier[part]))
        return given

    def _scored(self, paper: Paper, where: str, mark: Mark) -> Iterator[Given]:
        part = mark.part
        if paper.held and part in paper.held.exercises:
            start, worth = paper.held.exercises[part]
            least, texts = start, whole_answer_items(worth, is_held=True)
        else:
            worth = self.worth[part]
            start = self._items[part, START].share * worth
            least, texts = 0, whole_answer_items(worth, is_held=False)
        rubric = [self._items[part, id] for id in mark.items if (part, id) in self._items]
        rubric.sort(key=lambda item: item.order)
        lines = [(item.text, item.share * worth) for item in rubric if item.text]
        if FULL in mark.items:
            start, lines = 0, [(texts[FULL], worth)]
        elif NONE in mark.items:
            start, lines = 0, [(texts[NONE], least)]
        if mark.adjustment and worth:
            lines.append(("Adjustment", mark.adjustment * worth))
        points = min(worth, max(0, start + sum(points for _, points in lines)))
        if part in paper.elsewhere:  # a spreadsheet's mark is for one student, so it comes first
            lines = []
        if lines or mark.comment:
            yield Given(part, points if lines and worth else None, lines, mark.comment, "", where)


def whole_answer_items(worth: float, is_held: bool) -> dict[str, str]:
    """The texts of the two items that stand alone."""
    if is_held:
        return {NONE: "The points stand as graded", FULL: "Full marks"}
    if worth:
        return {NONE: "No points", FULL: "Full marks"}
    return {NONE: "Missing or wrong", FULL: "Nothing to add"}


def is_marking_file(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return start.lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n").startswith(b"{")


def read_marking(
    paths: Sequence[Path], assignment: Assignment, worth: Mapping[str, float]
) -> Marking:
    return Marking(assignment, worth, {str(path): _read(path, assignment) for path in paths})


def _read(path: Path, assignment: Assignment) -> Saved:
    try:
        saved = msgspec.json.decode(read_text(path), type=Saved)
    except (msgspec.DecodeError, RecursionError) as error:
        raise GraderError(f"{path} is not as marking.html saves its marks: {error}.") from error
    if saved.assignment != assignment.name:
        raise GraderError(f"{path} holds marks for {saved.assignment}, not {assignment.name}.")
    return saved


def _merged(
    edits: Iterable[tuple[str, AnEdit]], faults: list[str]
) -> dict[tuple[str, str], tuple[str, AnEdit]]:
    """The last version of each, and its file. Two that differ, each made unseen, are a fault."""
    versions = defaultdict(list)
    for where, edit in edits:
        versions[edit.part, edit.id].append((where, edit))
    merged = {}
    for key, found in versions.items():
        last = [
            (where, edit)
            for where, edit in found
            if not any(other.builds_on(edit) and other.seen != edit.seen for _, other in found)
        ]
        where, edit = last[-1]
        if rivals := [at for at, other in last if other.value != edit.value]:
            what = ", ".join(edit.students[:3]) if isinstance(edit, Mark) else edit.text or edit.id
            faults.append(f"{rivals[0]} and {where} disagree on {edit.part}: {what}")
        counts = sorted(pair for _, other in last for pair in other.seen.items())
        merged[key] = where, msgspec.structs.replace(edit, seen=dict(counts))
    return merged


def _full_marks(rubric: Mapping[str, float]) -> float:
    return sum(weight for weight in rubric.values() if weight > 0) or -sum(rubric.values())


def _default_rubric(part: str, scale: float) -> dict[str, float]:
    is_clarity = any(word in part.lower() for word in (CODE, "clarity", "style", "readab"))
    return {text: share * scale for text, share in CLARITY.items()} if is_clarity else {}


def _declared(part: str, rubric: Mapping[str, float], scale: float) -> Iterator[Item]:
    """A rubric that only takes points off counts down from full marks, and is in points."""
    gains = sum(weight for weight in rubric.values() if weight > 0)
    yield Item(part=part, id=START, share=1 if rubric and not gains else 0)
    for order, (text, weight) in enumerate(rubric.items(), 1):
        yield Item(part=part, id=text, text=text, share=weight / (gains or scale), order=order)
