"""What a data set and a fit say about each row, alike for a file and for a folder's parts."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._utils.types import Array, Floats, Indices, MatrixLike
from ..base import Task
from ..datasets import Annotations, Dataset, DatasetInParts
from ..datasets._dataset import UnframedVotes, changed, separate_truth
from ..review._tags import NO, YES

Data: TypeAlias = Dataset | DatasetInParts
Result = TypeVar("Result")
_PER_ROW = ("transduction_", "label_distributions_", "confidences_", "doubts_", "suggestions_")


def true_labels(part: Dataset) -> Floats:
    """The rows x labels matrix of the truth, with NaN in the rows where it is not known."""
    known = separate_truth(part)
    truth = np.full(part.n_rows, -1) if known is None else np.asarray(known)
    if truth.ndim == 2:
        return truth
    return np.where(truth[:, None] >= 0, truth[:, None] == np.arange(len(part.label_names)), np.nan)


def count_labels(data: Dataset) -> dict[str, Any]:
    """The counts of `Workflow.describe`."""
    Y = data.label_frame
    blank = Y.isna().all(axis=1).to_numpy()
    if data.unlabelled is not None:
        blank = blank | data.unlabelled  # these rows have every label as a candidate
    present = Y[~blank] == 1
    sizes = present.sum(axis=1).to_numpy() if len(present) else np.zeros(1, dtype=int)
    return {
        "label_counts": present.sum().to_dict(),
        "labels_a_row": {"mean": sizes.mean(), "min": sizes.min(), "max": sizes.max()},
        "unlabelled_rows": np.count_nonzero(blank),
        "instances": sum(np.shape(bag)[0] for bag in data.X) if data.task.bags else None,
        "true_labels": np.count_nonzero(~np.isnan(true_labels(data)).all(axis=1)),
        "groups": None if data.groups is None else len(set(data.groups)),
        "stored_folds": None if data.folds is None else len(data.folds),
        "test_rows": None if data.test is None else data.test.n_rows,
    }


def gold_labels(data: Data) -> dict[int, Hashable]:
    """The gold answers that came with an export's votes, by row, or for tags by cell."""
    if not (isinstance(data, Dataset) and data.task.voted):
        return {}
    if (votes := data.annotations).checked is not None:
        cells = np.flatnonzero(~np.isnan(votes.checked)).tolist()
        return {cell: YES if votes.checked.flat[cell] else NO for cell in cells}
    rows = np.flatnonzero(votes.verified >= 0)
    return dict(zip(rows.tolist(), votes.classes[votes.verified[rows]].tolist(), strict=True))


def per_part(
    function: Callable[[Dataset, BaseEstimator], Result], method: BaseEstimator
) -> tuple[Callable[..., Result], *tuple[MatrixLike, ...]]:
    """Arguments for `map` that call ``function(part, method)`` with the part's rows of a fit."""
    names = [name for name in _PER_ROW if hasattr(method, name)]
    return partial(_on_part, function, method, names), *(getattr(method, name) for name in names)


def _on_part(
    function: Callable[[Dataset, BaseEstimator], Result],
    method: BaseEstimator,
    names: Sequence[str],
    part: Dataset,
    *pieces: Array,
) -> Result:
    own = copy(method)
    vars(own).update(zip(names, pieces, strict=True))
    return function(part, own)


def excerpt(
    data: Data, method: BaseEstimator, rows: Indices
) -> tuple[Dataset, BaseEstimator, Indices]:
    """A data set in memory that has these rows, the fit's answers for it, and the rows' places."""
    if isinstance(data, Dataset):
        return data, method, rows
    kept, (with_answers, *columns) = np.sort(rows), per_part(lambda _, own: own, method)

    def pick(part: Dataset, *pieces: Array) -> list[MatrixLike]:
        first = part.first_row
        own = kept[(first <= kept) & (kept < first + part.n_rows)] - first
        arrays = part.annotations.among(part.label_names), part.Y, part.row_ids, *pieces
        return [part.feature_frame.iloc[own], *(array[own] for array in arrays)]

    features, labels, *arrays = zip(*data.map(pick, *columns), strict=True)
    Y, ids, *answers = map(np.concatenate, arrays)
    X, names = pd.concat(features, ignore_index=True), data.label_names
    shown = changed(data.sample, X=X, Y=Y, label_names=names, ids=ids, y_true=None)
    if data.task is Task.VOTES:
        shown.votes = UnframedVotes(Annotations.concatenate(labels), None)
    return shown, with_answers(shown, *answers), kept.searchsorted(rows)
