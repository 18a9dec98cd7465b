"""What a reader tells the user about a file: the same record that the label reader fills."""

from .._labels.notes import DataWarning, Notes, counted, printable, quoted

__all__ = ["DataWarning", "Notes", "counted", "printable", "quoted"]
