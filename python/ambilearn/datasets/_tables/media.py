"""Columns of text and of image paths, which stay as they are for the encoder."""

import os
import re

import numpy as np

from ..._labels.notes import Notes, quoted
from ..._utils.note import Option, refusal
from ..._utils.types import Array
from .._media.images import check_images
from .grid import Grid

IMAGE_NAME = re.compile(r"\.(?:jpe?g|png|gif|bmp|tiff?|webp)$", re.IGNORECASE)
# A run of letters, or two characters of a script that has no spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|[^\W\d\u0e00-\u0eff\u3040-\u9fff]++")
_SAMPLE = 200


def image_paths(grid: Grid, column: int) -> Array:
    """Absolute paths, so that the data can be used from any folder."""
    cells = grid.column(column).texts
    paths = [os.path.abspath(grid.folder / os.path.expanduser(cell)) for cell in cells]
    for row, path in enumerate(paths):
        if not os.path.isfile(path):
            found = f"names {path!r}, which is no file" if cells[row] else "is blank"
            template = (
                "{place} {found}. Give each row the path of an image, from the table's folder."
            )
            raise refusal("no-image", template, grid.place(row, column), found=found)
    check_images(paths, lambda row: grid.place(row, column))
    return np.array(paths, dtype=object)


def notice_media(distinct: list[str], n_filled: int, name: str, notes: Notes) -> None:
    """Name the flag for a column of categories that seems to hold sentences or image paths."""
    if not (sample := distinct[:_SAMPLE]):
        return
    varied = len(distinct) >= max(5, 0.9 * n_filled)
    if all(map(IMAGE_NAME.search, sample)):
        kind, option = "image paths", Option.named("image")
    elif np.mean([len(_WORD.findall(text[:500])) for text in sample]) >= (2 if varied else 4):
        kind, option = "text", Option.named("text")
    else:
        return
    details = {"name": name, "kind": kind, "first": quoted(sample[:1]), "option": option}
    start = "Column {name!r} seems to hold {kind}, such as {first}"
    if varied:
        rest = ". Pass it to {option}; or, if it names rows, to {--id} or {--ignore}."
        raise refusal("unmarked-media", start + rest, None, **details)
    rest = ", but is read as categories. Pass it to {option}, or to {--categorical}."
    notes.warn("media-as-categories", start + rest, None, **details)
