"""Rows are matched by position. An index of pandas can show that this is not what was meant."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.frames import to_pandas
from .._utils.note import Note, Place
from .notes import Notes, quoted


def disorder(X: object, values: object, name: str) -> Note | None:
    """A message if both have the same ids in different orders. A default index has no ids."""
    ours, theirs = _index(X), _index(values)
    if ours is None or theirs is None or _is_default(ours):
        return None
    return _disorder(ours, theirs, name)


def by_position(X: object, y: object, **columns: Any) -> dict[str, Any]:
    """Warn of what seems to be in another order than X. Return `columns` without their indexes.

    A column that was sorted, as a table of answers often is, shows even beside a default index.
    """
    notes = Notes()
    if message := disorder(X, y, "y"):
        notes.add(message, warning=True)
    known = [index for index in (_index(X), _index(y)) if index is not None]
    for name, column in columns.items():
        column = columns[name] = to_pandas(column)
        if isinstance(column, pd.Series):
            columns[name] = column.to_numpy()
            ours = known[0] if known else pd.RangeIndex(len(column))
            if not any(map(column.index.equals, known)) and (
                message := _disorder(ours, column.index, name)
            ):
                notes.add(message, warning=True)
    notes.raise_warnings("Rows are matched by position")
    return columns


def _index(values: object) -> Any:
    return values.index if isinstance(values, pd.DataFrame | pd.Series) else None


def _is_default(index: Any) -> bool:
    return bool(pd.RangeIndex(len(index)).equals(index))


def _disorder(ours: Any, theirs: Any, name: str) -> Note | None:
    if len(ours) != len(theirs) or ours.equals(theirs) or _is_default(theirs):
        return None
    if ours.nlevels != theirs.nlevels or not (ours.is_unique and ours.isin(theirs).all()):
        return None
    row = int(np.argmax(ours.to_numpy() != theirs.to_numpy()))
    return Note(
        "other-order",
        "{place} has the id {ours}, but that of {name} has {theirs}. Put them in one order, as "
        "{name}.loc[X.index] does; if they are in one order, pass {name}.to_numpy().",
        Place.in_argument("X", row),
        name=name,
        ours=quoted([ours[row]]),
        theirs=quoted([theirs[row]]),
    )
