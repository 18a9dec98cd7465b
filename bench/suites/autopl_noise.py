"""Wrong labels: what AutoPL's doubts find, and what `noise="auto"` gains and costs."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import load_digits

from ambilearn.partial import AutoPL

from ..data import PARTIAL_SETS
from ..partial_data import real, splits
from ..timing import Result

SLOW = True


def run() -> Iterator[Result]:
    yield from digits()
    for name in PARTIAL_SETS:
        yield clean(name)


def digits() -> Iterator[Result]:
    """Each row has one label. In a fifth of the rows it is another class, drawn at random."""
    X, truth = load_digits(return_X_y=True)
    random = np.random.default_rng(0)
    wrong = random.permutation(len(X)) < len(X) / 5
    labels = (truth + wrong * random.integers(1, 10, len(X))) % 10
    for noise in None, "auto":
        model, subject = AutoPL(noise=noise).fit(X, labels), f"digits, noise={noise!r}"
        right = float(np.mean(model.transduction_ == truth))
        yield Result(subject, "of the labels right", right, 0.96 if noise else None)
        found = float(wrong[np.argsort(-model.doubts_)[: wrong.sum()]].mean())
        doubted = model.doubts_ > 0.5
        detail = f"{doubted.sum()} over 0.5, with {wrong[doubted].sum()} of the {wrong.sum()} wrong"
        yield Result(subject, "of the most doubted are wrong", found, 0.9, None, detail)
    alarms = int((AutoPL().fit(X, truth).doubts_ > 0.5).sum())
    yield Result("digits, true labels", "doubts over 0.5", alarms, None, len(X) // 100)


def clean(name: str, folds: int = 3) -> Result:
    """The true label is always a candidate here, so every doubt is a false alarm."""
    X, Y, truth = real(name)
    table = []
    for train, test in splits(truth, folds):
        plain, repaired = (AutoPL(noise=noise).fit(X[train], Y[train]) for noise in (None, "auto"))
        before, after = (
            np.array(
                [model.score(X[test], truth[test]), np.mean(model.transduction_ == truth[train])]
            )
            for model in (plain, repaired)
        )
        table.append([*(100 * (before - after)), np.mean(plain.doubts_ > 0.5)])
    new, training, alarms = np.mean(table, axis=0)
    detail = f"new rows {new:.2f}, training rows {training:.2f}; {alarms:.2%} doubted over 0.5"
    return Result(f"{name}, noise='auto'", "points lost", max(new, training), None, 0.5, detail)
