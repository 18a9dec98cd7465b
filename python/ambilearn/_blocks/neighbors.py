"""Each row's neighbours: exactly, or from the few k-means cells that lie nearest to it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils import check_random_state

from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Indices, Matrix, Seed, is_sparse
from ..ops._checks import check_count
from ..ops._kmeans import kmeans
from ..ops._neighbors import Neighbors, nearest_neighbors, search_cells
from .rows import dense_rows, draw

# m rows go into 2 sqrt(m) cells, of which a query searches this many.
_PROBED_CELLS = 12
# Where those would hold more rows than this, it searches fewer, so that the cost stays near-linear.
_PROBED_ROWS, _FEWEST_CELLS = 2500, 5
_SAMPLED_ROWS_A_CELL = 32


def probe_count(n_rows: int, n_cells: int, n_neighbors: int) -> int:
    """The number of cells that a query searches."""
    enough = math.ceil(max(_PROBED_ROWS, 4 * n_neighbors) * n_cells / n_rows)
    return min(max(enough, _FEWEST_CELLS), _PROBED_CELLS)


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
        n_cells = round(2 * math.sqrt(rows.shape[0]))
        probed_rows = _PROBED_CELLS * rows.shape[0] / n_cells
        if mode == "exact" or is_sparse(rows) or probed_rows < max(4 * n_neighbors, 128):
            return cls(rows, n_neighbors)
        random = check_random_state(seed)
        sample = rows[draw(len(rows), _SAMPLED_ROWS_A_CELL * n_cells, random)]
        centers = kmeans(sample, n_cells, tol=0.02, random_state=random).centers.astype(rows.dtype)
        cells = nearest_neighbors(rows, centers, n_neighbors=1).indices[:, 0]
        return cls(rows, n_neighbors, centers, cells.astype(np.int32))

    def find(self, X: Matrix | None = None, report: Report | None = None) -> Neighbors:
        """Return the neighbours of X, or of the training rows, each without itself."""
        rows, references = (self.rows, None) if X is None else (X, self.rows)
        count = self.n_neighbors
        if self.centers is None or self.cells is None:
            return nearest_neighbors(rows, references, n_neighbors=count, report=report)
        rows = rows if X is None else dense_rows(X)
        n_probes = probe_count(len(self.cells), len(self.centers), count)
        probes = nearest_neighbors(rows, self.centers, n_neighbors=n_probes).indices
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
