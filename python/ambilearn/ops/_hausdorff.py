"""Distances and kernels between bags."""

import numpy as np

from .._utils.progress import Report
from .._utils.types import Floats
from ._bags import Bags, BagsLike, as_bags
from ._checks import check_choice, new_matrix
from ._rows import core_matrix, in_one_form
from ._runtime import core, native

KINDS = ("max", "min", "average")


def hausdorff(bags: BagsLike, others: BagsLike | None = None, *, kind: str = "max") -> Floats:
    """Compute the Hausdorff distance from each of `bags` to each of `others`.

    Take, for every instance of either bag, its Euclidean distance to the nearest instance of the
    other. The result is the largest of these, the least, or their mean. Only "max" is a metric.
    Time is proportional to the product of the numbers of instances, but their distances are never
    held: beyond the result and a stacked copy of the bags, a thread needs about a megabyte
    for dense bags.

    Parameters
    ----------
    bags : sequence of m arrays of shape (n_instances, d)
    others : sequence of n arrays of shape (n_instances, d), default: `bags`
        Where every bag of either sequence is a sparse matrix, none is made dense.
    kind : {"max", "min", "average"}, default="max"

    Returns
    -------
    ndarray of shape (m, n)
        float32 if all bags are, else float64; the arithmetic is float64 either way. Equal bags
        are at distance exactly 0. Without `others` the matrix is exactly symmetric.

    Examples
    --------
    >>> hausdorff([[[0.0], [4.0]], [[1.0]]])
    array([[0., 3.],
           [3., 0.]])
    """
    check_choice(kind, "kind", KINDS)
    return compare_bags(bags, others, kind)


def self_similarity(bags: Bags, *, gamma: float) -> Floats:
    """Compute the "gaussian" measure of each bag with itself, in float64."""
    instances = in_one_form(bags.instances, bags.instances)[0]
    return native(core.self_similarity)(core_matrix(instances), bags.offsets, gamma)


def compare_bags(
    bags: BagsLike,
    others: BagsLike | None,
    measure: str,
    *,
    gamma: float = 0.0,
    report: Report | None = None,
) -> Floats:
    """Compute a kind of distance, or "gaussian": the mean of ``exp(-gamma |a - b|^2)``."""
    left = as_bags(bags, "bags", keep_sparse=True)
    right = left if others is None else as_bags(others, "others", keep_sparse=True)
    if left.instances.shape[1] != right.instances.shape[1]:
        raise ValueError(
            f"Bag 0 of bags has {left.instances.shape[1]} features, but bag 0 of others has "
            f"{right.instances.shape[1]}. They must be the same."
        )
    shape = len(left), len(right)
    dtype = np.result_type(left.instances.dtype, right.instances.dtype)
    out = new_matrix(shape, dtype, "matrix of bags", "Pass bags in blocks, with others fixed.")
    first, second = in_one_form(left.instances, right.instances)
    x = core_matrix(first)
    z = x if others is None else core_matrix(second)
    chosen = getattr(core.BagMeasure, measure)
    native(core.compare_bags, report)(
        x, left.offsets, z, right.offsets, others is None, chosen, gamma, out
    )
    return out
