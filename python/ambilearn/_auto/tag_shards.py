"""The learner for sets of labels, on rows in parts: its kernels are fitted to all rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._blocks.label_counts import label_rates, varying_labels
from .._labels.forms import as_values, read_labels
from .._labels.reading import read_assignments
from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Mask, MatrixLike, take
from .._utils.warn import warn_user
from ..ops._runtime import serial_blas
from .blend import blend_weights
from .chances import Calibration
from .ridge import Expansion
from .rows import Part
from .samples import Samples, count
from .selection import FewFeatures
from .sharded.fitting import Family, Job, label_strata
from .sharded.folds import FOLDS, RowFolds
from .sharded.regression import Fits, Regression
from .sharded.sample import USEFUL, Strata
from .tagger import Tagger

_RIDGES = [9.0**power for power in range(-2, 4)]
_SECOND_RIDGE = 9.0  # as in `tagger`


@dataclass(frozen=True)
class HeldOutFolds(State):
    """For each fold, the model whose kernels have not seen it. So no row need be remembered."""

    folds: RowFolds
    taggers: list[Tagger]

    def __post_init__(self) -> None:
        parts = [self.folds, *self.taggers]
        if list(map(type, parts)) != [RowFolds, *[Tagger] * FOLDS]:
            raise ValueError("HeldOutFolds needs one Tagger for each fold.")

    def log_odds(self, samples: Samples, scaled: Samples) -> Floats:
        """Return each row's log-odds as if it were new, whether it is or not."""
        folds = self.folds.of(samples)
        log_odds = np.empty((count(samples), len(self.taggers[0].rates)), np.float32)
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            log_odds[rows] = self.taggers[fold].log_odds(take(scaled, rows))
        return log_odds


class TagFamily(Family):
    def strata(self, X: MatrixLike, y: MatrixLike) -> Strata:
        values = as_values(y, "Y")
        found = read_labels(values, None, "Y")
        known = np.ones_like(found.present) if found.unknown is None else ~found.unknown
        strata = label_strata(found.present, found.classes)
        strata[USEFUL] = np.flatnonzero(known.any(axis=1) | (found.unknown is None))
        return strata | label_strata(known & ~found.present, found.classes, 0)

    def labels(self, y: MatrixLike, n_rows: int) -> tuple[Floats, Mask]:
        labels = self._read(y)[:, self.model.learnt_labels_]
        return labels, np.asarray(~np.isnan(labels).all(axis=1))

    def n_scored(self, y: MatrixLike) -> int:
        return int(varying_labels(self._read(y).T).sum())

    def refit(self, job: Job, found: Any, report: Report) -> None:
        model, sample = self.model, job.sample
        if not len(model.learnt_labels_):
            return
        first, labels = model.model_, sample.labels
        del model.held_out_, model.model_  # each pass takes the model to the workers
        rates = label_rates(labels).astype(np.float32)
        if not rates.any():
            warn_user(
                f"None of the {len(labels):,} random rows has a label, so the scores cannot be "
                "turned into chances, and no label will be predicted. Leave out most of the rows "
                "without a label, or raise n_landmarks, which enlarges the sample."
            )
        rates[rates == 0] = 0.5 / len(labels)  # a rare tag may be missing from the random rows
        members: list[Fits | FewFeatures] = []
        for start in first.members:
            members.append(_refit(job, start, rates))
            report(0.8 * len(members) / len(first.members))
        weights = blend_weights([_held_out(member, sample) for member in members], labels)

        def blended(part: Part) -> Floats:
            scores = np.array([_held_out(member, part) - rates for member in members])
            blend: Floats = rates + np.einsum("kj,kij->ij", weights, scores)
            return blend

        def second_stage(part: Part) -> Part:
            blend = blended(part)
            return part._replace(samples=blend.clip(0), labels=np.nan_to_num(part.labels - blend))

        later = job.through(second_stage)
        second = Regression(later, first.second, 0 * rates, _labels, [_SECOND_RIDGE]).of_targets()
        scores = blended(sample) + second.held_out(later.sample)
        with serial_blas:
            calibration = Calibration.fit(scores, labels, job.seed)
            log_odds = calibration.log_odds(scores).astype(np.float32)
            model._learn_from_held_out(log_odds, labels, hasattr(model, "context_"), job.seed)
        *taggers, model.model_ = (
            Tagger(
                [one.expansion(fit) if isinstance(one, Fits) else one for one in members],
                weights,
                rates,
                second.expansion(fit),
                calibration,
            )
            for fit in range(FOLDS + 1)
        )
        model.held_out_ = HeldOutFolds(job.folds, taggers)
        model.weights_ = dict.fromkeys(model.weights_, 0.0)
        for one, own in zip(first.members, weights, strict=True):
            name = one.kernel.space.name if isinstance(one, Expansion) else "few features"
            model.weights_[name] += float(own.mean())

    def _read(self, y: MatrixLike) -> Floats:
        return read_assignments(y, None, classes=self.model.classes_, allow_unknown=True)[0]


def _refit(job: Job, start: Expansion | FewFeatures, rates: Floats) -> Fits | FewFeatures:
    """A member of a few features for each label stays as it is: more rows would change little."""
    if isinstance(start, FewFeatures):
        return start
    return Regression(job, start, rates, _labels, _RIDGES).of_targets()


def _held_out(member: Fits | FewFeatures, part: Part) -> Floats:
    return member.held_out(part) if isinstance(member, Fits) else member.predict(part.samples)


def _labels(part: Part) -> Floats:
    labels: Floats = part.labels
    return labels
