"""Names as people type them: spaces, letter case and Unicode forms do not count."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_WHOLE = re.compile(r"([-+]?[0-9]++)\.0*+")


def tidy(text: str) -> str:
    """`text` with composed accents, and single spaces between its words only."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """What two spellings of one name have in common."""
    # Superscripts stay (x2 is not x squared), so only full-width forms are mapped.
    return tidy(text if text.isascii() else text.translate(_FULL_WIDTH)).casefold()


_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def spellings(
    names: Iterable[str] | Mapping[str, int], known: Sequence[str] = ()
) -> dict[str, str]:
    """Map each name to one spelling of it: the `known` one, or else the commonest."""
    counts, exact = Counter(names), set(known)
    chosen = {fold(name): name for name in known}
    return {
        name: name if name in exact else chosen.setdefault(fold(name), name)
        for name, _ in counts.most_common()
    }


def whole(name: str) -> str:
    """pandas writes the class 1 as 1.0 once its column has a blank."""
    return name[:-2] if name.endswith(".0") and _WHOLE.fullmatch(name) else name


def label_key(label: object) -> str:
    """The same for -1, -1.0 and "-1", and for "Unknown" and "unknown"."""
    text = fold(str(label)).replace("\u2212", "-")
    return match[1] if (match := _WHOLE.fullmatch(text)) else text
