"""Labels that somebody has checked: one label, or nothing, for each row."""

import numpy as np
import pandas as pd

from .._utils.frames import to_pandas
from .._utils.note import Place, refusal
from .._utils.types import Array, Indices, Mask, MatrixLike
from .cells import read_cells
from .classes import ClassIndex
from .notation import Notation
from .notes import quoted
from .spelling import label_key


def read_verified(
    verified: MatrixLike,
    n_rows: int,
    classes: Array,
    *,
    remedy: str = "add it to that row's candidates",
) -> Indices:
    """Return the position in `classes` of each row's verified label, or -1 where it has none.

    None, NaN and a blank mean that a row is not verified, and so does -1 unless it is a class. A
    label that is no class is refused, since it is most often a slip; `remedy` makes it a class.
    """
    if verified is None:
        return np.full(n_rows, -1, np.intp)
    values = verified_cells(verified, n_rows)
    rows, index = np.flatnonzero(pd.notna(values)), ClassIndex(classes)

    def where(position: int) -> Place:
        return Place.in_argument("verified", rows[position])

    cells = read_cells(
        values[rows], Notation(known=frozenset(index.classes), caller="fit"), None, where
    )
    if cells.indicators is not None:
        raise ValueError(f"{where(0)} is a list of marks. Give the label itself, or None.")
    found = dict(zip(cells.names, index.find(cells.names).tolist(), strict=True))
    places = np.full(len(cells.members), -1, np.intp)
    for entry, names in enumerate(cells.members):
        if not names:
            continue
        if len(set(names)) == 1 and (found[names[0]] >= 0 or label_key(names[0]) == "-1"):
            places[entry] = found[names[0]]
            continue
        cause = ". Give the one true label, or None if it is not known."
        if len(set(names)) == 1:
            close = index.closest(names[0])
            hint = "" if close is None else f" Did you mean {quoted([close])}?"
            cause = (
                f", which is not one of the classes {quoted(classes)}.{hint} Correct the spelling "
                f"or, if it is a new class, {remedy}."
            )
        place, shown = where(int(np.argmax(cells.codes == entry))), quoted(names)
        raise refusal("verified", "{place} has {names}{cause}", place, names=shown, cause=cause)
    codes = np.full(n_rows, -1, np.intp)
    codes[rows] = places[cells.codes]
    return codes


def verified_cells(verified: MatrixLike, n_rows: int) -> Array:
    """One object for each row. What is masked is not verified."""
    values = np.asarray(to_pandas(verified), dtype=object)
    if values.shape != (n_rows,):
        raise ValueError(
            f"verified has shape {values.shape}, but there are {n_rows} rows. Give one label, or "
            "None, for each row."
        )
    masked = isinstance(verified, np.ma.MaskedArray) and np.ma.getmaskarray(verified)
    return np.where(masked, np.array(None), values)


def read_at_random(at_random: MatrixLike | bool | None, verified: Indices) -> Mask:
    """Return which verified rows are a random sample: all, none, or those that a mask marks."""
    mask = np.asarray(False if at_random is None else at_random)
    if mask.dtype != bool or mask.shape not in ((), verified.shape):
        raise ValueError(
            "verified_at_random must be True, False, or one of those for each of the "
            f"{len(verified)} rows."
        )
    if mask.any() and (verified < 0).all():
        raise ValueError("verified_at_random needs verified labels. Pass them as verified.")
    drawn: Mask = mask & (verified >= 0)
    return drawn
