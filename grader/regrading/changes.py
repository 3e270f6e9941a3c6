"""What a run changes: whose work, whose total, and which of the LMS's grades."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from grader.gradebook.points import shown
from grader.gradebook.upload import Difference, Upload
from grader.regrading.record import Result


class Change(NamedTuple):
    student: str
    name: str
    work: str  # "new", "changed", "gone", or ""
    before: str  # the total, or the status if there was none; "" unless it differs from `after`
    after: str
    replaces: Difference | None  # a grade that the LMS has
    changed_in_lms: Difference | None  # and one that stands


def changes(
    last: Mapping[str, Result],
    now: Mapping[str, Result],
    reworked: Collection[str],
    upload: Upload | None,
) -> list[Change]:
    """On a first run, only the LMS's grades can change."""
    found = []
    for student in [*now, *sorted(last.keys() - now.keys())]:
        old, new = last.get(student), now.get(student)
        had_work, has_work = bool(old and old.submissions), bool(new and new.submissions)
        work = "changed" if student in reworked else ""
        if last and had_work != has_work:
            work = "new" if has_work else "gone"
        before = _outcome(old) if _outcome(old) != _outcome(new) else ""
        replaces = upload.replaced.get(student) if upload else None
        stands = upload.changed_in_lms.get(student) if upload else None
        if work or (before and (had_work or new)) or replaces or stands:
            name = (new or last[student]).name
            found.append(Change(student, name, work, before, _outcome(new), replaces, stands))
    return found


def _outcome(result: Result | None) -> str:
    if result is None:
        return ""
    return result.status if result.total is None else shown(result.total)
