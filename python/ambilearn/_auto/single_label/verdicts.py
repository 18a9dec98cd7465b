"""From the disambiguated members to their blend, and to what it says of each row's candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import softmax

from ..._blocks.confidences import among_candidates, uniform_confidences
from ..._utils.types import Floats, Indices, Mask
from ..members.fits import Fit, mix
from ..observations.candidates import Candidates, CandidateSets
from ..observations.flip_likelihood import FlipLikelihood
from ..observations.flips import FlipFit, fit_flips
from ..observations.label_noise import LabelNoise, posterior_with
from ..rows.part import Part, Rows
from .blend import PRIOR_TOTAL
from .rounds import Round, iterate
from .temperatures import Temperatures

# The noise is fitted to at most so many rows. Flips take fewer if the classes are many.
_NOISE_ROWS, _FEWEST_ROWS, _NOISE_ENTRIES = 10_000, 2000, 2**18
_REPAIRS, _LABEL_ROUNDS = 3, 2


class Judgement(NamedTuple):
    """Rows x classes: each row's posterior, and the same if one of its candidates is true."""

    posterior: Floats
    among_candidates: Floats

    def doubts(self, given: Mask) -> Floats:
        """The probability that none of the `given` labels is true."""
        return np.asarray(np.sum(self.posterior * ~given, axis=1).clip(0, 1))


@dataclass(frozen=True)
class SetVerdict:
    """For candidate sets. The true labels have `gain` times the blend's logits."""

    fits: Sequence[Fit]
    weights: Floats
    noise: LabelNoise
    temperatures: Temperatures
    gain: float = 1.0

    def judge(self, part: Part[CandidateSets]) -> Judgement:
        logits, sets = _logits(self.fits, self.weights, part), part.labels
        doubts = self.noise.doubts(logits, sets.mask) * ~sets.verified
        logits *= self.gain * self.temperatures.among_candidates
        inside = posterior_with(logits, sets.mask, 0 * doubts)
        flatter = self.temperatures.floor * (uniform_confidences(sets.mask) - inside)
        posterior = posterior_with(logits, sets.mask, doubts) + (1 - doubts[:, None]) * flatter
        return Judgement(posterior, inside + flatter)


@dataclass(frozen=True)
class LabelVerdict:
    """For rows with one label each."""

    fits: Sequence[Fit]
    found: FlipFit

    def judge(self, part: Part[CandidateSets]) -> Judgement:
        sets, logits = part.labels, _logits(self.fits, self.found.weights, part)
        probabilities = softmax(logits + self.found.offsets, axis=1)
        posterior = self.found.flips.posterior(probabilities, sets.mask)
        posterior[sets.verified] = sets.mask[sets.verified]
        return Judgement(posterior, among_candidates(posterior, sets.mask))


Verdict: TypeAlias = SetVerdict | LabelVerdict


class Blended(NamedTuple):
    """The verdict on the training rows, and the parts of the `Classifier` for new ones.

    The weights were learnt from the members' held-out `scores` of the rows `scored`.
    """

    verdict: Verdict
    fits: Sequence[Fit]
    weights: Floats
    offsets: Floats | None
    floor: float
    scores: Floats
    scored: Indices


def blend_sets(
    rows: Rows[CandidateSets],
    state: Round[Candidates],
    scores: Floats,
    scored: Indices,
    weights: Floats,
    order: Indices,
    rounds: int,
) -> Blended:
    """Each repair makes so many more `rounds`, without the sets that look wrong."""
    sample, sets = rows.sample, rows.sample.labels
    unverified = order[~sets.verified[order]][:_NOISE_ROWS]
    temperatures = Temperatures.fit(mix(weights, scores), sets.mask[scored])

    def judged(fits: Sequence[Fit]) -> SetVerdict:
        noise = LabelNoise.fit(_logits(fits, weights, sample), sets.mask, unverified)
        return SetVerdict(fits, weights, noise, temperatures)

    verdict, hidden = judged(state.fits), sets.hidden
    for _ in range(_REPAIRS if rounds else 0):
        repaired = rows.through(partial(_hide_doubted, verdict))
        if np.array_equal(hidden, hidden := repaired.sample.labels.hidden):
            break
        state = iterate(repaired, state, rounds)
        verdict = judged(state.fits)
        verdict = replace(verdict, gain=verdict.noise.gain)
    for_new = verdict.gain * temperatures.new * weights
    return Blended(verdict, state.fits, for_new, None, temperatures.floor, scores, scored)


def blend_labels(
    rows: Rows[CandidateSets],
    state: Round[Candidates],
    trees: Sequence[Fit],
    order: Indices,
    groups: Indices,
    repair: bool,
) -> Blended:
    """Fit the blend and the flips together. With `repair`, new rows get kernels without those."""
    sample, sets, fits = rows.sample, rows.sample.labels, [*state.fits, *trees]
    most = np.clip(_NOISE_ENTRIES // sets.mask.shape[1], _FEWEST_ROWS, _NOISE_ROWS)
    scored = order[sets.given[order].sum(axis=1) == 1][:most]
    scores = np.array([fit.held_out(sample)[scored] for fit in fits])
    start = np.r_[[PRIOR_TOTAL] * len(state.fits), [1] * len(trees)] / len(
        fits
    )  # trees give logits
    truth = np.where(sets.verified[scored], sets.mask[scored].argmax(axis=1), -1)
    problem = FlipLikelihood(
        scores, start, sets.given[scored].argmax(axis=1), truth, groups[scored]
    )
    verdict = LabelVerdict(fits, fit_flips(problem, sets.uniform.sum(axis=0, dtype=np.float64)))
    weights, offsets = verdict.found.weights, verdict.found.offsets
    if (
        repair
        and (rest := rows.through(partial(_hide_doubted, verdict))).sample.labels.hidden.any()
    ):
        state = replace(state, observations=replace(state.observations, step=1.0))
        fits = [*iterate(rest, state, _LABEL_ROUNDS).fits, *trees]
        # Cleaner labels give larger scores. But the logits were right in their size and mean.
        again, before = (
            np.array([fit.held_out(sample)[scored] for fit in fits]),
            mix(weights, scores),
        )
        weights = (
            weights * scores.std(axis=1).sum(axis=1) / again.std(axis=1).sum(axis=1).clip(1e-9)
        )
        offsets = offsets + np.mean(before - mix(weights, again), axis=0)
    return Blended(verdict, fits, weights, offsets, 0.0, scores, scored)


def _hide_doubted(verdict: Verdict, part: Part[CandidateSets]) -> Part[CandidateSets]:
    """The part without the candidates of the rows that look wrongly labelled."""
    doubts = verdict.judge(part).doubts(part.labels.mask)
    return replace(part, labels=part.labels.hiding(doubts[:, None] > 0.5))


def _logits(fits: Sequence[Fit], weights: Floats, part: Part[CandidateSets]) -> Floats:
    used = weights > 0
    used[0] |= not used.any()
    scores = [fit.held_out(part) for fit in compress(fits, used)]
    return mix(weights[used], scores).astype(np.float64)
