"""Find an installed font for each character, or spell the character out."""

from functools import cache
from unicodedata import bidirectional

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

PROSE, CODE = "DejaVu Sans", "DejaVu Sans Mono"  # both come with matplotlib


@cache
def _families() -> list[str]:
    """Upright families of normal weight, the likeliest first."""
    names = {
        font.name
        for font in font_manager.fontManager.ttflist
        # A last-resort font has a box for every character.
        if font.style == "normal"
        and font.weight in (400, "normal")
        and "lastresort" not in font.name.lower().replace(" ", "")
    }
    return sorted(
        names, key=lambda name: (name != PROSE, "Sans" not in name, "JP" not in name, name)
    )


@cache
def _font(family: str, weight: str) -> FT2Font | None:
    try:
        wanted = font_manager.FontProperties(family=[family], weight=weight)
        return font_manager.get_font(font_manager.findfont(wanted, fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):  # removed or damaged since it was listed
        return None


def _has(family: str, letter: str, weight: str = "normal") -> bool:
    font = _font(family, weight)
    return font is not None and font.get_char_index(ord(letter)) != 0


@cache
def _family_with(letter: str) -> str | None:
    return next((family for family in [CODE, *_families()] if _has(family, letter)), None)


def spell(text: str) -> str:
    """The text, with an escape for each character that no installed font can draw."""
    if text.isascii():
        return text
    return "".join(letter if _family_with(letter) else ascii(letter)[1:-1] for letter in text)


def left_to_right(text: str) -> str:
    """Keep one Hebrew or Arabic word from turning the whole line around."""
    mixed = any(bidirectional(letter) in ("R", "AL") for letter in text)
    return "\N{LEFT-TO-RIGHT MARK}" + text if mixed else text


def font_for(text: str, family: str, bold: bool) -> tuple[list[str], str]:
    """The families and the weight that draw all of a spelled text."""
    unusual = [letter for letter in text if not letter.isascii()]
    if bold and all(_has(family, letter, "bold") for letter in unusual):
        return [family], "bold"
    others = (_family_with(letter) for letter in unusual if not _has(family, letter))
    return [family, *dict.fromkeys(filter(None, others))], "normal"
