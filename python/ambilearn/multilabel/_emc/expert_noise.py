"""Chooses the noise of EMC's second layer, and the cut for `predict`, on held-out rows.

Evidence would not serve here: it takes the B experts of a 1 for B independent observations.
"""

from itertools import pairwise

import numpy as np

from ..._blocks.calibration import best_threshold
from ..._blocks.label_counts import label_rates
from ..._utils.types import Floats
from .experts import Experts, Posterior, infer
from .gaussian_process import Layer

TUNING_ROWS = 20_000
_FOLDS = 5
# Folds are held out until they have this many rows between them.
_HELD_OUT_ROWS = 500
_TOL = 0.05
# Multiples of the ridge that suits a regression. They are tried until the loss rises.
_PATH = 2.0 ** np.arange(4, -6, -1)
# On clean labels the held-out loss falls for ever, and the layer would learn each missing label
# by heart. This keeps the prior standard deviation of a log-odds at 2 or less.
_LEAST_RIDGE = 0.25


def folds(n_rows: int) -> list[slice]:
    """Five runs of rows, or one for each row if there are fewer."""
    edges = np.linspace(0, n_rows, min(_FOLDS, n_rows) + 1).astype(int)
    return [slice(*ends) for ends in pairwise(edges.tolist())]


def tune(
    experts: Experts, layer: Layer, labels: Floats, max_iter: int
) -> tuple[float, float, Posterior]:
    """Return the ridge, the cut, and a rough fit to start from. The rows are in random order."""
    features, labels = layer.basis.features[:TUNING_ROWS], labels[:TUNING_ROWS]
    held_out = [fold for fold in folds(len(labels)) if fold.start < _HELD_OUT_ROWS]
    truth = labels[: held_out[-1].stop]
    rates = label_rates(labels)
    curvature = experts.count * (rates * (1 - rates)).mean() or 1.0

    def fit(fold: slice, ridge: float, start: Posterior | None) -> Posterior:
        inputs, outputs = (np.delete(part, fold, axis=0) for part in (features, labels))
        spectrum = layer.basis.spectrum * len(inputs) / len(layer.basis.features)
        return infer(experts, inputs, spectrum, outputs, ridge, start, max_iter=max_iter, tol=_TOL)

    starts: list[Posterior | None] = [None] * len(held_out)
    least = np.inf
    ridges = (layer.ridge * curvature * _PATH).clip(_LEAST_RIDGE if experts.count else 0)
    for ridge in np.unique(ridges)[::-1]:
        fits = [fit(fold, ridge, start) for fold, start in zip(held_out, starts, strict=True)]
        scores = np.vstack(
            [features[fold] @ f.weights + f.bias for fold, f in zip(held_out, fits, strict=True)]
        )
        if (loss := experts.loss(scores, truth)) >= least:
            break
        least, best, starts = loss, (float(ridge), scores, fits[0]), list(fits)
    return best[0], best_threshold(best[1], truth), best[2]
