"""Reading a review sheet after somebody has filled it in."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from .._labels.notes import Notes
from .._utils.note import Note
from .._utils.warn import warn_user
from ..datasets._options import Options
from ..datasets._tables.sources import read_grid

PAGE_SUFFIXES = (".html", ".htm")
PAGE_MARK = '<meta name="generator" content="ambilearn review sheet">'
READ_COLUMNS = ("id", "verified", "sample", "candidates", "votes")
_DRAW = re.compile(r"random (\d+) of \d+(?: from (\d+) rows)?(?:, after (\d+) verified)?")
_TALLY = re.compile(r" \([\d.e+-]+\)$")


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
    n_rows : int or None
        How many rows the data had when they were drawn at random.
    given : list of list of str
        The candidates, or the labels with a vote, that the sheet shows. They tell whether it is
        still about the same rows.
    """

    ids: list[str]
    answers: list[str | None]
    lines: list[int]
    random: bool
    left_out: int
    n_rows: int | None
    given: list[list[str]]


def draw_record(place: int, count: int, random: bool, left_out: int, n_rows: int) -> str:
    """What a row's cell in the column `sample` says. It survives sorting in a spreadsheet."""
    if not random:
        return f"chosen {place + 1} of {count}"
    after = f", after {left_out} verified" if left_out else ""
    return f"random {place + 1} of {count} from {n_rows} rows{after}"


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
    try:
        grid = read_grid(source, Options(id="id", labels="verified", encoding=encoding), Notes())
    except ValueError as error:
        if isinstance(error.__cause__, UnicodeDecodeError):  # --encoding is about the data alone
            raise ValueError(
                f"{source} is not {encoding or 'UTF-8'} text. Open it in your spreadsheet, and "
                "save it as 'CSV UTF-8' or as .xlsx."
            ) from error
        raise ValueError(Note.of(error).under(str(source))) from error
    places = [grid.header.find(name) for name in READ_COLUMNS]
    if None in places[:2]:
        raise ValueError(f"{source} is no review sheet: it needs the columns 'id' and 'verified'.")
    ids, answers, records, candidates, votes = (
        [""] * len(grid.numbers) if place is None else list(grid.column(place).texts)
        for place in places
    )
    order, draw = _draw(source, records)
    return Sheet(
        [str(ids[row]) for row in order],
        [str(answers[row]).strip() or None for row in order],
        [int(grid.numbers[row]) for row in order],
        draw is not None,
        int(draw[3] or 0) if draw else 0,
        int(draw[2]) if draw and draw[2] else None,
        [_names(candidates[row], votes[row]) if records[row] else [] for row in order],
    )


def _names(candidates: str, votes: str) -> list[str]:
    voted = [_TALLY.sub("", entry) for entry in votes.split(" | ")]
    return list(filter(None, [*candidates.split(" | "), *voted]))


def _draw(source: Path, records: list[str]) -> tuple[list[int], re.Match[str] | None]:
    """The order of the rows and, if they are one whole random draw, a record of it."""
    drawn = [match for record in records if (match := _DRAW.fullmatch(record))]
    places = [int(match[1]) for match in drawn]
    one_draw = len({match[0].partition(" of ")[2] for match in drawn}) == 1
    if one_draw and sorted(places) == list(range(1, len(records) + 1)):
        return sorted(range(len(places)), key=places.__getitem__), drawn[0]
    if drawn:
        warn_user(
            f"Rows have been deleted from {source} or added to it, so it is no random sample any "
            "more. For an audit, keep every row, and give each sheet as a file of its own.",
        )
    return list(range(len(records))), None
