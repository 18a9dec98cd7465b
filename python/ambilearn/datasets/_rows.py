"""What is checked of the rows of every format: ids that repeat, and marks for "no label"."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._labels.doubts import warn_of_markers
from .._labels.notes import Notes, counted, quoted
from .._labels.remedies import SEVERAL_ROWS
from .._labels.spelling import label_key
from .._utils.types import Array
from ..base import Task
from ._dataset import Dataset
from ._matrices import in_blocks
from ._options import Options
from ._settling import for_samples, settle_task


def group_repeated_ids(ids: Array, groups: Array | None, notes: Notes) -> Array | None:
    """Put the rows of one id into one group, so that no fold is tested on an item that it saw."""
    if _surely_distinct(ids):
        return groups
    codes, _ = pd.factorize(ids, use_na_sentinel=False)
    blank = ids == ""
    codes[blank] = len(ids) + np.flatnonzero(blank)
    _, first, codes, sizes = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    if (sizes == 1).all():
        return groups
    notes.warn(
        "repeated-ids",
        "The same id stands in several rows for {ids} (first {first}). Each row is answered "
        "by itself, and cross-validation keeps the rows of an id in one fold. {remedy} If they "
        "have nothing in common, pass the column to {--ignore} in place of {--id}.",
        ids=counted(int(np.sum(sizes > 1)), "id"),
        first=quoted([ids[first[sizes > 1].min()]]),
        remedy=SEVERAL_ROWS,
    )
    if groups is None:
        return codes.astype(str) if blank.any() else ids
    # Groups that share an id become one, under the name of the first.
    own, names = pd.factorize(groups, use_na_sentinel=False)
    links = sparse.coo_array((np.ones(len(own)), (own, own[first][codes])), shape=(len(names),) * 2)
    _, joined = connected_components(sparse.csr_matrix(links), directed=False)
    leaders = np.unique(joined, return_index=True)[1]
    return np.asarray(names)[leaders[joined[own]]]


def _surely_distinct(ids: Array) -> bool:
    """Whether NumPy's fixed-width texts all differ in a hash, which needs no Python strings."""
    if ids.dtype.kind != "U":
        return False
    letters = np.ascontiguousarray(ids).view(np.uint32).reshape(len(ids), ids.itemsize // 4)
    factors = np.random.default_rng(0).integers(2**63, size=letters.shape[1], dtype=np.uint64)
    hashes = np.concatenate(
        in_blocks(lambda rows: np.einsum("ij,j->i", letters[rows], factors), *letters.shape)
    )
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())


def drop_unlabelled(data: Dataset, options: Options, notes: Notes) -> Dataset:
    """Honour `unlabelled` in a format that declares its classes, the mark among them."""
    marked = np.array([label_key(name) in options.unlabelled for name in data.label_names], bool)
    test = data.test and drop_unlabelled(data.test, options, notes)
    if not marked.any():
        if data.task.one_label:
            warn_of_markers(data.label_names, notes)
        return replace(data, test=test)
    if marked.all():
        raise ValueError("Its labels are all blank.")
    Y = data.Y[:, ~marked]
    Y[(data.Y[:, marked] == 1).any(axis=1) & ~(Y == 1).any(axis=1)] = np.nan
    y_true = data.y_true
    if y_true is not None and y_true.ndim == 2:
        y_true = y_true[:, ~marked]
    elif y_true is not None:
        y_true = None if marked[y_true].any() else (np.cumsum(~marked) - 1)[y_true]
    data = replace(
        data,
        Y=Y,
        task=for_samples(Task.PARTIAL, bags=data.task.bags) if data.task.one_label else data.task,
        label_names=[name for name, out in zip(data.label_names, marked, strict=True) if not out],
        y_true=y_true,
        test=test,
    )
    return settle_task(data, options.task, notes, stated=False)
