"""Batched small least squares: each row rebuilt from its neighbours."""

import numpy as np

from .._utils.types import Floats, Indices, Matrix
from ._checks import read_convergence
from ._rows import as_row_pair, core_pair
from ._runtime import core, native


def neighbor_weights(
    X: Matrix, Z: Matrix | None, indices: Indices, *, sum_to_one: bool = False
) -> Floats:
    """For each row i, minimise ``|X[i] - w @ Z[indices[i]]|^2`` over w >= 0; Z defaults to X.

    With `sum_to_one`, w lies on the simplex. Of many minimisers the shortest is returned, so equal
    neighbours get equal weights. The result has the shape of `indices`. Sparse rows stay sparse.
    """
    rows, references = core_pair(*as_row_pair(X, Z))
    indices = np.ascontiguousarray(indices, np.int64)
    weights = np.empty(indices.shape)
    with native() as context:
        status = core.neighbor_weights(context, rows, references, indices, sum_to_one, weights)
    read_convergence(status, "The search for neighbour weights", "Lower n_neighbors.")
    return weights
