"""AutoVote: weighs each vote by its source's record, and asks the features too."""

from dataclasses import KW_ONLY, replace

import numpy as np
import pandas as pd

from .._auto.samples import Samples
from .._auto.sharded.lazy import by_parts
from .._blocks.graphs import sum_to_one
from .._labels.votes import Votes
from .._utils.progress import Report
from .._utils.types import Floats, Seed, take
from ..base._model import with_parameters
from ..base._rules import share
from ._features import Features
from ._model import VoteModel
from ._rounds import run_rounds
from ._sharded import VoteFamily
from ._supervision import Supervision, chances_of, doubts_of, mean_by_source, shown


@by_parts(VoteFamily)
@with_parameters
class AutoVote(VoteModel):
    """Finds each row's label from its votes and its features together, with no true label.

    A row's belief is ``softmax(w f(x) + b + sum over its votes of log(r / pi))``. Here f is a
    Gaussian kernel ridge regression on the other rows' beliefs, r is the distribution of the true
    class when this source gives this label, and pi holds the classes' shares. Twenty rounds
    estimate f, w, b and r from the beliefs, each without the row that it judges. Sources that copy
    each other share one vote. New rows get ``softmax(w f(x) + b)``.

    With m rows, v votes and q classes, a round costs O(v q) and one pass of the regression. That is
    factored once: O(m^3) in the exact mode, and linear in m in the approximate mode. Sparse rows
    stay sparse.

    Parameters
    ----------
    balance : float, default=0.75
        From 0 to 1. Rules often fire too much for one class, so the classes' shares are drawn
        towards the shares of the votes to the power ``1 - balance``. That is a bet: use 0 if the
        votes have the true shares, and 1 if the classes are equally common. It acts less on sources
        that are not rules, and not at all with weak features.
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
        Each training row's confidence in each class. They rank rows for review, and are not rates:
        a mistake that all sources share cannot be seen.
    doubts_ : ndarray of shape (m,)
        The probability that none of a row's voted labels is true, by a classifier and by records
        that leave the row out. A row with no vote has nothing to doubt, and gets 0.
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

    parameter_rules = {"balance": share}  # noqa: RUF012

    _: KW_ONLY
    balance: float = 0.75
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: tuple[Samples, Features], Y: Supervision, report: Report) -> None:
        (samples, features), votes = X, Y.votes
        found = run_rounds(features, Y.of_labelled(), self.balance, report)
        self.model_, self.evidence_ = found.classifier, found.evidence
        beliefs = np.empty((votes.n_rows, len(votes.classes)))
        beliefs[Y.labelled] = found.beliefs
        beliefs[~Y.labelled] = self._decide(take(samples, np.flatnonzero(~Y.labelled)))
        self.doubts_ = doubts_of(beliefs, votes)
        self.source_accuracies_ = mean_by_source(votes, chances_of(beliefs, votes))
        self.label_distributions_ = shown(beliefs, Y)

    def _weigh(self, votes: Votes, chances: Floats | None) -> Floats:
        prior = self.evidence_.shares if chances is None else chances
        logits = np.log(np.maximum(prior, 1e-300)) + self.evidence_.log_ratios(self._match(votes))
        beliefs = sum_to_one(np.exp(logits - logits.max(axis=1, keepdims=True)))
        return shown(beliefs, Supervision(votes, np.full(votes.n_rows, -1)))

    def _match(self, votes: Votes) -> Votes:
        """Number the sources and the choices as in the fit; new ones come after those."""
        known, names = (
            pd.Index(names, tupleize_cols=False)
            for names in (self.source_names_, votes.source_names)
        )
        if votes.named and self.named_sources_:
            places = known.get_indexer(names)
            places[places < 0] = len(known)
        elif len(names) == len(known):
            places = np.arange(len(names))
        else:
            raise ValueError(
                f"votes has {len(names)} sources, but the model knows {len(known)}. Give the same "
                "columns as in fit, or name the columns in both."
            )
        members = np.vstack([self.evidence_.members, votes.members])
        _, first, numbers = np.unique(members, return_index=True, return_inverse=True, axis=0)
        choices = first[numbers.ravel()[len(self.evidence_.members) :]]
        return replace(
            votes,
            sources=places[votes.sources],
            choices=choices[votes.choices],
            members=members,
            source_names=np.arange(len(known) + 1),
        )
