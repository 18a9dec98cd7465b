"""What a reader tells the user about a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field


class DataWarning(UserWarning):
    """The file was read, but something in it was changed, assumed or looks like a leak."""


@dataclass
class Notes:
    """Sentences for `Dataset.notes`; those in `warnings` are also raised as `DataWarning`."""

    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def say(self, text: str) -> None:
        if text not in self.lines:
            self.lines.append(text)

    def warn(self, text: str) -> None:
        self.say(text)
        if text not in self.warnings:
            self.warnings.append(text)


def quoted(names: Iterable[object], most: int = 8) -> str:
    """The first few names, for a message."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
