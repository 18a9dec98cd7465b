"""Tables of answers as files."""

import os
from pathlib import Path

import pandas as pd

from .._utils.atomic import write_atomically
from .._utils.spreadsheet import to_csv
from ._reading import refuse_to_lose_answers


def save(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table as CSV that is safe to open in a spreadsheet, whole or not at all.

    Text that would run as a formula gets an apostrophe before it, and numbers are rounded to six
    decimals. The index is left out. A review sheet that holds answers is never overwritten.

    Parameters
    ----------
    table : DataFrame
        Such as that of `answers`.
    path : path-like
        With the suffix .tsv, tabs stand between the cells.
    """
    separator = "\t" if Path(path).suffix.lower() == ".tsv" else ","
    write(path, to_csv(table.round(6), separator).encode())


def write(path: str | os.PathLike[str], content: bytes) -> None:
    refuse_to_lose_answers(path, content)
    with write_atomically(path) as file:
        file.write(content)
