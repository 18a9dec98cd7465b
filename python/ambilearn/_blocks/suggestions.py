"""Tables of the label entries that look wrong, and keys that recognise training rows."""

import numpy as np
import pandas as pd

from .._utils.memory import require_memory
from .._utils.types import Array, Floats, Mask, Matrix, is_sparse
from ..ops._checks import check_count
from .rows import row_blocks


def empty_scores(labels: Floats, top: int | None) -> Floats:
    """Check `top` and the memory that `rank_entries` will need, and return room for the scores."""
    if top is not None:
        check_count(top, "top")
    require_memory((32 if top else 72) * labels.size, "The table of labels", "Pass X in parts.")
    return np.empty(labels.shape)


def rank_entries(scores: Floats, among: Mask, classes: Array, top: int | None) -> pd.DataFrame:
    """Return the `row`, `label` and `score` (from 0 to 1) of the marked entries, best first."""
    entries = np.flatnonzero(among)
    if top is not None and top < len(entries):
        values = scores.ravel()[entries]
        entries = entries[values >= np.partition(values, -top)[-top]]
    entries = entries[np.argsort(-scores.ravel()[entries], kind="stable")[:top]]
    positions, columns = np.divmod(entries, scores.shape[1])
    found = scores[positions, columns].clip(0, 1)
    return pd.DataFrame({"row": positions, "label": classes[columns], "score": found})


def key_multipliers(width: int) -> Array:
    """Return the fixed random numbers that `row_keys` needs."""
    return np.frombuffer(np.random.default_rng(0).bytes(8 * width), np.uint64).copy()


def row_keys(rows: Matrix, multipliers: Array) -> Array:
    """A random linear function of each row's bits, modulo 2^64: the same for dense and CSR."""
    if is_sparse(rows):
        totals = np.append(np.uint64(0), (_bits(rows.data) * multipliers[rows.indices]).cumsum())
        return np.asarray(np.diff(totals[rows.indptr]))
    return np.concatenate([_bits(rows[block]) @ multipliers for block in row_blocks(len(rows))])


def _bits(values: Floats) -> Array:
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # adding zero unifies -0 and 0
    # Round numbers differ in their high bits only, which a product would push out.
    return bits ^ (bits >> np.uint64(32))
