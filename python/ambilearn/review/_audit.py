"""What a random sample of verified rows says about all the answers."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import expit, logit

from .._labels.classes import ClassIndex
from .._utils.cached import cached_property
from .._utils.types import Array, Floats, Mask, MatrixLike, count_samples
from .._utils.warn import warn_user
from ..ops._checks import as_matrix, check_number

# The chance that the promise of `accepted` fails, over the draw of the sample.
_RISK = 0.1
# One sure mistake would fail a first batch that allows none, however good the other rows are. So it
# allows as many errors as it can, up to this number, within this share of the sample.
_FIRST_ERRORS, _FIRST_SHARE = 2, 0.4


@dataclass(frozen=True, eq=False)
class Audit:
    """The result of `audit`. Its methods take the confidences of any rows of the same fit.

    Attributes
    ----------
    n_rows : int
    accuracy : float
        The share of the sample whose top label was right.
    interval : (float, float)
        Clopper and Pearson's 95% interval for the accuracy on all rows.
    """

    n_rows: int
    accuracy: float
    interval: tuple[float, float]
    _classes: Array = field(repr=False)
    _tops: Floats = field(repr=False)
    _right: Mask = field(repr=False)
    _of_truth: Floats = field(repr=False)

    @staticmethod
    def rows_needed(precision: float = 0.9, errors: int = 0) -> int:
        """Return the fewest verified rows that prove `precision` with so many errors among them."""
        wrong = 1 - _check_share(precision, "precision")
        return errors + 1 + int(stats.nbinom.ppf(1 - _RISK, errors + 1, wrong))

    def calibrate(self, confidences: MatrixLike) -> Floats:
        """Return the chance that each row's top label is right. It rises with the confidence."""
        slope, shift = self._line
        calibrated: Floats = expit(slope * _log_odds(self._read(confidences).max(axis=1)) + shift)
        return calibrated

    def accepted(self, confidences: MatrixLike, precision: float = 0.9) -> Mask:
        """Mark the surest rows, as many as can be promised to be right at the rate `precision`.

        The promise holds for 90% of random samples. The sample's surest rows are tested in
        growing batches, each allowed one more error, until a batch fails. No row may pass.
        """
        return self._accept(self._read(confidences).max(axis=1), precision)

    def _accept(self, tops: Floats, precision: float) -> Mask:
        if (needed := self.rows_needed(precision)) > self.n_rows:
            raise ValueError(
                f"An audit of {self.n_rows} rows is too small to promise {precision:g}: even with "
                f"no error that takes {needed}. Verify more random rows, or lower the precision."
            )
        # Equal confidences are ordered by lot, so that the tested rows stand for the accepted.
        random = np.random.default_rng(0)
        own_lots, lots = random.random(self.n_rows), random.random(len(tops))
        order = np.lexsort((-own_lots, -self._tops))
        errors, passed = np.cumsum(~self._right[order]), 0
        first = sum(
            self.rows_needed(precision, allowed) <= _FIRST_SHARE * self.n_rows
            for allowed in range(1, _FIRST_ERRORS + 1)
        )
        for allowed in range(first, self.n_rows):
            size = self.rows_needed(precision, allowed)
            if size > self.n_rows or errors[size - 1] > allowed:
                break
            passed = size
        if passed in (0, self.n_rows):
            return np.full(len(tops), passed > 0)
        # The tested rows are a random sample of all that are surer than the next one.
        edge = order[passed]
        tied = (tops == self._tops[edge]) & (lots > own_lots[edge])
        return np.asarray((tops > self._tops[edge]) | tied)

    def label_sets(self, confidences: MatrixLike, coverage: float = 0.9) -> pd.DataFrame:
        """Return a boolean frame of each row's plausible labels, the top one always among them.

        On average over samples, the true label is in the set for the share `coverage` of rows.
        """
        missed = 1 - _check_share(coverage, "coverage")
        if (rank := math.floor(missed * (self.n_rows + 1) + 1e-9)) < 1:
            raise ValueError(
                f"An audit of {self.n_rows} rows is too small to promise a coverage of "
                f"{coverage:g}: that takes {math.ceil(1 / missed - 1 - 1e-9)}. Verify more random "
                "rows, or lower the coverage."
            )
        if (least := np.sort(self._of_truth)[rank - 1]) < 0:
            raise ValueError(
                f"{np.sum(self._of_truth < 0)} of the {self.n_rows} true labels are none of the "
                f"classes, so no set reaches {coverage:g}. Fit again with examples of those labels."
            )
        values = self._read(confidences)
        sets = values >= np.minimum(least, values.max(axis=1, keepdims=True))
        index = confidences.index if isinstance(confidences, pd.DataFrame) else None
        return pd.DataFrame(sets, index=index, columns=self._classes)

    @cached_property
    def _line(self) -> Floats:
        """A logistic regression on the top confidence's log-odds, held near the identity."""
        inputs = _log_odds(self._tops)

        def loss(line: Floats) -> float:
            odds = line[0] * inputs + line[1]
            misfit = np.sum(np.logaddexp(0, odds) - self._right * odds)
            return float(misfit + (line[0] - 1) ** 2 / 2 + line[1] ** 2 / 8)

        line: Floats = optimize.minimize(loss, np.array([1.0, 0.0]), bounds=[(0, 2), (-5, 4)]).x
        return line

    def _read(self, confidences: MatrixLike) -> Floats:
        values, classes = _read_confidences(confidences)
        named = isinstance(confidences, pd.DataFrame)
        columns = ClassIndex(classes).positions(self._classes) if named else np.arange(len(classes))
        if len(classes) != len(self._classes) or (columns < 0).any():
            raise ValueError(
                f"confidences must have the audit's {len(self._classes)} classes as its columns, "
                f"such as {self._classes.tolist()[0]!r}. Use the confidences of the audited fit."
            )
        return values[:, columns]


def audit(confidences: MatrixLike, truth: MatrixLike) -> Audit:
    """Measure how far a fit's answers can be trusted, from a **random** sample of verified rows.

    The rows must have been drawn at random, and the fit must not have seen their true labels.
    Otherwise nothing here holds: the least sure rows, for example, are a biased sample.

    Parameters
    ----------
    confidences : DataFrame of shape (n_rows, n_classes)
        The sample's rows of `label_distributions_` or `predict_proba`, with `classes_` as columns.
    truth : vector of n_rows labels
        Their true labels. One that is no class counts as an error, with a warning.

    Returns
    -------
    Audit
        With `accuracy`, `interval`, `calibrate`, `accepted` and `label_sets`.

    Examples
    --------
    >>> sure = np.linspace(0.6, 1, 40)
    >>> confidences = pd.DataFrame({"cat": sure, "dog": 1 - sure})
    >>> result = audit(confidences, ["dog"] * 4 + ["cat"] * 36)
    >>> result.accuracy, [round(end, 2) for end in result.interval]
    (0.9, [0.76, 0.97])
    >>> int(result.accepted(confidences, precision=0.9).sum()) in (22, 23)
    True
    """
    values, classes = _read_confidences(confidences)
    columns = _true_columns(truth, confidences, classes)
    right = values.argmax(axis=1) == columns
    interval = stats.binomtest(int(right.sum()), len(right)).proportion_ci(0.95)
    of_truth = np.where(columns >= 0, values[np.arange(len(values)), columns], -1)
    ends = float(interval.low), float(interval.high)
    return Audit(
        len(right), float(right.mean()), ends, classes, values.max(axis=1), right, of_truth
    )


def _true_columns(truth: MatrixLike, confidences: MatrixLike, classes: Array) -> Array:
    labels, n_rows = np.asarray(truth, dtype=object), count_samples(confidences)
    if labels.shape != (n_rows,):
        raise ValueError(
            f"truth has shape {labels.shape}, but confidences has {n_rows} rows. Pass "
            "the confidences of the verified rows only, and one label for each."
        )
    if isinstance(truth, pd.Series) and isinstance(confidences, pd.DataFrame):
        rows = confidences.index
        if not truth.index.equals(rows) and truth.index.sort_values().equals(rows.sort_values()):
            raise ValueError(
                "truth and confidences have the same index in different orders. Pass "
                "truth.loc[confidences.index], or truth.to_numpy() to match them by position."
            )
    if (blank := pd.isna(labels) | (labels == "")).any():
        raise ValueError(
            f"truth is blank in row {blank.argmax()}. Verify every drawn row: leaving out the hard "
            "ones would flatter the audit."
        )
    columns = ClassIndex(classes).positions(labels)
    if (unknown := columns < 0).any():
        message = (
            f"truth has {labels[unknown.argmax()]!r} in row {unknown.argmax()}, which is none of "
            f"the classes, such as {classes.tolist()[0]!r}."
        )
        if unknown.mean() > 0.5:
            raise ValueError(f"{message} Name the labels as the columns of confidences do.")
        warn_user(f"{message} It counts as an error; check its spelling.")
    return columns


def _read_confidences(confidences: MatrixLike) -> tuple[Floats, Array]:
    values = as_matrix(confidences, "confidences", dtype=np.float64)
    if (wrong := ((values < 0) | (values > 1 + 1e-6)).any(axis=1)).any():
        raise ValueError(
            f"confidences must lie from 0 to 1, unlike row {wrong.argmax()}. Pass "
            "label_distributions_ or predict_proba, and not decision values."
        )
    if isinstance(confidences, pd.DataFrame):
        return values, np.array(confidences.columns.tolist())
    return values, np.arange(values.shape[1])


def _check_share(value: float, name: str) -> float:
    if not 0 < check_number(value, name, most=1) < 1:
        raise ValueError(f"{name} must be below 1: no sample can promise that every row is right.")
    return value


def _log_odds(confidences: Floats) -> Floats:
    odds: Floats = logit(confidences.clip(1e-4, 1 - 1e-4))
    return odds
