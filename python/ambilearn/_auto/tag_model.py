"""What `AutoMultiLabel` and `AutoMIML` share: everything but the kind of sample."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from .._blocks.calibration import best_threshold
from .._blocks.label_counts import CERTAIN, varying_labels
from .._blocks.rows import row_blocks
from .._blocks.suggestions import empty_scores, rank_entries
from .._labels.reading import read_assignments
from .._utils.memory import require_memory
from .._utils.progress import Report, stage
from .._utils.seeding import draw_seed
from .._utils.types import Floats, Mask, MatrixLike, Seed, take
from ..base._multilabel import MultiLabelModel
from ..ops._runtime import serial_blas
from .chances import Context
from .groups import read_groups
from .member import Plan
from .samples import Samples, count
from .sharded.fitting import fit_by_parts, parts_of
from .spaces import Space
from .tag_shards import HeldOutFolds
from .tagger import fit_tagger
from .twins import HeldOutRows, copy_groups, label_keys, sample_keys


class TagModel(MultiLabelModel):
    """Base of the automatic learners for sets of labels. A subclass supplies `_spaces`."""

    accepts_unknown = True

    mode: str
    n_landmarks: int
    random_state: Seed

    def fit(
        self, X: MatrixLike, Y: MatrixLike = None, *, groups: Any = None, y: MatrixLike = None
    ) -> Self:
        """Learn from samples and their labels.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features)
            For a method on bags, a sequence of those, each with one row for each instance.
            Rows in a Dask array or DataFrame are fitted by parts; see docs/parts.md.
        Y : label matrix of shape (n_samples, n_labels), or a sequence of sets
            0/1, boolean or -1/+1; dense, sparse, or a DataFrame whose columns name the labels. A 0
            may be a missing label, and NaN is unknown. A vector gives each sample one label.
        groups : array-like of shape (n_samples,), optional
            Samples of one group, such as one patient's, are always held out together. The
            settings and probabilities then suit samples from new groups.
        y
            Another name for `Y`.
        """
        labels = y if Y is None else Y
        if parts := parts_of(self, X, labels):
            return fit_by_parts(self, parts, groups=groups)
        return self._train(X, labels, groups=groups)

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return the chance that each sample is given each label, in shape (n_samples, n_labels).

        Where labels are often missing, the chance that a label is true is higher than this.
        """
        chances: Floats = expit(self._class_scores(X) + self.threshold_)
        return chances

    def complete(self, X: MatrixLike, Y: MatrixLike, *, top: int | None = None) -> pd.DataFrame:
        """Rank the entries of Y that are 0 or unknown by how likely they are missing labels.

        Both a sample's features and its other labels count. X and Y may be the training data: a
        training sample is recognised, and scored as if it had been held out.

        Parameters
        ----------
        X, Y : as in `fit`
        top : int, optional
            Keep only this many; by default all.

        Returns
        -------
        DataFrame
            `row` (a position in X), `label` and `score`, likeliest first. The score, from 0 to 1,
            estimates how often such a sample is given the label.
        """
        labels, _, chances = self._chances(X, Y, top)
        return rank_entries(chances, labels != 1, self.classes_, top)

    def suspect(self, X: MatrixLike, Y: MatrixLike, *, top: int | None = None) -> pd.DataFrame:
        """Rank the labels that Y gives by how likely they are false.

        The arguments and the table are those of `complete`. The score, from 0 to 1, is above 0.5
        where the sample's features and other labels speak against the label. It ranks the
        entries, and is not the chance of a mistake.
        """
        labels, by_features, in_context = self._chances(X, Y, top)
        # False labels may come together and vouch for each other, so the context counts for half.
        # They may be spread evenly or follow the true ones, so a label's rate does too.
        rates = np.full(len(self.classes_), 0.5)
        if len(self.learnt_labels_):
            rates[self.learnt_labels_] = self.model_.rates * self.model_.rates.mean()
        scores = 1 / (1 + np.sqrt(by_features * in_context / rates))
        return rank_entries(scores, labels == 1, self.classes_, top)

    def _spaces(self, samples: Samples) -> list[Space]:
        raise NotImplementedError

    def _scale(self, samples: Samples) -> Samples:
        # The hooks get raw samples, since the last bits of scaled ones would spoil their keys.
        return samples

    def _learn(self, samples: Samples, Y: Floats, report: Report, **extras: Any) -> None:
        with serial_blas:
            self._fit(samples, Y, report, **extras)

    def _fit(self, X: Samples, Y: Floats, report: Report, groups: Any = None) -> None:
        groups, seed = read_groups(groups, len(Y)), draw_seed(self.random_state)
        require_memory(80 * Y.size, "Blending the scores", "Use fewer rows or labels.")
        known, varies = ~np.isnan(Y), varying_labels(Y)
        # A label that is never 0 is as sure as its number of entries allows.
        ones = np.nansum(Y, axis=0, dtype=np.float64)
        self.constant_odds_ = np.where(ones > 0, np.log1p(2 * ones), -CERTAIN)
        self.learnt_labels_, self.threshold_ = np.flatnonzero(varies), 0.0
        if not varies.any():
            return
        rows = np.flatnonzero(known[:, varies].any(axis=1))
        if len(rows) < len(Y):
            X, groups = take(X, rows), None if groups is None else groups[rows]
        labels = Y[np.ix_(rows, varies)]
        keys = sample_keys(X), label_keys(labels)
        plan = Plan.make(
            len(rows),
            seed=seed,
            mode=self.mode,
            n_landmarks=self.n_landmarks,
            groups=copy_groups(X, *keys) if groups is None else groups,
            labels=labels,
        )
        scaled = super()._scale(X)
        self.model_, log_odds, self.weights_ = fit_tagger(
            scaled, labels, self._spaces(scaled), plan, seed, stage(report, 0, 0.95)
        )
        self.mode_, self.held_out_ = plan.mode, HeldOutRows(*keys, log_odds)
        # Among classes, a sample's other labels would give each answer away.
        coupled = not (np.nansum(Y[rows], axis=1) == 1).all()
        self._learn_from_held_out(log_odds, labels, coupled, seed)

    def _learn_from_held_out(
        self, log_odds: Floats, labels: Floats, coupled: bool, seed: int
    ) -> None:
        self.threshold_ = _threshold(log_odds, labels)
        if coupled:
            self.context_ = Context.fit(log_odds, labels, seed)

    def _block_scores(self, block: Samples) -> Floats:
        return self._decide(block)

    def _decide(self, X: Samples) -> Floats:
        scores: Floats = np.tile(self.constant_odds_, (count(X), 1))
        if len(self.learnt_labels_):
            scores[:, self.learnt_labels_] = self.model_.log_odds(super()._scale(X))
        scores -= self.threshold_
        return scores

    def _chances(
        self, X: MatrixLike, Y: MatrixLike, top: int | None
    ) -> tuple[Floats, Floats, Floats]:
        """Return Y, each entry's chance by the features, and its chance given its row's labels."""
        samples, learnt = self._read_new(X), self.learnt_labels_
        Y, _ = read_assignments(Y, count(samples), classes=self.classes_, allow_unknown=True)
        in_context = empty_scores(Y, top)
        in_context[:] = expit(self.constant_odds_)
        by_features = in_context.astype(np.float32)
        if not len(learnt):
            return Y, by_features, in_context
        for block, log_odds, seen in self._held_out_blocks(samples, Y):
            in_context[block, learnt] = by_features[block, learnt] = expit(log_odds)
            if hasattr(self, "context_"):
                labels = Y[block, learnt]
                in_context[block, learnt] = self.context_.chances(log_odds, labels, seen)
        return Y, by_features, in_context

    def _held_out_blocks(self, samples: Samples, Y: Floats) -> Iterator[tuple[slice, Floats, Mask]]:
        """Yield rows, their log-odds as new rows, and whether the context has learnt from each."""
        held_out: HeldOutRows | HeldOutFolds = self.held_out_
        if isinstance(held_out, HeldOutFolds):
            for block in row_blocks(*Y.shape):
                rows = take(samples, block)
                log_odds = held_out.log_odds(rows, super()._scale(rows))
                yield block, log_odds, np.zeros(len(log_odds), bool)
            return
        places, seen = held_out.find(samples, Y[:, self.learnt_labels_])
        for block in row_blocks(*Y.shape):
            log_odds = held_out.log_odds[places[block]]
            if len(new := np.flatnonzero(places[block] < 0)):
                scores = self._decide(take(samples, block.start + new))
                log_odds[new] = scores[:, self.learnt_labels_] + self.threshold_
            yield block, log_odds, seen[block]


def _threshold(log_odds: Floats, labels: Floats) -> float:
    """The cut with the best F1; or even odds, if giving every label to every sample does as well.

    With features that say nothing, F1 is highest for that useless answer.
    """
    if not (labels == 1).any():  # the random rows of a fit by parts may miss every tag
        return 0.0
    cut, known, true = best_threshold(log_odds, labels), ~np.isnan(labels), labels == 1
    best, of_all = (
        2 * np.sum(given & true) / (given.sum() + true.sum())
        for given in (known & (log_odds > cut), known)
    )
    return cut if best > of_all * (1 + 1 / np.sqrt(true.sum())) else 0.0
