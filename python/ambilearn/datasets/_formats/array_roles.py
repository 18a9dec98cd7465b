"""Which variable of a .mat or .npz file holds the features, which the labels, and so on."""

import re
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ..._labels.notes import Notes, quoted
from ..._utils.note import Option, refusal
from ..._utils.types import Array, is_sparse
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


@dataclass(frozen=True)
class Variable:
    name: str
    value: Any
    from_cell: bool = False  # a column of a cell that has one row for each bag

    @property
    def may_hold_label_sets(self) -> bool:
        """Whether several of the candidates in a variable of this name may be true."""
        return _stem(self.name) in _OPEN_CANDIDATES


@dataclass(frozen=True)
class ArrayRoles:
    """The variables of the training or the test part, by role."""

    found: dict[str, Variable]
    names: list[str]  # of all the file's variables
    notes: Notes
    matlab: bool

    def __contains__(self, role: str) -> bool:
        return role in self.found

    def __getitem__(self, role: str) -> Variable:
        return self.found[role]

    def by_row(self, role: str, n_rows: int) -> Array:
        """A vector of `n_rows` values, or a matrix turned so that it has `n_rows` rows."""
        name = self[role].name
        values: Array = self[role].value
        if is_sparse(values) and n_rows in values.shape:
            # A label matrix of doubles would take twice the room of the labels that it becomes.
            narrow = values.dtype == float and min(values.shape) > 1
            narrow = narrow and np.isin(values.data, (-1, 0, 1)).all()
            values = dense(values.astype(np.float32) if narrow else values, repr(name))
        if values.dtype == object:
            if any(prod(c.shape) > 1 or c.dtype.kind not in "biufU" for c in values.flat):
                raise ValueError(f"Each cell of {name!r} must hold one number or one text.")
            cells = [dense(c, name).item() if prod(c.shape) else "" for c in values.flat]
            values = np.array(cells, object if any(isinstance(c, str) for c in cells) else None)
        elif values.dtype.kind not in "biufUS" or values.ndim > 2:
            raise ValueError(f"{name!r} must be a vector or a matrix of numbers or text.")
        if prod(values.shape) == n_rows and max(values.shape, default=1) == n_rows:
            return values.ravel()
        if n_rows not in values.shape or not values.size:
            raise ValueError(
                f"{name!r} has shape {values.shape}, but {n_rows} entries are needed to go with "
                f"{self['features'].name!r}, which must be rows x features."
            )
        if values.shape == (n_rows, n_rows) and not self[role].from_cell:
            turn = "target" in name.lower() or self[role].may_hold_label_sets
            layout = "labels x rows" if turn else "rows x labels"
            template = "{name!r} is square, and is read as {layout}, as its name suggests."
            self.notes.warn("square", template, name=name, layout=layout)
            return values.T if turn else values
        return values if len(values) == n_rows else values.T

    def texts(self, role: str, length: int) -> Array | None:
        if role not in self:
            return None
        if (values := self.by_row(role, length)).ndim != 1:
            raise ValueError(f"{self[role].name!r} must be a vector of {length} entries.")
        return as_texts(values)


def find_roles(variables: dict[str, Any], part: str, options: Options) -> dict[str, Variable]:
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
    return {role: Variable(name, variables[name]) for role, name in names.items()}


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
