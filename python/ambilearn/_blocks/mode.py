"""When the partial-label methods leave their exact algorithms for ones that are linear in rows."""

# The exact kernel matrix of this many rows takes 5 GB.
EXACT_ROW_LIMIT = 25_000


def choose_mode(mode: str, n_rows: int) -> str:
    """Resolve the parameter `mode` to "exact" or "approximate"."""
    if mode != "auto":
        return mode
    return "exact" if n_rows <= EXACT_ROW_LIMIT else "approximate"
