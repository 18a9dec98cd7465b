"""Training samples of any kind: dense rows, CSR rows or bags."""

from typing import Any, Protocol, TypeAlias

import numpy as np

from ..._utils.types import Floats, Indices, Matrix, is_sparse
from ...ops._bags import Bags

Samples: TypeAlias = Matrix | Bags


class View(Protocol):
    """A `State` that turns samples into points."""

    def transform(self, samples: Any) -> Samples:
        """Return one point for each sample; the samples are left as they are."""


def count(samples: Samples) -> int:
    """The number of rows or bags."""
    return len(samples) if isinstance(samples, Bags) else int(samples.shape[0])


def known_rows(samples: Samples) -> Matrix:
    """For a step that only tables reach."""
    assert not isinstance(samples, Bags)
    return samples


def dense_columns(rows: Matrix, columns: Indices) -> Floats:
    """Some columns, in rising order, of dense or CSR rows. It need not be a copy."""
    if len(columns) and not 0 <= columns.min() <= columns.max() < rows.shape[1]:
        raise ValueError(f"The model is damaged: it names columns outside the {rows.shape[1]}.")
    chosen = rows if len(columns) == rows.shape[1] else rows[:, columns]
    return np.ascontiguousarray(chosen.toarray() if is_sparse(chosen) else chosen)
