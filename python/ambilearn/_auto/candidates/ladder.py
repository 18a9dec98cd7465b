"""Choosing the correction of class mass without true labels."""

from collections.abc import Sequence
from typing import NamedTuple

from ..._utils.progress import Report
from ..._utils.types import Array, Floats
from .evidence import fit_sets
from .rounds import PLAIN, CandidateSets, HeldOut, Rule, disambiguate, score_runs

# The gain in the sets' likelihood that shows that labels come together. Chance gives under 0.005.
_DEPENDENCE = 0.02
# Rules count as equally good within this much likelihood for each false candidate. Larger sets have
# a noisier likelihood, and more labels that can be swallowed.
_SLACK = 0.005


class Choice(NamedTuple):
    """A rule, the confidences that it gives, and the sets' `support` under those."""

    rule: Rule
    dependent: bool
    confidences: Floats
    support: Array


def choose_rule(
    held_out: HeldOut,
    sets: CandidateSets,
    ladder: Sequence[Rule],
    report: Report = lambda share: None,
) -> Choice:
    """Take the last rule that explains the sets as well as the first, which is the plain one.

    False candidates that are drawn at random are never corrected for. They give every class about
    the same share, so the correction would pull classes of any size towards one size.
    """
    confidences = disambiguate(held_out, sets, ladder, report=report)
    if len(ladder) > 1:
        scores = score_runs(held_out, confidences)
        fits = [fit_sets(scores[:, run], confidences[:, run], sets) for run in range(len(ladder))]
        if max(fit.best for fit in fits) > max(fit.at_random for fit in fits) + _DEPENDENCE:
            least = fits[0].best - _SLACK * (sets.mask.sum(axis=1).mean() - 1)
            run = max(run for run, fit in enumerate(fits) if fit.best >= least)
            return Choice(ladder[run], True, confidences[:, run].copy(), fits[run].support)
    return Choice(PLAIN, False, confidences[:, 0].copy(), sets.mask)
