"""ARFF data sets: Mulan's, MEKA's, relational bags, and plain single-label ones."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

from ..._utils.types import Array, MatrixLike, is_sparse
from ...base import Task
from .._dataset import Dataset
from .._files import check_cells, parsing, plain_name, read_bytes, read_text
from .._matrices import as_texts, dense, feature_matrix
from .._names import Header
from .._notes import Notes, quoted
from .._options import Options
from .._settling import for_samples, one_hot, settle_task
from .arff_syntax import Attribute, Relation, parse_arff

_MEKA_COUNT = re.compile(r"(?:^|[\s:])-C\s*+(-?[0-9]{1,30})(?!\S)")
_ID_NAME = re.compile(r"(?i)(?:^|[-_ ])(?:id|name)$")
_TRUE, _FALSE = {"1", "+1", "true", "yes", "y", "t"}, {"0", "-1", "false", "no", "n", "f"}


def read_arff(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("an ARFF file", "truth", "bag")
    relation = parse_arff(read_text(path, options.encoding))
    attributes, rows = relation.attributes, relation.rows
    if not rows.shape[0]:
        raise ValueError("It has no data rows.")
    if relation.weighted:
        notes.warn("Its rows have weights, which are not used.")
    header = Header([attribute.name for attribute in attributes])
    if options.label_columns is not None:
        label_columns = header.many(options.label_columns, "label_columns")
    else:
        label_columns = [] if options.labels else _declared_labels(path, relation, options, notes)
    if single := not label_columns:
        label_columns = _class_column(relation, header, options, notes)
    Y, label_names = (_classes if single and label_columns else _labels)(relation, label_columns)

    id_column, group = header.one(options.id, "id"), header.one(options.group, "group")
    taken = {*label_columns, id_column, group}
    rest = [column for column in range(len(attributes)) if column not in taken]
    bags = [column for column in rest if attributes[column].kind == "relational"]
    if id_column is None:
        # In a few new rows, even a feature of the training data may differ in every row.
        known = options.like.feature_names if options.like else []
        used = {*known, *(name.partition("=")[0] for name in known)}
        unused_columns = (c for c in rest if c not in bags and attributes[c].name not in used)
        found = (c for c in unused_columns if _identifies(relation, c, bool(bags)))
        if (id_column := next(found, None)) is not None:
            notes.say(f"{attributes[id_column].name!r} is the identifier.")
            rest.remove(id_column)
    if bags:
        if unused := [attributes[column].name for column in rest if column != bags[0]]:
            notes.warn(f"Only the instances' features are used, not {quoted(unused)}.")
        X, feature_names = _bags(relation, bags[0], options, notes)
    else:
        X, feature_names = _features(attributes, rows, rest, options, notes)
    data = Dataset(
        X,
        Y,
        for_samples(Task.MULTICLASS if single else Task.MULTILABEL, bags=bool(bags)),
        label_names,
        feature_names=feature_names,
        ids=None if id_column is None else _texts(relation, id_column),
        groups=None if group is None else _texts(relation, group),
    )
    return settle_task(data, options.task, notes, stated=options.label_columns is None)


def _declared_labels(path: Path, relation: Relation, options: Options, notes: Notes) -> list[int]:
    """The label columns that Mulan's XML file or MEKA's relation name gives."""
    width = len(relation.attributes)
    if options.xml is None and (meka := _MEKA_COUNT.search(relation.name)):
        if not 0 < abs(count := int(meka[1])) < width:
            raise ValueError(f"Its relation claims {abs(count)} labels among {width} attributes.")
        notes.say(f"The {'first' if count > 0 else 'last'} {abs(count)} attributes are labels.")
        return list(range(count) if count > 0 else range(width + count, width))
    if (xml := Path(options.xml) if options.xml else _xml_beside(path)) is None:
        return []
    content = read_bytes(xml)
    with parsing(f"Mulan data, because of {xml.name}"):
        elements = ElementTree.fromstring(content).iterfind(".//{*}label")
        names = {element.attrib["name"] for element in elements}
    columns = [c for c, attribute in enumerate(relation.attributes) if attribute.name in names]
    if missing := names - {relation.attributes[column].name for column in columns}:
        raise ValueError(f"{xml.name} lists labels that it lacks: {quoted(sorted(missing))}.")
    notes.say(f"{xml.name} names {len(columns)} label attributes.")
    return columns


def _xml_beside(path: Path) -> Path | None:
    """For `scene-train.arff`, that is `scene-train.xml` or `scene.xml`."""
    stem = plain_name(path).stem
    while not (xml := path.with_name(f"{stem}.xml")).is_file():
        stem, found = re.subn(r"(?i)[-_.]?(train|test|sparse|dense|tra|tst|[0-9]+)$", "", stem)
        if not found:
            return None
    return xml


def _class_column(relation: Relation, header: Header, options: Options, notes: Notes) -> list[int]:
    attributes = relation.attributes
    column = header.one(options.labels, "labels")
    if column is None and (column := header.find("class")) is None:
        column = len(attributes) - 1
        is_feature = options.like and attributes[column].name in options.like.feature_names
        if not options.needs_labels and (is_feature or attributes[column].kind != "nominal"):
            return []
        if len(attributes) > 2 and all(a.values == ["0", "1"] for a in attributes[-2:]):
            notes.warn(
                f"Only the last attribute, {attributes[column].name!r}, is read as the class. If "
                "there are several labels, give Mulan's --xml file, or --label-columns."
            )
    if attributes[column].kind != "nominal":
        raise ValueError(
            f"The class attribute {attributes[column].name!r} is not nominal. Name the class with "
            "--labels, or several labels with --label-columns or Mulan's --xml file."
        )
    notes.say(f"{attributes[column].name!r} is the class.")
    return [column]


def _column(rows: Any, column: int) -> Array:
    return dense(rows[:, [column]], "A column")[:, 0]


def _codes(values: Array) -> Array:
    return np.nan_to_num(values, nan=-1).astype(np.intp)


def _texts(relation: Relation, column: int) -> Array:
    attribute, values = relation.attributes[column], _column(relation.rows, column)
    if attribute.kind == "relational":
        raise ValueError(f"{attribute.name!r} holds bags, so it cannot name rows or groups.")
    if attribute.kind == "numeric":
        return as_texts(values)
    return np.array([*attribute.values, ""], dtype=object)[_codes(values)]


def _classes(relation: Relation, columns: list[int]) -> tuple[Array, list[str]]:
    names = relation.attributes[columns[0]].values
    return one_hot(_codes(_column(relation.rows, columns[0])), len(names)), names


def _labels(relation: Relation, columns: list[int]) -> tuple[Array, list[str]]:
    Y = dense(relation.rows[:, columns].astype(np.float32), "The label matrix")
    attributes = [relation.attributes[column] for column in columns]
    for position, attribute in enumerate(attributes):
        if attribute.values == ["0", "1"]:
            continue
        values = Y[:, position]
        words = [v.lower() for v in attribute.values] if attribute.kind == "nominal" else ["?"]
        if {*words} <= _TRUE | _FALSE and not {"-1", "0"} <= {*words}:
            values[:] = np.array([*(word in _TRUE for word in words), np.nan])[_codes(values)]
        elif attribute.kind != "numeric" or not np.isin(values[~np.isnan(values)], (0, 1)).all():
            raise ValueError(f"The label {attribute.name!r} must be 0 or 1, or no or yes.")
    return np.ascontiguousarray(Y), [attribute.name for attribute in attributes]


def _identifies(relation: Relation, column: int, bags: bool) -> bool:
    """Whether an attribute differs in every row, and is named or declared like an identifier."""
    attribute = relation.attributes[column]
    likely = bags or attribute.kind == "text" or len(attribute.values) > 20
    if not (likely or _ID_NAME.search(attribute.name)):
        return False
    return len(set(_texts(relation, column))) == int(relation.rows.shape[0])


def _bags(
    relation: Relation, column: int, options: Options, notes: Notes
) -> tuple[list[Array], list[str]]:
    attribute = relation.attributes[column]
    bags = [attribute.values[max(code, 0)] for code in _codes(_column(relation.rows, column))]
    sizes = [len(bag) for bag in bags]
    if 0 in sizes:
        raise ValueError(f"The bag of data row {sizes.index(0) + 1} is empty. Remove the row.")
    columns = list(range(len(attribute.children)))
    X, names = _features(attribute.children, np.concatenate(bags), columns, options, notes)
    return np.split(X, np.cumsum(sizes)[:-1]), names


def _features(
    attributes: list[Attribute], rows: Any, columns: list[int], options: Options, notes: Notes
) -> tuple[MatrixLike, list[str]]:
    """The header declares every category, so encoding them here learns nothing from the rows."""
    header = Header([attribute.name for attribute in attributes])
    ignored = set(header.many(options.ignore, "ignore"))
    categorical = set(header.many(options.categorical, "categorical"))
    if options.features is not None:
        ignored |= set(columns) - set(header.many(options.features, "features"))
    columns = [column for column in columns if column not in ignored]
    if texts := [attributes[c].name for c in columns if attributes[c].kind == "text"]:
        notes.warn(f"Attributes of text or dates are left out: {quoted(texts)}.")
    blocks: list[list[int] | Array] = []  # runs of columns that stay as they are, or new values
    names: list[str] = []
    for column in (column for column in columns if attributes[column].kind != "text"):
        name, values = attributes[column].name, attributes[column].values
        if attributes[column].kind == "numeric" or values == ["0", "1"]:
            if not blocks or not isinstance(blocks[-1], list):
                blocks.append([])
            blocks[-1] += [column]
            names.append(name)
            continue
        codes = _codes(_column(rows, column))
        # In training data that was read with `categorical`, the name itself is no feature.
        split = options.like and f"{name}={values[-1]}" in options.like.feature_names
        if not split and column not in categorical and (numbers := _numbers(values)) is not None:
            notes.say("Nominal values that are numbers are used as such, unless --categorical.")
            blocks.append(numbers[codes, None])
            names.append(name)
        else:
            first = int(len(values) == 2)  # the second of two values says it all
            check_cells((len(codes), len(names) + len(values)), "The features")
            blocks.append(one_hot(codes, len(values))[:, first:])
            names += [f"{name}={value}" for value in values[first:]]
    if not names:
        raise ValueError("No attribute is left to be a feature.")
    parts = [rows[:, block] if isinstance(block, list) else block for block in blocks]
    if is_sparse(rows):
        return feature_matrix(sparse.hstack([sparse.csc_array(part) for part in parts])), names
    return feature_matrix(np.hstack(parts)), names


def _numbers(values: list[str]) -> Array | None:
    """The values as numbers with NaN after them, if they are distinct numbers."""
    try:
        numbers = [float(value) for value in values]
    except ValueError:
        return None
    distinct = len(set(numbers)) == len(numbers) and np.isfinite(numbers).all()
    return np.array([*numbers, np.nan]) if distinct else None
