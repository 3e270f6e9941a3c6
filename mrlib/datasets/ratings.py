"""The reader for tables of ratings."""

import re
import warnings
from typing import TYPE_CHECKING

from mrlib.datasets import columns
from mrlib.datasets.columns import ASIDE, NUMBER, RATING, TOP, Choice, headed, numbers
from mrlib.datasets.rows import COMMENT, Row, filled, read_rows, refuse
from mrlib.datasets.text import FilePath, read_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

_THING = (
    "(item|product|asin|movie|film|book|isbn|song|album|artist|game|app|wine|beer|recipe|hotel"
    "|restaurant|business|lecturer|course)(id|name|title)?"
)
_RATER = "(user|customer|reviewer|rater|student)(id|name)?"
# A review may begin like a comment, as in "# 1 in town", but has a number in a later cell.
_COMMENT = re.compile(COMMENT.pattern + r'(?!.*[,;\t]"?[\d.]+"?([,;\t]|$))', re.DOTALL)
_MOVIELENS = re.compile(r"\d+ \d+ [0-5]([.,]\d)? \d{9,10}")  # user, item, rating, time
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|average|mean):?")
_UNRATED = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def read_ratings(path: FilePath, item: Choice = None, rating: Choice = None) -> "DataFrame":
    """A CSV, Excel or MovieLens file of ratings, as `item` and `rating`.

    Where the file doesn't make the two columns plain, give each a name or a position from 0:
    `item="Wine", rating=2`.
    """
    import pandas as pd

    rows = columns.without_title(read_rows(read_bytes(path), path, _COMMENT))
    rows, item_at, rating_at = _table(rows, path, item, rating)
    if _TOTAL.fullmatch(filled(rows[-1])[0]):
        refuse(rows[-1], path, "an item and its rating (delete the summary row)")
    rated, ratings, unrated = [], [], []
    for row in rows:
        cell = "".join(row[rating_at : rating_at + 1]).strip()
        if NUMBER.fullmatch(cell):
            rated.append(row)
            ratings.append(float(cell.replace(",", ".")))
        elif cell.lower() in _UNRATED:
            unrated.append(row)
        else:
            refuse((row[0], cell), path, "a rating, such as 4 or 4.5")
    if not rated:
        refuse(rows[0], path, "an item and a rating")
    if unrated:
        first = f"{path}, line {unrated[0][0]}: no rating."
        warnings.warn(f"{first} Rows left out for that reason: {len(unrated)}.", stacklevel=2)
    items = columns.labels(rated, [item_at], path, "an item")
    table = pd.DataFrame({"item": items, "rating": ratings})
    return table.astype({"rating": "int64"}) if all(map(float.is_integer, ratings)) else table


def _table(
    rows: list[Row], path: FilePath, item: Choice, rating: Choice
) -> tuple[list[Row], int, int]:
    """The rows of data, and the columns of the item and of the rating."""
    for at, row in enumerate(rows[:TOP]):
        if rating not in (None, ""):
            ratings = columns.chosen(row, rating)
        else:
            ratings = headed(row, "rating") or headed(row, RATING)
        if not ratings or numbers(row[1:]) or not filled(row[1:]):
            continue
        if isinstance(rating, int) and (at or row[rating + 1].strip().lower() in _UNRATED):
            continue
        items = columns.chosen(row, item) if item not in (None, "") else _items(row, ratings)
        if len(items) != 1 or len(ratings) != 1:
            columns.ask(row, path, "item", "rating")
        return columns.under(row, rows[at + 1 :], path), items[0], ratings[0]
    first, width = rows[0], len(filled(rows[0]))
    if isinstance(item, int) and isinstance(rating, int):
        if columns.chosen(first, item) and columns.chosen(first, rating):
            return columns.under((0, *[""] * len(first[1:])), rows, path), item + 1, rating + 1
    elif not item and not rating:
        if _MOVIELENS.fullmatch(" ".join(filled(first))):
            return columns.under((0, "user", "item", "rating", "time"), rows, path), 2, 3
        if width == 2 and not headed(first, "source|from"):
            has_header = len(rows) > 1 and not numbers(first[1:])
            return columns.under((first[0], "item", "rating"), rows[has_header:], path), 1, 2
    columns.ask(first, path, "item", "rating")


def _items(header: Row, ratings: list[int]) -> list[int]:
    """The columns that could hold the item. A review's text does only if nothing else can."""
    others = [at for at in range(1, len(header)) if at not in ratings + headed(header, ASIDE)]
    for unlikely in (_RATER, "review(text)?|comments?|text"):
        others = [at for at in others if at not in headed(header, unlikely)] or others
    if things := headed(header, _THING):
        return headed(header, "item") or things + headed(header, "title|name")
    return others
