"""Tests of whether two methods differ on the same folds."""

import numpy as np
from scipy import stats

from .._utils.types import Floats

ROUNDING = 1e-12  # scores that are closer differ only by the order of a sum


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")


def paired_p_value(differences: Floats, overlap: float = 0.0) -> float:
    """Two-sided p-value of the paired t-test; NaN for fewer than two folds.

    Folds share training rows, so the plain test finds too many differences. Nadeau and Bengio's
    correction adds `overlap`, the ratio of test rows to training rows, to the variance's 1/k.
    """
    count = len(differences)
    if count < 2:
        return float("nan")
    if np.abs(differences).max() < ROUNDING:
        return 1.0
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + overlap))
    if error == 0:
        return 0.0
    return float(2 * stats.t.sf(abs(np.mean(differences)) / error, count - 1))


def verdict(advantage: float, p_value: float, alpha: float) -> str:
    if np.isnan(p_value):
        return "untested"
    if p_value >= alpha:
        return "tie"
    return "win" if advantage > 0 else "loss"
