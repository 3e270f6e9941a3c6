"""The data that comes with the kit. CREDITS.md, beside the files, says where each is from."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from mrlib.datasets.sequences import fasta_records
from mrlib.datasets.text import read_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

_HERE = Path(__file__).resolve().parent
# A wheel carries the files inside this package; a checkout has them in datasets/files.
FILES = _HERE / "files" if (_HERE / "files").is_dir() else _HERE.parents[1] / "datasets" / "files"


def sonnet() -> list[tuple[int, str]]:
    """Milton's *On His Blindness*, as `(line_number, line)` from 1."""
    return list(enumerate(read_bytes(FILES / "on-his-blindness.txt").decode().splitlines(), 1))


def shakespeare_sonnets() -> list[tuple[int, str]]:
    """All 154, as `(sonnet_number, text)`."""
    return _records("sonnets.json.gz")


def moby_dick() -> list[tuple[int, str]]:
    """The novel's 135 chapters, as `(chapter_number, text)`."""
    return _records("moby-dick.json.gz")


def state_of_the_union() -> list[tuple[int, str, str]]:
    """One address a decade from 1790 to 2020, as `(year, president, text)`."""
    return _records("state-of-the-union.json.gz")


def lecture_ratings() -> "DataFrame":
    """73,421 ratings by students at ETH Zurich: `item`, the lecturer, and `rating`, 1 to 5."""
    return _table("lecture-ratings.csv.gz")


def lecturers() -> "DataFrame":
    """The 1,128 lecturers of `lecture_ratings`: `item` and `department`, both numbers."""
    return _table("lecturers.csv.gz")


def lambda_phage() -> list[tuple[str, str]]:
    """The genome of a virus, 48,502 bases, as a list of one `(name, sequence)`."""
    return _genome("lambda-phage.fa.gz")


def e_coli() -> list[tuple[str, str]]:
    """The genome of E. coli 536, 4,938,920 bases, as a list of one `(name, sequence)`."""
    return _genome("e-coli.fa.gz")


def foldoc() -> "DataFrame":
    """Links in the Free On-line Dictionary of Computing: `source` and `target`, both titles."""
    return _table("foldoc.csv.gz")


def _records(name: str) -> list:
    return [tuple(record) for record in json.loads(read_bytes(FILES / name))]


def _genome(name: str) -> list[tuple[str, str]]:
    return fasta_records(read_bytes(FILES / name).decode(), name)


def _table(name: str) -> "DataFrame":
    import pandas as pd

    return pd.read_csv(FILES / name, encoding="utf-8", na_filter=False)  # "NaN" is a title
