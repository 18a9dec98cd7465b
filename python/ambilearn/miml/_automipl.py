"""AutoMIPL: AutoPL's procedure for bags that have candidate labels."""

from .._auto.candidates import AutoCandidateModel
from .._auto.spaces import Space, bag_spaces
from ..base._bags import BagInput
from ..base._task import Task
from ..ops._bags import Bags


class AutoMIPL(BagInput, AutoCandidateModel):
    """A classifier for bags with candidate labels, which tunes itself without any true label.

    Each bag has one true label among its candidates. The procedure is that of `AutoPL`, with three
    ways to compare bags: their average Hausdorff distance, the distance between their mean
    embeddings, and the ranks of each feature's mean, minimum, maximum and deviation.

    For m bags of N instances in all, the exact mode costs O(N^2) for the distances and O(m^3) for
    each kernel. The approximate mode is linear in m.

    Parameters
    ----------
    $scaling
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" restricts the kernel models to landmarks. "auto" chooses it past 8,000 bags.
    $landmarks
    random_state : int, RandomState or None, default=0
        Draws the sample, the folds and the landmarks.
    $verbose

    Attributes
    ----------
    $disambiguation
    trials_ : dict of ndarray
        Each model tried, as in `AutoPL`.
    summary_ : str
        The choice and its reasons, in a few lines.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    The procedure is this library's own. See docs/autopl.md.

    Examples
    --------
    >>> bags = [[[0.0], [0.3]], [[0.1]], [[0.2], [0.1]], [[5.0], [5.3]], [[5.1]], [[5.2], [5.1]]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = AutoMIPL().fit(bags, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[[4.8], [5.0]]]).tolist()
    ['dog']
    """

    task = Task.MIPL

    def _spaces(self, X: Bags) -> list[Space]:
        return bag_spaces(X)
