"""The switch to the approximate mode: how much faster one more row makes a default fit.

Within a mode more rows only cost more, so this is the most that adding rows can gain. Each fit runs
once.

On USPS, `SURE` loses a little over half a point, because 2,000 landmarks are few there: 3,000 lose
0.2, but would slow every large fit. So its target there is to be within 0.3 points, or ten test
rows, of the same rounds on scikit-learn's `Nystroem` with as many landmarks, over three draws.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ambilearn import datasets, multilabel, partial, votes
from ambilearn._auto.members.member import EXACT_ROWS
from ambilearn._blocks.mode import EXACT_ROW_LIMIT, EXACT_SEARCH_LIMIT
from ambilearn._utils.types import Floats, Mask

from ..data import data_path
from ..isolated import timed
from ..partial_data import Problem, uniform
from ..partial_scale import TEST_ROWS, generate
from ..reference.kernels import project_rows
from ..timing import Result

SLOW = True
LIMITS = dict.fromkeys(["PLSRD", "LALO", "PLAGGD", "SURE"], EXACT_ROW_LIMIT)
LIMITS |= dict.fromkeys(["PLKNN", "IPAL", "CLAPLL"], EXACT_SEARCH_LIMIT)
LIMITS |= dict.fromkeys(["AutoPL", "AutoVote", "AutoMultiLabel"], EXACT_ROWS)


def run() -> Iterator[Result]:
    usps = datasets.load(data_path("uci/usps.npz"))
    order = np.random.default_rng(0).permutation(len(usps.X))
    digits = Problem(usps.X[order], uniform(usps.y_true)[order], usps.y_true[order])
    for method, limit in LIMITS.items():
        yield from cross(method, "20 classes", Problem(*generate(limit + 1 + TEST_ROWS, 64, 20)))
        if limit < len(order):
            yield from cross(method, "USPS", digits)
    many = Problem(*generate(EXACT_ROW_LIMIT + 1 + TEST_ROWS, 163, 219))
    for method in "PLSRD", "SURE":
        yield from cross(method, "219 classes", many)


def cross(method: str, name: str, problem: Problem) -> Iterator[Result]:
    X, Y, truth = problem
    limit, test = LIMITS[method], slice(LIMITS[method] + 1, None)
    kind: Any = next(getattr(m, method) for m in (partial, votes, multilabel) if hasattr(m, method))
    # For votes, each row's candidates are one source's answer.
    labels = [set(np.flatnonzero(row).tolist()) for row in Y] if method == "AutoVote" else Y
    (exact, slow), (rough, fast) = (
        timed(lambda rows=rows: kind().fit(X[:rows], labels[:rows])) for rows in (limit, limit + 1)
    )
    if (exact.mode_, rough.mode_) != ("exact", "approximate"):
        raise SystemExit(f"{method} does not switch at {limit:,} rows.")
    before, after = (
        np.mean(model.decision_function(X[test]).argmax(axis=1) == truth[test])
        for model in (exact, rough)
    )
    subject, times = f"{method}, {name}, at {limit:,}", f"{slow:.2f} s, then {fast:.2f} s"
    yield Result(subject, "x faster", slow / fast, at_most=3, detail=times)
    detail = f"{before:.4f}, then {after:.4f}"
    most = None if (method, name) == ("SURE", "USPS") else 0.5
    yield Result(subject, "points lost", 100 * (before - after), at_most=most, detail=detail)
    if most is None:
        train = X[: limit + 1], Y[: limit + 1]
        scores = [sure_on_nystroem(rough, *train, X[test], seed) for seed in range(3)]
        rival = np.mean(np.argmax(scores, axis=2) == truth[test])
        lead, detail = 100 * (after - rival), f"{after:.4f} against {rival:.4f}"
        yield Result(subject, "points ahead of Nystroem", lead, -0.3, detail=detail)


def sure_on_nystroem(model: partial.SURE, X: Floats, Y: Mask, new: Floats, seed: int) -> Floats:
    """The scores of new rows, with the scaling, the kernel and the settings of a fitted model."""
    nystroem = Nystroem(gamma=model.model_.gamma, n_components=model.n_landmarks, random_state=seed)
    mapping = make_pipeline(nystroem, StandardScaler(with_std=False))
    features = mapping.fit_transform(model.scaler_.transform(X).astype(np.float64))
    factor = cho_factor(features.T @ features + model.ridge * np.eye(model.n_landmarks))
    P = Y.astype(np.float64)
    for _ in range(model.max_iter):
        outputs = features @ cho_solve(factor, features.T @ P) + P.mean(axis=0)
        best = np.where(Y, outputs, -np.inf).argmax(axis=1)
        outputs[np.arange(len(Y)), best] += model.sharpness / 2
        P = project_rows(outputs, Y)
    weights = cho_solve(factor, features.T @ P)
    return mapping.transform(model.scaler_.transform(new)) @ weights + P.mean(axis=0)
