"""Readers for files of lines and of DNA."""

import re
from collections.abc import Iterator
from itertools import takewhile
from operator import itemgetter

from mrlib.datasets.rows import refuse
from mrlib.datasets.text import DataError, FilePath, read_text

_SEQUENCE = re.compile(r"[A-Za-z*.\s-]*")  # bases or amino acids, stops and gaps


def read_lines(path: FilePath) -> list[tuple[int, str]]:
    """A text file as `(line_number, line)` from 1, without the line endings."""
    text = read_text(path)
    return list(enumerate(text.removesuffix("\n").split("\n"), 1)) if text else []


def read_fasta(path: FilePath) -> list[tuple[str, str]]:
    """A FASTA or FASTQ file as `(name, sequence)`, in upper case, without the qualities.

    A name is all that follows its `>` or `@`.
    """
    text = read_text(path)
    return (_fastq_records if text.lstrip().startswith("@") else fasta_records)(text, path)


def fasta_records(text: str, path: FilePath) -> list[tuple[str, str]]:
    records: list[tuple[str, list[str]]] = []
    for number, line in _filled_lines(text):
        if line.startswith(">"):
            records.append((line[1:].strip(), []))
        elif line.startswith((";", "#")):
            continue
        elif records:
            records[-1][1].append(_letters(number, line, path))
        else:
            refuse((number, line), path, "a FASTA name, such as '>gene'")
    if not records:
        refuse((1,), path, "a FASTA name, such as '>gene'")
    return [(name, "".join(parts)) for name, parts in records]


def _fastq_records(text: str, path: FilePath) -> list[tuple[str, str]]:
    """Qualities may begin with `@` or `+`, so only their number tells where a read ends."""
    records, lines = [], _filled_lines(text)
    for start, name in lines:
        if not name.startswith("@"):
            refuse((start, name), path, "a FASTQ name, such as '@read'")
        bases = takewhile(lambda numbered: not numbered[1].startswith("+"), lines)
        sequence = "".join(_letters(number, line, path) for number, line in bases)
        owed = len(sequence)
        while owed > 0 and (qualities := next(lines, None)):
            owed -= len(qualities[1])
        if owed:
            raise DataError(f"{path}, line {start}: this read lacks one quality for each base.")
        records.append((name[1:].strip(), sequence))
    return records


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    return filter(itemgetter(1), enumerate(map(str.strip, text.split("\n")), 1))


def _letters(number: int, line: str, path: FilePath) -> str:
    if not _SEQUENCE.fullmatch(line):
        refuse((number, line), path, "a sequence of letters")
    return "".join(line.upper().split())
