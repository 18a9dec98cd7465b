"""Sets of classes, each with a number. The single classes come first, in order."""

import numpy as np
import pandas as pd

from .._utils.types import Indices, Mask


def number_sets(sets: Mask, *, merge: bool = True) -> tuple[Mask, Indices]:
    """The choices x classes mask for the rows of `sets`, and each row's choice, or -1 if empty.

    Without `merge`, equal sets of several classes are not looked for, and stay apart.
    """
    n_classes, sizes = sets.shape[1], np.einsum("ij->i", sets, dtype=np.int32)
    numbers, several = np.full(len(sets), -1), np.flatnonzero(sizes > 1)
    if (single := sizes == 1).any():
        numbers[single] = sets[single].argmax(axis=1)
    codes = _number_rows(sets, several) if merge else np.arange(len(several))
    numbers[several] = n_classes + codes
    first = several[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0]
    members = np.eye(n_classes + len(first), n_classes, dtype=bool)
    sets.take(first, axis=0, out=members[n_classes:], mode="clip")
    return members, numbers


def _number_rows(sets: Mask, rows: Indices) -> Indices:
    """Equal rows get one number, in the order in which they come. 64 columns make one word."""
    packed = np.zeros((len(rows), -(-sets.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-sets.shape[1] // 8)] = np.packbits(sets, axis=1)[rows]
    codes: Indices = np.zeros(len(rows), np.intp)
    for position, word in enumerate(packed.view(np.uint64).T):
        own, distinct = pd.factorize(word)
        codes = pd.factorize(codes * len(distinct) + own)[0] if position else own
    return codes


def spans(starts: Indices, sizes: Indices) -> Indices:
    """The runs ``start, start + 1, ...`` of these sizes, one after the other."""
    found: Indices = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
    return found
