"""AutoVote: weighs each vote by its source's record, and asks the features too."""

from dataclasses import KW_ONLY, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from .._auto.samples import take
from .._blocks.graphs import sum_to_one
from .._labels.votes import Votes
from .._utils.progress import Report
from .._utils.types import Floats, Seed
from ..base._model import with_parameters
from ..base._rules import share
from ._evidence import Evidence
from ._features import Features, fit_gain
from ._model import Supervision, VoteModel, mean_by_source

_ROUNDS = 10


@with_parameters
class AutoVote(VoteModel):
    """Finds each row's label from votes and features together, with no true label to tune on.

    Parameters
    ----------
    balance : float, default=0.3
        From 0 to 1: how far the classes are drawn towards equal shares.
    $scaling
    $verbose

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> votes = pd.DataFrame({"p": list("aaabbb"), "q": ["a", "b", None, "b", None, "b"]})
    >>> AutoVote().fit(X, votes).transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    parameter_rules = {"balance": share}  # noqa: RUF012

    _: KW_ONLY
    balance: float = 0.3
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: Features, given: Supervision, report: Report) -> None:
        Y, verified = given
        labelled, n_classes = X.labelled, len(Y.classes)
        checked = verified >= 0
        answers = verified[checked, None] == np.arange(n_classes)
        shares = sum_to_one(Y.tallies(), 1 / n_classes)
        beliefs, gain = shares.copy(), 4.0
        beliefs[checked] = answers
        for done in range(_ROUNDS):
            evidence = Evidence.fit(Y, beliefs).log_ratios(Y, beliefs)[labelled]
            evidence[checked[labelled]] = np.where(answers, 0, -np.inf)
            scores = X.held_out(beliefs[labelled])
            gain = fit_gain(scores, evidence, gain)
            offsets = np.zeros(n_classes)
            for _ in range(8):
                offsets -= np.log(1e-9 + n_classes * softmax(gain * scores + offsets, 1).mean(0))
            offsets *= self.balance
            beliefs[labelled] = softmax(gain * scores + offsets + evidence, axis=1)
            report(0.6 + 0.4 * done / _ROUNDS)
        self.model_ = X.classifier(beliefs[labelled], gain, offsets)
        self.evidence_ = Evidence.fit(Y, beliefs)
        others = np.flatnonzero((Y.counts == 0) & ~checked)
        beliefs[others] = softmax(self.model_.predict(take(X.samples, others)), axis=1)
        self.doubts_ = (beliefs * (Y.tallies() == 0)).sum(axis=1).clip(0, 1) * (Y.counts > 0)
        self.source_accuracies_ = mean_by_source(Y, (beliefs[Y.rows] * Y.members[Y.choices]).sum(1))
        trust = np.where(checked, 0, (Y.counts - 1).clip(0) / (Y.counts + 4))[:, None]
        self.label_distributions_ = (1 - trust) * sum_to_one(np.sqrt(beliefs)) + trust * shares

    def _weigh(self, votes: Votes, chances: Floats | None) -> Floats:
        prior = self.evidence_.shares if chances is None else chances
        return np.log(np.maximum(prior, 1e-300)) + self.evidence_.log_ratios(self._match(votes))

    def _match(self, votes: Votes) -> Votes:
        """Number the sources and the choices as in the fit; new ones come after those."""
        known, names = self.source_names_, votes.source_names
        if votes.named and self.named_sources_:
            places = pd.Index(known, tupleize_cols=False).get_indexer(names)
            places[places < 0] = len(known)
        elif len(names) == len(known):
            places = np.arange(len(names))
        else:
            raise ValueError(
                f"votes has {len(names)} sources, but the model knows {len(known)}. Give the same "
                "columns as in fit, or name the columns in both."
            )
        members = np.vstack([self.evidence_.members, votes.members])
        _, first, numbers = np.unique(members, True, True, axis=0)
        choices = first[numbers.ravel()[len(self.evidence_.members) :]]
        return replace(
            votes,
            sources=places[votes.sources],
            choices=choices[votes.choices],
            members=members,
            source_names=np.arange(len(known) + 1),
        )
