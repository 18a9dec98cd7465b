"""What a reader tells the user about a file or its labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .._utils.warn import warn_user


class DataWarning(UserWarning):
    """The data was read, but something in it was changed, assumed or looks like a leak."""


@dataclass
class Notes:
    """Sentences for `Dataset.notes`; those in `warnings` are also raised as `DataWarning`."""

    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _seen: set[tuple[bool, str]] = field(default_factory=set, repr=False)

    def say(self, text: str) -> None:
        self._add(text, warning=False)

    def warn(self, text: str) -> None:
        self.say(text)
        self._add(text, warning=True)

    def _add(self, text: str, *, warning: bool) -> None:
        if (warning, text) not in self._seen:
            self._seen.add((warning, text))
            (self.warnings if warning else self.lines).append(printable(text))

    def raise_warnings(self, source: str) -> None:
        """Raise each warning, with the name of the file or argument that it is about."""
        for text in self.warnings:
            warn_user(f"{printable(source)}: {text}", DataWarning)


def printable(text: str) -> str:
    """`text` with its control characters written as escapes, so that no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quoted(names: Iterable[object], most: int = 8) -> str:
    """The first few names, for a message."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
