"""Whether an audit keeps its promises: 200 random samples of 100 rows of each set of votes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambilearn import review
from ambilearn._utils.types import Array
from ambilearn.votes import AutoVote

from ..timing import Result
from ..vote_data import TABLE_AND_TEXT, load_votes

SLOW = True
_DRAWS, _ROWS = 200, 100


def run() -> Iterator[Result]:
    for name in TABLE_AND_TEXT:
        data = load_votes(name)
        model = AutoVote().fit(data.X, data.votes)
        confidences = pd.DataFrame(model.label_distributions_, columns=model.classes_)
        yield from audit_often(name, confidences, data.truth)


def audit_often(name: str, confidences: pd.DataFrame, truth: Array) -> Iterator[Result]:
    """Each promise is judged on all the rows."""
    random, outcomes = np.random.default_rng(0), []
    right = confidences.idxmax(axis=1).to_numpy() == truth
    is_true = truth[:, None] == confidences.columns.to_numpy()
    for _ in range(_DRAWS):
        rows = random.choice(len(truth), _ROWS, replace=False)
        audit = review.audit(confidences.iloc[rows], truth[rows])
        accepted, sets = audit.accepted(confidences), audit.label_sets(confidences).to_numpy()
        holds = audit.interval[0] <= right.mean() <= audit.interval[1]
        kept = not accepted.any() or right[accepted].mean() >= 0.9
        covered, size = (sets & is_true).any(axis=1).mean(), sets.sum(axis=1).mean()
        outcomes.append([holds, kept, accepted.mean(), covered, size])
    holds, kept, accepted, covered, size = np.mean(outcomes, axis=0)
    yield Result(name, "of the 95% intervals hold", holds, 0.92, detail=f"{right.mean():.3f} right")
    yield Result(name, "of draws keep the promise of .9", kept, 0.87)
    yield Result(name, "of the rows are accepted", accepted, 0.2 if name == "music" else None)
    yield Result(name, "covered by the 90% sets", covered, 0.885, detail=f"{size:.2f} labels each")
