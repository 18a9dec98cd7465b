"""One column for each label, whose cells say yes or no."""

from collections.abc import Callable, Set

import numpy as np
import pandas as pd

from .._utils.types import Array
from .cells import both_signs
from .notes import Notes, quoted
from .remedies import SEVERAL_COLUMNS
from .spelling import label_key

_TICKS = ("✓", "✔", "√")
_MARKS = {
    **dict.fromkeys(["1", "+1", "true", "t", "yes", "y", "x", *_TICKS, "是"], 1.0),
    **dict.fromkeys(["0", "-0", "false", "f", "no", "n", "否"], 0.0),
    **dict.fromkeys(["", "?", "na", "n/a", "nan", "#n/a"], np.nan),
    "-1": -1.0,
}
_NO_MARK = 2


def read_marks(
    cells: Array, unlabelled: Set[str], notes: Notes, place: Callable[[int, int], str]
) -> Array:
    """Return the float32 matrix of cells that hold 0/1, yes/no or ticks; `place` names a cell."""
    codes, distinct = pd.factorize(cells.ravel())
    # The last key serves the code -1, of None and NaN.
    keys = [*(label_key(str(cell).replace(",", ".")) for cell in distinct), ""]
    values = [np.nan if key in unlabelled else _MARKS.get(key, _NO_MARK) for key in keys]
    Y = np.array(values, dtype=np.float32)[codes].reshape(cells.shape)
    if (Y == _NO_MARK).any():
        row, column = np.argwhere(Y == _NO_MARK)[0]
        cell = quoted([cells[row, column]])
        names = np.mean(Y == _NO_MARK) > 0.5 and cells.shape[1] > 1
        raise ValueError(
            f"{place(row, column)} has {cell}, but a label column holds 1 or 0, yes or no, or x "
            "or nothing. "
            + (
                SEVERAL_COLUMNS
                if names
                else f"If it means unknown, pass --unlabelled {cell}. For a column of label "
                "names, use --labels."
            )
        )
    if (Y == -1).any() and (Y == 0).any():
        raise ValueError(both_signs(place(*np.argwhere(Y == -1)[0])))
    Y[Y == -1] = 0
    if "x" in keys and "x" not in unlabelled and not set(_TICKS).isdisjoint(keys):
        cross = np.argwhere((np.array(keys) == "x")[codes].reshape(Y.shape))[0]
        notes.warn(
            f"{place(*cross)} has an x, which is read as present, as the ticks in other cells "
            "are. If it means absent, replace it with 0."
        )
    blank = np.array([key == "" and key not in unlabelled for key in keys])[codes].reshape(Y.shape)
    if not (Y == 0).any() and blank.any():
        notes.say("No label cell has a 0, so a blank beside a marked label means absent.")
        Y[blank & (Y == 1).any(axis=1, keepdims=True)] = 0
    return Y
