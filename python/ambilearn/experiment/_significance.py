"""Tests of whether two methods differ on the same folds."""

import numpy as np
from scipy import stats

from .._utils.types import Floats


def paired_p_value(differences: Floats, overlap: float = 0.0) -> float:
    """Two-sided p-value of the paired t-test; NaN for fewer than two folds.

    Folds share training rows, so the plain test finds too many differences. Nadeau and Bengio's
    correction adds `overlap`, the ratio of test rows to training rows, to the variance's 1/k.
    """
    count = len(differences)
    if count < 2:
        return float("nan")
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + overlap))
    if error == 0:
        return float(np.mean(differences) == 0)
    return float(2 * stats.t.sf(abs(np.mean(differences)) / error, count - 1))


def verdict(advantage: float, p_value: float, alpha: float) -> str:
    if np.isnan(p_value):
        return "untested"
    if p_value >= alpha:
        return "tie"
    return "win" if advantage > 0 else "loss"
