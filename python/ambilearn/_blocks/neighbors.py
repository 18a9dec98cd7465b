"""Each row's neighbours: exactly, or from the few k-means cells that lie nearest to it."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Indices, Seed, is_sparse
from ..ops._checks import check_count
from ..ops._kmeans import kmeans
from ..ops._neighbors import Neighbors, nearest_neighbors
from .rows import dense_rows, draw

# m rows go into 2 sqrt(m) cells, of which a query searches this many.
_PROBED_CELLS = 12
_SAMPLED_ROWS_A_CELL = 32


@dataclass(frozen=True)
class NeighborIndex(State):
    """Training rows, and how to find the nearest. An answer never depends on the other queries."""

    rows: Any
    n_neighbors: int
    centers: Floats | None = None
    cells: Indices | None = None

    def __post_init__(self) -> None:
        self._check_shapes(rows="rows features", centers="cells features", cells="rows")
        check_count(self.n_neighbors, "n_neighbors")

    @classmethod
    def fit(cls, rows: Any, n_neighbors: int, mode: str = "exact", seed: Seed = 0) -> Self:
        """Cells are made in the mode "approximate" only, and only where they can save work.

        Sparse rows are always searched exactly: their centres would be dense, and no guide.
        """
        n_cells = round(2 * math.sqrt(rows.shape[0]))
        probed_rows = _PROBED_CELLS * rows.shape[0] / n_cells
        if mode == "exact" or is_sparse(rows) or probed_rows < max(4 * n_neighbors, 128):
            return cls(rows, n_neighbors)
        random = check_random_state(seed)
        sample = rows[draw(len(rows), _SAMPLED_ROWS_A_CELL * n_cells, random)]
        centers = kmeans(sample, n_cells, tol=0.02, random_state=random).centers.astype(rows.dtype)
        cells = nearest_neighbors(rows, centers, n_neighbors=1).indices[:, 0]
        return cls(rows, n_neighbors, centers, cells.astype(np.int32))

    def find(self, X: Any = None, report: Report | None = None) -> Neighbors:
        """Return the neighbours of X, or of the training rows, each without itself."""
        if self.centers is None or self.cells is None:
            rows, references = (self.rows, None) if X is None else (X, self.rows)
            return nearest_neighbors(rows, references, n_neighbors=self.n_neighbors, report=report)
        queries, count = self.rows if X is None else dense_rows(X), self.n_neighbors + (X is None)
        probes = nearest_neighbors(queries, self.centers, n_neighbors=_PROBED_CELLS).indices
        indices, distances = _search_cells(queries, probes, self.rows, self.cells, count)
        if (short := (indices < 0).any(axis=1)).any():  # its cells hold too few rows
            found = nearest_neighbors(queries[short], self.rows, n_neighbors=count)
            indices[short], distances[short] = found
        if X is not None:
            return Neighbors(indices, distances)
        # A row with many copies may be missing from its own list, which then loses its last entry.
        others = indices != np.arange(len(indices))[:, None]
        others[others.all(axis=1), -1] = False
        return Neighbors(*(part[others].reshape(len(others), -1) for part in (indices, distances)))


def _search_cells(X: Floats, probes: Indices, Z: Floats, cells: Indices, count: int) -> Neighbors:
    """Search each cell once, for all the queries that probe it, and keep each query's best."""
    best = Neighbors(np.full((len(X), count), -1), np.full((len(X), count), np.inf))
    members, visitors = _grouped(cells), _grouped(probes.ravel())
    for cell in sorted(members.keys() & visitors.keys()):
        asking = visitors[cell] // probes.shape[1]
        found = nearest_neighbors(X[asking], Z[members[cell]], n_neighbors=count)
        gains = found.distances[:, 0] < best.distances[asking, -1]
        asking = asking[gains]
        indices = np.hstack([best.indices[asking], members[cell][found.indices[gains]]])
        distances = np.hstack([best.distances[asking], found.distances[gains]])
        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        best.indices[asking] = np.take_along_axis(indices, order, axis=1)
        best.distances[asking] = np.take_along_axis(distances, order, axis=1)
    return best


def _grouped(cells: Indices) -> dict[int, Indices]:
    order = np.argsort(cells, kind="stable")
    names, starts = np.unique(cells[order], return_index=True)
    return dict(zip(names.tolist(), np.split(order, starts[1:]), strict=True))
