"""The widths of the player's chips, and where its columns stand."""

from math import ceil

from mrlib.viz.model.labels import cells, fields, literal, pair_names, symbol_of
from mrlib.viz.model.scene import Scene

WIDTH = 920  # unless the data needs more, and then the whole stage is drawn smaller
CELL = 7.25  # the width of a character
PAD, SPACE = 9, 4  # inside a panel, and between chips
LINK, GUTTER = 26, 76  # at the least: between columns, and between the two sides


def width_of(characters: int) -> int:
    return ceil(characters * CELL) + 12


def room_in(width: int) -> int:
    return int((width - 12) / CELL)


class Columns:
    """Records, pairs and combined pairs on the left; groups and outputs on the right."""

    def __init__(self, scene: Scene, lanes: int) -> None:
        """Pairs stand `lanes` abreast."""
        self._size_chips(scene, lanes)
        block = max(lanes * self.pitch - SPACE, 48)
        combined = max(block, 66) if scene.summary.trace.has_combiner else 0
        links = 3 if combined else 2
        fixed = 4 * PAD + GUTTER + links * LINK + block + combined
        sizes = self._share(scene, block, WIDTH - fixed)
        self.record_width, self.inbox_width, self.output_width = sizes
        self.width = max(WIDTH, fixed + sum(sizes))
        link = LINK + min(44, (self.width - fixed - sum(sizes)) // (links + 4))
        self.pairs_x = PAD + self.record_width + link
        self.sent_x = self.pairs_x + block + link
        self.left_width = PAD + (self.sent_x + combined if combined else self.pairs_x + block)
        self.output_x = self.width - PAD - self.output_width
        self.inbox_x = self.output_x - link - self.inbox_width

    def _size_chips(self, scene: Scene, lanes: int) -> None:
        pairs = [pair for each in scene.mappings for pair in each.pairs + each.sent]
        pairs += [group for each in scene.partitions for group in each.groups if not group.parents]
        room = 18 if scene.summary.trace.has_combiner else 24
        self.names, key_cells, self.value_cells = pair_names(scene.summary.featured, pairs, room)
        symbols = {key: symbol_of(key) for key in self.names}
        if lanes > 1 and len(set(symbols.values()) - {""}) == len(symbols):
            self.names, key_cells = symbols, max(map(cells, symbols.values()), default=1)
        self.key_width, self.value_width = width_of(key_cells), width_of(self.value_cells)
        self.pitch = self.key_width + self.value_width + SPACE

    def _share(self, scene: Scene, block: int, room: int) -> list[int]:
        """Widen the records, groups and outputs, narrowest first, as far as each wants."""
        groups = [group for partition in scene.partitions for group in partition.groups]
        records = [
            cells(fields(record.value)) for each in scene.mappings for record in each.records
        ]
        outputs = [cells(literal(output.value)) for group in groups for output in group.outputs]
        values = max((len(group.parents) for group in groups), default=1)
        more = 72 * any(group.hidden_values for group in groups)
        wanted = [
            width_of(max(records, default=0) + 1),
            self.key_width + values * (self.value_width + 2) + more,
            width_of(max(outputs, default=0) + 1),
        ]
        sizes = [max(130, 230 - block), max(block, self.pitch + more, 120), 110]
        while (spare := room - sum(sizes)) > 0:
            short = [column for column in range(3) if sizes[column] < wanted[column]]
            if not short:
                break
            sizes[min(short, key=sizes.__getitem__)] += min(spare, 4)
        return sizes
