"""Reading a review sheet after somebody has filled it in."""

import os
import re
import warnings
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from .._labels.notes import Notes
from ..datasets._options import Options
from ..datasets._tables.sources import read_grid

PAGE_SUFFIXES = (".html", ".htm")
PAGE_MARK = '<meta name="generator" content="ambilearn review sheet">'
_DRAW = re.compile(r"random (\d+) of \d+(?:, after (\d+) verified)?")


class Sheet(NamedTuple):
    """The result of `read_sheet`. The lists have one entry for each row, in the order of the draw.

    Attributes
    ----------
    ids, answers : list of str
        An answer is None where the column `verified` is blank.
    lines : list of int
        Each row's number in the file.
    random : bool
        The rows were drawn at random, and the sheet still shows that.
    left_out : int
        How many rows could not be drawn, because they had been verified before.
    """

    ids: list[str]
    answers: list[str | None]
    lines: list[int]
    random: bool
    left_out: int


def draw_record(place: int, count: int, random: bool, left_out: int) -> str:
    """What a row's cell in the column `sample` says. It survives sorting in a spreadsheet."""
    after = f", after {left_out} verified" if random and left_out else ""
    return f"{'random' if random else 'chosen'} {place + 1} of {count}{after}"


def read_sheet(path: str | os.PathLike[str], *, encoding: str | None = None) -> Sheet:
    """Read the answers in a sheet from `write_sheet`, or in any table with `id` and `verified`.

    It may have been sorted, or saved again by a spreadsheet. A random sheet from which rows were
    deleted is no longer random, and draws a warning.
    """
    source = Path(path)
    if source.suffix.lower() in PAGE_SUFFIXES:
        raise ValueError(
            f"{source} is the page, whose answers are in the browser. Press 'Save CSV' there, and "
            "pass the file that it saves."
        )
    settings: dict[str, Any] = dict.fromkeys(field.name for field in fields(Options))
    settings |= {"id": "id", "labels": "verified", "encoding": encoding, "unlabelled": frozenset()}
    try:
        grid = read_grid(source, Options(**settings), Notes())
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error
    places = [grid.header.find(name) for name in ("id", "verified", "sample")]
    if None in places[:2]:
        raise ValueError(f"{source} is no review sheet: it needs the columns 'id' and 'verified'.")
    ids, answers, *records = grid.texts([place for place in places if place is not None])
    order, random, left_out = _draw(source, list(records[0]) if records else [""] * len(ids))
    return Sheet(
        [str(ids[row]) for row in order],
        [str(answers[row]).strip() or None for row in order],
        [int(grid.numbers[row]) for row in order],
        random,
        left_out,
    )


def _draw(source: Path, records: list[str]) -> tuple[list[int], bool, int]:
    drawn = [match for record in records if (match := _DRAW.fullmatch(record))]
    places = [int(match[1]) for match in drawn]
    one_draw = len({match[0].partition(" of ")[2] for match in drawn}) == 1
    if one_draw and sorted(places) == list(range(1, len(records) + 1)):
        return sorted(range(len(places)), key=places.__getitem__), True, int(drawn[0][2] or 0)
    if drawn:
        warnings.warn(
            f"Rows have been deleted from {source} or added to it, so it is no random sample any "
            "more. For an audit, keep every row, and give each sheet as a file of its own.",
            stacklevel=3,
        )
    return list(range(len(records))), False, 0


def refuse_to_lose_answers(path: str | os.PathLike[str], content: bytes) -> None:
    """Raise ValueError if writing `content` to `path` would replace a sheet that holds answers."""
    target = Path(path)
    if not target.is_file():
        return
    if target.suffix.lower() in PAGE_SUFFIXES:
        if PAGE_MARK.encode() in (old := target.read_bytes()) and old != content:
            raise ValueError(
                f"{target} is another review sheet, which may hold answers in a browser. Choose "
                "another name, or delete it."
            )
        return
    if _may_hold_answers(target):
        raise ValueError(f"{target} is a review sheet that holds answers. Choose another name.")


def _may_hold_answers(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"").lower()
    if b"verified" not in start and not start.startswith(b"pk"):  # spares reading a large table
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(read_sheet(path).answers)
    except ValueError:  # perhaps a sheet that was saved in another encoding
        return b"verified" in start.partition(b"\n")[0]
