"""Opening image files: to check them, to embed them and to show them."""

import io
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..._utils.extras import require
from ..._utils.note import Place, refusal

# Pillow reads others too, but hands some of them, such as EPS, to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "JPEG2000", "AVIF")


def check_images(paths: Iterable[str], place: Callable[[int], Place]) -> None:
    """Refuse the first image that is damaged or cut short. `place` names its row."""
    pillow, sound = _pillow(), set()
    for row, path in enumerate(paths):
        if path in sound:
            continue
        try:
            _decode(pillow, path, 1)
        except Exception as error:  # each of Pillow's readers has its own kinds of error
            unknown = isinstance(error, pillow.UnidentifiedImageError)
            reason = "it is no JPEG, PNG, WebP, GIF, BMP or TIFF file" if unknown else error
            template = (
                "{place}: the image {path} cannot be read ({reason}). Replace the file, or remove "
                "the row."
            )
            raise refusal(
                "bad-image", template, place(row), path=path, reason=str(reason)
            ) from error
        sound.add(path)


def open_image(path: str | Path, size: int) -> Any:
    """Return the image upright and in RGB. It may be shrunk, to sides of `size` or more."""
    pillow = _pillow()
    image = _decode(pillow, path, size)
    with warnings.catch_warnings(action="ignore"):  # of damaged EXIF data
        image = _pillow("ImageOps").exif_transpose(image)
    if image.mode[0] in "IF":  # more than 8 bits, which Pillow would cut off at 255
        levels = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0)
        levels -= levels.min()
        image = pillow.fromarray((levels * (255 / (levels.max() or 1))).round().astype(np.uint8))
    if image.has_transparency_data:
        paper = pillow.new("RGBA", image.size, "white")
        image = pillow.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")


def thumbnail(path: str | Path, size: int) -> bytes:
    """Return the image as a JPEG file whose longer side has at most `size` pixels."""
    image, file = open_image(path, size), io.BytesIO()
    image.thumbnail((size, size))
    image.save(file, "JPEG", quality=80)
    return file.getvalue()


def _pillow(module: str = "Image") -> ModuleType:
    return require(f"PIL.{module}", extra="embeddings", purpose="Reading images")


def _decode(pillow: ModuleType, path: str | Path, size: int) -> Any:
    """Read all the pixels; a JPEG file can be read at down to an eighth of its size, far faster."""
    pillow.init()
    formats = [name for name in _FORMATS if name in pillow.OPEN]
    with warnings.catch_warnings(action="ignore"), pillow.open(path, formats=formats) as image:
        image.draft(None, (size, size))
        image.load()
        return image
