"""Pairs, drawn on a canvas."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from mrlib.viz.model.labels import bare, cells, key_names, speller, wrap
from mrlib.viz.model.palette import PAPER, outline
from mrlib.viz.model.summary import Summary
from mrlib.viz.plots import fonts
from mrlib.viz.plots.canvas import CELL, CHIP, LINE, ROW, Canvas

MOST_LINES = 44


class PairStyle(NamedTuple):
    """Pairs as two-part chips of one size: the key on its colour, then the value."""

    summary: Summary
    names: dict[Any, str]
    written: Callable[[Any], str]
    value_cells: int
    lines: int
    key_width: float
    value_width: float

    @classmethod
    def fitting(cls, summary: Summary, pairs: list[Any], room: int, rows: int) -> "PairStyle":
        """For these items, with `room` characters to share between key and value.

        A long value takes more lines, if there are few enough `rows` of pairs to allow it.
        """
        keys, values = [pair.key for pair in pairs], [pair.value for pair in pairs]

        def longest(texts: Iterable[str]) -> int:
            return max((cells(fonts.spell(text)) for text in texts), default=1)

        key_room = room - min(longest(map(bare, values)), room // 2)
        names = key_names([*keys, *map(summary.group_key, keys)], key_room, fonts.spell)
        key_cells = longest(names.values())
        written = speller(values, room - key_cells)
        needed = max(
            (len(wrap(fonts.spell(written(v)), room - key_cells, 3)) for v in values), default=1
        )
        lines = min(needed, max(1, MOST_LINES // max(1, rows)))
        value_cells = min(longest(map(written, values)), room - key_cells)
        widths = key_cells * CELL + 14, value_cells * CELL + 14
        return cls(summary, names, written, value_cells, lines, *widths)

    @property
    def width(self) -> float:
        return self.key_width + self.value_width

    @property
    def row(self) -> float:
        return ROW + (self.lines - 1) * LINE

    def value(self, value: Any) -> str:
        return fonts.spell(self.written(value))

    def draw_key(self, canvas: Canvas, x: float, y: float, key: Any, height: float = CHIP) -> None:
        canvas.chip(x, y, self.key_width, self.names[key], self.summary.colour(key), height=height)

    def draw(self, canvas: Canvas, x: float, y: float, pair: Any) -> None:
        height, edge = self.row - ROW + CHIP, outline(self.summary.colour(pair.key))
        canvas.box(x, y - height / 2, self.width, height, PAPER, edge)
        self.draw_key(canvas, x, y, pair.key, height)
        lines = wrap(self.value(pair.value), self.value_cells, self.lines)
        canvas.code_lines(x + self.key_width + self.value_width / 2, y, lines, align="center")
