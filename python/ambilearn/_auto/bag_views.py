"""Views of bags, whose instances are already scaled."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._utils.state import State
from .._utils.types import Floats
from ..ops._bags import Bags
from .views import RankView


@dataclass(frozen=True)
class InstanceView(State):
    """The bags themselves, in float32 and in units of the instances' spread."""

    center: Floats
    factor: float

    def __post_init__(self) -> None:
        self._check_shapes(center="features", factor="")

    @classmethod
    def fit(cls, bags: Bags) -> Self:
        """After this the features' variances sum to 2, not counting wild instances."""
        sample = bags.instances[:: len(bags.instances) // 20_000 + 1].astype(np.float64)
        distances = np.linalg.norm(sample - np.median(sample, axis=0), axis=1)
        if distances.any():
            sample = sample[distances <= 20 * np.median(distances[distances > 0])]
        return cls(sample.mean(axis=0), float((sample.var(axis=0).sum() / 2 or 1.0) ** -0.5))

    def transform(self, samples: Bags) -> Bags:
        scaled = ((samples.instances - self.center) * self.factor).clip(-100, 100)
        return Bags(scaled.astype(np.float32), samples.offsets)


@dataclass(frozen=True)
class PooledView(State):
    """One row for each bag: the ranks of each feature's mean, minimum, maximum and deviation."""

    ranks: RankView

    def transform(self, samples: Bags) -> Floats:
        return self.ranks.transform(pool(samples))


def pool(bags: Bags) -> Floats:
    """Each feature's mean, minimum, maximum and standard deviation within each bag."""
    parts = []
    for _, block in bags.blocks():
        values, sizes = block.instances.astype(np.float64), block.sizes[:, None]
        mean = block.reduce(np.add, values) / sizes
        low, high = block.reduce(np.minimum, values), block.reduce(np.maximum, values)
        spread = np.sqrt(block.reduce(np.add, (values - block.repeat(mean)) ** 2) / sizes)
        # Ranks would magnify the rounding errors of a feature that is constant within the bag.
        parts.append(np.hstack([mean.clip(low, high), low, high, spread * (high > low)]))
    return np.vstack(parts).astype(np.float32)
