"""The names in many cells, as flat arrays, so that ``cat|dog`` takes no step in Python."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._utils.types import Indices, Mask
from .lists import find_lists


def number_names(names: Collection[Any]) -> tuple[list[Any], Indices]:
    """The different names, in order, and each one's place. pandas would cut a text at a NUL."""
    places: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, names), np.intp, len(names))
    return list(places), codes


@dataclass(frozen=True)
class Joined:
    """Cell ``owners[i]`` has the name ``names[items[i]]``. The owners are sorted."""

    names: list[Any]
    items: Indices
    owners: Indices
    blank: Mask  # the cells whose labels are not known; an empty list is not blank

    @classmethod
    def of(cls, cells: list[list[Any] | None]) -> Self:
        names, items = number_names([name for cell in cells for name in cell or ()])
        sizes = np.array([len(cell or ()) for cell in cells], np.intp)
        blank = np.array([cell is None for cell in cells], bool)
        return cls(names, items, np.repeat(np.arange(len(cells)), sizes), blank)

    @classmethod
    def split(cls, cells: list[str], separator: str) -> Self | None:
        """None if the cells may be more than names with one character between them."""
        text = separator.join(cells)
        brackets = any(bracket in text for bracket in "])}")
        if len(separator) != 1 or "{" in text or (brackets and find_lists(cells, True)[0]):
            return None
        try:
            lists = pc.split_pattern(pa.array(cells, pa.large_string()), separator)
        except UnicodeError:  # half of a surrogate pair
            return None
        coded, owners = lists.flatten().dictionary_encode(), lists.value_parent_indices().to_numpy()
        items = coded.indices.to_numpy().astype(np.intp)
        found = cls(coded.dictionary.to_pylist(), items, owners, np.zeros(len(cells), bool))
        return found.renamed(str.strip).without(lambda name: not name)

    def renamed(self, rename: Callable[[Any], Any]) -> Self:
        if (new := list(map(rename, self.names))) == self.names:
            return self
        names, places = number_names(new)
        return replace(self, names=names, items=places[self.items])

    def without(self, is_dropped: Callable[[Any], bool]) -> Self:
        """A cell that loses all of its names becomes blank."""
        stays = np.array([not is_dropped(name) for name in self.names], bool)
        if stays.all():
            return self
        kept, blank = stays[self.items], self.blank.copy()
        blank[self.owners[~kept]] = True
        blank[self.owners[kept]] = False
        names = [name for name, own in zip(self.names, stays, strict=True) if own]
        return type(self)(names, (stays.cumsum() - 1)[self.items[kept]], self.owners[kept], blank)

    def lists(self) -> list[list[Any] | None]:
        """Each cell's names, or None if it is blank."""
        names = [self.names[item] for item in self.items.tolist()]
        edges = pairwise(np.searchsorted(self.owners, np.arange(len(self.blank) + 1)).tolist())
        return [None if b else names[slice(*e)] for e, b in zip(edges, self.blank, strict=True)]
