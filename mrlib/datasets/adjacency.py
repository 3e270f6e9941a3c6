"""Adjacency lists: a line for each page, with all the pages that it links to."""

import re
from itertools import chain

from mrlib.datasets.columns import NUMBER, RESPELT, WHOLE
from mrlib.datasets.rows import COMMENT, Row, filled

# As in `A: B C`, `A -> B, C` and `1:2,3`.
_ANNOUNCED = re.compile(r'\s*([^\t,;"]+?)\s*(->|:(?=\s|$)|(?<=\d):)')
_SPACED = re.compile(r"(\w+)( |$)(?=[\w,]*\s*$)")  # as in `A B,C`
_WRAPPED = re.compile(r"\[.*\]|\{.*\}")  # as Python prints a list, a set or a dict
_ITEM = re.compile(r"""(?:'([^']*)'|"([^"]*)"|([^\s,:]+))(?::[^,]*)?""")


def announced_lists(text: str, is_known: bool) -> list[Row]:
    """Each line's page and targets, if every line has a mark between them that no table has."""
    is_spaced = re.search(r"(?m)^\w+ \w+,[\w,]+ *$", text[:10_000])
    rows, marks, pattern = [], set(), _SPACED if is_spaced else _ANNOUNCED
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not COMMENT.match(line):
            if not (match := pattern.match(line[:500])):
                return []
            rows.append((number, match[1], line[match.end() :]))
            marks.add(match[2])
    lists = _split(rows)
    return lists if (is_known and not is_spaced) or marks == {"->"} or _is_a_graph(lists) else []


def unannounced_lists(rows: list[Row], is_known: bool) -> list[Row]:
    """Each row's page and targets, if that is known or if the rows can be nothing else."""
    if not is_known and _repeats_a_page(rows[:200]):
        return []
    cells = [(row[0], *filled(row)) for row in rows]
    if max(map(len, cells)) > 3:
        is_ragged = len(set(map(len, cells))) > 1  # or else they may as well be columns
        return cells if is_known or (is_ragged and _is_a_graph(cells)) else []
    lists = _split([(*row, "")[:3] for row in cells])  # all of a page's targets are in one cell
    pages = {row[1] for row in cells}
    packed = {row[2]: split[2:] for row, split in zip(cells, lists, strict=True) if len(split) > 3}
    could_be_whole = all(map(RESPELT.fullmatch, packed)) or not pages.isdisjoint(packed)
    has_pages = any(WHOLE.fullmatch(part) or part in pages for part in chain(*packed.values()))
    return lists if is_known or (has_pages and not could_be_whole and _is_a_graph(lists)) else []


def _repeats_a_page(rows: list[Row]) -> bool:
    return len({row[1] for row in rows}) < len(rows)


def _is_a_graph(lists: list[Row]) -> bool:
    """Unlike prose, or titles with a colon or a comma, a graph's lines speak of each other."""
    pages, targets = {row[1] for row in lists}, {page for row in lists for page in row[2:]}
    if _repeats_a_page(lists):
        return False
    if all(map(NUMBER.fullmatch, targets)):
        return all(map(WHOLE.fullmatch, targets | pages))
    return len(pages & targets) >= len(pages) / 2


def _split(rows: list[Row]) -> list[Row]:
    """From a page and the text of its targets to a page and its targets."""
    has_marks = any(re.search(r"[,;|\t]", rest.strip()) for _, _, rest in rows)
    mark = r"[,;|\t]" if has_marks or any(" " in page for _, page, _ in rows) else r"\s"
    lists = []
    for number, page, rest in rows:
        if _WRAPPED.fullmatch(rest.strip()):
            items = _ITEM.findall(rest.strip()[1:-1])
            lists.append((number, page, *map("".join, items)))
        else:
            lists.append((number, page, *filled((0, *re.split(mark, rest)))))
    return lists
