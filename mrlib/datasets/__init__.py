"""The course's data, and readers for your own files."""

from mrlib.datasets.bundled import (
    e_coli,
    foldoc,
    lambda_phage,
    lecture_ratings,
    lecturers,
    moby_dick,
    shakespeare_sonnets,
    sonnet,
    state_of_the_union,
)
from mrlib.datasets.generated import generated_web
from mrlib.datasets.links import read_links
from mrlib.datasets.playing_cards import Card, Rank, Suit, cards, deck
from mrlib.datasets.ratings import read_ratings
from mrlib.datasets.sequences import read_fasta, read_lines
from mrlib.datasets.text import DataError
from mrlib.datasets.wikipedia import has_simplewiki, simplewiki

__all__ = [
    "Card",
    "DataError",
    "Rank",
    "Suit",
    "cards",
    "deck",
    "e_coli",
    "foldoc",
    "generated_web",
    "has_simplewiki",
    "lambda_phage",
    "lecture_ratings",
    "lecturers",
    "moby_dick",
    "read_fasta",
    "read_lines",
    "read_links",
    "read_ratings",
    "shakespeare_sonnets",
    "simplewiki",
    "sonnet",
    "state_of_the_union",
]
