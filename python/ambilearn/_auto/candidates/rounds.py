"""Disambiguation: each row's confidences move towards what the other rows predict for it.

Several runs go side by side, in arrays of rows x runs x classes, so that a round of all of them
takes one product for each kernel.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ..._blocks.confidences import uniform_confidences
from ..._utils.progress import Report
from ..._utils.types import Floats, Indices, Mask
from ...ops._simplex import project_rows
from ..groups import deal

# Takes targets, and returns each row's scores from a fit that did not see that row's targets.
HeldOut: TypeAlias = Callable[[Floats], Floats]

# Ridge regression shrinks its outputs. Doubling them lets a clear lead become a decision.
GAIN = 2.0
# A candidate set is pulled towards equal shares as if it had this many more rows, already equal.
SET_PRIOR_ROWS = 5
_FOLDS = 5
# Folds are hidden until they hold about this many rows.
_HIDDEN_ROWS = 1000


class Rule(NamedTuple):
    """How strongly to stop a frequent label from swallowing its rarer companions.

    `mass` pulls each class's total confidence towards its share of the candidates. `sharing` pulls
    the labels of one candidate set towards equal shares of the rows that have this set.
    """

    mass: float
    sharing: float


PLAIN = Rule(0.0, 0.0)
LADDER = (PLAIN, Rule(0.5, 0.0), Rule(1.0, 0.0), Rule(1.0, 2.0))


class Schedule(NamedTuple):
    """The number of rounds, and the share of the way that the confidences move in each."""

    rounds: int
    step: float


FULL = Schedule(12, 0.5)
QUICK = Schedule(3, 1.0)


class Partition:
    """Rows in parts. `numbers` gives each row's part."""

    def __init__(self, keys: Sequence[object] | Indices) -> None:
        self.numbers: Indices = pd.factorize(np.asarray(keys))[0]
        n_rows = len(self.numbers)
        self._rows = sparse.csr_array(
            (np.ones(n_rows, np.float32), (self.numbers, np.arange(n_rows)))
        )

    def totals(self, values: Floats) -> Floats:
        """Return, for each row, the sum of `values` over the rows of its part."""
        sums: Floats = self._rows @ values.reshape(len(values), -1)
        return sums[self.numbers].reshape(values.shape)


class CandidateSets:
    """The candidates of some rows, with the groups in which those rows are held out."""

    def __init__(self, mask: Mask, groups: Indices) -> None:
        self.mask, self.groups = np.ascontiguousarray(mask), groups
        self.uniform: Floats = uniform_confidences(mask).astype(np.float32)
        packed = np.packbits(self.mask, axis=1)
        self.equal = Partition(packed.view(f"V{packed.shape[1]}").ravel().astype(object))


def score_runs(held_out: HeldOut, confidences: Floats) -> Floats:
    """Return the held-out scores of all runs, from one call."""
    return held_out(confidences.reshape(len(confidences), -1)).reshape(confidences.shape)


def disambiguate(
    held_out: HeldOut,
    sets: CandidateSets,
    rules: Sequence[Rule],
    schedule: Schedule = FULL,
    hidden: Mask | None = None,
    report: Report = lambda share: None,
) -> Floats:
    """Return the confidences, rows x runs x classes, of one run for each rule.

    With U uniform over each row's candidates, and L the held-out scores of the confidences P, each
    round moves P from U towards the projection onto the candidates of

        2 L (mean U / mean P)^mass - sharing (sum of P - U over the n rows with this set) / (n + 5)

    A run does not see the candidates of the rows that `hidden` (rows x runs) marks. Those rows
    follow their own scores, over all classes, which is nearly the same as leaving them out.
    """
    n_rows, n_classes = sets.mask.shape
    hidden = np.zeros((n_rows, len(rules)), bool) if hidden is None else hidden
    shown = (~hidden)[:, :, None].astype(np.float32)
    mass, sharing = np.array(rules, np.float32).T[:, :, None]
    allowed = (sets.mask[:, None] | hidden[:, :, None]).reshape(-1, n_classes)
    start = sets.uniform[:, None] * shown
    shares = start.sum(axis=0, dtype=np.float64) / shown.sum(axis=0).clip(1)
    start += (1 - shown) * shares.astype(np.float32)
    if allowed.sum() == len(allowed):  # no row has a choice
        return start
    confidences = start.copy()
    for done in range(schedule.rounds):
        values = score_runs(held_out, confidences)
        values *= 1 + (GAIN - 1) * shown
        if mass.any():
            values *= ((shares + 1e-9) / (confidences.mean(axis=0, dtype=float) + 1e-9)) ** mass
        if sharing.any():
            pull = sharing * shown / (sets.equal.totals(shown) + SET_PRIOR_ROWS)
            values -= pull * sets.equal.totals((confidences - start) * shown)
        goal = project_rows(values.reshape(-1, n_classes).astype(np.float64), allowed)
        confidences *= 1 - schedule.step
        confidences += schedule.step * goal.reshape(values.shape).astype(np.float32)
        report((done + 1) / schedule.rounds)
    return confidences


def blind_scores(
    held_out: HeldOut,
    scorers: Sequence[HeldOut],
    sets: CandidateSets,
    rule: Rule,
    schedule: Schedule,
) -> tuple[Floats, Indices]:
    """Score some rows as new rows would be scored. Return scorers x rows x classes, and the rows.

    Leaving a row out of the last fit is not enough for that. Its candidates have shaped its
    neighbours' confidences, which hand them back, the more so the smaller the ridge. So here whole
    folds are hidden from all the rounds.
    """
    folds = deal(sets.groups, _FOLDS)
    sizes = np.bincount(folds)
    n_runs = min(len(sizes), int(np.searchsorted(sizes.cumsum(), _HIDDEN_ROWS)) + 1)
    hidden = folds[:, None] == np.arange(n_runs)
    confidences = disambiguate(held_out, sets, [rule] * n_runs, schedule, hidden)
    rows, runs = np.nonzero(hidden)
    return np.array([score_runs(scorer, confidences)[rows, runs] for scorer in scorers]), rows
