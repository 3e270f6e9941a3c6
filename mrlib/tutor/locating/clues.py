"""Values worth trying in an edit, gathered from the program and from the cases' answers."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from string import punctuation
from typing import Any, NamedTuple

from mrlib.tutor.locating.program import Program
from mrlib.tutor.locating.trials import Result

SENTENCE_MARKS = ".,;:!?"
SIMPLE_ANSWERS: list[Any] = [0, False, True, [], ""]
MOST_OWN_STRINGS = 8


class Clues(NamedTuple):
    strings: list[str]  # that several expected answers hold
    own_strings: list[str]  # that the program holds
    marks: str  # punctuation that its answers hold and no expected one does, or else the usual
    answers: list[Any]  # simple values that failing cases expect
    names: list[str]  # of its globals
    settings: Sequence[str]  # the globals that the cases set


def gather_clues(
    program: Program, results: list[Result], expected: Sequence[Any], settings: Sequence[str]
) -> Clues:
    wanted = Counter(text for answer in expected for text in sorted(set(_strings(answer))))
    returned = "".join(text for result in results for text in _strings(result.answer))
    surplus = set(punctuation).intersection(returned).difference("".join(wanted))
    missed = [repr(want) for want, got in zip(expected, results, strict=True) if not got.passed]
    nodes = (node for definition in program.definitions for node in ast.walk(definition.tree))
    own = _strings([node.value for node in nodes if isinstance(node, ast.Constant)])
    return Clues(
        strings=[text for text in wanted if wanted[text] > 1],
        own_strings=list(dict.fromkeys(filter(str.isalnum, own)))[:MOST_OWN_STRINGS],
        marks="".join(sorted(surplus)) or SENTENCE_MARKS,
        answers=[answer for answer in SIMPLE_ANSWERS if repr(answer) in missed],
        names=[*(definition.name for definition in program.definitions), *program.values],
        settings=settings,
    )


def _strings(answer: Any) -> Iterator[str]:
    if isinstance(answer, str):
        yield answer
    elif isinstance(answer, (list, tuple, dict)):
        for item in answer.items() if isinstance(answer, dict) else answer:
            yield from _strings(item)
