"""Lay a scene out for the player: where each thing stands at each step."""

from collections.abc import Callable
from math import ceil
from typing import Any

from mrlib.viz.model import sentences
from mrlib.viz.model.labels import clip, counted, fields, literal, squeezed, wrap
from mrlib.viz.model.palette import ink_on, outline
from mrlib.viz.model.scene import Group, Item, Mapping, Partition, Scene, sample
from mrlib.viz.model.summary import STEPS, Summary
from mrlib.viz.player.columns import PAD, SPACE, WIDTH, Columns, room_in, width_of

SPLIT, MAP, COMBINE, SHUFFLE, SORT, GROUP, REDUCE = range(len(STEPS))
TALLEST = 600
ROW, CHIP = 23, 19
TOP, HEAD, GAP = 22, 27, 8  # above the panels, a panel's heading, and between panels

Place = tuple[int, int]
Fields = dict[str, Any]


def best_stage(summary: Summary) -> "Stage":
    """The fullest stage that fits a screen."""
    stages = []
    for budget in [120] * (summary.pairs <= 120) + [36, 24, 16, 10]:
        scene = sample(summary, budget)
        for lanes in range(1, 5):
            columns = Columns(scene, lanes)
            if lanes > 1 and columns.width > WIDTH:
                break
            stages.append(Stage(scene, columns, lanes))
            if stages[-1].height <= TALLEST:
                return stages[-1]
    return min(stages, key=lambda stage: stage.height)


def _output_text(output: Any, room: int) -> str:
    """An output most often ends with its result, so that end is kept."""
    text = squeezed(output, room) if isinstance(output, tuple) else literal(output)
    return clip(text, room, tail=room // 2)


class Stage:
    """A sprite is a box of text. Its `at` maps steps to places, and it appears at the first."""

    def __init__(self, scene: Scene, columns: Columns, lanes: int) -> None:
        self.scene, self.summary, self.columns, self.lanes = scene, scene.summary, columns, lanes
        self.combines = self.summary.trace.has_combiner
        self.panels: list[Fields] = []
        self.sprites: list[Fields] = []
        self.items: list[Fields] = []
        self.numbers: dict[Item, int] = {}
        self.colours: dict[str, int] = {}
        left = self._stack(scene.mappings, self._map_task)
        self.height = max(left, self._stack(scene.partitions, self._partition))
        self.width = columns.width

    def data(self) -> Fields:
        columns = self.columns
        headings = [("Records", PAD), ("Pairs", columns.pairs_x)]
        if self.combines:
            headings.append(("Combined", columns.sent_x))
        if self.scene.partitions:
            headings += [("Reducer's input", columns.inbox_x), ("Output", columns.output_x)]
        return {
            "steps": STEPS,
            "sentences": sentences.sentences(self.summary),
            "failed": self.summary.trace.failure is not None,
            "note": self.scene.omissions("record", "pair", "map task", "partition"),
            "items": self.items,
            "size": [self.width, self.height],
            "colours": [[colour, ink_on(colour), outline(colour)] for colour in self.colours],
            "headings": headings,
            "panels": self.panels,
            "sprites": self.sprites,
        }

    def _stack(self, tasks: list[Any], fill: Callable[[Any, int], tuple[Fields, int]]) -> int:
        """Set the tasks' panels one above another, and give their height."""
        top = TOP
        for each in tasks:
            panel, rows = fill(each, top + HEAD)
            height = HEAD + rows * ROW + (4 if rows else 0)
            failed = each.task.failure and STEPS.index(each.task.failure.phase)
            self.panels.append(panel | {"y": top, "h": height, "failed": failed})
            top += height + GAP
        return top - GAP + 2

    def _item(self, item: Item, kind: str, text: str) -> None:
        self.numbers[item] = len(self.items)
        parents = [self.numbers[parent] for parent in item.parents]
        self.items.append({"kind": kind, "text": clip(text, 100), "from": parents})

    def _sprite(
        self, item: Item, look: str, text: list[str], width: int, at: dict[int, Place], **more: Any
    ) -> None:
        if look != "record":
            colour = self.summary.colour(item.key)
            more["colour"] = self.colours.setdefault(colour, len(self.colours))
        if item.state:
            more["state"] = item.state
        sprite = {"item": self.numbers[item], "look": look, "text": text, "w": width, "at": at}
        self.sprites.append(sprite | more)

    def _pair(self, pair: Item, kind: str, at: dict[int, Place], **more: Any) -> None:
        columns = self.columns
        self._item(pair, kind, literal((pair.key, pair.value), 100))
        value = clip(squeezed(pair.value, columns.value_cells), columns.value_cells)
        text = [columns.names[pair.key], value]
        self._sprite(pair, "pair", text, columns.pitch - SPACE, at, key=columns.key_width, **more)

    def _cell(self, x: int, y: int, position: int) -> Place:
        row, lane = divmod(position, self.lanes)
        return x + lane * self.columns.pitch, y + row * ROW

    def _rows(self, pairs: list[Item]) -> int:
        return ceil(len(pairs) / self.lanes)

    def _map_task(self, mapping: Mapping, top: int) -> tuple[Fields, int]:
        columns, rows = self.columns, 0
        for record, pairs in mapping.records.items():
            rows += self._record(record, pairs, top + rows * ROW)
        if self.combines and self.summary.reached("combine"):
            rows = max(rows, self._rows(mapping.sent))
            y = top + (rows - self._rows(mapping.sent)) * ROW // 2
            for position, pair in enumerate(mapping.sent):
                self._pair(
                    pair, "combined pair", {COMBINE: self._cell(columns.sent_x, y, position)}
                )
        counts = sentences.tally(self.summary, mapping.task).split(" → ")
        tally = {step: " → ".join(counts[: step + 1]) for step in range(len(counts))}
        name = f"Map task {mapping.number}"
        return {"name": name, "tally": tally, "x": 0, "w": columns.left_width}, rows

    def _record(self, record: Item, pairs: list[Item], y: int) -> int:
        rows, width = max(1, self._rows(pairs)), self.columns.record_width
        text = fields(record.value)
        self._item(record, "record", text)
        lines = wrap(text, room_in(width), min(rows, 8))
        self._sprite(record, "record", lines, width, {SPLIT: (PAD, y)}, h=(rows - 1) * ROW + CHIP)
        for position, pair in enumerate(pairs):
            self._pair(pair, "pair", {MAP: self._cell(self.columns.pairs_x, y, position)})
        return rows

    def _partition(self, partition: Partition, top: int) -> tuple[Fields, int]:
        x = self.columns.inbox_x
        tops, rows = self._group_tops(partition, top)
        ranks = {pair: rank for rank, pair in enumerate(partition.in_order)}
        slots = {
            pair: self._slot(y, position)
            for group, y in tops.items()
            for position, pair in enumerate(group.parents)
        }
        for position, pair in enumerate(partition.arrived):
            at = {SHUFFLE: self._cell(x, top, position)}
            if pair in ranks:
                at[SORT] = self._cell(x, top, ranks[pair])
            self._pair(pair, "shuffled pair", at, slot=slots.get(pair))
        for group, y in tops.items():
            self._group(group, y)
            self._outputs(group, y)
        task, load = partition.task, counted(self.summary.loads[partition.number], "pair")
        tally = {SHUFFLE: load}
        if task.keys:
            tally[GROUP] = f"{load}, {counted(len(task.keys), 'key')}"
            tally[REDUCE] = f"{load} → {counted(len(task.outputs), 'output')}"
        panel = {"name": f"Partition {partition.number}", "tally": tally, "x": x - PAD}
        return panel | {"w": self.columns.width - x + PAD}, rows

    def _group_tops(self, partition: Partition, top: int) -> tuple[dict[Group, int], int]:
        """A group forms where its first sorted pair stands, or as soon after as there is room."""
        tops, rows, rank = {}, 0, 0
        for group in partition.groups:
            rows = max(rows, rank // self.lanes)
            tops[group] = top + rows * ROW
            outputs = len(group.outputs) + bool(group.hidden_outputs or group.state)
            rows += max(outputs, self._group_end(group, 0)[1] // ROW + 1)
            rank += len(group.parents)
        return tops, max(rows, self._rows(partition.arrived))

    def _slot(self, top: int, position: int) -> Place:
        """Where a value stands in its group."""
        columns, pitch = self.columns, self.columns.value_width + 2
        row, place = divmod(position, max(1, (columns.inbox_width - columns.key_width) // pitch))
        return columns.inbox_x + columns.key_width + 2 + place * pitch, top + row * ROW

    def _group_end(self, group: Group, top: int) -> Place:
        """Where its last value stands or, if some are left out, the note that says how many."""
        x, y = self._slot(top, max(0, len(group.parents) - 1))
        if not group.hidden_values:
            return x, y
        x += (self.columns.value_width + 2) * bool(group.parents)
        fits = x + width_of(len(f"+{group.hidden_values:,}")) <= self.columns.output_x - 12
        return (x, y) if fits else self._slot(y + ROW, 0)

    def _group(self, group: Group, y: int) -> None:
        columns = self.columns
        self._item(group, "group", literal((group.key, group.value), 100))
        at = {GROUP: (columns.inbox_x, y)}
        self._sprite(group, "key", [columns.names[group.key]], columns.key_width, at)
        if group.hidden_values:
            self._remark(group, f"+{group.hidden_values:,}", {GROUP: self._group_end(group, y)})

    def _outputs(self, group: Group, y: int) -> None:
        x, width = self.columns.output_x, self.columns.output_width
        for row, output in enumerate(group.outputs):
            self._item(output, "output", literal(output.value, 100))
            text = _output_text(output.value, room_in(width))
            self._sprite(output, "output", [text], width, {REDUCE: (x, y + row * ROW)})
        remark = {"failed": "✕ failed here", "unreached": "not reached"}.get(group.state)
        if group.hidden_outputs and not remark:
            remark = f"+{group.hidden_outputs:,} more"
        if remark or not group.outputs:
            self._remark(group, remark or "nothing", {REDUCE: (x, y + len(group.outputs) * ROW)})

    def _remark(self, group: Group, text: str, at: dict[int, Place]) -> None:
        self._sprite(group, "remark", [text], width_of(len(text)), at)
