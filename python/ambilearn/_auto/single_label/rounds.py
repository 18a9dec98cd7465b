"""The one loop. It is the same for every kind of label, in memory and in parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, Self, TypeVar

from ..._utils.progress import Report
from ..._utils.types import Floats
from ..members.fits import Fit
from ..rows.part import Part, Rows

Observed = TypeVar("Observed", bound="Observations")


class Observations(Protocol):
    """An observation model, as the loop sees it. It travels to the workers."""

    @property
    def step(self) -> float:
        """The share of the way that the targets move in a round."""

    @property
    def settled(self) -> bool:
        """Whether more rounds would change little."""

    def observe(self, part: Part[Any], scores: list[Floats]) -> tuple[Floats, Any]:
        """From each member's held-out scores, return one part's targets and the model's sums."""

    def updated(self, sums: Any, sample: Part[Any], fits: Sequence[Fit]) -> Self:
        """Return the next model, from the sums of all parts, or from new fits on the sample."""


@dataclass(frozen=True)
class Round(Generic[Observed]):
    """The state of the loop: the observation model, and each member's fit."""

    observations: Observed
    fits: Sequence[Fit]

    def scores(self, part: Part[Any]) -> list[Floats]:
        return [fit.held_out(part) for fit in self.fits]

    def step(self, part: Part[Any]) -> list[Any]:
        targets, sums = self.observations.observe(part, self.scores(part))
        return [sums, [fit.moments(part, targets) for fit in self.fits]]

    def moved_fits(self, moments: list[Floats]) -> list[Fit]:
        pairs = zip(self.fits, moments, strict=True)
        return [fit.moved(own, self.observations.step) for fit, own in pairs]

    def update(self, sums: list[Any], sample: Part[Any]) -> Self:
        fits = self.moved_fits(sums[1])
        return replace(
            self, observations=self.observations.updated(sums[0], sample, fits), fits=fits
        )


def iterate(
    rows: Rows[Any], state: Round[Observed], most: int, report: Report = lambda share: None
) -> Round[Observed]:
    """Make at most this many rounds. Each is one pass."""
    for done in range(most):
        if state.observations.settled:
            break
        state = state.update(rows.sum(state.step), rows.sample)
        report((done + 1) / most)
    return state
