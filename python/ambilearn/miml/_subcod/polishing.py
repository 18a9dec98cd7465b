"""SubCod's sub-concepts: found by a mixture, then polished so that they separate the classes."""

import numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from ..._blocks.rows import draw
from ..._utils.threads import interruptible, one_openmp_thread
from ..._utils.types import Floats
from ...ops._bags import Bags

_MIXTURE_SAMPLE = 50_000
_SETTLED = 1e-2  # only the multipliers' signs are used


def find_concepts(bags: Bags, n_concepts: int, random: np.random.RandomState) -> Floats:
    """Return +1 where a bag holds an instance of a mixture component, and -1 elsewhere."""
    sample = bags.dense[draw(len(bags.dense), _MIXTURE_SAMPLE, random)].astype(np.float64)
    count = min(n_concepts, len(np.unique(sample, axis=0)))
    if count == 1:
        return np.ones((len(bags), 1))
    # Full covariances would be singular wherever features outnumber a component's instances.
    centre, spread = sample.mean(axis=0), np.sqrt(sample.var(axis=0).mean())
    mixture = GaussianMixture(
        count, covariance_type="diag", reg_covar=0.01, tol=0.01, max_iter=500, random_state=random
    )
    with one_openmp_thread():  # scikit-learn's own pool would hang a forked child
        mixture.fit((sample - centre) / spread)
    concepts = -np.ones((len(bags), count))
    for place, block in bags.blocks():
        components = mixture.predict((block.dense - centre) / spread)
        concepts[block.repeat(np.arange(len(block))) + place.start, components] = 1
    return concepts


def polish(concepts: Floats, signs: Floats, *, C: float, keep: float, max_iter: int) -> Floats:
    """Flip entries of `concepts` so that a linear SVM separates `signs` with a wide margin."""
    multipliers: Floats = np.ones(concepts.shape)
    for _ in range(max_iter):
        svm = interruptible(
            SVC(kernel="linear", C=C, random_state=0).fit, concepts * multipliers, signs
        )
        terms = signs[:, None] * concepts * svm.coef_[0]
        losses = 1 - terms.sum(axis=1) - signs * svm.intercept_[0]
        previous, multipliers = multipliers, best_multipliers(terms, losses, keep)
        if np.abs(multipliers - previous).max() < _SETTLED:
            break
    return np.where(concepts * multipliers > 0, 1.0, -1.0)


def best_multipliers(terms: Floats, losses: Floats, keep: float) -> Floats:
    """Solve the linear program for z between -1 and 1, with a mean of at least ``2 keep - 1``.

    It minimises ``sum_i max(0, losses_i + sum_k terms_ik (1 - z_ik))``. That is a fractional
    knapsack: the most negative terms are turned first, each no further than its bag needs.
    """
    gains = (-terms).clip(min=0)
    order = np.argsort(-gains, axis=1, kind="stable")
    ranked = np.take_along_axis(gains, order, axis=1)
    remaining = losses[:, None] - 2 * (ranked.cumsum(axis=1) - ranked)
    needed = np.divide(remaining, ranked, out=np.zeros_like(ranked), where=ranked > 1e-12)
    turns = np.empty(terms.shape)
    np.put_along_axis(turns, order, needed.clip(0, 2), axis=1)

    order = np.argsort(-gains, axis=None, kind="stable")
    wanted = turns.flat[order]
    budget = 2 * (1 - keep) * turns.size
    turns.flat[order] = (budget - (wanted.cumsum() - wanted)).clip(0, wanted)
    return 1 - turns
