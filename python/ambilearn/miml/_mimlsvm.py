"""MIMLSVM: bags become their distances to medoid bags, and each label gets an SVM on those."""

from dataclasses import KW_ONLY
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.utils import check_random_state

from .._blocks.landmarks import LandmarkMap
from .._blocks.medoids import choose_medoids
from .._blocks.rows import draw
from .._utils.memory import require_memory
from .._utils.progress import Report, stage
from .._utils.types import Floats, Seed
from ..base._bags import BagModel
from ..base._model import with_parameters
from ..base._rules import one_of
from ..ops._bags import Bags
from ..ops._gaussian import gaussian_kernel
from ..ops._hausdorff import KINDS, hausdorff
from ..ops._jobs import side_by_side
from ..ops._kernel_ridge import KernelModel, kernel_gamma
from ..ops._kernel_svm import join_svms, kernel_svm
from ..ops._linear_svm import hinge_svms

# The landmarks are chosen among this many times as many bags, by SVMs on this many times fewer.
_SAMPLE_RATIO, _ROUGH_RATIO = 5, 4
_TOL = 0.05


@with_parameters
class MIMLSVM(BagModel):
    """MIML by way of multi-label learning (Zhou and Zhang, 2006).

    k-medoids under the Hausdorff distance picks k training bags. Every bag becomes its k distances
    to them, and each label gets a Gaussian SVM on those rows. The cost is that of the distances,
    O(n^2 d) for n instances, and of the SVMs; in approximate mode it is linear in the bags.

    Parameters
    ----------
    cluster_ratio : float, default=0.2
        k, as a share of the bags that are clustered; at least 10, or half of them.
    distance : {"average", "max", "min"}, default="average"
        The kind of Hausdorff distance. "max" is the paper's, and one stray instance decides it.
    C : float, default=10.0
        The cost of a margin error.
    bandwidth : float, default=1.0
        The kernel's width, as a multiple of the mean distance between rows.
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" clusters a sample of 5,000 bags, and fits the SVMs to all bags through
        `n_landmarks` of them, which lie near the margins. "auto" chooses it above 5,000 bags.
    n_landmarks : int, default=1000
        Used in approximate mode only.
    $at_least_one "auto"
    $scaling
    random_state : int, RandomState or None, default=0
        Seeds the medoids and the samples.
    $verbose

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels,)
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Departures from the paper: the default distance; the medoids are improved by swaps, not only by
    alternation; and the kernel's width follows the data, where the authors fix gamma at 0.2.

    Examples
    --------
    >>> bags = [[[0.0], [1.0]], [[0.1]], [[5.0], [6.0]], [[5.5]]]
    >>> Y = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> MIMLSVM(cluster_ratio=0.5, random_state=0).fit(bags, Y).predict([[[5.2], [5.9]]])
    array([[0, 1]])
    """

    accepts_sparse = _distances_only = True
    parameter_rules: ClassVar = {"distance": one_of(*KINDS)}

    _: KW_ONLY
    cluster_ratio: float = 0.2
    distance: str = "average"
    C: float = 10.0
    bandwidth: float = 1.0
    mode: str = "auto"
    n_landmarks: int = 1000
    at_least_one: bool | str = "auto"
    scaling: str | None = "auto"
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, bags: Bags, labels: Floats, report: Report) -> None:
        signs = np.where(labels, 1.0, -1.0)
        random = check_random_state(self.random_state)
        self.medoids_, self.mode_ = choose_medoids(
            bags, self.cluster_ratio, self.distance, self.mode, random, stage(report, 0, 0.2)
        )
        if self.mode_ == "exact":
            self.model_ = self._fit_exactly(self._embed(bags), signs, report)
        else:
            self.model_ = self._fit_on_landmarks(bags, signs, random, report)

    def _decide(self, bags: Bags) -> Floats:
        return self.model_.predict(self._embed(bags))

    def _embed(self, bags: Bags) -> Floats:
        return hausdorff(bags, self.medoids_, kind=self.distance)

    def _fit_exactly(self, rows: Floats, signs: Floats, report: Report) -> KernelModel:
        require_memory(8 * len(rows) ** 2, "The SVMs' kernel", 'Set mode="approximate".')
        gamma = kernel_gamma(rows, self.bandwidth)
        kernel = gaussian_kernel(rows.astype(np.float64, copy=False), gamma=gamma)
        fit = partial(kernel_svm, kernel, C=self.C)
        svms = side_by_side(fit, list(signs.T), job_bytes=0, report=stage(report, 0.3, 1))
        return join_svms(rows, gamma, svms)

    def _fit_on_landmarks(
        self, bags: Bags, signs: Floats, random: np.random.RandomState, report: Report
    ) -> KernelModel:
        sample = draw(len(bags), _SAMPLE_RATIO * self.n_landmarks, random)
        rows = self._embed(bags.take(sample))
        gamma = kernel_gamma(rows, self.bandwidth)
        landmarks = self._choose_landmarks(rows, signs[sample], gamma, random)
        landmark_map = LandmarkMap(landmarks, gamma)
        blocks = ((place, self._embed(block)) for place, block in bags.blocks())
        features = landmark_map.features(
            blocks, len(bags), ones=True, report=stage(report, 0.2, 0.8)
        )
        planes, _ = hinge_svms(features, self.C * signs, tol=_TOL, report=stage(report, 0.8, 1))
        return landmark_map.model(landmark_map.whitening @ planes[:-1], planes[-1])

    def _choose_landmarks(
        self, rows: Floats, signs: Floats, gamma: float, random: np.random.RandomState
    ) -> Floats:
        """The exact SVMs have weights on support vectors only, so those of rough SVMs go first."""
        if len(rows) <= self.n_landmarks:
            return rows
        order = random.permutation(len(rows))
        few = rows[order[: -(-self.n_landmarks // _ROUGH_RATIO)]]
        rough = LandmarkMap(few, gamma)
        features = rough.features([(slice(0, len(rows)), rows)], len(rows), ones=True)
        _, duals = hinge_svms(features, self.C * signs, tol=_TOL)
        idle = ~duals[:, order].any(axis=0)
        return rows[order[np.argsort(idle, kind="stable")[: self.n_landmarks]]]
