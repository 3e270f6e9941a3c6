"""The shuffle of a run too big to draw pair by pair: a band for each key, as wide as its pairs."""

from collections import Counter, defaultdict
from operator import itemgetter
from typing import Any, NamedTuple

from mrlib.viz.model import sentences
from mrlib.viz.model.labels import counted, key_names
from mrlib.viz.model.palette import MUTED, OTHER
from mrlib.viz.model.summary import Summary
from mrlib.viz.plots import fonts
from mrlib.viz.plots.canvas import (
    HEAD,
    MARGIN,
    PAD,
    RIGHT,
    ROW,
    Canvas,
    chip_width,
    panel_height,
    stack,
    stack_height,
)
from mrlib.viz.plots.image import Picture

REST = -1  # stands for all the tasks, or all the keys, that are not drawn by themselves
PANEL_WIDTH, BAR = 250, 7
ALL_PAIRS = 230  # pixels: the thickness of all the bands together


class Flow(NamedTuple):
    task: int
    partition: int
    key: int  # its place among the keys drawn


def plot_flows(summary: Summary) -> Picture:
    candidates = dict.fromkeys([summary.busiest, *summary.featured])
    keys = [key for key in candidates if summary.partition_of(key) is not None]
    room = max(2, 15 // len(summary.map_numbers))
    keys = keys if summary.keys <= room + 1 else keys[:room]
    return _Flows(summary, sorted(keys, key=summary.received, reverse=True)).draw()


def _count_flows(summary: Summary, keys: list[Any]) -> Counter[Flow]:
    places = {key: place for place, key in enumerate(keys)}
    flows: Counter[Flow] = Counter()
    for number, task in enumerate(summary.trace.map_tasks):
        source = number if number in summary.map_numbers else REST
        counts: Counter[tuple[int, int]] = Counter()
        for key, count in Counter(map(itemgetter(0), task.sent)).items():
            counts[task.partition_of[key], places.get(summary.group_key(key), REST)] += count
        for (partition, place), count in counts.items():
            target = partition if partition in summary.partition_numbers else REST
            flows[Flow(source, target, place)] += count
    return flows


def _rest_last(number: int) -> tuple[bool, int]:
    return number == REST, number


class _Flows:
    def __init__(self, summary: Summary, keys: list[Any]) -> None:
        self.summary, self.keys = summary, keys
        self.flows = _count_flows(summary, keys)
        self.scale = ALL_PAIRS / summary.sent
        self.names = key_names(keys, 17, fonts.spell)
        self.key_width = chip_width(self.names[key] for key in keys)

    def draw(self) -> Picture:
        summary = self.summary
        sides = [self._rows(0, summary.map_numbers), self._rows(1, summary.partition_numbers)]
        heights = [[self._height(rows) for rows in side.values()] for side in sides]
        height = max(map(stack_height, heights))
        lead = f"{sentences.traffic(summary)} A band is as thick as its number of pairs."
        self.canvas = Canvas(
            sentences.meeting(summary), lead, height, self._note(), sentences.failure(summary)
        )
        ports: list[dict[tuple[int, int], float]] = [{}, {}]
        for side in 0, 1:
            tops = stack(heights[side], height)
            for (number, rows), top in zip(sides[side].items(), tops, strict=True):
                ports[side] |= self._panel(side, number, rows, top)
        self._bands(*ports)
        return self.canvas.finish()

    def _note(self) -> str:
        note = "Too many to draw one by one, so these are totals."
        if len(self.keys) < self.summary.keys:
            note += f" A sample is named: {len(self.keys)} common keys of {self.summary.keys:,}."
        return f"{note} {sentences.aside(self.summary)}".strip()

    def _rows(self, side: int, numbers: list[int]) -> dict[int, dict[int, int]]:
        """For each panel on one side, the number of pairs of each key."""
        panels: dict[int, Counter[int]] = defaultdict(Counter, {n: Counter() for n in numbers})
        for flow, count in self.flows.items():
            panels[flow[side]][flow.key] += count
        return {
            number: {key: panels[number][key] for key in sorted(panels[number], key=_rest_last)}
            for number in sorted(panels, key=_rest_last)
        }

    def _row_height(self, count: int) -> float:
        return max(ROW, count * self.scale + 4)

    def _height(self, rows: dict[int, int]) -> float:
        return panel_height(sum(map(self._row_height, rows.values())))

    def _colour(self, place: int) -> str:
        return OTHER if place == REST else self.summary.colour(self.keys[place])

    def _panel(
        self, side: int, number: int, rows: dict[int, int], top: float
    ) -> dict[tuple[int, int], float]:
        """Draw a panel, and give the level at which each of its keys' bands begin."""
        canvas, trace = self.canvas, self.summary.trace
        x, noun = (RIGHT - PANEL_WIDTH, "partition") if side else (MARGIN, "map task")
        name = f"Other {noun}s" if number == REST else f"{noun.capitalize()} {number}"
        failed = side and number != REST and trace.reduce_tasks[number].failure
        tally = counted(sum(rows.values()), "pair")
        canvas.panel(x, top, PANEL_WIDTH, self._height(rows), name, tally, failed)
        ports, y = {}, top + HEAD - 2
        for place, count in rows.items():
            middle, thickness = y + self._row_height(count) / 2, count * self.scale
            ports[number, place] = middle - thickness / 2
            bar = max(thickness, 2)
            edge = x if side else x + PANEL_WIDTH - BAR
            canvas.box(edge, middle - bar / 2, BAR, bar, self._colour(place))
            left = x + PAD + side * 4
            if place == REST:
                canvas.text(left, middle, "other keys", colour=MUTED)
            else:
                text = self.names[self.keys[place]]
                canvas.chip(left, middle, self.key_width, text, self._colour(place))
            canvas.text(x + PANEL_WIDTH - PAD - 4, middle, f"{count:,}", align="right", room=68)
            y += self._row_height(count)
        return ports

    def _bands(self, out: dict[tuple[int, int], float], into: dict[tuple[int, int], float]) -> None:
        # The grey bands go first, to lie under the coloured ones.
        for flow in sorted(self.flows, key=lambda f: (f.key, *map(_rest_last, f[:2]))):
            thickness = self.flows[flow] * self.scale
            start = (MARGIN + PANEL_WIDTH - 2, out[flow.task, flow.key])
            end = (RIGHT - PANEL_WIDTH + 2, into[flow.partition, flow.key])
            alpha = 0.3 if flow.key == REST else 0.62 if thickness > 2 else 0.9
            self.canvas.ribbon(start, end, thickness, self._colour(flow.key), alpha)
            out[flow.task, flow.key] += thickness
            into[flow.partition, flow.key] += thickness
