"""The array types that the package passes around: their names, and what works on all of them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.RandomState | None

# What a user may hand over (array, list, sparse matrix, DataFrame); checked at run time.
MatrixLike: TypeAlias = Any


def is_sparse(matrix: MatrixLike) -> bool:
    """SciPy's test, without the type guard that narrows to a base class with no methods."""
    return sparse.issparse(matrix)


def is_dask(value: MatrixLike) -> bool:
    """Whether this is a Dask collection that lies in parts. Dask is not imported."""
    return hasattr(type(value), "__dask_graph__") and hasattr(type(value), "to_delayed")


def count_samples(samples: MatrixLike) -> int:
    """The number of rows or bags. A sparse matrix has no `len`, and a list no `shape`."""
    return int(samples.shape[0]) if hasattr(samples, "shape") else len(samples)


def take(samples: MatrixLike, which: Indices | slice) -> MatrixLike:
    """Some rows of an array, sparse matrix, DataFrame, sequence or `Bags`. None stays None."""
    if samples is None:
        return None
    if hasattr(samples, "shape"):
        return samples.iloc[which] if hasattr(samples, "iloc") else samples[which]
    places = np.arange(*which.indices(len(samples))) if isinstance(which, slice) else which
    return samples.take(places) if hasattr(samples, "take") else [samples[one] for one in places]
