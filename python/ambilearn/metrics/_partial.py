"""Measures for models that predict one class per row."""

from functools import partial

import numpy as np

from .._labels.classes import ClassIndex
from .._labels.reading import read_candidates
from .._utils.types import Array, Indices, MatrixLike, count_samples
from ._inputs import has_names, match_columns, read_scores


def accuracy(truth: MatrixLike, predictions: MatrixLike) -> float:
    """Share of rows whose prediction is the true label.

    Parameters
    ----------
    truth : vector of labels, or a label matrix with one label in each row
    predictions : vector of labels
        Column indices, if `truth` is a matrix without names.

    Examples
    --------
    >>> accuracy(["cat", "dog"], ["cat", "cat"])
    0.5
    """
    mask, classes = read_candidates(truth, count_samples(predictions), name="truth")
    if (ambiguous := mask.sum(axis=1) > 1).any():
        raise ValueError(
            f"truth has several labels in row {ambiguous.argmax()}, and accuracy needs the true "
            "one. To score against candidate sets, use candidate_coverage."
        )
    return float(np.mean(mask.argmax(axis=1) == _predicted_columns(predictions, classes, truth)))


def candidate_coverage(candidates: MatrixLike, predictions: MatrixLike) -> float:
    """Share of rows whose prediction is one of their candidates.

    It needs no true label, and bounds accuracy from above when the truth is always a candidate.

    Parameters
    ----------
    candidates : label matrix, sequence of sets or vector of labels
    predictions : vector of labels
        Column indices, if `candidates` is a matrix without names.

    Examples
    --------
    >>> candidate_coverage([{"cat", "dog"}, {"dog"}], ["cat", "cat"])
    0.5
    """
    mask, classes = read_candidates(candidates, count_samples(predictions), name="candidates")
    columns = _predicted_columns(predictions, classes, candidates)
    return float(np.mean(mask[np.arange(len(mask)), columns] & (columns >= 0)))


def approximate_accuracy(candidates: MatrixLike, scores: MatrixLike) -> float:
    """Accuracy as the model's own confidences estimate it, without a true label.

    A row counts 0 if its top label is no candidate, and otherwise that label's share of the
    confidence in the candidates. With exact probabilities, and false candidates drawn regardless
    of the features and the true label, that share is the chance that the top label is the true one.

    Parameters
    ----------
    candidates : label matrix, sequence of sets or vector of labels
    scores : array or DataFrame of shape (n_rows, n_labels)
        Probabilities. If any is negative they are taken for decision values, and a label's
        confidence is the amount by which it exceeds its row's mean.

    Examples
    --------
    >>> approximate_accuracy([[1, 1, 0], [0, 0, 1]], [[0.75, 0.25, 0.0], [0.5, 0.2, 0.3]])
    0.375
    """
    read_sets = partial(read_candidates, n_rows=None, name="candidates")
    mask, confidences = match_columns(candidates, scores, read_sets, _read_confidences, 0)
    rows, top = np.arange(len(mask)), confidences.argmax(axis=1)
    total = (confidences * mask).sum(axis=1)
    # A row with no confidence in any label is equally unsure of all its candidates.
    share = np.divide(confidences[rows, top], total, out=1 / mask.sum(axis=1), where=total > 0)
    return float(np.mean(share * mask[rows, top]))


def _read_confidences(scores: MatrixLike, n_rows: int) -> tuple[Array, Array]:
    values, classes = read_scores(scores, n_rows)
    are_weights = ((values >= 0) & (values < np.inf)).all()
    return values if are_weights else as_confidences(values), classes


def as_confidences(decisions: Array) -> Array:
    """Non-negative weights whose ratios do not depend on the scale or offset of `decisions`."""
    finite = np.isfinite(decisions)
    sizes = np.maximum(finite.sum(axis=1, keepdims=True), 1)
    excess = decisions - decisions.sum(axis=1, keepdims=True, where=finite) / sizes
    certain = np.isposinf(decisions)
    return np.where(certain.any(axis=1, keepdims=True), certain, np.maximum(excess, 0))


def _predicted_columns(predictions: MatrixLike, classes: Array, truth: MatrixLike) -> Indices:
    predicted = np.asarray(predictions)
    if predicted.ndim != 1:
        raise ValueError(f"predictions must be one label per row, not of shape {predicted.shape}.")
    if isinstance(predicted[0], str) != isinstance(classes[0], str):
        raise ValueError(
            f"predictions has labels such as {predicted.tolist()[0]!r}, but they are compared "
            f"with labels such as {classes.tolist()[0]!r}. Name the labels of both in one way."
        )
    columns = ClassIndex(classes).positions(predicted)
    if (columns < 0).any() and not has_names(truth) and np.shape(truth)[1] > 1:
        raise ValueError(
            f"predictions has {predicted[columns.argmin()]} in row {columns.argmin()}, but a "
            f"matrix without names has the labels 0 to {len(classes) - 1}. Count from 0, or name "
            "the columns in a DataFrame."
        )
    return columns
