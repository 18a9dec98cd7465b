"""Collections as programs print them: Python, JSON, NumPy, R, Spark and PostgreSQL."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from .spelling import NUMBER

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CALL = re.compile(r"(?:(?:np\.)?array|list|frozenset|set)\((.*?)(?:,\s*+dtype=[^(),]*+)?\)", re.S)
_ITEM = re.compile(
    rf"\s*+(?:(?:np\.\w++\(|[ub])?(?P<quoted>{_QUOTED})\)?|np\.\w++\((?P<scalar>[^()]*+)\)"
    r"""|(?P<bare>[^,'"\[\]{}][^,"\[\]{}]*+))\s*+,?""",
    re.S,
)
_MAPPING = re.compile(rf"\{{\s*+(?:{_QUOTED}|[0-9]++)\s*+:")
_HALF_OPEN = re.compile(r"\([^,]*+,[^,]*\]|\[[^,]*+,[^,]*\)")
_NULLS = {"None", "null", "NULL", "nan", "NaN", "NA", "<NA>"}
_WORDS = {"True", "False", "true", "false", "...", *_NULLS}


class Printed(NamedTuple):
    items: list[str | None]
    quoted: bool


def printed_lists(texts: Iterable[str]) -> dict[str, Printed]:
    """Those of a column's texts that are collections, each with its items."""
    return find_lists(texts, None)[0]


def find_lists(texts: Iterable[str], bare: bool | None) -> tuple[dict[str, Printed], bool | None]:
    """The collections among the texts, and `bare`: whether brackets with no quotes make one.

    If it is None and some text bears on it, it is guessed. Brackets alone prove nothing:
    ``[deleted]`` is a name, and so is ``[0, 5]`` beside ``(5, 9]``.
    """
    bracketed = [text for text in texts if text.rstrip().endswith(("]", "}", ")"))]
    found = {text: printed for text in bracketed if (printed := _parse(text.strip()))}
    if bare is None and found:
        bare = not any(_HALF_OPEN.fullmatch(text.strip()) for text in bracketed) and any(
            printed.quoted or len(printed.items) != 1 or NUMBER.fullmatch(printed.items[0] or "0")
            for printed in found.values()
        )
    return {text: printed for text, printed in found.items() if bare or printed.quoted}, bare


def is_printed_mapping(text: str) -> bool:
    return bool(_MAPPING.match(text))


def _parse(text: str) -> Printed | None:
    if call := _CALL.fullmatch(text):
        text = call[1].strip() or "[]"
    elif text.startswith("c("):
        text = f"[{text[2:-1]}]"
    if text[0] + text[-1] not in ("[]", "{}", "()") or is_printed_mapping(text):
        return None
    inside, position, quoted = text[1:-1].strip(), 0, False
    items: list[str | None] = []
    while position < len(inside):
        if not (match := _ITEM.match(inside, position)):
            return None
        position = match.end()
        if match["quoted"]:
            items.append(_unquote(match["quoted"]))
            quoted = True
            continue
        words = (bare := (match["scalar"] or match["bare"] or "").strip()).split()
        # NumPy prints no commas, and 1.0 as "1."; but "sea lion" is one name.
        if not all(word in _WORDS or NUMBER.fullmatch(word) for word in words):
            words = [bare]
        items += [
            None if word in _NULLS else word.removesuffix(".") if NUMBER.fullmatch(word) else word
            for word in words
        ]
    if text[0] == "(" and inside and not quoted and ("," not in inside or ")" in inside):
        return None
    return Printed(items, quoted)


def _unquote(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    with warnings.catch_warnings(action="ignore"):  # about escapes that Python does not know
        for parse in (json.loads, ast.literal_eval):
            try:
                return str(parse(text)).encode(errors="replace").decode()
            except (ValueError, SyntaxError):
                continue
    return text[1:-1]
