"""A left fold, run for real and drawn step by step."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from mrlib.errors import Fault, JobError, name_of
from mrlib.explain import describe, own_line
from mrlib.notebook import guarded
from mrlib.viz.model.labels import clip, counted, literal, printable
from mrlib.viz.model.palette import BLUE, MUTED, ORANGE, PANEL, tint
from mrlib.viz.plots import fonts
from mrlib.viz.plots.canvas import CHIP, MARGIN, RIGHT, Canvas, chip_width, house_style
from mrlib.viz.plots.image import Picture

FIRST_STEPS, LAST_STEPS = 7, 3
STEP, TOP, LEFT = 58, 26, MARGIN + 96
_NO_START: Any = object()


class Step(NamedTuple):
    """Held as text, since the function may change its accumulator in place."""

    number: int
    accumulator: str
    item: str
    result: str


@house_style
def plot_fold(
    function: Callable[[Any, Any], Any], items: Iterable[Any], start: Any = _NO_START
) -> Picture:
    """Run `functools.reduce(function, items, start)`, and draw each call that it makes.

    Without `start`, the first item is the first accumulator.

    >>> plot_fold(max, [29, 90, 35]).alt.split(".")[0]
    'Folding 3 items with max gives 90'
    """
    remaining = iter(items)
    accumulator = next(remaining, _NO_START) if start is _NO_START else start
    if accumulator is _NO_START:
        raise ValueError("There are no items to fold. Give at least one, or a `start` value.")
    origin = "the first item" if start is _NO_START else "the start value"
    lead = f"The accumulator begins as {origin}, {literal(accumulator, 30)}."
    with guarded(function):
        steps, result = _fold(function, accumulator, remaining)
    calls = steps[-1].number if steps else 0
    name = clip(printable(name_of(function)), 30).replace("<lambda>", "a lambda")
    count = counted(calls + (start is _NO_START), "item")
    title = f"Folding {count} with {name} gives {clip(result, 40)}"
    lead += " Each result is the next accumulator." if steps else " The function is never called."
    note = f"{len(steps)} of the {calls:,} steps are shown." if len(steps) < calls else ""
    canvas = Canvas(title, lead, TOP + len(steps) * STEP - 20 if steps else 0, note)
    if steps:
        _draw(canvas, steps, name)
    return canvas.finish()


def _fold(
    function: Callable[[Any, Any], Any], accumulator: Any, items: Iterable[Any]
) -> tuple[list[Step], str]:
    first: list[Step] = []
    last: deque[Step] = deque(maxlen=LAST_STEPS)
    result = _text(accumulator)
    for number, item in enumerate(items, 1):
        before = result, _text(item)
        try:
            accumulator = function(accumulator, item)
        except JobError:
            raise
        except Exception as error:
            raise _failure(function, number, before, error) from error
        result = _text(accumulator)
        (first if number <= FIRST_STEPS else last).append(Step(number, *before, result))
    return [*first, *last], result


def _failure(function: Any, number: int, given: tuple[str, str], error: Exception) -> JobError:
    lines = [
        f"In step {number:,} of the fold, `{name_of(function)}` failed on the accumulator "
        f"{given[0]} and the item {given[1]}.",
        str(error) if isinstance(error, Fault) else describe(error),
        own_line(error),
    ]
    return JobError("\n".join(filter(None, lines)))


def _text(value: Any) -> str:
    """Floats keep every digit, since the order of a fold can change the last."""
    return repr(value) if type(value) is float else literal(value)


def _draw(canvas: Canvas, steps: list[Step], name: str) -> None:
    texts = [[clip(fonts.spell(text), 26, tail=8) for text in step[1:]] for step in steps]
    width = max(chip_width(text for row in texts for text in row), 190)
    columns = [LEFT, LEFT + width + 12, RIGHT - 14 - width]
    for x, heading in zip(columns, ["Accumulator", "Next item", "Result"], strict=True):
        canvas.text(x + width / 2, 8, heading, colour=MUTED, align="center", bold=True)
    left = columns[1] + width
    canvas.text((left + columns[2]) / 2, 8, name, 12, MUTED, align="center", room=columns[2] - left)
    for row, (step, (accumulator, item, result)) in enumerate(zip(steps, texts, strict=True)):
        y = TOP + row * STEP + 17
        final = step is steps[-1]
        canvas.box(MARGIN, y - 17, RIGHT - MARGIN, 34, PANEL)
        canvas.text(MARGIN + 12, y, f"Step {step.number:,}", bold=True, room=78)
        canvas.chip(columns[0], y, width, accumulator, tint(BLUE, 0.2), BLUE)
        canvas.chip(columns[1], y, width, item, tint(ORANGE, 0.3), ORANGE)
        canvas.arrow((columns[1] + width + 8, y), (columns[2] - 8, y))
        canvas.chip(columns[2], y, width, result, BLUE if final else tint(BLUE, 0.2), BLUE)
        if final:
            break
        if skipped := steps[row + 1].number - step.number - 1:
            more = f"… {counted(skipped, 'more step')} …"
            canvas.text(columns[1] + width / 2, y + STEP / 2, more, 12, MUTED, align="center")
        else:
            start = (columns[2] + width / 2, y + CHIP / 2)
            canvas.carry(start, (columns[0] + width / 2, y + STEP - CHIP / 2), BLUE)
