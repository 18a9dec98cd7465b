"""How much a table may cost, so that no small file takes gigabytes or minutes."""

from dataclasses import dataclass

_ALWAYS_ALLOWED = 250 * 10**6
_FOR_EACH_BYTE = 500  # compressed tables of real data cost a tenth of this, and plain text less


def table_cost(n_rows: int, n_cells: int, n_columns: int) -> int:
    """Roughly the bytes that reading a table takes. Its time grows in the same way."""
    return 200 * n_rows + 60 * n_cells + 3000 * n_columns


@dataclass
class Budget:
    file_size: float  # infinite for a table that is already in memory
    spent: int = 0

    def allows(self, cost: int) -> bool:
        return self.spent + cost <= max(_ALWAYS_ALLOWED, _FOR_EACH_BYTE * self.file_size)

    def check(self, cost: int) -> None:
        if not self.allows(cost):
            raise ValueError(
                f"Reading it would take over {(self.spent + cost) // 10**6:,} MB, which is out of "
                f"proportion to its {self.file_size:,.0f} bytes. If the table is really so large, "
                "save it as a plain .csv file."
            )

    def spend(self, cost: int) -> None:
        self.check(cost)
        self.spent += cost
