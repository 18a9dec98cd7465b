"""Partial-label learning: each row has a set of candidate labels, of which one is true."""

from ._plsrd import PLSRD

__all__ = ["PLSRD"]
