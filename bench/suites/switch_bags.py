"""The methods on medoids, just below and just above their switch to the approximate mode.

It compares the fits on 5,000 and on 5,001 bags, in time and in precision.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ambilearn import datasets
from ambilearn._blocks.medoids import EXACT_BAG_LIMIT
from ambilearn.miml import MIMLSVM
from ambilearn.multilabel import InsDif

from ..data import data_path
from ..timing import Result, race
from .miml_scale import planted_bags

SLOW = True
SIZES = {"exact": EXACT_BAG_LIMIT, "approximate": EXACT_BAG_LIMIT + 1}


def run() -> Iterator[Result]:
    usps = datasets.load(data_path("uci/usps.npz"))
    order = np.random.default_rng(0).permutation(len(usps.X))
    rows, digits = np.asarray(usps.X)[order], np.asarray(usps.y_true)[order]
    labels = digits[:, None] == np.unique(digits)
    yield from across_the_switch(MIMLSVM, "planted", *planted_bags(EXACT_BAG_LIMIT + 4000))
    yield from across_the_switch(MIMLSVM, "USPS in 4 strips", rows.reshape(-1, 4, 64), labels)
    yield from across_the_switch(InsDif, "USPS", rows, labels)


def across_the_switch(method: Any, name: str, X: Any, Y: Any) -> Iterator[Result]:
    subject, models = f"{method.__name__}, {name}", {mode: method() for mode in SIZES}
    seconds = race(**{mode: partial(models[mode].fit, X[:n], Y[:n]) for mode, n in SIZES.items()})
    if any(model.mode_ != mode for mode, model in models.items()):
        raise RuntimeError(f"{subject} does not switch at {EXACT_BAG_LIMIT:,} samples.")
    before, after = seconds.values()
    detail = f"{before:.2f} s, then {after:.2f} s"
    yield Result(subject, "x faster for one more sample", before / after, at_most=3, detail=detail)
    new = slice(SIZES["approximate"], None)
    before, after = (100 * model.score(X[new], Y[new]) for model in models.values())
    detail = f"{before:.2f}, then {after:.2f}"
    yield Result(subject, "points of precision lost", before - after, at_most=0.5, detail=detail)
