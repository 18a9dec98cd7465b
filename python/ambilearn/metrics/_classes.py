"""Measures that count label by label, for one label or several in each row."""

import numpy as np
import pandas as pd

from .._labels.forms import as_pandas
from .._labels.reading import read_assignments
from .._labels.truth import one_label_each
from .._utils.types import Array, Floats, MatrixLike
from ._inputs import check_widths, has_names, read_scores, spread, spread_truth
from ._multilabel import defined_mean
from ._ranks import rank_labels

_POSITIVE = "relevant label, and none is predicted"


def per_class(
    truth: MatrixLike, predictions: MatrixLike, scores: MatrixLike | None = None
) -> pd.DataFrame:
    """Precision, recall, F1, support and ROC area of each label.

    Entries that are NaN in the truth are skipped. A value that is undefined, such as the
    precision of a label that is never predicted, is NaN.

    Parameters
    ----------
    truth, predictions : vectors of labels, label matrices, or sequences of sets
    scores : array or DataFrame of shape (n_rows, n_labels), optional

    Returns
    -------
    DataFrame
        One row for each label: `precision`, `recall`, `f1`, `support` (the number of rows that
        truly have it) and, with `scores`, `auc`.

    Examples
    --------
    >>> per_class(["cat", "cat", "dog"], ["cat", "dog", "dog"]).loc["cat"].round(2).to_dict()
    {'precision': 1.0, 'recall': 0.5, 'f1': 0.67, 'support': 2.0}
    """
    matrix, classes, (predicted, *ranked) = _align(truth, predictions, scores)
    hits, claimed, support = _counts(matrix, predicted)
    table = {
        "precision": _ratio(hits, claimed),
        "recall": _ratio(hits, support),
        "f1": _ratio(2 * hits, claimed + support),
        "support": support,
    }
    if ranked:
        table["auc"] = _areas(matrix, ranked[0])
    return pd.DataFrame(table, index=pd.Index(classes, name="label"))


def f1_micro(truth: MatrixLike, predictions: MatrixLike) -> float:
    """F1 of all (row, label) decisions together. Entries that are NaN in the truth are skipped.

    With one label in each row, it equals accuracy.

    Parameters
    ----------
    truth, predictions : vectors of labels, label matrices, or sequences of sets

    Examples
    --------
    >>> f1_micro([[1, 0], [1, float("nan")], [0, 0]], [[1, 1], [0, 1], [0, 0]])
    0.5
    """
    matrix, _, [predicted] = _align(truth, predictions, None)
    hits, claimed, support = np.sum(_counts(matrix, predicted), axis=1, keepdims=True)
    value = _ratio(2 * hits, claimed + support)
    return defined_mean(value[~np.isnan(value)], "f1_micro", _POSITIVE)


def f1_macro(truth: MatrixLike, predictions: MatrixLike) -> float:
    """Mean of the labels' F1. Entries that are NaN in the truth are skipped.

    A label that no row has and that is never predicted is left out.

    Parameters
    ----------
    truth, predictions : vectors of labels, label matrices, or sequences of sets

    Examples
    --------
    >>> f1_macro(["cat", "cat", "cat", "dog"], ["cat", "cat", "cat", "fox"])
    0.3333333333333333
    """
    values = per_class(truth, predictions)["f1"].dropna().to_numpy()
    return defined_mean(values, "f1_macro", _POSITIVE)


def auc_macro(truth: MatrixLike, scores: MatrixLike) -> float:
    """Mean over labels of the area under the label's ROC curve; `auc` is the mean over rows.

    A tie counts a half. Entries that are NaN in the truth are skipped, and so is a label that is
    left with one value.

    Parameters
    ----------
    truth : vector of labels, label matrix, or a sequence of sets
    scores : array or DataFrame of shape (n_rows, n_labels)

    Examples
    --------
    >>> auc_macro([[1, 0], [0, 1]], [[0.9, 0.5], [0.1, 0.5]])
    0.75
    """
    matrix, _, [values] = _align(truth, None, scores)
    areas = _areas(matrix, values)
    return defined_mean(areas[~np.isnan(areas)], "auc_macro", "label with both a 0 and a 1")


def _counts(truth: Array, predicted: Array) -> tuple[Array, Array, Array]:
    present, claimed = truth == 1, (predicted == 1) & ~np.isnan(truth)
    return (present & claimed).sum(axis=0), claimed.sum(axis=0), present.sum(axis=0)


def _ratio(above: Array, below: Array) -> Floats:
    ratios: Floats = np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)
    return ratios


def _areas(truth: Array, scores: Array) -> Floats:
    ranks = rank_labels(truth.T, scores.T)
    errors = ranks.row_sums(ranks.irrelevant_above + ranks.irrelevant_tied / 2)
    return 1 - _ratio(errors, ranks.n_pairs)


def _align(
    truth: MatrixLike, predictions: MatrixLike | None, scores: MatrixLike | None
) -> tuple[Array, Array, list[Array]]:
    """The truth, every label that is named, and each output that is given, on the same columns."""
    truth, predictions = as_pandas(truth), as_pandas(predictions)
    matrix, classes = _read_labels(truth, None, "truth")
    named, outputs = has_names(truth), []
    if predictions is not None:
        one_each = _is_vector(predictions)
        if one_each and (several := (matrix == 1).sum(axis=1) > 1).any():
            raise ValueError(
                f"truth has several labels in row {several.argmax()}, but the predictions have one "
                "for each row. Give the true labels, or score candidates with candidate_coverage."
            )
        read = _read_labels(predictions, len(matrix), "predictions")
        outputs.append((*read, one_each or (named and has_names(predictions)), 0.0))
    if scores is not None:
        outputs.append((*read_scores(scores, len(matrix)), named and has_names(scores), -np.inf))
    labels = dict.fromkeys(classes.tolist())
    for _, own, by_name, _ in outputs:
        if by_name and (own.dtype.kind == "U") != (classes.dtype.kind == "U"):
            raise ValueError(
                f"The output has labels such as {own.tolist()[0]!r}, but truth has labels such as "
                f"{classes.tolist()[0]!r}. Name the labels of both in one way."
            )
        labels |= dict.fromkeys(own.tolist() if by_name else [])
    every = np.array(list(labels) if isinstance(truth, pd.DataFrame) else sorted(labels))
    aligned = []
    for values, own, by_name, fill in outputs:
        if not by_name:
            check_widths(len(every), len(own))
        aligned.append(spread(values, own, every, fill) if by_name else values)
    return spread_truth(matrix, classes, every), every, aligned


def _is_vector(labels: MatrixLike) -> bool:
    return one_label_each(labels, n_classes=1) is not None


def _read_labels(labels: MatrixLike, n_rows: int | None, name: str) -> tuple[Array, Array]:
    """As `read_assignments`, but the truth may be a vector with blanks."""
    if n_rows is not None or not _is_vector(labels):
        return read_assignments(labels, n_rows, allow_unknown=n_rows is None, name=name)
    values = pd.Series(labels)
    known, classes = read_assignments(values.dropna().to_numpy(), None, name=name)
    matrix = np.full((len(values), len(classes)), np.nan, dtype=np.float32)
    matrix[values.notna()] = known
    return matrix, classes
