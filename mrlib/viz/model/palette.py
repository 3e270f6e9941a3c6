"""The colours of the pictures and the player."""

INK, MUTED, RULE, PANEL, PAPER = "#1c2430", "#596474", "#cfd5dd", "#eff2f6", "#ffffff"
ALARM, OTHER = "#b3261e", "#b4bac3"
# Okabe and Ito's seven for colour-blind readers, then three dark ones from Paul Tol's schemes.
BLUE, ORANGE, GREEN, PINK, SKY = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"
STRONG = [BLUE, ORANGE, GREEN, PINK, SKY, "#d55e00", "#f0e442", "#332288", "#882255", "#225522"]


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def tint(colour: str, strength: float) -> str:
    """The colour, thinned with white."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in _channels(colour)).hex()


def _brightness(colour: str) -> float:
    red, green, blue = ((part / 255) ** 2.2 for part in _channels(colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better."""
    return "#000000" if _brightness(colour) > 0.18 else PAPER


def outline(colour: str) -> str:
    """The colour for a thin line, which must be dark enough to show on white."""
    strength = 0.82 if _brightness(colour) > 0.5 else 1
    return "#" + bytes(round(part * strength) for part in _channels(colour)).hex()


KEY_COLOURS = STRONG + [tint(colour, 0.45) for colour in STRONG]
