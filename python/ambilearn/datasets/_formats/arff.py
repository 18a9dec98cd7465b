"""ARFF data sets: Mulan's, MEKA's, KEEL's, relational bags, and plain single-label ones.

ARFF is read as Weka reads it: dense and sparse rows, both kinds of quotes, escapes, comments and
`?`. Only commas, ASCII spaces and control characters separate values. What a sparse row leaves out
is 0, or a nominal attribute's first declared value. Weights of rows and of attributes are not used,
and give a warning. Unlike Weka, the reader keeps a quote inside a bare word (`O'Brien`), and
refuses an unclosed quote, a value too many and hexadecimal numbers.

KEEL's additions are read too: ranges such as `real [0, 1]`, `<null>` for a missing value, `@inputs`
and `@outputs`.

The labels come from the first of these sources that names any. If another source names other
labels, or cannot be used, there is a warning.

1. `--label-columns`, or `--labels` for a class attribute.
2. The file given by `--xml`, or else Mulan's XML file beside the data: `scene.xml` serves
   `scene-train.arff`.
3. KEEL's `@outputs`: one attribute is a class, and several are labels.
4. MEKA's `-C n`, after a colon in the relation's name: the first n attributes, or the last if n is
   negative.

With none of these, the class is the attribute named `class`, or else the last one. If the last
attributes all look like yes/no labels, a warning names `--label-columns`.

Each kind of attribute is read in its own way.

- Nominal, with numbers as values: that number, unless named in `--categorical`.
- Nominal, two other values: one 0/1 feature, `name=second`.
- Nominal, more values: one 0/1 feature for each value.
- Different in every row, and a string, a nominal of over 20 values, or named like `id` or `name`:
  `ids`.
- Any other nominal with five or more values in use, and at least 90% as many as rows: refused: give
  it to `--id`, `--ignore` or `--categorical`.
- Any other string or date: left out, with a warning.
- Relational: the bags; other attributes beside it are the identifier and the labels.
"""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..._labels.notes import Notes
from ..._utils.types import Array, is_sparse
from ...base import Task
from .._dataset import Dataset
from .._files import Budget, read_text
from .._matrices import MOST_FILLED, dense, feature_matrix
from .._options import Options
from .._settling import for_samples, settle_task
from .._tables.categories import refuse_identifier
from .arff_labels import choose_labels, keel_columns, label_matrix
from .arff_syntax import Relation, parse_arff

_ID_NAME = re.compile(r"(?i)(?:^|[-_ ])(?:id|name)$")


def read_arff(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("an ARFF file", "truth", "bag")
    relation = parse_arff(read_text(path, options.encoding))
    if not relation.rows.shape[0]:
        raise ValueError("It has no data rows.")
    for owners in sorted(relation.weighted):
        notes.warn("weights", "Its {owners} have weights, which are not used.", owners=owners)
    labels = choose_labels(path, relation, options, notes)
    Y, label_names = label_matrix(relation, labels)

    attributes, header = relation.attributes, relation.header
    id_column, group = header.one(options.id, "id"), header.one(options.group, "group")
    taken = {*labels.columns, id_column, group}
    rest = [column for column in range(len(attributes)) if column not in taken]
    bags = [column for column in rest if attributes[column].kind == "relational"]
    if id_column is None:
        id_column = _identifier(relation, rest, options, bags=bool(bags))
        if id_column is not None:
            notes.say("identifier", "{name!r} is the identifier.", name=attributes[id_column].name)
            rest.remove(id_column)
    if relation.inputs and options.features is None:
        inputs = set(keel_columns(relation, relation.inputs, "@inputs"))
        if others := [column for column in rest if column not in inputs]:
            template = "Attributes that are not among its @inputs are left out: {names}."
            notes.say("not-inputs", template, names=relation.quoted(others))
        rest = [column for column in rest if column in inputs]
    if bags:
        if unused := [column for column in rest if column != bags[0]]:
            template = "Only the instances' features are used, not {names}."
            notes.warn("beside-bags", template, names=relation.quoted(unused))
        X, feature_names = _bags(relation, bags[0], options, notes)
    else:
        X, feature_names = _features(relation, rest, options, notes)
    one_label = labels.is_class or not labels.columns
    data = Dataset(
        X,
        Y,
        for_samples(Task.MULTICLASS if one_label else Task.MULTILABEL, bags=bool(bags)),
        label_names,
        feature_names=feature_names,
        ids=None if id_column is None else relation.texts(id_column),
        groups=None if group is None else relation.texts(group),
    )
    return settle_task(data, options.task, notes, stated=options.label_columns is None)


def _identifier(
    relation: Relation, columns: list[int], options: Options, *, bags: bool
) -> int | None:
    """The first attribute that differs in every row, and is named or declared like an id."""
    # In a few new rows, even a feature of the training data may differ in every row.
    known = options.like.feature_names if options.like else []
    used = {*known, *(name.partition("=")[0] for name in known)}
    if not bags:  # else these options name the instances' attributes
        header = relation.header
        named = header.many(options.categorical, "categorical")
        used |= {header.names[c] for c in named + header.many(options.features, "features")}
    rows, n_rows = relation.rows, relation.rows.shape[0]
    for column in columns:
        attribute = relation.attributes[column]
        if attribute.name in used or attribute.kind == "relational":
            continue
        if is_sparse(rows) and rows.indptr[column + 1] - rows.indptr[column] < n_rows - 1:
            continue
        likely = bags or attribute.kind == "text" or len(attribute.values) > 20
        likely = likely or bool(_ID_NAME.search(attribute.name))
        if likely and len(set(relation.texts(column))) == n_rows:
            return column
    return None


def _bags(
    relation: Relation, column: int, options: Options, notes: Notes
) -> tuple[list[Array], list[str]]:
    attribute = relation.attributes[column]
    bags = [attribute.values[max(code, 0)] for code in relation.codes(column)]
    sizes = [len(bag) for bag in bags]
    if 0 in sizes:
        raise ValueError(f"The bag of data row {sizes.index(0) + 1} is empty. Remove the row.")
    instances = Relation(attributes=attribute.children, rows=np.concatenate(bags))
    X, names = _features(instances, list(range(len(attribute.children))), options, notes)
    return np.split(dense(X, "The instances"), np.cumsum(sizes)[:-1]), names


def _features(
    relation: Relation, columns: list[int], options: Options, notes: Notes
) -> tuple[Any, list[str]]:
    """The header declares every category, so encoding them here learns nothing from the rows."""
    attributes, rows, header = relation.attributes, relation.rows, relation.header
    ignored = set(header.many(options.ignore, "ignore"))
    categorical = set(header.many(options.categorical, "categorical"))
    if options.features is not None:
        ignored |= set(columns) - set(header.many(options.features, "features"))
    columns = [column for column in columns if column not in ignored]
    if texts := [column for column in columns if attributes[column].kind == "text"]:
        template = "Attributes of text or dates are left out: {names}."
        notes.warn("text-attributes", template, names=relation.quoted(texts))
    known = set(options.like.feature_names if options.like else [])
    budget = Budget("Its nominal features")
    blocks: list[Any] = []  # runs of columns that stay as they are, or new columns
    names: list[str] = []
    for column in (column for column in columns if attributes[column].kind != "text"):
        name, values = attributes[column].name, attributes[column].values
        numbers = _numbers(values)
        # In training data that was read with `categorical`, the name itself is no feature.
        split = values and (column in categorical or f"{name}={values[-1]}" in known)
        if numbers is not None and (not split or values == ["0", "1"]):
            names.append(name)
            if values not in ([], ["0", "1"]):
                notes.say(
                    "nominal-numbers",
                    "Nominal values that are numbers are used as such, unless {--categorical}.",
                )
            stays = numbers[:-1] == list(range(len(values)))
        else:
            numbers, stays = None, len(values) == 2  # the second of two values says it all
            names += [f"{name}={value}" for value in values[int(stays) :]]
        if stays:
            if not blocks or not isinstance(blocks[-1], list):
                blocks.append([])
            blocks[-1].append(column)
            continue
        codes = relation.codes(column)
        if numbers is not None:
            budget.spend(16 * len(codes))
            blocks.append(np.array(numbers)[codes, None])
            continue
        if not options.like and not split:
            filled = [values[code] for code in codes[codes >= 0].tolist()]
            refuse_identifier(list(dict.fromkeys(filled)), len(filled), name)
        budget.spend(40 * (len(codes) + len(values) * int(np.sum(codes < 0))))
        blocks.append(_indicators(codes, len(values)))
    if not names:
        raise ValueError("No attribute is left to be a feature.")
    parts = [rows[:, block] if isinstance(block, list) else block for block in blocks]
    n_new = sum(part.shape[1] for part in parts if is_sparse(part))
    if is_sparse(rows) or n_new * rows.shape[0] > MOST_FILLED:
        return feature_matrix(sparse.hstack(list(map(sparse.csc_array, parts))), notes), names
    return feature_matrix(np.hstack([dense(part, "The features") for part in parts]), notes), names


def _indicators(codes: Array, n_values: int) -> Any:
    """One sparse 0/1 column for each value. All of them are NaN where the value is missing."""
    given, missing = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
    rows = np.r_[given, np.repeat(missing, n_values)]
    columns = np.r_[codes[given], np.tile(np.arange(n_values), len(missing))]
    entries = np.where(codes[rows] < 0, np.nan, 1.0)
    return sparse.csc_array((entries, (rows, columns)), shape=(len(codes), n_values))


def _numbers(values: list[str]) -> list[float] | None:
    """The values as numbers with NaN after them, if they are distinct numbers."""
    try:
        numbers = [float(value) for value in values if "_" not in value]
    except ValueError:
        return None
    distinct = len(set(numbers)) == len(values) and all(map(math.isfinite, numbers))
    return [*numbers, math.nan] if distinct else None
