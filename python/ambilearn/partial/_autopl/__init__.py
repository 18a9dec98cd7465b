"""AutoPL and its parts. docs/autopl.md describes the procedure."""

from .estimator import AutoPL

__all__ = ["AutoPL"]
