"""What `like=` asks of a new file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ._dataset import Dataset, numbered
from ._encoder import TableEncoder
from ._options import Template


def template_of(like: Dataset | TableEncoder | Sequence[str]) -> Template:
    if isinstance(like, Dataset):
        return _of_data(like)
    if not isinstance(like, TableEncoder):
        return Template([str(name) for name in like], {}, None, as_frame=False)
    check_is_fitted(like)
    names = np.asarray(getattr(like, "feature_names_in_", numbered(like.n_features_in_))).tolist()
    pairs = zip(np.array(names)[like.categorical_].tolist(), like.categories_, strict=True)
    in_file = dict(zip(like._input_names(), names, strict=True))  # files count columns from 1
    if len(like.image_columns_) > 1:
        raise ValueError("like has several image columns, but load reads one. Use pandas for it.")
    return Template(
        names,
        {name: categories.tolist() for name, categories in pairs},
        None,
        as_frame=True,
        text=[in_file[name] for name in like.text_columns_],
        image=in_file[like.image_columns_[0]] if like.image_columns_ else None,
        embedding=like.embedding,
    )


def _of_data(data: Dataset) -> Template:
    template = Template(data.feature_names, {}, data.label_names, as_frame=False, task=data.task)
    tables = data.X if data.task.bags else [data.X]
    if not isinstance(tables[0], pd.DataFrame):
        return template
    plain = pd.concat(tables).drop(columns=[*data.text, *filter(None, [data.image])])
    return replace(
        template,
        categories=template_of(TableEncoder().fit(plain)).categories if plain.size else {},
        as_frame=True,
        text=data.text,
        image=data.image,
        embedding=data.embedding,
    )
