"""Points, as people type them and as we show them."""

import re
from unicodedata import normalize

from grader.errors import GraderError

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]\d\d)?")
GROUPED = re.compile(r"(\d{1,3}(?:[., ']\d{3})+)[.,](\d\d)")


def as_number(text: str) -> float | None:
    text = normalize("NFKC", text).replace("−", "-").replace("–", "-").removeprefix("'")
    if grouped := GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", grouped[1]) + "." + grouped[2]
    is_ambiguous = re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text)
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) and not is_ambiguous else None


def read_number(text: str, where: str) -> float:
    if (number := as_number(text)) is None:
        raise GraderError(f"{where}: {text!r} is not a plain number of points, such as 2 or 1.5.")
    return number


def rounded(points: float) -> float:
    """To hundredths, with a half going up."""
    return round(points + 1e-9, 2) + 0.0


def shown(points: float | None) -> str:
    return "" if points is None else f"{rounded(points):.2f}".rstrip("0").rstrip(".")


def signed(points: float) -> str:
    return f"+{shown(points)}" if points > 0 else shown(points).replace("-", "−")
