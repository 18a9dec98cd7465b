"""Joining a review sheet to the data: its ids to rows, and its answers to classes."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _inputs, _output

if TYPE_CHECKING:
    from ..datasets import Dataset
    from ..review import Sheet

# Fewer rows than this may have changed towards their answers by chance.
_FEWEST_CORRECTED = 3


class Joined(NamedTuple):
    path: Path
    sheet: "Sheet"
    rows: list[int]  # in the data, for each of the sheet's entries
    corrected: bool  # the answers seem to have been copied into the data's own labels


def join(path: Path, sheet: "Sheet", data: "Dataset", labels: Any) -> Joined:
    """Also puts the sheet's answers into `labels`."""
    rows = _enter(path, sheet, data, labels)
    place_of = _matcher(data.label_names)
    strange, towards_answer = [], []
    for row, line, names, answer in zip(rows, sheet.lines, sheet.given, sheet.answers, strict=True):
        shown, now = set(map(place_of, names)), set((data.Y[row] == 1).nonzero()[0].tolist())
        if answer is None or not shown or None in shown or shown == now:
            continue
        true = {place_of(str(labels[row]))}
        towards_answer.append(true <= now <= shown | true)
        if now != true and not shown <= now:
            strange.append((line, names))
    if strange:
        _doubt_the_rows(path, data, *min(strange), len(strange))
    return Joined(
        path, sheet, rows, len(towards_answer) >= _FEWEST_CORRECTED and all(towards_answer)
    )


def _doubt_the_rows(path: Path, data: "Dataset", line: int, names: list[str], count: int) -> None:
    """A row's number is no proof that it is the same row, as an id is."""
    found = (
        f"Row {line} of {path} shows {' | '.join(names)!r}, but that row of the data has other "
        f"labels ({count} in all)."
    )
    if data.ids is None:
        raise ValueError(
            f"{found} With no --id, rows are matched by number: give the file in the order that "
            "the sheet was made with. If only labels changed, delete that column of the sheet."
        )
    warnings.warn(
        f"{found} Unless you changed the labels, the answers belong to other rows: give the file "
        "and the --id that the sheet was made with.",
        stacklevel=1,
    )


def _enter(path: Path, sheet: "Sheet", data: "Dataset", labels: Any) -> list[int]:
    """Put the sheet's answers into `labels`, and return the row of each of its entries."""
    voted = (data.Y == 1).any(axis=0) | (data.task != "votes")
    classes = [name for name, known in zip(data.label_names, voted, strict=True) if known]
    rows_of, place_of, rows = _matcher(_inputs.row_ids(data)), _matcher(classes), []
    for name, answer, line in zip(sheet.ids, sheet.answers, sheet.lines, strict=True):
        where = f"Row {line} of {path}"
        if (row := rows_of(name)) is None:
            raise ValueError(
                f"{where} has the id {name!r}, which is not the id of one row of the data. Give "
                "the file and the --id that the sheet was made with, or correct the id."
            )
        rows.append(row)
        if answer is None:
            continue
        if (place := place_of(answer)) is None:
            names = list(map(str, classes))
            close = get_close_matches(answer, names, n=1)
            hint = (
                f"Did you mean {close[0]!r}?"
                if close
                else f"Those are {_output.shorten(names, 10)}."
            )
            raise ValueError(
                f"{where} has the label {answer!r}, which is none of the classes. {hint} Write "
                "one class or nothing, or add a new one to that row's labels or votes in the data."
            )
        if labels[row] not in (None, classes[place]):
            raise ValueError(
                f"{where} says that {name!r} is {classes[place]!r}, but another answer says "
                f"{labels[row]!r}. Make the two agree."
            )
        labels[row] = classes[place]
    return rows


def _matcher(values: Iterable[Any]) -> Callable[[str], int | None]:
    """A function from a sheet's text to the position of the one value that it can mean."""
    texts = list(map(str, values))
    exact = _lone_places(texts)

    @cache
    def near() -> dict[str, int]:  # slow for many ids, and most sheets never need it
        return _lone_places(list(map(_as_a_spreadsheet_keeps, texts)))

    return lambda text: exact[text] if text in exact else near().get(_as_a_spreadsheet_keeps(text))


def _lone_places(keys: list[str]) -> dict[str, int]:
    counts = Counter(keys)
    return {key: place for place, key in enumerate(keys) if counts[key] == 1}


def _as_a_spreadsheet_keeps(text: str) -> str:
    """Without what a spreadsheet or a typist changes: case, spaces, and zeros before a number."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).removeprefix("'").casefold()
    digits = text.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else text
