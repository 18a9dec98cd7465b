"""Each row's neighbours, exactly or from an index that looks at a small share of the rows."""

import math
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from .._utils.extras import require
from .._utils.seeding import draw_seed
from .._utils.types import Floats, Indices, Seed
from ..ops._neighbors import Neighbors, nearest_neighbors

# Building an index costs about as much as this many exact queries.
_FEWEST_QUERIES = 8192
# m rows go into 2 sqrt(m) cells, of which a query searches this many.
_PROBED_CELLS = 12
_QUERY_BLOCK = 8192


def find_neighbors(
    X: Floats, Z: Floats | None = None, *, n_neighbors: int, mode: str, random_state: Seed
) -> Neighbors:
    """Find the rows of Z nearest to each row of X, or without Z the nearest other rows of X."""
    references = X if Z is None else Z
    n_cells = round(2 * math.sqrt(len(references)))
    probed_rows = _PROBED_CELLS * len(references) / n_cells
    few_queries = Z is not None and len(X) < _FEWEST_QUERIES
    if mode == "exact" or few_queries or probed_rows < max(4 * n_neighbors, 128):
        return nearest_neighbors(X, Z, n_neighbors=n_neighbors)

    count = n_neighbors + (Z is None)
    indices, distances = _search_cells(X, references, count, n_cells, random_state)
    # Sparsely filled cells may hold too few rows.
    if (short := (indices < 0).any(axis=1)).any():
        indices[short], distances[short] = nearest_neighbors(
            X[short], references, n_neighbors=count
        )
    if Z is not None:
        return Neighbors(indices, distances)
    # A row with many copies may be missing from its own list, which then loses its last entry.
    others = indices != np.arange(len(X))[:, None]
    others[others.all(axis=1), -1] = False
    return Neighbors(indices[others].reshape(len(X), -1), distances[others].reshape(len(X), -1))


def _search_cells(
    X: Floats, Z: Floats, count: int, n_cells: int, random_state: Seed
) -> tuple[Indices, Floats]:
    # Inverted lists, because Faiss's graph indexes depend on the order in which threads finish.
    faiss: Any = require("faiss", extra="large", purpose='mode="approximate"')
    centre = Z.mean(axis=0, dtype=np.float64).astype(Z.dtype)
    size = float((Z.max(axis=0) - Z.min(axis=0)).max()) or 1.0

    def single(rows: Floats) -> Floats:
        return np.asarray((rows - centre) / size, np.float32)

    references = single(Z)
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(Z.shape[1]), Z.shape[1], n_cells)
    index.cp.seed = draw_seed(random_state)
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 32
    index.nprobe = _PROBED_CELLS
    index.train(references)
    index.add(references)

    queries = references if X is Z else single(X)
    gaps, cells = index.quantizer.search(queries, _PROBED_CELLS)
    # Queries from one cell read the same lists, which then stay in cache.
    order = np.argsort(cells[:, 0], kind="stable")
    indices, squares = np.empty((len(X), count), np.int64), np.empty((len(X), count))
    for block in gen_batches(len(X), _QUERY_BLOCK):
        rows = order[block]
        squares[rows], indices[rows] = index.search_preassigned(
            queries[rows], count, cells[rows], gaps[rows]
        )
    return indices, size * np.sqrt(squares)
