"""What a table costs to read, so that no small file takes gigabytes or minutes."""

from .._files import MEMORY

REMEDY = " If the table is really so large, save it as a plain .csv file."


def table_cost(n_rows: int = 0, n_cells: int = 0, n_columns: int = 0) -> int:
    """Roughly the bytes that reading a table takes. Its time grows in the same way."""
    return 200 * n_rows + 40 * n_cells + 1500 * n_columns


def check_cost(n_bytes: int) -> None:
    """The estimate is too rough to refuse a file that is itself large."""
    MEMORY.check(min(n_bytes, MEMORY.ceiling), f"The table would take {n_bytes:,} bytes", REMEDY)
