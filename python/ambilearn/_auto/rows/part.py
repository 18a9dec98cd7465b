"""The rows of a fit, wherever they lie. A learner sees only a sample, sums and maps."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from ..._utils.cached import cached_property
from ..._utils.graphs import dask
from ..._utils.types import Array, Indices, Mask, take
from .samples import Samples, View

Labelled = TypeVar("Labelled")
Values = TypeVar("Values")


@dataclass(frozen=True)
class Part(Generic[Labelled]):
    """Scaled samples, and their labels as the learner reads them. A fit uses the `useful` rows.

    `keys` recognise the samples, and `groups` are the user's. Rows in parts have `folds`, and
    their sample holds a few rows that are not `typical`: those were added for their labels.
    """

    samples: Samples
    labels: Labelled
    useful: Mask
    typical: Mask
    keys: Array
    groups: Indices | None = None
    folds: Indices | None = None

    @cached_property
    def _points(self) -> dict[int, tuple[View, Samples]]:
        return {}

    def points(self, view: View) -> Samples:
        """The samples in a view. A pass needs them for the scores, and again for the sums."""
        if id(view) not in self._points:
            self._points[id(view)] = view, view.transform(self.samples)
        return self._points[id(view)][1]

    def take(self, rows: Indices | slice) -> Self:
        """Some rows, which are given in rising order."""
        return type(self)(*(take(getattr(self, one.name), rows) for one in fields(self)))

    def only_useful(self) -> Self:
        return self if self.useful.all() else self.take(np.flatnonzero(self.useful))

    def of_typical(self, values: Values) -> Values:
        """The typical rows of values that have one entry for each row."""
        return values if self.typical.all() else take(values, np.flatnonzero(self.typical))


class Rows(Protocol[Labelled]):
    """One part in memory, or many over Dask."""

    @property
    def sample(self) -> Part[Labelled]:
        """Rows that are here, drawn at random. In memory they are all the rows."""

    @property
    def n_rows(self) -> int:
        """The number of useful rows."""

    def sum(self, function: Callable[[Part[Labelled]], Any]) -> Any:
        """Make one pass, and return the sum of its results: numbers, arrays, or lists of those."""

    def map(self, function: Callable[[Part[Labelled]], dict[str, Array]]) -> dict[str, Any]:
        """Return each of the function's results for all rows. It may be computed on demand."""

    def through(
        self,
        change: Callable[[Part[Labelled]], Part[Labelled]],
        sample: Part[Labelled] | None = None,
    ) -> Self:
        """The same rows, each part as `change` makes it. `sample` is the changed one, if known."""


@dataclass(frozen=True)
class InMemory(Generic[Labelled]):
    """The `Rows` of one part. If they came in parts of these `sizes`, so do the results of maps."""

    sample: Part[Labelled]
    sizes: tuple[int, ...] = ()

    @property
    def n_rows(self) -> int:
        return int(self.sample.useful.sum())

    def sum(self, function: Callable[[Part[Labelled]], Any]) -> Any:
        return function(self.sample)

    def map(self, function: Callable[[Part[Labelled]], dict[str, Array]]) -> dict[str, Any]:
        found = function(self.sample)
        for name, values in found.items() if self.sizes else ():
            found[name] = dask("array").from_array(values, (self.sizes, *values.shape[1:]))
        return found

    def through(
        self,
        change: Callable[[Part[Labelled]], Part[Labelled]],
        sample: Part[Labelled] | None = None,
    ) -> Self:
        return replace(self, sample=sample or change(self.sample))
