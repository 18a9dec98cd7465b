"""Votes that come one after the other: from a long table, or as the cells of a file."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.frames import to_pandas
from .._utils.graphs import dask
from .._utils.note import Option, Place
from .._utils.parts import compute
from .._utils.types import Array, Indices, MatrixLike, is_dask
from .annotations import Annotations
from .cells import Cells, number_names, read_cells
from .classes import match_ids
from .minus_one import check_minus_one, is_no_vote, names_in
from .minus_one_signs import Usage
from .notation import Notation
from .notes import Notes, counted, quoted
from .spelling import label_key
from .tag_votes import LOST_TAGS, read_tag_cells
from .vote_arrays import kept_places
from .vote_cells import FilledCells, wide_frame
from .vote_tables import LONG_COLUMNS, factorize_cells


class _Coded(NamedTuple):
    """A column as the place of each cell among its distinct `values`, or -1 if it is missing."""

    codes: Indices
    values: Any  # an Index


def from_long(
    table: MatrixLike,
    ids: Iterable[Any] | None = None,
    *,
    minus_one: str = "auto",
    tags: bool = False,
) -> pd.DataFrame:
    """Turn a table with one vote in each row into a frame of rows x sources.

    Parameters
    ----------
    table : DataFrame with the columns ``id``, ``source`` and ``label``
        A label may be a set, such as ``"cat|dog"``. Rows whose label is missing are passed over.
        If a source votes again on one id, its last vote counts. A `DataWarning` says so, if the
        votes differ.
    ids : iterable of length n_rows, optional
        The id of each row of X, in order. An id may have no vote. By default, the table's ids in
        the order in which they first occur.
    minus_one : {"auto", "class", "blank"}, default="auto"
        Whether the label -1 is a class or means no vote, as for `AutoVote`.
    tags : bool, default=False
        Read votes for `AutoTagVote`. A source's rows on one id are then one set of tags, and a
        missing label is a vote for no tag.

    Returns
    -------
    DataFrame of shape (n_rows, n_sources)
        Its index is `ids`, and NaN marks that a source did not vote. The columns are categorical,
        or sparse in a very large frame, so a missing vote costs about one byte at most.

    Notes
    -----
    `table` and `ids` may be Dask collections. Each part is turned into integer codes, which are
    gathered here. So this process needs memory for the distinct ids, and about 150 bytes for each
    vote. The result is a local frame, which `AutoVote.fit` takes beside rows in parts.

    Examples
    --------
    >>> table = pd.DataFrame({"id": [7, 7, 9], "source": ["p", "q", "q"], "label": list("aba")})
    >>> from_long(table, [7, 8, 9])
         p    q
    7    a    b
    8  NaN  NaN
    9  NaN    a
    """
    table, ids = to_pandas(table), to_pandas(ids)
    names = list(getattr(table, "columns", ()))
    if any(names.count(column) != 1 for column in LONG_COLUMNS):
        raise ValueError(
            f"table must be a DataFrame with one column each of {quoted(LONG_COLUMNS)}, but it "
            f"has {quoted(names) or 'no columns'}. Rename them, as table.rename(columns=...) does."
        )
    keys, sources, labels = _gather(table)
    if ids is None and (keys.codes < 0).any():
        raise ValueError(f"Row {keys.codes.argmin()} of table has no id. Give it, or drop the row.")
    index = keys.values if ids is None else _read_ids(ids)
    entries = labels.values.tolist()
    written = [not isinstance(entry, str) or bool(entry.strip()) for entry in entries]
    given = np.flatnonzero(np.array([*written, False])[labels.codes] | tags & (sources.codes >= 0))
    rows = _rows_of(keys, given, index)
    if (blank := sources.codes[given] < 0).any():
        raise ValueError(
            f"Row {given[blank.argmax()]} of table has no source. Name it, or drop the row."
        )
    columns, names = pd.factorize(sources.values.to_numpy()[sources.codes[given]], sort=True)
    cells, notes = FilledCells(rows, columns, labels.codes[given], entries), Notes()
    if tags:
        codes, used = pd.factorize(cells.codes)
        cells = cells._replace(codes=codes, entries=[entries[n] if n >= 0 else "" for n in used])
        votes = read_tag_cells(cells, len(index), names, None, notes, lambda n: Place(given[n]))
        notes.raise_warnings("table")
        return votes.to_frame(index)
    notation = Notation(minus_one=check_minus_one(minus_one), caller="votes").for_votes()

    def usage() -> Usage:
        codes, used = pd.factorize(cells.codes)
        read = read_cells([entries[code] for code in used], notation, None, Place, codes)
        return Usage(read, cells.rows, cells.sources, len(index))

    declared = isinstance(table["label"].dtype, pd.CategoricalDtype)
    if is_no_vote(names_in(entries, notation), notation, None, None if declared else usage, notes):
        voted = np.array([label_key(entry) != "-1" for entry in entries], bool)[cells.codes]
        cells, given = cells.take(voted), given[voted]
    kept = _last_votes(
        cells.rows, cells.sources, cells.codes, notes, lambda vote: Place(given[vote])
    )
    notes.raise_warnings("table")
    frame = wide_frame(cells.take(kept), index, pd.Index(names, tupleize_cols=False))
    if len(kept) < np.sum(sources.codes >= 0):
        frame.attrs[LOST_TAGS] = True
    return frame


def votes_of_file(
    cells: Cells,
    rows: Indices,
    sources: Array | pd.Categorical | None,
    n_rows: int,
    notes: Notes,
    place: Callable[[int], Place],
    order: Callable[[set[Any]], list[Any]] = sorted,
    pooled: Collection[str] = (),
) -> Annotations:
    """A file's votes, wide or long: cell i is what ``sources[i]`` said of ``rows[i]``.

    Of a source's cells on one row the last counts, and `notes` says so. With no `sources`, a row's
    cells make one tally, and so do those of each `pooled` source, which stands for many people.
    `order` sorts the labels that got a vote, which are the classes.
    """
    entries = [labels or [] for labels in cells.members]
    filled = np.array(list(map(bool, entries)), bool)[cells.codes]
    given = kept_places(filled)
    names, tallied = np.array(["votes"], object), np.ones(1, bool) if sources is None else None
    if sources is None:
        columns = np.zeros(np.count_nonzero(filled), np.intp)
    else:
        columns, distinct = pd.factorize(sources[given], sort=True)
        names = np.asarray(distinct, object)
    # Small codes save much of the memory that sorting takes.
    columns = columns.astype(np.min_scalar_type(-len(names)))
    codes = cells.codes[given].astype(np.min_scalar_type(-len(entries) - 1))
    found = FilledCells(rows[given], columns, codes, entries)
    if sources is not None:
        meanings = number_names([tuple(sorted(entry)) for entry in entries])[1].astype(codes.dtype)
        if (is_pooled := np.isin(names, list(pooled))).any():
            columns = np.where(is_pooled[columns], len(names) + np.arange(len(columns)), columns)

        def place_of(vote: int) -> Place:
            return place(np.flatnonzero(filled)[vote])

        found = found.take(_last_votes(found.rows, columns, meanings[codes], notes, place_of))
    # The cells, and so the choices, come in the order in which a frame of them would be read.
    if sources is None or pooled:
        found = found.take(np.lexsort((found.sources, found.rows)))
    codes, used = pd.factorize(found.codes)
    columns = found.sources.astype(np.intp)
    found = FilledCells(found.rows, columns, codes, [entries[code] for code in used])
    classes = np.array(order({label for entry in found.entries for label in entry}))
    votes = Annotations.of_cells(found, n_rows, classes, names, True, tallied)
    return votes.with_tallies(votes.tallied | np.isin(names, list(pooled))) if pooled else votes


def _last_votes(
    rows: Indices, sources: Indices, labels: Indices, notes: Notes, place: Callable[[int], Place]
) -> Indices:
    """Each source's last vote on each row, by row and then by source. `labels` are codes.

    `notes` says what was dropped.
    """
    pairs = rows * (int(sources.max(initial=0)) + 1)
    pairs += sources
    order, is_last = pairs.argsort(kind="stable"), np.ones(len(pairs), bool)
    pairs = pairs[order]
    is_last[:-1] = pairs[1:] != pairs[:-1]
    if is_last.all():
        return order
    last, earlier = order[is_last], np.flatnonzero(~is_last)
    # The number of last votes before an earlier one is the place of its own last one.
    differs = labels[order[earlier]] != labels[last[earlier - np.arange(len(earlier))]]
    changed = order[earlier[differs]]
    if repeats := len(earlier) - len(changed):
        notes.say(
            "repeated-votes",
            "Equal repeats of a vote count once: {count} left out.",
            count=repeats,
        )
    if len(changed):
        notes.warn(
            "changed-vote",
            "{place} is a vote that its source changed later ({votes} in all). The last one "
            "counts. If the source meant that either may be true, join them in one cell, as "
            "cat|dog. If it meant that both apply, {tags}.",
            place(int(changed.min())),
            votes=counted(len(changed), "such vote"),
            tags=Option(
                "pass --task multilabel",
                "pass tags=True to from_long, or task='multilabel' to load",
            ),
        )
    return last


def _gather(table: Any) -> Sequence[_Coded]:
    if not is_dask(table):
        return _encode(table)
    parts = table[list(LONG_COLUMNS)].to_delayed()
    found = compute([dask().delayed(_encode)(part) for part in parts])
    return [_join(column) for column in zip(*found, strict=True)]


def _encode(table: pd.DataFrame) -> list[_Coded]:
    given, codes, entries = factorize_cells(table["label"])
    labels = np.full(len(table), -1)
    labels[given] = codes
    values = pd.Index(np.fromiter(entries, object, len(entries)), dtype=object)
    return [
        *(_Coded(*table[name].factorize()) for name in ("id", "source")),
        _Coded(labels, values),
    ]


def _join(parts: Sequence[_Coded]) -> _Coded:
    """One part below the other, with common codes."""
    first, *others = [part.values for part in parts if len(part.values)] or [parts[0].values]
    places, values = first.append(others).factorize()
    edges = np.cumsum([len(part.values) for part in parts])
    pairs = zip(np.split(places, edges[:-1]), parts, strict=True)
    return _Coded(np.concatenate([np.append(own, -1)[part.codes] for own, part in pairs]), values)


def _read_ids(ids: Any) -> Any:
    ids = compute([ids])[0] if is_dask(ids) else ids
    index = pd.Index(ids if hasattr(ids, "dtype") else list(ids), tupleize_cols=False)
    if (faulty := index.duplicated() | index.isna()).any():
        row = int(faulty.argmax())
        raise ValueError(
            f"ids has {quoted([index[row]])} in row {row}, which is blank or stands in an earlier "
            "row too. Give each row of X an id of its own."
        )
    return index


def _rows_of(keys: _Coded, given: Indices, index: Any) -> Indices:
    """The row of each of the `given` votes."""
    rows: Indices = np.append(match_ids(keys.values, index), -1)[keys.codes[given]]
    if (rows < 0).any():
        first = given[rows.argmin()]
        key = [*keys.values.tolist(), None][keys.codes[first]]
        remedy = (
            'Correct it, or drop the votes on other rows with table[table["id"].isin(ids)].'
            if (rows >= 0).any()
            else "No id matches: give both the same spelling and type, as astype(str) does."
        )
        raise ValueError(
            f"Row {first} of table has the id {key!r:.60}, which is not among the ids, such as "
            f"{index[:2].tolist()!r:.80}. {remedy}"
        )
    return rows
