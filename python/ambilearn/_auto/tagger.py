"""The automatic learner for sets of labels, on any samples: members, blend, second stage, odds."""

from dataclasses import dataclass, replace

import numpy as np

from .._blocks.label_counts import label_rates
from .._utils.progress import Report, stage
from .._utils.state import State
from .._utils.types import Floats
from .blend import blend_weights
from .chances import Calibration
from .member import Member, Plan, Setting
from .ridge import Expansion
from .samples import Samples, count
from .selection import FewFeatures
from .spaces import Space
from .tag_members import fit_members
from .views import GivenView

# Wide and stiff: a freer second stage finds each row's own labels in its neighbours' scores. So
# smooth a function needs few landmarks.
_SECOND_STAGE = Setting(0, 2)
_SECOND_LANDMARKS = 1000


@dataclass(frozen=True)
class Tagger(State):
    """``B = rates + sum_k weights[k] (members[k] - rates)``; then ``B + second(max(B, 0))``."""

    members: list[Expansion | FewFeatures]
    weights: Floats
    rates: Floats
    second: Expansion
    calibration: Calibration

    def __post_init__(self) -> None:
        self._check_shapes(weights="members labels", rates="labels")
        if len(self.members) != len(self.weights):
            raise ValueError("Tagger.weights does not have one row for each member.")

    def log_odds(self, samples: Samples) -> Floats:
        """Return the log-odds that each sample is given each label."""
        blend = np.tile(self.rates, (count(samples), 1))
        for member, weights in zip(self.members, self.weights, strict=True):
            if weights.any():
                blend += weights * (member.predict(samples) - self.rates)
        return self.calibration.log_odds(blend + self.second.predict(blend.clip(0)))


def fit_tagger(
    samples: Samples, labels: Floats, spaces: list[Space], plan: Plan, seed: int, report: Report
) -> tuple[Tagger, Floats, dict[str, float]]:
    """Return the model, the training rows' held-out log-odds, and each member's mean weight.

    `labels` holds 0, 1 and NaN. Each of its rows and columns has a known entry.
    """
    rates = label_rates(labels).astype(np.float32)
    members = fit_members(samples, labels, spaces, plan, stage(report, 0, 0.9))
    weights = blend_weights([member.scores for member in members], labels)
    blend = np.tile(rates, (len(labels), 1))
    models, model_weights, shares = [], [], {}
    for own, member in zip(weights, members, strict=True):
        blend += own * (member.scores - rates)
        models += member.models
        model_weights += [own / len(member.models)] * len(member.models)
        shares[member.name] = float(own.mean())
    del members

    if plan.n_landmarks or len(labels) > 2 * _SECOND_LANDMARKS:
        plan = replace(plan, n_landmarks=min(plan.n_landmarks or len(labels), _SECOND_LANDMARKS))
    second = Member(Space("scores", GivenView(False), "squared"), blend.clip(0), plan)
    ridge = second.factor(_SECOND_STAGE, stage(report, 0.9, 1))
    errors = np.nan_to_num(labels - blend)
    blend += ridge.held_out(errors)
    calibration = Calibration.fit(blend, labels, seed)
    tagger = Tagger(models, np.array(model_weights), rates, ridge.model(errors), calibration)
    return tagger, calibration.log_odds(blend).astype(np.float32), shares
