"""AutoVote on rows in parts: how a part is read, and the regression by folds."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .._auto.ridge import Expansion
from .._auto.rows import Part
from .._auto.samples import Samples
from .._auto.sharded.fitting import Family, Job, label_strata
from .._auto.sharded.regression import Regression
from .._auto.sharded.sample import USEFUL, Strata
from .._labels.annotations import Annotations
from .._labels.doubts import abstains_with_minus_one
from .._labels.notes import Notes
from .._labels.votes import read_votes
from .._utils.parts import Parts
from .._utils.progress import Report, stage
from .._utils.types import Floats, Mask, MatrixLike, is_dask
from ._features import Fit, Targets
from ._model import check_order, has_no_features

# With less ridge, the regression would only learn the rules by heart.
_RIDGES = [9.0**power for power in range(-1, 3)]
# The rows with a vote other than -1. One part cannot tell whether that is a class.
_NOT_ABSTAINED = ("voted",)


class FoldRegressor:
    """The `Regressor` of rows in parts, on the kernel of `start`. Each fit takes one pass."""

    group_size = 1

    def __init__(self, job: Job, start: Expansion, level: Floats) -> None:
        self._job, self._start, self._level = job, start, level
        self._regression: Regression | None = None

    def fit(self, targets: Targets) -> Fit:
        if self._regression is None:
            self._regression = Regression(self._job, self._start, self._level, targets, _RIDGES)
            return self._regression.of_targets()
        fits = self._regression.start

        def moments(part: Part) -> Floats:
            return fits.moments(part, fits.points(part), targets(part))

        return self._regression.fit(self._job.sum(moments))


class VoteFamily(Family):
    per_row = ("transduction_", "label_distributions_", "doubts_")

    @classmethod
    def parts(cls, X: MatrixLike, y: MatrixLike) -> Parts | None:
        if not (has_no_features(X) and is_dask(y)):
            return super().parts(X, y)
        votes = Parts.of(y)
        return replace(votes, arguments=[(None, *own) for own in votes.arguments])

    def strata(self, X: MatrixLike, y: MatrixLike) -> Strata:
        votes = read_votes(y, known=np.array([-1]), notes=Notes())  # the sample's fit warns
        check_order(X, y)
        voted = votes.candidates()
        others = np.array([label != -1 for label in votes.classes.tolist()], bool)
        return label_strata(voted, votes.classes) | {
            USEFUL: np.flatnonzero(votes.counts),
            _NOT_ABSTAINED: np.flatnonzero(voted[:, others].any(axis=1)),
        }

    def pool(self, labels: list[Any]) -> Hashable:
        return _NOT_ABSTAINED if abstains_with_minus_one(labels) else USEFUL

    def strangers(self, labels: list[Any]) -> list[Any]:
        if -1 in self.model.classes_.tolist() and self.pool(labels) == _NOT_ABSTAINED:
            raise ValueError(
                "votes has both blanks and -1 in one column, so -1 may be a class or no vote. "
                "Write None for no vote, and give the class another name."
            )
        return [label for label in super().strangers(labels) if label != -1]

    def rows(self, X: MatrixLike, n_rows: int) -> Samples:
        return np.zeros((n_rows, 1)) if X is None else super().rows(X, n_rows)

    def labels(self, y: MatrixLike, n_rows: int) -> tuple[Annotations, Mask]:
        model = self.model
        votes = model._numbered(
            model._read_votes(y).among(model.classes_), model.consensus_.members
        )
        return votes, votes.counts > 0

    def n_scored(self, y: MatrixLike) -> int:
        return int(np.count_nonzero(read_votes(y, known=self.model.classes_).counts))

    def refit(self, job: Job, found: Any, report: Report) -> None:
        first = self.model.model_
        regressor = first.expansion and FoldRegressor(job, first.expansion, first.priors)
        self.model._fit(job, regressor, stage(report, 0, 0.5 if regressor else 1))
