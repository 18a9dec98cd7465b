"""What the automatic learners for one true class share: their model for new rows."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ..._labels.notes import DataWarning
from ..._utils.note import Note
from ..._utils.progress import Report
from ..._utils.types import Array, Floats, MatrixLike
from ..._utils.warn import warn_user
from ...base._partial import OneLabelModel
from ...ops._bags import Bags
from ..estimator import AutoModel
from ..members.spaces import Space, given_space, is_text, standard_space, table_spaces, unit_scaler
from ..observations.candidates import CandidateSets
from ..rows.part import InMemory, Rows
from ..rows.samples import Samples
from .candidates import CandidateFit, fit_candidates
from .classifier import Classifier
from .verdicts import LabelVerdict

# This share of outliers is normal, and so is one more among more than a few rows.
_USUAL_OUTLIERS, _FEW_ROWS = 0.01, 20


class SingleLabelModel(AutoModel, OneLabelModel):
    """`_fit_rows` sets `model_`. Bags need `_spaces` of their own."""

    auto_scaling: ClassVar[str | None] = None  # each space has its own
    accepts_sparse = True
    scaling: str | None
    model_: Classifier

    def predict(self, X: MatrixLike) -> Array:
        """Return the best class of each sample. Ties go to the first of `classes_`."""
        labels: Array = self._answer(super().predict, X)
        return labels

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return a score for each class; for two classes, the second's lead over the first."""
        scores: Floats = self._answer(super().decision_function, X)
        return scores

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return each class's probability; 0 for a class that no training sample could have.

        A row that is unlike all training rows gets the classes' shares. If that is more than the
        odd outlier, a `DataWarning` gives their number.
        """
        probabilities: Floats = self._answer(self._probabilities, X)
        return probabilities

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike | None = None) -> float:
        """Return the share of predictions inside the candidates `y`: accuracy, for true labels."""
        return self._mean_score(super().score, X, y, sample_weight)

    def _spaces(self, samples: Any) -> list[Space]:
        if self.scaling != "auto":
            return [given_space(samples)]
        spaces = table_spaces(samples, amounts=True)
        return spaces if is_text(samples) else [*spaces, standard_space(samples)]

    def _fit_candidates(
        self, rows: Rows[CandidateSets], report: Report, *, repair: bool
    ) -> CandidateFit:
        """Set `model_`, and `wrong_share_` if the rows have one label each."""
        samples, sphere = rows.sample.samples, None
        if self.scaling == "auto" and not isinstance(samples, Bags):
            sphere = unit if (unit := unit_scaler(samples)).lift else None
        spaces, plan = self._spaces(samples), self._plan(rows, rows.sample.labels.mask)
        thrifty = self.mode == "auto" and isinstance(rows, InMemory)
        found = fit_candidates(rows, spaces, sphere, plan, report, repair=repair, thrifty=thrifty)
        self.mode_ = found.mode
        self.model_ = replace(found.classifier, seen=self.seen_classes_)
        if isinstance(found.verdict, LabelVerdict):
            self.wrong_share_ = found.verdict.found.wrong_share
        return found

    def _decide(self, X: Samples) -> Floats:
        return self.model_.judge(X)[0]

    def _probabilities(self, X: MatrixLike) -> Floats:
        return self._class_scores(X).clip(0, 1)

    def _class_scores(self, X: Any, decide: Any = None) -> Floats:
        counts = []

        def counting(block: Samples) -> Floats:
            probabilities, strangeness = self.model_.judge(block)
            counts.append(np.count_nonzero(strangeness == 1))
            return probabilities

        scores = super()._class_scores(X, decide or counting)
        if sum(counts) > _USUAL_OUTLIERS * len(scores) + (len(scores) > _FEW_ROWS):
            note = Note(
                "unfamiliar-rows",
                "{count:,} of {total:,} rows are unlike any that the model learnt from, so they "
                "get the classes' shares as probabilities. If such rows are to be expected, get "
                "labels for some and fit again.",
                count=sum(counts),
                total=len(scores),
            )
            warn_user(note, DataWarning)
        return scores
