"""What a reader tells the user about a file or its labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, LiteralString

from .._utils.note import Note, Place
from .._utils.warn import warn_user


class DataWarning(UserWarning):
    """The data was read, but something in it was changed, assumed or looks like a leak."""


@dataclass
class Notes:
    """The notes for `Dataset.notes`; those in `warnings` are also raised as `DataWarning`."""

    lines: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    _seen: set[tuple[bool, str]] = field(default_factory=set, repr=False)

    def say(
        self, code: str, template: LiteralString, /, place: Place | None = None, **details: Any
    ) -> None:
        self.add(Note(code, template, place, **details))

    def warn(
        self, code: str, template: LiteralString, /, place: Place | None = None, **details: Any
    ) -> None:
        self.add(Note(code, template, place, **details), warning=True)

    def add(self, note: Note, *, warning: bool = False) -> None:
        """Each note is kept once."""
        for warned, kept in [(False, self.lines), (True, self.warnings)][: 1 + warning]:
            if (warned, note) not in self._seen:
                self._seen.add((warned, note))
                kept.append(note)

    def raise_warnings(self, source: str) -> None:
        """Raise each warning, with the name of the file or argument that it is about."""
        for note in self.warnings:
            warn_of_data(note, source)


def warn_of_data(note: Note, source: str) -> None:
    """Raise one warning about the file or argument of this name."""
    warn_user(note.under(source), DataWarning)


def quoted(names: Iterable[object], most: int = 8) -> str:
    """The first few names, for a message."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
