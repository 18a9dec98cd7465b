"""`sparse_graph` beside SPAMS and batched NumPy ADMM, on the four real sets.

MSRCv2 has dependent rows, on which SPAMS stops short of the minimum.
"""

from collections.abc import Iterator
from statistics import geometric_mean

import numpy as np
import spams
from scipy import sparse

from ambilearn import datasets, ops
from ambilearn._utils.types import Floats
from ambilearn.ops._runtime import thread_count

from ..data import PARTIAL_SETS, data_path, unit_z_scores
from ..reference.sparse_graph import admm_graph, objective, optimality_miss
from ..timing import Result, over_floor, race, speedup, thread_gain

SPARSITY = 0.05


def run() -> Iterator[Result]:
    sets = {
        name: unit_z_scores(datasets.load(data_path(f"partial/{name}.mat")).X)
        for name in PARTIAL_SETS
    }
    ratios = []
    for name, X in sets.items():
        results = list(against_spams(name, X))
        ratios.append(results[0].value)
        yield from results
    yield Result("sparse_graph, geometric mean", "x faster than SPAMS", geometric_mean(ratios), 15)
    yield from admm_alone(sets["lost"])


def against_spams(name: str, X: Floats) -> Iterator[Result]:
    subject, columns = f"sparse_graph, {name}", np.asfortranarray(X.T)
    # A prohibitive weight keeps each row out of its own code.
    weights = np.asfortranarray(1 + 1e6 * np.eye(len(X)))
    graphs: dict[str, sparse.csr_matrix] = {}

    def ours() -> None:
        graphs["ours"] = ops.sparse_graph(X, SPARSITY)

    def theirs() -> None:
        graphs["SPAMS"] = spams.lassoWeighted(
            columns, columns, weights, lambda1=SPARSITY, mode=2, numThreads=thread_count()
        ).T

    # The floor is the one product that checking every row's optimality conditions takes.
    other, product = X.copy(), np.empty((len(X), len(X)))
    seconds = race(ours=ours, SPAMS=theirs, floor=lambda: np.matmul(X, other.T, out=product))
    yield speedup(subject, seconds, "SPAMS", 4)
    yield over_floor(subject, seconds)
    yield thread_gain(subject, ours)
    yield Result(
        subject, "optimality miss", optimality_miss(X, graphs["ours"], SPARSITY), None, 1e-6
    )
    excess = objective(X, graphs["ours"], SPARSITY) / objective(X, graphs["SPAMS"], SPARSITY) - 1
    yield Result(subject, "objective over SPAMS's, less 1", excess, None, 1e-9)


def admm_alone(X: Floats) -> Iterator[Result]:
    subject = 'solver="admm", lost'
    best = objective(X, ops.sparse_graph(X, SPARSITY), SPARSITY)
    gap = objective(X, ops.sparse_graph(X, SPARSITY, solver="admm"), SPARSITY) / best - 1
    yield Result(subject, "relative objective gap", gap, None, 1e-5)

    def ours() -> sparse.csr_matrix:
        return ops.sparse_graph(X, SPARSITY, solver="admm", max_iter=200, tol=0)

    difference = np.abs(ours().toarray() - admm_graph(X, SPARSITY, 200)).max()
    yield Result(subject, "off NumPy's 200th iterate", difference, None, 1e-9)
    seconds = race(
        ours=ours,
        NumPy=lambda: admm_graph(X, SPARSITY, 200),
        exact=lambda: ops.sparse_graph(X, SPARSITY),
    )
    yield speedup(subject, seconds, "NumPy", 2)
    yield speedup("sparse_graph, lost", {**seconds, "ours": seconds["exact"]}, "NumPy")
