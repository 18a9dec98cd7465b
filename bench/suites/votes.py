"""AutoVote on 26 public sets of votes, beside the majority vote and Dawid-Skene.

In 13 sets people vote, in 8 language models or classifiers, and in 5 rules or keyword lists.
Accuracy is on the rows that have a truth, and a tie of the majority gets its expected credit.
A set's *gap* is its mean confidence less its accuracy. Text goes through `TableEncoder`. The
verified rows are 100 random rows with a truth, or half of them if there are fewer than 200; the
figures are for the other rows, as means of six draws. They must gain as much as the same rows give
to Dawid-Skene, and end at least as high.

The design was chosen with these sets in view, so the figures may flatter it. On rules_basketball
most of the lead comes from ties, which could as well have gone the other way.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambilearn.datasets import DataWarning, TableEncoder
from ambilearn.votes import AutoVote, DawidSkene

from ..timing import Result
from ..vote_data import KINDS, VoteSet, load_crowd, majority_accuracy, recovered, voted_rows

_VERIFIED, _DRAWS, _SURE = 100, 6, 0.95
_METHODS = ["AutoVote", "majority", "Dawid-Skene"]


def run() -> Iterator[Result]:
    found = {}
    for name in (name for names in KINDS.values() for name in names):
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # a class "unknown"
            found[name] = row = _measure(load_crowd(name))
        text = f"; with text {row['text']:+.1f}" if "text" in row else ""
        detail = f"{_accuracies(row)}; gap {row['gap']:+.1f}{text}; verified {row['gain']:+.1f}"
        yield Result(name, "points over the majority", _lead(row), -2, detail=detail)
    table = pd.DataFrame(found).T
    for kind, names in KINDS.items():
        mean = table.loc[names].mean()
        yield Result(
            f"{len(names)} sets of {kind}", "right", mean["AutoVote"], detail=_accuracies(mean)
        )
    mean, subject = table.mean(), f"all {len(table)} sets"
    yield Result(subject, "right", mean["AutoVote"], 0.75, detail=_accuracies(mean))
    gaps = table["gap"]
    detail = f"{gaps.min():+.1f} to {gaps.max():+.1f}; mean size {gaps.abs().mean():.1f}"
    yield Result(subject, "points of gap", mean["gap"], -2, 2, detail)
    detail = f"{table['sure'].sum():,.0f} rows"
    yield Result(
        subject, "of rows above .95 right", mean["sure right"] / mean["sure"], _SURE, detail=detail
    )
    detail = f"{table['text'].count()} sets; mean {mean['text']:+.1f}"
    yield Result("with text", "points gained, at worst", table["text"].min(), -1, detail=detail)
    subject = f"{_VERIFIED} verified rows"
    detail = f"Dawid-Skene {mean['rival gain']:+.1f}; ours at worst {table['gain'].min():+.1f}"
    yield Result(subject, "points gained", mean["gain"], mean["rival gain"], detail=detail)
    yield Result(subject, "points over Dawid-Skene with those rows", mean["verified lead"], 0)
    yield Result(subject, "points of gap, mean size", mean["verified gap"], at_most=3.5)


def _measure(data: VoteSet) -> pd.Series:
    model, scored = AutoVote().fit(None, data.votes), voted_rows(data)
    rival = DawidSkene().fit(None, data.votes)
    right = (model.transduction_ == data.truth)[scored]
    confidences = model.label_distributions_.max(axis=1)[scored]
    row = {
        "AutoVote": right.mean(),
        "majority": majority_accuracy(data),
        "Dawid-Skene": recovered(rival, data),
        "gap": 100 * (confidences.mean() - right.mean()),
        "sure": np.sum(confidences > _SURE),
        "sure right": np.sum(right[confidences > _SURE]),
    }
    if data.X is not None:
        X = TableEncoder(text="text").fit_transform(data.X)
        row["text"] = 100 * (recovered(AutoVote().fit(X, data.votes), data) - right.mean())
    draws = [_with_verified(data, model, rival, seed) for seed in range(_DRAWS)]
    row |= pd.DataFrame(draws).mean().to_dict()
    return pd.Series(row)


def _with_verified(
    data: VoteSet, plain: AutoVote, rival: DawidSkene, seed: int
) -> dict[str, float]:
    """On the other rows, in points: both methods' gains, our lead, and the size of our gap."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(voted_rows(data)))
    drawn, others = np.split(rows, [min(_VERIFIED, len(rows) // 2)])
    verified = np.full(len(data.truth), None)
    drawn = drawn[np.isin(data.truth[drawn], plain.classes_)]  # fit refuses a class with no vote
    verified[drawn] = data.truth[drawn]
    model = AutoVote().fit(None, data.votes, verified=verified, verified_at_random=True)
    helped = DawidSkene().fit(None, data.votes, verified=verified)
    before, after, rival_before, rival_after = (
        100 * np.mean((one.transduction_ == data.truth)[others])
        for one in (plain, model, rival, helped)
    )
    return {
        "gain": after - before,
        "rival gain": rival_after - rival_before,
        "verified lead": after - rival_after,
        "verified gap": abs(100 * model.label_distributions_[others].max(axis=1).mean() - after),
    }


def _lead(row: pd.Series) -> float:
    return float(100 * (row["AutoVote"] - row["majority"]))


def _accuracies(row: pd.Series) -> str:
    return ", ".join(f"{method} {row[method]:.3f}" for method in _METHODS)
