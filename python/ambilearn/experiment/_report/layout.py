"""A table of text, which can be turned, and cut into parts that fit a screen or a page."""

from dataclasses import dataclass, field
from itertools import product
from textwrap import wrap

import pandas as pd

LONG_CELL = 32  # characters; a longer one is wrapped
_GAP = 3  # characters between two columns
_WRAPPED = 26  # characters in a line of a wrapped cell, at the least


@dataclass(frozen=True)
class TextTable:
    """The first `n_keys` columns name the row. `bold` lists cells by row and column."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    n_keys: int = 1
    bold: list[tuple[int, int]] = field(default_factory=list)

    def frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self.rows, columns=self.header, dtype=object)
        table.attrs.update(caption=self.caption, bold=self.bold)
        return table

    def transposed(self) -> "TextTable":
        """From a column for each method to a row for each."""
        header = ["method", *(", ".join(filter(None, row[: self.n_keys])) for row in self.rows)]
        rows = [list(column) for column in zip(self.header, *self.rows, strict=True)]
        bold = [(column - self.n_keys, row + 1) for row, column in self.bold]
        return TextTable(self.caption, header, rows[self.n_keys :], 1, bold)

    def widths(self, *, stacked: bool) -> list[int]:
        """A `stacked` heading, such as a data set with its setting, breaks after each comma."""
        return [
            max(map(len, [*(heading.split(", ") if stacked else [heading]), *cells]))
            for heading, *cells in zip(self.header, *self.rows, strict=True)
        ]

    def parts(
        self, heading: str, width: int | None, height: int | None = None, *, stacked: bool = False
    ) -> list["TextTable"]:
        """Each part repeats the columns that name the rows."""
        widths, parts = self.widths(stacked=stacked), list[TextTable]()
        for rows, columns in product(self._rows(widths, height), self._columns(widths, width)):
            header = [self.header[column] for column in columns]
            cells = [[self.rows[row][column] for column in columns] for row in rows]
            kept = [(row, column) for row, column in self.bold if row in rows and column in columns]
            bold = [(rows.index(row), columns.index(column)) for row, column in kept]
            caption = f"{heading}, continued." if parts else self.caption
            parts.append(TextTable(caption, header, cells, self.n_keys, bold))
        return parts

    def _rows(self, widths: list[int], height: int | None) -> list[list[int]]:
        """`height` counts lines, and a row with a long cell takes several."""
        long = [column for column, width in enumerate(widths) if width > LONG_CELL]
        blocks: list[list[int]] = [[]]
        used = 0
        for row, cells in enumerate(self.rows):
            lines = max([1, *(len(wrap(cells[column], _WRAPPED)) for column in long)])
            if height is not None and used + lines > height and blocks[-1]:
                blocks.append([])
                used = 0
            blocks[-1].append(row)
            used += lines
        return blocks

    def _columns(self, widths: list[int], width: int | None) -> list[list[int]]:
        keys = list(range(self.n_keys))
        blocks = [keys.copy()]
        for column in range(self.n_keys, len(widths)):
            needed = sum(min(widths[one], LONG_CELL) + _GAP for one in [*blocks[-1], column]) - _GAP
            if width is not None and needed > width and blocks[-1] != keys:
                blocks.append(keys.copy())
            blocks[-1].append(column)
        return blocks
