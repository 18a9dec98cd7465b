"""PL-KNN: a vote of the nearest rows' candidate sets."""

from dataclasses import KW_ONLY

from .._blocks.mode import EXACT_SEARCH_LIMIT, choose_mode
from .._blocks.neighbors import NeighborIndex
from .._utils.progress import Report
from .._utils.types import Floats, Mask, Matrix, Seed
from ..base._model import with_parameters
from ..base._partial import PartialLabelModel
from ._neighbor_rules import NeighborVote


@with_parameters
class PLKNN(PartialLabelModel):
    """Partial-label k-nearest neighbours.

    Neighbour j, at distance d_j, votes for each of its candidates with the weight
    ``1 - d_j / sum(d)``. A training row is disambiguated by the vote of the other rows, limited to
    its own candidates. For m rows and d features, the exact mode takes O(m d) time a row.

    Parameters
    ----------
    n_neighbors : int, default=10
        The paper's k.
    $scaling
    $mode
    $mode_seed
    $verbose

    Attributes
    ----------
    $disambiguation
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: Huellermeier and Beringer, "Learning from ambiguously labeled examples", 2006.
    Departures: ties go to the first class, and the votes are scaled to a total weight of 1.

    $example PLKNN
    """

    accepts_sparse = _distances_only = True

    _: KW_ONLY
    n_neighbors: int = 10
    scaling: str | None = "auto"
    mode: str = "auto"
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: Matrix, Y: Mask, report: Report) -> Floats:
        self.mode_ = choose_mode(self.mode, len(Y), EXACT_SEARCH_LIMIT)
        index = NeighborIndex.fit(X, self.n_neighbors, self.mode_, self.random_state)
        self.model_ = NeighborVote(index, Y)
        return self.model_.predict()

    def _decide(self, X: Matrix) -> Floats:
        return self.model_.predict(X)
