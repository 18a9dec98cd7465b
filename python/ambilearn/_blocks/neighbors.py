"""Each row's neighbours: exactly, or from the few k-means cells that lie nearest to it."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from sklearn.utils import check_random_state

from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Indices, Matrix, Seed, is_sparse
from ..ops._checks import check_count
from ..ops._kmeans import kmeans
from ..ops._neighbors import Neighbors, nearest_neighbors, search_cells
from .rows import apportion, dense_rows, draw

# m rows go into 2 sqrt(m) cells, of which a query searches this many.
_PROBED_CELLS = 12
# Where those would hold more rows than this, it searches fewer, so that the cost stays near-linear.
_PROBED_ROWS, _FEWEST_CELLS = 2500, 5
_SAMPLED_ROWS_A_CELL = 32
# k-means costs the square of its cells, so more than these are found region by region.
_CELLS_A_REGION = 256


def probe_count(n_rows: int, n_cells: int, n_neighbors: int) -> int:
    """The number of cells that a query searches."""
    enough = math.ceil(max(_PROBED_ROWS, 4 * n_neighbors) * n_cells / n_rows)
    return min(max(enough, _FEWEST_CELLS), _PROBED_CELLS)


def _cell_centers(sample: Floats, n_cells: int, random: np.random.RandomState) -> Floats:
    cluster = partial(kmeans, tol=0.02, random_state=random)
    if n_cells <= _CELLS_A_REGION:
        return cluster(sample, n_cells).centers
    regions = cluster(sample, math.ceil(n_cells / _CELLS_A_REGION)).labels
    parts = apportion(regions, n_cells)
    return np.vstack([cluster(sample[members], size).centers for members, size in parts])


def _probes(queries: Matrix, centers: Floats, n_rows: int, n_neighbors: int) -> Indices:
    count = probe_count(n_rows, len(centers), n_neighbors)
    return nearest_neighbors(queries, centers, n_neighbors=count).indices


@dataclass(frozen=True)
class NeighborIndex(State):
    """Training rows, and how to find the nearest. An answer never depends on the other queries."""

    rows: Matrix
    n_neighbors: int
    centers: Floats | None = None
    cells: Indices | None = None

    def __post_init__(self) -> None:
        self._check_shapes(rows="rows features", centers="cells features", cells="rows")
        check_count(self.n_neighbors, "n_neighbors")

    @classmethod
    def fit(cls, rows: Matrix, n_neighbors: int, mode: str = "exact", seed: Seed = 0) -> Self:
        """Cells are made in the mode "approximate" only, and only where they can save work.

        Sparse rows are always searched exactly: their centres would be dense, and no guide.
        """
        return cls._fit(rows, n_neighbors, mode, seed)[0]

    @classmethod
    def fit_find(
        cls, rows: Matrix, n_neighbors: int, mode: str, seed: Seed, report: Report | None = None
    ) -> tuple[Self, Neighbors]:
        """Return the index and its `find()`, comparing the rows with the centres only once."""
        index, probes = cls._fit(rows, n_neighbors, mode, seed)
        return index, index._find(None, probes, report)

    def find(self, X: Matrix | None = None, report: Report | None = None) -> Neighbors:
        """Return the neighbours of X, or of the training rows, each without itself."""
        return self._find(X, None, report)

    @classmethod
    def _fit(
        cls, rows: Matrix, n_neighbors: int, mode: str, seed: Seed
    ) -> tuple[Self, Indices | None]:
        n_cells = round(2 * math.sqrt(rows.shape[0]))
        probed_rows = _PROBED_CELLS * rows.shape[0] / n_cells
        if mode == "exact" or is_sparse(rows) or probed_rows < max(4 * n_neighbors, 128):
            return cls(rows, n_neighbors), None
        random = check_random_state(seed)
        sample = rows[draw(len(rows), _SAMPLED_ROWS_A_CELL * n_cells, random)]
        centers = _cell_centers(sample, n_cells, random).astype(rows.dtype)
        probes = _probes(rows, centers, len(rows), n_neighbors)
        return cls(rows, n_neighbors, centers, probes[:, 0].astype(np.int32)), probes

    def _find(self, X: Matrix | None, probes: Indices | None, report: Report | None) -> Neighbors:
        rows, references = (self.rows, None) if X is None else (X, self.rows)
        count = self.n_neighbors
        if self.centers is None or self.cells is None:
            return nearest_neighbors(rows, references, n_neighbors=count, report=report)
        rows = rows if X is None else dense_rows(X)
        if probes is None:
            probes = _probes(rows, self.centers, len(self.cells), count)
        near = np.flatnonzero(np.bincount(probes.ravel(), minlength=len(self.centers))[self.cells])
        if X is not None and 0 < len(near) < len(self.cells) / 2:
            # A few queries should not pay for checking and scaling all the other rows.
            references, cells = self.rows[near], self.cells[near]
            found = search_cells(rows, references, cells, probes, n_neighbors=count, report=report)
            found.indices[:] = np.where(found.indices < 0, -1, near[found.indices])
        else:
            cells = self.cells
            found = search_cells(rows, references, cells, probes, n_neighbors=count, report=report)
        if len(short := np.flatnonzero(found.indices[:, -1] < 0)):  # its cells hold too few rows
            whole = nearest_neighbors(rows[short], self.rows, n_neighbors=count + 1)
            kept = whole.indices != (short[:, None] if X is None else -1)
            kept[kept.all(axis=1), -1] = False
            for part, exact in zip(found, whole, strict=True):
                part[short] = exact[kept].reshape(-1, count)
        return found
