"""What the learners from votes share: their parameters, their input and their answers."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._auto.groups import read_groups
from .._auto.member import Plan
from .._auto.observations.count import vote_shares
from .._auto.rows import InMemory, Part
from .._auto.samples import Samples
from .._auto.sharded.fitting import fit_by_parts, parts_of
from .._auto.twins import copy_groups, sample_keys
from .._blocks.confidences import winners
from .._labels.annotations import Annotations, source_places
from .._labels.notes import DataWarning, quoted
from .._labels.order import by_position, disorder
from .._labels.reading import label_positions
from .._labels.verified import read_at_random, read_verified
from .._labels.votes import read_votes
from .._utils.memory import require_memory
from .._utils.progress import Report, stage
from .._utils.seeding import draw_seed
from .._utils.types import Array, Floats, Indices, Mask, MatrixLike, Seed, count_samples
from .._utils.warn import warn_user
from ..base._partial import OneLabelModel
from ..base._task import Task
from ._classifier import Classifier
from ._features import LocalRegressor, Regressor, classifier, link_rows, useful_samples
from ._link import Link

# This share of outliers is normal, and so is one more among more than a few rows.
_USUAL_OUTLIERS, _FEW_ROWS = 0.01, 20


class VoteModel(OneLabelModel):
    """Base of the learners from votes.

    `_fit` gets the `Rows`, whose labels are `Annotations`, and a `Regressor` if there are features.
    It sets `model_`, `label_distributions_` and `transduction_`, and calls `_judge_sources`.
    """

    task = Task.VOTES
    auto_scaling = "sphere"
    accepts_sparse = True

    mode: str
    n_landmarks: int
    random_state: Seed
    model_: Classifier

    def fit(
        self, X: MatrixLike, y: MatrixLike, groups: MatrixLike = None, verified: MatrixLike = None
    ) -> Self:
        """Learn from rows and the votes on them. The arguments are those of `AutoVote.fit`."""
        return self._fit_votes(X, y, groups=groups, verified=verified)

    def _fit_votes(self, X: MatrixLike, y: MatrixLike, **columns: Any) -> Self:
        if parts := parts_of(self, X, y):
            return fit_by_parts(self, parts, **columns)
        votes = read_votes(y)
        check_order(X, y)
        rows = _blank_rows(votes.n_rows) if has_no_features(X) else X
        columns = by_position(X, y, **columns)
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
        """Return each class's probability for rows that have no votes.

        A row that is unlike all training rows gets the classes' shares. If that is more than the
        odd outlier, a `DataWarning` gives their number.
        """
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
        found = self._read_votes(votes)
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
        probabilities = None
        if not has_no_features(X):
            # The floor allows for the sources' shared errors, and so does the weighing.
            model = replace(self.model_, floor=0.0)
            probabilities = super()._class_scores(X, lambda block: model.predict(block)[0])
            _check_length(aligned, len(probabilities))
        return self._weigh(aligned, probabilities)

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> float:
        """Return the predictions' mean share of their rows' votes: accuracy, for true labels.

        A vote for a set agrees with each of its labels. Rows with no vote do not count.
        """
        check_is_fitted(self, "model_")
        votes = self._read_votes(y)
        best = super()._class_scores(_blank_rows(votes.n_rows) if X is None else X).argmax(axis=1)
        _check_length(votes, len(best))
        if not (voted := votes.counts > 0).any():
            raise ValueError("votes has no vote in any row, so there is nothing to score against.")
        known = votes.among(self.classes_)
        agreed = np.bincount(known.rows, known.members[known.choices, best[known.rows]], len(best))
        weights = None if sample_weight is None else np.asarray(sample_weight)[voted]
        return float(np.average(agreed[voted] / votes.counts[voted], weights=weights))

    def _weigh(self, votes: Annotations, probabilities: Floats | None) -> Floats:
        """Score the classes of new rows. `probabilities` is what their features say."""
        raise NotImplementedError

    def _read_votes(self, votes: MatrixLike) -> Annotations:
        """Read new votes. A source holds tallies if it did in the fit, whatever the batch shows."""

        def tallied(names: Array, named: bool) -> Mask:
            by_name = named and self.named_sources_
            if not by_name and len(names) != len(self.source_names_):  # such as true labels
                return np.zeros(len(names), bool)
            places = source_places(names, self.source_names_, by_name)
            found: Mask = np.append(self.tallied_sources_, False)[places]
            return found

        remembers = hasattr(self, "tallied_sources_")  # files of format 2 do not
        return read_votes(votes, known=self.classes_, tallied=tallied if remembers else None)

    def _numbered(self, votes: Annotations, members: Mask) -> Annotations:
        return votes.numbered_like(self.source_names_, self.named_sources_, members)

    def _read_labels(
        self, y: Annotations, n_samples: int, classes: Any = None
    ) -> tuple[Array, Array]:
        _check_length(y, n_samples)
        require_memory(
            (100 * y.n_rows + 50 * (len(y.source_names) + len(y.members))) * len(y.classes),
            f"A fit to {y.n_rows:,} rows and {len(y.classes):,} classes",
            "Merge rare labels, or fit on fewer rows.",
        )
        return y.candidates(), y.classes

    def _learn(self, samples: Samples, Y: Array, report: Report, **extras: Any) -> None:
        verified = read_verified(
            extras["verified"],
            len(Y),
            self.classes_,
            remedy="add the verified labels to the votes as one more source",
        )
        at_random = read_at_random(extras.get("verified_at_random"), verified)
        votes: Annotations = replace(extras["votes"], verified=verified, at_random=at_random)
        groups = read_groups(extras["groups"], len(Y))
        part = Part(samples, votes, votes.labelled, np.zeros(len(Y), np.intp))
        self.has_features_, self.mode_, regressor = not extras["blind"], "exact", None
        if self.has_features_:
            plan = self._plan(part, groups)
            self.mode_, regressor = plan.mode, LocalRegressor(part, plan, stage(report, 0.1, 0.9))
        self.source_names_, self.named_sources_ = votes.source_names, votes.named
        self.tallied_sources_ = votes.tallied
        self._fit(InMemory(part), regressor, stage(report, 0, 0.1 if regressor else 1))

    def _plan(self, part: Part, groups: Indices | None) -> Plan:
        samples = useful_samples(part)
        shares = part.labels.clamp(vote_shares(part.labels))[part.useful]
        return Plan.make(
            len(shares),
            seed=draw_seed(self.random_state),
            mode=self.mode,
            n_landmarks=self.n_landmarks,
            groups=(
                copy_groups(samples, sample_keys(samples), sample_keys(shares))
                if groups is None
                else groups[part.useful]
            ),
            labels=shares,
        )

    def _fit_baseline(self, part: Part, regressor: Regressor | None, confidences: Floats) -> None:
        """Take these answers as they are, and fit the model for new rows to their winners."""
        self.label_distributions_ = confidences
        self.transduction_ = self.classes_[self._best(confidences)]
        if regressor is None:
            self.model_ = Classifier.constant(confidences[part.useful].sum(axis=0))
            return
        labels = winners(confidences)
        fit = regressor.fit(lambda _: labels)
        rows = link_rows(part, np.random.default_rng(draw_seed(self.random_state)))
        scores, known = fit.held_out(part)[rows], labels[rows]
        link = Link.fit(scores, known, known, np.zeros(len(rows), bool))
        self.model_ = classifier(fit, link, part, self.scaler_, regressor.group_size)

    def _judge_sources(self, n_votes: Floats, n_right: Floats) -> None:
        self.source_votes_ = n_votes[:-1].astype(np.int64)
        self.source_accuracies_ = (n_right / np.where(n_votes > 0, n_votes, np.nan))[:-1]

    def _best(self, confidences: Floats) -> Indices:
        best: Indices = confidences.argmax(axis=1)
        return best

    def _read_new(self, X: MatrixLike) -> Any:
        check_is_fitted(self, "model_")
        if self.has_features_ or X is None:
            return super()._read_new(X)
        return _blank_rows(count_samples(X))

    def _decide(self, X: Samples) -> Floats:
        return self.model_.predict(X)[0]

    def _class_scores(self, X: MatrixLike, decide: Any = None) -> Floats:
        counts = []

        def counting(block: Samples) -> Floats:
            probabilities, strangeness = self.model_.predict(block)
            counts.append(np.count_nonzero(strangeness == 1))
            return probabilities

        scores = super()._class_scores(X, counting)
        if sum(counts) > _USUAL_OUTLIERS * len(scores) + (len(scores) > _FEW_ROWS):
            warn_user(
                f"{sum(counts):,} of {len(scores):,} rows are unlike any that the model learnt "
                "from, so they get the classes' shares as probabilities. If such rows are to be "
                "expected, get votes on some and fit again.",
                DataWarning,
            )
        return scores


def has_no_features(X: MatrixLike) -> bool:
    return X is None or (hasattr(X, "columns") and not len(X.columns))


def _blank_rows(n_rows: int) -> Floats:
    return np.zeros((n_rows, 1))


def check_order(X: MatrixLike, votes: MatrixLike) -> None:
    if message := disorder(X, votes, "votes"):
        raise ValueError(message)


def _check_length(votes: Annotations, n_rows: int) -> None:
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
