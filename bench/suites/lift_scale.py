"""LIFT's approximate mode: its growth, the switch to it, and its accuracy beside the exact one."""

from collections.abc import Iterator
from functools import partial
from math import log
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ambilearn import datasets
from ambilearn._utils.types import Floats
from ambilearn.multilabel import LIFT
from ambilearn.multilabel._lift.sizes import FULL_ROWS

from ..data import data_path
from ..multilabel_data import splits
from ..timing import Result, race, speedup

SLOW = True
FEW, MANY = 8000, 32_000
# The share of the rows that has each label. Rare labels gain centres for longer than common ones.
SHARES = {"a label in 30%": [0.3], "labels in 5% and 1%": [0.05, 0.01]}


def run() -> Iterator[Result]:
    for name, shares in SHARES.items():
        yield from growth(name, *generate(shares))
    yield switch(*generate([0.5]))
    yield threads()
    for name, data in public_sets():
        yield loss(name, *data)


def generate(shares: list[float]) -> tuple[Floats, Floats]:
    random = np.random.default_rng(0)
    X = random.normal(size=(MANY, 8)) @ random.normal(size=(8, 32))
    scores = np.sin(X @ random.normal(size=(32, len(shares))) / 16)
    scores += random.normal(0, 0.2, scores.shape)
    return X, scores.argsort(axis=0).argsort(axis=0) < MANY * np.array(shares)


def growth(name: str, X: Floats, Y: Floats) -> Iterator[Result]:
    few, many = LIFT(), LIFT()
    fits = race(few=lambda: few.fit(X[:FEW], Y[:FEW]), many=lambda: many.fit(X, Y))
    exponent = log(fits["many"] / fits["few"], MANY / FEW)
    detail = f"{fits['few']:.2f} s on {FEW:,} rows, {fits['many']:.2f} s on {MANY:,}"
    yield Result(name, "growth exponent", exponent, None, 1.3, detail)
    centers = [sum(len(label.centers) for label in model.clusters_) for model in (few, many)]
    answers = race(few=lambda: few.predict(X), many=lambda: many.predict(X))
    detail = f"{centers[0]} centres, then {centers[1]}"
    yield Result(name, "x the time to predict", answers["many"] / answers["few"], detail=detail)


def switch(X: Floats, Y: Floats) -> Result:
    def fit(n_rows: int) -> LIFT:
        return LIFT().fit(X[:n_rows], Y[:n_rows])

    seconds = race(exact=partial(fit, FULL_ROWS), approximate=partial(fit, FULL_ROWS + 1))
    ratio = seconds["exact"] / seconds["approximate"]
    return Result(f"one row more than {FULL_ROWS:,}", "x faster", ratio, None, 3)


def threads() -> Result:
    yeast = datasets.load(data_path("multilabel/mulan/yeast.arff"))

    def fit(count: int) -> None:
        with threadpool_limits(count):
            LIFT().fit(yeast.X, yeast.Y)

    seconds = race(**{"ours": partial(fit, 2), "one thread": partial(fit, 1)})
    return speedup("yeast, two threads", seconds, "one thread", 1.4)


def public_sets() -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Labels at fixed ranks of frequency: the exact mode is too slow for all of them."""
    ranks = {"delicious": slice(25, None, 50), "bibtex": slice(0, None, 8)}
    for name, chosen in ranks.items():
        X, Y, new, truth = next(splits(name, stored=name != "bibtex"))
        yield name, _some_labels(sparse.csr_array(X), Y, sparse.csr_array(new), truth, chosen)
    files = (data_path(f"multilabel/reuters/{part}.csv.gz") for part in ("train", "test"))
    train = datasets.load(next(files), text="text", labels="tags", task="multilabel")
    test = datasets.load(next(files), labels="tags", task="multilabel", like=train)
    encoder = train.make_encoder().fit(train.X)
    X, new = encoder.transform(train.X), encoder.transform(test.X)
    yield "Reuters", _some_labels(X, train.Y, new, test.Y, slice(2, 42, 4))


def _some_labels(X: Any, Y: Floats, new: Any, truth: Floats, ranks: slice) -> tuple[Any, ...]:
    labels = np.argsort(-Y.sum(axis=0), kind="stable")[ranks]
    tagged = truth[:, labels].any(axis=1)
    return X, Y[:, labels], new[tagged], truth[tagged][:, labels]


def loss(name: str, X: Any, Y: Floats, new: Any, truth: Floats) -> Result:
    exact, ours = (LIFT(mode=mode).fit(X, Y).score(new, truth) for mode in ("exact", "approximate"))
    subject = f"{name}, {len(Y):,} rows, {Y.shape[1]} labels"
    detail = f"average precision {ours:.4f} against {exact:.4f}"
    return Result(subject, "points lost", 100 * (exact - ours), None, 1, detail)
