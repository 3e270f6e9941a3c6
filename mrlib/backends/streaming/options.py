"""What Hadoop's flags and `-D` properties ask for."""

import re
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from mrlib.errors import JobError

PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
COMPARATOR = "mapreduce.job.output.key.comparator.class"
PARTITIONER = "mapred.partitioner.class"
REDUCES = "mapreduce.job.reduces"
TIMEOUT = "mapreduce.task.timeout"
_SPLIT_SIZE = "mapreduce.input.fileinputformat.split.maxsize"
_FIELD_SEPARATOR = "mapreduce.map.output.key.field.separator"
_OLDER_NAMES = {
    "map.output.key.field.separator": _FIELD_SEPARATOR,
    "mapred.map.tasks": "mapreduce.job.maps",
    "mapred.max.split.size": _SPLIT_SIZE,
    "mapred.output.key.comparator.class": COMPARATOR,
    "mapred.reduce.tasks": REDUCES,
    "mapred.task.timeout": TIMEOUT,
    "mapred.text.key.comparator.options": COMPARATOR_OPTIONS,
    "mapred.text.key.partitioner.options": PARTITIONER_OPTIONS,
    "mapred.textoutputformat.separator": "mapreduce.output.textoutputformat.separator",
}
_KEY = re.compile(r"-k([1-9]\d*)(?:\.([1-9]\d*))?([nr]*)(?:,(\d+)(?:\.(\d+))?([nr]*))?")


class Span(NamedTuple):
    """A stretch of a key, as `-k2.1,3.0nr` gives it. A 0 means "to the end"."""

    first_field: int = 1
    first_character: int = 1
    last_field: int = 0
    last_character: int = 0
    is_numeric: bool = False
    is_reversed: bool = False


class Layout(NamedTuple):
    """How a script's lines part into key and value, and what joins the two for the next reader."""

    separator: int
    key_fields: int
    joiner: int


class Options(NamedTuple):
    reducers: int
    maps: int  # at least about this many
    split_size: int
    timeout: float  # seconds; 0 for none
    map_layout: Layout
    reduce_layout: Layout
    field_separator: int  # inside a key
    partition_by: list[Span] | None  # None for Hadoop's HashPartitioner
    sort_by: list[Span]
    properties: dict[str, str]


def read_options(
    given: Mapping[str, object], reducer: object, reducers: object, partitioner: str | None
) -> Options:
    """From the `-D` properties, and the three flags that overrule them."""
    properties = {_OLDER_NAMES.get(name, name): str(value) for name, value in given.items()}
    flags = {REDUCES: 0 if reducer == "NONE" else reducers, PARTITIONER: partitioner or None}
    properties |= {name: str(value) for name, value in flags.items() if value is not None}

    def number(name: str, default: int, least: int = 0, most: int = 10**12) -> int:
        text = properties.setdefault(name, str(default))
        if not text.strip().isdecimal() or not least <= int(text) <= most:
            raise JobError(f"{name} must be a whole number from {least} to {most:,}, not {text!r}.")
        return int(text)

    def mark(name: str) -> int:
        text = properties.get(name, "\t")
        if len(text.encode()) != 1 or text in "\r\n":
            raise JobError(f"{name} must be one ASCII character, not {text!r}.")
        return ord(text)

    def layout(side: str, joiner: int) -> Layout:
        fields = number(f"stream.num.{side}.output.key.fields", 1, 1)
        return Layout(mark(f"stream.{side}.output.field.separator"), fields, joiner)

    reducers = number(REDUCES, 1, most=10_000)
    in_parts = mark("mapreduce.output.textoutputformat.separator")
    partition_by = None
    if _uses_key_fields(properties, PARTITIONER, PARTITIONER_OPTIONS, "Partitioner"):
        partition_by = _spans(properties.get(PARTITIONER_OPTIONS, ""))
        if fields := number("num.key.fields.for.partition", 0):
            partition_by = [Span(last_field=fields)]
    sort_by = []
    if _uses_key_fields(properties, COMPARATOR, COMPARATOR_OPTIONS, "Comparator"):
        sort_by = _spans(properties.get(COMPARATOR_OPTIONS, ""))
    return Options(
        reducers,
        number("mapreduce.job.maps", 1, 1, 10_000),
        number(_SPLIT_SIZE, 4 * 2**20, 1),
        number(TIMEOUT, 60_000) / 1000,
        layout("map", mark("stream.reduce.input.field.separator") if reducers else in_parts),
        layout("reduce", in_parts),
        mark(_FIELD_SEPARATOR),
        partition_by,
        sort_by or [Span()],
        properties,
    )


def _uses_key_fields(properties: dict[str, str], name: str, options: str, kind: str) -> bool:
    chosen, wanted = properties.get(name, "").rpartition(".")[2], f"KeyFieldBased{kind}"
    if chosen not in ("", wanted, f"Hash{kind}"):
        raise JobError(f"The {kind.lower()} {properties[name]} can't run here. {wanted} can.")
    if chosen != wanted and options in properties:
        flag = "-partitioner " if name == PARTITIONER else f"-D {name}="
        advice = f"{flag}org.apache.hadoop.mapred.lib.{wanted}"
        warnings.warn(f"As on Hadoop, {options} does nothing without {advice}.", stacklevel=4)
    return chosen == wanted


def _spans(text: str) -> list[Span]:
    """Options as the `sort` command takes them. A span with no letters takes the lone ones."""
    words = re.sub(r"-k\s+", "-k", text).split()
    lone = "".join(word for word in words if word in ("-n", "-r", "-nr"))
    spans = []
    for word in words:
        if found := _KEY.fullmatch(word):
            field, character, early, last_field, last_character, late = found.groups("")
            letters = early + late or lone
            places = int(field), int(character or 1), int(last_field or 0), int(last_character or 0)
            spans.append(Span(*places, "n" in letters, "r" in letters))
        elif word not in ("-n", "-r", "-nr"):
            raise JobError(f"{word!r} is not a key option. Write them like -k1,1 -k2,2nr.")
    if words and not spans:
        return [Span(is_numeric="n" in lone, is_reversed="r" in lone)]
    return spans
