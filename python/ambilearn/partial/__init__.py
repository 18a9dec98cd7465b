"""Partial-label learning: each row has a set of candidate labels, of which one is true."""

__all__: list[str] = []
