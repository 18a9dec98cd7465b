"""A model's answers as tables that people can check."""

from ._answers import answers
from ._files import save

__all__ = ["answers", "save"]
