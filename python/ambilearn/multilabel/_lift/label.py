"""LIFT's work for one label: cluster both classes, fit a classifier, and calibrate it."""

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone

from ..._blocks import outside
from ..._blocks.calibration import platt
from ..._blocks.label_counts import CERTAIN
from ..._blocks.rows import draw
from ..._utils.seeding import seeded
from ..._utils.state import State
from ..._utils.types import Floats, Indices, Mask, Matrix
from ...ops._kmeans import center_distances, kmeans
from ...ops._linear_svm import linear_svms
from .sizes import Sizes

_FOLDS = 5
# The folds only feed a two-parameter curve, so their machines can be rough.
_TOLERANCE, _FOLD_TOLERANCE = 1e-5, 1e-2


@dataclass(frozen=True)
class LabelClusters(State):
    """One label's centres, positive ones first, and its log-odds ``inputs @ weights + bias``.

    The inputs are the distances to the centres, or the single output of a user's classifier. A
    label that does not vary has no centres.
    """

    centers: Floats
    weights: Floats
    bias: float

    def __post_init__(self) -> None:
        self._check_shapes(centers="centers features", weights="inputs", bias="")

    def features(self, rows: Matrix) -> Floats:
        if not len(self.centers):
            return np.empty((rows.shape[0], 0))
        return center_distances(rows, self.centers)

    def log_odds(self, rows: Matrix, classifier: Any) -> Floats:
        inputs = self.features(rows)
        if classifier is not None:
            inputs = _output(classifier, inputs)[:, None]
        scores: Floats = np.einsum("ij,j->i", inputs, self.weights) + self.bias
        return scores


def fit_label(
    rows: Matrix, present: Mask, sizes: Sizes, C: float, estimator: Any, seed: int
) -> tuple[LabelClusters, Any]:
    """Return the label's model, and the fitted clone of `estimator` if there is one."""
    if sizes.centers == 0:
        bias = CERTAIN if present[0] else -CERTAIN
        return LabelClusters(np.empty((0, rows.shape[1])), np.empty(0), bias), None
    random = np.random.RandomState(seed)
    sides = _sample(present, sizes.positives, random), _sample(~present, sizes.negatives, random)
    centers = np.vstack(
        [kmeans(rows[side], sizes.centers, tol=1e-3, random_state=random).centers for side in sides]
    )
    if estimator is not None:  # it gets every row, since it may weigh the classes in its own way
        features, folds = center_distances(rows, centers), _stratified_folds(present, random)
        fitted, slope, bias = _fit_classifier(seeded(estimator, seed), features, present, folds)
        return LabelClusters(centers, np.array([slope]), bias), fitted
    # Sampling the classes at different rates adds a constant to the log-odds.
    shift = log(present.sum() / sizes.positives) - log((~present).sum() / sizes.negatives)
    if len(used := np.sort(np.concatenate(sides))) < len(present):
        rows, present = rows[used], present[used]
    features, folds = center_distances(rows, centers), _stratified_folds(present, random)
    weights, bias = _fit_svm(features, present, folds, C)
    return LabelClusters(centers, weights, bias + shift), None


def _sample(members: Mask, count: int, random: np.random.RandomState) -> Indices:
    places = np.flatnonzero(members)
    return places if count == len(places) else places[draw(len(places), count, random)]


def _stratified_folds(present: Mask, random: np.random.RandomState) -> Indices | None:
    """Each row's fold, or None if a class has a single row, which no fold can spare."""
    count = min(_FOLDS, present.sum(), (~present).sum())
    order = np.lexsort((random.permutation(len(present)), present))
    return np.argsort(order) % count if count > 1 else None


def _fit_svm(
    features: Floats, present: Mask, folds: Indices | None, C: float
) -> tuple[Floats, float]:
    # Machine 0 sees every row, and machine 1 + f all but fold f.
    left_out = np.zeros(len(present), np.intp) if folds is None else folds + 1
    seen = left_out != np.arange(left_out.max() + 1)[:, None]
    seen[0] = True
    tolerances = np.r_[_TOLERANCE, np.full(len(seen) - 1, _FOLD_TOLERANCE)]
    machines = linear_svms(features, seen * np.where(present, 1.0, -1.0), C=C, tol=tolerances)
    margins = np.einsum("ij,ij->i", features, machines.weights[left_out])
    slope, bias = platt(margins + machines.biases[left_out], present)
    return slope * machines.weights[0], float(slope * machines.biases[0] + bias)


def _fit_classifier(
    estimator: Any, features: Floats, present: Mask, folds: Indices | None
) -> tuple[Any, float, float]:
    target = present.astype(np.int64)
    classifier = clone(estimator).fit(features, target)
    if hasattr(classifier, "predict_proba"):
        return classifier, 1.0, 0.0
    outputs = _output(classifier, features)
    for fold in range(0 if folds is None else folds.max() + 1):
        held = folds == fold
        outputs[held] = _output(
            clone(estimator).fit(features[~held], target[~held]), features[held]
        )
    return classifier, *platt(outputs, present)


def _output(classifier: Any, features: Floats) -> Floats:
    """A classifier's log-odds, or failing that its margins, or its -1/+1 predictions."""
    if not hasattr(classifier, "predict_proba"):
        return outside.margins(classifier, features)
    return np.asarray(
        logit(outside.probabilities(classifier, features)[:, 1].clip(1e-12, 1 - 1e-12))
    )
