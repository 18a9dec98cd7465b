"""AutoVote with features, beside the majority vote, CROWDLAB and Dawid-Skene.

Six public sets have one split each. Music has people's votes and a table of numbers. The others
have rules, and TF-IDF of 3,000 words and pairs of words. The peers end in a tuned logistic
regression. A pair of figures is the accuracy on the voted rows, and then on new rows.

On music, an expert then answers the 50 least sure rows, twice, with a fit after each batch. That
must do as well as the best of three other uses of 100 answers: the same loop with Dawid-Skene or
with the majority, and AutoVote's first answers with the 100 least agreed rows corrected.

Then three generated annotators, each right in 80% of the rows, label 3,000 rows of five tables.

The design was chosen with these sets in view, so the figures may flatter it. CROWDLAB depends much
on the classifier that it is given.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ambilearn import datasets
from ambilearn._utils.types import Indices
from ambilearn.votes import AutoVote, DawidSkene, MajorityVote

from ..data import data_path
from ..reference.votes import Peers
from ..timing import Result
from ..vote_crowds import World
from ..vote_data import (
    TABLE_AND_TEXT,
    VoteSet,
    load_votes,
    majority_accuracy,
    recovered,
    voted_rows,
)

_METHODS = ("AutoVote", "majority", "CROWDLAB", "Dawid-Skene")
_BATCHES, _ANSWERS = 2, 50
_TABLES = ("adult", "churn", "covertype", "phoneme", "thyroid")


def run() -> Iterator[Result]:
    tables = []
    for name in TABLE_AND_TEXT:
        tables.append(table := _accuracies(load_votes(name)))
        lead = 100 * (table[0][0] - table[1][0])
        yield Result(name, "points over the majority", lead, -3.5, detail=_describe(table))
    mean = np.mean(tables, axis=0)
    yield Result("mean of the six", "of voted rows right", mean[0, 0], 0.780)
    yield Result(
        "mean of the six", "of new rows right", mean[0, 1], 0.75, detail=_describe(mean.tolist())
    )
    data = load_votes("semeval", terms=None)
    accuracy = AutoVote().fit(data.X, data.votes).score(data.new_X, data.new_truth)
    yield Result("semeval, all terms", "of new rows right", accuracy, 0.79)
    yield _with_answers(load_votes("music"))
    rows = []
    for name in _TABLES:
        rows.append(row := _with_annotators(name))
        yield Result(f"{name}, 3 annotators", "of rows right", row[0], detail=_beside(row))
    mean = np.mean(rows, axis=0)
    yield Result(
        "mean of the five tables", "of rows right", mean[0], 0.945, detail=_beside(mean.tolist())
    )


def _with_annotators(name: str) -> list[float]:
    """The accuracies of AutoVote, the majority and Dawid-Skene."""
    table = pd.read_csv(data_path(f"tables/{name}.csv")).sample(3000, random_state=0)
    truth, classes = pd.factorize(table["class"])
    with warnings.catch_warnings(action="ignore"):  # of blank cells
        loaded = datasets.load(table.reset_index(drop=True), labels="class")
    X = loaded.make_encoder().fit_transform(loaded.feature_frame)
    votes = World(X, truth, len(classes), np.random.default_rng(0)).people([0.8] * 3)
    data = VoteSet(X, pd.DataFrame(votes), truth)
    ours, theirs = AutoVote().fit(X, votes), DawidSkene().fit(None, votes)
    return [recovered(ours, data), majority_accuracy(data), recovered(theirs, data)]


def _beside(row: list[float]) -> str:
    return f"majority {row[1]:.3f}, Dawid-Skene {row[2]:.3f}"


def _with_answers(data: VoteSet) -> Result:
    right = AutoVote().fit(data.X, data.votes).transduction_ == data.truth
    start = right.mean()
    right[_least_sure(MajorityVote().fit(None, data.votes), _BATCHES * _ANSWERS)] = True
    rivals = {
        "Dawid-Skene": _reviewed(DawidSkene(), data),
        "majority": _reviewed(MajorityVote(), data),
        "least agreed rows corrected": right.mean(),
    }
    others = ", ".join(f"{name} {accuracy:.3f}" for name, accuracy in rivals.items())
    return Result(
        f"music, {_BATCHES} x {_ANSWERS} answers",
        "of rows right",
        _reviewed(AutoVote(), data),
        max(rivals.values()),
        detail=f"from {start:.3f}; {others}",
    )


def _reviewed(model: Any, data: VoteSet) -> float:
    """The accuracy once the least sure rows have been verified, batch by batch."""
    verified = np.full(len(data.truth), None)
    model.fit(data.X, data.votes)
    for _ in range(_BATCHES):
        asked = _least_sure(model, _ANSWERS)
        verified[asked] = data.truth[asked]
        model.fit(data.X, data.votes, verified=verified)
    return recovered(model, data)


def _least_sure(model: Any, count: int) -> Indices:
    second, first = np.sort(model.label_distributions_, axis=1)[:, -2:].T
    return np.argsort(first - second, kind="stable")[:count]


def _accuracies(data: VoteSet) -> list[list[float]]:
    """For each method, its accuracy on the voted rows and on the new ones."""
    model, peers = AutoVote().fit(data.X, data.votes), Peers(data)
    table = [[recovered(model, data), model.score(data.new_X, data.new_truth)]]
    for peer in peers.majority, peers.crowdlab, peers.dawid_skene:
        old, new = peer()
        table.append([np.mean(old == data.truth[voted_rows(data)]), np.mean(new == data.new_truth)])
    table[1][0] = majority_accuracy(data)
    return table


def _describe(table: list[list[float]]) -> str:
    pairs = zip(_METHODS, table, strict=True)
    return ", ".join(f"{name} {old:.3f} / {new:.3f}" for name, (old, new) in pairs)
