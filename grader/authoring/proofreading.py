"""Read a solved notebook for what it would give away, or ask in vain."""

import re
from collections.abc import Iterator, Mapping

from grader.assignment import Assignment, Cell
from grader.blanking import DEFINITION, MARKER, YOUR_CODE
from grader.question import LABEL, label_of

NAME = re.compile(r"[a-z0-9_-]{1,60}")
CHECK = re.compile(r"""^[^#\n]*\bmr\.check\(\s*["']([^"']+)["']""", re.MULTILINE)
USE_MARKERS = "Put what students must not see between ### BEGIN SOLUTION and ### END SOLUTION"
USE_CRITERIA = "Hidden cases belong in exercises.py"
# What nbgrader and otter would take out of a handout, and what to write here instead.
OTHER_TOOLS = {
    r"^\W*(BEGIN|END) HIDDEN TESTS?\b|^[ \t]*#+ *(HASHED )?AUTOTEST\b": USE_CRITERIA,
    r"^\W*(BEGIN|END) (?-i:TESTS)\W*$|^#+ *(?-i:HIDDEN( TEST)?)[ #]*$": USE_CRITERIA,
    r"^\W*(BEGIN|END) MARK SCHEME\b": "A mark scheme belongs in a Question's rubric",
    r"^[ \t]*[^#\s].*# ?SOLUTION( NO PROMPT)? *$": USE_MARKERS,
    r"^[ \t]*(#+ *|\*\*)(?-i:SOLUTION)( NO PROMPT)?(:?\*\*| *$)": USE_MARKERS,
    r"(?-i:# ?(BEGIN|END) (PROMPT|QUESTION)|# ?SEED *$|^#+ *IGNORE[ #]*$)": "Take it out",
    r"^# *(?-i:ASSIGNMENT CONFIG)": "Take it out",
}


def slips(assignment: Assignment) -> Iterator[str]:
    cells = zip(assignment.solved, assignment.handout, strict=True)
    for number, (solved, given) in enumerate(cells, 1):
        yield from (f"cell {number}: {slip}" for slip in _in_cell(solved, given))
    yield from _in_questions(assignment)
    known = {assignment.name, *(exercise.id for exercise in assignment.exercises)}
    for id in dict.fromkeys(CHECK.findall("\n".join(assignment.handout_cells))):
        if id not in known:
            yield (
                f'the notebook calls `mr.check("{id}")`, but EXERCISES has no {id}. To drop an '
                "exercise, take its cells out too, or just its check and its markers."
            )


def ungraded(assignment: Assignment) -> Iterator[str]:
    """Blanks that may be meant as practice, or may be what is left of a dropped exercise."""
    for solved, cell in zip(assignment.solved, assignment.handout, strict=True):
        if not cell.is_code or "practice" in solved.metadata.get("tags", ()):
            continue
        for name, definition in DEFINITION.findall(cell.source):
            if YOUR_CODE in definition and not label_of(cell.source):
                yield (
                    f"Students are asked to write `{name}`, but no exercise gives it points. "
                    "If that is meant, give its cell the tag `practice`."
                )


def _in_cell(solved: Cell, given: Cell) -> Iterator[str]:
    for pattern, advice in OTHER_TOOLS.items():
        if found := re.search(pattern, given.source, re.MULTILINE | re.IGNORECASE):
            yield f"`{found[0].strip()}` is another tool's marker, and hides nothing. {advice}."
    is_withheld = MARKER.search(solved.source) or label_of(solved.source)
    if solved.metadata.get("nbgrader", {}).get("solution") and not is_withheld:
        yield f"nbgrader's metadata makes it a solution, and hides nothing here. {USE_MARKERS}."
    for line in given.source.strip().split("\n")[1:]:
        if label := LABEL.match(line):
            yield f"`{label[0].strip()}` must be the first line of a cell of its own."


def _in_questions(assignment: Assignment) -> Iterator[str]:
    declared = [question.id for question in assignment.questions]
    labels = [label_of(cell.source) for cell in assignment.solved]
    for label in dict.fromkeys(labels):
        if label and label not in declared:
            yield f"a cell answers {label}, which QUESTIONS in exercises.py doesn't list"
    for id, rubric in assignment.questions:
        if not isinstance(rubric, Mapping) or not all(map(_is_item, rubric.items())):
            yield f"{id}: a rubric is a dict, with a number for each item's text"
    for id in dict.fromkeys(declared):
        places = [place for place, label in enumerate(labels) if label == id]
        if not NAME.fullmatch(id):
            yield f"{id}: write a question's id in lower-case letters, digits, _ and -"
        elif declared.count(id) > 1 or id in [each.id for each in assignment.exercises]:
            yield f"{id}: a question needs an id that no other question or exercise has"
        elif not places:
            yield f"{id}: no cell starts with `**Answer ({id}):**` or `# Answer ({id})`"
        elif places[-1] - places[0] >= len(places):
            yield f"{id}: keep the cells of its answer together"
        elif not places[0] or labels[places[0] - 1] or assignment.solved[places[0] - 1].is_code:
            yield f"{id}: ask it in a Markdown cell, directly above its answer"


def _is_item(item: tuple[object, object]) -> bool:
    text, weight = item
    return isinstance(text, str) and bool(text.strip()) and isinstance(weight, int | float)
