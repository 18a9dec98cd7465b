"""AutoVote: weighs each vote by its source's confusions, and asks the features too."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._auto.rows import Part, Rows
from .._auto.sharded.lazy import by_parts
from .._blocks.confidences import winners
from .._labels.annotations import Annotations
from .._utils.progress import Report
from .._utils.seeding import draw_seed
from .._utils.types import Array, Floats, Indices, MatrixLike, Seed, take
from ..base._model import with_parameters
from ._classifier import Classifier
from ._consensus import Answers, Consensus
from ._features import Fit, Regressor, classifier, link_rows
from ._model import VoteModel
from ._sharded import VoteFamily

# The regression is repeated on its own answers, as long as it changes this share of them.
_MANY_CHANGES, _MOST_ROUNDS = 0.2, 3


@by_parts(VoteFamily)
@with_parameters
class AutoVote(VoteModel):
    """Finds each row's label from its votes and its features together, with no true label.

    A row's posterior is ``prior * product over its votes of p(vote | class, source)``. Twelve
    rounds of EM fit each source's confusions, shrunk towards those of all sources and anchored to
    the count of the votes. Rules are only counted, and so are sources that share their mistakes.
    A Gaussian kernel ridge regression on the other rows' answers then adds what the features say,
    as far as that explains the votes. It also predicts new rows.

    With m rows, v votes and q classes, a round costs O(v q). The regression is factored once:
    O(m^3) in the exact mode, and linear in m in the approximate mode. Sparse rows stay sparse.

    Parameters
    ----------
    $scaling
    $kernel_mode
    $landmarks
    random_state : int, RandomState or None, default=0
        Draws the landmarks, and the sample on which the kernel is chosen.
    $verbose

    Attributes
    ----------
    classes_ : ndarray of shape (q,)
    transduction_ : ndarray of shape (m,)
        Each training row's likeliest label. It need not be one that got a vote.
    label_distributions_ : ndarray of shape (m, q)
        Each training row's confidence in each class. It allows for mistakes that all sources share,
        at the rate that real sets have. Only random verified rows show the rate in yours.
    doubts_ : ndarray of shape (m,)
        The probability that none of a row's voted labels is true. A row with no vote has nothing to
        doubt, and gets 0.
    sources_ : DataFrame
        Each source's number of `votes` and estimated `accuracy`.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    The procedure is this library's own. See docs/votes.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> votes = {"p": ["a", "a", "a", "b", "b", None], "q": ["a", "b", None, "b", None, None]}
    >>> model = AutoVote().fit(X, votes)
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    >>> model.sources_["accuracy"].idxmax()
    'p'
    """

    _: KW_ONLY
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        groups: MatrixLike = None,
        verified: MatrixLike = None,
        verified_at_random: MatrixLike = False,
    ) -> Self:
        """Learn from rows and the votes on them.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features), or None
            Without features the votes decide alone, and all new rows get the same prediction.
            A Dask array or DataFrame is fitted by parts; see docs/parts.md.
        y : DataFrame or array of shape (n_rows, n_sources), or a vector for one source
            A cell is a label, a set of labels (such as ``{"a", "b"}`` or ``"a|b"``), or missing:
            None, NaN, a blank, or -1 in an integer array. A row may have no vote.
        groups : array-like of shape (n_rows,), optional
            Rows with the same name or number are held out together. Use it for near copies.
        verified : array-like of shape (n_rows,), optional
            The true label of the rows that somebody has checked, and None for the others.
        verified_at_random : bool or array-like of shape (n_rows,), default=False
            Whether the verified rows are a random sample of the rows, or which of them are. Such
            rows correct and calibrate the other answers. Rows that were chosen are not typical,
            so they only count as rows whose class is known.
        """
        at_random = None if verified_at_random is False else verified_at_random
        return self._fit_votes(X, y, groups=groups, verified=verified, verified_at_random=at_random)

    @property
    def confusions_(self) -> Floats:
        """Sources x true classes x given labels: how often a source gives each label to a class."""
        check_is_fitted(self, "consensus_")
        return self.consensus_.confusions()

    @property
    def dependence_(self) -> float:
        """From 0 to 1: how far the count decides because some sources share their mistakes."""
        check_is_fitted(self, "consensus_")
        return self.consensus_.dependence

    def _fit(self, X: Rows, Y: Regressor | None, report: Report) -> None:
        rows, regressor, sample = X, Y, X.sample
        random = np.random.default_rng(draw_seed(self.random_state))
        stage, some = _Stage(Consensus.fit(rows, random, report)), link_rows(sample, random)
        if regressor:
            stage = stage.with_features(regressor, sample, some)
        if (sample.labels.at_random & (sample.labels.counts > 0)).any():
            stage = stage.corrected(sample)

        consensus = stage.consensus
        n_votes, n_right, totals = rows.sum(stage.sums)
        model = Classifier.constant(totals)
        if regressor and (link := consensus.link):
            fit = regressor.fit(stage.winners if consensus.correction else stage.posterior)
            scores, gain, mean = fit.held_out(sample)[some], link.gain, link.mean
            if consensus.correction:
                mean = (totals + 1e-9) / totals.sum()
            else:  # cleaner targets give larger scores
                gain = min(gain, consensus.fit_link(sample.labels.take(some), scores).gain)
            link = link.refitted(scores, gain, mean)
            floor = consensus.shared_errors(sample.labels)
            model = classifier(fit, link, sample, self.scaler_, regressor.group_size, floor)
        for name, values in rows.map(partial(stage.attributes, model, self.classes_)).items():
            setattr(self, name, values)
        self.consensus_, self.model_ = consensus, model
        self._judge_sources(n_votes, n_right)

    def _weigh(self, votes: Annotations, probabilities: Floats | None) -> Floats:
        consensus, floor, silent = self.consensus_, self.model_.floor, votes.counts == 0
        confidences = consensus.weigh(self._numbered(votes, consensus.members), probabilities)
        if floor and probabilities is not None:
            confidences[silent] = (1 - floor) * probabilities[silent] + floor / len(self.classes_)
        return confidences


@dataclass(frozen=True)
class _Stage:
    """The fit so far, as functions of one part. Over Dask it travels to the workers."""

    consensus: Consensus
    fit: Fit | None = None

    def labels(self, part: Part) -> Floats:
        """The answers of the votes alone."""
        votes: Annotations = part.labels
        return votes.clamp(self.consensus.labels(votes))

    def posterior(self, part: Part) -> Floats:
        return self._answers(part).posterior

    def winners(self, part: Part) -> Floats:
        """The link expects targets that are nearly certain, which corrected answers are not."""
        return winners(self.posterior(part))

    def with_features(self, regressor: Regressor, sample: Part, rows: Indices) -> Self:
        """Regress on the answers, and learn on some `rows` of the sample what that is worth."""
        stage, targets, votes = self, self.labels, sample.labels.take(rows)
        answers = self.consensus.labels(votes)
        for _ in range(_MOST_ROUNDS):
            fit = regressor.fit(targets)
            scores = fit.held_out(sample)[rows]
            link = self.consensus.fit_link(votes, scores)
            probabilities = link.probabilities(scores)
            consensus = replace(self.consensus, link=link).tempered(votes, probabilities)
            stage = replace(self, consensus=consensus, fit=fit)
            before, answers = answers, winners(consensus.weigh(votes, probabilities))
            if np.mean((before * answers).sum(axis=1) == 0) < _MANY_CHANGES:
                break
            targets = stage.posterior
        return stage

    def corrected(self, sample: Part) -> Self:
        votes: Annotations = sample.labels
        rows = np.flatnonzero(votes.at_random & (votes.counts > 0))
        probabilities = take(self._probabilities(sample), rows)
        return replace(self, consensus=self.consensus.corrected(votes.take(rows), probabilities))

    def sums(self, part: Part) -> list[Floats]:
        """Each source's votes and right votes, and each class's rows."""
        votes, posterior = part.labels, self.posterior(part)
        right = votes.by_source(votes.support(posterior))
        return [votes.by_source(), right, posterior[part.useful].sum(axis=0)]

    def attributes(self, model: Classifier, classes: Array, part: Part) -> dict[str, Array]:
        votes, unlabelled = part.labels, np.flatnonzero(~part.useful)
        posterior, confidences = self._answers(part)
        confidences[unlabelled] = model.predict(take(part.samples, unlabelled))[0]
        doubts = (posterior * ~votes.candidates()).sum(axis=1).clip(0, 1) * (votes.counts > 0)
        return {
            "transduction_": classes[confidences.argmax(axis=1)],
            "label_distributions_": confidences,
            "doubts_": doubts,
        }

    def _probabilities(self, part: Part) -> Floats | None:
        link = self.consensus.link
        return link.probabilities(self.fit.held_out(part)) if self.fit and link else None

    def _answers(self, part: Part) -> Answers:
        found = self.consensus.answers(part.labels, self._probabilities(part))
        return Answers(*map(part.labels.clamp, found))
