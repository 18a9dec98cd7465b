"""Facts about each label of a matrix that holds 0, 1 and NaN for unknown."""

import numpy as np

from .._utils.types import Floats, Mask

# The log-odds of a label that is present in every training row, or minus those of an absent one.
CERTAIN = 30.0
# The same for scores that have no bound: it lies beyond any learnt one.
BEYOND = 1000.0


def label_rates(labels: Floats) -> Floats:
    """Each label's share of ones among its known entries; 0 if it has none."""
    rates: Floats = (labels == 1).sum(axis=0) / np.maximum((~np.isnan(labels)).sum(axis=0), 1)
    return rates


def centered_labels(labels: Floats) -> Floats:
    """Subtract each label's rate; an unknown entry becomes 0."""
    return np.nan_to_num(labels - label_rates(labels).astype(labels.dtype), copy=False)


def varying_labels(labels: Floats) -> Mask:
    """Which labels have both a 0 and a 1."""
    varying: Mask = (labels == 0).any(axis=0) & (labels == 1).any(axis=0)
    return varying


def constant_scores(labels: Floats) -> Floats:
    """The score of each label, supposing that it does not vary."""
    return np.where((labels == 1).any(axis=0), CERTAIN, -CERTAIN)
