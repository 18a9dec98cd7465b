"""Signs that a column's labels are not what their writer meant. Each draws a warning."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from .._utils.note import Option
from .notation import Notation
from .notes import Notes, quoted
from .remedies import to_mark_unlabelled, to_split_at
from .spelling import NUMBER, fold, label_key, tidy, whole

_MARKERS = {
    *("?", "??", "???", "-", "--", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"),
    *("unknown", "unk", "missing", "tbd", "unlabelled", "unlabeled", "not labelled", "not labeled"),
    *("no label", "unassigned", "unclassified", "undefined", "no answer", "no vote"),
    *("skip", "skipped", "abstain", "abstained", "unsure", "not sure", "uncertain", "idk"),
    *("don't know", "dont know", "do not know", "i don't know", "cannot tell", "can't tell"),
}
_GAP = re.compile(r" (?:or|and) |[\W_]++", re.IGNORECASE)
# Marks that stand inside ordinary names, and so need more evidence to be separators.
_INSIDE_NAMES = {" ", "_", "-", ".", ":", "'", " and ", "&", "(", ")"}
_BROKEN_LIST = re.compile(r"""[\[{(]++\s*+['"]|\[\[|\[[^\])]*+$""")
_DIGITS = re.compile(r"[01](?:[ ,;|]*+[01]){2,}+")
_PUNCTUATION = re.compile(r"""(?<![0-9])[-_. ](?=[^\W\d])|[_ ]|['"`\u2018-\u201d]""")
_MARKUP = re.compile(r"\x1b\[[0-9;]*+m|</?(?:b|i|u|em|strong|p|br|span) ?/?>|\*\*")
_MOST_GAPS = 20
_TWO_DIGITS = {"0|0", "0|1", "1|0", "1|1"}
_PAIR = re.compile(r"[\[(](-?[0-9]++(?:\.[0-9]++)?), ?(-?[0-9]++(?:\.[0-9]++)?)[\])]")
# Programs put quotes around the names in round brackets, so a person wrote this.
_BARE_TUPLE = re.compile(r"""\([^\W\d][^'"(),]*+,[^'"()]++\)""")
_LONGEST_TYPO = 30


def warn_of_doubtful_names(
    counts: Mapping[Any, int],
    written: Collection[str],
    cells: Collection[str],
    notation: Notation,
    notes: Notes,
) -> None:
    """`counts` has each label's rows; `written` the names, and `cells` the texts, as they stood."""
    warn_of_markers(counts, notes, notation)
    fractions = [key for key in map(label_key, counts) if "." in key and NUMBER.fullmatch(key)]
    if len(fractions) > len(counts) / 2 and (
        len(fractions) > sum(counts.values()) / 2 or all(0 < float(key) < 1 for key in fractions)
    ):
        notes.warn(
            "fractions",
            "Each number, such as {name}, is read as the name of a label. If they are scores "
            "or measurements, turn them into classes first.",
            name=quoted(fractions[:1]),
        )
    filled = list(filter(str.strip, cells))
    if _look_like_indicators(filled):
        notes.warn(
            "digits",
            "{cell} is not read as one mark for each label. If it means that, write it as a "
            "list, such as [0, 1, 1], or as one column for each label{option}.",
            cell=quoted(filled[:1]),
            option=Option(" (--label-columns)", " (label_columns=)" * (notation.caller == "load")),
        )
        return
    if broken := sorted(filter(_BROKEN_LIST.match, written)):
        notes.warn(
            "broken-list",
            "{name} is read as one label, brackets and all. If it is a list, write it whole "
            "and flat, such as ['cat', 'dog'].",
            name=quoted(broken[:1]),
        )
    # Only a cell with brackets can be a tuple or a range.
    bracketed = any(map("".join(filled).__contains__, "])"))
    split = [cell for cell in filled if cell.strip() not in written] if bracketed else []
    if whole_names := list(filter(_BARE_TUPLE.fullmatch, split)) or _as_ranges(split):
        notes.warn(
            "name-as-list",
            "{cell} is read as a list of labels. If it is the name of one class, write it "
            "without the brackets or the comma.",
            cell=quoted(whole_names[:1]),
        )
    for joined, separator in _joins(written):
        notes.warn(
            "joined-names",
            "{name} is read as one label. If it is several, {remedy}.",
            name=quoted([joined]),
            remedy=to_split_at(separator, notation.caller),
        )
    texts = {name: count for name, count in counts.items() if isinstance(name, str)}
    _warn_of_pairs(_near_duplicates(texts, match_case=bool(notation.match_case)), notes)


def _look_like_indicators(cells: list[str]) -> bool:
    if len(cells) < 2 or any(len(cell) != len(cells[0]) for cell in cells):
        return False
    return all(map(_DIGITS.fullmatch, cells)) or {"0|1", "1|0"} <= set(cells) <= _TWO_DIGITS


def _as_ranges(cells: list[str]) -> list[str]:
    """The cells, if they follow each other as [0, 5] and [5, 10] do; [0, 1] is two classes."""
    found = [_PAIR.fullmatch(cell.strip()) for cell in cells]
    ends = sorted((float(pair[1]), float(pair[2])) for pair in found if pair)
    follow = all(0 <= later[0] - earlier[1] <= 1 for earlier, later in pairwise(ends))
    wide = all(low < high != low + 1 for low, high in ends)
    return cells if len(ends) == len(cells) > 1 and follow and wide else []


def warn_of_spellings_kept_apart(classes: Iterable[Any], notes: Notes) -> None:
    """A plain vector keeps "cat " beside "cat", and "1.0" beside "1", which cells would merge."""
    first: dict[str, str] = {}
    pairs = ((n, first.setdefault(whole(tidy(n)), n)) for n in classes if isinstance(n, str))
    _warn_of_pairs(((name, other) for name, other in pairs if name != other), notes)


def _warn_of_pairs(found: Iterable[tuple[str, str]], notes: Notes) -> None:
    if pairs := list(dict.fromkeys(found)):
        listed = "; ".join(f"{quoted([rare])} and {quoted([usual])}" for rare, usual in pairs[:5])
        notes.warn(
            "near-duplicates",
            "These are read as different labels: {pairs}. If they are one, spell it in one way.",
            pairs=listed,
        )


def warn_of_markers(names: Iterable[Any], notes: Notes, notation: Notation) -> None:
    """Words for "no label", and a lone negative number; -1 and +1 are two classes."""
    keys = {label_key(name): name for name in names}
    words = {key.replace("_", " ").replace("\u2019", "'"): name for key, name in keys.items()}
    markers = [name for word, name in words.items() if word in _MARKERS]
    if notation.of_votes or notation.minus_one == "class":
        keys = {} if "-1" in keys else keys
    negative = [key for key in keys if key.startswith("-") and NUMBER.fullmatch(key)]
    if len(negative) == 1 and len(keys) > 1 and {key.lstrip("+-") for key in keys} != {"1"}:
        markers.append(keys[negative[0]])
    for marker in markers:
        shown = label_key(marker) if NUMBER.fullmatch(label_key(marker)) else repr(str(marker))
        notes.warn(
            "marker-as-label",
            "{marker} is read as a label. If it means that a row has none, {remedy}.",
            marker=shown,
            remedy=to_mark_unlabelled(shown, notation.caller),
        )


def _joins(written: Collection[str]) -> Iterator[tuple[str, str]]:
    """For each mark that seems to stand between labels, a name that has it, and the mark."""
    names = {name.casefold(): name for name in sorted(written) if not NUMBER.fullmatch(name)}
    alone = {name.casefold() for name in written}
    gaps = Counter(_separator(gap) for name in names.values() for gap in _GAP.findall(name))
    for separator, _ in gaps.most_common(_MOST_GAPS):
        split = {
            name: parts
            for key, name in names.items()
            if len(parts := [p for part in key.split(separator.casefold()) if (p := part.strip())])
            > 1
        }
        seen = Counter(part for parts in split.values() for part in set(parts))
        if separator in _INSIDE_NAMES or set(separator) == {"_"}:
            # "red oak" and "red maple" share a word; but in joins, a name moves about.
            moving = {parts[0] for parts in split.values()} & {p[-1] for p in split.values()}
            found = [name for name, parts in split.items() if alone.issuperset(parts)]
            if moving and len(seen) <= len(split) + len(alone & set(seen)):
                found += list(split)
        else:
            found = [
                n for n, parts in split.items() if any(p in alone or seen[p] > 1 for p in parts)
            ]
        if found:
            yield found[0], separator


def _separator(gap: str) -> str:
    if gap[0] == " " and gap.strip().isalpha():
        return gap
    return gap.strip() or next((space for space in "\n\t" if space in gap), gap[0])


def _near_duplicates(counts: Mapping[str, int], *, match_case: bool) -> Iterator[tuple[str, str]]:
    """Pairs that differ in punctuation, markup, accents, a plural, or a slip in a rare name."""
    plain: dict[str, str] = {}
    shortened: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        key = _plain(name)
        forms = [key, key + "s", key.removesuffix("s")] if len(key) > 2 else [key]
        usual = next((plain[form] for form in forms if form in plain), None)
        # Names that differ in a digit, or in their last letter, are often members of a series.
        if 5 <= len(key) <= _LONGEST_TYPO and key.isalpha():
            slips = [key, *(key[:cut] + key[cut + 1 :] for cut in range(len(key) - 1))]
            near = (shortened[slip] for slip in (*slips, key[:-1]) if slip in shortened)
            usual = usual or next((n for n in near if counts[n] >= 10 * counts[name]), None)
            for slip in slips:
                shortened.setdefault(slip, name)
        if usual and key and not (match_case and fold(usual) == fold(name)):
            yield name, usual
        plain.setdefault(key, name)


def _plain(name: str) -> str:
    text = unicodedata.normalize("NFD", _MARKUP.sub("", fold(name)))
    # Only Latin accents go: in other scripts a combining mark makes another word.
    text = "".join(c for c in text if not "\u0300" <= c <= "\u036f" and c.isprintable())
    text = _PUNCTUATION.sub("", text.rstrip(".,;:!?*\u3002").lstrip(",;"))
    return text.lstrip("0") or "0" if text.isdecimal() else text
