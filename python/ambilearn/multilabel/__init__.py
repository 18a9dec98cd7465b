"""Multi-label learning: each row has a set of labels, of which some may be missing."""

__all__: list[str] = []
