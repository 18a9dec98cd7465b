"""Values that lie far beyond all the others in their column, as codes such as -9999 do."""

from collections.abc import Iterator

import numpy as np

from ..._utils.note import Note
from ..._utils.types import Floats, Indices, Mask, Matrix, is_sparse
from ..._utils.warn import warn_user
from .columns import Columns, extremes

# Far values lie this many times as far from the median as any other does. A long tail has no such
# gap, so it stays as it is.
_GAP = 8
# The few other values of a column that is mostly constant leave wide gaps by chance.
_GAP_AMONG_FEW = 100
_MOST_FAR = 0.2
_FEWEST_ROWS = 20
# Fewer different values than this have no range to be far from.
_FEWEST_OTHERS = 5
# More rows than this share are no accident, so even "auto" speaks of them.
_MOST_UNREMARKED = 0.02


def ordinary_ranges(X: Matrix, columns: Columns) -> Floats | None:
    """Return the (2, d) range of the other values in each column that has far ones, else +-inf."""
    if X.shape[0] < _FEWEST_ROWS:
        return None
    low, high = extremes(X)
    ranges = np.array([[-np.inf], [np.inf]]).repeat(X.shape[1], axis=1)
    ranges[:, columns.flags & (np.maximum(-low, high) > _GAP)] = [[0], [1]]
    frequent = ~columns.flags & ~columns.rare
    if columns.words is not None:
        frequent &= ~columns.words  # rows of length 1 bound the words
    sample, centres, usual = columns.sample(frequent), np.zeros_like(low), np.zeros_like(low)
    if frequent.any():
        centres[frequent] = np.median(sample, axis=0)
        usual[frequent] = np.median(np.abs(sample - centres[frequent]), axis=0)
    suspects = ~columns.flags if columns.words is None else frequent
    suspects = suspects & (np.maximum(high - centres, centres - low) > _GAP * usual)
    for column, values in zip(np.flatnonzero(suspects), _each_column(X, suspects), strict=True):
        offsets = np.abs(values.astype(np.float64) - centres[column])
        moved = offsets[offsets > 0]
        start = max(len(moved) - int(_MOST_FAR * len(moved)) - 1, 0)
        tail = np.sort(np.partition(moved, start)[start:])
        gap = _GAP if 4 * len(moved) >= len(values) else _GAP_AMONG_FEW
        gaps = np.flatnonzero(tail[1:] > gap * tail[:-1])
        near = values[offsets <= tail[gaps[0]]] if gaps.size else values
        if frequent[column]:
            near = _without_common_code(near)
        if len(near) < len(values):
            ranges[:, column] = near.min(), near.max()
    return ranges if np.isfinite(ranges).any() else None


def _each_column(X: Matrix, chosen: Mask) -> Iterator[Floats]:
    if not is_sparse(X):
        return (X[:, column] for column in np.flatnonzero(chosen))
    by_column = X[:, chosen].tocsc()
    return (by_column[:, [place]].toarray()[:, 0] for place in range(by_column.shape[1]))


def _without_common_code(values: Floats) -> Floats:
    """Leave out one far value that so many rows hold that it is no tail. 0 is never a code."""
    for code in values.min(), values.max():
        others: Floats = values[values != code]
        if code == 0 or not 0 < len(others) < (1 - _MOST_FAR / 2) * len(values):
            continue
        low, high = float(others.min()), float(others.max())
        far = max(low - float(code), float(code) - high) > _GAP * (high - low)
        if far and len(np.unique(others)) >= _FEWEST_OTHERS:
            return others
    return values


def draw_in(values: Floats, low: Floats, high: Floats) -> Floats:
    """Bring the values outside a range to within about two widths of it, in their order."""
    inside = values.clip(low, high)
    excess, unit = values - inside, np.where(np.isfinite(low), (high - low) / 2, 1)
    drawn: Floats = inside + np.sign(excess) * unit * np.log1p(np.log1p(np.abs(excess) / unit))
    return drawn


def warn_of_far_values(
    X: Matrix, ranges: Floats | None, scaling: str | None, bags: Indices | None
) -> None:
    """Name a far value, unless "auto" has dealt with the few that there are."""
    if ranges is None or scaling == "unit":
        return
    bounded = np.flatnonzero(np.isfinite(ranges[0]))[:100]
    values = X[:, bounded].toarray() if is_sparse(X) else X[:, bounded]
    far = (values < ranges[0, bounded]) | (values > ranges[1, bounded])
    rows = np.flatnonzero(far.any(axis=1))
    # Name the value that most rows hold, counting it once in each row.
    held = np.sort(np.where(far, values, np.nan)[rows], axis=1)
    first_of_its_value = np.diff(held, axis=1, prepend=-np.inf) > 0
    codes, counts = np.unique(held[first_of_its_value], return_counts=True)
    found = codes[counts.argmax()]
    row, place = np.argwhere(far & (values == found))[0]
    if scaling != "auto":
        remedy = 'That can spoil the whole model. Correct it, or use scaling="auto".'
    elif counts.max() > max(_MOST_UNREMARKED * len(far), 2):
        remedy = "If it stands for a missing value, impute it: it is now read as a number."
    else:
        return
    where = f"row {row}"
    if bags is not None:
        bag = bags.searchsorted(row, side="right") - 1
        where = f"bag {bag}, row {row - bags[bag]}"
    warn_user(
        Note(
            "far-value",
            "X has {value:g} in {where}, column {column}, far beyond that column's other values; "
            "{count:,} of {n_rows:,} rows hold such a value. {remedy}",
            value=found,
            where=where,
            column=bounded[place],
            count=len(rows),
            n_rows=len(far),
            remedy=remedy,
        )
    )
