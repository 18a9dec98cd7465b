"""What the learners from votes share: their parameters, their input and their answers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from .._auto.groups import read_groups
from .._auto.member import Plan
from .._auto.samples import Samples
from .._auto.sharded.fitting import fit_by_parts, parts_of
from .._labels.notes import quoted
from .._labels.order import by_position, disorder
from .._labels.reading import label_positions
from .._labels.verified import read_verified
from .._labels.votes import Votes, read_votes
from .._utils.memory import require_memory
from .._utils.progress import Report, stage
from .._utils.seeding import draw_seed
from .._utils.types import Array, Floats, Indices, MatrixLike, Seed, count_samples, take
from ..base._partial import OneLabelModel
from ..base._task import Task
from ._features import Classifier, Features
from ._supervision import Supervision


class VoteModel(OneLabelModel):
    """Base of the learners from votes.

    `_fit` gets all scaled rows with the `Features` of the labelled ones, and the `Supervision`. It
    sets `model_`, `label_distributions_` and `source_accuracies_`.
    """

    task = Task.VOTES
    auto_scaling = "sphere"
    accepts_sparse = True

    mode: str
    n_landmarks: int
    random_state: Seed

    def fit(
        self, X: MatrixLike, y: MatrixLike, groups: MatrixLike = None, verified: MatrixLike = None
    ) -> Self:
        """Learn from rows and the votes on them.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features), or None
            Without features the votes decide alone, and all new rows get the same prediction.
            AutoVote fits a Dask array or DataFrame by parts; see docs/parts.md.
        y : DataFrame or array of shape (n_rows, n_sources), or a vector for one source
            A cell is a label, a set of labels (such as ``{"a", "b"}`` or ``"a|b"``), or missing:
            None, NaN, a blank, or -1 in an integer array. A row may have no vote.
        groups : array-like of shape (n_rows,), optional
            Rows with the same name or number are held out together. Use it for near copies.
        verified : array-like of shape (n_rows,), optional
            The true label of the rows that somebody has checked, and None for the others.
        """
        if parts := parts_of(self, X, y):
            return fit_by_parts(self, parts, groups=groups, verified=verified)
        votes = read_votes(y)
        check_order(X, y)
        rows = _blank_rows(votes.n_rows) if _has_no_features(X) else X
        columns = by_position(X, y, groups=groups, verified=verified)
        return self._train(rows, votes, votes=votes, blind=rows is not X, **columns)

    @property
    def sources_(self) -> pd.DataFrame:
        """Each source's number of `votes` and estimated `accuracy`, which is NaN with no vote."""
        check_is_fitted(self, "source_names_")
        return pd.DataFrame(
            {"votes": self.source_votes_, "accuracy": self.source_accuracies_},
            pd.Index(self.source_names_, name="source", tupleize_cols=False),
        )

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return each class's probability for rows that have no votes."""
        return self._class_scores(X)

    def disambiguate(self, X: MatrixLike, votes: MatrixLike) -> Array:
        """Return the best class of new rows, from their features and their votes together."""
        best = self._best(self.weigh(X, votes))
        labels: Array = self.classes_[best]
        return labels

    def weigh(self, X: MatrixLike, votes: MatrixLike) -> Floats:
        """Return the confidences of new rows with votes, as `label_distributions_` has them.

        Sources are matched by name, or by position if the columns have none. A new source counts
        as an average one. X may be None.
        """
        check_is_fitted(self, "model_")
        found = read_votes(votes, known=self.classes_)
        check_order(X, votes)
        aligned = found.among(self.classes_)
        strange = label_positions(found.classes, self.classes_)[:, None] < 0
        if strange.any():
            first = (found.members @ strange)[found.choices].argmax()
            labels = found.classes[found.members[found.choices[first]] & strange[:, 0]]
            raise ValueError(
                f"Row {found.rows[first]} of votes has {quoted(labels)}, which is not one of the "
                "model's classes. Check the spelling, or fit again with votes for that class."
            )
        chances = None if _has_no_features(X) else self.predict_proba(X)
        if chances is not None:
            _check_length(aligned, len(chances))
        return self._weigh(aligned, chances)

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> float:
        """Return the predictions' mean share of their rows' votes: accuracy, for true labels.

        A vote for a set agrees with each of its labels. Rows with no vote do not count.
        """
        check_is_fitted(self, "model_")
        votes = read_votes(y, known=self.classes_)
        best = self._class_scores(_blank_rows(votes.n_rows) if X is None else X).argmax(axis=1)
        _check_length(votes, len(best))
        if not (voted := votes.counts > 0).any():
            raise ValueError("votes has no vote in any row, so there is nothing to score against.")
        known = votes.among(self.classes_)
        agreed = np.bincount(known.rows, known.members[known.choices, best[known.rows]], len(best))
        weights = None if sample_weight is None else np.asarray(sample_weight)[voted]
        return float(np.average(agreed[voted] / votes.counts[voted], weights=weights))

    def _weigh(self, votes: Votes, chances: Floats | None) -> Floats:
        """Score the classes of new rows. `chances` is what their features say."""
        raise NotImplementedError

    def _read_labels(self, y: Votes, n_samples: int, classes: Any = None) -> tuple[Array, Array]:
        _check_length(y, n_samples)
        cells = min(len(y.rows), len(y.source_names) * len(y.members))
        require_memory(
            (80 * y.n_rows + 40 * cells) * len(y.classes),
            f"A fit to {y.n_rows:,} rows and {len(y.classes):,} classes",
            "Merge rare labels, or fit on fewer rows.",
        )
        return y.candidates(), y.classes

    def _learn(self, samples: Samples, Y: Array, report: Report, **extras: Any) -> None:
        votes: Votes = extras["votes"]
        verified = read_verified(
            extras["verified"],
            len(Y),
            self.classes_,
            remedy="add the verified labels to the votes as one more source",
        )
        groups = read_groups(extras["groups"], len(Y))
        given = Supervision(votes, verified)
        self.has_features_, labelled = not extras["blind"], np.flatnonzero(given.labelled)
        shares = given.shares()[labelled]
        plan = self._plan(shares, None if groups is None else groups[labelled])
        known = samples if len(labelled) == len(Y) else take(samples, labelled)
        features = Features(known, shares, plan, stage(report, 0, 0.5))
        self.mode_ = plan.mode if plan else "exact"
        self.source_names_, self.named_sources_ = votes.source_names, votes.named
        self.source_votes_ = np.bincount(votes.sources, minlength=len(votes.source_names))
        self._fit((samples, features), given, stage(report, 0.5, 1))
        self.transduction_ = self.classes_[self._best(self.label_distributions_)]

    def _plan(self, shares: Floats, groups: Indices | None) -> Plan | None:
        if not self.has_features_:
            return None
        return Plan.make(
            len(shares),
            seed=draw_seed(self.random_state),
            mode=self.mode,
            n_landmarks=self.n_landmarks,
            groups=groups,
            labels=shares,
        )

    def _best(self, confidences: Floats) -> Indices:
        best: Indices = confidences.argmax(axis=1)
        return best

    def _read_new(self, X: MatrixLike) -> Any:
        check_is_fitted(self, "model_")
        if self.has_features_ or X is None:
            return super()._read_new(X)
        return _blank_rows(count_samples(X))

    def _decide(self, X: Samples) -> Floats:
        model: Classifier = self.model_
        chances: Floats = softmax(model.predict(X), axis=1)
        return chances


def _has_no_features(X: MatrixLike) -> bool:
    return X is None or (isinstance(X, pd.DataFrame) and not len(X.columns))


def _blank_rows(n_rows: int) -> Floats:
    return np.zeros((n_rows, 1))


def check_order(X: MatrixLike, votes: MatrixLike) -> None:
    if message := disorder(X, votes, "votes"):
        raise ValueError(message)


def _check_length(votes: Votes, n_rows: int) -> None:
    if votes.n_rows != n_rows:
        transposed = len(votes.source_names) == n_rows
        raise ValueError(
            f"votes has {votes.n_rows} rows, but X has {n_rows}. "
            + (
                "It looks transposed (sources x rows): pass votes.T."
                if transposed
                else "Give one row of votes for each row of X, even if it has no vote."
            )
        )
