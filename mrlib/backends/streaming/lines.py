"""A script's lines as Hadoop parts, partitions and sorts them: as bytes, many at a time."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy import ndarray

from mrlib.backends.streaming.options import Layout, Options, Span

_BATCH = 2**18  # bytes handled at once, few enough to stay in the processor's cache
_NUMBER = re.compile(rb"-?\d*\.?\d*")
_THIRTY_FIRST = pow(31, -1, 2**32)
_HALF = np.uint64(32)  # bits
_MISSING = -1  # the length of a span that a key doesn't reach


class Lines:
    """Each line is a start, the end of its key and an end, in one block of text."""

    def __init__(self, text: bytes, layout: Layout) -> None:
        """Every line of `text` must end with a newline."""
        self.layout, self.text = layout, text + bytes(8)  # room to read 8 bytes from anywhere
        self.bytes = np.frombuffer(self.text, np.uint8)
        self._marks: dict[int, tuple[ndarray, ndarray]] = {}
        self.ends = np.flatnonzero(self.bytes == ord("\n"))
        self.starts = np.concatenate([[0], self.ends + 1])[:-1]

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def key_ends(self) -> ndarray:
        return np.minimum(self._nth(self.layout.separator, self.layout.key_fields), self.ends)

    def pairs(self) -> list[tuple[str, str]]:
        text, places = self.text, zip(self.starts, self.key_ends, self.ends, strict=True)
        return [
            (text[start:cut].decode(errors="replace"), text[cut + 1 : end].decode(errors="replace"))
            for start, cut, end in places
        ]

    def picked(self, rows: ndarray) -> Iterator[bytes]:
        """Those lines, as they are."""
        starts = self.starts[rows]
        for _, places, _ in _batches(starts, self.ends[rows] + 1 - starts):
            yield self.bytes[places].tobytes()

    def joined(self, rows: ndarray) -> Iterator[bytes]:
        """Those lines as key, joiner and value, even where the value is empty."""
        starts, cuts, ends = self.starts[rows], self.key_ends[rows], self.ends[rows]
        lengths = ends + 1 - starts + (cuts == ends)
        for batch, places, offsets in _batches(starts, lengths):
            block = self.bytes[places]
            block[offsets + cuts[batch] - starts[batch]] = self.layout.joiner
            block[offsets + lengths[batch] - 1] = ord("\n")
            yield block.tobytes()

    def partitions(self, options: Options) -> ndarray:
        """As Hadoop's HashPartitioner or KeyFieldBasedPartitioner numbers them."""
        if options.partition_by == []:  # it then hashes the key as a Java string
            keys = [key.encode("utf-16-le") for key, _ in self.pairs()]
            lengths = np.array([len(key) // 2 for key in keys], np.int64)
            units = np.frombuffer(b"".join([*keys, bytes(2)]), "<u2")
            hashes = _hashed(0, units, lengths.cumsum() - lengths, lengths)
        else:
            hashes = np.full(len(self), options.partition_by is None, np.uint32)
            for span in options.partition_by or [Span()]:
                starts, lengths = self._span(span, options.field_separator)
                hashes = _hashed(hashes, self.bytes.view(np.int8), starts, lengths.clip(0))
        return ((hashes & 0x7FFFFFFF) % options.reducers).astype(np.uint16)

    def order(self, options: Options) -> ndarray:
        """The rows by key. Those that tie stay in the order that they came."""
        rows = np.arange(len(self))
        for span in reversed(options.sort_by):
            starts, lengths = self._span(span, options.field_separator)
            by = self._order_as_numbers if span.is_numeric else self._order_as_bytes
            if span.is_reversed:
                rows = rows[::-1]
            rows = rows[by(starts[rows], lengths[rows])]
            if span.is_reversed:
                rows = rows[::-1]
        return rows

    def _nth(self, mark: int, n: int) -> ndarray:
        """Where the nth mark from each line's start is, which may be past that line's end."""
        if n == 0:
            return self.starts - 1
        if mark not in self._marks:
            places = np.append(np.flatnonzero(self.bytes == mark), len(self.text))
            is_one_each = len(places) == len(self) + 1 and (
                ((self.starts <= places[:-1]) & (places[:-1] < self.ends)).all()
            )
            firsts = np.arange(len(self)) if is_one_each else places.searchsorted(self.starts)
            self._marks[mark] = places, firsts
        places, firsts = self._marks[mark]
        return places.take(firsts + (n - 1), mode="clip")

    def _span(self, span: Span, mark: int) -> tuple[ndarray, ndarray]:
        """The start and the length of a stretch of each key."""
        if span[:4] == Span()[:4]:
            return self.starts, self.key_ends - self.starts
        starts = self._nth(mark, span.first_field - 1) + span.first_character
        ends = self.key_ends
        if span.last_character and span.last_field:
            ends = np.minimum(self._nth(mark, span.last_field - 1) + 1 + span.last_character, ends)
        elif span.last_field:
            ends = np.minimum(self._nth(mark, span.last_field), ends)
        is_there = starts < self.key_ends
        lengths = np.where(is_there, (ends - starts).clip(0), _MISSING)
        return np.where(is_there, starts, self.starts), lengths

    def _order_as_numbers(self, starts: ndarray, lengths: ndarray) -> ndarray:
        """As far as each is a plain decimal, so that a word is 0. Hadoop puts 07 before 7."""

        def number(start: int, length: int) -> tuple[Decimal, bool]:
            if length == _MISSING:
                return Decimal("-Infinity"), False
            digits = _NUMBER.match(self.text, start, start + length)[0]  # type: ignore[index]
            value = Decimal(digits.decode() if digits.strip(b"-.") else 0)
            return value, not (value and digits.isdigit() and digits.startswith(b"0"))

        numbers = list(map(number, starts.tolist(), lengths.tolist()))
        return np.array(sorted(range(len(numbers)), key=numbers.__getitem__), np.int64)

    def _order_as_bytes(self, starts: ndarray, lengths: ndarray) -> ndarray:
        """By their first seven bytes, then those that tie by their next seven, and so on."""
        words = np.ndarray(len(self.text) - 7, ">u8", self.text, strides=(1,))
        masks = np.array([2**64 - 2 ** (64 - 8 * min(n, 7)) for n in (0, *range(9))], np.uint64)
        order, unsettled, runs = np.arange(len(starts)), np.arange(len(starts)), None
        while len(unsettled):
            # The eighth byte holds how many are left, so that a key comes before a longer one.
            left = lengths.clip(max=8) + 1
            heads = words[starts] & masks[left] | left.astype(np.uint64)
            by = _lexsort([heads, heads >> _HALF, *([] if runs is None else [runs])])
            order[unsettled], heads = order[unsettled][by], heads[by]
            ties = (heads[1:] == heads[:-1]) & (heads[1:] & np.uint64(255) == 9)
            if runs is not None:
                ties &= runs[1:] == runs[:-1]
            goes_on = np.append(ties, False) | np.append(False, ties)
            runs, by = np.append(True, ~ties).cumsum(dtype=np.uint64)[goes_on], by[goes_on]
            unsettled, starts, lengths = unsettled[goes_on], starts[by] + 7, lengths[by] - 7
        return order


def _lexsort(columns: list[ndarray]) -> ndarray:
    """`np.lexsort` on each column's lower half. Plain numbers sort far quicker than rows do."""
    rows = numbers = np.arange(len(columns[0]), dtype=np.uint32)
    for column in columns:
        numbered = column[rows] << _HALF | numbers
        numbered.sort()
        rows = rows[numbered.astype(np.uint32)]
    return rows


def _batches(starts: ndarray, lengths: ndarray) -> Iterator[tuple[slice, ndarray, ndarray]]:
    """Some stretches at a time: which, the places of all their bytes, and where each begins."""
    totals = lengths.cumsum()
    cuts = totals.searchsorted(np.arange(_BATCH, lengths.sum(), _BATCH), "right")
    for low, high in pairwise(sorted({0, *cuts.tolist(), len(starts)})):
        sizes = lengths[low:high]
        offsets = sizes.cumsum() - sizes
        places = (starts[low:high] - offsets).repeat(sizes)
        yield slice(low, high), places + np.arange(len(places)), offsets


def _hashed(so_far: ndarray | int, units: ndarray, starts: ndarray, lengths: ndarray) -> ndarray:
    """Java's `hash = 31 * hash + unit` over each stretch. The stretches come in the text's order.

    Divided by 31 for each place, which 32-bit numbers allow, units can share one running sum.
    """
    longest = int(lengths.max(initial=0))
    up, down = (_powers(base, min(_BATCH + longest, len(units))) for base in (31, _THIRTY_FIRST))
    hashes = so_far * up[lengths]
    edges = starts.searchsorted(np.arange(0, len(units) + _BATCH, _BATCH))
    for number, (low, high) in enumerate(pairwise(edges)):
        if low < high:
            window = units[number * _BATCH :][: len(up) - 1].astype(np.uint32)
            sums = np.append(np.uint32(0), (window * down[1 : len(window) + 1]).cumsum(0, "u4"))
            first = starts[low:high] - number * _BATCH
            last = first + lengths[low:high]
            hashes[low:high] += (sums[last] - sums[first]) * up[last]
    return hashes


def _powers(base: int, highest: int) -> ndarray:
    return np.append(np.uint32(1), np.full(highest, base, np.uint32).cumprod(dtype=np.uint32))
