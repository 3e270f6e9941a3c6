"""The shuffle, pair by pair: from each map task to the partition that the key decides."""

from mrlib.viz.model import sentences
from mrlib.viz.model.labels import counted, wrap
from mrlib.viz.model.palette import ALARM, INK, MUTED, PAPER, RULE
from mrlib.viz.model.sampling import sample
from mrlib.viz.model.scene import Item, Mapping, Partition
from mrlib.viz.model.summary import MOST_TASKS, Summary, span
from mrlib.viz.plots import fonts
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
MARK = 52  # beside a record, to say how many of its pairs are left out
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
        mappings = self.scene.mappings
        emitted = [pair for each in mappings for pair in each.pairs]
        pairs = emitted + [pair for each in mappings for pair in each.sent]
        room = 20 if self.merges else 27 if self.shuffled else 40
        self.style = PairStyle.fitting(summary, pairs, room, len(emitted))
        self.places: dict[Item, Point] = {}  # where each pair leaves its map task
        self.right_width = max(self.style.width + 2 * PAD, 170)
        records = {record: own for each in mappings for record, own in each.records.items()}
        self.fan = 24 + 2 * max(map(len, records.values()), default=0)  # from a record to its pairs
        self.mark_width = MARK if len(emitted) < summary.pairs else 0
        fixed = 2 * PAD + self.mark_width + self.fan + self.style.width
        wanted = fixed + chip_width(record.record_text() for record in records) + 3 * CELL
        beside = self.right_width + 110 if self.shuffled else 200
        spare = RIGHT - MARGIN - (0 if summary.trace.map_only else beside)
        self.left_width = min(max(wanted, 330), spare) if self.shuffled else spare
        self.record_width = self.left_width - fixed
        if self.combined:
            merged = self.style.width + LINK if self.merges else 0
            self.left_width = max(self.style.width + merged + 2 * PAD, 330)

    def draw(self) -> Picture:
        scene = self.scene
        left = [panel_height(self._height(mapping)) for mapping in scene.mappings]
        right = [panel_height(len(each.arrived) * self.style.row) for each in scene.partitions]
        height = max(stack_height(left), stack_height(right))
        self.canvas = canvas = self._canvas(height)
        for mapping, top, tall in zip(scene.mappings, stack(left, height), left, strict=True):
            self._map_task(mapping, top, tall)
        for partition, top, tall in zip(scene.partitions, stack(right, height), right, strict=True):
            self._partition(partition, top, tall)
        if not self.shuffled and not self.summary.trace.map_only:
            canvas.panel(RIGHT - 170, 0, 170, height, "Partitions", "", failed=False)
            canvas.text(RIGHT - 85, max(height / 2, 46), "never reached", 13, MUTED, align="center")
        return canvas.finish()

    def _canvas(self, height: float) -> Canvas:
        summary, failure = self.summary, sentences.failure(self.summary)
        all_sent = self.combined and self.shuffled
        note = "" if all_sent else self.scene.omissions("record", "pair", "map task")
        note = f"{note} {sentences.aside(summary)}".strip()
        if self.shuffled:
            title = sentences.meeting(summary) if summary.sent else "No pairs reach the shuffle"
            return Canvas(title, sentences.traffic(summary), height, note, failure)
        if failure:
            lead = "The job stopped before any pair was sent. This is how far each map task got."
            return Canvas(failure.removesuffix("."), lead, height, note)
        counts = f"{counted(summary.records, 'record')} in, {counted(summary.pairs, 'pair')} out"
        lead = "The mapper's pairs are the job's output, in the order of the input."
        return Canvas(f"A map-only job has no shuffle: {counts}", lead, height, note)

    def _height(self, mapping: Mapping) -> float:
        if self.combined:
            return max(len(mapping.sent), len(mapping.pairs) if self.merges else 0) * self.style.row
        heights = (self._record_height(*each) for each in mapping.records.items())
        return sum(heights) + len(_gaps(mapping)) * ROW

    def _lines(self, record: Item, pairs: list[Item]) -> list[str]:
        text = ("✕ " if record.state == "failed" else "") + fonts.spell(record.record_text())
        most = min(5, max(2, len(pairs) * self.style.lines))
        return wrap(text, int((self.record_width - 14) / CELL), most)

    def _record_height(self, record: Item, pairs: list[Item]) -> float:
        return max(len(pairs) * self.style.row, ROW + (len(self._lines(record, pairs)) - 1) * LINE)

    def _levels(self, pairs: list[Item], middle: float) -> dict[Item, float]:
        first = middle - (len(pairs) - 1) * self.style.row / 2
        return {pair: first + row * self.style.row for row, pair in enumerate(pairs)}

    def _map_task(self, mapping: Mapping, top: float, height: float) -> None:
        name, tally = f"Map task {mapping.number}", sentences.tally(self.summary, mapping.task)
        self.canvas.panel(MARGIN, top, self.left_width, height, name, tally, mapping.task.failure)
        x, y = MARGIN + self.left_width - PAD - self.style.width, top + HEAD - 2
        if self.combined:
            self._combined_pairs(mapping, x, y + self._height(mapping) / 2)
            return
        gaps = _gaps(mapping)
        for record, pairs in mapping.records.items():
            y += self._gap(gaps.get(record.at), y)
            tall = self._record_height(record, pairs)
            emitted = span(mapping.task.ends, record.at, len(mapping.task.pairs))
            self._record(record, pairs, len(emitted) - len(pairs), x, y + tall / 2)
            y += tall
        self._gap(gaps.get(None), y)

    def _gap(self, count: int | None, y: float) -> int:
        if not count:
            return 0
        self.canvas.text(MARGIN + PAD + 7, y + ROW / 2, f"⋯ {counted(count, 'record')}", 12, MUTED)
        return ROW

    def _record(self, record: Item, pairs: list[Item], hidden: int, x: float, y: float) -> None:
        lines, left = self._lines(record, pairs), MARGIN + PAD
        height, right = CHIP + (len(lines) - 1) * LINE, left + self.record_width
        edge = ALARM if record.state == "failed" else RULE
        self.canvas.box(left, y - height / 2, self.record_width, height, PAPER, edge)
        colour = {"": INK, "failed": ALARM, "unreached": MUTED}[record.state]
        self.canvas.code_lines(left + 7, y, lines, colour)
        if hidden:
            self.canvas.text(right + 6, y, f"+{hidden:,}", 12, MUTED, room=MARK - 10)
        for pair, level in self._levels(pairs, y).items():
            self.canvas.curve((right + (MARK if hidden else 0), y), (x, level), RULE, 1.2)
            self._leaving(pair, x, level)

    def _combined_pairs(self, mapping: Mapping, x: float, middle: float) -> None:
        rows = self._levels(mapping.pairs if self.merges else [], middle)
        for pair, level in rows.items():
            self.style.draw(self.canvas, MARGIN + PAD, level, pair)
        for pair, level in self._levels(mapping.sent, middle).items():
            self._leaving(pair, x, level)
            for parent in pair.parents if self.merges else ():
                start = (MARGIN + PAD + self.style.width, rows[parent])
                self.canvas.curve(start, (x, level), self.summary.colour(pair.key), 1.4)

    def _leaving(self, pair: Item, x: float, y: float) -> None:
        self.style.draw(self.canvas, x, y, pair)
        self.places[pair] = (x + self.style.width, y)

    def _partition(self, partition: Partition, top: float, height: float) -> None:
        x, tally = RIGHT - self.right_width, counted(len(partition.arrived), "pair")
        name = f"Partition {partition.number}"
        self.canvas.panel(x, top, self.right_width, height, name, tally, partition.task.failure)
        middle = top + HEAD - 2 + len(partition.arrived) * self.style.row / 2
        for pair, y in self._levels(partition.arrived, middle).items():
            colour = self.summary.colour(pair.key)
            self.canvas.arrow(self.places[pair.parents[0]], (x + PAD - 1, y), colour, 2.2)
            self.style.draw(self.canvas, x + PAD, y, pair)


def _gaps(mapping: Mapping) -> dict[int | None, int]:
    """How many records are left out before each one that is drawn and, under None, after all."""
    places = [record.at for record in mapping.records]
    stops = zip([*places, None], [*places, len(mapping.task.records)], [-1, *places], strict=True)
    return {name: at - before - 1 for name, at, before in stops if at - before > 1}
