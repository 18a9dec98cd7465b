"""Which attributes of an ARFF file are its labels, by the options, Mulan, KEEL and MEKA."""

import re
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from ..._labels.notes import Notes, quoted
from ..._utils.note import Note, Option, refusal
from ..._utils.types import Array
from .._files import parsing, plain_name, read_bytes
from .._matrices import dense
from .._options import Options
from .._settling import one_hot
from .arff_syntax import Attribute, Relation

_COUNT = r"(?<![^\s:])-{}\s*+([-+]?[0-9]{{1,30}})"
_MOVED = re.compile(r"^[^:]*+:.*weka\.filters\.unsupervised\.attribute\.(?:Reorder|Remove)\b")
_TRUE = {"1", "+1", "1.0", "true", "yes", "y", "t"}
_FALSE = {"0", "-1", "0.0", "false", "no", "n", "f"}


class LabelSource(NamedTuple):
    source: str | Option
    columns: list[int]
    is_class: bool = False  # one attribute whose values are the labels, not one for each label
    by_position: bool = False


def choose_labels(path: Path, relation: Relation, options: Options, notes: Notes) -> LabelSource:
    """The first source that names labels decides, and any other that differs gets a warning."""
    found: list[LabelSource] = []
    if options.label_columns is not None:
        columns = relation.header.many(options.label_columns, "label_columns")
        found.append(LabelSource(Option.named("label_columns"), columns))
    elif (column := relation.header.one(options.labels, "labels")) is not None:
        found.append(LabelSource(Option.named("labels"), [column], is_class=True))
    if options.xml:
        if not (choice := _from_xml(Path(options.xml), relation)):
            raise ValueError(f"{Path(options.xml).name} lists no label.")
        found.append(choice)
    faults: list[Note] = []
    beside = None if options.xml else _xml_beside(path)
    for source in (partial(_from_xml, beside), _from_keel, _from_meka):
        try:
            found += filter(None, [source(relation)])
        except ValueError as error:
            faults.append(Note.of(error))
    if faults and not found:
        template = "{fault} Correct that, or give {--label-columns}."
        raise refusal("no-label-source", template, fault=faults[0])
    if not found:
        return _usual_class(relation, options, notes)
    chosen, *others = found
    template = "The labels are those of {source}: {names}."
    read = Note(
        "label-source", template, source=chosen.source, names=relation.quoted(chosen.columns)
    )
    notes.add(read)
    for fault in faults:
        notes.warn("faulty-source", "{fault} {read}", fault=fault, read=read)
    for other in others:
        if set(other.columns) != set(chosen.columns):
            notes.warn(
                "sources-disagree",
                "{chosen} and {other} disagree. {read} They are not {names}; {--label-columns} "
                "can choose.",
                chosen=chosen.source,
                other=other.source,
                read=read,
                names=relation.quoted(other.columns),
            )
    if not others and chosen.by_position and _MOVED.search(relation.name):
        notes.warn(
            "moved-attributes",
            "{read} A Weka filter has moved attributes, so that may be out of date. If so, "
            "give Mulan's {--xml} file, or {--label-columns}.",
            read=read,
        )
    return chosen


def label_matrix(relation: Relation, choice: LabelSource) -> tuple[Array, list[str]]:
    attributes = [relation.attributes[column] for column in choice.columns]
    if choice.is_class:
        if attributes[0].kind != "nominal":
            raise refusal(
                "class-not-nominal",
                "The class attribute {name!r} is not nominal. Name the class with {--labels}, "
                "or several labels with {--label-columns} or Mulan's {--xml} file.",
                name=attributes[0].name,
            )
        names = attributes[0].values
        return one_hot(relation.codes(choice.columns[0]), len(names)), names
    stored = relation.rows[:, choice.columns]
    with np.errstate(over="ignore"):  # such a number is no label either
        Y = dense(stored.astype(np.float32), "The label matrix")
    for values, attribute in zip(Y.T, attributes, strict=True):
        if attribute.values == ["0", "1"]:
            continue
        if _is_yes_or_no(attribute):
            meanings = np.array([*(word.lower() in _TRUE for word in attribute.values), np.nan])
            values[:] = meanings[np.nan_to_num(values, nan=-1).astype(np.intp)]
        elif attribute.kind != "numeric" or not np.isin(np.nan_to_num(values), (0, 1)).all():
            raise ValueError(f"The label {attribute.name!r} must be 0 or 1, or no or yes.")
    return np.ascontiguousarray(Y), [attribute.name for attribute in attributes]


def _is_yes_or_no(attribute: Attribute) -> bool:
    if attribute.kind != "nominal":
        return False
    words = {value.lower() for value in attribute.values}
    return words <= _TRUE | _FALSE and not {"-1", "0"} <= words


def _from_xml(xml: Path | None, relation: Relation) -> LabelSource | None:
    if xml is None:
        return None
    content = read_bytes(xml)
    with parsing(f"Mulan data, because of {xml.name}"):
        elements = ElementTree.fromstring(content).iterfind(".//{*}label")
        names = {element.attrib["name"] for element in elements}
    columns = [c for c, attribute in enumerate(relation.attributes) if attribute.name in names]
    if missing := names - {relation.attributes[column].name for column in columns}:
        raise ValueError(f"{xml.name} lists labels that it lacks: {quoted(sorted(missing))}.")
    return LabelSource(xml.name, columns) if columns else None


def _xml_beside(path: Path) -> Path | None:
    """For `scene-train.arff`, that is `scene-train.xml` or `scene.xml`."""
    stem = plain_name(path).stem
    while not (xml := path.with_name(f"{stem}.xml")).is_file():
        stem, found = re.subn(r"(?i)[-_.]?(train|test|sparse|dense|tra|tst|[0-9]+)$", "", stem)
        if not found:
            return None
    return xml


def keel_columns(relation: Relation, names: list[str], keyword: str) -> list[int]:
    found = {name: relation.header.find(name) for name in names}
    if missing := [name for name, column in found.items() if column is None]:
        raise ValueError(f"Its {keyword} line names attributes that it lacks: {quoted(missing)}.")
    return sorted({column for column in found.values() if column is not None})


def _from_keel(relation: Relation) -> LabelSource | None:
    if relation.outputs:
        columns = keel_columns(relation, relation.outputs, "@outputs")
    elif relation.inputs:  # the others are the outputs
        inputs = keel_columns(relation, relation.inputs, "@inputs")
        columns = sorted({*range(len(relation.attributes))} - {*inputs})
    else:
        return None
    return LabelSource("KEEL's outputs", columns, is_class=len(columns) == 1) if columns else None


def _from_meka(relation: Relation) -> LabelSource | None:
    """MEKA's options follow the first colon of the relation's name. It falls back on `-c`."""
    name, _, options = relation.name.partition(":")
    matches = (re.search(_COUNT.format(letter) + r"(?!\S)", options) for letter in "Cc")
    if not name or not (match := next(filter(None, matches), None)) or not (count := int(match[1])):
        return None
    if abs(count) >= (width := len(relation.attributes)):
        raise ValueError(f"Its relation claims {abs(count)} labels among {width} attributes.")
    columns = range(count) if count > 0 else range(width + count, width)
    return LabelSource(f"MEKA's -C {count} in its relation", list(columns), by_position=True)


def _usual_class(relation: Relation, options: Options, notes: Notes) -> LabelSource:
    """The attribute named `class`, or else the last; or none, in a file of new rows."""
    attributes = relation.attributes
    if (column := relation.header.find("class")) is None:
        column = len(attributes) - 1
        is_feature = options.like and attributes[column].name in options.like.feature_names
        if not options.needs_labels and (is_feature or attributes[column].kind != "nominal"):
            return LabelSource("", [])
        run = list(takewhile(_is_yes_or_no, reversed(attributes)))
        spellings = {frozenset(map(str.lower, attribute.values)) for attribute in run}
        if len(attributes) > 2 and (len(run) > 2 or len(run) > len(spellings)):
            notes.warn(
                "last-attribute",
                "Only the last attribute, {name!r}, is read as the class. If there are several "
                "labels, give Mulan's {--xml} file, or {--label-columns}.",
                name=attributes[column].name,
            )
    if match := re.search(_COUNT.format("C"), relation.name):
        count = int(match[1])
        claimed = attributes[:count] if count >= 0 else attributes[count:]
        if len(claimed) > 1 and all(map(_is_yes_or_no, claimed)):
            notes.warn(
                "misplaced-count",
                "Its relation has -C {count}, but not as MEKA reads it ('name: -C {count}'). "
                "If {names} are labels, give them to {--label-columns}.",
                count=count,
                names=quoted(a.name for a in claimed),
            )
    notes.say("class", "{name!r} is the class.", name=attributes[column].name)
    return LabelSource("", [column], is_class=True)
