"""Votes on tags. Each tag is a hidden yes or no, and a source may miss it or invent it.

This is the model of `sources` for all tags at once. A rate is shrunk towards what the source's
other tags and the tag's other sources suggest, so a rare tag and a brief source cost little. Only
the ticks are listed, and the tags that were left out are summed by sparse products.

The constants were chosen on generated crowds for scene, enron, flags and CAL500, on tags_affect,
and on twelve real crowds whose classes were read as tags.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from ..._blocks.logistic import fit_logistic
from ..._blocks.rows import draw
from ..._labels.annotations import Annotations
from ..._labels.tag_votes import Ticks, common_cells, yes_or_no
from ..._labels.verified import with_checked
from ..._utils.state import State
from ..._utils.types import Floats
from .dependence import check_agreement, rows_to_check

_ROUNDS, _LATER_ROUNDS = 14, 4
# The count's share of each round's posterior rises between these correlations of a row's votes,
# and further if some sources copy each other. A power sharpens the count.
_ANCHORS, _SHARED, _DEPENDENT_ANCHOR, _SHARPNESS = (0.05, 0.2), (0.15, 0.33), 0.3, 3
# Where nothing else is known, these are the errors for each true tag. People miss more.
_MISSES, _INVENTIONS = 0.2, 0.12
# Prior counts: of errors, for a source or a tag and for one source's tag; and of a source's rows.
_PRIOR_ERRORS, _PRIOR_OWN_ERRORS, _PRIOR_ROWS = 5.0, 7.0, 5.0
# With less than this share of the usual skill, a source loses weight in the count.
_LEAST_SKILL = 0.3
# The correlation of one row's votes, from the part of it that the fit leaves unexplained.
_UNEXPLAINED, _CORRELATION = (-0.02, 0.05), (0.05, 0.33)
# A lone vote cannot be checked, so the features and the other tags have only this say against it.
_LONE_SAY = 0.5
# Real crowds of this size gained nothing from features. This was set with tags_medical in view.
_MANY_VOTES = 6, 9
_CHECKED_VOTES, _LINKED_CELLS = 10_000, 200_000


@dataclass(frozen=True)
class TagSources(State):
    """Sources x tags: the rates of `misses` and `inventions`, and the log-odds of the `priors`.

    `trust` is each source's weight in the count. With `dependence`, the trusted ones count alike.
    The `link` weighs what else is known of a row, and `offsets` go with it.
    """

    misses: Floats
    inventions: Floats
    priors: Floats
    trust: Floats
    link: Floats
    offsets: Floats
    dependence: float = 0.0
    correlation: float = 0.0

    def __post_init__(self) -> None:
        rates = dict.fromkeys(("misses", "inventions", "priors"), "sources tags")
        self._check_shapes(**rates, trust="sources", offsets="tags", dependence="", correlation="")
        if np.shape(self.link) != (3,):
            raise ValueError("TagSources.link must be three numbers.")

    @classmethod
    def fit(cls, ticks: Ticks, checked: Floats, random: np.random.Generator) -> Self:
        """Learn from the votes, and from the `checked` cells."""
        n_sources, n_tags = shape = ticks.seen.shape[1], checked.shape[1]
        blank = np.zeros(shape)
        model = cls(blank, blank, blank, np.ones(n_sources), np.zeros(3), np.zeros(n_tags))
        # One source that ticks everything would make every tag a near tie, so it is found first.
        model = model._updated(ticks, count := model._count(ticks), checked)
        skills = (1 - model.misses - model.inventions) @ count.mean(axis=0)
        usual = max(np.average(skills, weights=ticks.votes.by_source()), 1e-9)
        model = replace(model, trust=(skills / (_LEAST_SKILL * usual)).clip(0.01, 1))
        model = model._rounds(ticks, checked, _ROUNDS)
        posterior = expit(model.log_odds(ticks))
        model = replace(model, dependence=_dependence(ticks.votes, posterior, random))
        model = replace(model, correlation=model._correlation(ticks, posterior))
        return model._rounds(ticks, checked, _ROUNDS) if model.correlation > _SHARED[0] else model

    def linked(
        self, ticks: Ticks, guesses: Floats, checked: Floats, random: np.random.Generator
    ) -> Self:
        """Weigh the `guesses` by how well they explain the votes, and judge the sources again.

        They are three matrices of held-out log-odds: by the tags' rates, by the features, and by
        those with the row's other tags.
        """
        voted = np.flatnonzero(ticks.voted)
        rows = voted[draw(len(voted), 1 + _LINKED_CELLS // checked.shape[1], random)]
        some, sample = Ticks.of(ticks.votes.take(rows)), (guesses[:, rows], checked[rows])
        model = self._fit_link(some, *sample)
        model = model._rounds(ticks, checked, _LATER_ROUNDS, model._prior(ticks, guesses))
        return replace(model, priors=self.priors)._fit_link(some, *sample)

    def answers(self, ticks: Ticks) -> Floats:
        """Rows x tags: the 1 or 0 of the votes alone, and NaN in a row with no vote."""
        return np.where(ticks.voted[:, None], self.log_odds(ticks) > 0, np.float32(np.nan))

    def heard(self, ticks: Ticks) -> Floats:
        """The features' say in each row. They only repeat the mistakes that many votes share."""
        shared = self.correlation > _SHARED[0]
        return np.asarray(np.interp(shared * ticks.counts, _MANY_VOTES, (1, 0)))

    def log_odds(self, ticks: Ticks, guesses: Floats | None = None) -> Floats:
        """Rows x tags, if the model is taken at its word."""
        return self._prior(ticks, guesses) + self._evidence(ticks)

    def probabilities(self, ticks: Ticks, guesses: Floats | None) -> Floats:
        """The same answers, but less sure, since real votes on a row share their mistakes."""
        prior, evidence = self._prior(ticks, guesses), self._evidence(ticks)
        heat = 1 + self.correlation * (ticks.counts - 1)
        tempered = (prior + evidence) / heat
        # That must not raise a rare tag that nobody has ticked.
        bound = np.where((ticks.tallies == 0) & (tempered < 0), prior + evidence / heat, np.inf)
        return np.asarray(expit(np.minimum(tempered, bound)))

    def _evidence(self, ticks: Ticks) -> Floats:
        """The votes' log likelihood ratio. A source that is worse than chance says nothing."""
        hits = np.maximum(1 - self.misses, self.inventions)
        no = np.log1p(-hits) - np.log1p(-self.inventions)
        logs = ticks.seen @ no + ticks.by_row(np.log(hits / self.inventions) - no)
        return np.asarray(logs / (1 + self.dependence / 2))

    def _prior(self, ticks: Ticks, guesses: Floats | None) -> Floats:
        prior: Floats = ticks.seen @ self.priors / ticks.counts
        if guesses is None:
            return prior
        shift = np.tensordot(self.link, np.diff(guesses, axis=0, prepend=prior[None]), 1)
        return np.asarray(prior + np.where(ticks.counts > 1, 1, _LONE_SAY) * (shift + self.offsets))

    def _fit_link(self, ticks: Ticks, guesses: Floats, checked: Floats) -> Self:
        prior = self._prior(ticks, None)
        evidence = np.where(np.isnan(checked), self._evidence(ticks), 40 * checked - 20)

        def loss(shift: Floats) -> tuple[float, Floats]:
            before, after = prior + shift, prior + shift + evidence
            value = np.sum(np.logaddexp(0, before) - np.logaddexp(0, after))
            return float(value), expit(before) - expit(after)

        steps = np.diff(guesses, axis=0, prepend=prior[None])
        link, offsets = fit_logistic(steps, loss, penalty=2, low=0, high=1, offset_penalty=1)
        return replace(self, link=link, offsets=offsets)

    def _count(self, ticks: Ticks) -> Floats:
        shares = ticks.by_row(self.trust[:, None]) / (ticks.seen @ self.trust).clip(1e-9)[:, None]
        return np.asarray(expit(_SHARPNESS * logit(shares.clip(0, 1))))

    def _rounds(
        self, ticks: Ticks, checked: Floats, n_rounds: int, prior: Floats | None = None
    ) -> Self:
        """Without a `prior` for each cell, they start afresh from the count."""
        count, share = self._count(ticks), np.interp(self.correlation, _SHARED, _ANCHORS)
        share += _DEPENDENT_ANCHOR * self.dependence
        model = self._updated(ticks, count, checked) if prior is None else self
        for _ in range(n_rounds):
            odds = model.log_odds(ticks) if prior is None else prior + model._evidence(ticks)
            model = model._updated(ticks, share * count + (1 - share) * expit(odds), checked)
        return model

    def _updated(self, ticks: Ticks, posterior: Floats, checked: Floats) -> Self:
        """The M step. A lone vote would only confirm itself, so it does not count."""
        present, judged = with_checked(posterior, checked), (ticks.counts > 1) | ~np.isnan(checked)
        (missed, hit), (rejected, invented) = (
            ticks.outcomes(judged * own) for own in (present, 1 - present)
        )
        rates, n_votes = ticks.rates, ticks.votes.by_source()[:, None]
        errors = [
            _shrunk(missed, hit, _MISSES * (1 - rates)),
            _shrunk(invented, rejected, _INVENTIONS * rates),
        ]
        for own in errors if self.dependence else ():
            usual = np.average(own, axis=0, weights=self.trust * n_votes[:, 0])
            own += self.dependence * self.trust[:, None] * (usual - own)
        overall = (ticks.voted @ present + 0.5) / (ticks.voted.sum() + 1)
        priors = (ticks.seen.T @ present + _PRIOR_ROWS * overall) / (n_votes + _PRIOR_ROWS)
        return replace(self, misses=errors[0], inventions=errors[1], priors=logit(priors))

    def _correlation(self, ticks: Ticks, posterior: Floats) -> float:
        """By how much more the number of ticks varies than that of independent sources would."""
        excess, most = 0.0, 1e-9
        for weights, rates in (posterior, 1 - self.misses), (1 - posterior, self.inventions):
            variance = ticks.seen @ (rates * (1 - rates))
            squares = (ticks.tallies - ticks.seen @ rates) ** 2
            excess += np.sum(weights * (squares - variance), where=ticks.counts > 1)
            most += np.sum(weights * variance * (ticks.counts - 1))
        return float(np.interp(max(excess / most, self.dependence), _UNEXPLAINED, _CORRELATION))


def _shrunk(errors: Floats, others: Floats, usual: Floats) -> Floats:
    """Sources x tags: the rates of errors, from each tag's `usual` one.

    The odds are scaled to suit the counts: of all, of each source, of each tag, and then their own.
    """
    odds, trials = np.broadcast_to(usual / (1 - usual), errors.shape), errors + others
    for axis in (0, 1), 1, 0, 1, ():
        counts = errors, others, trials * odds / (1 + odds), trials / (1 + odds)
        prior = _PRIOR_OWN_ERRORS if axis == () else _PRIOR_ERRORS
        wrong, right, due_wrong, due_right = (c.sum(axis, keepdims=True) + prior for c in counts)
        odds = odds * (wrong / due_wrong * due_right / right)
    return np.asarray(odds / (1 + odds)).clip(1e-6, 1 - 1e-6)


def _dependence(votes: Annotations, posterior: Floats, random: np.random.Generator) -> float:
    """Each tag has two classes of its own, since its errors are more or less common."""
    if not len(some := rows_to_check(votes.counts, random, _CHECKED_VOTES)):
        return 0.0
    rows, tags = common_cells(votes := votes.take(some))
    present, places = posterior[some[rows], tags], np.unique(tags, return_inverse=True)[1]
    own = np.eye(places.max() + 1)[places]
    classes = np.hstack([own * present[:, None], own * (1 - present[:, None])])
    # Where ticks are rare, so is any excess of agreement.
    unit = max(4 * present.mean() * (1 - present.mean()), 0.1)
    cells = replace(yes_or_no(votes, rows, tags), classes=np.arange(classes.shape[1]))
    return check_agreement(cells, classes, random, unit).dependence
