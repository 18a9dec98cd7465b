"""The approximate neighbour search beside Faiss's inverted file, with as many cells and probes."""

import math
from collections.abc import Iterator

import faiss
import numpy as np
from sklearn.datasets import make_blobs

from ambilearn import ops
from ambilearn._blocks.neighbors import NeighborIndex, probe_count
from ambilearn._utils.types import Floats, Indices

from ..isolated import timed
from ..timing import Result, speedup

SLOW = True
COUNT = 33


def run(n_rows: int = 10**6) -> Iterator[Result]:
    X = make_blobs(n_rows, 64, centers=200, cluster_std=4, random_state=0)[0].astype(np.float32)
    exact = ops.nearest_neighbors(X[:300], X, n_neighbors=COUNT + 1).indices[:, 1:]
    sides = {
        "ours": lambda: NeighborIndex.fit(X, COUNT, "approximate").find().indices,
        "Faiss": lambda: inverted_file(X),
    }
    subject, seconds = f"{n_rows:,} x 64", {}
    for name, side in sides.items():
        found, seconds[name] = timed(side)
        recall = (found[:300, :, None] == exact[:, None]).any(axis=1).mean()
        yield Result(f"{subject}, {name}", "of the true neighbours", recall)
    yield speedup(subject, seconds, "Faiss", 1)


def inverted_file(X: Floats) -> Indices:
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(64), 64, round(2 * math.sqrt(len(X))))
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 32
    index.nprobe = probe_count(len(X), index.nlist, COUNT)
    index.train(X)
    index.add(X)
    gaps, cells = index.quantizer.search(X, index.nprobe)
    # Queries from one cell read the same lists, which then stay in cache.
    order = np.argsort(cells[:, 0], kind="stable")
    found = np.empty((len(X), COUNT + 1), np.int64)
    found[order] = index.search_preassigned(X[order], COUNT + 1, cells[order], gaps[order])[1]
    return found[:, 1:]
