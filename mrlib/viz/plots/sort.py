"""Inside each partition: the pairs as they arrived, sorted by key, and then grouped."""

from itertools import groupby

from mrlib.viz.model import sentences
from mrlib.viz.model.labels import cells, clip, counted, wrap
from mrlib.viz.model.palette import ALARM, INK, MUTED, PAPER, RULE, outline
from mrlib.viz.model.sampling import sample
from mrlib.viz.model.scene import Item, Partition
from mrlib.viz.model.summary import Summary
from mrlib.viz.plots.canvas import (
    CELL,
    CHIP,
    HEAD,
    LINE,
    MARGIN,
    PAD,
    RIGHT,
    ROW,
    Canvas,
    chip_width,
    house_style,
    panel_height,
    stack,
    stack_height,
)
from mrlib.viz.plots.chips import PairStyle
from mrlib.viz.plots.image import Picture
from mrlib.viz.plots.shuffle import MOST_PAIRS, plot_shuffle

COLUMN_HEADS = 26
ARRIVED = MARGIN + PAD + 66


@house_style
def plot_sort(summary: Summary) -> Picture:
    if not summary.trace.reduce_tasks:  # it failed earlier, so show where
        return plot_shuffle(summary)
    return _Sort(summary).draw()


class _Sort:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        budget = MOST_PAIRS if summary.sent <= MOST_PAIRS else 24
        self.scene = sample(summary, budget, after_combiner=True)
        pairs = [pair for partition in self.scene.partitions for pair in partition.arrived]
        self.style = PairStyle.fitting(summary, pairs, 24, len(pairs))
        gap = max(44, 290 - self.style.width * 1.35)
        self.sorted_x = ARRIVED + self.style.width + gap
        self.grouped_x = self.sorted_x + max(self.style.width + gap * 0.55, 130)

    def draw(self) -> Picture:
        summary, partitions = self.summary, self.scene.partitions
        heights = [
            panel_height(len(partition.arrived) * self.style.row) for partition in partitions
        ]
        title = (
            f"Sorting brings equal keys together: {counted(summary.sent, 'pair')} "
            f"{'makes' if summary.sent == 1 else 'make'} {counted(summary.keys, 'group')}"
        )
        lead = (
            "Each partition sorts by itself. A key's values keep the order in which they arrived."
        )
        secondary = summary.trace.has_group_key
        if secondary:
            title = title.replace(
                "brings equal keys together", "whole keys orders each group's values"
            )
            lead = "Each partition sorts by the whole key. Then group_key makes the groups."
        elif summary.sent == summary.keys:
            title = f"No key is repeated: {counted(summary.keys, 'group')}, with one value each"
        alarm = sentences.failure(summary)
        if summary.last_step == "sort":
            title, alarm = alarm.removesuffix("."), ""
        self.canvas = Canvas(
            title if summary.sent else "No pairs arrive, so there is nothing to sort",
            lead,
            COLUMN_HEADS + stack_height(heights),
            self.scene.omissions("shuffled pair", "partition"),
            alarm,
        )
        self.canvas.text(ARRIVED, 8, "As they arrived", colour=MUTED, bold=True)
        self.canvas.text(
            self.sorted_x,
            8,
            f"Sorted by {'whole ' if secondary else ''}key",
            colour=MUTED,
            bold=True,
        )
        grouped = (
            "For the script to group" if summary.trace.is_streaming else "Grouped for the reducer"
        )
        self.canvas.text(self.grouped_x, 8, grouped, colour=MUTED, bold=True)
        for partition, top, height in zip(partitions, stack(heights), heights, strict=True):
            self._partition(partition, COLUMN_HEADS + top, height)
        return self.canvas.finish()

    def _partition(self, partition: Partition, top: float, height: float) -> None:
        canvas, style, task = self.canvas, self.style, partition.task
        load = counted(self.summary.loads[partition.number], "pair")
        noun = "group" if task.whole_keys else "key"
        tally = f"{load}, {counted(len(task.groups), noun)}" if task.groups else load
        name = f"Partition {partition.number}"
        canvas.panel(MARGIN, top, RIGHT - MARGIN, height, name, tally, task.failure)
        first = top + HEAD + (style.row - ROW + CHIP) / 2
        before = {pair: first + row * style.row for row, pair in enumerate(partition.arrived)}
        after = {pair: first + row * style.row for row, pair in enumerate(partition.in_order)}
        for number, pairs in groupby(before, lambda pair: pair.task):
            self._sender(number, [before[pair] for pair in pairs])
        for pair, y in before.items():
            style.draw(canvas, ARRIVED, y, pair)
        for pair, y in after.items():
            start = (ARRIVED + style.width, before[pair])
            canvas.curve(start, (self.sorted_x, y), self.summary.colour(pair.key))
            style.draw(canvas, self.sorted_x, y, pair)
        for group in partition.groups:
            if group.parents:
                self._group(group, [after[pair] for pair in group.parents])
        if task.failure and task.failure.phase == "sort":
            canvas.text(self.sorted_x, first, "✕ These keys can't be put in order.", colour=ALARM)

    def _sender(self, number: int, levels: list[float]) -> None:
        height = levels[-1] - levels[0] + CHIP
        self.canvas.box(ARRIVED - 9, levels[0] - CHIP / 2, 3, height, RULE)
        middle = (levels[0] + levels[-1]) / 2
        self.canvas.text(ARRIVED - 15, middle, f"map {number}", 12, MUTED, align="right", room=56)

    def _group(self, group: Item, levels: list[float]) -> None:
        canvas, style, colour = self.canvas, self.style, self.summary.colour(group.key)
        y = (levels[0] + levels[-1]) / 2
        for level in levels:
            canvas.curve((self.sorted_x + style.width, level), (self.grouped_x, y), colour, 1.4)
        x = self.grouped_x + style.key_width
        room, failed = int((RIGHT - PAD - x - 14) / CELL), group.state == "failed"
        lines = self._values(group, room, min(len(levels) * style.lines, 8))
        height = CHIP + (len(lines) - 1) * LINE
        width = style.key_width + chip_width(lines)
        canvas.box(
            self.grouped_x,
            y - height / 2,
            width,
            height,
            PAPER,
            ALARM if failed else outline(colour),
        )
        style.draw_key(canvas, self.grouped_x, y, group.key, height)
        canvas.code_lines(x + 7, y, lines, ALARM if failed else INK)

    def _values(self, group: Item, room: int, most_lines: int) -> list[str]:
        """As many of the list's first values as fit, and then how many there are."""
        total = len(group.value)
        mark = "✕ " if group.state == "failed" else ""
        values = [self.style.value(value) for value in group.value[:16]]
        for shown in range(len(values), 0, -1):
            words = [f"{value}," for value in values[:shown]]
            if shown == total:
                words[-1] = values[-1] + "]"
            else:
                words += ["…]", f"{total:,} in all"]
            words[0] = f"{mark}[{words[0]}"
            lines = _fill(
                [part for word in words for part in wrap(word, room - 1, self.style.lines + 1)],
                room,
            )
            if len(lines) <= most_lines and max(map(cells, lines)) <= room:
                return lines
        return [clip(mark + counted(total, "value"), room)]


def _fill(words: list[str], room: int) -> list[str]:
    """Break between values, and inside one only if it is longer than a line."""
    lines = words[:1]
    for word in words[1:]:
        if cells(f"{lines[-1]} {word}") > room:
            lines.append("")
        lines[-1] += f" {word}"
    return lines
