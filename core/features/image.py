"""A picture as pixels and colour histograms."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from foldwise.features.files import TooLarge, Unreadable
from foldwise.schemas.errors import import_extra

if TYPE_CHECKING:
    from PIL.Image import Image

# Listed, because some of Pillow's other readers start outside programs.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
SMALLEST_SIDE_DECODED = 64
_HISTOGRAM_SIDE = 128  # a larger picture is sampled on a grid


@dataclass(frozen=True)
class ImageDecoder:
    size: int
    color: str
    histogram: int
    max_pixels: int

    @property
    def channels(self) -> tuple[str, ...]:
        return ("red", "green", "blue") if self.color == "rgb" else ("grey",)

    @property
    def pixel_count(self) -> int:
        return self.size**2 * len(self.channels)

    def names(self) -> list[str]:
        side = range(self.size)
        pixels = [f"{c}[{row},{column}]" for row in side for column in side for c in self.channels]
        return pixels + [f"{c} bin {n}" for c in self.channels for n in range(self.histogram)]

    @contextmanager
    def open(self, path: str) -> Iterator["Image"]:
        pillow = _pillow("Image")
        try:
            with pillow.open(path, formats=_FORMATS) as image:
                self.check_size(*image.size)
                yield image
        except pillow.DecompressionBombError:
            raise TooLarge("has more pixels than can be decoded safely: shrink it") from None
        except (OSError, SyntaxError, ValueError, EOFError):
            raise Unreadable("is not a readable picture") from None

    def check_size(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise TooLarge(
                f"is {width} x {height} pixels, over the limit of {self.max_pixels:,}: "
                "shrink it or raise max_pixels"
            )

    def decode(self, path: str) -> np.ndarray:
        with self.open(path) as image:
            side = max(self.size, SMALLEST_SIDE_DECODED)
            image.draft(None, (side, side))  # a JPEG decodes at down to an eighth of its size
            _pillow("ImageOps").exif_transpose(image, in_place=True)
            return self.describe(_opaque(image))

    def describe(self, image: "Image") -> np.ndarray:
        """Pixels in 0..1, then each channel's share of pixels in each bin."""
        mode = "RGB" if self.color == "rgb" else "L"
        image = image if image.mode == mode else image.convert(mode)
        resampling = _pillow("Image").Resampling
        parts = [np.empty(0)]
        if self.size:
            small = image.resize((self.size, self.size), resampling.BOX)
            parts.append(np.frombuffer(small.tobytes(), np.uint8) / 255)
        if self.histogram:
            if max(image.size) > _HISTOGRAM_SIDE:
                width, height = (min(side, _HISTOGRAM_SIDE) for side in image.size)
                image = image.resize((width, height), resampling.NEAREST)
            counts = np.fromiter(image.histogram(), int).reshape(-1, 256)
            edges = np.arange(self.histogram) * 256 // self.histogram
            parts.append(np.add.reduceat(counts, edges, axis=1).ravel() / counts[0].sum())
        return np.concatenate(parts)


@cache
def _pillow(module: str) -> ModuleType:
    return import_extra(f"PIL.{module}", "image")


def _opaque(image: "Image") -> "Image":
    """The picture in eight bits a channel, laid on white."""
    pillow = _pillow("Image")
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow's own conversion would clip these at 255.
        white = 1 if image.mode == "F" else 65535
        levels = np.nan_to_num(np.asarray(image) / white).clip(0, 1)
        return pillow.fromarray((levels * 255).round().astype(np.uint8))
    if image.has_transparency_data:
        return pillow.alpha_composite(
            pillow.new("RGBA", image.size, "white"), image.convert("RGBA")
        )
    return image
