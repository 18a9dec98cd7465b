"""What a reader tells the user about a file: the same record that the label reader fills."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._labels.notes import DataWarning, Notes, counted, quoted
from .._utils.note import Note

__all__ = ["DataWarning", "Notes", "counted", "errors_of", "quoted"]


@contextmanager
def errors_of(source: str) -> Iterator[None]:
    """An error about the data inside this block begins with the name of its file or argument."""
    try:
        yield
    except ValueError as error:
        raise ValueError(Note.of(error).under(source)) from error
