"""A titled page to draw on, measured in pixels from the top left of the space under its title."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, Literal

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.text import Text

from mrlib.viz.model.labels import cells, wrap
from mrlib.viz.model.palette import ALARM, INK, MUTED, PANEL, PAPER, RULE, ink_on, outline
from mrlib.viz.plots import fonts
from mrlib.viz.plots.image import Picture

WIDTH, MARGIN = 900, 20
RIGHT = WIDTH - MARGIN
ROW, CHIP = 24, 20  # the height of a row, and of a chip in it
LINE = 18  # each further line of text in a chip
HEAD, PAD, GAP = 32, 12, 10  # a panel's heading, its padding, and the space between panels
CELL = 8  # the width of a character of 13-pixel code, at its widest
POINTS = 0.72  # in a pixel

Point = tuple[float, float]
Align = Literal["left", "center", "right"]


def house_style[**Arguments](plot: Callable[Arguments, Picture]) -> Callable[Arguments, Picture]:
    """Draw with matplotlib's defaults, and leave the user's own settings as they were."""

    @wraps(plot)
    def styled(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Picture:
        with style.context("default"):
            return plot(*arguments, **keywords)

    return styled


def chip_width(texts: Iterable[str]) -> float:
    return max(map(cells, texts), default=1) * CELL + 14


def panel_height(contents: float) -> float:
    return HEAD + contents + (6 if contents else 2)


def stack(heights: list[float], room: float = 0) -> list[float]:
    """The tops of panels set one above another, in the middle of `room` if that is more."""
    top, tops = max(0, room - stack_height(heights)) / 2, []
    for height in heights:
        tops.append(top)
        top += height + GAP
    return tops


def stack_height(heights: list[float]) -> float:
    return sum(heights) + GAP * (len(heights) - 1)


class Canvas:
    def __init__(self, title: str, lead: str, height: float, note: str = "", alarm: str = ""):
        """`lead` says how to read the picture, `note` what it omits, `alarm` what failed."""
        above = [(line, 19, INK) for line in wrap(fonts.spell(title), 80, 3)]
        for text, colour in (lead, MUTED), (alarm, ALARM):
            above += [(line, 13, colour) for line in wrap(fonts.spell(text), 124, 3) if line]
        below = [line for line in wrap(fonts.spell(note), 134, 3) if line]
        top = 30 + sum(size + 8 for _, size, _ in above)
        self._top, self._full = top, top + height + 18 * len(below) + (24 if below else 18)
        self.figure = Picture(figsize=(WIDTH / 100, self._full / 100), dpi=100, facecolor=PAPER)
        self.figure.alt = " ".join(filter(None, [title.rstrip(".") + ".", lead, alarm, note]))
        self._renderer = FigureCanvasAgg(self.figure).get_renderer()
        self._page = self.figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), xticks=[], yticks=[])
        self._page.set_ylim(self._full - top, -top)
        self._page.set_axis_off()
        self._shapes: list[tuple[int, Path, Any, Any, float]] = []
        y = 16.0 - top
        for line, size, colour in above:
            self.text(MARGIN, y + size / 2 + 4, line, size, colour, bold=size > 13, room=860)
            y += size + 8
        for number, line in enumerate(below):
            self.text(MARGIN, height + 20 + 18 * number, line, 12, MUTED, room=860)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 13,
        colour: str = INK,
        *,
        align: Align = "left",
        bold: bool = False,
        family: str = fonts.PROSE,
        room: float | None = None,
    ) -> None:
        """Write a line centred on `y`, smaller if need be to fit `room`."""
        text = fonts.left_to_right(fonts.spell(text))
        families, weight = fonts.font_for(text, family, bold)
        label = Text(x, y + size * 0.36, text, color=colour, horizontalalignment=align)
        label.set(family=families, weight=weight, size=size * POINTS, parse_math=False)
        self._page.add_artist(label).set_clip_on(False)
        if room and cells(text) * size > room:
            width = label.get_window_extent(self._renderer).width
            if width > room:
                label.set_fontsize(size * POINTS * 0.97 * room / width)

    def code(self, x: float, y: float, text: str, colour: str = INK, align: Align = "left") -> None:
        """Write a user's value. A glyph from another font may be wider than its cell."""
        room = None if text.isascii() else cells(text) * CELL + 6
        self.text(x, y, text, 13, colour, align=align, family=fonts.CODE, room=room)

    def code_lines(
        self, x: float, y: float, lines: list[str], colour: str = INK, align: Align = "left"
    ) -> None:
        for number, line in enumerate(lines):
            self.code(x, y + (number - (len(lines) - 1) / 2) * LINE, line, colour, align)

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: Any,
        edge: Any = "none",
        radius: float = 4,
    ) -> None:
        """A rounded rectangle. Panels lie under the curves, and all else above them."""
        r = min(8 if fill == PANEL else radius, width / 2, height / 2)
        right, low = x + width, y + height
        points = [(x + r, y), (right - r, y), (right, y), (right, y + r), (right, low - r)]
        points += [(right, low), (right - r, low), (x + r, low), (x, low), (x, low - r)]
        points += [(x, y + r), (x, y), (x + r, y), (x + r, y)]
        codes = [Path.MOVETO, *[Path.LINETO, Path.CURVE3, Path.CURVE3] * 4, Path.CLOSEPOLY]
        self._shapes.append((0 if fill == PANEL else 2, Path(points, codes), fill, edge, 1.1))

    def panel(
        self, x: float, y: float, width: float, height: float, name: str, tally: str, failed: Any
    ) -> None:
        self.box(x, y, width, height, PANEL, ALARM if failed else "none")
        self.text(x + PAD, y + 17, name, colour=ALARM if failed else INK, bold=True)
        room = width - 2 * PAD - 8.6 * len(name)
        self.text(x + width - PAD, y + 17, tally, 12, MUTED, align="right", room=room)

    def chip(
        self,
        x: float,
        y: float,
        width: float,
        text: str,
        fill: str,
        edge: str = "",
        height: float = CHIP,
    ) -> None:
        self.box(x, y - height / 2, width, height, fill, edge or outline(fill))
        self.code(x + width / 2, y, text, ink_on(fill), "center")

    def curve(self, start: Point, end: Point, colour: str, thickness: float = 2) -> None:
        path = Path(_bend(start, end), [Path.MOVETO, *[Path.CURVE4] * 3])
        self._shapes.append((1, path, "none", outline(colour), thickness))

    def arrow(self, start: Point, end: Point, colour: str = MUTED, thickness: float = 1.4) -> None:
        x, y = end
        self.curve(start, (x - 6, y), colour, thickness)
        self._triangle([(x - 8, y - 4), end, (x - 8, y + 4)], outline(colour))

    def carry(self, start: Point, end: Point, colour: str) -> None:
        """An arrow that goes down, back to the left, and down again."""
        (x, y), (left, low) = start, end
        level = (y + low) / 2
        points = [start, (x, level - 8), (x, level), (x - 8, level), (left + 8, level)]
        points += [(left, level), (left, level + 8), (left, low - 6)]
        codes = [Path.MOVETO, *[Path.LINETO, Path.CURVE3, Path.CURVE3] * 2, Path.LINETO]
        self._shapes.append((1, Path(points, codes), "none", colour, 1.4))
        self._triangle([(left - 4, low - 8), end, (left + 4, low - 8)], colour)

    def _triangle(self, corners: list[Point], colour: str) -> None:
        self._shapes.append((2, Path([*corners, corners[0]], closed=True), colour, "none", 0))

    def ribbon(self, start: Point, end: Point, thickness: float, colour: str, alpha: float) -> None:
        """A band whose upper edge runs from `start` to `end`."""
        lower = _bend((end[0], end[1] + thickness), (start[0], start[1] + thickness))
        codes = [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO, *[Path.CURVE4] * 3, Path.CLOSEPOLY]
        path = Path([*_bend(start, end), *lower, start], codes)
        self._shapes.append((1, path, (colour, alpha), (outline(colour), alpha), 0.6))

    def axes(self, x: float, y: float, width: float, height: float, label: str) -> Axes:
        """A chart with a labelled horizontal scale, whose vertical scale is the canvas's."""
        bottom = 1 - (self._top + y + height) / self._full
        axes = self.figure.add_axes((x / WIDTH, bottom, width / WIDTH, height / self._full))
        axes.set(ylim=(y + height, y), yticks=[], axisbelow=True, facecolor="none", zorder=-1)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(RULE)
        axes.grid(axis="x", color=RULE, linewidth=0.4)
        axes.tick_params(length=0, pad=5, labelsize=12 * POINTS, labelcolor=MUTED)
        axes.set_xlabel(label, size=13 * POINTS, color=MUTED)
        return axes

    def finish(self) -> Picture:
        """One collection draws much faster than a patch for each shape."""
        if self._shapes:
            _, paths, fills, edges, widths = zip(
                *sorted(self._shapes, key=lambda shape: shape[0]), strict=True
            )
            shapes = PathCollection(paths, facecolors=fills, edgecolors=edges)
            shapes.set_linewidth([width * POINTS for width in widths])
            self._page.add_collection(shapes, autolim=False)
        return self.figure


def _bend(start: Point, end: Point) -> list[Point]:
    middle = (start[0] + end[0]) / 2
    return [start, (middle, start[1]), (middle, end[1]), end]
