"""AutoPL: chooses scaling, models and settings from the candidate sets alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from ..._blocks.rows import draw
from ..._utils.progress import Report, stage
from ..._utils.seeding import draw_seed
from ..._utils.types import Floats, Mask, Seed
from ...base._partial import ProbabilisticModel
from .._alternation import choose_kernel_mode
from .blend import Blend, fit_weights
from .forest import Forest
from .kernels import KernelTrials, rank, sharpen
from .learners import cross_fit, fit_neighbors, fit_softmax
from .report import summarize, tabulate
from .trial import Trial

# Larger tables are sampled: for the search of kernel settings, and for the weights of the blend.
_SEARCH_ROWS = 5000
_BLEND_ROWS = 30_000


class AutoPL(ProbabilisticModel):
    """A partial-label classifier that tunes itself without any true label.

    1. A kernel ridge model disambiguates by leave-one-out predictions, so that no row confirms its
       own guess. For each of three scalings, a search keeps the bandwidth and ridge with the best
       leave-one-out `approximate_accuracy`.
    2. Extra trees and a logistic regression are fitted to those confidences in five folds, and
       CLAPLL's graph gives an independent opinion.
    3. The models' scores s_k are blended into ``softmax(sum_k w_k s_k(x))``. The weights w >= 0 are
       those under which the held-out scores make the candidate sets likeliest.

    The search costs about twenty exact kernel fits on at most 5,000 rows. A larger table then gets
    one more, on all rows: O(m^3) in the exact mode, and linear in m in the approximate mode.

    Parameters
    ----------
    scaling : {"auto", "standard", "minmax", "unit", "sphere", None}, default="auto"
        "auto" tries several. Anything else is used for every model.
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" restricts the kernel models to landmarks and uses approximate neighbours.
        "auto" chooses it past 25,000 rows.
    $landmarks
    random_state : int, RandomState or None, default=0
        Draws the folds, the trees and the samples.
    $verbose

    Attributes
    ----------
    $disambiguation
        It comes from the held-out scores, so it can rank rows for review.
    trials_ : dict of ndarray
        For ``pandas.DataFrame``. Each model tried: its settings, the rows it was tried on, its
        held-out `candidate_coverage` and `approximate_accuracy`, its `weight` in the blend, and its
        `influence`: its share of the blended scores' spread.
    summary_ : str
        The choice and its reasons, in a few lines.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    The procedure is this library's own. See docs/autopl.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = AutoPL().fit(X, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[4.8]]).tolist()
    ['dog']
    """

    auto_scaling = None  # each model has its own

    def __init__(
        self,
        *,
        scaling: str | None = "auto",
        mode: str = "auto",
        n_landmarks: int = 2000,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.scaling = scaling
        self.mode = mode
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Floats, Y: Mask, report: Report) -> Floats:
        self.mode_ = choose_kernel_mode(self.mode, len(X))
        seed, seen = draw_seed(self.random_state), self.seen_classes_
        Y = np.ascontiguousarray(Y[:, seen])

        searched, members = self._search_kernels(X, Y, seed, stage(report, 0, 0.8))
        if len(X) > 1:
            guess = np.mean([sharpen(kernel.held_out, Y) for kernel in members], axis=0)
            standard, sphere = ("standard", "sphere") if self.scaling == "auto" else (None, None)
            members.append(cross_fit("trees", Forest.fit, X, Y, guess, standard, seed))
            report(0.9)
            members.append(cross_fit("linear", fit_softmax, X, Y, guess, standard, seed))
            members.append(fit_neighbors(X, Y, sphere, self.mode_, seed))

        sample = draw(len(X), _BLEND_ROWS, np.random.default_rng(seed))
        weights = fit_weights(np.array([member.held_out[sample] for member in members]), Y[sample])
        blend = dict(zip(members, weights.tolist(), strict=True))
        kept = [member for member in members if blend[member] > 0]
        self.model_ = Blend(
            [member.scaler for member in kept],
            [member.model for member in kept],
            weights[weights > 0],
            seen,
        )
        logits = np.asarray(sum(blend[member] * member.held_out for member in kept))
        self.trials_ = tabulate(list(dict.fromkeys(searched + members)), blend)
        self.summary_ = summarize(len(searched), blend, softmax(logits, axis=1), Y)
        confidences = np.zeros((len(X), len(seen)))
        confidences[:, seen] = softmax(np.where(Y, logits, -np.inf), axis=1)
        return confidences

    def _decide(self, X: Any) -> Floats:
        return self.model_.predict(X)

    def _search_kernels(
        self, X: Floats, candidates: Mask, seed: int, report: Report
    ) -> tuple[list[Trial], list[Trial]]:
        """Return every trial, and the winners as fitted to all rows, best first."""
        scalings = ("sphere", "standard", "minmax") if self.scaling == "auto" else (None,)
        whole = KernelTrials(
            X, candidates, None if self.mode_ == "exact" else self.n_landmarks, seed
        )
        sample = draw(len(X), _SEARCH_ROWS, np.random.default_rng(seed))
        part = replace(whole, X=X[sample], candidates=candidates[sample])
        searched, winners = [], []
        for trials in part.search(scalings):
            searched += trials
            winners.append(max(trials, key=rank))
            report(len(winners) / (len(scalings) + (len(sample) < len(X))))
        winners.sort(key=rank, reverse=True)
        if len(sample) < len(X):
            winners = [whole.fit(winners[0].scaling, winners[0].bandwidth, winners[0].ridge)]
        return searched, winners
