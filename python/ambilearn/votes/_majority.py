"""The majority vote: the baseline."""

from dataclasses import KW_ONLY

import numpy as np

from .._auto.samples import Samples
from .._blocks.graphs import sum_to_one
from .._labels.votes import Votes
from .._utils.progress import Report
from .._utils.seeding import draw_seed
from .._utils.types import Floats, Indices, Seed
from ..base._model import with_parameters
from ._features import Features, fit_link
from ._model import VoteModel
from ._supervision import Supervision, mean_by_source, vote_shares, winners


@with_parameters
class MajorityVote(VoteModel):
    """Each row gets the label with the most votes. Every source counts the same.

    A vote for a set is split among its labels. A tie is decided by lot, since any fixed order would
    favour a class. A row with no vote gets the commonest class. The features never change a
    training row's label.

    New rows are predicted by `AutoVote`'s kernel regression, fitted once to the winning labels.
    That costs O(m^3) for m rows in the exact mode, and is linear in m in the approximate mode. If
    X was None, every new row gets the commonest class, and the classes' shares as probabilities.

    Parameters
    ----------
    $scaling
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" restricts the kernel model to landmarks. "auto" chooses it past 8,000 rows.
    $landmarks
    random_state : int, RandomState or None, default=0
        Decides the ties, and draws the landmarks and the sample on which the kernel is chosen.
    $verbose

    Attributes
    ----------
    classes_ : ndarray of shape (q,)
    transduction_ : ndarray of shape (m,)
        Each training row's winning label.
    label_distributions_ : ndarray of shape (m, q)
        Each label's share of the row's votes; for a row with no vote, its mean share.
    sources_ : DataFrame
        Each source's `votes`, and as its `accuracy` their agreement with the winning labels. That
        flatters a source that often votes alone.

    Examples
    --------
    >>> votes = [["cat", "cat", "dog"], [None, "dog", "dog"], ["cat|dog", "dog", None]]
    >>> MajorityVote().fit(None, votes).transduction_.tolist()
    ['cat', 'dog', 'dog']
    """

    _: KW_ONLY
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: tuple[Samples, Features], Y: Supervision, report: Report) -> None:
        features, votes = X[1], Y.votes
        self.label_distributions_ = Y.shares()
        shares = self.label_distributions_[Y.labelled]
        self.class_shares_, self.seed_ = shares.mean(axis=0), draw_seed(self.random_state)
        self.label_distributions_[~Y.labelled] = self.class_shares_
        best = self._best(self.label_distributions_)
        right = votes.members[votes.choices, best[votes.rows]]
        self.source_accuracies_ = mean_by_source(votes, right)
        targets, evidence = sum_to_one(winners(shares)), np.where(winners(shares), 0, -np.inf)
        blind = None if self.has_features_ else self.class_shares_
        link = fit_link(features.held_out(targets), evidence, 4.0, blind, steps=12)
        self.model_ = features.classifier(targets, *link)

    def _best(self, confidences: Floats) -> Indices:
        lots = 1 + np.random.default_rng(self.seed_).random(confidences.shape)
        best: Indices = (winners(confidences) * lots).argmax(axis=1)
        return best

    def _weigh(self, votes: Votes, chances: Floats | None) -> Floats:
        otherwise = self.class_shares_ if chances is None else chances
        return np.where(votes.counts[:, None] > 0, vote_shares(votes), otherwise)
