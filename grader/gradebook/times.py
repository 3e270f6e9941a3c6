"""Times as people, spreadsheets and LMSs write them. One that could mean two things is refused."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from unicodedata import normalize

from grader.errors import GraderError

NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?")
ZONE_NAME = re.compile(r" (?![AP]M$)([A-Z]{2,5})$")
CLOCK = re.compile(r"\d[:h時时]\s?\d\d|\d ?[ap]\.?m\b|\dT\d{4}", re.IGNORECASE)
EXCEL_SERIAL = re.compile(r"[45]\d{4}[.,]\d+")  # a time whose cell has lost its format
# Short names that stand for more than one zone, with the hours that dateparser doesn't give them.
SHARED_NAMES = {"AST": 3, "AMT": -4, "BDT": 6, "BST": 6}
EXAMPLE = "2026-10-05 17:00"


class Clock:
    """Reads one file's times. Those that show whether day or month is first settle the rest."""

    def __init__(self, zone: tzinfo | None, all_times: Iterable[str] = ()) -> None:
        self.zone = zone
        dates = [date for text in all_times if (date := NUMERIC_DATE.search(text))]
        self.day_first = any(int(date[1]) > 12 for date in dates)
        self.month_first = any(int(date[3]) > 12 for date in dates)

    def read(self, text: str, where: str) -> list[datetime]:
        """The instant; or two, for an hour that the clocks repeat or skip."""
        plain = re.sub(r" o'clock| Uhr", "", " ".join(normalize("NFKC", text).split()))
        if EXCEL_SERIAL.fullmatch(plain):
            seconds = round(float(plain.replace(",", ".")) * 86400)
            plain = str(datetime(1899, 12, 30) + timedelta(seconds=seconds))
        named = ZONE_NAME.search(plain)
        time = self._parse(self._year_first(ZONE_NAME.sub("", plain), where))
        if not time or not CLOCK.search(plain):
            raise GraderError(f"{where}: {text!r} is not a date and time, such as {EXAMPLE}.")
        if time.tzinfo or (named and named[1] in ("UTC", "GMT")):
            return [time.replace(tzinfo=time.tzinfo or UTC)]
        if not self.zone:
            raise GraderError(
                f"{where}: which time zone is {text!r} in? Put a line such as "
                'time_zone = "America/New_York" in the settings.'
            )
        readings = [time.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1)]
        readings = [each for each in readings if not named or _is_called(each, named[1])]
        if not readings:
            raise GraderError(
                f"{where}: {text!r} is not in the settings' time zone, {self.zone}. Change that, "
                f"or give the time with its offset, as in {EXAMPLE}-04:00."
            )
        return readings[:1] if readings[0].utcoffset() == readings[-1].utcoffset() else readings

    def read_one(self, text: str, where: str) -> datetime:
        first, *others = self.read(text, where)
        if others:
            raise changing_clocks(text, where)
        return first.astimezone(self.zone or first.tzinfo)

    def _year_first(self, text: str, where: str) -> str:
        if not (date := NUMERIC_DATE.search(text)):
            return text
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        is_day_first = self.day_first or (date[2] == "." and not self.month_first)
        is_open = self.day_first == self.month_first and (date[2] != "." or self.day_first)
        if first != second and max(first, second) <= 12 and is_open:
            raise GraderError(
                f"{where}: in {text!r}, is the day or the month first? Write it like {EXAMPLE}."
            )
        is_day_first = first > 12 or (is_day_first and second <= 12)
        day, month = (first, second) if is_day_first else (second, first)
        return text.replace(date[0], f"{2000 + year % 100}-{month:02}-{day:02}")

    def _parse(self, text: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        import dateparser  # for the names of months in any language

        rules = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        if year_first := re.match(r"\d{4}\D+(\d+)", text):
            if int(year_first[1]) > 12:
                return None  # dateparser would swap the day and the month
            rules["DATE_ORDER"] = "YMD"
        return dateparser.parse(text, settings=rules)


def _is_called(time: datetime, name: str) -> bool:
    """Python knows Singapore's time as +08, where Blackboard writes SGT."""
    if time.tzname() == name:
        return True
    import dateparser

    known = dateparser.parse(f"{EXAMPLE} {name}", languages=["en"])
    if not known or not known.tzinfo:
        return not (time.tzname() or "").isalpha()
    offsets = [known.utcoffset()]
    if name in SHARED_NAMES:
        offsets.append(timedelta(hours=SHARED_NAMES[name]))
    return time.utcoffset() in offsets


def changing_clocks(text: str, where: str) -> GraderError:
    return GraderError(
        f"{where}: the clocks change at {text!r}, so it may mean either of two times. "
        f"Give it with its offset, as in {EXAMPLE}-04:00."
    )
