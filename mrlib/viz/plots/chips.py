"""Pairs, drawn on a canvas."""

from typing import Any, NamedTuple

from mrlib.viz.model.labels import clip, pair_names, squeezed
from mrlib.viz.model.palette import PAPER, outline
from mrlib.viz.model.summary import Summary
from mrlib.viz.plots import fonts
from mrlib.viz.plots.canvas import CELL, CHIP, Canvas


class PairStyle(NamedTuple):
    """Pairs as two-part chips of one size: the key on its colour, then the value."""

    summary: Summary
    names: dict[Any, str]
    value_cells: int
    key_width: float
    value_width: float

    @classmethod
    def fitting(cls, summary: Summary, pairs: list[Any], room: int) -> "PairStyle":
        """For these items, with `room` characters to share between key and value."""
        names, key_cells, value_cells = pair_names(summary.featured, pairs, room, fonts.spell)
        return cls(summary, names, value_cells, key_cells * CELL + 14, value_cells * CELL + 14)

    @property
    def width(self) -> float:
        return self.key_width + self.value_width

    def value(self, value: Any) -> str:
        return clip(fonts.spell(squeezed(value, self.value_cells)), self.value_cells)

    def draw_key(self, canvas: Canvas, x: float, y: float, key: Any, height: float = CHIP) -> None:
        canvas.chip(x, y, self.key_width, self.names[key], self.summary.colour(key), height=height)

    def draw(self, canvas: Canvas, x: float, y: float, pair: Any) -> None:
        canvas.box(x, y - CHIP / 2, self.width, CHIP, PAPER, outline(self.summary.colour(pair.key)))
        self.draw_key(canvas, x, y, pair.key)
        middle = x + self.key_width + self.value_width / 2
        canvas.code(middle, y, self.value(pair.value), align="center")
