"""Tables of answers as files."""

import os
import re
import warnings
from pathlib import Path

import pandas as pd

from .._utils.atomic import write_atomically
from .._utils.note import Option, refusal
from .._utils.spreadsheet import to_csv
from ._reading import PAGE_MARK, PAGE_SUFFIXES, read_sheet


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


def check_overwrite(path: str | os.PathLike[str]) -> None:
    """Raise ValueError if `path` is a review sheet that holds answers, or a page that may.

    `save`, `write_sheet` and `write_report` check this. Call it to learn of it before a long fit.
    """
    target = Path(path)
    if not target.is_file():
        return
    if target.suffix.lower() in PAGE_SUFFIXES:
        if PAGE_MARK.encode() in target.read_bytes():
            raise ValueError(
                f"{target} is another review sheet, which may hold answers in a browser. Choose "
                "another name, or delete it."
            )
    elif _may_hold_answers(target):
        template = (
            "{name} is a review sheet that holds answers, so it is not overwritten. Choose another "
            "name, and feed the answers with {verify}."
        )
        verify = Option(f"--verified {target}", f"Workflow.verify({str(target)!r})")
        raise refusal("sheet-filled", template, name=target, verify=verify)


def _may_hold_answers(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"").lower()
    workbook = start.startswith(b"pk") and path.suffix.lower() in (".xlsx", ".xlsm")
    if b"verified" not in start and not workbook:  # spares reading a large table
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(read_sheet(path).answers)
    except ValueError:  # perhaps a sheet that was saved in another encoding
        names = re.split(rb"[,;\t\r]", start.partition(b"\n")[0].replace(b'"', b""))
        return b"verified" in names and any(name.endswith(b"id") for name in names)


def write(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(path)
    if not (target.is_file() and target.read_bytes() == content):  # the same page loses nothing
        check_overwrite(target)
    with write_atomically(path) as file:
        file.write(content)
