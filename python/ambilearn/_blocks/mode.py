"""When a method leaves its exact algorithm for one that is linear in the rows."""

# The exact kernel matrix of this many rows takes 5 GB.
EXACT_ROW_LIMIT = 25_000


def choose_mode(mode: str, n_rows: int, limit: int | None = None) -> str:
    """Resolve the parameter `mode` to "exact" or "approximate"."""
    if mode != "auto":
        return mode
    return "exact" if n_rows <= (limit or EXACT_ROW_LIMIT) else "approximate"
