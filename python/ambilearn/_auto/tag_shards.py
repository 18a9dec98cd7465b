"""The learner for sets of labels, on rows in parts: its kernels are fitted to all rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._blocks.label_counts import label_rates, varying_labels
from .._labels.forms import as_values, read_labels
from .._labels.reading import read_assignments
from .._utils.progress import Report, stage
from .._utils.state import State
from .._utils.types import Floats, Mask, MatrixLike
from ..ops._runtime import serial_blas
from .member import Plan
from .ridge import Expansion
from .samples import Samples, count, take
from .sharded.fitting import Family, Job, label_strata
from .sharded.folds import FOLDS, RowFolds
from .sharded.regression import Regression
from .sharded.sample import USEFUL, Strata
from .tag_members import Fitted
from .tagger import Tagger, join_members

_RIDGES = [9.0**power for power in range(-2, 4)]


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
        useful = known.any(axis=1) | (found.unknown is None)
        strata = {USEFUL: np.flatnonzero(useful)} | label_strata(found.present, found.classes)
        return strata | label_strata(known & ~found.present, found.classes, 0)

    def labels(self, y: MatrixLike, n_rows: int) -> tuple[Floats, Mask]:
        labels = self._read(y)[:, self.model.learnt_labels_]
        return labels, ~np.isnan(labels).all(axis=1)

    def n_scored(self, y: MatrixLike) -> int:
        return int(varying_labels(self._read(y).T).sum())

    def refit(self, job: Job, found: Any, report: Report) -> None:
        model, sample = self.model, job.sample
        if not len(model.learnt_labels_):
            return
        first, labels = model.model_, sample.labels
        # The reader takes the model to the workers, and these have a row for each of the sample's.
        del model.held_out_, model.model_
        level, members = label_rates(labels), []
        by_fold: list[list[Any]] = []
        for start in first.members:
            if isinstance(start, Expansion):
                regression = Regression(job, start, level, lambda part: part.labels, _RIDGES)
                fits = regression.without_unknown()
                del regression  # before the next one is made
                members.append(Fitted("", [fits.expansion()], fits.held_out(sample)))
                by_fold.append([fits.expansion(fold) for fold in range(FOLDS)])
            else:  # a few features for each label, which more rows would hardly change
                members.append(Fitted("", [start], start.predict(sample.samples)))
                by_fold.append([start] * FOLDS)
            report(0.9 * len(members) / len(first.members))

        plan = Plan.make(
            len(labels), seed=job.seed, mode="approximate", n_landmarks=model.n_landmarks
        )
        with serial_blas:
            model.model_, log_odds, model.weights_ = join_members(
                _by_name(members, list(model.weights_)),
                labels,
                plan,
                job.seed,
                stage(report, 0.9, 1),
            )
            model._learn_from_held_out(log_odds, labels, hasattr(model, "context_"), job.seed)
        taggers = [replace(model.model_, members=list(own)) for own in zip(*by_fold, strict=True)]
        model.held_out_ = HeldOutFolds(job.folds, taggers)

    def _read(self, y: MatrixLike) -> Floats:
        return read_assignments(y, None, classes=self.model.classes_, allow_unknown=True)[0]


def _by_name(models: list[Fitted], names: list[str]) -> list[Fitted]:
    """Join the models of one member, which is named as its kernels' space is."""
    groups: dict[str, list[Fitted]] = {name: [] for name in names}
    for one in models:
        model = one.models[0]
        name = model.kernel.space.name if isinstance(model, Expansion) else "few features"
        groups[name].append(one)
    return [
        Fitted(name, [one.models[0] for one in own], np.mean([one.scores for one in own], axis=0))
        for name, own in groups.items()
    ]
