"""Categories and blank cells to numbers, learnt from training rows only."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from .._utils.types import Array, Floats, MatrixLike
from ._files import check_cells
from ._names import Header


class _Wrapped(TransformerMixin):
    """scikit-learn wraps this `transform` to obey `set_output`, which knows only single tables."""

    _encode: Callable[[pd.DataFrame], Floats]

    def transform(self, X: pd.DataFrame) -> Any:
        return self._encode(X)


class _ByBag:
    """Stacks bags into one table, and cuts the result. As no transformer, it is not wrapped."""

    fit: Callable[..., Self]

    def transform(self, X: MatrixLike) -> Any:
        """Return a float64 matrix, or one for each bag, with the columns in their fitted order."""
        check_is_fitted(self)
        table, sizes = _stack(X)
        rows = _Wrapped.transform(cast(_Wrapped, self), table)
        if sizes is None:
            return rows
        edges, cut = np.cumsum([0, *sizes]).tolist(), getattr(rows, "iloc", rows)
        return [cut[start:stop] for start, stop in pairwise(edges)]

    def fit_transform(self, X: MatrixLike, y: Any = None) -> Any:
        """Learn from X, and transform it."""
        return self.fit(X, y).transform(X)


class TableEncoder(_ByBag, _Wrapped, BaseEstimator):
    """Turn a table with categories and blank cells into a matrix of numbers.

    A column of text, or of pandas' ``category`` type, becomes one 0/1 column a category; a blank
    cell, or a category that `fit` never saw, is 0 in all of them. A blank cell in a column of
    numbers becomes the column's median. Put it first in a ``Pipeline``, so that it is fitted
    inside each fold and saved with the model.

    X is a DataFrame, an array, or a list of either (bags). A DataFrame's columns are matched by
    name, and extra ones are passed over. Under ``set_output``, each bag becomes a DataFrame.

    Attributes
    ----------
    feature_names_in_ : array of str, shape (n_features,)
        Set if `fit` was given names.
    n_features_in_ : int
    categorical_ : array of bool, shape (n_features,)
    categories_ : list of arrays of str
        The sorted categories of each categorical column.
    medians_ : array of shape (n_features,)
        0 for a categorical or wholly blank column.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"mass": [1.0, None, 3.0], "site": ["bog", "wood", "bog"]})
    >>> TableEncoder().fit_transform(table)
    array([[1., 1., 0.],
           [2., 0., 1.],
           [3., 1., 0.]])
    """

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Learn each column's categories or median."""
        table, _ = _stack(X)
        self.n_features_in_ = table.shape[1]
        if _is_named(table):
            self.feature_names_in_ = np.array(table.columns.tolist())
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.categorical_ = np.array([_is_categorical(column) for _, column in table.items()])
        self.categories_ = [
            _categories(column) for _, column in table.loc[:, self.categorical_].items()
        ]
        numbers = _numbers(table.loc[:, ~self.categorical_])
        numbers[0, np.isnan(numbers).all(axis=0)] = 0
        self.medians_ = np.zeros(table.shape[1])
        self.medians_[~self.categorical_] = [np.median(c[~np.isnan(c)]) for c in numbers.T]
        return self

    def _encode(self, table: pd.DataFrame) -> Floats:
        if hasattr(self, "feature_names_in_") and _is_named(table):
            header = Header(table.columns.tolist())
            table = table.take(header.required(self.feature_names_in_.tolist()), axis=1)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but TableEncoder is expecting "
                f"{self.n_features_in_} features as input."
            )
        numeric = ~self.categorical_
        widths = np.ones(self.n_features_in_, dtype=np.intp)
        widths[self.categorical_] = [len(categories) for categories in self.categories_]
        starts, shape = np.cumsum(widths) - widths, (len(table), int(widths.sum()))
        check_cells(shape, "With one column a category, X")
        matrix = np.zeros(shape)
        numbers = _numbers(table.loc[:, numeric])
        matrix[:, starts[numeric]] = np.where(np.isnan(numbers), self.medians_[numeric], numbers)
        columns = (column for _, column in table.loc[:, ~numeric].items())
        for column, start, known in zip(columns, starts[~numeric], self.categories_, strict=True):
            codes = _codes(column, known)
            rows = np.flatnonzero(codes >= 0)
            matrix[rows, start + codes[rows]] = 1
        return matrix

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """Return the output's column names; a category's is ``column=category``."""
        check_is_fitted(self)
        if input_features is None:
            default = [f"x{position}" for position in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", default)
        categories, names = iter(self.categories_), []
        for name, categorical in zip(input_features, self.categorical_, strict=True):
            names += [f"{name}={one}" for one in next(categories)] if categorical else [str(name)]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _stack(X: MatrixLike) -> tuple[pd.DataFrame, list[int] | None]:
    """All rows or instances in one frame, and the bags' sizes if there are bags."""
    if isinstance(X, pd.Series) or (isinstance(X, np.ndarray) and X.ndim in (1, 3)):
        X = list(X)
    if not (isinstance(X, list | tuple) and X and np.ndim(X[0]) == 2):
        return _frame(X), None
    for position, bag in enumerate(X):
        if np.ndim(bag) != 2 or np.shape(bag)[1] != np.shape(X[0])[1] or not len(bag):
            raise ValueError(
                f"Bag {position} has shape {np.shape(bag)}, but each bag needs at least one "
                f"instance of {np.shape(X[0])[1]} features."
            )
    framed = all(isinstance(bag, pd.DataFrame) for bag in X)
    table = pd.concat(X) if framed else np.concatenate(X)
    return _frame(table), [len(bag) for bag in X]


def _frame(X: MatrixLike) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    rows = np.array(X, dtype=object) if isinstance(X, list) else X  # or numbers would become text
    return pd.DataFrame(check_array(rows, dtype=None, ensure_all_finite=False))


def _is_named(table: pd.DataFrame) -> bool:
    return all(isinstance(name, str) for name in table.columns)


def _is_categorical(column: "pd.Series[Any]") -> bool:
    kind = pd.api.types.infer_dtype(column)
    # Text that is blank in these rows may be filled in others.
    blank_text = column.dtype.kind == "O" and bool(column.isna().all())
    return blank_text or kind in ("string", "categorical", "mixed", "mixed-integer")


def _texts(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Values as text; a blank makes pandas hold 1 as 1.0, which is still the category "1"."""

    def text(value: Any) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    return column.astype(object).map(text, na_action="ignore")


def _categories(column: "pd.Series[Any]") -> Array:
    texts = sorted(set(_texts(column).dropna()))
    shape = (len(texts), max(map(len, texts), default=0))
    check_cells(shape, f"The categories of {column.name!r}, padded to the longest,")
    return np.array(texts, dtype=str)


def _codes(column: "pd.Series[Any]", categories: Array) -> Array:
    known = pd.Index(categories.tolist(), dtype=object)
    if not _is_categorical(column) and any(c[:1] == "0" and c[1:].isdigit() for c in known):
        raise ValueError(
            f"Column {column.name!r} holds numbers, but its categories were text with leading "
            "zeros. Read it as text, as datasets.load(path, like=encoder) does."
        )
    return np.asarray(known.get_indexer(pd.Index(_texts(column), dtype=object)))


def _numbers(table: pd.DataFrame) -> Floats:
    for name, dtype in table.dtypes.items():
        if dtype.kind in "mM":
            raise ValueError(f"Column {name!r} holds times. Turn them into numbers, or drop it.")
        if dtype.kind == "O":
            wrong = pd.to_numeric(table[name], errors="coerce").isna() & table[name].notna()
            if wrong.any():
                row = int(wrong.argmax())
                raise ValueError(
                    f"Column {name!r} should hold numbers, but row {row} has "
                    f"{table[name].iloc[row]!r}. Correct it or leave it blank."
                )
    numbers = table.astype(object).where(table.notna(), np.nan) if _has_objects(table) else table
    matrix = np.array(numbers, dtype=np.float64)
    if np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0]
        raise ValueError(
            f"Column {table.columns[column]!r} has infinity in row {row}. Correct it or leave it "
            "blank."
        )
    return matrix


def _has_objects(table: pd.DataFrame) -> bool:
    """Whether a blank may be None or pandas' NA, which NumPy cannot turn into a float."""
    return not all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in table.dtypes)
