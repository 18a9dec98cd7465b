"""What a reader tells the user about a file or its labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .._utils.note import Note, printable
from .._utils.warn import warn_user


class DataWarning(UserWarning):
    """The data was read, but something in it was changed, assumed or looks like a leak."""


@dataclass
class Notes:
    """The notes for `Dataset.notes`; those in `warnings` are also raised as `DataWarning`."""

    lines: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    _seen: set[tuple[bool, str]] = field(default_factory=set, repr=False)

    def say(self, note: str) -> None:
        self._add(note, warning=False)

    def warn(self, note: str) -> None:
        self.say(note)
        self._add(note, warning=True)

    def _add(self, note: str, *, warning: bool) -> None:
        if (warning, note) not in self._seen:
            self._seen.add((warning, note))
            kept = note if isinstance(note, Note) else Note.of(printable(note))
            (self.warnings if warning else self.lines).append(kept)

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
