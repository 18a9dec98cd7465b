"""AutoPL and its parts. docs/autopl.md describes the procedure."""

from ._autopl import AutoPL

__all__ = ["AutoPL"]
