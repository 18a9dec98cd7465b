"""How many centres and rows LIFT spends on a label.

The approximate mode lowers both gradually past `FULL_ROWS`, and is the exact one up to there. So
no fit gets faster or worse at once when rows are added.
"""

from math import ceil
from typing import NamedTuple

FULL_ROWS = 4000
# A rare label keeps the paper's centres: it is cheap once its larger class is sampled.
_FEW_ROWS = 500
_IMBALANCE = 4
_MOST_ROWS = 50_000


class Sizes(NamedTuple):
    centers: int  # in each class
    positives: int  # the rows that are used
    negatives: int


def label_sizes(n_positive: int, n_rows: int, ratio: float, mode: str) -> Sizes:
    classes = n_positive, n_rows - n_positive
    smaller = min(classes)
    if mode == "exact":
        return Sizes(cluster_count(smaller, ratio), *classes)
    counted = min(smaller, max(smaller * FULL_ROWS / n_rows, _FEW_ROWS))
    most = min(max(FULL_ROWS, _IMBALANCE * smaller), _MOST_ROWS)
    return Sizes(cluster_count(counted, ratio), *(min(size, most) for size in classes))


def cluster_count(smaller: float, ratio: float) -> int:
    """The centres for a smaller class of this size; rounding keeps 0.1 x 30 from becoming 4."""
    return max(ceil(round(ratio * smaller, 9)), int(smaller > 0))
