"""The file that the marking page saves, and how several merge. page/marks.js merges alike."""

import codecs
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from grader.errors import GraderError
from mrlib.datasets.text import read_text

Share = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]  # of a part's points
Key = tuple[str, str]  # a part, and an id within it


class Edit(msgspec.Struct, kw_only=True):
    """One version of an item or a mark."""

    part: str
    id: str
    by: str = ""
    # The edits that it builds on, counted for each visit to the page. No clock is trusted.
    seen: dict[str, int] = {}

    @property
    def key(self) -> Key:
        return self.part, self.id

    def builds_on(self, other: Edit) -> bool:
        return all(self.seen.get(visit, 0) >= count for visit, count in other.seen.items())


class Item(Edit):
    text: str = ""  # none once it has been removed
    share: Share = 0
    order: float = 0

    @property
    def value(self) -> object:
        return self.text, self.share


class Mark(Edit):
    """Its id is the digest of an answer, so it holds for all who gave that answer."""

    students: list[str] = []  # those who did, when it was marked
    works: list[str] = []  # and a digest of the files of each
    items: list[str] = []
    adjustment: Share = 0
    comment: str = ""

    @property
    def value(self) -> object:
        return sorted(self.items), self.adjustment, self.comment


class Saved(msgspec.Struct):
    format: Literal["mrgrade marks 1"]
    assignment: str
    items: list[Item]
    marks: list[Mark]


def is_marking_file(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return start.lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n").startswith(b"{")


def read_saved(path: Path, assignment: str) -> Saved:
    try:
        saved = msgspec.json.decode(read_text(path), type=Saved)
    except (msgspec.DecodeError, RecursionError) as error:
        raise GraderError(f"{path} is not as marking.html saves its marks: {error}.") from error
    if saved.assignment != assignment:
        raise GraderError(f"{path} holds marks for {saved.assignment}, not {assignment}.")
    return saved


def merged[AnEdit: (Item, Mark)](edits: Iterable[AnEdit]) -> dict[Key, list[AnEdit]]:
    """The last version of each; or several, where markers disagree and neither saw the other's."""
    versions = defaultdict(list)
    for edit in edits:
        versions[edit.key].append(edit)
    return {key: _last(versions[key]) for key in sorted(versions)}


def _last[AnEdit: (Item, Mark)](versions: list[AnEdit]) -> list[AnEdit]:
    by_value = defaultdict(list)
    for edit in sorted(versions, key=msgspec.json.encode):
        if not any(other.builds_on(edit) and other.seen != edit.seen for other in versions):
            by_value[repr(edit.value)].append(edit)
    return [
        msgspec.structs.replace(same[0], seen=dict(sorted(p for e in same for p in e.seen.items())))
        for same in by_value.values()
    ]
