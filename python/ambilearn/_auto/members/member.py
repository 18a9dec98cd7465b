"""One space on the training samples: the search for a width and a ridge, and the factoring."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ..._blocks.landmarks import landmark_centers, rare_rows
from ..._blocks.mode import choose_mode
from ..._utils.cached import cached_property
from ..._utils.memory import require_memory
from ..._utils.progress import Report
from ..._utils.types import Floats, Indices, Mask, take
from ...ops._dissimilarity import exponential_kernel
from ..rows.samples import Samples
from .kernel import Kernel
from .landmark_ridge import KEPT_BYTES, LandmarkRidge
from .ridge import FullRidge, Ridge
from .spaces import Space

# The exact factor is the more accurate, and here costs about three times what 2,000 landmarks do.
EXACT_ROWS = 8000
_MOVES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1))

# Takes a ridge on some of the training rows, and their positions. Lower is better.
Criterion: TypeAlias = Callable[[Ridge, Indices], float]


class Setting(NamedTuple):
    """The kernel ``exp(-2^log_gamma D / typical D)``, with the ridge ``3^log_alpha``."""

    log_gamma: int
    log_alpha: int

    @property
    def ridge(self) -> float:
        return 3.0**self.log_alpha

    @property
    def stiffer(self) -> "Setting":
        return Setting(self.log_gamma, self.log_alpha + 1)


class Trial(NamedTuple):
    """A setting and its criterion, which is infinite if the kernel could not be factored."""

    setting: Setting
    loss: float


@dataclass(frozen=True)
class Plan:
    """What the members of one fit share. Landmarks and samples come from the start of `order`.

    All positions are among the useful rows of the sample. The `rare` rows are landmarks too,
    because chance would leave their labels without any.
    """

    order: Indices
    groups: Indices
    n_landmarks: int | None
    rare: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    @classmethod
    def make(
        cls,
        n_rows: int,
        *,
        seed: int,
        mode: str = "auto",
        n_landmarks: int = 2000,
        groups: Indices | None = None,
        labels: Floats | Mask | None = None,
    ) -> Self:
        """`groups` comes from `read_groups`. Refuses a fit that cannot fit in memory."""
        order = np.random.default_rng(seed).permutation(n_rows)
        if groups is None:
            groups = np.argsort(order)
        elif (others := np.flatnonzero(groups[order] != groups[order[0]])).size:
            # Every sample then holds two groups.
            order[[1, others[0]]] = order[[others[0], 1]]
        else:
            raise ValueError(
                "groups puts all labelled rows in one group, so none can be held out. Give at "
                "least two groups, or leave groups out."
            )
        largest = int(np.bincount(groups).max())
        if choose_mode(mode, n_rows, max(EXACT_ROWS, n_landmarks)) == "exact":
            job = f"The exact kernel matrix of {n_rows:,} rows"
            require_memory(4 * n_rows**2 + 28 * n_rows * largest, job, 'Use mode="approximate".')
            return cls(order, groups, None)
        size = min(n_landmarks, n_rows)
        squares = (56 if largest == 1 else 220) * size**2
        require_memory(
            squares + min(4 * n_rows * size, KEPT_BYTES) + 4 * n_rows * min(largest, 256),
            f"A fit on {size:,} landmarks",
            "Lower n_landmarks.",
        )
        return cls(order, groups, None).with_landmarks(size, labels)

    def with_landmarks(self, count: int, labels: Floats | Mask | None) -> Self:
        """The same rows, in the approximate mode."""
        if labels is None or count == len(self.order):
            return type(self)(self.order, self.groups, count)
        return type(self)(self.order, self.groups, count, rare_rows(labels, self.order, count))

    @property
    def mode(self) -> str:
        return "exact" if self.n_landmarks is None else "approximate"


class Member:
    """A space on the training samples. `sample` is the rows on which it searches, in order."""

    def __init__(
        self, space: Space, samples: Samples, plan: Plan, *, sample_size: int = 1500
    ) -> None:
        self.space, self._samples, self._plan = space, samples, plan
        self.sample = np.sort(plan.order[:sample_size])
        self._sample_points = space.view.transform(take(samples, self.sample))
        self._table = space.compare(self._sample_points)
        self._typical = _typical(self._table)

    @cached_property
    def points(self) -> Samples:
        """All the samples in the space's view. A member that loses the search never needs them."""
        if len(self.sample) == len(self._plan.order):
            return self._sample_points
        return self.space.view.transform(self._samples)

    def under(self, plan: Plan) -> Self:
        """The same member, for a plan that differs in its landmarks alone."""
        member = copy(self)
        member._plan = plan
        vars(member).pop("_landmarks", None)
        return member

    def gamma(self, setting: Setting) -> float:
        """The factor of the dissimilarities in the kernel's exponent."""
        return float(2.0**setting.log_gamma / self._typical)

    def search(
        self,
        criterion: Criterion,
        *,
        start: Setting = Setting(0, -1),  # noqa: B008
        low: Setting = Setting(-3, -5),  # noqa: B008
        high: Setting = Setting(4, 3),  # noqa: B008
        known: Iterable[Trial] = (),
    ) -> list[Trial]:
        """Walk downhill from `start`, on the sample. Return all the trials, the best first."""
        losses = dict(known)

        def loss(setting: Setting) -> float:
            if setting not in losses:
                try:
                    losses[setting] = criterion(self.factor_sample(setting), self.sample)
                except np.linalg.LinAlgError:
                    losses[setting] = np.inf
            return losses[setting]

        best = start
        while loss(best) == np.inf and best.log_alpha < high.log_alpha:
            best = best.stiffer
        moves = list(_MOVES)
        while True:
            for move in moves:
                step = Setting(best.log_gamma + move[0], best.log_alpha + move[1])
                inside = all(a <= b <= c for a, b, c in zip(low, step, high, strict=True))
                # A gain within rounding must not decide, or the thread count could.
                if inside and loss(step) < loss(best) - 1e-5 * abs(loss(step)):
                    best = step
                    moves.sort(key=move.__ne__)  # what helped is tried first
                    break
            else:
                trials = [Trial(*item) for item in losses.items()]
                return sorted(trials, key=lambda trial: (trial.setting != best, trial.loss))

    def factor_sample(self, setting: Setting) -> Ridge:
        """Factor the sample's rows. Raises LinAlgError if the kernel is too indefinite."""
        kernel = Kernel(self.space, self._sample_points, self.gamma(setting))
        table = exponential_kernel(self._table, kernel.gamma)
        return FullRidge(kernel, table, setting.ridge, self._plan.groups[self.sample])

    def sample_ridge(self, setting: Setting) -> Ridge:
        """Factor the sample's rows. An indefinite kernel gets as much more ridge as it needs."""
        return self._with_enough_ridge(self.factor_sample, setting)

    def factor(self, setting: Setting, report: Report = lambda share: None) -> Ridge:
        """Factor all rows, likewise."""
        return self._with_enough_ridge(partial(self._factor, report=report), setting)

    def _with_enough_ridge(self, factor: Callable[[Setting], Ridge], setting: Setting) -> Ridge:
        # No eigenvalue lies below minus the number of rows.
        while setting.ridge <= 3 * len(self._plan.order):
            with suppress(np.linalg.LinAlgError):
                return factor(setting)
            setting = setting.stiffer
        return factor(setting)

    def _factor(self, setting: Setting, report: Report) -> Ridge:
        plan, gamma, ridge = self._plan, self.gamma(setting), setting.ridge
        if plan.n_landmarks is not None:
            kernel = self.landmark_kernel(setting)
            return LandmarkRidge(kernel, self.points, ridge, plan.groups, report)
        if len(self.sample) == len(plan.order):
            return self.factor_sample(setting)
        table = self.space.compare(self.points)
        exponential_kernel(table, gamma, out=table)
        return FullRidge(Kernel(self.space, self.points, gamma), table, ridge, plan.groups)

    def landmark_kernel(self, setting: Setting) -> Kernel:
        return Kernel(self.space, self._landmarks, self.gamma(setting))

    @cached_property
    def _landmarks(self) -> Samples:
        count = self._plan.n_landmarks or len(self._plan.order)
        rare = self._plan.rare[: count // 4]
        order, count = self._plan.order[~np.isin(self._plan.order, rare)], count - len(rare)
        if isinstance(self.points, np.ndarray) and count < len(order):
            return np.vstack([landmark_centers(self.points, order, count), self.points[rare]])
        # Bags have no mean, and that of sparse rows would be dense.
        return take(self.points, np.sort(np.r_[order[:count], rare]))


def _typical(table: Floats) -> float:
    """The mean dissimilarity, in which a wild row counts for little."""
    part = table[:: len(table) // 256 + 1]
    apart = part[part > 0]
    return (
        float(np.minimum(part, 20 * np.median(apart)).mean(dtype=np.float64)) if apart.size else 1
    )
