"""Bags of instances, checked and stacked into one matrix."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from .._utils.memory import require_memory
from .._utils.state import State
from .._utils.types import Array, Floats, Indices, Matrix, MatrixLike, is_sparse
from ._checks import as_matrix
from ._rows import as_rows


@dataclass(frozen=True)
class Bags(State):
    """Bags of instances, stacked into one matrix. ``len(bags)`` is the number of bags.

    Work on all the instances at once, and then fold the result with `reduce`. `take` and `blocks`
    give some of the bags, `repeat` spreads a bag's value to its instances, and `split` gives one
    array for each bag.

    Attributes
    ----------
    instances : float array of shape (n_instances, d)
        A CSR matrix where sparse bags were kept sparse.
    dense : float array of shape (n_instances, d)
        The instances, never sparse.
    offsets : int array of shape (n_bags + 1,)
        Bag i is ``instances[offsets[i]:offsets[i + 1]]``, and is never empty.
    sizes : int array of shape (n_bags,)
        The number of instances in each bag.

    Examples
    --------
    >>> import numpy as np
    >>> bags = Bags(np.array([[1.0], [3.0], [7.0]]), np.array([0, 2, 3]))
    >>> (bags.reduce(np.add, bags.instances) / bags.sizes[:, None]).tolist()
    [[2.0], [7.0]]
    """

    instances: Matrix
    offsets: Indices

    def __post_init__(self) -> None:
        self._check_shapes(instances="instances features", offsets="ends")
        ends = self.offsets
        whole = ends.dtype.kind == "i" and len(ends) > 1
        if not (
            whole and ends[0] == 0 and ends[-1] == self.instances.shape[0] and self.sizes.min() > 0
        ):
            raise ValueError("Bags.offsets does not cut the instances into bags.")

    @classmethod
    def of_rows(cls, rows: Matrix) -> Self:
        """Make each row a bag of one."""
        return cls(rows, np.arange(rows.shape[0] + 1))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Indices:
        """The number of instances in each bag."""
        return np.diff(self.offsets)

    @property
    def dense(self) -> Floats:
        """The instances as an array. Sparse ones are copied."""
        return as_matrix(self.instances, "X") if is_sparse(self.instances) else self.instances

    def take(self, indices: Indices) -> "Bags":
        """Return a copy of the bags with these indices, which must not be negative."""
        starts = self.offsets[indices]
        sizes = self.offsets[indices + 1] - starts
        offsets = np.append(0, np.cumsum(sizes))
        rows = np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
        return Bags(self.instances[rows], offsets)

    def blocks(self, size: int = 2048) -> Iterator[tuple[slice, "Bags"]]:
        """Yield runs of `size` bags, each with its place in the whole; dense ones are views."""
        for first in range(0, len(self), size):
            ends = self.offsets[first : first + size + 1]
            block = Bags(self.instances[ends[0] : ends[-1]], ends - ends[0])
            yield slice(first, first + len(block)), block

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Fold dense `values`, one row for each instance, into one row for each bag."""
        return operation.reduceat(values, self.offsets[:-1])

    def repeat(self, values: Array) -> Array:
        """Repeat `values`, one row for each bag, to one row for each instance."""
        return np.repeat(values, self.sizes, axis=0)

    def split(self, values: Floats) -> list[Floats]:
        """Cut `values`, one row for each instance, into one array for each bag."""
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]


# What a user may hand over: a matrix of instances x features for each bag, or a 3-D array.
BagsLike: TypeAlias = Bags | Iterable[MatrixLike]


def as_bags(bags: BagsLike, name: str, *, keep_sparse: bool = False) -> Bags:
    """Stack a sequence of matrices, or name the first unusable bag. float32 stays float32.

    With `keep_sparse`, the instances are one CSR matrix if every bag is sparse.
    """
    if isinstance(bags, Bags):
        return bags
    is_table = len(getattr(bags, "shape", ())) == 2
    if is_table or isinstance(bags, str | Mapping | Set) or not np.iterable(bags):
        raise ValueError(
            f"{name} must be a sequence of bags, each an (instances x features) matrix, not "
            + (
                "one matrix. For bags of one instance, pass X[:, None, :]."
                if is_table
                else f"{type(bags).__name__}."
            )
        )
    bags = list(bags)
    keep_sparse = keep_sparse and all(map(is_sparse, bags))
    members: list[Any] = []  # all dense, or all sparse
    for index, bag in enumerate(bags):
        members.append(_read_bag(bag, f"Bag {index} of {name}", keep_sparse))
        if members[index].shape[1] != members[0].shape[1]:
            raise ValueError(
                f"Bag {index} of {name} has {members[index].shape[1]} features, but bag 0 has "
                f"{members[0].shape[1]}. Every bag must be (instances x features), of one width."
            )
    if not members:
        raise ValueError(f"{name} holds no bags. Pass at least one.")

    offsets = np.append(0, np.cumsum([bag.shape[0] for bag in members]))
    dtype = np.dtype("f4" if all(bag.dtype == np.float32 for bag in members) else "f8")
    if keep_sparse:
        return Bags(as_rows(sparse.vstack(members, "csr", dtype), name), offsets)
    n_bytes = int(offsets[-1]) * members[0].shape[1] * dtype.itemsize
    require_memory(n_bytes, f"A stacked copy of {name}", "Use float32, or fewer features.")
    try:
        return Bags(as_matrix(np.concatenate(members, dtype=dtype), name), offsets)
    except ValueError:  # one check of all the values is quick; only a failure is traced to its bag
        for index, bag in enumerate(members):
            as_matrix(bag, f"Bag {index} of {name}")
        raise


def _read_bag(bag: MatrixLike, name: str, keep_sparse: bool) -> Matrix:
    if type(bag) is np.ndarray and bag.ndim == 2 and bag.size and bag.dtype.kind in "biuf":
        return bag
    if getattr(bag, "shape", ())[:1] == (0,) or (isinstance(bag, list | tuple) and not bag):
        raise ValueError(f"{name} is empty. Drop it, or give it at least one instance.")
    return as_rows(bag, name) if keep_sparse else as_matrix(bag, name)
