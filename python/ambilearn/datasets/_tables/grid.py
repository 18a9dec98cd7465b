"""A table as named columns, whatever file it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..._utils.note import Place
from ..._utils.types import Array, Indices
from .._names import Header

INDEX = "(unnamed)"  # the first column, as pandas and R write their row names


@dataclass(frozen=True)
class Grid:
    header: Header
    columns: list[Array]  # of str, or float64 where the source has already given numbers
    numbers: Sequence[int] | Indices  # of each row, for messages
    sep: str | None = None
    has_header: bool = True
    # Gives columns of numbers as their source wrote them.
    spell: Callable[[list[int]], list[Array]] | None = None
    # If those numbers were parsed from text: their mark, and some cells of columns that have it.
    decimal: str | None = None
    samples: dict[int, Array] = field(default_factory=dict)
    # What a typed source says of its columns.
    strings: frozenset[int] = frozenset()
    categories: frozenset[int] = frozenset()
    index: list[int] = field(default_factory=list)

    def place(self, row: int, column: int) -> Place:
        return Place(
            int(self.numbers[row]), self.header.names[column], "Row {row} of column {column!r}"
        )

    def take(self, rows: Indices) -> "Grid":
        return replace(
            self,
            columns=[cells[rows] for cells in self.columns],
            numbers=[self.numbers[row] for row in rows.tolist()],
            spell=lambda columns: [cells[rows] for cells in self.texts(columns)],
        )

    def with_texts(self, columns: list[int]) -> "Grid":
        texts = dict(zip(columns, self.texts(columns), strict=True))
        return replace(self, columns=[texts.get(c, cells) for c, cells in enumerate(self.columns)])

    def holds_numbers(self, column: int) -> bool:
        return bool(self.columns[column].dtype != object)

    def is_empty(self, column: int) -> bool:
        cells = self.columns[column]
        if self.holds_numbers(column):
            return bool(np.isnan(cells[:1]).all() and np.isnan(cells).all())
        return not any(cells)

    def text(self, column: int) -> Array:
        return self.texts([column])[0]

    def texts(self, columns: list[int]) -> list[Array]:
        parsed = [column for column in columns if self.holds_numbers(column)]
        spelt = dict(zip(parsed, self.spell(parsed), strict=True)) if parsed and self.spell else {}
        return [spelt.get(column, self.columns[column]) for column in columns]
