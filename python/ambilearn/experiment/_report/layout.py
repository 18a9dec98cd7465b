"""Turning tables of text, and cutting them into parts that fit a screen or a page."""

from collections.abc import Mapping
from itertools import product
from textwrap import wrap

import pandas as pd

from .text import LONG_CELL, column_widths, text_table

_GAP = 3  # characters between two columns
_WRAPPED = 26  # characters in a line of a wrapped cell, at the least


def transposed(table: pd.DataFrame) -> pd.DataFrame:
    """From a column for each method to a row for each."""
    n_keys, cells = table.attrs["n_keys"], table.to_numpy()
    header = ["method", *(", ".join(filter(None, keys)) for keys in cells[:, :n_keys])]
    rows = [[name, *cells[:, place]] for place, name in enumerate(table.columns)][n_keys:]
    turned = text_table(table.attrs["caption"], header, rows)
    turned.attrs["bold"] = [(column - n_keys, row + 1) for row, column in table.attrs["bold"]]
    return turned


def in_parts(
    tables: Mapping[str, pd.DataFrame],
    width: int | None,
    height: int | None = None,
    *,
    stacked: bool = False,
) -> dict[str, pd.DataFrame]:
    """Each part repeats the columns that name the rows."""
    parts = {}
    for heading, table in tables.items():
        widths = column_widths(table, stacked=stacked)
        blocks = product(_row_blocks(table, widths, height), _column_blocks(table, widths, width))
        for number, (rows, columns) in enumerate(blocks):
            part = table.iloc[rows, columns].reset_index(drop=True)
            part.attrs = table.attrs | {"continued": number > 0}
            part.attrs["bold"] = [
                (rows.index(row), columns.index(column))
                for row, column in table.attrs["bold"]
                if row in rows and column in columns
            ]
            if number:
                part.attrs["caption"] = f"{heading}, continued."
            parts[f"{heading}, part {number + 1}" if number else heading] = part
    return parts


def _row_blocks(table: pd.DataFrame, widths: list[int], height: int | None) -> list[list[int]]:
    """`height` counts lines, and a row with a long cell takes several."""
    long = [width > LONG_CELL for width in widths]
    blocks: list[list[int]] = [[]]
    used = 0
    for row, cells in enumerate(table.to_numpy()):
        lines = max([1, *(len(wrap(str(cell), _WRAPPED)) for cell in cells[long])])
        if height is not None and used + lines > height and blocks[-1]:
            blocks.append([])
            used = 0
        blocks[-1].append(row)
        used += lines
    return blocks


def _column_blocks(table: pd.DataFrame, widths: list[int], width: int | None) -> list[list[int]]:
    widths = [min(one, LONG_CELL) + _GAP for one in widths]
    keys = list(range(table.attrs["n_keys"]))
    blocks = [keys.copy()]
    for column in range(len(keys), len(widths)):
        needed = sum(widths[place] for place in [*blocks[-1], column]) - _GAP
        if width is not None and needed > width and blocks[-1] != keys:
            blocks.append(keys.copy())
        blocks[-1].append(column)
    return blocks
