"""Ten-fold average precision of the multi-label methods, with defaults, on the raw files.

"Frequency" ranks the labels by how common they are, and ignores the features.
"""

from collections.abc import Iterator

import numpy as np

from ambilearn import metrics
from ambilearn.multilabel import EMC, LIFT, MLKNN, SLRM, FaIE

from ..multilabel_data import splits
from ..reference.multilabel import LabelFrequency
from ..timing import Result

SLOW = True
TARGETS = {
    "emotions": {"LIFT": 0.79},
    "yeast": {"LIFT": 0.76, "MLKNN": 0.755},
    "scene": {"LIFT": 0.87},
    "enron": {"LIFT": 0.68},
    "CAL500": {"LIFT": 0.49},
}


def run() -> Iterator[Result]:
    models = [LIFT(random_state=0), MLKNN(), EMC(random_state=0), FaIE(), SLRM(), LabelFrequency()]
    for name, targets in TARGETS.items():
        folds = list(splits(name, stored=False))
        for model in models:
            method = type(model).__name__
            values = [
                metrics.average_precision(truth, model.fit(X, Y).decision_function(new))
                for X, Y, new, truth in folds
            ]
            mean, spread = float(np.mean(values)), f"sd {np.std(values):.3f}"
            subject = f"{method}, {name}"
            yield Result(subject, "average precision", mean, targets.get(method), None, spread)
