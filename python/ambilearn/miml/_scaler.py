"""Feature scaling for bags, as a step of a pipeline."""

from collections.abc import Iterator
from typing import Any, Self

from sklearn.utils import TransformerTags

from .._utils.types import Floats, MatrixLike
from ..base._bags import BagInput
from ..base._model import all_or_nothing, with_parameters
from ..ops._bags import BagsLike


@with_parameters
class BagScaler(BagInput):
    """Scale the instances of every bag, by statistics of all training instances together.

    scikit-learn's scalers cannot read bags. The estimators of this module scale by themselves, so
    give them ``scaling=None`` after this step.

    Parameters
    ----------
    scaling : {"auto", "standard", "minmax", "unit", "sphere"} or None, default="auto"
        As in the estimators. Under a scaling of columns, a feature that
        is constant in training becomes 0. "auto" takes the first of these that applies:

        - 20 or more features, none negative, over three quarters zeros (word counts): "unit".
        - At most 50 features, with 20 or more instances for each: z-scores are decorrelated, get
          one more, constant, coordinate, and are scaled to length 1, which tames outliers.
        - "standard".

    Examples
    --------
    >>> BagScaler("minmax").fit_transform([[[0], [5]], [[10]]])
    [array([[0. ],
           [0.5]]), array([[1.]])]
    """

    scaling: str | None = "auto"

    @all_or_nothing
    def fit(self, X: BagsLike, y: MatrixLike | None = None) -> Self:
        """Learn the scaling from a sequence of (n_instances, n_features) arrays."""
        self.check_parameters()
        self.scaler_ = self._fit_scaler(self._read_samples(X, fitting=True))
        return self

    def transform(self, X: BagsLike) -> list[Floats]:
        """Return the scaled bags."""
        bags = self._scale(self._read_new(X))
        return bags.split(bags.dense)

    def fit_transform(self, X: BagsLike, y: MatrixLike | None = None) -> list[Floats]:
        """Learn the scaling, and return the scaled bags."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: bags fit in no one table. A `Pipeline` asks this of each of its steps."""
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags
