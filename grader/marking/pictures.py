"""Students' saved plots, and how they are made small enough for one page to hold a class's."""

import io
from base64 import b64encode
from collections.abc import Collection

import msgspec
from PIL import Image, ImageOps

SVG = "image/svg+xml"  # in an <img>, it can neither run a script nor fetch anything
KINDS = ["image/png", "image/jpeg", "image/gif", "image/webp", SVG]
MOST_PIXELS = 50_000_000  # a phone's photograph of a drawing has fewer
STEPS = [(1400, 80), (1000, 70), (800, 55), (640, 40), (480, 30), (320, 30)]  # side, quality


class Picture(msgspec.Struct, frozen=True):
    kind: str
    data: bytes

    @property
    def address(self) -> str:
        return f"data:{self.kind};base64,{b64encode(self.data).decode()}"

    def within(self, size: int) -> "Picture | None":
        """The sharpest form that takes no more bytes than that, if there is one."""
        if len(self.data) <= size:
            return self
        try:
            image = self._on_white()
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return None
        for side, quality in STEPS:
            image.thumbnail((side, side))
            image.save(packed := io.BytesIO(), "WEBP", quality=quality, method=2)
            if packed.tell() <= size:
                return Picture("image/webp", packed.getvalue())
        return None

    def _on_white(self) -> Image.Image:
        image = Image.open(io.BytesIO(self.data), formats=["PNG", "JPEG", "GIF", "WEBP"])
        if image.width * image.height > MOST_PIXELS:
            raise ValueError("too large")
        upright = ImageOps.exif_transpose(image).convert("RGBA")
        return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)


def largest_allowed(pictures: Collection[Picture], room: int) -> int:
    """The size to hold each to, so that all fit in `room` bytes and only the largest shrink."""
    sizes = sorted(len(picture.data) for picture in pictures)
    for number, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - number)):
            return share
        room -= size
    return max(sizes, default=0)
