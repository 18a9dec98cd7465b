"""Turning tables of text, and cutting them into parts that fit a screen or a page."""

from collections.abc import Mapping
from itertools import product

import pandas as pd

from .text import LONG_CELL, column_widths, text_table

_GAP = 3  # characters between two columns


def transposed(table: pd.DataFrame) -> pd.DataFrame:
    """From a column for each method to a row for each."""
    n_keys, cells = table.attrs["n_keys"], table.to_numpy()
    header = ["method", *(", ".join(filter(None, keys)) for keys in cells[:, :n_keys])]
    rows = [[name, *cells[:, place]] for place, name in enumerate(table.columns)][n_keys:]
    turned = text_table(table.attrs["caption"], header, rows)
    turned.attrs["bold"] = [(column - n_keys, row + 1) for row, column in table.attrs["bold"]]
    return turned


def in_parts(
    tables: Mapping[str, pd.DataFrame], width: int | None, height: int | None = None
) -> dict[str, pd.DataFrame]:
    """Each part repeats the columns that name the rows."""
    parts = {}
    for heading, table in tables.items():
        everything = range(len(table))
        step = height or len(table) or 1
        blocks = [everything[start : start + step] for start in everything[::step] or [0]]
        for number, (rows, columns) in enumerate(product(blocks, _column_blocks(table, width))):
            part = table.iloc[list(rows), columns].reset_index(drop=True)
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


def _column_blocks(table: pd.DataFrame, width: int | None) -> list[list[int]]:
    widths = [min(one, LONG_CELL) + _GAP for one in column_widths(table)]
    keys = list(range(table.attrs["n_keys"]))
    blocks = [keys.copy()]
    for column in range(len(keys), len(widths)):
        needed = sum(widths[place] for place in [*blocks[-1], column]) - _GAP
        if width is not None and needed > width and blocks[-1] != keys:
            blocks.append(keys.copy())
        blocks[-1].append(column)
    return blocks
