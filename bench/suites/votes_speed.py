"""A million votes of 1,000 sources on 10 classes, beside crowd-kit's Dawid-Skene and NumPy.

The whole jobs start from a long table of text, and have no features. Both Dawid-Skenes run 20
rounds. The pass is one round of EM. Last come 1,000 classes, for which AutoVote's sources share one
matrix.
"""

from collections.abc import Iterator

import numpy as np

from ambilearn._labels.votes import read_votes
from ambilearn.ops._votes import Anchor, Likelihood, sum_votes
from ambilearn.votes import AutoVote, DawidSkene, from_long

from ..isolated import isolated, timed
from ..reference import vote_pass
from ..timing import Result, race, speedup, thread_gain
from ..vote_crowds import long_table
from ..vote_data import VoteSet, majority_accuracy, recovered

SLOW = True
_ROWS, _ROUNDS = 333_334, 20


def run() -> Iterator[Result]:
    from crowdkit.aggregation import DawidSkene as Peer

    table, truth = long_table(_ROWS)
    theirs, labels = table.set_axis(["task", "worker", "label"], axis=1), {}

    def fit(model: AutoVote | DawidSkene) -> None:
        labels[type(model).__name__] = model.fit(None, from_long(table)).transduction_

    def fit_peer() -> None:
        labels["crowd-kit"] = Peer(_ROUNDS, tol=-np.inf).fit_predict(theirs)

    seconds = race(
        AutoVote=lambda: fit(AutoVote()),
        DawidSkene=lambda: fit(DawidSkene(max_iter=_ROUNDS, tol=0)),
        peer=fit_peer,
    )
    peer = np.mean(labels["crowd-kit"][table["id"].unique()].to_numpy() == truth)
    for name in "AutoVote", "DawidSkene":
        pair = {"ours": seconds[name], "crowd-kit": seconds["peer"]}
        yield speedup(f"{name}, a million votes", pair, "crowd-kit", 5)
        right = np.mean(labels[name] == truth)
        yield Result(
            f"{name}, a million votes", "right", right, peer - 0.003, detail=f"crowd-kit {peer:.4f}"
        )

    votes, random = read_votes(from_long(table)), np.random.default_rng(0)
    n_sources, n_classes = len(votes.source_names), len(votes.classes)
    matrices = random.dirichlet(np.ones(n_classes), n_sources * (n_classes + 1))
    cells, ones = votes.sources * n_classes + votes.choices, np.ones(n_sources)
    likelihood = Likelihood(cells, np.log(matrices[n_sources:]), ones, np.log(matrices[:n_sources]))
    given = votes, likelihood, Anchor(0.2, matrices[0])
    seconds = race(ours=lambda: sum_votes(*given), NumPy=lambda: vote_pass.sum_votes(*given))
    yield speedup("the pass over votes", seconds, "NumPy", 5)
    yield thread_gain("the pass over votes", lambda: sum_votes(*given), 1.5)

    (lead, detail), peak = isolated(many_classes)
    yield Result("1,000 classes, 20,000 rows", "points over the majority", lead, 0, detail=detail)
    yield Result("1,000 classes, 20,000 rows", "GB at the peak", peak, at_most=2.5)


def many_classes() -> tuple[float, str]:
    table, truth = long_table(20_000, n_classes=1000)
    data = VoteSet(None, from_long(table), truth)
    model, seconds = timed(lambda: AutoVote().fit(None, data.votes))
    return 100 * (recovered(model, data) - majority_accuracy(data)), f"{seconds:.1f} s"
