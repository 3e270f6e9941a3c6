"""Generated classes, for the demo, tests and benchmarks. No real student wrote any of this."""

import ast
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from grader.assignment import Assignment
from grader.blanking import MARKER, YOUR_ANSWER, cells_of, file_written
from grader.exercise import Program
from grader.notebook.names import DEFINITIONS
from grader.question import LABEL, label_of
from grader.submissions.code import defined_in

SOLVED = Program("")
# By question. The demo's has answers of its own, from good to mistaken, for a marker to tell apart.
WRITTEN = {
    "one_key_index": [
        "All the pairs have the key 0, so they go to one partition and one machine does all the "
        "work, and runs out of memory. With words as keys, every machine gets some of the words.",
        "Everything is sent to the same reducer. The other 999 machines have nothing to do.",
        "The dict would be too big for memory. Keyed by word, each list is much smaller.",
        "It would be slow, since a billion pages is a lot. Keying by word is faster.",
        "The machines would overwrite each other's dicts, so the index would come out wrong.",
        "One key means one group, and a group can't be split, so a thousand machines are no "
        "quicker than one. Words are many keys, which the partitioner spreads over them all.",
        "There is only one key, so one machine gets the whole web. It would take months.",
    ]
}


class Sample(NamedTuple):
    student: str
    answers: dict[str, Program | None]  # by exercise. A wrong one has a name; None is not started


def sample_class(assignment: Assignment, size: int, seed: int = 0) -> Iterator[Sample]:
    """Students of mixed skill, some of whose mistakes are commoner than others.

    A right answer still loses points where it calls a wrong one to an earlier exercise.
    """
    random = Random(seed)
    for number in range(1, size + 1):
        skill = random.betavariate(4, 2)
        answers = {e.id: _answer(assignment, e.id, skill, random) for e in assignment.exercises}
        yield Sample(f"generated-{number:0{len(str(size))}}", answers)


def _answer(assignment: Assignment, exercise: str, skill: float, random: Random) -> Program | None:
    others = {name for name, owner in _owners(assignment).items() if owner != exercise}
    right, wrong = (
        [p for p in assignment.programs(exercise, kind) if not defined_in([p.code]) & others]
        for kind in ("right", "wrong")
    )
    if random.random() < skill:
        return random.choice([SOLVED, *right])
    if not wrong or random.random() < 0.15:
        return None
    return random.choices(wrong, [1 / rank for rank in range(1, len(wrong) + 1)])[0]


def _owners(assignment: Assignment) -> dict[str, str]:
    return assignment.owners | assignment.scripts


def code_cells(
    assignment: Assignment, answers: Mapping[str, Program | None], author: str = "a program"
) -> list[str]:
    """The handout's code cells, filled in. An exercise left out of `answers` gets the solution."""
    cells: list[str] = []
    last_cell: dict[str, int] = {}
    for solved, handout in zip(assignment.solved_cells, assignment.handout_cells, strict=True):
        names = [script] if (script := file_written(solved)) else defined_in([solved])
        exercises = {_owners(assignment).get(name, "") for name in names} - {""}
        programs = [answers.get(exercise, SOLVED) for exercise in sorted(exercises)]
        source = _unmarked(solved)
        if label_of(solved):  # the answer to a written question
            cells.append(source)
        elif solved == handout or None in programs:
            cells.append(handout)
        elif script:
            rewritten = (
                c for p in programs if p for c in cells_of(p.code) if file_written(c) == script
            )
            cells.append(next(rewritten, source))
        else:
            for program in filter(None, programs):
                source = _without_replaced(source, cells_of(program.code)[0])
            last_cell |= dict.fromkeys(exercises, len(cells))
            cells.append(f"# Generated sample, by {author}.\n{source.strip()}".strip())
    for exercise, number in last_cell.items():
        if (answer := answers.get(exercise)) and (code := cells_of(answer.code)[0].strip()):
            cells[number] += ("\n\n\n" if "\n" in cells[number] else "\n") + code
    return cells


def _unmarked(source: str) -> str:
    return "\n".join(line for line in source.split("\n") if not MARKER.search(line))


@cache
def _without_replaced(source: str, program: str) -> str:
    """Take out the functions and classes that `program` defines anew, unless it builds on them."""
    statements = [node for node in ast.parse(program).body if not isinstance(node, DEFINITIONS)]
    statements += [base for node in ast.parse(program).body for base in getattr(node, "bases", [])]
    names = [node for top in statements for node in ast.walk(top) if isinstance(node, ast.Name)]
    replaced = defined_in([program]) - {name.id for name in names if isinstance(name.ctx, ast.Load)}
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, DEFINITIONS) and node.name in replaced and not node.decorator_list:
            del lines[node.lineno - 1 : node.end_lineno]
    return "\n".join(lines)


def notebook(
    assignment: Assignment,
    answers: Mapping[str, Program | None],
    author: str = "a program",
    random: Random | None = None,
) -> str:
    """A notebook file's text. For a real size it keeps the solved outputs, less the verdicts.

    With `random`, its written answers are not the model's.
    """
    document: dict[str, Any] = json.loads(assignment.notebook_path.read_bytes())
    code = [cell for cell in document["cells"] if cell["cell_type"] == "code"]
    for cell, source in zip(code, code_cells(assignment, answers, author), strict=True):
        cell["source"] = source.splitlines(keepends=True)
        if "mr.check(" in source:
            cell["outputs"] = []
    for cell, given in zip(document["cells"], assignment.handout, strict=True):
        if random and not given.is_code and label_of(given.source):
            cell["source"] = [_written("".join(cell["source"]), given.source, random)]
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _written(model: str, blank: str, random: Random) -> str:
    """One of the question's own answers, or some of the model's sentences, or none."""
    if random.random() < 0.1:
        return blank
    label = blank.removesuffix(YOUR_ANSWER)
    if own := WRITTEN.get(label_of(model)):
        return label + random.choice(own)
    sentences = re.split(r"(?<=[.?]) ", LABEL.sub("", model, count=1).strip())
    kept = random.sample(range(len(sentences)), random.randint(1, max(1, len(sentences) - 1)))
    return label + " ".join(sentences[number] for number in sorted(kept))


def write_class(folder: Path, assignment: Assignment, size: int, seed: int = 0) -> list[Sample]:
    """Write `<student>.ipynb` for each of a generated class."""
    folder.mkdir(parents=True, exist_ok=True)
    samples = list(sample_class(assignment, size, seed))
    for student, answers in samples:
        text = notebook(assignment, answers, student, Random(f"{student} {seed}"))
        (folder / f"{student}.ipynb").write_bytes(text.encode())
    return samples


def write_oddities(folder: Path, assignment: Assignment) -> None:
    """The submissions that every class has one of."""
    random = Random(0)
    solved, first = notebook(assignment, {}, random=random), assignment.exercises[0]
    loop = Program(f"def {first.functions[0]}(*args, **kwargs):\n    while True:\n        pass")
    untouched = notebook(assignment, {exercise.id: None for exercise in assignment.exercises})
    files = {
        "generated-cut-short.ipynb": solved[: len(solved) // 2],
        "generated-endless-loop.ipynb": notebook(assignment, {first.id: loop}, random=random),
        "generated-printout.pdf": "%PDF-1.4\n",
        "generated-script.py": "\n\n".join(code_cells(assignment, {})),
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    with zipfile.ZipFile(folder / "generated-zip.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("work/answers.ipynb", solved)
        archive.writestr(f"work/{assignment.name}.ipynb", untouched)
