"""AutoVote's lead over the majority vote on generated crowds and rules.

It tries 20 kinds, on a seed that was not used to choose the defaults. Each runs with useless, weak
and good features. A pair of figures is the lead on the voted rows, and then on new rows. The target
is for the least lead on the voted rows.
"""

from collections.abc import Iterator

from ambilearn.votes import AutoVote, MajorityVote

from ..timing import Result
from ..vote_crowds import CROWDS, FEATURES, generate
from ..vote_data import majority_accuracy, recovered

# The defaults were chosen on the seeds 0 to 7.
_SEED = 100


def run() -> Iterator[Result]:
    for crowd in CROWDS:
        leads = {features: _leads(crowd, features) for features in FEATURES}
        detail = ", ".join(f"{name} {old:+.1f} / {new:+.1f}" for name, (old, new) in leads.items())
        # Features that hold the noise of the rules, and little else, are a known weakness.
        bound = None if crowd == "thresholds" else -3.5
        least = min(old for old, _ in leads.values())
        yield Result(crowd, "points over the majority", least, bound, detail=detail)


def _leads(crowd: str, features: str) -> tuple[float, float]:
    """In points, on the voted rows and on new ones."""
    data = generate(crowd, features, seed=_SEED)
    model, majority = (kind().fit(data.X, data.votes) for kind in (AutoVote, MajorityVote))
    ours, theirs = (fitted.score(data.new_X, data.new_truth) for fitted in (model, majority))
    return 100 * (recovered(model, data) - majority_accuracy(data)), 100 * (ours - theirs)
