"""AutoVote's rounds, in which the sources' records and the features correct each other."""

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
ANCHOR = 0.4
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


def run_rounds(features: Features, given: Supervision, balance: float, report: Report) -> Outcome:
    """`given` holds the rows that `features` was built on."""
    votes, verified = given
    checked, shares = verified >= 0, given.shares()
    rules, weights = find_rules(votes), source_weights(votes)
    by_rules = float(rules[votes.sources].mean())
    anchor, majority = ANCHOR * by_rules, sum_to_one(winners(shares))
    voted_shares = (1 + shares.sum(axis=0)) / (len(shares) + shares.shape[1])
    balanced = voted_shares ** (1 - balance) / np.sum(voted_shares ** (1 - balance))

    doubts = np.interp(by_rules, [0, 1], [_OTHER_DOUBT, _RULE_DOUBT]) * ~checked[:, None]
    beliefs = shares + doubts * (voted_shares - shares)
    scores, gain = features.held_out(beliefs), 4.0
    explained = _explained(scores, beliefs)
    # With weak features nothing would stop the balance from taking the rows of a common class.
    pull = np.interp(explained, [_WEAK, _STRONG], [0, min(1, 2 * balance)])
    pull *= np.interp(by_rules, [0, 1], [_OTHER_STEP, _RULE_STEP])
    lone = (1 - by_rules) * float(np.mean(votes.counts == 1))
    for done in range(_ROUNDS):
        if done and done % 2 == 0:
            scores = features.held_out(beliefs)
        counted = beliefs + anchor * (majority - beliefs)
        evidence = Evidence.fit(votes, counted, verified, rules, weights)
        ratios = evidence.log_ratios(votes, counted)
        ratios[checked] = np.where(shares[checked] > 0, 0, -np.inf)
        # Weak scores get a gain too small to tell a rare class from a common one.
        kept_shares = evidence.shares if explained < _WEAK else None
        gain, offsets = fit_link(scores, ratios, gain, kept_shares)
        offsets += pull * offsets_for(gain * scores + offsets, balanced)
        if lone:
            wrong = 1 - float(np.sum(beliefs * (shares > 0))) / len(shares)
            offsets += lone * _rescue(gain * scores + offsets, voted_shares, wrong)
        beliefs = softmax(gain * scores + offsets + ratios, axis=1)
        report((done + 1) / _ROUNDS)
    return Outcome(beliefs, features.classifier(beliefs, gain, offsets), evidence)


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
