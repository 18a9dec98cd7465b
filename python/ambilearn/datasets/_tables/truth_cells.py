"""True labels, from a column or from a second table. They may be known for some rows only."""

import numpy as np
import pandas as pd

from ..._labels.cells import read_cells
from ..._labels.reading import label_positions
from ..._utils.types import Array
from .._files import check_cells
from .._names import spellings
from .._notes import Notes, counted, quoted
from .._options import Options
from .grid import Grid
from .label_cells import LABELS_OF_WHOLE
from .roles import Roles
from .side import content_columns, id_column, named_column, require_ids, rows_of, side_table
from .taxonomy import Taxonomy

TRUTH_HEADERS = ("truth", "true", "truelabel", "gold", "groundtruth", "label", "class", "answer")
NO_TRUTH = "--truth is blank in every row. Fill some in, or pass it to --ignore."


def true_names(
    grid: Grid, roles: Roles, bags: Array | None, options: Options, tree: Taxonomy, notes: Notes
) -> Array:
    """Each row's true label, or None."""
    if options.truth_table is None:
        assert roles.truth is not None
        return _names(grid, roles.truth, options, tree)
    keys = require_ids(grid, roles.id, "--truth") if bags is None else bags
    codes, ids = pd.factorize(keys)
    key_column = roles.id if bags is None else roles.bag
    assert key_column is not None
    with side_table(options.truth_table, "--truth", options, set(ids), notes) as table:
        key = id_column(table, grid.header.names[key_column])
        others = [column for column in content_columns(table) if column != key]
        column = others[0] if len(others) == 1 else named_column(table, TRUTH_HEADERS, others)
        if column is None:
            raise ValueError(
                f"It needs the columns id and truth, but has {quoted(table.header.names)}."
            )
        given = require_ids(table, key, "it")
        rows, names = rows_of(given, ids), _names(table, column, options, tree)
        if (rows < 0).all():
            raise ValueError(
                f"None of its ids, such as {quoted(given[:2])}, is among the data's, such as "
                f"{quoted(ids[:2])}. Name the right ids with --id."
            )
    if (rows < 0).any():
        notes.warn(
            f"--truth has {counted(int(np.sum(rows < 0)), 'id')} that the data lacks (first "
            f"{quoted(given[rows < 0][:1])}); those are passed over."
        )
    truth = np.full(len(ids), None, dtype=object)
    truth[rows[rows >= 0]] = names[rows >= 0]
    return truth[codes]


def _names(grid: Grid, column: int, options: Options, tree: Taxonomy) -> Array:
    cells = grid.text(column)
    found = read_cells(cells, options.notation, None, lambda row: grid.place(row, column))
    if found.indicators is None:
        members = [tree.expand(names or []) for names in found.members]
        rows = [members[code] for code in found.codes]
    else:
        rows = [list(map(str, np.flatnonzero(marks == 1))) for marks in found.indicators]
    for row in (row for row, names in enumerate(rows) if len(names) > 1):
        raise ValueError(
            f"{grid.place(row, column)} must hold one true label, but {quoted([cells[row]])} "
            "stands for several. Leave it blank if the truth is not known."
        )
    return np.array([names[0] if names else None for names in rows], dtype=object)


def add_truth(
    Y: Array, known: list[str], truth: Array, options: Options
) -> tuple[Array, list[str], Array]:
    """Return the labels with any that only the truth has, and each row's column, or NaN."""
    filled = pd.notna(truth)
    if not filled.any() and not LABELS_OF_WHOLE.get():
        raise ValueError(NO_TRUTH)
    given = truth[filled].tolist()
    spelt = {} if options.match_case else spellings(given, known)
    given = [spelt.get(name, name) for name in given]
    # A true label that is nobody's candidate gets a column of zeros, so that it can be indexed.
    names = [*known, *sorted(set(given) - set(known))]
    check_cells((len(Y), len(names)), "The label matrix")
    y_true = np.full(len(truth), np.nan)
    y_true[filled] = label_positions(np.array(given, object), np.array(names, object))
    return np.pad(Y, ((0, 0), (0, len(names) - len(known)))), names, y_true
