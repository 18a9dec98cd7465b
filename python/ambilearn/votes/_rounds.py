"""AutoVote's rounds, in which the sources' records and the features correct each other."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._blocks.graphs import sum_to_one
from .._utils.progress import Report
from .._utils.types import Floats
from ._evidence import Evidence
from ._features import Classifier, Features, fit_link, offsets_for
from ._sources import find_rules, source_weights
from ._supervision import Supervision, winners

# The regression, which is the costly part, is refitted in every other round.
_ROUNDS = 20
# The doubt in every vote at the start. From none, a lone vote would confirm itself for ever.
_RULE_DOUBT, _OTHER_DOUBT = 0.15, 0.3
# A rule's silence is not modelled, so its record would drift. This share stays with the majority.
_ANCHOR = 0.4
# Features are weak or strong if their held-out scores explain these shares of the votes' variance.
_WEAK, _STRONG = 0.15, 0.4
# How far a round goes towards the balanced shares, for rules and for other sources.
_RULE_STEP, _OTHER_STEP = 0.45, 0.25
# With lone votes, a class keeps at least this much of the share that its votes imply.
_KEPT = 0.9


class Outcome(NamedTuple):
    """`beliefs` has each labelled row's probability of each class."""

    beliefs: Floats
    classifier: Classifier
    evidence: Evidence


class Link:
    """Turns the regression's scores into logits, ``gain * scores + offsets``, for some rows.

    `start` holds their first beliefs, from `begin`, and `scores` what `held_out` makes of those.
    """

    def __init__(
        self, given: Supervision, balance: float, held_out: Callable[[Floats], Floats]
    ) -> None:
        votes, shares = given.votes, given.shares()
        self.rules = find_rules(votes)
        by_rules = float(self.rules[votes.sources].mean())
        self.anchor, self._voted = _ANCHOR * by_rules, shares > 0
        self._shares = voted = (1 + shares.sum(axis=0)) / (len(shares) + shares.shape[1])
        self._balanced = voted ** (1 - balance) / np.sum(voted ** (1 - balance))

        doubt = np.interp(by_rules, [0, 1], [_OTHER_DOUBT, _RULE_DOUBT])
        self.begin = partial(_first_beliefs, float(doubt), voted)
        self.start = self.begin(given)
        self.scores = held_out(self.start)
        self._explained = _explained(self.scores, self.start)
        # With weak features nothing would stop the balance from taking the rows of a common class.
        self._pull = np.interp(self._explained, [_WEAK, _STRONG], [0, min(1, 2 * balance)])
        self._pull *= np.interp(by_rules, [0, 1], [_OTHER_STEP, _RULE_STEP])
        self._lone = (1 - by_rules) * float(np.mean(votes.counts == 1))

    def fit(
        self, scores: Floats, ratios: Floats, beliefs: Floats, shares: Floats, gain: float
    ) -> tuple[float, Floats]:
        """Return a better gain, and its offsets. `shares` are those of the believed classes."""
        # Weak scores get a gain too small to tell a rare class from a common one.
        gain, offsets = fit_link(scores, ratios, gain, shares if self._explained < _WEAK else None)
        offsets += self._pull * offsets_for(gain * scores + offsets, self._balanced)
        if self._lone:
            wrong = 1 - float(np.sum(beliefs * self._voted)) / len(beliefs)
            offsets += self._lone * _rescue(gain * scores + offsets, self._shares, wrong)
        return gain, offsets


def run_rounds(features: Features, given: Supervision, balance: float, report: Report) -> Outcome:
    """`given` holds the rows that `features` was built on."""
    votes, verified = given
    checked, shares = verified >= 0, given.shares()
    weights, majority = source_weights(votes), sum_to_one(winners(shares))
    link = Link(given, balance, features.held_out)
    beliefs, scores, gain = link.start, link.scores, 4.0
    for done in range(_ROUNDS):
        if done and done % 2 == 0:
            scores = features.held_out(beliefs)
        counted = beliefs + link.anchor * (majority - beliefs)
        evidence = Evidence.fit(votes, counted, verified, link.rules, weights)
        ratios = evidence.log_ratios(votes, counted)
        ratios[checked] = np.where(shares[checked] > 0, 0, -np.inf)
        gain, offsets = link.fit(scores, ratios, beliefs, evidence.shares, gain)
        beliefs = softmax(gain * scores + offsets + ratios, axis=1)
        report((done + 1) / _ROUNDS)
    return Outcome(beliefs, features.classifier(beliefs, gain, offsets), evidence)


def _first_beliefs(doubt: float, voted_shares: Floats, given: Supervision) -> Floats:
    shares = given.shares()
    beliefs: Floats = shares + doubt * (given.verified < 0)[:, None] * (voted_shares - shares)
    return beliefs


def _rescue(logits: Floats, voted_shares: Floats, wrong: float) -> Floats:
    """Return offsets that keep each class near the least share that its votes imply.

    With lone votes, a class that resembles another could be explained away as a common mistake.
    """
    stray = min(wrong / max(len(voted_shares) - 1, 1), 0.9 / len(voted_shares))
    implied = (voted_shares - stray) / (1 - stray * len(voted_shares))
    least = _KEPT * np.minimum(voted_shares, implied)
    shares = np.maximum(softmax(logits, axis=1).mean(axis=0), least.clip(1e-9))
    return offsets_for(logits, shares / shares.sum())


def _explained(scores: Floats, targets: Floats) -> float:
    """The squared correlation, or 0 if it is negative, as leaving out makes it for pure noise."""
    scores, targets = scores - scores.mean(axis=0), targets - targets.mean(axis=0)
    common = max(float(np.sum(scores * targets)), 0.0)
    return common**2 / max(float(np.sum(scores**2) * np.sum(targets**2)), 1e-12)
