"""The EMC paper's experiments: assignments removed, and tail labels.

Each set is run on its own split, or on ten folds if it has none. Test labels are never removed.
The experiment with few labelled rows is `python -m bench.papers few-rows`.

On a single split, differences of a few thousandths mean nothing. "Frequency" ranks the labels by
how common they are. "Kernel ridge" is exact, with a Gaussian kernel and a ridge chosen by
leave-one-out. It is mostly better than EMC at the very top of the ranking, most of all on bibtex,
where 500 pseudo-instances are few. On CAL500 no method gains much from the features.

- B is the number of experts. B = 0 is a plain regression on Y, and B = 1 a logistic likelihood that
  trusts zeros as much as ones. Most of the experts' gain comes with the first.
- "Tail" is the mean recall of a rare label among its 50 best test rows (5 on CAL500). The rare
  labels are the rarer half of those in the test rows, at most 250.
- "Complete" is the share of real omissions among the best suggestions of `complete`, as many as
  there are training rows. "By scores" ranks the zeros by `decision_function` instead.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ambilearn import datasets, metrics
from ambilearn._utils.types import Floats
from ambilearn.multilabel import EMC, SLRM, FaIE

from ..multilabel_data import splits
from ..papers.emc_fits import SETS
from ..reference.multilabel import KernelRidge, LabelFrequency
from ..timing import Result

SLOW = True
# With half of the assignments removed, EMC's AUC must reach these numbers and these methods'.
TARGETS: dict[str, list[float | str]] = {
    "CAL500": ["frequency"],
    "corel5k.mat": [0.87, "FaIE", "SLRM"],
}
Split = tuple[Floats, Floats, Floats, Floats]


def run() -> Iterator[Result]:
    for name in SETS:
        folds = list(splits(name, stored=True))
        for share in (0.1, 0.3, 0.5):
            table = average([removed(fold, share) for fold in folds])
            yield from lines(f"{name} -{share:.0%}", table)
        for rival in TARGETS.get(name, []):
            bound = table.loc[rival, "AUC"] if isinstance(rival, str) else rival
            yield Result(
                f"{name} -50%, EMC", f"AUC against {rival}", table.loc["EMC", "AUC"], bound
            )


def removed(split: Split, share: float) -> pd.DataFrame:
    X, full, new, truth = split
    Y = datasets.drop_labels(full, share, random_state=0)
    models = {
        "EMC": EMC(random_state=0),
        "FaIE": FaIE(),
        "SLRM": SLRM(),
        "kernel ridge": KernelRidge(),
        "frequency": LabelFrequency(),
    }
    if share == 0.5:
        models |= {f"EMC, B = {count}": EMC(n_experts=count, random_state=0) for count in (1, 0)}
    table = {name: measure(model, X, Y, new, truth) for name, model in models.items()}
    if share == 0.5:
        # The share of removed assignments among as many suggestions as there are rows.
        found = models["EMC"].complete(X, Y, top=len(X))
        table["EMC"]["complete"] = full[found.row, found.label].mean()
        for name in ("EMC", "kernel ridge", "frequency"):
            best = np.argsort(-models[name].decision_function(X)[Y == 0], kind="stable")[: len(X)]
            table[name]["by scores"] = full[Y == 0][best].mean()
    return pd.DataFrame(table).T


def measure(model: Any, X: Floats, Y: Floats, new: Floats, truth: Floats) -> dict[str, float]:
    start = time.process_time()
    scores = model.fit(X, Y).decision_function(new)
    seconds = time.process_time() - start
    # The paper retrieves 50 rows for each of 250 tail labels; small sets get a tenth and a half.
    retrieved, tail = min(50, len(new) // 10), min(250, int(truth.any(axis=0).sum()) // 2)
    return {
        "AUC": metrics.auc(truth, scores),
        "P@1": metrics.precision_at_k(truth, scores, 1),
        "P@3": metrics.precision_at_k(truth, scores, 3),
        "coverage": metrics.coverage(truth, scores),
        "tail": metrics.tail_recall(truth, scores, retrieved, n_labels=tail),
        "core-seconds": seconds,
    }


def average(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).groupby(level=0, sort=False).mean()


def lines(setting: str, table: pd.DataFrame) -> Iterator[Result]:
    for method, row in table.iterrows():
        others = "  ".join(f"{name} {value:.3f}" for name, value in row.dropna()[1:].items())
        yield Result(f"{setting}, {method}", "AUC", row["AUC"], detail=others)
