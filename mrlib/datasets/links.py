"""The reader for files of links."""

import re
from itertools import chain
from typing import TYPE_CHECKING

from mrlib.datasets import columns
from mrlib.datasets.adjacency import announced_lists, unannounced_lists
from mrlib.datasets.columns import ASIDE, RATING, TOP, WHOLE, Choice, headed, numbers
from mrlib.datasets.rows import COMMENT, WORKBOOK, Row, filled, read_rows, refuse, split_rows
from mrlib.datasets.text import DataError, FilePath, decode, read_bytes

if TYPE_CHECKING:
    from numpy import ndarray
    from pandas import DataFrame

_FILLER = "(id|node|page|links?|linked|article|paper|user|url|title|name)*"
_SOURCE = f"{_FILLER}(source|src|from|citing|follower|sender|origin|quelle|von|origen){_FILLER}"
_TARGET = (
    f"{_FILLER}(target|tgt|dst|dest|destination|to|cited|cites|followee|followed|follows|following"
    f"|receiver|recipient|ziel|nach|destino|cible){_FILLER}"
)
# These could be titles too, so they count only in a table's first row.
_PAGE = "(page|node|vertex|article|paper|user|person|character|parent|url|site)(id|name|title)?"
_LINKED = "((out)?links?|neighbou?rs?|friends?|child)(id)?"
_PAIR = "a source and a target"
_UNDIRECTED = re.compile(r"(?i)\s*([#%].*\n)*?[#%]+ *(sym|undirected)\b")  # KONECT's and SNAP's
_KONECT = re.compile(r"\s*% *(a?sym|bip)\b")


def read_links(
    path: FilePath, source: Choice = None, target: Choice = None, adjacency: bool = False
) -> "DataFrame":
    """A file of links, as `source` and `target`: all numbers, or all titles.

    It may be a table, adjacency lists or Matrix Market. Where the file doesn't make the two
    columns plain, give each a name or a position from 0: `source="Fan", target=2`. Where its
    lines could be either columns or lists of targets, `adjacency=True` says that they are lists.
    """
    return links_in(read_bytes(path), path, source, target, adjacency)


def links_in(
    data: bytes, path: FilePath, source: Choice = None, target: Choice = None, lists: bool = False
) -> "DataFrame":
    text = "" if data.startswith(WORKBOOK) else decode(data, path)
    if re.match(r"(?i)\s*%+MatrixMarket", text):
        return _matrix_market(text, path)
    is_undirected = bool(_UNDIRECTED.match(text[:10_000]))
    if source is None and target is None and (found := announced_lists(text, lists)):
        return _frame(_flattened(found, path), [1, 2], path, is_undirected)
    rows = split_rows(text, path, COMMENT) if text else read_rows(data, path, COMMENT)
    header, rows = _header(rows, source, target)
    if header:
        pair = _pair(header, source, target, path)
        if not lists:
            rows = columns.under(header, rows, path)
        if kinds := headed(header, "type"):  # Gephi's
            both = ["".join(row[kinds[0] :][:1]).strip().lower() == "undirected" for row in rows]
            return _frame(rows, pair, path, is_undirected or both)
        if pair != [1, 2] or len(filled(header)) > 2:
            return _frame(rows, pair, path, is_undirected)
    elif source is not None or target is not None:
        return _frame(rows, _pair(rows[0], source, target, path), path, is_undirected)
    if not _KONECT.match(text):
        if found := unannounced_lists(rows, lists):
            rows = _flattened(found, path)
        else:
            _insist_on_pairs(rows, path)
    return _frame(rows, [1, 2], path, is_undirected)


def _header(rows: list[Row], source: Choice, target: Choice) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows of data."""
    names = [choice for choice in (source, target) if isinstance(choice, str)]
    for at, row in enumerate(rows[:TOP]):
        if names:
            is_header = all(columns.chosen(row, name) for name in names)
        else:
            is_header = bool(headed(row, _SOURCE) and headed(row, _TARGET))
        if is_header:
            return row, rows[at + 1 :]
    plain = [row for row in rows if not columns.is_marked(row)] or rows
    start = next((at for at, row in enumerate(plain[:TOP]) if numbers(row[1:3])), len(plain))
    sample = plain[start :: len(plain) // 200 + 1]
    if sample and all(numbers(row[1:3]) == len(row[1:3]) for row in sample):
        # The pages are numbered, so the words above them are a title or a header.
        above = plain[start - 1] if start else (0,)
        is_header = len(filled(above)) > 1 and len(above) == len(plain[start])
        return above if is_header else None, plain[start:]
    width = len(plain[len(plain) // 2])
    rows = [row for row in rows if len(row) == width or not columns.is_marked(row)]
    first, *rest = columns.without_title(rows)
    has_index = len(first) > 3 and not first[1].strip() and numbers(rows[-1][1:2])
    is_named = headed(first, _PAGE) and headed(first, f"{_LINKED}|{_TARGET}")
    is_above_numbers = not numbers(first[1:]) and all(numbers(row[2:]) for row in rest[:TOP])
    if rest and (has_index or is_named or is_above_numbers or _numbers_its_ends(first, rest)):
        return first, rest
    return None, [first, *rest]


def _numbers_its_ends(first: Row, rest: list[Row]) -> bool:
    """As `node1,node2` does, unless other pages are named that way too."""
    ends = headed(first, f"{_PAGE}[1a]") and headed(first, f"{_PAGE}[2b]")
    return bool(ends) and not any(headed(row, rf"{_PAGE}(\d+|[a-z])") for row in rest)


def _pair(header: Row, source: Choice, target: Choice, path: FilePath) -> list[int]:
    """The columns of the source and of the target."""
    sources = headed(header, _SOURCE) if source is None else columns.chosen(header, source)
    targets = headed(header, _TARGET) if target is None else columns.chosen(header, target)
    others = [at for at in range(1, len(header)) if at not in headed(header, ASIDE)]
    if source is None and not sources:
        sources = [at for at in others if at not in targets]
    if target is None and not targets:
        targets = [at for at in others if at not in sources] or others
    if source is None and target is None and sources == targets and len(others) == 2:
        if headed(header, RATING):
            refuse(header, path, _PAIR)
        return others
    if len(sources) != 1 or len(targets) != 1 or sources == targets:
        columns.ask(header, path, "source", "target")
    return sources + targets


def _insist_on_pairs(rows: list[Row], path: FilePath) -> None:
    """Under no header, columns after the second are passed over only if they can't be pages."""
    is_ragged = len(set(map(len, rows))) > 1
    width = max(2, len(filled(rows[0])))
    for row in rows if is_ragged else rows[:200]:
        if len(filled(row)) != width:
            refuse(row, path, f"{_PAIR} (for lists of targets, give adjacency=True)")
    pages = [cell for row in rows[:200] for cell in filled(row)[:2]]
    rest = [cell for row in rows[:200] for cell in filled(row)[2:] if cell != "{}"]  # networkx's
    could_be_pages = all(map(WHOLE.fullmatch, rest)) and numbers(pages) >= len(pages) / 2
    if rest and (numbers(rest) < len(rest) or could_be_pages):
        columns.ask(rows[0], path, "source", "target", ", or adjacency=True for lists of targets")


def _flattened(lists: list[Row], path: FilePath) -> list[Row]:
    if all(row[-1] == "-1" for row in lists):  # a mark for the end of a list, and no page
        lists = [row[:-1] for row in lists if len(row) > 2]
    if links := [(number, page, target) for number, page, *targets in lists for target in targets]:
        return links
    raise DataError(f"{path}, line 1: expected {_PAIR}, but no page has a target.")


def _matrix_market(text: str, path: FilePath) -> "DataFrame":
    """An entry is a link from its row to its column, numbered from 1 as in the file."""
    banner = text.lstrip().partition("\n")[0].lower()
    size, *entries = split_rows(text, path, re.compile(r"\s*%"))
    if "coordinate" not in banner:
        refuse((1, banner), path, "a matrix in coordinate format")
    if not entries or filled(size)[2:] != [str(len(entries))]:
        refuse(size, path, f"the size of a matrix with the {len(entries):,} entries that follow")
    return _frame(entries, [1, 2], path, bool(re.search("symmetric|hermitian", banner)))


def _frame(
    rows: list[Row], pair: list[int], path: FilePath, both_ways: bool | list[bool]
) -> "DataFrame":
    import pandas as pd

    source, target = columns.labels(rows, pair, path, _PAIR).reshape(2, -1)
    if source.dtype == object:
        _refuse_strays(rows, source, target, path)
    links = pd.DataFrame({"source": source, "target": target})
    if not both_ways:
        return links
    back = pd.DataFrame({"source": target, "target": source})
    is_listed = pd.MultiIndex.from_frame(back).isin(pd.MultiIndex.from_frame(links))
    return pd.concat([links, back[~is_listed & both_ways]], ignore_index=True)


def _refuse_strays(rows: list[Row], source: "ndarray", target: "ndarray", path: FilePath) -> None:
    """Rows that have the shape of a link, and are plainly something else."""
    for at in (target == "{}").nonzero()[0]:
        refuse(rows[at], path, f"{_PAIR} (save networkx's graph with write_edgelist)")
    has_units = not numbers([source[0], target[0]])
    has_total = bool(re.fullmatch(r"(?i)(grand )?(total|sum):?", source[-1]))
    between = slice(int(has_units), -1 if has_total else None)
    others = chain(source[between], target[between])
    if len(rows) > 2 and (has_units or has_total) and all(map(WHOLE.fullmatch, others)):
        stray = rows[0 if has_units else -1]
        refuse(stray, path, "numbered pages, as in the other rows (delete any units or total)")
