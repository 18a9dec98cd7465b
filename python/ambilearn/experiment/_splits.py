"""Cutting rows into folds."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator, GroupKFold, KFold
from sklearn.utils import check_random_state

from .._labels.groups import read_groups
from .._labels.reading import read_assignments
from .._utils.types import Array, Indices, MatrixLike, Seed, count_samples

Split: TypeAlias = tuple[Indices, Indices]


class IterativeStratifiedKFold(BaseCrossValidator):
    """Folds that share each label's rows as evenly as they can, for rows with several labels.

    This is the iterative stratification of Sechidis, Tsoumakas and Vlahavas (2011). It takes the
    label with the fewest rows left, and gives each of those rows to the fold that most lacks the
    label; ties go to the fold that most lacks rows, and then to chance. Folds may differ a little
    in size. Beyond the paper, `groups` stay whole, and a fold is never empty. The cost is
    O(n_rows n_splits + n_labels^2), beside reading the labels.

    Parameters
    ----------
    n_splits : int, default=10
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> Y = np.array([[1, 1], [1, 1], [1, 0], [1, 0], [0, 0], [0, 0]])
    >>> [Y[test].sum(axis=0).tolist() for _, test in IterativeStratifiedKFold(2).split(Y, Y)]
    [[2, 1], [2, 1]]
    """

    def __init__(self, n_splits: int = 10, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(
        self, X: MatrixLike, y: MatrixLike, groups: MatrixLike | None = None
    ) -> Iterator[Split]:
        """Yield (train, test) row numbers. `y` holds labels in any form; NaN counts as absent."""
        n_rows = count_samples(X)
        present = sparse.csr_array(
            read_assignments(y, n_rows, allow_unknown=True, name="y")[0] == 1
        )
        codes = read_groups(groups, n_rows, allow_blank=True)
        _check_count(self.n_splits, n_rows, codes)
        rows = np.arange(n_rows)
        units = rows if codes is None else codes
        counts = sparse.csr_array((np.ones(n_rows), (units, rows))) @ present
        folds = _share_out(counts, np.bincount(units), self.n_splits, self.random_state)[units]
        for fold in range(self.n_splits):
            yield rows[folds != fold], rows[folds == fold]


def _share_out(counts: Any, sizes: Indices, n_folds: int, seed: Seed) -> Indices:
    """The fold of each unit, from the units x labels counts and the units' numbers of rows."""
    random, by_label = check_random_state(seed), counts.tocsc()
    left = counts.sum(axis=0)
    held, filled = np.zeros((len(left), n_folds)), np.zeros(n_folds)
    folds, chance = np.full(len(sizes), -1), random.random_sample((len(sizes), n_folds))
    n_waiting = len(sizes)
    while n_waiting:
        if left.any():
            label = np.where(left > 0, left, np.inf).argmin()
            units = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
            wanted = held[label]
        else:  # rows with no label even out the sizes
            units, wanted = np.arange(len(sizes)), filled
        units = random.permutation(units[folds[units] < 0])
        for unit in units[np.argsort(-sizes[units], kind="stable")]:
            need = filled if n_waiting <= n_folds - np.count_nonzero(filled) else wanted
            fold = folds[unit] = np.lexsort((chance[unit], filled, need))[0]
            own = slice(*counts.indptr[unit : unit + 2])
            held[counts.indices[own], fold] += counts.data[own]
            left[counts.indices[own]] -= counts.data[own]
            filled[fold] += sizes[unit]
            n_waiting -= 1
    return folds


def _check_count(n_folds: Any, n_rows: int, groups: Array | None) -> None:
    units, count = ("rows", n_rows) if groups is None else ("groups", groups.max() + 1)
    if not (isinstance(n_folds, Integral) and 2 <= int(n_folds) <= count):
        raise ValueError(f"Cannot make {n_folds} folds of {count} {units}: give from 2 to {count}.")


def describe_splits(cv: Any, count: int, *, grouped: bool, test_part: bool) -> str:
    """In words, for reports. `test_part` says whether the data set has one."""
    word = cv if isinstance(cv, str) else None
    if word in ("auto", "stored") and test_part:
        return "one stored test part"
    if word == "stored":
        return f"{count} stored folds"
    whole = " of whole groups" * grouped
    if word == "auto" or isinstance(cv, Integral):
        return f"{count} shuffled folds{whole}"
    if word == "stratified":
        return f"{count} stratified folds{whole}"
    if hasattr(cv, "split"):
        seed = getattr(cv, "random_state", None)
        own = f" (its seed is {seed})" if isinstance(seed, Integral) else ""
        return f"{count} splits by {type(cv).__name__}{own}"
    return f"{count} given split{'s' * (count > 1)}"


def make_splits(cv: Any, X: Any, Y: Array, groups: Array | None, seed: int | None) -> list[Split]:
    n_rows = len(Y)
    if isinstance(cv, Integral):
        _check_count(cv, n_rows, groups)
        cv = (KFold if groups is None else GroupKFold)(int(cv), shuffle=True, random_state=seed)
    elif isinstance(cv, str) and cv == "stratified":
        cv = IterativeStratifiedKFold(random_state=seed)
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise ValueError(
            'cv must be a number of folds, "stratified", a splitter, (train, test) pairs or, for a '
            f'Dataset, "stored" or "auto"; not {cv!r}.'
        )
    rows = np.arange(n_rows)
    target = Y.argmax(axis=1) if (Y.sum(axis=1) == 1).all() else Y  # stratifying needs a vector
    pairs = cv.split(X, target, groups) if hasattr(cv, "split") else cv
    splits = [(rows[train], rows[test]) for train, test in pairs]
    if not splits or not all(len(part) for split in splits for part in split):
        raise ValueError("cv must give at least one split, each with training and test rows.")
    for fold, (train, test) in enumerate(splits):
        if (both := np.intersect1d(train, test)).size:
            raise ValueError(
                f"cv has row {both[0]} in both the training and the test part of fold {fold}. "
                "If these are 0/1 masks, convert them to bool."
            )
    return splits
