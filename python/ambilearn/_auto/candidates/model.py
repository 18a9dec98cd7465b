"""What the automatic learners for candidate sets share, whether their samples are rows or bags."""

from dataclasses import KW_ONLY
from typing import Self

import numpy as np

from ..._utils.progress import Report
from ..._utils.seeding import draw_seed
from ..._utils.types import Floats, Mask, MatrixLike, Seed
from ...base._model import with_parameters
from ...base._partial import ProbabilisticModel
from ..groups import read_groups
from ..member import Plan
from ..samples import Samples
from ..spaces import Space
from ..twins import copy_groups, label_keys, sample_keys
from .learner import fit_candidates


@with_parameters
class AutoCandidateModel(ProbabilisticModel):
    """A subclass says in which spaces its samples are compared."""

    _: KW_ONLY
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def fit(self, X: MatrixLike, y: MatrixLike, groups: MatrixLike = None) -> Self:
        """Learn from samples and their candidate labels.

        Parameters
        ----------
        X : the samples: rows (dense, sparse or a DataFrame) for AutoPL, and bags for AutoMIPL
        y : label matrix of shape (n_samples, n_classes), sequence of sets, or label vector
            The candidates of each sample. A label vector means one candidate for each.
        groups : array-like of shape (n_samples,), optional
            Samples with the same name or number are held out together. Use it when some are near
            copies, such as the frames of one shot, and new samples will come from other groups.
            Without it, exact copies of a sample are held out together.
        """
        return self._train(X, y, groups=groups)

    def _spaces(self, X: Samples) -> list[Space]:
        raise NotImplementedError

    def _fit(self, X: Samples, Y: Mask, report: Report, groups: MatrixLike = None) -> Floats:
        if (parts := read_groups(groups, len(Y))) is None:
            parts = copy_groups(X, sample_keys(X), label_keys(Y.astype(np.float32)))
        plan = Plan.make(
            len(Y),
            seed=draw_seed(self.random_state),
            mode=self.mode,
            n_landmarks=self.n_landmarks,
            groups=parts,
        )
        fit = fit_candidates(X, Y, self._spaces(X), plan, report)
        self.model_, self.mode_ = fit.model, plan.mode
        self.trials_, self.summary_ = fit.trials, fit.summary
        return fit.confidences(Y)

    def _decide(self, X: Samples) -> Floats:
        return self.model_.predict(X)
