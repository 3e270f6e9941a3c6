"""Inputs beyond an exercise's own cases, on which to tell a wrong edit from a right one."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from grader.authoring.lesson_data import LessonData
from grader.authoring.mistakes import CUT, SETTING, ZERO
from grader.exercise import Exercise, Inputs

DRAWN = 60  # more cases for each criterion
DRAWN_FOR_SCRIPTS = 15  # whose jobs take ten times as long
VARIED = 12  # of those, that are also changed in each way
LESSON = "the lesson's data"


class Probe(NamedTuple):
    rule: int
    inputs: Inputs
    origin: str
    only_for: str = ""  # one kind of edit
    call: str = ""  # if it is not the rule's


def probes(exercise: Exercise, lesson: LessonData) -> Iterator[Probe]:
    drawn, count = [], DRAWN_FOR_SCRIPTS if exercise.scripts else DRAWN
    for number, criterion in enumerate(exercise.criteria):
        random = Random(f"more of {exercise.id} {number}")
        drawn.append([criterion.hidden(random) for _ in range(count)])
        yield from (Probe(number, inputs, "a newly drawn case") for inputs in drawn[-1])
    calls = {criterion.call: number for number, criterion in enumerate(exercise.criteria)}
    real = [
        Probe(number, inputs, LESSON)
        for number in calls.values()
        for inputs in lesson.inputs_for(exercise, exercise.criteria[number])
    ]
    yield from real
    for function, columns in lesson.columns_for(exercise):
        # It gives nothing, so that only an error can differ.
        yield Probe(0, columns, LESSON, call=f"{function}({', '.join(columns)}) and None")
    texts = {key for each in real for key, value in each.inputs.items() if _has_both_cases(value)}
    for number, cases in enumerate(drawn):
        for position, inputs in enumerate(cases[:VARIED]):
            others = [each[position] for each in drawn if each is not cases]
            yield from _crossed(number, inputs, others)
            yield from _varied(number, inputs, texts, exercise)


def _has_both_cases(value: Any) -> bool:
    return isinstance(value, str) and value.lower() != value != value.upper()


def _crossed(rule: int, inputs: Inputs, others: list[Inputs]) -> Iterator[Probe]:
    """Each criterion tests one thing, so a mistake may show only where two meet."""
    for other in others:
        for key in sorted(inputs.keys() & other.keys()):
            if type(other[key]) is int and other[key] != inputs[key]:
                origin = f"a drawn case, with the `{key}` of another criterion's"
                yield Probe(rule, inputs | {key: other[key]}, origin, CUT)


def _varied(rule: int, inputs: Inputs, texts: set[str], exercise: Exercise) -> Iterator[Probe]:
    for key, value in inputs.items():
        if key in texts and isinstance(value, str):
            yield Probe(rule, inputs | {key: value.title()}, "a drawn case, with capitals")
        if key in exercise.sets and type(value) in (int, float):
            other = value + 1 if type(value) is int else value / 2
            yield Probe(rule, inputs | {key: other}, f"a drawn case, with another `{key}`", SETTING)
        if isinstance(value, list):
            for number in list(dict.fromkeys(_integers(value)))[:4]:
                zeroed = inputs | {key: _zeroed(value, number)}
                yield Probe(rule, zeroed, f"a drawn case, with 0 for {number}", ZERO)


def _integers(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif type(value) in (list, tuple):
        for item in value:
            yield from _integers(item)


def _zeroed(value: Any, number: int) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_zeroed(item, number) for item in value)
    return 0 if type(value) is int and value == number else value
