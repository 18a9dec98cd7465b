"""A row's image, text and features, as a page shows them."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ..._utils.types import Indices
from ...datasets._media.images import thumbnail
from .._rows import ShownRows


class Content(NamedTuple):
    image: bytes | None  # a JPEG
    texts: list[tuple[str, str]]
    features: list[tuple[object, object]]


def contents(shown: ShownRows, rows: Indices, *, brief: bool = False) -> Iterator[Content]:
    """If `brief`, each is small and short."""
    data, table = shown.data, shown.content(rows).astype(object)
    for _, row in table.mask(pd.isna(table), "").iterrows():
        image = thumbnail(row[data.image], 112 if brief else 320) if data.image else None
        texts = [(name, str(row[name])) for name in data.text]
        if brief:
            texts = [(name, text if len(text) <= 281 else f"{text[:280]}…") for name, text in texts]
        yield Content(image, texts, [*row.iloc[len(shown.media) :][: 6 if brief else None].items()])
