"""Views of a table. Each is learnt from training rows, and turns rows into float32 points.

Every view takes dense and CSR rows alike, treats each row by itself, and is bounded, so that one
wild value spoils no other row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ..._blocks.rows import as_csr, dense_rows, is_mostly_zero, row_blocks
from ..._blocks.scaling.choice import fit_scaler
from ..._blocks.scaling.scaler import Scaler, unit_rows
from ..._utils.state import State
from ..._utils.types import Csr, Floats, Indices, Matrix, is_sparse
from ..rows.samples import View, dense_columns, known_rows

# Ranks are read from at most this many training values of each column.
_KNOTS = 2048
# Scaled values are cut here: in standard deviations, or in ranges for min-max.
_BOUNDS = {"sphere": (-1.0, 1.0), "standard": (-30.0, 30.0), "minmax": (0.0, 4.0)}


@dataclass(frozen=True)
class GivenView(State):
    """The samples as they are. Rows are made CSR or dense, as suited the training rows."""

    as_sparse: bool

    @classmethod
    def fit(cls, X: Matrix) -> Self:
        return cls(is_mostly_zero(X))

    def transform(self, samples: Matrix) -> Matrix:
        if self.as_sparse:
            return as_csr(samples)
        return samples.toarray() if is_sparse(samples) else samples


@dataclass(frozen=True)
class ScaledView(State):
    """Some columns under a `Scaler`, cut at `low` and `high`."""

    columns: Indices
    scaler: Scaler
    low: float
    high: float

    def __post_init__(self) -> None:
        self._check_shapes(columns="columns", low="", high="")

    @classmethod
    def fit(cls, X: Matrix, columns: Indices, kind: str) -> Self:
        """`kind` is "sphere", "standard" or "minmax"."""
        return cls(
            columns, fit_scaler(dense_columns(X, columns), "auto", auto=kind), *_BOUNDS[kind]
        )

    def transform(self, samples: Matrix) -> Floats:
        scaled = dense_rows(self.scaler.transform(dense_columns(samples, self.columns)))
        return np.asarray(scaled.clip(self.low, self.high, out=scaled), np.float32)


@dataclass(frozen=True)
class AmountView(State):
    """Columns in their own units, as histograms need; only a negative column is moved up to 0."""

    minmax: ScaledView
    ranges: Floats
    floors: Floats

    def __post_init__(self) -> None:
        self._check_shapes(ranges="columns", floors="columns")

    @classmethod
    def of(cls, minmax: ScaledView) -> Self:
        factor, offset = minmax.scaler.factor, minmax.scaler.offset
        ranges = np.divide(1, factor, out=np.zeros_like(factor), where=factor > 0)
        # A floor far above the range would leave float32 no digits for the differences.
        floors = offset.clip(0, 1000 * ranges)
        unit = ranges.max() or 1.0
        return cls(minmax, (ranges / unit).astype(np.float32), (floors / unit).astype(np.float32))

    def transform(self, samples: Matrix) -> Floats:
        return self.minmax.transform(samples) * self.ranges + self.floors


@dataclass(frozen=True)
class RankView(State):
    """The share of a column's training values below each value; equal ones count half."""

    columns: Indices
    knots: Floats

    def __post_init__(self) -> None:
        self._check_shapes(columns="columns", knots="columns knots")

    @classmethod
    def fit(cls, X: Matrix, columns: Indices) -> Self:
        n_rows = X.shape[0]
        kept = ((np.arange(min(n_rows, _KNOTS)) + 0.5) * max(n_rows / _KNOTS, 1)).astype(np.intp)
        parts = (dense_columns(X, columns[part]).T for part in row_blocks(len(columns), n_rows))
        return cls(columns, np.vstack([np.sort(part, axis=1)[:, kept] for part in parts]))

    def transform(self, samples: Matrix) -> Floats:
        ranks = np.empty((samples.shape[0], len(self.columns)), np.float32)
        for block in row_blocks(*ranks.shape):
            table = dense_columns(samples[block], self.columns).T.astype(self.knots.dtype, "C")
            for knots, values in zip(self.knots, table, strict=True):
                values[:] = knots.searchsorted(values) + knots.searchsorted(values, "right")
            ranks[block] = table.T / (2 * self.knots.shape[1])
        # A column that never varied says nothing, whatever a new row holds.
        ranks[:, self.knots[:, 0] == self.knots[:, -1]] = 0.5
        return ranks


@dataclass(frozen=True)
class TextView(State):
    """CSR rows of ``sqrt(x) * idf`` at length 1. Signs are kept, and sizes cut at `ceiling`."""

    idf: Floats
    ceiling: float

    def __post_init__(self) -> None:
        self._check_shapes(idf="features", ceiling="")

    @classmethod
    def fit(cls, rows: Csr) -> Self:
        """Learn from rows that come from `as_csr`."""
        n_rows = rows.shape[0]
        used = np.bincount(rows.indices, minlength=rows.shape[1])
        # What is large for a word is judged on the rarer columns: the others may be measurements.
        largest = abs(rows[:, np.flatnonzero(used <= max(n_rows / 2, 1))]).max(axis=1).data
        ceiling = 4 * float(np.median(largest[largest > 0])) if largest.any() else 1.0
        return cls(np.where(used > 0, np.log((1 + n_rows) / (1 + used)) + 1, 0), ceiling)

    def transform(self, samples: Matrix) -> Matrix:
        rows = as_csr(samples)
        sizes = np.sqrt(np.minimum(np.abs(rows.data) / self.ceiling, 1))
        rows.data = (np.copysign(sizes, rows.data) * _at_entries(self.idf, rows)).astype(np.float32)
        return unit_rows(rows)


@dataclass(frozen=True)
class MixedView(State):
    """Words and the ranks of numbers side by side, in CSR rows, with about equal spread."""

    words: TextView
    numbers: RankView

    def transform(self, samples: Matrix) -> Matrix:
        # Ranks have a variance of 1/12.
        ranks = (self.numbers.transform(samples) - 0.5) * (12 / len(self.numbers.columns)) ** 0.5
        sides = [as_csr(self.words.transform(samples)), as_csr(ranks).astype(np.float32)]
        return sparse.hstack(sides, "csr")


@dataclass(frozen=True)
class WeightedView(State):
    """Another view with a weight for each column. CSR points then get length 1 again."""

    view: View
    weights: Floats

    def __post_init__(self) -> None:
        self._check_shapes(weights="columns")

    def transform(self, samples: Matrix) -> Matrix:
        points = known_rows(self.view.transform(samples))
        if not is_sparse(points):
            return points * self.weights
        points.data *= _at_entries(self.weights, points)
        return unit_rows(points)


def _at_entries(by_column: Floats, rows: Csr) -> Floats:
    """Each stored entry's value of `by_column`. In a damaged model file, the two may not fit."""
    if len(by_column) != rows.shape[1]:
        raise ValueError(
            f"The model is damaged: one part has {len(by_column)} columns, and another "
            f"{rows.shape[1]}."
        )
    values: Floats = by_column[rows.indices]
    return values
