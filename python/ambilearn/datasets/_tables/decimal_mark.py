"""Whether a table writes 1.5 or 1,5."""

import re
from collections import Counter
from itertools import filterfalse

import numpy as np

from ..._utils.types import Array
from .._notes import Notes
from .._options import Options
from .grid import Grid

_FRACTION = {mark: re.compile(rf"[-+]?[0-9]*[{mark}][0-9]+(?:[eE][-+]?[0-9]+)?") for mark in ".,"}
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def decimal_mark(grid: Grid, columns: list[int], options: Options, notes: Notes) -> str:
    if given := _given_mark(options):
        return given
    if grid.sep is None:
        return "."
    texts = [grid.columns[column] for column in columns if not grid.holds_numbers(column)]
    parsed = [c for c in columns if grid.holds_numbers(c) and c in grid.samples]
    if grid.sep != ";" and grid.decimal != "," and not any(map(_has_comma_fraction, texts)):
        return "."
    if parsed:
        # They all have one mark, so their other cells could only add to its lead.
        sure = _sure_fractions([*texts, *(grid.samples[column] for column in parsed)])
        if sure[str(grid.decimal)] > min(sure.values()):
            return str(grid.decimal)
    texts = grid.texts([c for c in columns if c in parsed or not grid.holds_numbers(c)])
    sure = _sure_fractions(texts)
    if any(sure.values()):
        return "," if sure[","] > sure["."] else "."
    if grid.sep != ";" or not texts:
        return "."
    # 1,234 proves nothing, except that semicolons are used where the comma is the decimal mark.
    cells = dict.fromkeys(np.column_stack(texts).ravel().tolist())
    for mark in ".,":
        if doubtful := next(filter(_FRACTION[mark].fullmatch, cells), None):
            notes.warn(
                f"In numbers such as {doubtful}, {mark!r} is read as the decimal mark. If it "
                f"separates thousands, pass --thousands {mark!r}."
            )
            return mark
    return "."


def likely_mark(samples: list[Array], sep: str, options: Options) -> str:
    """A guess from some cells. A wrong one costs only time."""
    if given := _given_mark(options):
        return given
    if sep != ";" and not any(map(_has_comma_fraction, samples)):
        return "."
    sure = _sure_fractions(samples)
    return "," if sure[","] + (sep == ";") > sure["."] else "."


def _given_mark(options: Options) -> str | None:
    return options.decimal or {".": ",", ",": "."}.get(options.thousands or "")


def _has_comma_fraction(cells: Array) -> bool:
    distinct = set(cells.tolist())
    return "," in "".join(distinct) and any(map(_FRACTION[","].fullmatch, distinct))


def _sure_fractions(columns: list[Array]) -> dict[str, int]:
    """For each mark, the cells in which it can only be the decimal mark."""
    sure = dict.fromkeys(".,", 0)
    for cells in columns:
        counts = Counter(cells.tolist())
        for mark in set(sure).intersection("".join(counts)):
            fractions = filter(_FRACTION[mark].fullmatch, counts)
            sure[mark] += sum(counts[text] for text in filterfalse(_GROUPED.fullmatch, fractions))
    return sure
