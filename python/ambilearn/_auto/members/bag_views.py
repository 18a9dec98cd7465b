"""Views of bags, whose instances are already scaled, and are dense or CSR rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ..._blocks.rows import as_csr, dense_rows
from ..._blocks.scaling.columns import mean_and_deviation
from ..._utils.state import State
from ..._utils.types import Floats, Matrix
from ...ops._bags import Bags
from ..rows.samples import Samples
from .views import GivenView, RankView, TextView


@dataclass(frozen=True)
class InstanceView(State):
    """The bags themselves, in units in which the features' variances sum to 2."""

    form: GivenView
    factor: float

    def __post_init__(self) -> None:
        self._check_shapes(factor="")

    @classmethod
    def fit(cls, bags: Bags) -> Self:
        form = GivenView.fit(bags.instances)
        spread = np.sum(mean_and_deviation(form.transform(bags.instances))[1] ** 2)
        return cls(form, float((spread / 2 or 1.0) ** -0.5))

    def transform(self, samples: Bags) -> Bags:
        return Bags(self.form.transform(samples.instances) * self.factor, samples.offsets)


@dataclass(frozen=True)
class PooledView(State):
    """One row for each bag: the ranks of `pool`, or for words the text of the whole bag."""

    rows: RankView | TextView

    def transform(self, samples: Bags) -> Samples:
        return self.rows.transform((join if isinstance(self.rows, TextView) else pool)(samples))


def pool(bags: Bags) -> Floats:
    """Each feature's mean, minimum, maximum and standard deviation within each bag."""
    parts = []
    for _, block in bags.blocks():
        values, sizes = dense_rows(block.instances).astype(np.float64), block.sizes[:, None]
        mean = block.reduce(np.add, values) / sizes
        low, high = block.reduce(np.minimum, values), block.reduce(np.maximum, values)
        spread = np.sqrt(block.reduce(np.add, (values - block.repeat(mean)) ** 2) / sizes)
        # Ranks would magnify the rounding errors of a feature that is constant within the bag.
        parts.append(np.hstack([mean.clip(low, high), low, high, spread * (high > low)]))
    return np.vstack(parts).astype(np.float32)


def join(bags: Bags) -> Matrix:
    """The mean of each bag's instances, in CSR rows."""
    shares = bags.repeat(1 / bags.sizes)
    means = sparse.csr_array((shares, np.arange(len(shares)), bags.offsets))
    return as_csr(means @ as_csr(bags.instances))
