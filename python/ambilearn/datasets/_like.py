"""The schema that `like=` asks of a new file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ._dataset import Dataset, numbered
from ._encoder import TableEncoder
from ._schema import TableSchema


def schema_of_features(like: TableEncoder | Sequence[str], rest: TableSchema) -> TableSchema:
    """`rest` with the features of an encoder, or with features of these names."""
    if not isinstance(like, TableEncoder):
        return replace(rest, feature_names=list(map(str, like)), categories={}, as_frame=False)
    check_is_fitted(like)
    names = np.asarray(vars(like).get("feature_names_in_", numbered(like.n_features_in_))).tolist()
    pairs = zip(np.array(names)[like.categorical_].tolist(), like.categories_, strict=True)
    in_file = dict(zip(like._input_names(), names, strict=True))  # files count columns from 1
    if len(like.image_columns_) > 1:
        raise ValueError("like has several image columns, but load reads one. Use pandas for it.")
    return replace(
        rest,
        feature_names=names,
        categories={name: categories.tolist() for name, categories in pairs},
        as_frame=True,
        text=[in_file[name] for name in like.text_columns_],
        image=in_file[like.image_columns_[0]] if like.image_columns_ else None,
        embedding=like.embedding,
    )


def schema_of_data(data: Dataset) -> TableSchema:
    """The data set may have been made by hand, or changed since it was read."""
    schema = data.schema or TableSchema()
    tables, categories = data.X if data.task.bags else [data.X], {}
    if as_frame := isinstance(tables[0], pd.DataFrame):
        plain = pd.concat(tables).drop(columns=[*data.text, *filter(None, [data.image])])
        if plain.size:
            categories = schema_of_features(TableEncoder().fit(plain), schema).categories
    return replace(
        schema,
        feature_names=list(map(str, data.feature_names)),
        text=list(data.text),
        categories=categories,
        image=data.image,
        embedding=data.embedding,
        as_frame=as_frame,
        task=str(data.task),
        label_names=list(map(str, data.label_names)),
    )
