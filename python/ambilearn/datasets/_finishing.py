"""The last steps for the data of every format: order it like other data, check it, record it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._labels.notes import Notes
from .._utils.types import is_sparse
from ._dataset import Dataset, numbered
from ._matrices import dense, warn_of_blanks
from ._names import Header
from ._options import Options
from ._rows import group_repeated_ids
from ._schema import TableSchema
from ._settling import align_labels


def finish(data: Dataset, options: Options, notes: Notes) -> Dataset:
    if like := options.like:
        data = _align_features(data, like.feature_names)
        if options.needs_labels and not options.is_part:
            data = align_labels(data, like.label_names, notes)
    for kind, names in (("label", data.label_names), ("feature", data.feature_names)):
        if len(set(names)) < len(names):  # a set is far smaller than an index of a million names
            repeated = names[pd.Index(names).duplicated().argmax()]
            raise ValueError(f"Two {kind}s are named {repeated!r}. Rename one.")
    if data.ids is not None and data.label_names and not options.is_part:
        data = replace(data, groups=group_repeated_ids(np.asarray(data.ids), data.groups, notes))
    # The reader of a table, which has made the schema, has counted its blanks too.
    has_blanks = data.schema is None and _check_cells(data, notes)
    if has_blanks or (like and like.as_frame):
        X = dense(data.X, "The features") if is_sparse(data.X) else data.X
        data = replace(data, X=replace(data, X=X).feature_frame)
    data = _with_schema(_with_vote_frame(data))
    return replace(data, test=data.test and finish(data.test, options, notes))


def _with_vote_frame(data: Dataset) -> Dataset:
    if (votes := data._votes) is None:
        return data
    if votes.classes.tolist() != data.label_names:
        votes = votes.among(data.label_names)
    frame = votes.to_frame(data.ids)
    return replace(data, votes=frame, _votes=votes, _votes_as_read=frame.copy())


def _with_schema(data: Dataset) -> Dataset:
    schema = replace(
        data.schema or TableSchema(),
        feature_names=data.feature_names,
        as_frame=isinstance(data.X[0] if data.task.bags else data.X, pd.DataFrame),
        task=str(data.task),
        label_names=data.label_names,
    )
    if (votes := data._votes) is not None:
        names = votes.source_names
        schema = replace(schema, sources=names.tolist(), tallied=names[votes.tallied].tolist())
    return replace(data, schema=schema)


def _align_features(data: Dataset, wanted: list[str]) -> Dataset:
    own = data.feature_names
    if own == wanted:
        return data
    unnamed = own == numbered(len(own)) or wanted == numbered(len(wanted))
    if unnamed and set(own) != set(wanted):  # one has positions only
        if len(own) != len(wanted):
            raise ValueError(f"It has {len(own)} features, but the training data {len(wanted)}.")
        return replace(data, feature_names=wanted)
    columns = Header(own).required(wanted)
    X = [bag[:, columns] for bag in data.X] if data.task.bags else data.X[:, columns]
    return replace(data, X=X, feature_names=wanted)


def _check_cells(data: Dataset, notes: Notes) -> bool:
    """Refuse infinity, and say whether some features are blank."""
    counts = np.zeros(len(data.feature_names), np.intp)
    for rows in data.X if data.task.bags else [data.X]:
        if np.isfinite(rows.data if is_sparse(rows) else rows).all():
            continue
        if np.isinf(matrix := dense(rows, "The features")).any():
            row, column = np.argwhere(np.isinf(matrix))[0]
            where = "a bag" if data.task.bags else f"data row {row + 1}"
            raise ValueError(f"The feature {data.feature_names[column]!r} is infinite in {where}.")
        counts += np.isnan(matrix).sum(axis=0)
    return warn_of_blanks(counts, data.feature_names, notes)
