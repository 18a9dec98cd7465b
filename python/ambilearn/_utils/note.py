"""A message as data. Its text is made last, in the terms of whoever will read it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from string import Formatter
from typing import Any, LiteralString, Self, SupportsIndex


@dataclass(frozen=True)
class Place:
    """What a note is about. `source` names a file, a part or an argument, and opens the text.

    `row` counts as the reader of the message does. `form` words the row and the column, where a
    template says ``{place}``.
    """

    row: int | None = None
    column: str | None = None
    form: str = "Row {row}"
    source: str = ""

    @classmethod
    def in_argument(cls, name: str, row: SupportsIndex) -> Self:
        """A row of a Python argument, such as ``labels``."""
        return cls(int(row), name, "Row {row} of {column}")

    def __str__(self) -> str:
        return self.form.format(row=self.row, column=self.column)


@dataclass(frozen=True)
class Option:
    """Something that a user can pass or call, as each of the two interfaces spells it."""

    flags: str
    python: str

    @classmethod
    def named(cls, name: str, *value: object) -> Self:
        """An argument such as ``label_separator``, with its value if there is one."""
        flag, argument = f"--{name.replace('_', '-')}", f"{name.replace('-', '_')}="
        if not value:
            return cls(flag, argument)
        if value[0] is True:
            return cls(flag, f"{argument}True")
        typed = value[0] if str(value[0]).removeprefix("-").isalnum() else repr(value[0])
        return cls(f"{flag} {typed}", f"{argument}{value[0]!r}")


class Note(str):
    """A message with a `code`, a `place` and `details`. As a string, it names Python's arguments.

    Programs look at the code, the place and the details, and never at the text. An error or a
    warning that has a note holds it as its one argument, where `Note.of` finds it.

    In the template, ``{name}`` is a detail, which may be another note. ``{--labels}`` and
    ``{--task votes}`` are options, ``{--match-case True}`` is a switch, and ``{place}`` is the
    place. Control characters in the details are shown as escapes.

    Examples
    --------
    >>> note = Note("no-labels", "{count} columns may hold labels: pass {--labels}.", count=2)
    >>> print(note)
    2 columns may hold labels: pass labels=.
    >>> print(note.within("birds.csv").with_flags())
    birds.csv: 2 columns may hold labels: pass --labels.
    """

    code: str
    place: Place
    details: dict[str, Any]
    _template: str

    def __new__(
        cls, code: str, template: LiteralString, /, place: Place | None = None, **details: Any
    ) -> Self:
        place = place or Place()
        note = super().__new__(cls, _Wording(code, flags=False).word(template, place, details))
        note.code, note._template, note.place, note.details = code, template, place, details
        return note

    def __reduce_ex__(self, protocol: Any) -> Any:
        return partial(type(self), **self.details), (self.code, self._template, self.place)

    @classmethod
    def of(cls, message: object) -> "Note":
        """The note of an error or a warning. Any other message becomes one, whose code is empty."""
        if isinstance(message, BaseException) and message.args:
            message = message.args[0] if isinstance(message.args[0], Note) else message
        return message if isinstance(message, Note) else cls("", "{text}", text=str(message))

    def at(self, place: Place) -> Self:
        """The same note about another place."""
        return type(self)(self.code, self._template, place, **self.details)

    def within(self, source: str) -> Self:
        """The same note about a file, a part or an argument of this name."""
        return self.at(replace(self.place, source=source))

    def under(self, source: str) -> Self:
        """As `within`, but a source that the note has already is kept, after the new one."""
        if (inner := self.place.source) not in ("", source):
            source = Note("sources", "{outer}: {inner}", outer=source, inner=inner)
        return self.within(source)

    def with_flags(self) -> str:
        """The text for a user of the command line."""
        return _Wording(self.code, flags=True).word(self._template, self.place, self.details)


def printable(text: str) -> str:
    """`text` with its control characters written as escapes, so that no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def refusal(
    code: str, template: LiteralString, /, place: Place | None = None, **details: Any
) -> ValueError:
    """The error whose message is this `Note`."""
    return ValueError(Note(code, template, place, **details))


@contextmanager
def errors_of(source: str) -> Iterator[None]:
    """An error about the data inside this block begins with the name of its file or argument."""
    try:
        yield
    except ValueError as error:
        raise ValueError(Note.of(error).under(source)) from error


class _Wording(Formatter):
    def __init__(self, code: str, *, flags: bool) -> None:
        self._foreign, self._flags = not code, flags

    def word(self, template: str, place: Place, details: Mapping[str, Any]) -> str:
        text = self.vformat(template, (), {**details, "place": place})
        return f"{printable(self._spelt(place.source))}: {text}" if place.source else text

    def get_value(self, key: int | str, args: Any, kwargs: Mapping[str, Any]) -> Any:
        if not str(key).startswith("--"):
            return kwargs[str(key)]
        name, *words = str(key)[2:].split()
        values = (int(w) if w.removeprefix("-").isdecimal() else w == "True" or w for w in words)
        return Option.named(name, *values)

    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(self._spelt(value), format_spec)
        several = self._foreign or isinstance(value, Note)  # another library's lines stay lines
        return "\n".join(map(printable, text.split("\n") if several else [text]))

    def _spelt(self, value: Any) -> Any:
        if isinstance(value, Option):
            return value.flags if self._flags else value.python
        return value.with_flags() if self._flags and isinstance(value, Note) else value
