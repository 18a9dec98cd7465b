"""Labels that somebody has checked: one label, or nothing, for each row."""

from collections import Counter
from difflib import get_close_matches

import numpy as np
import pandas as pd

from .._utils.types import Array, Indices, Mask, MatrixLike
from .cells import Notation, read_cells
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
    values = np.asarray(verified, dtype=object)
    if values.shape != (n_rows,):
        raise ValueError(
            f"verified has shape {values.shape}, but there are {n_rows} rows. Give one label, or "
            "None, for each row."
        )
    rows = np.flatnonzero(pd.notna(values))
    exact = {label: place for place, label in enumerate(classes.tolist())}
    # Spaces, case and "1.0" for 1 do not count, unless they tell two classes apart.
    keys = [label_key(label) for label in exact]
    counts = Counter(keys)
    loose = {"-1": -1} | {key: place for place, key in enumerate(keys) if counts[key] == 1}

    def where(position: int) -> str:
        return f"Row {rows[position]} of verified"

    cells = read_cells(values[rows], Notation(known=frozenset(exact)), None, where)
    if cells.marks is not None:
        raise ValueError(f"{where(0)} is a list of marks. Give the label itself, or None.")
    places = np.full(len(cells.members), -1, np.intp)
    for entry, names in enumerate(cells.members):
        if not names:
            continue
        place = exact.get(names[0], loose.get(label_key(names[0])))
        if place is not None and len(set(names)) == 1:
            places[entry] = place
            continue
        start = f"{where(int(np.argmax(cells.codes == entry)))} has {quoted(names)}"
        if len(set(names)) > 1:
            raise ValueError(f"{start}. Give the one true label, or None if it is not known.")
        close = get_close_matches(label_key(names[0]), keys, n=1)
        hint = f" Did you mean {quoted([classes[keys.index(close[0])]])}?" if close else ""
        raise ValueError(
            f"{start}, which is not one of the classes {quoted(classes)}.{hint} Correct the "
            f"spelling or, if it is a new class, {remedy}."
        )
    codes = np.full(n_rows, -1, np.intp)
    codes[rows] = places[cells.codes]
    return codes


def read_at_random(at_random: MatrixLike, verified: Indices) -> Mask:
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
