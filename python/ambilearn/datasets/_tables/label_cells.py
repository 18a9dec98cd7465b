"""Labels as people write them in cells: names such as `cat|dog`, or one marked column a label."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..._labels.reading import encode_labels
from ..._utils.types import Array
from .._files import check_cells
from .._names import fold, spellings, tidy
from .._notes import Notes, quoted
from .._options import Options

_MARKS = {
    **dict.fromkeys(["1", "+1", "true", "yes", "y", "x", "✓", "✔", "√", "是"], 1.0),
    **dict.fromkeys(["0", "false", "no", "n", "否"], 0.0),
    **dict.fromkeys(["", "?", "na", "n/a", "nan", "#n/a"], np.nan),
    "-1": -1.0,
}
_LIKELY_BLANKS = {"?", "-", "na", "n/a", "#n/a", "nan", "null"}
_OTHER_SEPARATORS = (" or ", *"|;,/\uff5c\uff1b\uff0c\u3001")  # the last four are typed in Chinese
_PRINTED_LIST = re.compile(r"""[\[{(]['"]|[\[{][0-9]+[\]}]$""")  # as pandas saves a list or a set


def read_label_names(cells: list[str], options: Options, notes: Notes) -> tuple[Array, list[str]]:
    """Return the label matrix, with a row of NaN for a blank cell, and the sorted names."""
    rows = [split_names(cell, options.label_separator) for cell in cells]
    if not options.match_case:
        spelt = spellings(name for row in rows for name in row)
        if merged := [f"{name!r} as {to!r}" for name, to in spelt.items() if name != to]:
            notes.warn(
                f"Labels that differ only in letter case are one label: {', '.join(merged[:5])}. "
                "--match-case keeps them apart."
            )
            rows = [[spelt[name] for name in row] for row in rows]
    names = sorted({name for row in rows for name in row})
    if all(re.fullmatch(r"[+-]?[0-9]{1,18}", name) for name in names):
        names.sort(key=int)
    if not names:
        if options.needs_labels:
            raise ValueError("Its labels are all blank.")
        return np.zeros((len(rows), 0), dtype=np.float32), []
    check_cells((len(rows), len(names)), "The label matrix")
    _warn_of_odd_names(names, options.label_separator, notes)
    Y = np.array(encode_labels(rows, classes=names), dtype=np.float32, order="C")
    Y[~Y.any(axis=1)] = np.nan
    return Y, names


def split_names(cell: str, separator: str) -> list[str]:
    return [_whole(name) for part in cell.split(separator) if (name := tidy(part))]


def read_label_marks(cells: Array, place: Callable[[int, int], str], notes: Notes) -> Array:
    """Return the label matrix of columns that hold 0/1, yes/no or ticks; `place` names a cell."""
    codes, texts = pd.factorize(cells.ravel())
    values = np.array([_MARKS.get(_whole(fold(text).replace(",", ".")), 2) for text in texts])
    Y = values.astype(np.float32)[codes].reshape(cells.shape)
    if (Y == 2).any():
        row, column = np.argwhere(Y == 2)[0]
        raise ValueError(
            f"{place(row, column)} has {cells[row, column]!r}, but a label column holds 1 or 0, "
            "yes or no, or x or nothing. For a column of label names, use --labels."
        )
    if (Y == -1).any() and (Y == 0).any():
        raise ValueError(
            f"{place(*np.argwhere(Y == -1)[0])} has -1, and other label cells have 0, so either "
            "could mean absent. Write 1 for present, 0 for absent and nothing for unknown."
        )
    Y[Y == -1] = 0
    if not (Y == 0).any() and (cells == "").any():
        notes.say("No label cell has a 0, so a blank beside a marked label means absent.")
        Y[(cells == "") & (Y == 1).any(axis=1, keepdims=True)] = 0
    return Y


def _whole(name: str) -> str:
    """pandas writes the class 1 as 1.0 once its column has a blank."""
    return name[:-2] if name.endswith(".0") and name[:-2].lstrip("+-").isdigit() else name


def _warn_of_odd_names(names: list[str], separator: str, notes: Notes) -> None:
    if lists := [name for name in names if _PRINTED_LIST.match(name)]:
        notes.warn(
            f"{lists[0]!r} is read as one label, brackets and all. If the cells are Python lists, "
            f"save them as names joined by {separator!r}."
        )
    for other in _OTHER_SEPARATORS:
        parts = [part for name in names for part in {fold(part) for part in name.split(other)}]
        if len(set(parts)) < len(parts) and (joined := [n for n in names if other in n]):
            notes.warn(
                f"{joined[0]!r} is read as one label. If it is several, pass --label-separator "
                f"{other!r}, and use that between all names."
            )
    if blanks := [name for name in names if fold(name) in _LIKELY_BLANKS]:
        notes.warn(f"{quoted(blanks)} is read as a label. If it means unknown, empty those cells.")
