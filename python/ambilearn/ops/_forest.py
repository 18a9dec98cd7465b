"""Rows sent down decision trees that are stored as flat arrays."""

import numpy as np

from .._utils.types import Floats, Indices
from ._runtime import core, native


def find_leaves(
    X: Floats, roots: Indices, features: Indices, thresholds: Floats, children: Indices
) -> Indices:
    """Return the node at which each float32 row ends in each tree.

    A row at node n moves to ``children[n, x[features[n]] > thresholds[n]]``, until `features[n]` is
    negative. An index out of range, or a child before its parent, raises ValueError.
    """
    leaves = np.empty((len(X), len(roots)), np.int32)
    native(core.find_leaves)(X, roots, features, thresholds, children, leaves)
    return leaves
