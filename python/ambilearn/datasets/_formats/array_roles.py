"""Which variable of a .mat or .npz file holds the features, which the labels, and so on."""

import re
from math import prod
from typing import Any

import numpy as np

from ..._labels.notes import quoted
from ..._utils.note import Option, refusal
from ..._utils.types import Array
from .._files import check_cells
from .._matrices import as_texts, dense
from .._options import Options

# Partial multi-label sets use these names, and so do some sets with one true label.
_OPEN_CANDIDATES = ("partial_labels", "candidate_labels")
_USUAL_NAMES = {
    "features": ("data", "x", "bags", "features"),
    "candidates": ("partial_target", "p_target", "y_p", "candidates", *_OPEN_CANDIDATES),
    "labels": ("target", "targets", "y", "labels", "label"),
    "truth": ("y_true", "truth"),
    "label_names": ("label_names", "class_name", "class_names", "classes"),
    "feature_names": ("feature_names",),
    "id": ("ids", "id"),
    "group": ("groups", "group"),
    "bag": ("bag", "bag_ids", "bag_id"),
    "train_rows": ("tr_idx",),
    "test_rows": ("te_idx",),
}
_PART = re.compile(r"^(train|test)[_.]?|[_.]?(train|test)$")


def find_roles(variables: dict[str, Any], part: str, options: Options) -> dict[str, str]:
    """The variable of each role, in the "train" or the "test" part."""
    names: dict[str, str] = {}
    # Of `Y` and `y`, the capital sorts first: it is the label matrix, and `y` the truth.
    for name in sorted(variables):
        marked, stem = _PART.search(name.lower()), _stem(name)
        role = next((role for role, usual in _USUAL_NAMES.items() if stem in usual), None)
        own = (marked[1] or marked[2] if marked else "train") == part
        if role and (own or role.endswith("names")):
            second = role == "labels" and stem == "y" and role in names
            names.setdefault("truth" if second else role, name)
    if part == "train":
        names = _with_options(names, variables, options)
    if "candidates" in names and "labels" in names:
        names.setdefault("truth", names.pop("labels"))
    return names


def may_hold_label_sets(name: str) -> bool:
    """Whether several of the candidates in a variable of this name may be true."""
    return _stem(name) in _OPEN_CANDIDATES


def _stem(name: str) -> str:
    return _PART.sub("", name.lower()).rpartition(".")[2]


def _with_options(
    names: dict[str, str], variables: dict[str, Any], options: Options
) -> dict[str, str]:
    for role in ("features", "labels", "truth", "id", "group", "bag"):
        if (given := vars(options)[role]) is None:
            continue
        name = given if isinstance(given, str) else ",".join(given)
        if name not in variables:
            raise refusal(
                "no-such-variable",
                "{option} names {name!r}, but its variables are {names}.",
                option=Option.named(role),
                name=name,
                names=quoted(variables),
            )
        if role == "labels" and names.get("candidates") == name:
            continue
        names = {other: used for other, used in names.items() if used != name} | {role: name}
        if role == "labels":
            names.pop("candidates", None)
    return names


def bag_labels(cells: Array, name: str, n_named: int) -> dict[str, tuple[str, Array]]:
    """A name and a value for each role in a cell with one row for each bag.

    A row holds the bag, then its class, its 0/1 labels or a list of class numbers, and then
    perhaps its true class. If the file names `n_named` classes, the numbers count them from 1.
    """
    second = f"{name}(:, 2)"
    check_cells((sum(prod(cell.shape) for cell in cells[:, 1]),), second, 8)
    rows = [dense(cell, second) for cell in cells[:, 1]]
    if all(row.size <= 1 for row in rows):
        return {"labels": (second, cells[:, 1])}
    if any(row.dtype.kind not in "biuf" or row.size not in (0, 1, *row.shape) for row in rows):
        raise ValueError(f"Each cell of {second} must hold a bag's labels, as a vector of numbers.")
    roles, truth = {}, np.zeros(0)
    if cells.shape[1] > 2 and all(
        prod(cell.shape) == 1 and cell.dtype.kind in "iuf" for cell in cells[:, 2]
    ):
        truth = np.array([dense(cell, name).item() for cell in cells[:, 2]], dtype=float)
        roles["truth"] = (f"{name}(:, 3)", truth)
    sizes, values = [row.size for row in rows], np.concatenate([row.ravel() for row in rows])
    if len(set(sizes)) == 1 and np.isin(values, (-1, 0, 1)).all():
        return roles | {
            "candidates" if roles else "labels": (second, values.reshape(len(rows), -1))
        }
    classes = np.union1d(values, truth)
    if not (np.isfinite(classes) & (classes == classes.round())).all():
        raise ValueError(f"The classes in {name!r} must be whole numbers.")
    if n_named:
        if classes[0] < 1 or classes[-1] > n_named:
            raise ValueError(f"The classes in {name!r} must be numbers from 1 to {n_named}.")
        classes = np.arange(1.0, n_named + 1)
    check_cells((len(rows), len(classes)), "The label matrix")
    Y = np.zeros((len(rows), len(classes)), dtype=bool)
    Y[np.repeat(np.arange(len(rows)), sizes), np.searchsorted(classes, values)] = True
    if not n_named:
        roles["label_names"] = (f"the numbers in {name}", as_texts(classes))
        if truth.size:
            roles["truth"] = (roles["truth"][0], as_texts(truth))
    return roles | {"candidates": (second, Y)}
