"""The frame of every estimator on bags: read and scale, fit, and predict block by block."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from .._blocks.scaling.instances import fit_scaler
from .._labels.reading import read_assignments
from .._utils.memory import require_memory
from .._utils.progress import Report, progress_bar
from .._utils.types import Floats, MatrixLike
from ..ops._bags import Bags, BagsLike, as_bags
from ._label_sets import LabelSetModel
from ._model import Model, all_or_nothing

# The score of a label that every training bag has, or minus that of one that none has. It lies
# beyond any learnt score, so that `at_least_one` never picks a label that was never seen.
CERTAIN = 1000.0


class BagModel(Model):
    """Base of whatever takes bags in place of rows."""

    scaler_: Any  # a Scaler or a WhiteningScaler

    def _read_bags(self, X: BagsLike, *, fitting: bool) -> Bags:
        """Return the bags stacked and scaled; learn or check their columns and the scaling."""
        if fitting:
            self._check_parameters()
        else:
            check_is_fitted(self, "scaler_")
        X = list(X) if isinstance(X, Iterator) else X
        bags = as_bags(X, "X")
        width = bags.instances.shape[1]
        if not fitting and width != self.n_features_in_:
            raise ValueError(
                f"Bag 0 of X has {width} features, but {type(self).__name__} was fitted on "
                f"{self.n_features_in_}. Pass the same features as in training."
            )
        validate_data(self, _named_sample(X, bags), reset=fitting, skip_check_array=True)
        require_memory(3 * bags.instances.nbytes, "Scaling X", "Use float32, or fewer bags.")
        if fitting:
            self.scaler_ = fit_scaler(bags.instances, self.scaling)
        return Bags(self.scaler_.transform(bags.instances), bags.offsets)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def _named_sample(X: BagsLike, bags: Bags) -> MatrixLike:
    """One bag that stands for all in scikit-learn's checks of feature names."""
    members = [] if isinstance(X, Bags) else X
    frames = [(index, bag) for index, bag in enumerate(members) if hasattr(bag, "columns")]
    if not frames:
        return bags.instances
    first, sample = frames[0]
    for index, bag in frames:
        if list(bag.columns) != list(sample.columns):
            raise ValueError(
                f"Bag {index} of X has other columns than bag {first}, or another order of them. "
                "Select the same columns from every bag."
            )
    return sample


class MIMLModel(LabelSetModel, BagModel):
    """Base of the MIML estimators, which supply `_fit` and `_decide`.

    Those two see only the labels that vary among the training bags.
    """

    task = "miml"
    verbose: bool

    @all_or_nothing
    def fit(self, X: BagsLike, Y: MatrixLike) -> Self:
        """Learn from bags and their labels.

        Parameters
        ----------
        X : sequence of n_bags arrays or DataFrames of shape (n_instances, n_features)
        Y : label matrix of shape (n_bags, n_labels), or a sequence of sets
            0/1, boolean or -1/+1; dense, sparse, or a DataFrame whose columns name the labels.
            A vector gives each bag one label.
        """
        bags = self._read_bags(X, fitting=True)
        labels, classes = read_assignments(Y, len(bags))
        signs = 2 * labels.astype(np.float64) - 1
        varies = (signs != signs[0]).any(axis=0)
        if varies.any():
            with progress_bar(type(self).__name__, show=self.verbose) as report:
                self._fit(bags, signs[:, varies], report)
        self.constant_scores_ = np.where(varies, 0, CERTAIN * signs[0])
        self.classes_ = classes
        return self

    def decision_function(self, X: BagsLike) -> Floats:
        """Return scores of shape (n_bags, n_labels); above 0 means present."""
        bags = self._read_bags(X, fitting=False)
        scores, learnt = self._constant_table(len(bags))
        for place, block in bags.blocks() if len(learnt) else ():
            scores[place, learnt] = self._decide(block)
        return scores

    def _constant_table(self, n_rows: int) -> tuple[Floats, Any]:
        """Return scores with the constant labels filled in, and the columns of the others."""
        check_is_fitted(self, "classes_")
        require_memory(8 * n_rows * len(self.classes_), "The table of scores", "Pass X in parts.")
        constants = self.constant_scores_
        return np.tile(constants, (n_rows, 1)), np.flatnonzero(constants == 0)

    def _fit(self, bags: Bags, signs: Floats, report: Report) -> None:
        """Learn from scaled bags and a bags x labels matrix of -1 and +1."""
        raise NotImplementedError

    def _decide(self, bags: Bags) -> Floats:
        """Score one block of scaled bags."""
        raise NotImplementedError


class InstanceModel(MIMLModel):
    """Base of the MIML estimators that also score instances, through `_score_instances`."""

    def instance_scores(self, X: BagsLike) -> list[Floats]:
        """Return one (n_instances, n_labels) array a bag: why the bag has each label.

        The instance with the highest score in a column is the bag's best evidence for that label.
        """
        bags = self._read_bags(X, fitting=False)
        scores, learnt = self._constant_table(len(bags.instances))
        if len(learnt):
            scores[:, learnt] = self._score_instances(bags.instances)
        return bags.split(scores)

    def _score_instances(self, instances: Floats) -> Floats:
        raise NotImplementedError
