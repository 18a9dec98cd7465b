"""PL-SRD's graph: its rows are independent, so they can be shared among joblib tasks."""

from joblib import delayed, effective_n_jobs
from scipy import sparse
from sklearn.utils import gen_even_slices

from ..._blocks.neighbors import NeighborIndex
from ..._utils.parallel import run_tasks
from ..._utils.progress import Report, collect
from ..._utils.types import Matrix, Seed
from ...ops._sparse_graph import graph_rows

# The approximate mode codes a row by this many of its neighbours.
DICTIONARY_SIZE = 32
# More tasks than workers, so that a slow or lost worker holds up little.
_TASKS_PER_JOB = 4


def reconstruction_graph(
    X: Matrix, sparsity: float, mode: str, n_jobs: int | None, random_state: Seed, report: Report
) -> sparse.csr_matrix:
    """Return the sparse codes of all rows, over all other rows or over each one's neighbours."""
    neighbors = None
    if mode == "approximate":
        neighbors = NeighborIndex.fit_find(X, DICTIONARY_SIZE, mode, random_state)[1].indices
    if (workers := effective_n_jobs(n_jobs)) == 1:
        return graph_rows(X, slice(0, X.shape[0]), neighbors, sparsity, report)

    parts = list(gen_even_slices(X.shape[0], _TASKS_PER_JOB * workers))
    tasks = (
        delayed(graph_rows)(X, part, None if neighbors is None else neighbors[part], sparsity)
        for part in parts
    )
    blocks = collect(run_tasks(tasks, shared=[X], n_jobs=n_jobs), len(parts), report)
    return sparse.csr_matrix(sparse.vstack(blocks))
