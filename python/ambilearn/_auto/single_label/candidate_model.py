"""What the automatic learners for candidate sets share, whether their samples are rows or bags."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..._blocks.confidences import best_label
from ..._labels.annotations import Annotations
from ..._labels.forms import as_values
from ..._labels.notes import warn_of_data
from ..._labels.reading import read_candidates
from ..._labels.verified import read_verified
from ..._utils.note import Note
from ..._utils.progress import Report
from ..._utils.seeding import draw_seed
from ..._utils.types import Array, Mask, MatrixLike, Seed
from ...base._model import with_parameters
from ...base._partial import ProbabilisticModel
from ...base._rules import ParameterRule, one_of
from ..observations.candidates import CandidateSets
from ..rows.folds import FOLDS
from ..rows.part import InMemory, Part, Rows
from ..rows.sampled import Sampled
from ..rows.survey import USEFUL, Strata, label_strata
from .classifier import spread
from .estimator import SingleLabelModel

# A table that is so many times as long as its sample makes its choices there.
_SAMPLES, _LEAST_SAMPLE = 4, 24_000


@with_parameters
class AutoCandidateModel(SingleLabelModel, ProbabilisticModel):
    """A subclass says in which spaces its samples are compared."""

    parameter_rules: ClassVar[dict[str, ParameterRule]] = {"noise": one_of("auto", None)}

    _: KW_ONLY
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    noise: str | None = None
    random_state: Seed = 0
    verbose: bool = False

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        groups: MatrixLike | None = None,
        verified: MatrixLike | None = None,
    ) -> Self:
        """Learn from samples and their candidate labels.

        Parameters
        ----------
        X : the samples: rows (dense, sparse or a DataFrame) for AutoPL, and bags for AutoMIPL
            Rows in a Dask array or DataFrame are fitted in parts; see docs/parts.md.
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
        return self._fit_anywhere(X, y, groups=groups, verified=verified)

    def disambiguate(self, X: MatrixLike, Y: MatrixLike) -> Array:
        """Return the best class of each row among that row's candidates `Y`."""
        check_is_fitted(self, "classes_")
        labels: Array = self._answer(super().disambiguate, X, Y, like=self.classes_)
        return labels

    def _observe(
        self, y: MatrixLike, n_rows: int, fitting: bool, **columns: Any
    ) -> tuple[CandidateSets, Mask]:
        if fitting:
            candidates, self.classes_ = read_candidates(y, n_rows)
        elif _is_blank(y):
            candidates = np.ones((n_rows, len(self.classes_)), bool)
        else:
            candidates = read_candidates(y, n_rows, classes=self.classes_)[0]
        sets = CandidateSets.of(
            candidates, read_verified(columns["verified"], n_rows, self.classes_)
        )
        if fitting:
            self.seen_classes_ = sets.mask.any(axis=0)
        return sets.among(self.seen_classes_), np.ones(n_rows, bool)

    def _fit_rows(self, rows: Rows[CandidateSets], report: Report) -> None:
        repair, classes, seen = self.noise is not None, self.classes_, self.seen_classes_
        rows = self._sampled(rows)
        found = self._fit_candidates(rows, report, repair=repair)
        verdict, self.trials_, self.summary_ = found.verdict, found.trials, found.summary

        def attributes(part: Part[CandidateSets]) -> dict[str, Array]:
            judged, sets = verdict.judge(part), part.labels
            confidences = judged.posterior if repair else judged.among_candidates
            best = best_label(confidences, sets.mask | repair)
            return {
                "transduction_": classes[seen][best],
                "label_distributions_": spread(confidences, seen),
                "confidences_": judged.posterior[np.arange(len(best)), best],
                "doubts_": judged.doubts(sets.given),
                "suggestions_": classes[seen][best_label(judged.posterior, seen[seen])],
            }

        self._keep(rows, attributes)

    def _sampled(self, rows: Rows[CandidateSets]) -> Rows[CandidateSets]:
        """Very many rows choose their correction on a sample, and then make a few rounds."""
        part, size = rows.sample, max(self._sample_size, _LEAST_SAMPLE)
        many = isinstance(rows, InMemory) and not rows.sizes and rows.n_rows > _SAMPLES * size
        if not many or self.mode == "exact" or part.labels.are_labels:
            return rows
        if part.groups is not None and np.bincount(part.groups).max() > rows.n_rows / FOLDS:
            return rows
        return Sampled.of(part, part.labels.mask, size, draw_seed(self.random_state))

    def _label_strata(self, y: MatrixLike, verified: Mask | None) -> Strata:
        if isinstance(y, Annotations):
            candidates, classes = y.mask, y.classes
        elif _is_blank(y):
            note = Note(
                "all-blank", "Labels are blank in every row: every label is a candidate there."
            )
            warn_of_data(note, "Y")
            return {}
        else:
            candidates, classes = read_candidates(y, None)
            if np.shape(as_values(y, "Y"))[1:] > (1,):  # a full row of a matrix may be a blank one
                candidates &= ~candidates.all(axis=1, keepdims=True)
        strata = label_strata(candidates, classes, 1)
        if verified is not None:  # a verified row may lose a rare candidate that others keep
            strata |= label_strata(candidates & ~verified[:, None], classes, "unverified")
        return strata | {USEFUL: np.flatnonzero(candidates.any(axis=1))}


def _is_blank(y: MatrixLike) -> bool:
    """Whether a label matrix is NaN throughout, which a part may be and a whole table may not."""
    if isinstance(y, Annotations):
        return False
    values = as_values(y, "Y")
    return values.ndim == 2 and bool(np.asarray(pd.isna(values)).all())
