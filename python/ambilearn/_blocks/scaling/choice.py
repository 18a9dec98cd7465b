"""Learning the scaling that the parameter `scaling` names."""

from dataclasses import replace

import numpy as np

from ..._utils.types import Floats, Indices, Mask, Matrix, is_sparse
from ..rows import as_csr, dense_rows, is_mostly_zero
from .columns import Columns, extremes, mean_and_deviation
from .far_values import ordinary_ranges, warn_of_far_values
from .scaler import Scaler

SCALINGS = ("auto", "standard", "minmax", "unit", "sphere", None)
# Unit length alone discards a row's size, which is most of the signal in a table with few
# features. A constant coordinate of this many standard deviations keeps it, as an angle.
_SPHERE_LIFT = 3.0
# Of many features, the weak directions are mostly noise, which whitening would magnify.
_FEW_FEATURES = 50
_ROWS_A_FEATURE = 20
# Added to the variance of each direction, so that none grows more than about fourfold.
_SHRINKAGE = 0.05
# Texts differ from each other almost equally, so a number beside them needs little weight to
# count: this share of the words' for each number, and at most the second share for all.
_NUMBER_SHARE, _NUMBERS_SHARE = 0.02, 0.25
# A rare column whose values are this many times larger or smaller than usual has another unit.
_OTHER_UNIT = 30


def fit_scaler(
    X: Matrix,
    scaling: str | None,
    *,
    auto: str | None = "standard",
    keep_sparse: bool = False,
    warn: bool = False,
    bags: Indices | None = None,
) -> Scaler:
    """Learn one of `SCALINGS` from dense or CSR rows; with `keep_sparse`, to give CSR if it can.

    "auto" draws far values in, and gives a text rows of length 1. Other tables get the scaling
    that `auto` names, but their 0/1 columns are not magnified. `auto` may also be "whitened": the
    sphere of decorrelated z-scores where features are few, and otherwise z-scores. With
    ``auto=None``, far values are drawn in and nothing else changes. `bags` has the offsets of
    the bags that the rows belong to, so that a warning can name one.
    """
    X = as_csr(X) if is_sparse(X) else X
    if scaling == "auto" or warn:
        columns = Columns(X)
        ranges = ordinary_ranges(X, columns)
        if warn:
            warn_of_far_values(X, ranges, scaling, bags)
    scaler = _automatic(X, auto, columns, ranges) if scaling == "auto" else _named(X, scaling)
    if keep_sparse and scaler.whitening is None and is_mostly_zero(scaler.offset[None]):
        return replace(scaler, sparse=True)
    return scaler


def _named(X: Matrix, kind: str | None) -> Scaler:
    """A column that is constant in X counts for nothing under a scaling of columns."""
    offset: Floats = np.zeros(X.shape[1])
    factor = np.ones(X.shape[1])
    if kind in ("standard", "minmax", "sphere"):
        low, high = extremes(X)
        offset, spread = (low, high - low) if kind == "minmax" else mean_and_deviation(X)
        # A range of a few units in the last place is rounding, which must not be magnified.
        varies = (high - low > 4 * np.finfo(X.dtype).eps * np.abs(high)) & (spread > 1e-300)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    lift = _SPHERE_LIFT if kind == "sphere" else 0.0
    return Scaler(offset, factor, lift, kind in ("unit", "sphere"))


def _automatic(X: Matrix, kind: str | None, columns: Columns, ranges: Floats | None) -> Scaler:
    drawing_in = replace(_named(X, None), ranges=ranges, sparse=is_sparse(X))
    if kind is None:
        return replace(drawing_in, sparse=False)
    if ranges is not None:
        X = drawing_in.transform(X)
    # The range 0 to 1 leaves a text of 0 and 1 as it is, which is how its papers use it.
    binary = columns.flags.mean() > 0.99 and (columns.flags | columns.rare).all()
    if columns.words is not None and not (kind == "minmax" and binary):
        return replace(_for_text(X, columns, columns.words), ranges=ranges)
    scaler = _named(X, "standard" if kind == "whitened" else kind)
    if kind == "minmax" and ranges is not None:
        bounded = np.isfinite(ranges[0])
        scaler.offset[bounded], scaler.factor[bounded] = (
            ranges[0, bounded],
            1 / np.diff(ranges[:, bounded], axis=0)[0],
        )
    if kind != "unit":
        _weigh_flags(X, scaler, columns)
    few = X.shape[1] <= min(_FEW_FEATURES, X.shape[0] / _ROWS_A_FEATURE)
    if kind == "whitened" and few:
        scores = dense_rows(scaler.transform(X))
        variances, axes = np.linalg.eigh((scores.T @ scores).astype(np.float64) / len(scores))
        whitening = axes / np.sqrt(variances.clip(min=0) + _SHRINKAGE) @ axes.T
        scaler = replace(scaler, whitening=whitening, lift=_SPHERE_LIFT, unit_rows=True)
    return replace(scaler, ranges=ranges)


def _weigh_flags(X: Matrix, scaler: Scaler, columns: Columns) -> None:
    """Make a category count about as much as one number, however many values it has.

    A z-score would give each of its 0/1 columns that weight. A flag that is on in half of the rows
    keeps its z-score.
    """
    flags = columns.flags & (scaler.factor > 0)
    numbers = ~columns.flags & ~columns.rare & (scaler.factor > 0)
    if not flags.any() or (not numbers.any() and (scaler.factor[flags] == 1).all()):
        return
    spreads = (mean_and_deviation(X)[1] * scaler.factor)[numbers]
    usual = np.sqrt(np.mean(spreads**2)) if numbers.any() else 1.0
    shares = columns.shares[flags]
    scaler.factor[flags] = usual / (1 - np.sqrt(shares * (1 - shares)))
    scaler.offset[flags & columns.rare] = 0  # so that sparse rows can stay sparse


def _for_text(X: Matrix, columns: Columns, words: Mask) -> Scaler:
    """Rows of length 1. z-scores would magnify the rare words."""
    scaler = _named(X, "unit")
    used = words & (columns.shares > 0)
    sizes = np.sqrt(columns.energies[used] / columns.shares[used])
    ratios = np.median(sizes) / np.maximum(sizes, 1e-150)
    scaler.factor[used] = np.where(np.abs(np.log(ratios)) > np.log(_OTHER_UNIT), ratios, 1)
    if not words.all():
        numbers = _named(X[:, ~words], "standard")
        share = min(_NUMBER_SHARE, _NUMBERS_SHARE / len(numbers.factor))
        weight = np.sqrt(share * (columns.energies * scaler.factor**2)[words].sum())
        scaler.offset[~words], scaler.factor[~words] = numbers.offset, weight * numbers.factor
    return scaler
