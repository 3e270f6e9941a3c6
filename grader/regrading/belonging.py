"""Which of a folder's earlier runs, if any, a run carries on from."""

from pathlib import Path

from grader.regrading.inputs import Inputs
from grader.regrading.merging import directory_of, owner_of
from grader.regrading.record import Record
from grader.submissions import open_download


def carried_on(records: list[Record], assignment: str, inputs: Inputs, out: Path) -> Record | None:
    """None for another assignment, or another class. The latest record comes first."""
    records = [record for record in records if record.assignment in ("", assignment)]
    # mrlib 0.1.0 kept too little to tell.
    if not (inputs.submissions and any(record.work for record in records)):
        return next(iter(records), None)
    names = _names(records, inputs.submissions, inputs, out)
    for record in records:
        handed_in = {work.student for work in record.work}
        if names & handed_in or any(map(directory_of(record).find, names)):
            return record
    # They are all new. Latecomers are few, or come without the inputs that a class would need.
    latest = records[0]
    given = {"settings": inputs.settings, "gradebook": inputs.gradebook}
    leans_on_it = any(kept.kind in given and not given[kept.kind] for kept in latest.inputs)
    return latest if leans_on_it or len(names) == 1 or 2 * len(names) < len(latest.work) else None


def _names(records: list[Record], path: Path, inputs: Inputs, out: Path) -> set[str]:
    owners = (owner_of(path, record) for record in records)
    if student := inputs.student or next(filter(None, owners), ""):
        return {student}
    ids = {alias for r in records for result in r.results.values() for alias in result.aliases}
    with open_download(path, [out, *inputs.paths], ids) as download:
        return {submission.student for submission in download.submissions}
