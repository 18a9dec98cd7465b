"""A space is a view with a metric. This file says which spaces suit which samples."""

from dataclasses import dataclass

import numpy as np

from .._blocks.rows import as_csr
from .._utils.state import State
from .._utils.types import Floats, Indices, is_sparse
from ..ops._bags import Bags
from ..ops._dissimilarity import dissimilarities
from ..ops._hausdorff import compare_bags, self_similarity
from .bag_views import InstanceView, PooledView, pool
from .samples import Samples
from .views import AmountView, GivenView, MixedView, RankView, ScaledView, TextView, View

_METRICS = ("squared", "l1", "chi_square", "hausdorff", "set")


@dataclass(frozen=True)
class Space(State):
    """A way to tell how unlike two samples are."""

    name: str
    view: View
    metric: str

    def __post_init__(self) -> None:
        if self.metric not in _METRICS:
            raise ValueError(f"Space.metric must be one of {_METRICS}, not {self.metric!r}.")

    def compare(self, points: Samples, others: Samples | None = None) -> Floats:
        """Return float32 dissimilarities between points of the view."""
        if self.metric == "hausdorff":
            return compare_bags(points, others, "average")
        if self.metric != "set":
            return dissimilarities(points, others, metric=self.metric)
        # The squared distance between the bags' mean embeddings, each at length 1.
        table = compare_bags(points, others, "gaussian", gamma=1.0)
        lengths = np.sqrt(self_similarity(points, gamma=1.0))
        table /= lengths[:, None]
        table /= lengths if others is None else np.sqrt(self_similarity(others, gamma=1.0))
        table *= -2
        table += 2
        return table.clip(0, out=table)


def is_text(X: Samples) -> bool:
    """Whether rows are wide and mostly zero, as words and categories make them."""
    stored = np.count_nonzero(X.data if is_sparse(X) else X)
    return bool(X.shape[1] >= 20 and stored < X.shape[0] * X.shape[1] / 4)


def table_spaces(X: Samples, *, amounts: bool = False) -> list[Space]:
    """The spaces for dense or CSR rows. The values decide, not the type of the matrix.

    A table of numbers gets "sphere", "rank" and "chi-square". The last is on min-max features, or
    with `amounts` on the features in their own units. Text gets "text". Text with some columns of
    numbers gets "text" and "mixed", and "sphere" and "rank" of the numbers alone.
    """
    if not is_text(X):
        columns = np.arange(X.shape[1])
        minmax = ScaledView.fit(X, columns, "minmax")
        view = AmountView.of(minmax) if amounts else minmax
        return [
            *_number_spaces(X, RankView.fit(X, columns)),
            Space("chi-square", view, "chi_square"),
        ]
    rows = as_csr(X)
    words = TextView.fit(rows)
    spaces = [Space("text", words, "squared")]
    if len(columns := _number_columns(rows, words.ceiling)):
        ranks = RankView.fit(rows, columns)
        spaces += [Space("mixed", MixedView(words, ranks), "squared"), *_number_spaces(X, ranks)]
    return spaces


def standard_space(X: Samples) -> Space:
    """Squared distances between z-scores. It makes the rows dense, so it is not for text."""
    return Space("standard", ScaledView.fit(X, np.arange(X.shape[1]), "standard"), "squared")


def given_space(X: Samples) -> Space:
    """Squared distances between the rows as they are."""
    return Space("given", GivenView.fit(X), "squared")


def bag_spaces(bags: Bags) -> list[Space]:
    """The spaces "hausdorff", "set" and "pooled", for bags whose instances are scaled."""
    instances, pooled = InstanceView.fit(bags), pool(bags)
    ranks = PooledView(RankView.fit(pooled, np.arange(pooled.shape[1])))
    return [
        Space("hausdorff", instances, "hausdorff"),
        Space("set", instances, "set"),
        Space("pooled", ranks, "squared" if is_text(pooled) else "l1"),
    ]


def _number_spaces(X: Samples, ranks: RankView) -> list[Space]:
    sphere = ScaledView.fit(X, ranks.columns, "sphere")
    return [Space("sphere", sphere, "squared"), Space("rank", ranks, "l1")]


def _number_columns(rows: Samples, ceiling: float) -> Indices:
    """The columns of text-like rows that hold measurements and not words."""
    n_rows, width = rows.shape
    used = np.bincount(rows.indices, minlength=width)
    large = np.bincount(rows.indices[np.abs(rows.data) > ceiling], minlength=width)
    # Beside categories, whose entries are all 1, any frequent column is a number.
    ones = np.bincount(rows.indices[rows.data == 1], minlength=width)
    rare = used <= n_rows / 2
    categories = ones[rare].sum() > 0.9 * used[rare].sum()
    frequent = (used > (0.5 if categories else 0.95) * n_rows) & (ones < used)
    return np.flatnonzero(frequent | (large > np.maximum(used / 2, max(n_rows / 50, 2))))
