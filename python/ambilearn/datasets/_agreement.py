"""What no part of a folder can see alone: other columns, other readings, and repeated ids."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Array, Indices
from ._dataset import Dataset
from ._names import Header, fold, tidy
from ._notes import Notes, quoted
from ._options import flag

# Among more rows, a random share of the ids is compared: the same ones in every part.
_COMPARED_IDS = 4_000_000
COPIES_ONLY = (
    "In a folder, rows that share an id are held out together only if their features are equal. "
    "Otherwise they vouch for each other, and the confidences are too high: put them into one file."
)


def check_columns(files: list[Any], options: dict[str, Any]) -> None:
    """A pattern or a range must find the same columns in every part. A source may be absent."""
    for option in (one for one in ("label_columns", "vote_columns") if one in options):
        found: dict[str, tuple[list[str], list[str]]] = {}
        for columns, file in {tuple(file.columns): file for file in files}.items():
            names = list(map(tidy, columns))
            try:
                places = Header(names).many(options[option], option)
            except ValueError:  # `load` will say why
                continue
            found[file.path.name] = names, [names[place] for place in places]
        owners = {column: part for part, (_, chosen) in found.items() for column in chosen}
        for part, (names, chosen) in found.items():
            wanted = owners.keys() if option == "label_columns" else owners.keys() & names
            if missing := sorted(wanted - set(chosen)):
                raise ValueError(
                    f"{flag(option)} finds {quoted(missing[:1])} in {owners[missing[0]]}, but not "
                    f"in {part}. Give all parts the same columns, in the same order."
                )


def label_sums(data: Dataset, rows: Indices) -> Indices:
    """A checksum of these rows' labels, whatever the other rows have."""
    keys = np.array([zlib.crc32(fold(name).encode()) for name in data.label_names], np.int64)
    sums: Indices = np.einsum("ij,j->i", data.Y[rows] == 1, keys)
    return sums if data.unlabelled is None else np.where(data.unlabelled[rows], 0, sums)


def check_reading(part: Dataset, rows: Indices, expected: Indices) -> None:
    """A part whose lists are all [0, 1], or all like [cat], does not show what they mean."""
    if (differs := label_sums(part, rows) != expected).any():
        row = rows[differs.argmax()]
        labels = [name for name, on in zip(part.label_names, part.Y[row], strict=True) if on == 1]
        raise ValueError(
            f"Row {row + 1} has the labels {quoted(labels)} in this part alone, but others beside "
            "the other parts. Write the labels as cat|dog, or as one column for each label."
        )


def id_hashes(ids: Array, n_rows: int) -> Array:
    """The different hashes of those of a part's ids that are compared, in a table of `n_rows`."""
    hashes = pd.util.hash_array(ids.astype(str).astype(object), categorize=False)
    kept = hashes <= np.uint64((2**64 - 1) * min(_COMPARED_IDS, n_rows) // n_rows)
    return np.unique(hashes[kept & (ids.astype(str) != "")])


def warn_of_shared_ids(hashes: list[Array], names: list[str], notes: Notes) -> None:
    """`hashes` and `names` have an entry for each part."""
    ordered = np.sort(np.concatenate(hashes))
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        parts = [name for name, own in zip(names, hashes, strict=True) if repeated[0] in own]
        notes.warn(
            f"The same id stands in several parts, such as {quoted(parts[:2])}. {COPIES_ONLY} If "
            "they have nothing in common, pass the column to --ignore in place of --id."
        )
