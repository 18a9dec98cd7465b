"""The majority vote: the baseline."""

from dataclasses import KW_ONLY

import numpy as np

from .._blocks.graphs import sum_to_one
from .._labels.votes import Votes
from .._utils.progress import Report
from .._utils.types import Floats, Indices, Seed
from ..base._model import with_parameters
from ._features import Features, fit_gain
from ._model import Supervision, VoteModel, mean_by_source

# Small enough to decide ties only.
_TIE = 1e-9


@with_parameters
class MajorityVote(VoteModel):
    """Each row gets the label with the most votes. Every source counts the same.

    A vote for a set is split among its labels. Ties, and rows with no vote, go to the class with
    the largest share of all rows' votes. The features never change a training row's label.

    New rows are predicted by `AutoVote`'s kernel regression, fitted once to the winning labels.
    That costs O(m^3) for m rows in the exact mode, and is linear in m in the approximate mode. If
    X was None, every new row gets the commonest class, and the classes' shares as probabilities.

    Parameters
    ----------
    $scaling
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" restricts the kernel model to landmarks. "auto" chooses it past 8,000 rows.
    $landmarks
    $mode_seed
    $verbose

    Attributes
    ----------
    classes_ : ndarray of shape (q,)
    transduction_ : ndarray of shape (m,)
        Each training row's winning label.
    label_distributions_ : ndarray of shape (m, q)
        Each label's share of the row's votes; equal shares for a row with no vote.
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

    def _fit(self, X: Features, given: Supervision, report: Report) -> None:
        Y, verified = given
        shares = self._shares(Y)
        checked = verified >= 0
        shares[checked] = verified[checked, None] == np.arange(len(Y.classes))
        known = shares[X.labelled]
        self.label_distributions_, self.class_shares_ = shares, known.mean(axis=0)
        self.source_accuracies_ = mean_by_source(
            Y, Y.members[Y.choices, self._best(shares)[Y.rows]]
        )
        winners = known >= known.max(axis=1, keepdims=True) - _TIE
        targets = sum_to_one(winners)
        gain = fit_gain(X.held_out(targets), np.where(winners, 0, -np.inf), 4.0, steps=12)
        offsets = np.log(self.class_shares_ + _TIE) * (not self.has_features_)
        self.model_ = X.classifier(targets, gain, offsets)

    def _shares(self, votes: Votes) -> Floats:
        return sum_to_one(votes.tallies(), 1 / len(votes.classes))

    def _best(self, confidences: Floats) -> Indices:
        return (confidences + _TIE * self.class_shares_).argmax(axis=1)

    def _weigh(self, votes: Votes, chances: Floats | None) -> Floats:
        scores = self._shares(votes) + _TIE * self.class_shares_
        if chances is not None:
            scores[votes.counts == 0] = chances[votes.counts == 0]
        return scores
