"""What the saved marks give each student. page/marks.js scores alike, and tests hold it to that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader.assignment import Assignment
from grader.marking.papers import Paper
from grader.marking.saved import Item, Key, Mark, Saved, merged, read_saved

START, NONE, FULL = "(start)", "(none)", "(full)"  # items that every rubric has
CODE = "code"  # the part for remarks on code, where the settings name none
CHANGED, CLOSED = "the work has changed since", "it no longer calls for one"
DISPUTED = "markers disagree. Choose what stands in marking.html, and save it"
CLARITY = {
    "Names that don't say what they hold": -0.25,
    "Repeats code that a function or a loop would say once": -0.25,
    "Leftovers: unused code, or prints from debugging": -0.25,
    "Hard to follow, with no comment to say why": -0.25,
}


class Given(NamedTuple):
    part: str  # a question, another marked part, or an exercise that was held
    points: float | None  # None for a remark alone
    items: list[tuple[str, float]]
    comment: str
    unused: str  # why it must not count, if it must not
    where: str


class Marking:
    """Everyone's marks so far, and the rubrics as they have left them."""

    def __init__(
        self, assignment: Assignment, worth: Mapping[str, float], files: Mapping[str, Saved]
    ) -> None:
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
        self._marks = merged(mark for file in files.values() for mark in file.marks)
        self._where = {mark.key: where for where, file in files.items() for mark in file.marks}
        marks = [mark for versions in self._marks.values() for mark in versions]
        ticked = {(mark.part, id) for mark in marks for id in mark.items}
        items = [item for file in files.values() for item in file.items]
        # An item that exercises.py no longer has stays for those who were given it.
        self._items = {item.key: [item] for item in items if item.key in ticked}
        self._items |= {item.key: [item] for item in declared}
        self._items |= merged(item for item in items if item.seen)
        items = [item for key in sorted(self._items) for item in self._items[key]]
        self._saved = Saved("mrgrade marks 1", assignment.name, items, marks)
        self._by_work = {(mark.part, work): mark.key for mark in marks for work in mark.works}
        self._marked: dict[str, dict[str, str]] = defaultdict(dict)  # each student's parts
        for mark in marks:
            if mark.items or mark.adjustment or mark.comment:
                for student in mark.students:
                    self._marked[student][mark.part] = self._where[mark.key]
        self.students = set(self._marked)

    def saved(self, papers: Sequence[Paper] = ()) -> Saved:
        """All of it, with each mark also under the digest that its answer has now."""
        moved = [
            replace(mark, id=digest)
            for paper in papers
            for part in self.worth
            for mark in self._marks.get(self._key(paper, part), [])
            if mark.id != (digest := paper.answer_to(part).digest)
        ]
        marks = [mark for versions in merged(moved).values() for mark in versions]
        return replace(self._saved, marks=[*self._saved.marks, *marks])

    def _key(self, paper: Paper, part: str) -> Key:
        """An edit of the lesson can change what is taken for an answer, in the very same file."""
        key = part, paper.answer_to(part).digest
        if key in self._marks or part not in self.worth:
            return key
        return self._by_work.get((part, paper.answers.work), key)

    def given(self, paper: Paper) -> list[Given]:
        held = paper.held.exercises if paper.held else {}
        earlier = self._marked.get(paper.student, {})
        given: list[Given] = []
        for part in dict.fromkeys([*self.worth, *held, *earlier]):
            key, is_open = self._key(paper, part), part in self.worth or part in held
            marks = self._marks.get(key, []) if is_open else []
            if marks and not self._is_disputed(marks):
                given += self._scored(paper, marks[0])
            elif (marks or part in earlier) and part not in paper.elsewhere:
                why = DISPUTED if marks else CHANGED if is_open else CLOSED
                where = self._where[key] if marks else earlier[part]
                given.append(
                    Given(part, None, [], "", f"The mark for {part} is not used: {why}.", where)
                )
        return given

    def _is_disputed(self, marks: list[Mark]) -> bool:
        items = (self._items.get((marks[0].part, id), []) for id in [START, *marks[0].items])
        return len(marks) > 1 or any(len(versions) > 1 for versions in items)

    def _scored(self, paper: Paper, mark: Mark) -> Iterator[Given]:
        part, where = mark.part, self._where[mark.key]
        if paper.held and part in paper.held.exercises:
            start, worth = paper.held.exercises[part]
            least, texts = start, whole_answer_items(worth, is_held=True)
        else:
            worth = self.worth[part]
            start = self._items[part, START][0].share * worth
            least, texts = 0, whole_answer_items(worth, is_held=False)
        rubric = [self._items[part, id][0] for id in mark.items if (part, id) in self._items]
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


def read_marking(
    paths: Sequence[Path], assignment: Assignment, worth: Mapping[str, float]
) -> Marking:
    return Marking(
        assignment, worth, {str(path): read_saved(path, assignment.name) for path in paths}
    )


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
