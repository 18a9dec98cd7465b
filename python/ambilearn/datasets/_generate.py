"""The papers' ways of making clean labels ambiguous."""

from numbers import Integral, Real
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_random_state, check_scalar
from threadpoolctl import threadpool_limits

from .._blocks import outside
from .._labels.annotations import Annotations
from .._labels.forms import as_values
from .._labels.order import by_position
from .._labels.reading import read_assignments, read_candidates
from .._utils.types import Floats, Mask, MatrixLike, Seed, is_sparse
from ..ops._bags import as_bags


def make_candidates(
    y: MatrixLike,
    *,
    p: float,
    r: int,
    epsilon: float | None = None,
    X: MatrixLike | None = None,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Add false candidates to true labels, by the protocol of the partial-label papers.

    Parameters
    ----------
    y : vector of n_rows labels, or a label matrix with one label in each row
    p : float
        The share of rows that become ambiguous; exactly ``round(p * n_rows)`` do.
    r : int
        The number of false candidates in each of those, drawn evenly from the other classes.
    epsilon : float, optional
        Each class gets one other class, drawn at random, as its partner. The partner is among an
        ambiguous row's false candidates with probability `epsilon`. The papers use it with
        ``p=1, r=1``.
    X : matrix of numbers of shape (n_rows, n_features), or a sequence of bags, optional
        Makes the candidates instance-dependent: a row's false candidates tend to be the classes
        that it resembles. They are drawn without replacement, in proportion to the row's
        probabilities under a logistic regression of `y` on the standardised features. A bag
        counts as the mean of its instances. Not with `epsilon`.
    random_state : int, RandomState or None

    Returns
    -------
    DataFrame of bool, shape (n_rows, n_classes)
        One column for each class of `y`. The true label is always a candidate.

    Examples
    --------
    >>> Y = make_candidates(["a", "b", "c", "a"], p=0.5, r=1, random_state=0)
    >>> list(Y.columns), sorted(Y.sum(axis=1))
    (['a', 'b', 'c'], [1, 1, 2, 2])
    """
    mask, classes = read_candidates(y, None, name="y")
    n_rows, n_classes = mask.shape
    if (several := mask.sum(axis=1) > 1).any():
        raise ValueError(f"y has several labels in row {several.argmax()}; pass the true one.")
    _check_share(p, "p")
    check_scalar(r, "r", Integral, min_val=0)
    if r >= n_classes:
        raise ValueError(f"r must be at most {n_classes - 1} with {n_classes} classes, not {r}.")
    random = check_random_state(random_state)
    # Not `permutation`: a splitter with the same seed draws it too, and would put all the
    # ambiguous rows into the same folds.
    rows = np.argsort(random.random_sample(n_rows))[: round(p * n_rows)]
    truth, each = mask[rows].argmax(axis=1), np.arange(len(rows))
    # The r lowest draws of a row are its false candidates.
    draws = random.random_sample((len(rows), n_classes))
    draws[each, truth] = np.inf
    if X is not None:
        if epsilon is not None:
            raise ValueError("Candidates follow a partner (epsilon) or the features, not both.")
        by_position(X, y)
        # Gumbel's trick: the lowest keys are a draw in proportion to exp(resemblance).
        keys = np.log(-np.log1p(-np.where(mask[rows], 0.5, draws)))
        draws = np.where(mask[rows], np.inf, keys - _resemblance(X, mask)[rows])
    elif epsilon is not None:
        _check_share(epsilon, "epsilon")
        if r == 0 or (r == n_classes - 1 and epsilon < 1):
            raise ValueError(
                f"epsilon needs r from 1 to the number of classes minus 2, so that the partner can "
                f"be in or out, but r is {r} with {n_classes} classes."
            )
        partners = (np.arange(n_classes) + random.randint(1, n_classes, n_classes)) % n_classes
        draws[each, partners[truth]] = np.where(random.random_sample(len(rows)) < epsilon, -1, 2)
    mask[rows[:, None], np.argsort(draws, axis=1)[:, :r]] = True
    return pd.DataFrame(mask, index=_index_of(y), columns=classes)


def _resemblance(X: Any, mask: Mask) -> Floats:
    """The log of each class's probability in each row, up to a constant for the row."""
    if not is_sparse(X) and not hasattr(X, "columns") and len(X) and np.ndim(next(iter(X))) == 2:
        bags = as_bags(X, "X")
        X = bags.reduce(np.add, bags.dense) / bags.sizes[:, None]
    X = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    if X.shape[0] != len(mask):
        raise ValueError(f"X has {X.shape[0]} rows, but y has {len(mask)}.")
    # A class with no row resembles none, but must still come before the true label's infinity.
    found, present = np.full(mask.shape, -1e9), mask.any(axis=0)
    if present.sum() > 1:
        X = StandardScaler(with_mean=not is_sparse(X)).fit_transform(X)
        # On one thread, so that rounding changes no draw. A rough fit serves as well as any.
        with threadpool_limits(1), catch_warnings(action="ignore", category=ConvergenceWarning):
            model = outside.logistic_regression(1.0).fit(X, mask.argmax(axis=1))
            found[:, present] = outside.scores(model, X)
    return found


def drop_labels(Y: MatrixLike, fraction: float, *, random_state: Seed = None) -> Any:
    """Turn a random share of a label matrix's assignments into 0, as if they had been overlooked.

    Parameters
    ----------
    Y : label matrix of shape (n_rows, n_labels), or a sequence of sets
    fraction : float
        Exactly ``round(fraction * n_assignments)`` are removed, so a row may lose all it has.
    random_state : int, RandomState or None

    Returns
    -------
    float32 matrix of shape (n_rows, n_labels)
        A new 0/1 matrix; NaN stays NaN. It is a DataFrame if `Y` names its labels, CSR if `Y` is
        sparse, and otherwise an array.

    Examples
    --------
    >>> int(drop_labels([[1, 1, 0], [0, 1, 1]], 0.5, random_state=0).sum())
    2
    """
    _check_share(fraction, "fraction")
    matrix, classes = read_assignments(Y, None, allow_unknown=True)
    random = check_random_state(random_state)
    assigned = random.permutation(np.flatnonzero(matrix == 1))
    if len(assigned) == len(matrix):  # a splitter with the same seed drew this very permutation
        random.shuffle(assigned)
    matrix.flat[assigned[: round(fraction * len(assigned))]] = 0
    if is_sparse(Y):
        return sparse.csr_array(matrix)
    values = as_values(Y, "Y")
    if isinstance(values, pd.DataFrame) or values.ndim == 1 or isinstance(Y, Annotations):
        return pd.DataFrame(matrix, index=_index_of(Y), columns=classes)
    return matrix


def _index_of(labels: MatrixLike) -> "pd.Index[Any] | None":
    return labels.index if isinstance(labels, pd.Series | pd.DataFrame) else None


def _check_share(value: float, name: str) -> None:
    if not (isinstance(value, Real) and 0 <= value <= 1):
        raise ValueError(f"{name} must be a share from 0 to 1, not {value!r}.")
