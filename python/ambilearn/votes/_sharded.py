"""AutoVote on rows in parts.

The rounds are those of `_rounds`, on the sample's kernel. A pass makes each row's
beliefs from the regression and the records without its fold, and returns only their sums.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._auto.samples import Samples
from .._auto.sharded.fitting import Family, Job, label_strata
from .._auto.sharded.folds import FOLDS, LEARNS_FROM, Part
from .._auto.sharded.regression import Fits, Regression
from .._auto.sharded.sample import USEFUL, Strata
from .._blocks.graphs import sum_to_one
from .._labels.doubts import abstains_with_minus_one
from .._labels.notes import Notes
from .._labels.votes import Votes, read_votes
from .._utils.parts import Parts
from .._utils.progress import Report
from .._utils.types import Array, Floats, Mask, MatrixLike, is_dask
from ._evidence import Evidence
from ._features import Classifier
from ._model import check_order
from ._rounds import Link
from ._supervision import Supervision, chances_of, doubts_of, shown, vote_shares, winners

_ROUNDS = 10
# With less ridge, the regression would only learn the rules by heart.
_RIDGES = [9.0**power for power in range(-1, 3)]
# The rows with a vote other than -1. One part cannot tell whether that is a class.
_NOT_ABSTAINED = ("voted",)


@dataclass(frozen=True)
class _Round:
    """What a pass needs for a row's beliefs: the regression, the link and each fold's records."""

    fits: Fits | None
    gain: float
    offsets: Floats
    evidence: list[Evidence]

    def scores(self, part: Part, points: Samples = None) -> Floats:
        if self.fits is None:
            return np.zeros((len(part.folds), len(self.offsets)))
        return self.fits.held_out(part, points).astype(np.float64)

    def ratios(self, part: Part) -> Floats:
        votes: Votes = part.labels
        total = np.zeros((votes.n_rows, len(self.offsets)))
        for fold, evidence in enumerate(self.evidence):
            own = part.folds[votes.rows] == fold
            rows, sources, choices = votes.rows[own], votes.sources[own], votes.choices[own]
            total += evidence.log_ratios(
                replace(votes, rows=rows, sources=sources, choices=choices)
            )
        return total

    def logits(self, part: Part, points: Samples = None) -> Floats:
        return self.gain * self.scores(part, points) + self.offsets

    def beliefs(self, part: Part, logits: Floats | None = None) -> Floats:
        logits = self.logits(part) if logits is None else logits
        beliefs: Floats = softmax(logits + self.ratios(part), axis=1)
        return beliefs


class VoteFamily(Family):
    per_row = ("transduction_", "label_distributions_", "doubts_")

    @classmethod
    def parts(cls, X: MatrixLike, y: MatrixLike) -> Parts | None:
        featureless = X is None or (hasattr(X, "columns") and not len(X.columns))
        if not (featureless and is_dask(y)):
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

    def labels(self, y: MatrixLike, n_rows: int) -> tuple[Votes, Mask]:
        classes = self.model.classes_
        votes = self.model._match(read_votes(y, known=classes).among(classes))
        return votes, votes.counts > 0

    def n_scored(self, y: MatrixLike) -> int:
        return int(np.count_nonzero(read_votes(y, known=self.model.classes_).counts))

    def refit(self, job: Job, found: Any, report: Report) -> None:
        model, sample = self.model, job.sample
        first, records, classes = model.model_, model.evidence_, model.classes_
        level, regression = records.shares, None
        current = _Round(None, first.gain, first.offsets, [records] * FOLDS)
        if first.expansion:
            regression = Regression(
                job, first.expansion, level, lambda part: vote_shares(part.labels), _RIDGES
            )
        report(0.6)
        # The rounds start afresh: weak sources would be slow to correct the sample's errors.
        current = replace(current, fits=regression.of_targets() if regression else None)
        link = Link(_unverified(sample.labels), model.balance, lambda _: current.scores(sample))
        for done in range(_ROUNDS):
            summing = _summing(current, link.anchor, None if done else link.begin)
            cells, mass, expected, right, *moments = job.total(summing)
            *evidence, model.evidence_ = _records(records, cells, mass)
            shares = model.evidence_.shares
            if done:
                # The link gives the sample these shares. Its own differ by chance from those of
                # all rows, and that error would add up, so only their change is taken.
                own = softmax(current.logits(sample), axis=1).sum(axis=0)
                shares = shares * (own + 1e-9) / (expected + 1e-9)
            fits = regression.fit(*moments) if regression else None
            current = replace(current, fits=fits, evidence=evidence)
            judged = current.scores(sample), current.ratios(sample), current.beliefs(sample)
            gain, offsets = link.fit(*judged, shares / shares.sum(), current.gain)
            current = replace(current, gain=gain, offsets=offsets)
            report(0.6 + 0.4 * (done + 1) / _ROUNDS)
        expansion = current.fits.expansion() if current.fits else None
        model.model_ = Classifier(expansion, current.gain, current.offsets)
        model.source_votes_ = right[0].astype(np.int64)
        model.source_accuracies_ = right[1] / np.where(right[0] > 0, right[0], np.nan)

        def answer(part: Part) -> dict[str, Array]:
            beliefs = current.beliefs(part)
            confidences = shown(beliefs, _unverified(part.labels))
            return {
                "transduction_": classes[confidences.argmax(axis=1)],
                "label_distributions_": confidences,
                "doubts_": doubts_of(beliefs, part.labels),
            }

        vars(model).update(job.arrays(answer))


def _unverified(votes: Votes) -> Supervision:
    return Supervision(votes, np.full(votes.n_rows, -1))


def _summing(
    current: _Round, anchor: float, begin: Callable[[Supervision], Floats] | None
) -> Callable[[Part], list[Any]]:
    """The function for one pass.

    It sums, for each fold, the beliefs of each cell and of all rows. Then come the classes that the
    features alone expect, each source's votes and right votes, and the regression's moments.
    """
    fits, known = current.fits, current.evidence[0]
    n_sources, width = len(known.weights), len(known.members)

    def sums(part: Part) -> list[Any]:
        votes, points = part.labels, fits.points(part) if fits else None
        logits = current.logits(part, points)
        beliefs = begin(_unverified(votes)) if begin else current.beliefs(part, logits)
        expected = softmax(logits, axis=1)[part.useful].sum(axis=0)
        counted = beliefs + anchor * (sum_to_one(winners(vote_shares(votes))) - beliefs)
        # A set of labels that nobody chose in the sample gets no record of its own.
        kept = (votes.choices < width) & (votes.sources < n_sources)
        rows, keys = votes.rows[kept], votes.sources[kept] * width + votes.choices[kept]
        cells, mass = [], []
        for fold in range(FOLDS):
            own = part.folds[rows] == fold
            entries = np.ones(own.sum()), (keys[own], rows[own])
            chosen = sparse.csr_array(entries, shape=(n_sources * width, votes.n_rows))
            cells.append(chosen @ sparse.csr_array(counted))
            mass.append(counted[part.useful & (part.folds == fold)].sum(axis=0))
        hits = chances_of(beliefs, votes)
        right = [np.bincount(votes.sources, one, n_sources)[:n_sources] for one in (None, hits)]
        moments = [fits.moments(part, points, beliefs)] if fits else []
        return [cells, np.array(mass), expected, np.array(right), *moments]

    return sums


def _records(first: Evidence, cells: list[Any], mass: Floats) -> list[Evidence]:
    """The records without each fold, and then those of all rows."""
    keys = np.unique(np.concatenate([own.nonzero()[0] for own in cells])).astype(np.intp)
    counts = np.array([own[keys].toarray() for own in cells])
    sources, choices = np.divmod(keys, len(first.members))
    return [
        replace(
            first,
            sources=sources,
            choices=choices,
            counts=counts[own].sum(axis=0),
            checked=np.zeros(counts.shape[1:]),
            shares=sum_to_one(1 + mass[own].sum(axis=0, keepdims=True))[0],
        )
        for own in LEARNS_FROM
    ]
