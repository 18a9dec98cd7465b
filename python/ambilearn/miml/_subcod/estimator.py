"""SubCod: a class is explained by sub-concepts, which a MIML learner predicts."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..._blocks.learners import Hyperplanes, label_scores
from ..._labels.reading import read_assignments
from ..._utils.progress import progress_bar
from ..._utils.seeding import draw_seed, seeded
from ..._utils.types import Array, Floats, Indices, MatrixLike, Seed
from ...base._bags import CERTAIN, BagModel
from ...base._model import all_or_nothing
from ...base._rules import count, learner, share
from ...ops._bags import Bags, BagsLike
from .._mimlsvm import MIMLSVM
from .polishing import find_concepts, polish


class SubCod(ClassifierMixin, BagModel):
    """Sub-concept discovery, for bags with one class each (Zhou, Zhang, Huang and Li, 2012).

    A Gaussian mixture groups the instances into sub-concepts, and a bag is labelled with those it
    holds. Polishing then flips some of these labels, alternating a linear SVM with a linear
    program, so that they separate the classes. A MIML learner predicts the polished labels, and a
    classifier maps its output to the class. The cost is mostly the MIML learner's.

    Parameters
    ----------
    estimator : MIML estimator or None, default=None
        None is ``MIMLSVM(scaling=None)``. It is given scaled bags.
    classifier : scikit-learn classifier or None, default=None
        None is logistic regression.
    n_concepts : int, default=10
        The paper's M: components of the mixture.
    keep : float, default=0.4
        The paper's theta: the share of sub-concept labels that polishing must leave alone.
    C : float, default=1.0
        The polishing SVM's cost of a margin error. A lower one flips more labels.
    max_iter : int, default=20
        Polishing stops after this many rounds, or when nothing changes.
    scaling : {"auto", "standard", "minmax", "unit"} or None, default="auto"
        See `BagScaler`.
    random_state : int, RandomState or None, default=0
        Seeds the mixture, and `estimator` and `classifier` where they have no seed of their own.
    verbose : bool, default=False

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    concepts_ : ndarray of bool, shape (n_bags, n_labels)
        The labels that the MIML learner was trained on.
    estimator_ : the fitted MIML learner, or None if training had one class only

    Notes
    -----
    Departures from the paper, without which the method falls far behind its learner: the
    classifier is trained on the learner's scores, not on ideal labels that it never meets in use;
    and the class itself is one of the labels. The mixture has diagonal covariances. With more than
    two classes, the sub-concepts are polished once for each class against the rest.

    Examples
    --------
    >>> bags = [[[0.0], [1.0]], [[0.1]], [[5.0], [6.0]], [[5.5]]]
    >>> SubCod(random_state=0).fit(bags, ["low", "low", "high", "high"]).predict([[[5.2]]])
    array(['high'], dtype='<U4')
    """

    task = "multi-instance"
    _rules = {"classifier": learner, "n_concepts": count, "keep": share}  # noqa: RUF012

    def __init__(
        self,
        estimator: Any = None,
        classifier: Any = None,
        *,
        n_concepts: int = 10,
        keep: float = 0.4,
        C: float = 1.0,
        max_iter: int = 20,
        scaling: str | None = "auto",
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.classifier = classifier
        self.n_concepts = n_concepts
        self.keep = keep
        self.C = C
        self.max_iter = max_iter
        self.scaling = scaling
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: BagsLike, y: MatrixLike) -> Self:
        """Learn from bags and their classes.

        Parameters
        ----------
        X : sequence of n_bags arrays or DataFrames of shape (n_instances, n_features)
        y : vector of n_bags classes, or a label matrix with one label a row
        """
        bags = self._read_bags(X, fitting=True)
        members, classes = _read_classes(y, len(bags), None)
        if (members.sum(axis=1) != 1).any():
            row = int(np.argmax(members.sum(axis=1) != 1))
            raise ValueError(
                f"y has {members[row].sum():g} labels in row {row}, but SubCod needs one class a "
                "bag. For sets of labels use a MIML method, such as MIMLSVM."
            )
        seen = np.flatnonzero(members.any(axis=0))
        if len(seen) < 2:
            self.estimator_: Any = None
            self.classifier_: Any = None
            self.concepts_ = np.zeros((len(bags), 0), bool)
            self.seen_classes_, self.classes_ = seen, classes
            return self
        codes = members[:, seen].argmax(axis=1)
        random = check_random_state(self.random_state)

        with progress_bar("SubCod", show=self.verbose) as report:
            concepts = find_concepts(bags, self.n_concepts, random)
            columns = []
            for code in range(1 if len(seen) == 2 else 0, len(seen)):
                report(0.2 + 0.3 * code / len(seen))
                signs = np.where(codes == code, 1.0, -1.0)
                polished = polish(concepts, signs, C=self.C, keep=self.keep, max_iter=self.max_iter)
                columns += [signs[:, None], polished]
            labels = np.hstack(columns) > 0
            self.concepts_ = labels[:, (labels != labels[0]).any(axis=0)]
            default = MIMLSVM(scaling=None, random_state=None)
            estimator = default if self.estimator is None else self.estimator
            self.estimator_ = seeded(estimator, draw_seed(random))
            self.estimator_.fit(bags.split(bags.instances), self.concepts_.astype(np.int64))
            report(0.9)
            self.classifier_ = self._fit_classifier(self._concept_scores(bags), codes, random)
        self.seen_classes_, self.classes_ = seen, classes
        return self

    def decision_function(self, X: BagsLike) -> Floats:
        """Return scores of shape (n_bags, n_classes); for two classes, the second's lead."""
        check_is_fitted(self, "classes_")
        bags = self._read_bags(X, fitting=False)
        found: Floats = np.zeros((len(bags), 1))
        if self.estimator_ is not None:
            found = self._class_scores(self._concept_scores(bags))
        scores = np.full((len(found), len(self.classes_)), -CERTAIN)
        scores[:, self.seen_classes_] = found
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: BagsLike) -> Array:
        """Return one class a bag."""
        best = self._best(X)
        return self.classes_[best]

    def score(self, X: BagsLike, y: MatrixLike) -> float:
        """Return the accuracy; `y` takes the forms that `fit` takes."""
        best = self._best(X)
        members, _ = _read_classes(y, len(best), self.classes_)
        return float(members[np.arange(len(best)), best].mean(dtype=np.float64))

    def _best(self, X: BagsLike) -> Indices:
        scores = self.decision_function(X)
        best: Indices = (scores > 0).astype(np.int64) if scores.ndim == 1 else scores.argmax(axis=1)
        return best

    def _concept_scores(self, bags: Bags) -> Floats:
        return label_scores(self.estimator_, bags)

    def _fit_classifier(self, scores: Floats, codes: Indices, random: np.random.RandomState) -> Any:
        chosen = LogisticRegression(max_iter=1000) if self.classifier is None else self.classifier
        fitted = seeded(chosen, draw_seed(random))
        fitted.fit(scores, codes)
        return Hyperplanes(fitted.coef_.T, fitted.intercept_) if self.classifier is None else fitted

    def _class_scores(self, concepts: Floats) -> Floats:
        """One column for each class seen in training, from whatever the classifier offers."""
        model, n_seen = self.classifier_, len(self.seen_classes_)
        scores: Floats
        if isinstance(model, Hyperplanes):
            scores = model.predict(concepts)
        elif hasattr(model, "decision_function"):
            scores = model.decision_function(concepts).reshape(len(concepts), -1)
        elif hasattr(model, "predict_proba"):
            scores = model.predict_proba(concepts)
        else:
            scores = np.eye(n_seen)[model.predict(concepts)]
        return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def _read_classes(y: MatrixLike, n_bags: int, classes: Array | None) -> tuple[Floats, Array]:
    """A single column is a vector of classes here, not one label."""
    if getattr(y, "shape", ())[1:] == (1,):
        y = np.asarray(y)[:, 0]
    return read_assignments(y, n_bags, classes=classes, name="y")
