"""The array types that the package passes around: their names, and what works on all of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

if TYPE_CHECKING:
    from typing_extensions import TypeIs

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.RandomState | None
# SciPy's older `csr_matrix` may stand for this, so use only what both have, and never `*`.
Csr: TypeAlias = sparse.csr_array
# Rows behind the input checks: finite floats, dense or sparse.
Matrix: TypeAlias = Floats | Csr
Taken = TypeVar("Taken")


class Shaped(Protocol):
    """An array, a sparse matrix, a frame of any library, or a Dask collection."""

    @property
    def shape(self) -> tuple[Any, ...]: ...


# What a user may hand over, which is checked at run time. A sequence holds rows, sets or labels.
# It is for arguments only: no caller could use a result of this type without testing it.
MatrixLike: TypeAlias = Shaped | Sequence[Any]


def is_sparse(matrix: object) -> "TypeIs[Csr]":
    """SciPy's test. It narrows to CSR, which has the methods that SciPy's base class lacks.

    Unchecked input may be in another format: call `tocsr` before reading its arrays.
    """
    return sparse.issparse(matrix)


def is_dask(value: object) -> bool:
    """Whether this is a Dask collection that lies in parts. Dask is not imported."""
    return hasattr(type(value), "__dask_graph__") and hasattr(type(value), "to_delayed")


def count_samples(samples: MatrixLike) -> int:
    """The number of rows or bags. A sparse matrix has no `len`, and a list no `shape`."""
    return int(samples.shape[0]) if hasattr(samples, "shape") else len(samples)


def take(samples: Taken, which: Indices | slice) -> Taken:
    """Some rows of an array, sparse matrix, DataFrame, sequence or `Bags`. None stays None."""
    rows: Any = samples  # each kind has its own way, and gives back its own kind
    if hasattr(rows, "shape"):
        rows = rows.iloc[which] if hasattr(rows, "iloc") else rows[which]
    elif rows is not None:
        places = np.arange(*which.indices(len(rows))) if isinstance(which, slice) else which
        rows = rows.take(places) if hasattr(rows, "take") else [rows[one] for one in places]
    return cast(Taken, rows)
