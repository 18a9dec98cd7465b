"""AutoVote: weighs each vote by its source's confusions, and asks the features too."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._auto.observations.count import winners
from .._auto.rows import Part, Rows
from .._auto.sharded.lazy import by_parts
from .._labels.annotations import Annotations
from .._utils.progress import Report
from .._utils.seeding import draw_seed
from .._utils.types import Array, Floats, MatrixLike, Seed, take
from ..base._model import with_parameters
from ._classifier import Classifier
from ._consensus import Answers, Consensus
from ._features import Fit, Regressor, Targets, classifier, some_scores
from ._model import VoteModel
from ._sharded import VoteFamily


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
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" restricts the kernel model to landmarks. "auto" chooses it past 8,000 rows.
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
    dependence_ : float
        From 0 to 1: how far the count decides because some sources share their mistakes.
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
            rows correct and calibrate the other answers. Others only teach the features, since
            rows that were chosen are not typical.
        """
        at_random = None if verified_at_random is False else verified_at_random
        return self._fit_votes(X, y, groups=groups, verified=verified, verified_at_random=at_random)

    @property
    def confusions_(self) -> Floats:
        """Sources x true classes x given labels: how often a source gives each label to a class."""
        check_is_fitted(self, "consensus_")
        return self.consensus_.confusions()

    def _fit(self, X: Rows, Y: Regressor | None, report: Report) -> None:
        rows, regressor, sample = X, Y, X.sample
        random = np.random.default_rng(draw_seed(self.random_state))
        consensus, first = Consensus.fit(rows, random, report), None
        if regressor:
            first = regressor.fit(_first_labels(consensus))
            some, scores = some_scores(first, sample, random)
            consensus = consensus.with_features(sample.labels.take(some), scores)
        if len(audit := np.flatnonzero(sample.labels.at_random & (sample.labels.counts > 0))):
            probabilities = take(_probabilities(consensus, first, sample), audit)
            consensus = consensus.corrected(sample.labels.take(audit), probabilities)

        answers = _answering(consensus, first)
        n_votes, n_right, totals = rows.sum(lambda part: _sums(part, answers(part).posterior))
        model = Classifier.constant(totals)
        if regressor and consensus.link:
            last = regressor.fit(lambda part: _last_labels(consensus, answers(part)))
            model = classifier(last, consensus.link, sample, consensus.shared_errors(sample.labels))
        classes = self.classes_
        for name, values in rows.map(
            lambda part: _report(part, answers(part), model, classes)
        ).items():
            setattr(self, name, values)
        self.consensus_, self.model_, self.dependence_ = consensus, model, consensus.dependence
        self._judge_sources(n_votes, n_right)

    def _weigh(self, votes: Annotations, probabilities: Floats | None) -> Floats:
        return self.consensus_.weigh(self._numbered(votes, self.consensus_.members), probabilities)


def _first_labels(consensus: Consensus) -> Targets:
    return lambda part: part.labels.clamp(consensus.labels(part.labels))


def _last_labels(consensus: Consensus, answers: Answers) -> Floats:
    """The link expects targets that are nearly certain, which corrected confidences are not."""
    return winners(answers.posterior) if consensus.correction else answers.posterior


def _probabilities(consensus: Consensus, fit: Fit | None, part: Part) -> Floats | None:
    return consensus.link.probabilities(fit.held_out(part)) if fit and consensus.link else None


def _answering(consensus: Consensus, fit: Fit | None) -> Callable[[Part], Answers]:
    def answers(part: Part) -> Answers:
        found = consensus.answers(part.labels, _probabilities(consensus, fit, part))
        return Answers(*map(part.labels.clamp, found))

    return answers


def _sums(part: Part, posterior: Floats) -> list[Floats]:
    """Each source's votes and right votes, and each class's rows."""
    votes: Annotations = part.labels
    right = votes.by_source(votes.support(posterior))
    return [votes.by_source(), right, posterior[part.useful].sum(axis=0)]


def _report(part: Part, answers: Answers, model: Classifier, classes: Array) -> dict[str, Array]:
    votes, confidences, unlabelled = part.labels, answers.confidences, np.flatnonzero(~part.useful)
    confidences[unlabelled] = model.predict(take(part.samples, unlabelled))[0]
    doubts = (answers.posterior * ~votes.candidates()).sum(axis=1).clip(0, 1) * (votes.counts > 0)
    return {
        "transduction_": classes[confidences.argmax(axis=1)],
        "label_distributions_": confidences,
        "doubts_": doubts,
    }
