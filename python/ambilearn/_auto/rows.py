"""The rows of a fit, wherever they lie. A learner sees only a sample, sums and maps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .._utils.types import Array, Indices, Mask
from .samples import Samples


class Part(NamedTuple):
    """Scaled rows, and their labels as the family reads them. A fit uses the `useful` rows."""

    samples: Samples
    labels: Any
    useful: Mask
    folds: Indices


class Rows(Protocol):
    """Rows in parts: one part in memory, and many over Dask."""

    @property
    def sample(self) -> Part:
        """Rows drawn at random, which are here. In memory they are all the rows."""

    def sum(self, function: Callable[[Part], Any]) -> Any:
        """Make one pass, and return the sum of its results: numbers, arrays, or lists of those."""

    def map(self, function: Callable[[Part], dict[str, Array]]) -> dict[str, Any]:
        """Return each of the function's results for all rows. It may be computed on demand."""


@dataclass(frozen=True)
class InMemory:
    """The `Rows` of one part."""

    sample: Part

    def sum(self, function: Callable[[Part], Any]) -> Any:
        return function(self.sample)

    def map(self, function: Callable[[Part], dict[str, Array]]) -> dict[str, Any]:
        return function(self.sample)
