"""The last steps for the data of every format: order it like other data, check it, record it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._labels.annotations import Annotations
from .._labels.notes import Notes, counted, quoted
from .._labels.remedies import SEVERAL_ROWS
from .._utils.types import Array, is_sparse
from ..ops._jobs import in_blocks
from ._dataset import Dataset, UnframedVotes, changed, current_schema
from ._like import align_features
from ._matrices import dense, warn_of_blanks
from ._options import Options
from ._settling import align_labels, warn_of_one_class


def finish(data: Dataset, options: Options, notes: Notes) -> Dataset:
    if like := options.like:
        data = align_features(data, like.feature_names)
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
    data = replace(data, schema=current_schema(data))
    if data.schema and not (like or options.is_part):
        warn_of_one_class(data.task, data.schema.given_labels, notes)
    if data._votes is not None:
        rated = any(note.code == "rating" for note in notes.lines)
        data = _with_votes(data, replace(data._votes, rated=rated))
    return changed(data, test=data.test and finish(data.test, options, notes))


def _with_votes(data: Dataset, votes: Annotations) -> Dataset:
    assert data.schema is not None
    if votes.classes.tolist() != data.label_names:
        votes = votes.among(data.label_names)
    names = votes.source_names
    schema = replace(data.schema, sources=names.tolist(), tallied=names[votes.tallied].tolist())
    return replace(data, votes=UnframedVotes(votes, data.ids), schema=schema, _votes=votes)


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
