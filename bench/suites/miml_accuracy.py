"""The MIML methods on Scene and Reuters: five measures and fit times, over 1500/500 splits.

Figures are means over five random splits. Lower is better, except for average precision (AP). The
defaults, scaling included, were chosen on other splits of these two sets, so the figures may be a
little optimistic. Published figures are as third parties quote them from Zhou et al. (2012) and,
for MIML-kNN, Zhang (2010). None were found for D-MIMLSVM or M3MIML, and only one for Reuters. Much
of our lead on Scene is owed to the scaling, as the line with `scaling="standard"` shows.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import ShuffleSplit

from ambilearn import datasets, metrics
from ambilearn.miml import DMIMLSVM, M3MIML, MIMLKNN, MIMLSVM, MIMLBoost

from ..data import BAG_FILES, data_path
from ..timing import Result

SLOW = True
SPLITS = ShuffleSplit(5, test_size=500, random_state=0)
# The least average precision on each file.
METHODS: dict[str, tuple[Any, tuple[float | None, float | None]]] = {
    "MIMLSVM": (MIMLSVM(random_state=0), (0.75, 0.93)),
    "MIMLSVM, max": (MIMLSVM(distance="max", random_state=0), (None, None)),
    "MIMLSVM, max, standard": (
        MIMLSVM(distance="max", scaling="standard", random_state=0),
        (None, None),
    ),
    "MIMLBoost": (MIMLBoost(random_state=0), (0.75, 0.92)),
    "DMIMLSVM": (DMIMLSVM(), (0.79, 0.95)),
    "M3MIML": (M3MIML(), (0.75, 0.955)),
    "MIMLKNN": (MIMLKNN(), (0.78, 0.94)),
}
PUBLISHED = {
    "MIMLSVM, max, Scene": "AP .765, Hamming .189, one-error .354, coverage 1.087, ranking .201",
    "MIMLBoost, Scene": "AP .779, Hamming .193, one-error .347, coverage .984, ranking .178",
    "MIMLKNN, Scene": "AP .801, Hamming .165, one-error .310, coverage .896, ranking .159",
    "MIMLSVM, max, Reuters": "Hamming .033",
}
RANKINGS = (metrics.one_error, metrics.coverage, metrics.ranking_loss, metrics.average_precision)


def run() -> Iterator[Result]:
    for column, (name, path) in enumerate(BAG_FILES.items()):
        data, best = datasets.load(data_path(path)), 0.0
        for method, (model, targets) in METHODS.items():
            table = np.array([measure(model, data, *split) for split in SPLITS.split(data.Y)])
            seconds, *losses, precision = table.mean(axis=0)
            detail = "sd {:.3f}; Hamming {:.3f}, one-error {:.3f}, coverage {:.3f}, ranking {:.3f}"
            detail = detail.format(table[:, -1].std(ddof=1), *losses)
            subject, best = f"{method}, {name}", max(best, precision)
            detail += f". Published: {PUBLISHED[subject]}" if subject in PUBLISHED else ""
            yield Result(subject, "average precision", precision, targets[column], detail=detail)
            yield Result(subject, "s of processor time a fit", seconds, at_most=60)
        yield Result(f"best, {name}", "average precision", best, 0.81 if column == 0 else None)


def measure(model: Any, data: datasets.Dataset, train: Any, test: Any) -> list[float]:
    start = time.process_time()
    model.fit([data.X[i] for i in train], data.Y[train])
    seconds = time.process_time() - start
    bags, truth = [data.X[i] for i in test], data.Y[test]
    scores = model.decision_function(bags)
    hamming = metrics.hamming_loss(truth, model.predict(bags))
    return [seconds, hamming, *(ranking(truth, scores) for ranking in RANKINGS)]
