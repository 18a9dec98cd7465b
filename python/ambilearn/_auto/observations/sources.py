"""Each source's confusions, p(choice | true class), fitted by EM. Rules take no part.

This is Dawid and Skene's model, with three changes that keep it from going astray:

- A source's matrix is shrunk towards the population's, with the source's own rate of errors.
- Each source has its own class priors, since teams and sorted batches see different classes.
- A share of every posterior comes from the count, so that no class drifts away from its name.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import gammaln

from ..._blocks.graphs import sum_to_one
from ..._labels.annotations import Annotations
from ..._utils.memory import require_memory
from ..._utils.progress import Report
from ..._utils.state import State
from ..._utils.types import Floats, Mask
from ...ops._votes import Anchor, Likelihood, VoteSums, sum_votes
from ..rows.part import Part, Rows
from .count import Count

# The count's share of each round's posterior. The last has less, since it biases the matrices.
_ANCHORS = [1.0, *[0.2] * 10, 0.1]
# With more entries in all matrices, the sources share one, and differ only in their weight.
MOST_ENTRIES = 2**22
# Prior counts: of a source's errors, of the rows that it saw, and of each choice by anybody.
_PRIOR_ERRORS, _PRIOR_ROWS, _PRIOR_CHOICES = 5.0, 5.0, 4.0
# The prior counts of a matrix's column that are tried, and the share of the likeliest that is
# taken: posteriors that began as the majority make the sources look more alike than they are.
_STRENGTHS, _STRENGTH_SHARE = np.logspace(1.5, 3, 7), 0.1


@dataclass(frozen=True)
class Sources(State):
    """A vote's log likelihood is ``scales[source] * log(matrices[source, choice])``.

    `matrices` is matrices x choices x true classes, and the last is the population's. If it is the
    only one, all sources share it. `members` says which classes each choice names, and `priors` is
    sources x classes.
    """

    members: Mask
    matrices: Floats
    scales: Floats
    priors: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            members="choices classes",
            matrices="matrices choices classes",
            scales="sources",
            priors="sources classes",
        )
        if len(self.matrices) not in (1, len(self.scales)):
            raise ValueError("Sources needs one matrix, or one for each source.")

    @classmethod
    def fit(cls, rows: Rows[Annotations], count: Count, report: Report) -> Self:
        """Make one pass for each round, in O(votes x classes)."""
        members, n_sources = rows.sample.labels.members, len(count.checked)
        lean = n_sources * members.size > MOST_ENTRIES
        matrices = np.ones((1 if lean else n_sources, *members.shape))
        priors = np.tile(count.priors, (n_sources, 1))
        model, strength = cls(members, matrices, np.ones(n_sources), priors), 0.0
        for done, share in enumerate(_ANCHORS):
            sums = VoteSums(*rows.sum(partial(model._sums, count, share)))
            model, strength = model._updated(sums, strength)
            report((done + 1) / len(_ANCHORS))
        return replace(model, priors=sum_to_one(model.priors * count.tilts))

    def log_likelihoods(self, votes: Annotations) -> Floats:
        """Rows x classes."""
        cells, log_table, scales, _ = self.likelihood(votes)
        return np.asarray(votes.table(cells, len(log_table), scales[votes.sources]) @ log_table)

    def log_priors(self, votes: Annotations) -> Floats:
        """Rows x classes, up to a constant for each row: the mean of its voters' log priors."""
        logs, parts = np.log(self.priors), 1 / votes.counts[votes.rows]
        means = np.asarray(votes.table(votes.sources, len(logs), parts) @ logs)
        means[votes.counts == 0] = logs[-1]
        return means

    def confusions(self) -> Floats:
        """Sources x true classes x given labels. A set's probability is split among its labels."""
        splits = sum_to_one(self.members)
        require_confusions(len(self.scales) - 1, splits.shape[1])
        confusions = np.empty((len(self.scales) - 1, splits.shape[1], splits.shape[1]))
        for source, scale in enumerate(self.scales[:-1]):
            matrix = sum_to_one(self.matrices[source % len(self.matrices)].T ** scale)
            confusions[source] = _split_sets(matrix, splits)
        return confusions

    def likelihood(self, votes: Annotations) -> Likelihood:
        n_choices, n_classes = self.members.shape
        cells = (np.arange(len(self.scales)) % len(self.matrices) * n_choices)[votes.sources]
        cells += votes.choices
        table = self.matrices.reshape(-1, n_classes)
        if len(votes.members) > n_choices:
            # A new set is as likely as it is that anybody would name one of its classes.
            extra = votes.choices - n_choices
            cells = np.where(extra < 0, cells, len(table) + extra)
            named = _split_sets(self.matrices[-1].T, sum_to_one(self.members)).T
            table = np.vstack([table, votes.splits[n_choices:] @ named])
        return Likelihood(cells, np.log(table), self.scales, np.log(self.priors))

    def _sums(self, count: Count, share: float, part: Part[Annotations]) -> list[Any]:
        """The E step."""
        # A chosen row counts once, like any other, so it cannot bias the sums. The random sample
        # is kept for the correction, which must judge a fit that has not seen it.
        votes = count.rules.people(part.labels.without_sample)
        anchor = Anchor(share, count.smoothing)
        counts, *others = sum_votes(votes, self.likelihood(votes), anchor)
        return [counts[: len(self.matrices) * len(self.members)], *others]

    def _updated(self, sums: VoteSums, strength: float) -> tuple[Self, float]:
        """The M step. The first one chooses the `strength` of the shrinking."""
        counts, members = sums.counts.reshape(self.matrices.shape), self.members
        n_classes = members.shape[1]
        priors = sum_to_one(sums.seen + _PRIOR_ROWS * sum_to_one(1 + sums.total[None]))
        pooled = _PRIOR_CHOICES * sum_to_one(np.where(members, usual_odds(n_classes), 1))
        pooled += counts.sum(axis=0)
        population = pooled / pooled.sum(axis=0)
        errors = (population * ~members).sum(axis=0).clip(1e-9)
        # A source errs a fixed multiple as often as the population, but not more than a guess.
        wrong, due = sums.seen.sum(axis=1) - sums.right, (sums.seen * errors).sum(axis=1)
        multiples = (wrong + _PRIOR_ERRORS) / (due + _PRIOR_ERRORS)
        rates = np.minimum(multiples[:, None] * errors, np.maximum(errors, 1 - 1 / n_classes))
        if len(counts) == 1:  # all sources share it
            skills = _log_odds_of_right(rates, priors[-1])
            scales = np.clip(skills / skills[-1], 0.01, 3)
            return replace(self, matrices=population[None], scales=scales, priors=priors), strength
        if_right, if_wrong = (1 - rates) / (1 - errors), rates / errors
        expected = population * np.where(members, if_right[:, None], if_wrong[:, None])
        strength = strength or _strength(counts, expected)
        matrices = (counts + strength * expected) / (counts.sum(axis=1, keepdims=True) + strength)
        return replace(self, matrices=matrices, priors=priors), strength


def usual_odds(n_classes: int) -> float:
    """The odds of the true class against one other, for a source that is right 3 times in 4."""
    return 3.0 * max(n_classes - 1, 1)


def require_confusions(n_sources: int, n_classes: int) -> None:
    require_memory(
        8 * n_sources * n_classes**2,
        f"confusions_ of {n_sources:,} sources and {n_classes:,} classes",
        "sources_ has each source's accuracy.",
    )


def _split_sets(matrix: Floats, splits: Floats) -> Floats:
    """From true classes x choices to true classes x labels."""
    n_classes = len(matrix)
    labels: Floats = matrix[:, :n_classes] + np.einsum(
        "ck,kl->cl", matrix[:, n_classes:], splits[n_classes:]
    )
    return labels


def _log_odds_of_right(rates: Floats, priors: Floats) -> Floats:
    """Each source's log odds of the true class against one other class."""
    rate = (rates * priors).sum(axis=1)
    odds: Floats = np.log((1 - rate) / rate * max(len(priors) - 1, 1)).clip(0.01)
    return odds


def _strength(counts: Floats, expected: Floats) -> float:
    """How alike the sources are, by the Dirichlet-multinomial likelihood of their counts."""
    sizes, given = counts.sum(axis=1), counts > 0
    counts, expected = counts[given], expected[given]
    fits = [
        np.sum(gammaln(counts + prior * expected) - gammaln(prior * expected))
        + np.sum(gammaln(prior) - gammaln(sizes + prior))
        for prior in _STRENGTHS
    ]
    return float(_STRENGTH_SHARE * _STRENGTHS[np.argmax(fits)])
