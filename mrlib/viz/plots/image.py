"""How a notebook is given a figure, ours or the user's: as an image, once, with its alt text."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image


@dataclass(frozen=True, repr=False)
class Png:
    encoded: str
    alt: str
    width: int  # on the page

    def __repr__(self) -> str:
        return self.alt

    @classmethod
    def of(cls, image: Image.Image, alt: str, width: int) -> "Png":
        file = BytesIO()
        image.save(file, "PNG")
        return cls(b64encode(file.getvalue()).decode(), alt, width)

    def as_img(self) -> str:
        return (
            f'<img alt="{escape(self.alt)}" width="{self.width}" '
            f'style="max-width:100%;height:auto" src="data:image/png;base64,{self.encoded}">'
        )

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """HTML as well, because JupyterLab gives an image/png output no alt text."""
        data = {"text/html": self.as_img(), "image/png": self.encoded, "text/plain": self.alt}
        return data, {"image/png": {"alt": self.alt, "width": self.width}}


class Picture(Figure):
    """pyplot never hears of it, so nothing shows it a second time or keeps it alive."""

    alt = ""

    def __repr__(self) -> str:
        return f"<Figure: {self.alt}>"

    def as_png(self, small: bool = False) -> Png:
        """Sharp on a dense screen, unless it must be small or is very tall."""
        sharpness = 1 if small else min(1.5, max(1, 8 / self.get_figheight()))
        with rc_context({"savefig.bbox": None, "savefig.transparent": False}):
            image = _render(self, dpi=100 * sharpness, facecolor=self.get_facecolor())
        image = _with_palette(image, 24 if small else 48)
        return Png.of(image, self.alt, round(100 * self.get_figwidth()))

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.as_png())


def show(figure: Figure, alt: str) -> None:
    """Display a matplotlib figure in the notebook, once, with alt text."""
    from IPython.display import display
    from matplotlib import pyplot

    pyplot.close(figure)
    if figure.axes and not any(map(_holds_something, figure.axes)):
        print("There is nothing to draw yet: this chart has no data.")
        return
    image = _render(figure, dpi=100, bbox_inches="tight")
    display(Png.of(image, alt, image.width))


def _holds_something(axes: Axes) -> bool:
    if axes.has_data():  # which is true of a line through no points, too
        return bool(np.isfinite(axes.dataLim.get_points()).all())
    return bool(axes.texts or axes.tables)


def _render(figure: Figure, **options: Any) -> Image.Image:
    file = BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 0}, **options)
    return Image.open(file)


def _with_palette(image: Image.Image, shades: int) -> Image.Image:
    """The image in a few colours, for a quarter of the bytes, since notebooks store it.

    Pillow's quick methods shift flat colours, and merge a pale panel with the white around it.
    """
    found = image.getcolors(image.width * image.height) or []
    colours = np.array([colour for _, colour in found], dtype=np.uint8)
    weights, points = np.array([count for count, _ in found]) ** 0.7, colours.astype(np.int32)
    errors, nearest = np.full(len(found), 1 << 20), np.zeros(len(found), np.uint8)
    palette = bytearray()
    for number in range(shades):  # each time, take the colour that is worst served so far
        worst = np.argmax(weights * errors)
        palette += colours[worst, :3].tobytes()
        distances = ((points - points[worst]) ** 2).sum(axis=1)
        nearest[distances < errors] = number
        errors = np.minimum(errors, distances)
    lookup = np.zeros(1 << 24, np.uint8)
    lookup[colours.view("<u4")[:, 0] & 0xFFFFFF] = nearest
    indexed = Image.fromarray(lookup[np.asarray(image).view("<u4")[..., 0] & 0xFFFFFF])
    indexed.putpalette(bytes(palette))
    return indexed
