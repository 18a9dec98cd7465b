"""Names for the array types that the package passes around."""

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
