"""A download joins the work that the folder already has."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.students import Directory
from grader.regrading.copies import Copies
from grader.regrading.record import KeptWork, Record
from grader.submissions.downloads import ENDING, Download

IDENTITY = ("student", "name", "lms_id", "feedback_name")


class Merged(NamedTuple):
    lms: str
    work: list[KeptWork]
    carried: int  # submissions that are not in this download
    notices: list[str]


def owner_of(path: Path, last: Record) -> str:
    """The student that an archive or a folder is named after, if the last run had them."""
    name = path.name if path.is_dir() else ENDING.sub("", path.name)
    is_loose = path.suffix.lower() in (".ipynb", ".py")
    was_class = sum(work.source == str(path.resolve()) for work in last.work) > 1
    is_known = directory_of(last).find(name) or any(work.student == name for work in last.work)
    return name if is_known and not (is_loose or was_class) else ""


def merge(download: Download, path: Path, is_named: bool, last: Record, copies: Copies) -> Merged:
    """`is_named` says that the instructor has said whose the work is."""
    if download.lms and last.work and download.lms != last.lms:
        raise GraderError(
            f"{path} is from {download.lms}, and this folder's work from "
            f"{last.lms or 'a plain folder'}. Change --out, or name one student by --student."
        )
    source, lms = str(path.resolve()), download.lms or last.lms
    new = [copies.keep_work(submission, source) for submission in download.submissions]
    old = {_key(work): work for work in last.work}
    before = [old.pop(_key(work), None) for work in new]
    if not download.lms and path.is_dir() and 2 * sum(map(bool, before)) >= len(last.work):
        # It is the class's own folder again, so what has been deleted from it is gone.
        old = {key: work for key, work in old.items() if work.source != source}
    if not download.lms and last.work:
        strangers = [at for at, work in enumerate(before) if not work]
        found = _resubmissions([new[at] for at in strangers], old, last)
        for at, earlier in zip(strangers, found, strict=True):
            before[at] = earlier
        if len(new) == 1 and not (is_named or before[0]):
            _check_known(new[0].student, last)
    require_copies(old.values(), copies)
    merged, outdated = list(old.values()), []
    for work, earlier in zip(new, before, strict=True):
        if (
            earlier
            and len(new) > 1
            and work.digest in earlier.replaced
            and earlier.source != source
        ):
            outdated.append(earlier.student)
            merged.append(earlier)
            continue
        if earlier:
            work.replaced = sorted({*earlier.replaced, earlier.digest} - {work.digest})
        merged.append(work)
    notices = [
        f"{path.name} has work that was replaced since, so the later work still counts for: "
        f"{', '.join(outdated)}. To go back, grade the earlier file alone, with --student."
    ]
    return Merged(lms, sorted(merged, key=_key), len(old), notices if outdated else [])


def require_copies(kept: Iterable[KeptWork], copies: Copies) -> None:
    for work in kept:
        if not copies.are_whole(work):
            raise GraderError(
                f"This folder has lost its copy of {work.student}'s work. Grade the whole class."
            )


def _key(work: KeptWork) -> str:
    """An LMS's id outlasts a change of name."""
    lms_id = work.details["lms_id"]
    return f"/{lms_id}" if lms_id else work.student


def directory_of(last: Record) -> Directory[str]:
    directory: Directory[str] = Directory()
    for student, result in last.results.items():
        directory.add(student, student, result.aliases)
    return directory


def _resubmissions(
    new: list[KeptWork], old: dict[str, KeptWork], last: Record
) -> list[KeptWork | None]:
    """Work under another of a student's names takes the place of theirs, which leaves `old`."""
    directory, keys = directory_of(last), {work.student: key for key, work in old.items()}
    claimed = []
    for work in new:
        students = directory.find(work.student)
        if len(students) > 1:
            either = " or ".join(students[:5])
            raise GraderError(f"{work.student} may be {either}. Give one of those as --student.")
        theirs = last.results[students[0]].submissions if students else [work.student]
        if students and not theirs:
            work.details["student"] = students[0]
        claimed.append([keys[name] for name in theirs if name in keys])
    claims = Counter(key for own in claimed for key in own)
    replaced = {key: old.pop(key) for key in claims}
    found: list[KeptWork | None] = []
    for work, own in zip(new, claimed, strict=True):
        earlier = replaced[own[0]] if own and claims[own[0]] == 1 else None
        if earlier and earlier.digest == work.digest:
            work.details = earlier.details
        elif earlier:
            work.details |= {field: earlier.details[field] for field in IDENTITY}
        found.append(earlier)
    return found


def _check_known(name: str, last: Record) -> None:
    has_class_list = last.lms or any(kept.kind == "gradebook" for kept in last.inputs)
    if (has_class_list or name == last.assignment) and not directory_of(last).find(name):
        raise GraderError(
            f"This folder has no student called {name!r}. Say whose the work is, with --student."
        )
