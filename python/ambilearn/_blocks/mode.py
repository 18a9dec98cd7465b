"""When a method leaves its exact algorithm for one that is linear in the rows."""

# At these sizes the exact fit costs two or three times as much as the approximate one: for methods
# with a kernel model, and for those that only search for neighbours.
EXACT_ROW_LIMIT = 6000
EXACT_SEARCH_LIMIT = 15_000
# Landmarks express text poorly, so a kernel on sparse rows stays exact as long as it can: to 5 GB.
EXACT_SPARSE_LIMIT = 25_000


def choose_mode(mode: str, n_rows: int, limit: int | None = None) -> str:
    """Resolve the parameter `mode` to "exact" or "approximate"."""
    if mode != "auto":
        return mode
    return "exact" if n_rows <= (limit or EXACT_ROW_LIMIT) else "approximate"
