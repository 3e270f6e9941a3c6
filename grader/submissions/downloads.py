"""Whose each file is, in a plain folder or in a download from Canvas, Moodle or Blackboard."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.submissions.files import CLUTTER, File, Ungradable, in_folder, in_zip
from mrlib.datasets.text import DataError, decode

CANVAS = re.compile(
    r"(?P<prefix>(?:(?P<early_flag>LATE_)?anon_(?P<anonymous>[^\W_]+)"
    r"|(?P<name>[^/]*?)(?P<flag>_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$)))(?P<file>.+)"
)
MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_)[a-z]+_?/?(?P<file>.*)"
)
BLACKBOARD = re.compile(
    r"(?P<prefix>(?P<owner>[^/]+?)_attempt_(?P<stamp>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.+))"
)
ENDING = re.compile(r"(?<=.)(\.(ipynb|py|tar))?\.[A-Za-z0-9]{1,5}$", re.IGNORECASE)

Matches = list[tuple[re.Match[str], File]]


class Submission(NamedTuple):
    student: str
    files: list[File]
    name: str = ""  # as the LMS spells it
    lms_id: str = ""  # what the LMS's gradebook knows the student by
    time: str = ""  # as the LMS wrote it
    flagged_late: bool | None = None  # only Canvas says
    feedback_name: str = ""  # what the LMS wants a file that comes back to be called
    earlier_attempts: int = 0
    renumbered: bool = False  # Canvas adds -1, -2... to a name that the student has used before


class Download(NamedTuple):
    lms: str  # "Canvas", "Moodle", "Blackboard", or "" for a plain folder
    submissions: list[Submission]


@contextmanager
def open_download(path: Path, leave_out: Collection[Path] = ()) -> Iterator[Download]:
    """A folder or zip of submissions, or a single one. Files are read later, as they are needed."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                files = list(in_folder(path.resolve(), [other.resolve() for other in leave_out]))
            elif path.suffix.lower() in (".ipynb", ".py"):
                files = [File(path.name, path.stat().st_size, lambda: path.open("rb"))]
            else:
                files = list(in_zip(stack.enter_context(zipfile.ZipFile(path))))
        except OSError as error:
            raise GraderError(f"{path}: {error.strerror}.") from error
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise GraderError(f"{path} is no folder or zip file, or was cut short.") from error
        files = [file for file in files if file.name and not CLUTTER.search(file.name)]
        download = _recognise(sorted(files, key=lambda file: file.name), not path.is_dir())
        if not download.submissions:
            raise GraderError(f"{path} holds no submissions.")
        yield download


def _recognise(files: list[File], is_zip: bool) -> Download:
    tops = {file.name.partition("/")[0] for file in files}
    for lms, pattern, read in LAYOUTS:
        found = [(pattern.fullmatch(file.name), file) for file in files]
        matches = [(match, file) for match, file in found if match]
        if matches and (lms != "Canvas" or _is_canvas(matches, len(tops))):
            strays = [file for match, file in found if not match]
            return Download(lms, [*read(matches), *_plain(strays)])
    if len(tops) == 1 and all("/" in file.name for file in files):
        inner = [file._replace(name=file.name.partition("/")[2]) for file in files]
        unwrapped = _recognise([file for file in inner if file.name], is_zip)
        if unwrapped.lms or (is_zip and len(unwrapped.submissions) > 1):
            return unwrapped
    return Download("", list(_plain(files)))


def _is_canvas(matches: Matches, entries: int) -> bool:
    """Names such as hw_4_2026_ann.ipynb fit by chance, but Canvas gives each file its own id."""
    ids = {match["attachment"] or file.name for match, file in matches}
    return len(ids) * 2 >= entries and len(ids) * 2 > len(matches)


def _plain(files: list[File]) -> Iterator[Submission]:
    by_student = defaultdict(list)
    for file in files:
        inside = re.sub(r"^(\.\./|/|[A-Za-z]:/)+", "", file.name)
        top, slash, rest = inside.partition("/")
        name = rest if slash and inside == file.name else file.name
        by_student[top if slash else ENDING.sub("", top)].append(file._replace(name=name))
    return (Submission(student or "unnamed", files) for student, files in by_student.items())


def _grouped(matches: Matches, key: Callable[[re.Match[str]], object]) -> list[Matches]:
    groups = defaultdict(list)
    for match, file in matches:
        groups[key(match)].append((match, file))
    return list(groups.values())


def _as_named_by_student(matches: Matches) -> list[File]:
    return [file._replace(name=match["file"]) for match, file in matches if match["file"]]


def _canvas(matches: Matches) -> Iterator[Submission]:
    for own in _grouped(matches, lambda match: match.group("name", "id", "anonymous")):
        own.sort(key=lambda pair: int(pair[0]["attachment"] or 0))
        # A file that is handed in again comes back with -1, -2... on its name.
        versions = _grouped(own, lambda match: re.sub(r"-\d{1,2}(?=\.\w+$)", "", match["file"]))
        last = own[-1][0]
        lms_id = last["id"] or last["anonymous"]
        yield Submission(
            f"{last['name'] or 'anon'}_{lms_id}",
            _as_named_by_student([same[-1] for same in versions]),
            last["name"] or "",
            lms_id,
            flagged_late=bool(last["flag"] or last["early_flag"]),
            feedback_name=f"{last['prefix']}feedback.html",
            earlier_attempts=max(map(len, versions)) - 1,
            renumbered=True,
        )


def _moodle(matches: Matches) -> Iterator[Submission]:
    for own in _grouped(matches, lambda match: match["id"]):
        prefix, name, lms_id = own[0][0].group("prefix", "name", "id")
        feedback_name = f"{prefix}file_feedback.html"
        files = _as_named_by_student(own)
        yield Submission(f"{name}_{lms_id}", files, name, lms_id, feedback_name=feedback_name)


def _blackboard(matches: Matches) -> Iterator[Submission]:
    # Each name is {title}_{username}, and both may hold underscores.
    shared = os.path.commonprefix([match["owner"] for match, _ in matches])  # noqa: RUF071
    title, latest = shared[: shared.rfind("_") + 1], []
    for own in _grouped(matches, lambda match: match["owner"]):
        attempts = _grouped(own, lambda match: match["stamp"])
        attempt = max(attempts, key=lambda attempt: attempt[0][0]["stamp"])
        receipt, owner = _receipt(attempt), attempt[0][0]["owner"]
        who = re.search(r"^[^:\n]+: *(.*) \((.+)\) *$", receipt, re.MULTILINE)
        if who and owner.lower().endswith(f"_{who[2].lower()}"):
            title = owner[: -len(who[2])]
        when = re.search(r"^Date Submitted: *(.+)", receipt, re.MULTILINE)
        latest.append((attempt, who, when, len(attempts) - 1))
    for attempt, who, when, earlier in latest:
        prefix, owner, stamp = attempt[0][0].group("prefix", "owner", "stamp")
        name, username = who.groups() if who else ("", owner.removeprefix(title))
        time = when[1] if when else f"{stamp[:10]} {stamp[11:].replace('-', ':')}"
        files, feedback_name = _as_named_by_student(attempt), f"{prefix}_feedback.html"
        yield Submission(username, files, name, username, time, None, feedback_name, earlier)


def _receipt(attempt: Matches) -> str:
    """Its first lines, above anything that the student typed."""
    for match, file in attempt:
        if not match["file"]:
            with suppress(Ungradable, DataError):
                head = file._replace(size=min(file.size, 10**6)).read()
                return decode(head, file.name).strip().partition("\n\n")[0]
    return ""


LAYOUTS = [
    ("Moodle", MOODLE, _moodle),
    ("Blackboard", BLACKBOARD, _blackboard),
    ("Canvas", CANVAS, _canvas),
]
