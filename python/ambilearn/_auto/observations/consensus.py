"""From the observation models to a row's posterior, and to the confidences that users see."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from ..._blocks.confidences import winners
from ..._blocks.graphs import sum_to_one
from ..._labels.annotations import Annotations
from ..._utils.progress import Report
from ..._utils.state import State
from ..._utils.types import Floats, Mask
from ..rows.part import Rows
from .count import Count
from .dependence import check_agreement, rows_to_check
from .link import Link
from .sources import Sources
from .verified import Correction

# Real votes on one row share its difficulty. With this correlation, m votes say as much as
# m / (1 + correlation (m - 1)) independent ones.
_CORRELATION = 0.3
# The count's share of the confidences. It bounds the harm that a wrong likelihood can do.
_COUNT_SHARE = 1 / 3
# The share of rows on which a fixed panel is wrong as a whole; a large crowd has next to none.
_PANEL_ERRORS = 0.15
# The same for rules, whose mistakes a classifier learns from them.
_RULE_ERRORS = 0.25
# A count of rules has no prior. The features' prior, to this power, makes up for some of that.
_PRIOR_BESIDE_RULES = 0.2
# A link that fits badly looks like noise even in clean labels, so only this share is believed.
_LONE_NOISE = 0.5
# With this many votes on a row, they cannot speak for a label that none of them names.
_MANY_VOTES = 5


class Terms(NamedTuple):
    """What some rows' votes say, as rows x classes or rows x 1.

    `counted` is the share of the posterior that the count decides. A `lone` row has one vote, from
    a source of which nothing is known. In a `ruled` row most of the weight is that of rules.
    """

    log_priors: Floats
    log_likelihoods: Floats
    tallies: Floats
    shares: Floats
    counted: Floats
    temperature: Floats
    lone: Mask
    ruled: Mask


class Answers(NamedTuple):
    """The `posterior` takes the models at their word. The `confidences` allow for their faults."""

    posterior: Floats
    confidences: Floats


@dataclass(frozen=True)
class Consensus(State):
    """Weighs votes, and the probabilities that features give, if there is a `link`.

    `power` tempers the confidences then. `correction` comes from random verified rows.
    """

    count: Count
    sources: Sources
    dependence: float
    link: Link | None = None
    power: float = 1.0
    correction: Correction | None = None

    def __post_init__(self) -> None:
        self._check_shapes(dependence="", power="")
        if self.sources.priors.shape != (len(self.count.checked), len(self.count.priors)):
            raise ValueError("The parts of Consensus have different sources or classes.")

    @classmethod
    def fit(cls, rows: Rows[Annotations], random: np.random.Generator, report: Report) -> Self:
        """Learn from the votes alone."""
        count = Count.fit(rows)
        sources = Sources.fit(rows, count, report)
        votes = count.rules.people(rows.sample.of_typical(rows.sample.labels))
        votes = votes.take(rows_to_check(votes.counts, random))
        posterior = softmax(sources.log_priors(votes) + sources.log_likelihoods(votes), axis=1)
        dependence, power = check_agreement(votes, posterior, random)
        return cls(count, replace(sources, scales=power * sources.scales), dependence)

    def fit_link(self, votes: Annotations, scores: list[Floats]) -> Link:
        """Learn what held-out scores of the features are worth, on some labelled rows."""
        terms = self._terms(votes)
        labels = votes.clamp(self._labels(terms))
        # These rows have no likelihood that could be trusted, but just a label that may be wrong.
        noisy = terms.lone | terms.ruled | (votes.counts == 0)[:, None]
        likelihoods = np.where(noisy, labels, _mix(terms, terms.log_likelihoods, 0.0))
        return Link.fit(scores, likelihoods, labels, noisy[:, 0])

    def tempered(self, votes: Annotations, probabilities: Floats) -> Self:
        """Find the `power` at which features leave the mean confidence about as it was."""
        terms = self._terms(votes)
        alone, sharp = self._alone(terms), self._together(terms, probabilities).confidences
        # Features that repeat the votes add no certainty. Only the answers that they change do.
        kept = np.take_along_axis(sharp, alone.argmax(axis=1)[:, None], axis=1)
        goal = alone.max(axis=1).mean() + sharp.max(axis=1).mean() - kept.mean()

        def excess(power: float) -> float:
            return float(sum_to_one(sharp**power).max(axis=1).mean() - goal)

        if excess(1) <= 0:
            return self
        return replace(self, power=brentq(excess, 0.01, 1, xtol=1e-3) if excess(0.01) < 0 else 0.01)

    def corrected(self, votes: Annotations, probabilities: Floats | None) -> Self:
        """Learn from a random sample of verified rows."""
        return replace(self, correction=Correction.fit(votes, self.weigh(votes, probabilities)))

    @property
    def members(self) -> Mask:
        return self.sources.members

    def confusions(self) -> Floats:
        confusions, rules = self.sources.confusions(), self.count.rules
        confusions[rules.sources[:-1]] = sum_to_one(rules.chosen)[:, None]
        return confusions

    def ruled_share(self, votes: Annotations) -> float:
        """The share of the voted rows in which most of the weight is that of rules."""
        return float(np.mean(self.count.rules.share(votes)[votes.counts > 0] >= 0.5))

    def shared_errors(self, votes: Annotations) -> float:
        """The share of rows on which a classifier is likely to have learnt a wrong label."""
        return _PANEL_ERRORS * self.count.density + _RULE_ERRORS * self.ruled_share(votes)

    def labels(self, votes: Annotations) -> Floats:
        """Rows x classes: the answers of the votes alone. Lone sets and rules' ties stay split."""
        return self._labels(self._terms(votes))

    def targets(self, posterior: Floats) -> Floats:
        """What the members that regress are to learn."""
        return posterior

    def doubts(self, votes: Annotations, posterior: Floats) -> Floats:
        """The probability that none of a row's votes is right; 0 if it has none."""
        return np.asarray((posterior * ~votes.mask).sum(axis=1).clip(0, 1) * (votes.counts > 0))

    def weigh(self, votes: Annotations, probabilities: Floats | None) -> Floats:
        """Return the confidences. `probabilities` is what the rows' features say, if any."""
        return self.answers(votes, probabilities).confidences

    def answers(self, votes: Annotations, probabilities: Floats | None) -> Answers:
        """Weigh the votes. Verified labels are not looked at."""
        terms = self._terms(votes)
        if probabilities is None or self.link is None:
            posterior = _mix(terms, terms.log_priors + terms.log_likelihoods, 0.0)
            confidences = self._alone(terms)
        else:
            posterior, sharp = self._together(terms, probabilities)
            confidences = sum_to_one(sharp**self.power)
        if self.correction:
            posterior = confidences = self.correction.apply(votes, confidences)
        return Answers(posterior, confidences)

    def _terms(self, votes: Annotations) -> Terms:
        rules = self.count.rules
        ruled, weight, people = rules.share(votes), votes.by_row(rules.weights), rules.people(votes)
        lone = (votes.counts == 1) & (votes.by_row(self.count.checked) == 0) & (ruled < 0.5)
        # A tally does not say who voted, so there is nobody to trust more than another.
        tallied = votes.by_row(np.append(votes.tallied, False)) / np.maximum(votes.counts, 1)
        modelled = (1 - self.dependence) * (1 - np.minimum(2 * (ruled + tallied), 1)) * ~lone
        tallies = votes.tallies(rules.weights)
        logs = self.sources.log_likelihoods(people) + rules.log_likelihoods(votes)
        # Without this bound, a rare label can become the name of the rows that divide the sources.
        spurned = (tallies == 0) & (votes.counts >= _MANY_VOTES)[:, None]
        best = logs.max(axis=1, keepdims=True, where=~spurned, initial=-np.inf)
        np.minimum(logs, best - 2, out=logs, where=spurned)
        return Terms(
            self.sources.log_priors(people),
            logs,
            tallies,
            sum_to_one(tallies + self.count.smoothing),
            1 - modelled[:, None],
            1 + _CORRELATION * np.maximum(weight - 1, 0)[:, None],
            lone[:, None],
            ruled[:, None] >= 0.5,
        )

    def _labels(self, terms: Terms) -> Floats:
        return winners(np.where(terms.lone | terms.ruled, terms.tallies, self._alone(terms)))

    def _alone(self, terms: Terms) -> Floats:
        panel = _PANEL_ERRORS * self.count.density
        confidences = _tempered(terms, 0.0, terms.shares)
        return (1 - panel) * confidences + panel * self._mistaken(confidences)

    def _mistaken(self, confidences: Floats) -> Floats:
        """Where the truth lies if a panel is wrong as a whole."""
        return self.count.priors

    def _together(self, terms: Terms, probabilities: Floats) -> Answers:
        link = self.link
        assert link is not None
        evidence = np.log(probabilities / link.mean + 1e-9)
        evidence += terms.ruled * _PRIOR_BESIDE_RULES * np.log(link.mean)
        posterior = _mix(terms, terms.log_priors + terms.log_likelihoods, evidence)
        tilts = np.exp(evidence / np.where(terms.ruled, 1, terms.temperature))
        confidences = _tempered(terms, evidence, sum_to_one(terms.shares * tilts))
        # A lone vote, or that of rules, may be noise. If it is, the features decide.
        labels, lone = winners(terms.tallies), terms.lone[:, 0]
        posterior[lone] = confidences[lone] = sum_to_one((probabilities + 1e-12) * labels)[lone]
        noise = link.noise_shares(
            probabilities, labels, np.where(terms.lone, _LONE_NOISE * link.recognised, 1)
        )
        for mixed in posterior, confidences:
            mixed += (terms.lone | terms.ruled) * noise * (probabilities - mixed)
        return Answers(posterior, confidences)


def _mix(terms: Terms, logits: Floats, evidence: Floats | float) -> Floats:
    """The likelihood where it can be trusted, and otherwise the count, as sharp as the anchor."""
    mixed: Floats = softmax(logits + evidence, axis=1)
    if terms.counted.any():
        power = np.where(terms.ruled | terms.lone, 1, 4)
        mixed += terms.counted * (softmax(power * np.log(terms.shares) + evidence, axis=1) - mixed)
    return mixed


def _tempered(terms: Terms, evidence: Floats | float, shares: Floats) -> Floats:
    logits = (terms.log_priors + terms.log_likelihoods + evidence) / terms.temperature
    modelled = (1 - terms.counted) * (1 - _COUNT_SHARE)
    mixed: Floats = modelled * softmax(logits, axis=1) + (1 - modelled) * shares
    return mixed
