"""LIBSVM text, and the extreme-classification form of it, which has a header of sizes.

A row is `label,label index:value ...`. A row with no label starts with a space, and a line of only
spaces is a row with no label and no feature. Features count from 1 unless an index 0 occurs, and
the labels are those that occur. With a first line of `rows features labels`, both count from 0, and
the sizes are checked.
"""

import io
import re
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from ..._labels.notes import Notes, counted
from ...base import Task
from .._dataset import Dataset
from .._files import LABELS, check_cells, check_columns, parsing, read_text
from .._matrices import feature_matrix
from .._options import ROLES, Options
from .._settling import evident_task, settle_task

_SIZES = re.compile(r"([0-9]{1,30}) +([0-9]{1,30}) +([0-9]{1,30})[ \t\r]*\n")
_ROW = re.compile(r"^[-+0-9.,]*+[ \t]++(?:qid:)?[0-9]++(?::[-+0-9.eE]++)?(?=\s|$)", re.MULTILINE)
_LABELS_ALONE = re.compile(r"[-+0-9.,]++[ \t]*+")
_PAIR = re.compile(r"\s[0-9]+:[-+.0-9]")
_FILLED, _SPACES, _EMPTY = 1, 2, 3


def is_libsvm(text: str) -> bool:
    """Whether the first line with more than labels is a row of `index:value` pairs, or sizes."""
    lines = [line for line in text[:100_000].splitlines() if line.strip() and line[0] != "#"]
    lines = list(dropwhile(_LABELS_ALONE.fullmatch, lines))
    return bool(lines and _ROW.match(lines[0]) and any(map(_PAIR.search, lines[:20])))


def read_libsvm(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("LIBSVM text", *ROLES, "categorical", "xml")
    text = read_text(path, options.encoding)
    if header := _SIZES.match(text):
        n_rows, n_features, n_labels = map(int, header.groups())
        check_columns(n_features, "features")
        LABELS.check(n_labels, f"It claims {n_labels:,} labels")
        check_cells((n_rows, n_labels), "The label matrix")
        text = text[header.end() :]
    X, labels = _rows(text, n_rows if header else None, notes)
    values = np.array([label for row in labels for label in row])
    if not (np.isfinite(values) & (values == values.round())).all():
        raise ValueError("Its labels must be whole numbers; it looks like regression data.")
    if header:
        classes, start = np.arange(n_labels), 0
        if len(labels) != n_rows or X.shape[1] > n_features or not np.isin(values, classes).all():
            raise ValueError(
                f"Its header claims {n_rows} rows, {n_features} features and {n_labels} labels, "
                f"counted from 0, but it has {len(labels)} rows, features up to {X.shape[1] - 1} "
                f"and labels up to {values.max(initial=0):.0f}. It may be cut short."
            )
    else:
        classes, start = np.unique(values), int(X.indices.min(initial=1) > 0)
        n_features = X.shape[1] - start
        check_columns(n_features, "features")
        check_cells((len(labels), len(classes)), "The label matrix")
        if options.like:  # features that are 0 in every row leave no trace in the file
            start = int(start and options.like.feature_names[0] != "f0")
            n_features = max(X.shape[1] - start, len(options.like.feature_names))
    if not n_features:
        raise ValueError("It has no features.")
    notes.say("libsvm", "Read as LIBSVM text, with features counted from {start}.", start=start)
    X.resize(len(labels), n_features + start)
    Y = np.zeros((len(labels), len(classes)), dtype=np.float32)
    rows = np.repeat(np.arange(len(labels)), [len(row) for row in labels])
    Y[rows, np.searchsorted(classes, values)] = 1
    data = Dataset(
        feature_matrix(X[:, start:], notes),
        Y,
        Task.MULTILABEL if header else evident_task(Y, bags=False),
        label_names=[str(int(label)) for label in classes],
        feature_names=[f"f{index}" for index in range(start, start + n_features)],
    )
    return settle_task(data, options.task, notes, stated=bool(header))


def _rows(text: str, n_claimed: int | None, notes: Notes) -> tuple[Any, list[tuple[float, ...]]]:
    """scikit-learn writes a row with no label and no feature as one space, but does not read it."""
    content = text.encode()
    with parsing("LIBSVM text"):
        X, labels = load_svmlight_file(io.BytesIO(content), multilabel=True, zero_based=True)
    if not labels:
        raise ValueError("It has no data rows.")
    kinds = np.fromiter(filter(None, map(_kind_of_line, io.BytesIO(content))), dtype=np.int8)
    if len(kinds) != n_claimed:  # only a header can show that empty lines are rows
        if n_claimed is None and not np.trim_zeros(kinds != _EMPTY).all():
            notes.warn(
                "empty-lines",
                "Empty lines between its rows are passed over. A row with no label and no "
                "feature is written as one space.",
            )
        kinds = kinds[kinds != _EMPTY]
    filled = kinds == _FILLED
    if filled.all() or len(labels) == n_claimed:
        return X, labels
    single = n_claimed is None and all(len(row) == 1 for row in labels)
    (notes.warn if single else notes.say)(
        "blank-rows",
        "It has {rows} (first data row {first}), with no label and no feature. Remove such "
        "lines if they are not rows.",
        rows=counted(np.sum(~filled), "blank row"),
        first=filled.argmin() + 1,
    )
    starts, read = X.indptr[np.r_[0, np.cumsum(filled)]], iter(labels)
    X = sparse.csr_array((X.data, X.indices, starts), shape=(len(filled), X.shape[1]))
    return X, [next(read) if is_filled else () for is_filled in filled]


def _kind_of_line(line: bytes) -> int | None:
    """None for a comment, and for spaces after the last line."""
    if start := line.lstrip()[:1]:
        return None if start == b"#" else _FILLED
    if not line.endswith(b"\n"):
        return None
    return _SPACES if line.strip(b"\r\n") else _EMPTY
