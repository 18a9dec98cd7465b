"""A model's answers as tables that people can check."""

from ._answers import answers
from ._audit import Audit, audit
from ._files import save

__all__ = ["Audit", "answers", "audit", "save"]
