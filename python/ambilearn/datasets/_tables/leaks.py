"""Signs that a table would make cross-validation look better than the model is."""

import numpy as np
import pandas as pd

from ..._labels.cells import Notation, read_cells
from ..._labels.remedies import SEVERAL_COLUMNS
from ..._labels.spelling import NUMBER, fold, whole
from ..._utils.types import Array
from .._names import column_key
from .._notes import Notes, quoted
from .._options import Options
from .grid import Grid
from .truth_cells import TRUTH_HEADERS

_FEWEST_ROWS = 20  # below this, chance explains any pattern


def check_columns_for_leaks(
    grid: Grid,
    columns: list[int],
    Y: Array,
    label_names: list[str],
    options: Options,
    notes: Notes,
) -> None:
    notation, labelled = options.notation, ~np.isnan(Y).all(axis=1)
    places = {fold(name): place for place, name in enumerate(label_names)}
    numbered = all(name.lstrip("+-").isdigit() for name in label_names)
    leaking = []
    for column in columns:
        name, cells = grid.header.names[column], grid.columns[column]
        if grid.holds_numbers(column) and (cells[:1000] > np.floor(cells[:1000])).any():
            continue
        if len(Y) < _FEWEST_ROWS and (numbered or all(NUMBER.fullmatch(str(c)) for c in cells)):
            continue
        codes, texts = pd.factorize(cells, use_na_sentinel=False)
        if grid.holds_numbers(column):
            texts = np.array([whole(str(x)) if x == x else "" for x in texts.tolist()], object)
        if _counts_rows(texts, len(cells)):
            notes.warn(
                f"The feature {name!r} counts the rows, which leaks the label if they are sorted. "
                "Pass it to --id or --ignore."
            )
        if not any(
            max(labels, default=-1) >= 0 for labels in _places(texts[:20], places, notation)
        ):
            continue
        if len(found := _places(texts, places, notation)) != len(texts):
            continue
        named = np.array([bool(labels) and min(labels) >= 0 for labels in found])[codes]
        if named.sum() < 0.9 * np.sum((texts != "")[codes]):
            continue
        # Any small count looks like numbered labels, so it must also agree with them.
        if numbered and column_key(name) not in TRUTH_HEADERS:
            first = np.array([labels[0] if labels else 0 for labels in found])[codes]
            if not _agrees(first[named & labelled], Y[named & labelled] == 1, options.has_votes):
                continue
        leaking.append(name)
    if leaking:
        notes.warn(
            f"The values of the feature {quoted(leaking)} are label names, so it may leak the "
            f"answer. Pass it to --truth or --ignore. {SEVERAL_COLUMNS}"
        )


def _agrees(columns: Array, present: Array, noisy: bool) -> bool:
    """Whether a feature names one of its row's labels too often. Votes often miss the truth."""
    if not len(columns):
        return False
    agreement = present[np.arange(len(columns)), columns].mean()
    chance = present.mean(axis=0)[columns].mean()
    # With two classes, any telling 0/1 feature would pass the lower bar.
    lenient = noisy and len(np.unique(columns)) == present.shape[1] > 2
    return bool(chance <= 0.9 and agreement >= (chance + 0.4 * (1 - chance) if lenient else 0.95))


def _places(texts: Array, places: dict[str, int], notation: Notation) -> list[list[int]]:
    """For each text, the places among the labels of the names in it; -1 for another name."""
    try:
        cells = read_cells(texts, notation, None, str)
    except ValueError:
        return []
    return [[places.get(fold(n), -1) for n in names or ()] for names in cells.members]


def check_runs(Y: Array, notes: Notes) -> None:
    """Neighbouring rows with one candidate set are often cuts of one recording or document."""
    if len(Y) < _FEWEST_ROWS:
        return
    codes, _ = pd.factorize(
        np.array([row.tobytes() for row in np.packbits(Y == 1, axis=1)], object)
    )
    repeats = np.mean(codes[1:] == codes[:-1])
    chance = np.sum((np.bincount(codes) / len(codes)) ** 2)
    # A table that is merely sorted by class repeats single labels, but not ambiguous sets.
    ambiguous = (Y[1:] == 1).sum(axis=1) > 1
    if ambiguous.sum() < _FEWEST_ROWS / 2:
        return
    if min(repeats, np.mean((codes[1:] == codes[:-1])[ambiguous])) > 0.55 + 0.45 * chance:
        notes.warn(
            f"{repeats:.0%} of rows have the same labels as the row above. If such runs come from "
            "one source, name it with --group, or cross-validation will be too optimistic."
        )


def _counts_rows(distinct: Array, n_rows: int) -> bool:
    if len(distinct) < max(n_rows, _FEWEST_ROWS):
        return False
    if not all(text.isdecimal() and len(text) < 19 for text in distinct):
        return False
    return bool(np.ptp([int(text) for text in distinct]) == n_rows - 1)
