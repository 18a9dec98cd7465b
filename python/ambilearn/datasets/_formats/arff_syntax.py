"""The ARFF grammar as Weka reads it, with KEEL's additions to the header.

Every value becomes a number. For any attribute that is not numeric, that is an index into the
attribute's `values`, so that what a sparse row leaves out is the first of them.
"""

import re
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from ..._labels.notes import quoted
from ..._utils.cached import cached_property
from ..._utils.types import Array, is_sparse
from .._files import Budget
from .._matrices import as_texts
from .._names import Header

# A bare word, a quoted one, a comment, or one other mark. Possessive, so that time is linear.
# Only commas and the characters up to the ASCII space stand between words.
_TOKEN = re.compile(
    r"""[^\0- ,{}%'"][^\0- ,{}%]*+|'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|%.*+|[^\0- ,]"""
)
_SPECIAL = re.compile(r"""[^\t !#$&(-~]""")  # where str.split would not give the same words
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_KINDS = {
    **dict.fromkeys(["numeric", "real", "integer"], "numeric"),
    **dict.fromkeys(["string", "date"], "text"),
    "relational": "relational",
}
_BAG_BYTES = 1000  # about what reading a bag takes, beside its numbers


@dataclass
class Attribute:
    name: str
    kind: str  # numeric, nominal, text or relational
    values: list[Any] = field(default_factory=list)  # names, texts or bags
    children: list["Attribute"] = field(default_factory=list)


@dataclass
class Relation:
    name: str = ""
    attributes: list[Attribute] = field(default_factory=list)
    rows: Any = None  # an array, or a CSC array if the file has sparse rows
    weighted: set[str] = field(default_factory=set)  # of "attributes", "rows" and "instances"
    inputs: list[str] = field(default_factory=list)  # KEEL's
    outputs: list[str] = field(default_factory=list)

    @cached_property
    def header(self) -> Header:
        return Header([attribute.name for attribute in self.attributes])

    def column(self, column: int) -> Array:
        if not is_sparse(rows := self.rows):
            return np.asarray(rows[:, column])
        values, stored = np.zeros(rows.shape[0]), slice(*rows.indptr[column : column + 2])
        values[rows.indices[stored]] = rows.data[stored]
        return values

    def codes(self, column: int) -> Array:
        """Each row's index into the attribute's values, or -1 where it is missing."""
        return np.nan_to_num(self.column(column), nan=-1).astype(np.intp)

    def texts(self, column: int) -> Array:
        attribute = self.attributes[column]
        if attribute.kind == "relational":
            raise ValueError(f"{attribute.name!r} holds bags, so it cannot name rows or groups.")
        if attribute.kind == "numeric":
            return as_texts(self.column(column))
        return np.array([*attribute.values, ""], dtype=object)[self.codes(column)]

    def quoted(self, columns: Iterable[int]) -> str:
        return quoted(self.attributes[column].name for column in columns)


def parse_arff(text: str) -> Relation:
    relation, lines = Relation(), _lines(text)
    unread = iter(lines)
    try:
        rows = filter(None, map(_tokens, filter(None, unread)))
        first = _read_header(rows, relation)
        reader = _Rows(relation.attributes, relation.weighted, "rows")
        relation.rows = reader.read(chain([first], rows) if first else rows)
    except ValueError as error:
        number = len(lines) - sum(1 for _ in unread)
        raise ValueError(f"Line {number}: {error}") from error
    return relation


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _tokens(line: str) -> list[str]:
    """The words and braces of a line, still in their quotes."""
    if not _SPECIAL.search(line):
        return line.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
    tokens = []
    for match in _TOKEN.finditer(line):  # one by one: each unclosed quote costs a whole scan
        if match[0] in ("'", '"'):
            raise ValueError("a quote is not closed.")
        if match[0][0] != "%":
            tokens.append(match[0])
    return tokens


def _unquote(token: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)

    # In a bare word a backslash is itself, as the names in Mulan's XML files show.
    return _ESCAPE.sub(character, token[1:-1]) if token[0] in "'\"" else token


def _without_weight(tokens: list[str]) -> tuple[list[str], bool]:
    """The tokens before a last `{number}`, and whether that weight is other than 1."""
    if len(tokens) < 4 or tokens[-3] != "{" or tokens[-1] != "}":
        return tokens, False
    try:
        return tokens[:-3], float(_unquote(tokens[-2])) != 1
    except ValueError:
        raise ValueError(f"a weight must be a number, not {quoted(tokens[-2:-1])}.") from None


def _read_header(lines: Iterable[list[str]], relation: Relation) -> list[str]:
    """Return the tokens after `@data` on its own line, which are a first row."""
    attributes = relation.attributes
    bag: Attribute | None = None
    for word, *rest in lines:
        keyword = word.lower()
        if keyword == "@relation":
            relation.name = " ".join(map(_unquote, rest))
        elif keyword == "@attribute":
            declaration, weighted = _without_weight(rest[1:])
            if weighted:
                relation.weighted.add("attributes")
            attribute = _attribute(rest[:1] + declaration)
            (bag.children if bag else attributes).append(attribute)
            if attribute.kind == "relational":
                if bag:
                    raise ValueError("a relational attribute inside another is not supported.")
                bag = attribute
        elif keyword == "@end" and bag and bag.children:
            bag = None
        elif keyword in ("@input", "@inputs") and not bag:
            relation.inputs += map(_unquote, rest)
        elif keyword in ("@output", "@outputs") and not bag:
            relation.outputs += map(_unquote, rest)
        elif keyword == "@data" and attributes and not bag:
            return rest
        else:
            expected = "@end" if bag and bag.children else "@data" if attributes else "@relation"
            raise ValueError(f"expected @attribute or {expected}, not {quoted([word])}.")
    raise ValueError("the file ends before its @data line.")


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("@attribute needs a name and a type.")
    name, kind = _unquote(tokens[0]), tokens[1].lower().partition("[")[0]  # KEEL's real[0, 1]
    if kind == "{" and tokens[-1] == "}" and not {"{", "}"} & {*tokens[2:-1]}:
        values = list(dict.fromkeys(map(_unquote, tokens[2:-1])))
        return Attribute(name, "nominal" if values else "text", values)
    if kind not in _KINDS:
        raise ValueError(
            f"the type of {quoted([name])} must be numeric, string, date, relational or "
            "{a, list}. A name with spaces needs quotes."
        )
    return Attribute(name, _KINDS[kind])


def _number(text: str) -> float:
    """Java's numbers: no digits of other scripts and no `_`, but perhaps a last `d` or `f`."""
    if not text.isascii() or "_" in text:
        raise ValueError(text)
    return float(text[:-1] if text[-1:] in "dDfF" and text[-2:-1] in "0123456789." else text)


class _Rows:
    """Reads the rows of one list of attributes: the file's, or a bag's."""

    def __init__(self, attributes: list[Attribute], weighted: set[str], noun: str) -> None:
        self.attributes, self._weighted, self._noun = attributes, weighted, noun
        self._bags = Budget("its bags")
        self._every_column = array("q", range(len(attributes)))
        self._careful = [self._converter(attribute) for attribute in attributes]
        # These take a token as it stands, and raise for any that needs more care.
        self._quick = [_quick(attribute) for attribute in attributes]
        self._all_quick = all(attribute.kind in ("numeric", "nominal") for attribute in attributes)

    def read(self, lines: Iterable[list[str]]) -> Any:
        width = len(self.attributes)
        values, columns, ends, any_sparse = array("d"), array("q"), array("q", [0]), False
        for tokens in lines:
            tokens, weighted = _without_weight(tokens)
            if weighted:
                self._weighted.add(self._noun)
            if tokens[0] == "{":
                indices, tokens, any_sparse = self._indices(tokens), tokens[2:-1:2], True
            elif len(tokens) == width:
                indices = self._every_column
            else:
                raise ValueError(f"there are {len(tokens)} values for {width} attributes.")
            values.extend(self._values(indices, tokens))
            columns.extend(indices)
            ends.append(len(values))
        if not any_sparse:
            return np.array(values).reshape(-1, width)
        entries = (np.array(values), np.array(columns), np.array(ends))
        return sparse.csr_array(entries, shape=(len(ends) - 1, width)).tocsc()

    def _indices(self, tokens: list[str]) -> "array[int]":
        if tokens[-1] != "}" or len(tokens) % 2:
            raise ValueError("a sparse row must be {index value, index value, ...}.")
        last = len(self.attributes) - 1
        try:
            indices = array("q", map(int, tokens[1:-1:2]))
        except (ValueError, OverflowError):
            indices = array("q", [-1])
        if indices and (min(indices) < 0 or max(indices) > last):
            raise ValueError(f"a sparse row's indices must be whole numbers from 0 to {last}.")
        if len(set(indices)) < len(indices):
            raise ValueError("a sparse row gives one index twice.")
        return indices

    def _values(self, indices: "array[int]", tokens: list[str]) -> list[float]:
        if self._all_quick and (text := "".join(tokens)).isascii() and "_" not in text:
            try:
                return [self._quick[i](token) for i, token in zip(indices, tokens, strict=True)]
            except (KeyError, ValueError):
                pass
        return list(map(self._value, indices, tokens))

    def _value(self, index: int, token: str) -> float:
        attribute = self.attributes[index]
        if token == "?":
            return np.nan
        if token in ("{", "}"):
            raise ValueError(f"a value of {quoted([attribute.name])} has a brace outside quotes.")
        try:
            return self._careful[index](_unquote(token))
        except (KeyError, ValueError):
            if attribute.kind == "relational":
                raise
            if token == "<null>":  # KEEL's missing value
                return np.nan
            allowed = f"one of {quoted(attribute.values)}" if attribute.values else "a number"
            raise ValueError(
                f"{quoted([attribute.name])} must be {allowed}, not {quoted([token])}."
            ) from None

    def _converter(self, attribute: Attribute) -> Callable[[str], float]:
        if attribute.kind == "numeric":
            return _number
        if attribute.kind == "nominal":
            return {value: float(code) for code, value in enumerate(attribute.values)}.__getitem__
        inner = _Rows(attribute.children, self._weighted, "instances")
        attribute.values.append(np.zeros((0, len(inner.attributes))) if inner.attributes else "")

        def keep(text: str) -> float:
            value: Any = text
            if attribute.kind == "relational":
                value = inner.read(filter(None, map(_tokens, _lines(text))))
                self._bags.spend(_BAG_BYTES + 16 * value.shape[0] * value.shape[1])
            attribute.values.append(value.toarray() if is_sparse(value) else value)
            return len(attribute.values) - 1

        return keep


def _quick(attribute: Attribute) -> Callable[[str], float]:
    if attribute.kind != "nominal":
        return float
    bare = (pair for pair in enumerate(attribute.values) if pair[1][:1] not in "?'\"{}")
    return {value: float(code) for code, value in bare}.__getitem__
