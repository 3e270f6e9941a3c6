"""The settings file: deadline, late table, extensions, pairs, points and limits."""

import dataclasses
import re
import tomllib
from collections.abc import Collection
from datetime import datetime, timedelta, tzinfo
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from packaging.requirements import InvalidRequirement, Requirement

from grader.errors import GraderError
from grader.gradebook.times import EXAMPLE, Clock
from grader.sandbox.limits import Limits
from mrlib.datasets.text import read_text
from mrlib.tutor.running import ALIKE

Points = Annotated[float, msgspec.Meta(ge=0, le=10_000)]
Amount = Annotated[float, msgspec.Meta(ge=-10_000, le=10_000)]
RESERVED = {"student", "status", "adjustments", "lateness", "total", "out_of", "note", "held"}


class Span(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    days: Amount = 0
    hours: Amount = 0

    def after(self, time: datetime) -> float:
        """As a timestamp. A day ends at the same time on the clock, even if the clocks change."""
        return (time + timedelta(self.days) if self.days else time).timestamp() + 3600 * self.hours

    @property
    def length(self) -> float:
        return 24 * self.days + self.hours


class Band(Span, frozen=True, kw_only=True):
    """Work that comes no later than this long after the deadline gains or loses `percent`."""

    percent: Annotated[float, msgspec.Meta(ge=-100, le=100)]


class _Marked(msgspec.Struct, forbid_unknown_fields=True):
    points: Points
    extra_credit: bool = False


class _AsWritten(msgspec.Struct, forbid_unknown_fields=True):
    deadline: Any = None
    time_zone: str = ""
    late: list[Band] = []
    extensions: dict[str, Any] = {}
    pairs: bool | list[Annotated[list[str | int], msgspec.Meta(min_length=2)]] = False
    points: dict[str, Points] = {}
    marked: dict[str, Points | _Marked] = {}
    students: dict[str, str | int] = {}
    files: dict[str, str] = {}
    limits: dict[str, Annotated[float, msgspec.Meta(gt=0, le=10**6)]] = {}
    libraries: list[str] = []


class Settings(NamedTuple):
    where: str = ""
    deadline: datetime | None = None
    zone: tzinfo | None = None
    late: list[Band] = []  # noqa: RUF012
    extensions: dict[str, datetime] = {}  # noqa: RUF012
    pairs_in_names: bool = False
    pairs: list[list[str]] = []  # noqa: RUF012
    points: dict[str, float] = {}  # noqa: RUF012
    marked: dict[str, float] = {}  # noqa: RUF012
    files: dict[str, str] = {}  # noqa: RUF012
    limits: Limits = Limits()
    optional: frozenset[str] = frozenset()  # the marked parts that are extra credit
    students: dict[str, str] = {}  # noqa: RUF012  # a download's name for them, and the gradebook's
    libraries: tuple[str, ...] = ()  # to install in a container, and on Gradescope


def read_settings(
    path: Path, exercises: Collection[str], questions: Collection[str] = ()
) -> Settings:
    written, where = _parse(path), str(path)
    zone = _zone(written.time_zone, where)
    deadline = None
    if written.deadline is not None:
        deadline = Clock(zone).read_one(str(written.deadline), f"{where}, deadline")
    elif written.late or written.extensions:
        raise GraderError(f'{where}: `late` and `extensions` need a deadline = "{EXAMPLE}".')
    _check_names(written.points, [*exercises, *questions], f"{where}, [points]")
    points = {part: worth for part, worth in written.points.items() if part in exercises}
    if twice := written.points.keys() & written.marked.keys() & set(questions):
        raise GraderError(f"{where}: {min(twice)} is under both [points] and [marked].")
    marked = {part: _Marked(worth) for part, worth in written.points.items() if part not in points}
    for part, given in written.marked.items():
        marked[part] = given if isinstance(given, _Marked) else _Marked(given)
    if taken := written.marked.keys() & {*RESERVED, *exercises}:
        raise GraderError(f"{where}, [marked]: the name {min(taken)} is taken.")
    for part in written.marked.keys() - set(questions):
        for meant in get_close_matches(part, set(questions) - marked.keys(), 1, ALIKE):
            raise GraderError(
                f"{where}, [marked]: did you mean the question {meant}? If {part} is a part of "
                "your own, give it a name that is less like that."
            )
    listed = [] if isinstance(written.pairs, bool) else written.pairs
    extensions = {
        student: _extension(value, deadline, zone, f"{where}, the extension for {student}")
        for student, value in written.extensions.items()
        if deadline
    }
    return Settings(
        where,
        deadline,
        zone,
        _late_table(written.late, where),
        extensions,
        written.pairs is True,
        [list(map(str, pair)) for pair in listed],
        points,
        {part: given.points for part, given in marked.items()},
        written.files,
        _limits(written.limits, f"{where}, [limits]"),
        frozenset(part for part, given in marked.items() if given.extra_credit),
        {name: str(row) for name, row in written.students.items()},
        _libraries(written.libraries, where),
    )


def _libraries(listed: list[str], where: str) -> tuple[str, ...]:
    try:
        return tuple(sorted({str(Requirement(text)) for text in listed}))
    except InvalidRequirement as error:
        raise GraderError(
            f'{where}: list `libraries` as pip names them, as in ["nltk", "scipy>=1.13"].'
        ) from error


def _parse(path: Path) -> _AsWritten:
    try:
        return msgspec.convert(tomllib.loads(read_text(path)), _AsWritten, strict=False)
    except tomllib.TOMLDecodeError as error:
        raise GraderError(
            f"{path}: {error}. Put times, and names with spaces or accents, in straight quotation "
            "marks, and write decimals with a point."
        ) from error
    except msgspec.ValidationError as error:
        known = ", ".join(_AsWritten.__struct_fields__)
        raise GraderError(
            f"{path}: {str(error).replace('$.', '')}. The settings are {known}; "
            "those with a single value go above the first [heading]."
        ) from error


def _zone(name: str, where: str) -> tzinfo | None:
    if not name:
        return None
    # EST and CET are left out: the first knows no summer time, whatever its users mean by it.
    zones = {zone.lower(): zone for zone in available_timezones() if re.search("/|^UTC$", zone)}
    if zone := zones.get(name.strip().lower().replace(" ", "_")):
        return ZoneInfo(zone)
    raise GraderError(f'{where}: {name!r} is not a time zone such as "Europe/Berlin" or "UTC".')


def _late_table(bands: list[Band], where: str) -> list[Band]:
    if bands and all(band.length for band in bands):
        bands = [*bands, Band(percent=0)]
    bands = sorted(bands, key=lambda band: band.length)
    for earlier, later in pairwise(bands):
        if earlier.length == later.length:
            raise GraderError(f"{where}: two rows of `late` end at the same time.")
        if earlier.percent < later.percent:
            raise GraderError(
                f"{where}: `late` gives later work more ({later.percent:+g}%) than earlier work "
                f"({earlier.percent:+g}%). A penalty is negative, and so are days early."
            )
    if any(0 < abs(band.percent) < 1 for band in bands):
        raise GraderError(f"{where}: `late` counts in percent, so a tenth off is -10.")
    return bands


def _extension(value: Any, deadline: datetime, zone: tzinfo | None, where: str) -> datetime:
    if isinstance(value, (dict, int, float)):
        try:
            time = datetime.fromtimestamp(
                msgspec.convert(value, Span).after(deadline), deadline.tzinfo
            )
        except msgspec.ValidationError as error:
            raise GraderError(
                f'{where}: give "{EXAMPLE}" or {{ days = 2 }}, and quote a name that has a dot.'
            ) from error
    else:
        time = Clock(zone).read_one(str(value), where)
    if time.timestamp() < deadline.timestamp():
        raise GraderError(f"{where}: {time:%Y-%m-%d %H:%M} is before the deadline.")
    return time


def _limits(given: dict[str, float], where: str) -> Limits:
    _check_names(given, [field.name for field in dataclasses.fields(Limits)], where)
    whole: dict[str, Any] = {name: int(n) if n.is_integer() else n for name, n in given.items()}
    return Limits(**whole)


def _check_names(given: Collection[str], known: Collection[str], where: str) -> None:
    if unknown := [name for name in given if name not in known]:
        raise GraderError(f"{where}: {unknown[0]} is not one of {', '.join(known)}.")
