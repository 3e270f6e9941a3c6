"""Students' saved plots, and how they are made small enough for one page to hold a class's."""

import io
import re
from base64 import b64decode, b64encode
from collections.abc import Collection

import msgspec
from PIL import Image, ImageOps

SVG = "image/svg+xml"  # in an <img>, it can neither run a script nor fetch anything
KINDS = ["image/png", "image/jpeg", "image/gif", "image/webp", SVG]
MOST_PIXELS = 50_000_000  # a phone's photograph of a drawing has fewer
NOT_BASE64 = re.sub(rb"[A-Za-z0-9+/=]", b"", bytes(range(256)))
STEPS = [(1400, 80), (1000, 70), (800, 55), (640, 40), (480, 30), (320, 30)]  # side, quality


class Picture(msgspec.Struct, frozen=True):
    """It stays in base 64, as notebooks and pages both have it. Few need to be decoded."""

    kind: str
    encoded: bytes

    @classmethod
    def saved_as(cls, kind: str, text: str) -> Picture:
        if kind == SVG and "<" in text:
            return cls(kind, b64encode(text.encode()))
        return cls(kind, text.encode().translate(None, NOT_BASE64))

    @property
    def html(self) -> str:
        return f'<img alt="A saved picture" src="data:{self.kind};base64,{self.encoded.decode()}">'

    @property
    def size(self) -> int:
        return len(self.encoded) * 3 // 4

    def within(self, size: int) -> Picture | None:
        """The sharpest form that takes no more bytes than that, if there is one."""
        if self.size <= size:
            return self
        try:
            image = self._on_white()
        except Exception:  # a damaged picture fails in many ways
            return None
        for side, quality in STEPS:
            image.thumbnail((side, side))
            image.save(packed := io.BytesIO(), "WEBP", quality=quality, method=2)
            if packed.tell() <= size:
                return Picture("image/webp", b64encode(packed.getvalue()))
        return None

    def _on_white(self) -> Image.Image:
        file = io.BytesIO(b64decode(self.encoded))
        image = Image.open(file, formats=["PNG", "JPEG", "GIF", "WEBP"])
        if image.width * image.height > MOST_PIXELS:
            raise ValueError("too large")
        upright = ImageOps.exif_transpose(image).convert("RGBA")
        return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)


def largest_allowed(pictures: Collection[Picture], room: int) -> int:
    """The size to hold each to, so that all fit in `room` bytes and only the largest shrink."""
    sizes = sorted(picture.size for picture in pictures)
    for number, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - number)):
            return share
        room -= size
    return max(sizes, default=0)
