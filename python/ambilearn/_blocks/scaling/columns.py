"""What the columns of dense or CSR rows hold: words, 0/1 flags, or measurements."""

from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from ..._utils.cached import cached_property
from ..._utils.types import Floats, Indices, Mask, Matrix, is_sparse
from ..rows import dense_rows, draw

# A column that is non-zero in less than this share of the rows is rare.
_RARE = 0.25
_FEWEST_WORDS = 20
_SAMPLED_ROWS = 4096


class Columns:
    """Facts about the columns of X. They are the same for a sparse matrix and its dense copy."""

    def __init__(self, X: Matrix) -> None:
        self.shares = _counts(X != 0, axis=0) / X.shape[0]
        rare = self.shares < _RARE
        if rare.sum() >= _FEWEST_WORDS:
            # A row that fills most of the rare columns is a row of codes, such as -9999.
            ordinary = _counts(X[:, rare] != 0, axis=1) <= rare.sum() / 2
            if not ordinary.all() and ordinary.any():
                X = X[ordinary]
                self.shares = _counts(X != 0, axis=0) / X.shape[0]
        self.rows, self.rare = X, self.shares < _RARE
        self.flags: Mask = _counts(X == 1, axis=0) / X.shape[0] == self.shares

    def sample(self, columns: Mask) -> Floats:
        """Return some columns of a few thousand rows, dense."""
        rows = self._sampled_rows[:, columns]
        return dense_rows(rows).astype(np.float64) if columns.any() else np.empty(rows.shape)

    @cached_property
    def _sampled_rows(self) -> Matrix:
        return self.rows[draw(self.rows.shape[0], _SAMPLED_ROWS, np.random.default_rng(0))]

    @cached_property
    def energies(self) -> Floats:
        """Each column's mean square."""
        mean, deviation = mean_and_deviation(self.rows)
        return mean**2 + deviation**2

    @cached_property
    def words(self) -> Mask | None:
        """The columns that count or weigh words, or None if X is not text.

        The other columns of a text are measurements, such as its length, which would drown them.
        """
        if len(self.shares) < _FEWEST_WORDS or not 0 < self.shares.mean() < 2 * _RARE:
            return None
        frequent, rare_words = ~self.rare & ~self.flags, (self.rare & ~self.flags).sum()
        if frequent.any() and rare_words < min(_FEWEST_WORDS, len(self.shares) / 2):
            return None  # categories, beside some numbers
        values, words = self.sample(frequent), np.ones(len(self.shares), bool)
        loud = np.median(values**2, axis=0) > self.energies[self.rare].sum()
        words[frequent] = ~loud & ((values < 0).mean(axis=0) < 0.05)
        if self.shares.mean() < _RARE and rare_words >= 4 * frequent.sum():
            return words
        # Long texts, or a small vocabulary, make many words frequent. TF-IDF still shows itself.
        return words if frequent.any() and self._have_unit_length(words) else None

    def _have_unit_length(self, columns: Mask) -> bool:
        squares = row_norms(self._sampled_rows[:, columns].astype(np.float64), squared=True)
        return bool(np.sum(np.abs(squares - 1) < 0.02) > 0.9 * np.count_nonzero(squares))


def extremes(X: Matrix) -> tuple[Floats, Floats]:
    """Return each column's least and greatest value, in float64."""
    low, high = min_max_axis(X, axis=0) if is_sparse(X) else (X.min(axis=0), X.max(axis=0))
    return low.astype(np.float64), high.astype(np.float64)


def mean_and_deviation(X: Matrix) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation, in float64."""
    if is_sparse(X):
        mean, variance = mean_variance_axis(X.astype(np.float64, copy=False), axis=0)
        return mean, np.sqrt(variance)
    mean = X.mean(axis=0, dtype=np.float64)
    centred = X - mean.astype(X.dtype)
    return mean, np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(X))


def _counts(indicators: Any, axis: int) -> Indices:
    return np.asarray(indicators.sum(axis=axis)).ravel()
