"""Very many different cells such as ``cat|dog``, read with no step in Python for each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import count, pairwise, repeat
from typing import Self

import numpy as np

from .._utils.types import Indices
from .lists import printed_lists


def number_texts(texts: Collection[str]) -> tuple[list[str], Indices]:
    """The different texts, in order, and each one's place. pandas would cut a text at a NUL."""
    places: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, texts), np.intp, len(texts))
    return list(places), codes


@dataclass(frozen=True)
class Joined:
    """Cell ``owners[i]`` has the name ``names[items[i]]``. Iterating gives each cell's names."""

    names: list[str]
    items: Indices
    owners: Indices
    n_cells: int

    @classmethod
    def split(cls, cells: list[str], separator: str) -> Self | None:
        """None if the cells may be more than names with one character between them."""
        text = separator.join(cells)
        brackets = any(mark in text for mark in "])}")
        if len(separator) != 1 or "{" in text or (brackets and printed_lists(cells)):
            return None
        sizes = np.fromiter(map(str.count, cells, repeat(separator)), np.intp, len(cells)) + 1
        names, items = number_texts(text.split(separator))
        filled = np.array([bool(name.strip()) for name in names])
        kept, owners = filled[items], np.repeat(np.arange(len(cells)), sizes)
        names = [name for name in names if name.strip()]
        found = cls(names, (filled.cumsum() - 1)[items[kept]], owners[kept], len(cells))
        return found.renamed(str.strip)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        names, places = number_texts(list(map(rename, self.names)))
        return type(self)(names, places[self.items], self.owners, self.n_cells)

    def __iter__(self) -> Iterator[list[str] | None]:
        names = [self.names[item] for item in self.items.tolist()]
        edges = np.searchsorted(self.owners, np.arange(self.n_cells + 1)).tolist()
        return (names[start:stop] or None for start, stop in pairwise(edges))
