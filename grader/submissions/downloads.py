"""Whose each file is, in a plain folder or in the download of an LMS."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import takewhile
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
# Where a group's name ends in a number, the ids come later than CANVAS first finds them.
CANVAS_LATER = re.compile(
    r"(?P<flag>LATE_|late_)?(?P<id>[1-9]\d*)_(?P<attachment>[1-9]\d*)_(?P<file>.+)"
)
MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_)[a-z]+_?/?(?P<file>.*)"
)
BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- "
    r"(?P<date>(?:(?! - )[^/]){0,30}\d{4}(?:-\d\d-\d\d)?),? "
    r"(?P<hour>\d\d?)[:_.h]?(?P<minute>\d\d)(?P<half>\s?[AaPp]\.?[Mm]\.?)?)(?:/| - )(?P<file>.*)"
)
BLACKBOARD = re.compile(
    r"(?P<prefix>(?P<owner>[^/]+?)_attempt_(?P<stamp>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.+))"
)
WORK = re.compile(r"\.(ipynb|py|zip|tar|tgz|gz)$", re.IGNORECASE)
ENDING = re.compile(r"(?<=.)(\.(ipynb|py|tar))?\.[A-Za-z0-9]{1,5}$", re.IGNORECASE)
# Canvas returns feedback under the name of one of the student's files. Best first:
RETURNABLE = (".html", ".ipynb", ".zip", ".py", ".txt", ".md", ".tar.gz", ".tgz", ".tar")
MOST_GROUPS = 100  # a number below this, in a file's name, is sooner a group's than a user's

Matches = list[tuple[re.Match[str], File]]


class Submission(NamedTuple):
    student: str
    files: list[File]
    name: str = ""  # as the LMS spells it
    lms_id: str = ""  # what the LMS knows the student, or the group, by
    time: str = ""  # as the LMS wrote it
    flagged_late: bool | None = None  # only Canvas says
    feedback_name: str = ""  # what the LMS wants a file that comes back to be called
    earlier_attempts: int = 0
    renumbered: bool = False  # Canvas adds -1, -2... to a name that the student has used before
    digest: str = ""  # of its files' contents, once the results folder has a copy

    @property
    def which_attempt(self) -> str:
        return f"This is the latest of {self.earlier_attempts + 1} attempts."


class Download(NamedTuple):
    lms: str  # "Canvas", "Moodle", "Blackboard", "Brightspace", or "" for a plain folder
    submissions: list[Submission]

    @property
    def may_be_a_class(self) -> bool:
        """Whether it is one folder of notebooks, which could as well be one for each student."""
        names = [file.name for each in self.submissions for file in each.files]
        is_lone = len(self.submissions) == 1 and not self.lms
        return is_lone and sum(name.endswith(".ipynb") for name in names) > 1


@contextmanager
def open_download(
    path: Path, leave_out: Collection[Path] = (), user_ids: Collection[str] = (), student: str = ""
) -> Iterator[Download]:
    """A folder or zip of submissions, or a single one. Files are read later, as they are needed.

    `user_ids` are the gradebook's. With `student`, all that `path` holds is that student's.
    """
    with ExitStack() as stack:
        try:
            if path.is_dir():
                files = list(in_folder(path.resolve(), [other.resolve() for other in leave_out]))
            elif student or path.suffix.lower() in (".ipynb", ".py"):
                files = [File(path.name, path.stat().st_size, lambda: path.open("rb"))]
            else:
                files = list(in_zip(stack.enter_context(zipfile.ZipFile(path))))
        except OSError as error:
            raise GraderError(f"{path}: {error.strerror}.") from error
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise GraderError(f"{path} is no folder or zip file, or was cut short.") from error
        files = [file for file in files if file.name and not CLUTTER.search(file.name)]
        files.sort(key=lambda file: file.name)
        if not files:
            raise GraderError(f"{path} holds no submissions.")
        if student:
            yield Download("", [Submission(student, files)])
        else:
            yield _recognise(files, not path.is_dir(), user_ids)


def _recognise(files: list[File], is_zip: bool, user_ids: Collection[str]) -> Download:
    tops = {file.name.partition("/")[0] for file in files}
    layouts: list[tuple[str, re.Pattern[str], Callable[[Matches], Iterator[Submission]]]] = [
        ("Moodle", MOODLE, _moodle),
        ("Blackboard", BLACKBOARD, _blackboard),
        ("Brightspace", BRIGHTSPACE, _brightspace),
        ("Canvas", CANVAS, lambda matches: _canvas(matches, user_ids)),
    ]
    for lms, pattern, read in layouts:
        found = [(pattern.fullmatch(file.name), file) for file in files]
        matches = [(match, file) for match, file in found if match]
        if matches and (lms != "Canvas" or _is_canvas(matches, len(tops), user_ids)):
            strays = [file for match, file in found if not match]
            if lms == "Brightspace":
                strays = [file for file in strays if file.name != "index.html"]
            return Download(lms, [*read(matches), *_plain(strays)])
    if len(tops) == 1 and all("/" in file.name for file in files):
        inner = [file._replace(name=file.name.partition("/")[2]) for file in files]
        unwrapped = _recognise([file for file in inner if file.name], is_zip, user_ids)
        entries = {file.name.partition("/")[0] for file in inner if file.name}
        is_class = is_zip or len(entries) == 1 or _is_class(inner)
        if unwrapped.lms or (is_class and len(unwrapped.submissions) > 1):
            return unwrapped
    return Download("", list(_plain(files)))


def _is_class(files: list[File]) -> bool:
    """Whether a lone folder holds a folder or archive for each student, and not one project."""
    answers = set()
    for file in files:
        top, _, inner = file.name.lower().partition("/")
        if WORK.search(inner) or (WORK.search(top) and not top.endswith((".ipynb", ".py"))):
            # Scripts show it only by having the same name in several folders.
            answers.add((top, inner if inner.endswith(".py") else ""))
    return len(answers) > len({kind for _, kind in answers})


def _is_canvas(matches: Matches, entries: int, user_ids: Collection[str]) -> bool:
    """Names such as hw_4_2026_ann.ipynb fit by chance, but Canvas gives each file its own id."""
    ids = {_canvas_file(match, file, user_ids).attachment or file.name for match, file in matches}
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


class _CanvasFile(NamedTuple):
    name: str  # the student's or the group's
    id: str
    is_late: bool
    attachment: int  # 0 for a text entry or a link
    file: File
    is_anonymous: bool = False


def _canvas_file(match: re.Match[str], file: File, user_ids: Collection[str]) -> _CanvasFile:
    attachment, own = int(match["attachment"] or 0), file._replace(name=match["file"])
    if match["anonymous"]:
        return _CanvasFile(
            "anon", match["anonymous"], bool(match["early_flag"]), attachment, own, True
        )
    readings = [_CanvasFile(match["name"], match["id"], bool(match["flag"]), attachment, own)]
    for cut in re.finditer("_", file.name):
        later = CANVAS_LATER.fullmatch(file.name, cut.end())
        name = file.name[: cut.start()]
        if later and not match["flag"] and cut.start() >= match.end("id") and name.isidentifier():
            own = file._replace(name=later["file"])
            is_late = bool(later["flag"])
            readings.append(_CanvasFile(name, later["id"], is_late, int(later["attachment"]), own))
    first, *others = [reading for reading in readings if reading.id in user_ids] or readings
    if others and int(first.id) < MOST_GROUPS and others[0].attachment > first.attachment:
        return others[0]
    return first


def _canvas(matches: Matches, user_ids: Collection[str]) -> Iterator[Submission]:
    """All of a student's files were handed in together: a download holds just one attempt."""
    by_student = defaultdict(list)
    for match, file in matches:
        found = _canvas_file(match, file, user_ids)
        by_student[found.name, found.id].append(found)
    for (name, id), own in by_student.items():
        own.sort(key=lambda found: found.attachment)
        yield Submission(
            f"{name or 'anon'}_{id}",
            [found.file for found in own],
            "" if own[0].is_anonymous else name,
            "" if own[0].is_anonymous else id,  # an anonymous id is never the user's own
            flagged_late=own[-1].is_late,
            feedback_name=_canvas_feedback_name(own),
            renumbered=True,
        )


def _canvas_feedback_name(own: list[_CanvasFile]) -> str:
    for ending in RETURNABLE:
        for found in reversed(own):
            if found.attachment and found.file.name.lower().endswith(ending):
                # Canvas takes the first two numbers between underscores for the ids.
                name = re.sub(r"(^|_)(?=\d+(_|$))", lambda at: "" if at[1] else "group", found.name)
                owner = f"{name}_LATE" if found.is_late else name
                if found.is_anonymous and found.is_late:
                    owner = "LATE_anon"
                return f"{owner}_{found.id}_{found.attachment}_feedback{ending}"
    return ""


def _moodle(matches: Matches) -> Iterator[Submission]:
    """A folder is a student's or a group's. Those who are in no group have one with no number."""
    for own in _grouped(matches, lambda match: match["id"] or match["name"]):
        prefix, name, lms_id = own[0][0].group("prefix", "name", "id")
        files = _as_named_by_student(own)
        if lms_id:
            feedback_name = f"{prefix}file_feedback.html"
            yield Submission(f"{name}_{lms_id}", files, name, lms_id, feedback_name=feedback_name)
        else:
            yield Submission(name, files, name)


def _brightspace(matches: Matches) -> Iterator[Submission]:
    for own in _grouped(matches, lambda match: match["id"]):
        attempts = _grouped(own, lambda match: match["prefix"])
        if len(attempts) > 1:
            attempts.sort(key=lambda attempt: _brightspace_moment(attempt[0][0]))
        last = attempts[-1][0][0]
        separator = last.string[last.end("prefix") : last.start("file")]
        yield Submission(
            f"{last['name']}_{last['id']}",
            _as_named_by_student(attempts[-1]),
            last["name"],
            last["id"],
            _brightspace_time(last),
            feedback_name=f"{last['prefix']}{separator}feedback.html",
            earlier_attempts=len(attempts) - 1,
        )


def _brightspace_time(match: re.Match[str]) -> str:
    """A file's name can't hold the colon."""
    return f"{match['date']} {match['hour']}:{match['minute']}{match['half'] or ''}"


def _brightspace_moment(match: re.Match[str]) -> datetime:
    import dateparser

    if moment := dateparser.parse(_brightspace_time(match), settings={"STRICT_PARSING": True}):
        return moment
    raise GraderError(
        f"{match['prefix']}: this date can't be read. Delete all but the last attempt."
    )


def _blackboard(matches: Matches) -> Iterator[Submission]:
    # Each name is {title}_{username}, and both may hold underscores.
    columns = zip(*(match["owner"].split("_")[:-1] for match, _ in matches), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, columns)
    title, latest = "".join(f"{words[0]}_" for words in shared), []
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
