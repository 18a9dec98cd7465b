"""PL-ECOC: partial-label learning by error-correcting output codes, without disambiguation."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY
from functools import partial
from itertools import repeat
from typing import Any, ClassVar

import numpy as np
from joblib import delayed
from scipy.special import logsumexp, softmax
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from .._blocks import outside
from .._blocks.graphs import sum_to_one
from .._blocks.rows import dense_rows
from .._blocks.scaling.columns import mean_and_deviation
from .._utils.note import refusal
from .._utils.parallel import Call, run_tasks, runs_in_turn
from .._utils.progress import Report, collect
from .._utils.seeding import draw_seed, seeded
from .._utils.threads import interruptible
from .._utils.types import Array, Floats, Mask, Matrix, Seed
from ..base._model import with_parameters
from ..base._partial import PartialLabelModel
from ..base._rules import also, count, share
from ..ops._gaussian import gaussian_kernel
from ..ops._jobs import side_by_side
from ..ops._kernel_ridge import KernelModel
from ..ops._kernel_svm import Machine, join_svms, kernel_svm
from ..ops._product import product

# Splits drawn for each one wanted, before the fullest of the rest must do.
_TRIES = 200
_FAR = 600  # a larger margin's power might overflow
# Up to this many rows the core fits an SVM on its whole kernel, several times as fast as LIBSVM.
_KERNEL_ROWS = 10_000
# On a shared kernel an SVM scans the unused rows too, which pays if it uses this share of them.
_SHARED_KERNEL_SHARE = 1 / 3


@with_parameters
class PLECOC(PartialLabelModel):
    """Partial-label learning by error-correcting output codes.

    Each column l of a code M splits the classes into +1 and -1. A binary learner h_l is trained on
    the rows whose candidates all lie on one side. H_cl counts the rows with candidate c that h_l
    puts on c's side, plus one, scaled to sum 1 over l. The predicted class minimises::

        sum_l H_cl exp(-M_cl h_l(x))

    The cost is that of `n_codes` SVMs, each at least quadratic in the m rows that it uses. Up to
    10,000 rows, an SVM's kernel is stored, in 8 m^2 bytes.

    Parameters
    ----------
    n_codes : int or None, default=None
        The paper's L. None means ``ceil(10 log2 q)`` for q classes. Few classes allow fewer.
    min_share : float from 0 to 1, default=0.1
        The share of the rows that a split should leave usable: the paper's threshold over m.
    C : float, default=10.0
    bandwidth : float, default=1.0
        For the default learner, an SVM with the kernel ``exp(-|x - z|^2 / (bandwidth^2 v))``, v
        being the total variance of the scaled features.
    estimator : binary classifier or None, default=None
        Another learner, with `decision_function` or `predict_proba`.
    $scaling
    n_jobs : int, default=None
        joblib tasks that share the binary learners. Without them, the default SVMs share the
        library's threads.
    random_state : int, RandomState or None, default=0
        Draws the code, and seeds `estimator` if it has no seed of its own.
    $verbose

    Attributes
    ----------
    $disambiguation
    code_, code_weights_ : ndarray of shape (q, L)
        M and H.

    Notes
    -----
    Source: Zhang, Yu and Tang, "Disambiguation-free partial label learning", 2017. Departures: if
    too few splits reach `min_share`, the fullest others are used; H counts one more row; and the
    final model disambiguates the training rows, which the paper does not do. See
    docs/how-it-works/methods.md.

    $example PLECOC
    """

    accepts_sparse = _distances_only = True
    parameter_rules: ClassVar = {"n_codes": also(None, count), "min_share": share}

    _: KW_ONLY
    n_codes: int | None = None
    min_share: float = 0.1
    C: float = 10.0
    bandwidth: float = 1.0
    estimator: Any = None
    scaling: str | None = "auto"
    n_jobs: int | None = None
    random_state: Seed = 0
    verbose: bool = False

    def _keeps_sparse(self, rows: Matrix) -> bool:
        return self.estimator is None and super()._keeps_sparse(rows)

    def _fit(self, X: Matrix, Y: Mask, report: Report) -> Floats:
        self.code_ = draw_code(Y, self.n_codes, self.min_share, self.random_state)
        if not self.code_.size and (Y[0] != Y).any():
            raise refusal(
                "no-usable-split",
                "PLECOC learns from rows whose candidate sets have no label in common, and found "
                "no split of the classes that separates two rows. Use another method, such as "
                "AutoPL.",
            )
        self.model_ = self._fit_learners(X, list(_sides(Y, self.code_).T), report)

        margins = self._margins(X)
        positives = product(Y, (margins > 0).astype(np.float64), transpose=True)
        negatives = Y.sum(axis=0)[:, None] - positives
        # Without the 1, a rare class would be judged by the few splits that happen to suit it.
        self.code_weights_ = sum_to_one(1 + np.where(self.code_ > 0, positives, negatives))
        self.class_shares_ = Y.mean(axis=0)
        return softmax(np.where(Y, self._decode(margins), -np.inf), axis=1)

    def _fit_learners(self, X: Matrix, sides: list[Array], report: Report) -> Any:
        def run(tasks: Iterable[Call]) -> list[Any]:
            results = run_tasks(tasks, shared=[X], n_jobs=self.n_jobs, prefer="threads")
            return collect(results, len(sides), report)

        seed = draw_seed(self.random_state) // 2
        if self.estimator is not None or not sides:
            learners = (seeded(self.estimator, seed + column) for column in range(len(sides)))
            return run(map(delayed(_fit_learner), repeat(X), sides, learners))
        width = self.bandwidth * (np.linalg.norm(mean_and_deviation(X)[1]) or 1.0)
        gamma = float(np.clip(width, 1e-150, 1e150) ** -2)
        fit = partial(_fit_svm, C=self.C, gamma=gamma)
        if not runs_in_turn(self.n_jobs):
            return join_svms(X, gamma, run(delayed(fit)(X, side) for side in sides))
        usage = np.count_nonzero(sides, axis=1) / X.shape[0]
        if X.shape[0] <= _KERNEL_ROWS and usage.mean() >= _SHARED_KERNEL_SHARE:
            job, n_bytes = partial(kernel_svm, gaussian_kernel(X, gamma=gamma), C=self.C), 0
        else:
            job = partial(fit, X)
            n_bytes = 24 * X.size + 12 * min(usage.max() * X.shape[0], _KERNEL_ROWS) ** 2
        return join_svms(X, gamma, side_by_side(job, sides, job_bytes=n_bytes, report=report))

    def _margins(self, X: Matrix) -> Floats:
        if not self.code_.size:
            return np.empty((X.shape[0], 0))
        if isinstance(self.model_, KernelModel):
            return self.model_.predict(X)
        return np.column_stack([outside.margins(learner, X) for learner in self.model_])

    def _decode(self, margins: Floats) -> Floats:
        """Return minus the logarithm of each class's weighted loss."""
        if not self.code_.size:  # all rows have the same candidates
            return np.tile(self.class_shares_, (len(margins), 1))
        weights = sum_to_one(self.code_weights_, 1 / self.code_.shape[1])
        # A code has only two signs, so one table of powers serves all classes.
        weights = np.hstack([weights * (self.code_ > 0), weights * (self.code_ < 0)])
        exponents = np.hstack([-margins, margins]).clip(-1e300, 1e300)
        powers = np.exp(exponents.clip(-_FAR, _FAR))
        scores = -np.log(np.einsum("ik,ck->ic", powers, weights))
        for row in np.flatnonzero(exponents.max(axis=1) > _FAR):
            scores[row] = -logsumexp(exponents[row], b=weights, axis=1)
        return np.asarray(scores)

    def _decide(self, X: Matrix) -> Floats:
        return self._decode(self._margins(X))


def draw_code(candidates: Mask, n_codes: int | None, min_share: float, seed: Seed) -> Array:
    """Return distinct splits of the classes that leave rows on both sides, as +1 and -1."""
    seen = np.asarray(candidates.any(axis=0))
    wanted = n_codes or max(1, math.ceil(10 * math.log2(seen.sum())))
    random = check_random_state(seed)
    enough = min_share * len(candidates)
    usable: dict[tuple[int, ...], float] = {}
    for _ in range(_TRIES):
        splits = random.choice([-1, 1], size=(len(seen), wanted))
        # A split and its mirror image are the same problem, wherever the unseen classes lie.
        splits = np.where(seen[:, None], splits * splits[seen.argmax()], 1)
        sides = _sides(candidates, splits)
        positives, negatives = np.sum(sides > 0, axis=0), np.sum(sides < 0, axis=0)
        for column in np.flatnonzero(positives * negatives):
            usable[tuple(splits[:, column])] = min(enough, positives[column] + negatives[column])
        if sum(rows >= enough for rows in usable.values()) >= wanted:
            break
    chosen = sorted(usable, key=lambda split: -usable[split])[:wanted]
    return np.array(chosen, np.int8).reshape(len(chosen), len(seen)).T


def _sides(candidates: Mask, code: Array) -> Array:
    """Return +1 or -1 where a row's candidates all lie on that side of a split, and else 0."""
    balance = product(candidates.astype(np.float32), code.astype(np.float32))
    sides: Array = np.trunc(balance / candidates.sum(axis=1, keepdims=True)).astype(np.int8)
    return sides


def _fit_svm(X: Matrix, side: Array, C: float, gamma: float) -> Machine:
    used = np.flatnonzero(side)
    if len(used) <= _KERNEL_ROWS:
        svm = kernel_svm(gaussian_kernel(X[used], gamma=gamma), side[used], C=C)
    else:
        fit = interruptible(SVC(C=C, gamma=gamma, random_state=0).fit, X[used], side[used])
        svm = Machine(fit.support_, dense_rows(fit.dual_coef_)[0], fit.intercept_[0])
    return svm._replace(support=used[svm.support])


def _fit_learner(X: Matrix, side: Array, estimator: Any) -> Any:
    if not (hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")):
        raise ValueError("estimator must be a classifier with decision_function or predict_proba.")
    return estimator.fit(X[side != 0], side[side != 0])
