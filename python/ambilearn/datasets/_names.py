"""Matching names as people type them: spaces, letter case and Unicode forms do not count."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from ._notes import quoted
from ._options import Columns, flag


def tidy(text: str) -> str:
    """`text` with composed accents, and single spaces between its words only."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """What two spellings of one name have in common."""
    # Superscripts stay (x2 is not x squared), so only full-width forms are mapped.
    return tidy(text.translate(_FULL_WIDTH)).casefold()


def column_key(name: str) -> str:
    return re.sub(r"[ _]", "", fold(name))


_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def spellings(names: Iterable[str], known: Sequence[str] = ()) -> dict[str, str]:
    """Map each name to one spelling of it: the `known` one, or else the commonest."""
    counts, exact = Counter(names), set(known)
    chosen = {fold(name): name for name in known}
    return {
        name: name if name in exact else chosen.setdefault(fold(name), name)
        for name, _ in counts.most_common()
    }


class Header:
    """Finds columns by name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            self._exact[name].append(position)
            self._loose[column_key(name)].append(position)

    def find(self, name: str) -> int | None:
        found = self._exact.get(name) or self._loose.get(column_key(name))
        if found and len(found) > 1:
            raise ValueError(
                f"Columns {found[0] + 1} and {found[1] + 1} are both named {name!r}. Rename one."
            )
        return found[0] if found else None

    def one(self, name: str | None, option: str) -> int | None:
        """The column that an option names, if it was given."""
        if name is None:
            return None
        if (position := self.find(str(name))) is None:
            raise self._missing(name, option)
        return position

    def many(self, names: Columns | None, option: str) -> list[int]:
        """The columns of a list or comma-joined string of names, `a*` patterns and `a:z` ranges."""
        if isinstance(names, str):
            names = [names] if self.find(names) is not None else names.split(",")
        given = [] if names is None else names
        return list(dict.fromkeys(p for name in given for p in self._expand(str(name), option)))

    def required(self, names: Sequence[str]) -> list[int]:
        """The columns that a model was fitted on."""
        found = {name: self.find(name) for name in names}
        if missing := [name for name, position in found.items() if position is None]:
            raise ValueError(
                f"It lacks the feature columns {quoted(missing, 20)}, which the training data had. "
                f"Its columns are {quoted(self.names)}."
            )
        return [position for position in found.values() if position is not None]

    def _expand(self, name: str, option: str) -> Iterable[int]:
        if (position := self.find(name)) is not None:
            return [position]
        if name.count(":") == 1:
            first, last = map(self.find, name.split(":"))
            if first is not None and last is not None and first <= last:
                return range(first, last + 1)
        pattern = fold(name).replace("[", "[[]")
        if found := [p for p, other in enumerate(self.names) if fnmatchcase(fold(other), pattern)]:
            return found
        raise self._missing(name, option)

    def _missing(self, name: str, option: str) -> ValueError:
        return ValueError(
            f"{flag(option)} names {name!r}, but there is no such column among "
            f"{quoted(self.names, 20)}."
        )
