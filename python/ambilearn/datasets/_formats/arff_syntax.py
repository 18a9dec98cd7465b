"""The ARFF grammar: dense and sparse rows, quoting, and one level of relational attributes.

Every value becomes a number. For any attribute that is not numeric, that is an index into the
attribute's `values`, so that what a sparse row leaves out is the first of them.
"""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from .._matrices import dense
from .._notes import quoted

# A bare word, a quoted one, a comment, or one other mark. Possessive, so that time is linear.
_TOKEN = re.compile(
    r"""[^\s,{}%'"][^\s,{}%]*+|'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|%.*+|[^\s,]"""
)
_SPECIAL = re.compile(r"""['"%]""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {
    **dict.fromkeys(["numeric", "real", "integer"], "numeric"),
    **dict.fromkeys(["string", "date"], "text"),
    "relational": "relational",
}


@dataclass
class Attribute:
    name: str
    kind: str  # numeric, nominal, text or relational
    values: list[Any] = field(default_factory=list)  # names, texts or bags
    children: list["Attribute"] = field(default_factory=list)


@dataclass
class Relation:
    name: str
    attributes: list[Attribute]
    rows: Any  # an array, or a CSC array if the file has sparse rows
    weighted: bool


def parse_arff(text: str) -> Relation:
    lines = _Lines(text)
    try:
        name, attributes = _header(lines)
        reader = _Rows(attributes)
        rows = reader.read(lines)
    except ValueError as error:
        raise ValueError(f"Line {lines.number}: {error}") from error
    return Relation(name, attributes, rows, reader.weighted)


class _Lines(Iterator[list[str]]):
    """The tokens of each line that has any, still in their quotes."""

    def __init__(self, text: str) -> None:
        self._lines = iter(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"))
        self.number = 0

    def __next__(self) -> list[str]:
        for line in self._lines:
            self.number += 1
            if not _SPECIAL.search(line):
                tokens = line.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
            else:
                tokens = []
                for match in _TOKEN.finditer(line):
                    if match[0] in ("'", '"'):
                        raise ValueError("a quote is not closed.")
                    if match[0][0] != "%":
                        tokens.append(match[0])
            if tokens:
                return tokens
        raise StopIteration


def _unquote(token: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) == 5 else _ESCAPED.get(code, code)

    # In a bare word a backslash is itself, as the names in Mulan's XML files show.
    return _ESCAPE.sub(character, token[1:-1]) if token[0] in "'\"" else token


def _header(lines: _Lines) -> tuple[str, list[Attribute]]:
    name = ""
    attributes: list[Attribute] = []
    bag: Attribute | None = None
    for word, *rest in lines:
        keyword = word.lower()
        if keyword == "@relation":
            name = " ".join(map(_unquote, rest))
        elif keyword == "@attribute":
            attribute = _attribute(rest)
            (bag.children if bag else attributes).append(attribute)
            if attribute.kind == "relational":
                if bag:
                    raise ValueError("a relational attribute inside another is not supported.")
                bag = attribute
        elif keyword == "@end" and bag and bag.children:
            bag = None
        elif keyword == "@data" and attributes and not bag and not rest:
            return name, attributes
        else:
            expected = "@end" if bag and bag.children else "@data" if attributes else "@relation"
            raise ValueError(f"expected @attribute or {expected}, not {quoted([word])}.")
    raise ValueError("the file ends before its @data line.")


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("@attribute needs a name and a type.")
    name, kind = _unquote(tokens[0]), tokens[1].lower()
    if kind == "{" and tokens[-1] == "}" and len(tokens) > 3:
        return Attribute(name, "nominal", list(dict.fromkeys(map(_unquote, tokens[2:-1]))))
    if kind not in _KINDS:
        raise ValueError(
            f"the type of {quoted([name])} must be numeric, string, date, relational or "
            "{a, list}. A name with spaces needs quotes."
        )
    return Attribute(name, _KINDS[kind])


class _Rows:
    """Reads the rows of one list of attributes: the file's, or a bag's."""

    def __init__(self, attributes: list[Attribute]) -> None:
        self.attributes = attributes
        self.weighted = False
        self._converters = [self._converter(attribute) for attribute in attributes]

    def read(self, lines: _Lines) -> Any:
        width = len(self.attributes)
        values, columns, ends = array("d"), array("q"), [0]
        every_column, any_sparse = array("q", range(width)), False
        for tokens in lines:
            if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
                self.weighted, tokens = True, tokens[:-3]
            if tokens[0] == "{":
                indices, tokens, any_sparse = self._indices(tokens), tokens[2:-1:2], True
            elif len(tokens) == width:
                indices = every_column
            else:
                raise ValueError(f"there are {len(tokens)} values for {width} attributes.")
            try:
                values.extend(
                    [self._converters[i](t) for i, t in zip(indices, tokens, strict=True)]
                )
            except (KeyError, ValueError):
                values.extend([self._convert(i, t) for i, t in zip(indices, tokens, strict=True)])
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

    def _convert(self, index: int, token: str) -> float:
        """The slow way, for what is missing, quoted or wrong."""
        attribute = self.attributes[index]
        if token == "?":
            return np.nan
        if attribute.kind in ("relational", "text"):
            return self._converters[index](token)
        text = _unquote(token)
        try:
            return attribute.values.index(text) if text == "?" else self._converters[index](text)
        except (KeyError, ValueError):
            allowed = f"one of {quoted(attribute.values)}" if attribute.values else "a number"
            raise ValueError(
                f"{quoted([attribute.name])} must be {allowed}, not {quoted([token])}."
            ) from None

    def _converter(self, attribute: Attribute) -> Callable[[str], float]:
        if attribute.kind == "numeric":
            return float
        if attribute.kind == "nominal":
            codes = {value: float(code) for code, value in enumerate(attribute.values)}
            codes.pop("?", None)  # it is a value only in quotes
            return codes.__getitem__
        inner = _Rows(attribute.children)
        attribute.values.append(np.zeros((0, len(inner.attributes))) if inner.attributes else "")

        def keep(token: str) -> float:
            if token == "?":
                return np.nan
            text = _unquote(token)
            bag = attribute.kind == "relational"
            attribute.values.append(dense(inner.read(_Lines(text)), "a bag") if bag else text)
            return len(attribute.values) - 1

        return keep
