"""What the automatic learners for candidate sets share, whether their samples are rows or bags."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np

from ..._blocks.confidences import best_label
from ..._labels.verified import read_verified
from ..._utils.progress import Report
from ..._utils.seeding import draw_seed
from ..._utils.types import Floats, Mask, MatrixLike, Seed
from ...base._model import with_parameters
from ...base._partial import ProbabilisticModel
from ...base._rules import Rule, one_of
from ..groups import read_groups
from ..member import Plan
from ..samples import Samples
from ..sharded.fitting import fit_by_parts, parts_of
from ..spaces import Space
from ..twins import copy_groups, label_keys, sample_keys
from .learner import CandidateFit, fit_candidates


@with_parameters
class AutoCandidateModel(ProbabilisticModel):
    """A subclass says in which spaces its samples are compared."""

    parameter_rules: ClassVar[dict[str, Rule]] = {"noise": one_of("auto", None)}

    _: KW_ONLY
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    noise: str | None = None
    random_state: Seed = 0
    verbose: bool = False

    def fit(
        self, X: MatrixLike, y: MatrixLike, groups: MatrixLike = None, verified: MatrixLike = None
    ) -> Self:
        """Learn from samples and their candidate labels.

        Parameters
        ----------
        X : the samples: rows (dense, sparse or a DataFrame) for AutoPL, and bags for AutoMIPL
            Rows in a Dask array or DataFrame are fitted by parts; see docs/parts.md.
        y : label matrix of shape (n_samples, n_classes), sequence of sets, or label vector
            The candidates of each sample. A label vector means one candidate for each.
        groups : array-like of shape (n_samples,), optional
            Samples with the same name or number are held out together. Use it when some are near
            copies, such as the frames of one shot, and new samples will come from other groups.
            Without it, exact copies of a sample are held out together.
        verified : array-like of shape (n_samples,), optional
            The true label of each sample that somebody has checked, and None for the others. It
            replaces the sample's candidates, and need not be one of them.
        """
        if parts := parts_of(self, X, y):
            return fit_by_parts(self, parts, groups=groups, verified=verified)
        return self._train(X, y, groups=groups, verified=verified)

    def _spaces(self, X: Samples) -> list[Space]:
        raise NotImplementedError

    def _learn(self, samples: Samples, Y: Mask, report: Report, **extras: Any) -> None:
        codes = read_verified(extras["verified"], len(Y), self.classes_)
        certain = codes >= 0
        candidates = np.where(certain[:, None], codes[:, None] == np.arange(Y.shape[1]), Y)
        self.seen_classes_ = candidates.any(axis=0)
        fit = self._fit(samples, candidates, report, extras["groups"], certain)
        if "keep" in extras:  # a fit by parts goes on from here
            extras["keep"](fit)
        self.model_, self.trials_, self.summary_ = fit.model, fit.trials, fit.summary
        self.doubts_ = np.where(certain, ~(Y & candidates).any(axis=1), fit.doubts)
        self.suggestions_ = self.classes_[best_label(fit.beliefs, self.seen_classes_)]
        if self.noise is None:
            self.label_distributions_ = fit.confidences
            self.transduction_ = self.classes_[best_label(fit.confidences, candidates)]
        else:
            self.label_distributions_, self.transduction_ = fit.beliefs, self.suggestions_.copy()

    def _fit(  # type: ignore[override]
        self, X: Samples, Y: Mask, report: Report, groups: MatrixLike, certain: Mask
    ) -> CandidateFit:
        if (parts := read_groups(groups, len(Y))) is None:
            parts = copy_groups(X, sample_keys(X), label_keys(Y.astype(np.float32)))
        seed = draw_seed(self.random_state)
        plan = Plan.make(
            len(Y), seed=seed, mode=self.mode, n_landmarks=self.n_landmarks, groups=parts, labels=Y
        )
        self.mode_, spaces, repair = plan.mode, self._spaces(X), self.noise is not None
        return fit_candidates(X, Y, spaces, plan, report, certain=certain, repair=repair)

    def _decide(self, X: Samples) -> Floats:
        return self.model_.predict(X)
