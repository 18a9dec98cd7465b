"""Representative bags, whose distances turn any bag into a row of features."""

import numpy as np

from .._utils.memory import require_memory
from .._utils.progress import Report
from ..ops._bags import Bags
from ..ops._hausdorff import compare_bags
from ..ops._kmedoids import kmedoids
from .mode import choose_mode
from .rows import draw

# Up to this many bags are clustered whole by default; of more, a sample of this size is.
EXACT_BAG_LIMIT = 5000
# A fifth of a small set would be too few coordinates to tell its labels apart.
_LEAST_MEDOIDS = 10


def choose_medoids(
    bags: Bags,
    ratio: float,
    distance: str,
    mode: str,
    random: np.random.RandomState,
    report: Report | None = None,
) -> tuple[Bags, str]:
    """Return `ratio` of the bags, or of a sample in the approximate mode, and the mode used."""
    mode = choose_mode(mode, len(bags), EXACT_BAG_LIMIT)
    if mode == "approximate":
        bags = bags.take(draw(len(bags), EXACT_BAG_LIMIT, random))
    require_memory(
        bags.instances.dtype.itemsize * len(bags) ** 2,
        f"Clustering {len(bags):,} bags",
        'Set mode="approximate".',
    )
    distances = compare_bags(bags, None, distance, report=report)
    # Rounded down as in the papers, but 0.29 * 100 must not come to 28.
    count = max(int(ratio * len(bags) + 1e-9), min(_LEAST_MEDOIDS, (len(bags) + 1) // 2))
    return bags.take(kmedoids(distances, count, random_state=random).medoids), mode
