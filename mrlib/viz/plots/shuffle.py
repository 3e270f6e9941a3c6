"""The shuffle, pair by pair: from each map task to the partition that the key decides."""

from mrlib.viz.model import sentences
from mrlib.viz.model.labels import counted, fields, wrap
from mrlib.viz.model.palette import ALARM, INK, MUTED, PAPER, RULE
from mrlib.viz.model.scene import Item, Mapping, Partition, sample
from mrlib.viz.model.summary import MOST_TASKS, Summary
from mrlib.viz.plots import fonts
from mrlib.viz.plots.canvas import (
    CELL,
    CHIP,
    HEAD,
    MARGIN,
    PAD,
    RIGHT,
    ROW,
    Canvas,
    Point,
    chip_width,
    house_style,
    panel_height,
    stack,
    stack_height,
)
from mrlib.viz.plots.chips import PairStyle
from mrlib.viz.plots.flows import plot_flows
from mrlib.viz.plots.image import Picture

MOST_PAIRS = 40
LINK = 56  # between a pair and what the combiner made of it


@house_style
def plot_shuffle(summary: Summary, most_pairs: int = MOST_PAIRS) -> Picture:
    trace = summary.trace
    shuffled = bool(trace.reduce_tasks)
    crowded = max(len(trace.map_tasks), trace.partitions) > MOST_TASKS
    if shuffled and summary.sent and (summary.sent > most_pairs or crowded):
        return plot_flows(summary)
    return _Shuffle(summary).draw()


class _Shuffle:
    """Beside the pairs stand their records or, with a combiner, the pairs that it merged."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.shuffled = bool(summary.trace.reduce_tasks)
        self.combined = summary.trace.has_combiner and summary.reached("shuffle")
        self.scene = sample(summary, MOST_PAIRS if self.shuffled else 18, self.combined)
        self.merges = self.combined and summary.pairs <= MOST_PAIRS
        pairs = [pair for each in self.scene.mappings for pair in each.pairs + each.sent]
        self.style = PairStyle.fitting(summary, pairs, 20 if self.merges else 27)
        self.places: dict[Item, Point] = {}  # where each pair leaves its map task
        self.right_width = max(self.style.width + 2 * PAD, 170)
        records = [fields(record.value) for each in self.scene.mappings for record in each.records]
        most = max(
            (len(pairs) for m in self.scene.mappings for pairs in m.records.values()), default=0
        )
        self.fan = 24 + 2 * most  # between a record and its pairs
        wanted = chip_width(records) + 3 * CELL + self.fan + self.style.width + 2 * PAD
        spare = RIGHT - MARGIN - self.right_width - 170
        self.left_width = min(max(wanted, 330), spare) if self.shuffled else 660
        if self.combined:
            merged = self.style.width + LINK if self.merges else 0
            self.left_width = max(self.style.width + merged + 2 * PAD, 330)

    def draw(self) -> Picture:
        scene = self.scene
        left = [panel_height(self._rows(mapping)) for mapping in scene.mappings]
        right = [panel_height(len(partition.arrived)) for partition in scene.partitions]
        height = max(stack_height(left), stack_height(right))
        self.canvas = self._canvas(height)
        for mapping, top, tall in zip(scene.mappings, stack(left, height), left, strict=True):
            self._map_task(mapping, top, tall)
        for partition, top, tall in zip(scene.partitions, stack(right, height), right, strict=True):
            self._partition(partition, top, tall)
        if not self.shuffled:
            self.canvas.panel(RIGHT - 170, 0, 170, height, "Partitions", "", failed=False)
            self.canvas.text(
                RIGHT - 85, max(height / 2, 46), "never reached", 13, MUTED, align="center"
            )
        return self.canvas.finish()

    def _canvas(self, height: float) -> Canvas:
        summary, failure = self.summary, sentences.failure(self.summary)
        all_sent = self.combined and self.shuffled
        note = "" if all_sent else self.scene.omissions("record", "pair", "map task")
        if not self.shuffled:
            lead = "The job stopped before any pair was sent. This is how far each map task got."
            return Canvas(failure.removesuffix("."), lead, height, note)
        title = sentences.meeting(summary) if summary.sent else "No pairs reach the shuffle"
        return Canvas(title, sentences.traffic(summary), height, note, failure)

    def _rows(self, mapping: Mapping) -> int:
        if self.combined:
            return max(len(mapping.sent), len(mapping.pairs) if self.merges else 0)
        return sum(max(1, len(pairs)) for pairs in mapping.records.values())

    def _map_task(self, mapping: Mapping, top: float, height: float) -> None:
        name, tally = f"Map task {mapping.number}", sentences.tally(self.summary, mapping.task)
        self.canvas.panel(MARGIN, top, self.left_width, height, name, tally, mapping.task.failure)
        x, y = MARGIN + self.left_width - PAD - self.style.width, top + HEAD + CHIP / 2
        if self.combined:
            self._combined_pairs(mapping, x, y)
            return
        for record, pairs in mapping.records.items():
            rows = max(1, len(pairs))
            middle = y + (rows - 1) * ROW / 2
            self._record(record, middle, x - MARGIN - PAD - self.fan, rows)
            for row, pair in enumerate(pairs):
                self.canvas.curve((x - self.fan, middle), (x, y + row * ROW), RULE, 1.2)
                self._leaving(pair, x, y + row * ROW)
            y += rows * ROW

    def _record(self, record: Item, y: float, width: float, rows: int) -> None:
        failed = record.state == "failed"
        text = ("✕ " if failed else "") + fonts.spell(fields(record.value))
        lines = wrap(text, int((width - 14) / CELL), min(rows, 5))
        x, extra = MARGIN + PAD, (len(lines) - 1) * 18 + 4 * (rows > 1)
        edge = ALARM if failed else RULE
        self.canvas.box(x, y - (CHIP + extra) / 2, width, CHIP + extra, PAPER, edge)
        colour = {"": INK, "failed": ALARM, "unreached": MUTED}[record.state]
        for number, line in enumerate(lines):
            self.canvas.code(x + 7, y + (number - (len(lines) - 1) / 2) * 18, line, colour)

    def _combined_pairs(self, mapping: Mapping, x: float, y: float) -> None:
        rows = {pair: y + row * ROW for row, pair in enumerate(mapping.pairs) if self.merges}
        for pair, level in rows.items():
            self.style.draw(self.canvas, MARGIN + PAD, level, pair)
        y += (self._rows(mapping) - len(mapping.sent)) * ROW / 2
        for row, pair in enumerate(mapping.sent):
            self._leaving(pair, x, y + row * ROW)
            for parent in pair.parents if self.merges else ():
                start = (MARGIN + PAD + self.style.width, rows[parent])
                self.canvas.curve(start, (x, y + row * ROW), self.summary.colour(pair.key), 1.4)

    def _leaving(self, pair: Item, x: float, y: float) -> None:
        self.style.draw(self.canvas, x, y, pair)
        self.places[pair] = (x + self.style.width, y)

    def _partition(self, partition: Partition, top: float, height: float) -> None:
        x, tally = RIGHT - self.right_width, counted(len(partition.arrived), "pair")
        name = f"Partition {partition.number}"
        self.canvas.panel(x, top, self.right_width, height, name, tally, partition.task.failure)
        for row, pair in enumerate(partition.arrived):
            y, colour = top + HEAD + CHIP / 2 + row * ROW, self.summary.colour(pair.key)
            self.canvas.arrow(self.places[pair.parents[0]], (x + PAD - 1, y), colour, 2.2)
            self.style.draw(self.canvas, x + PAD, y, pair)
