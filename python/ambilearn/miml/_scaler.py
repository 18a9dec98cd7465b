"""Feature scaling for bags, as a step of a pipeline."""

from typing import Any, Self

from sklearn.utils import TransformerTags

from .._utils.types import Floats, MatrixLike
from ..base._bags import BagModel
from ..base._model import all_or_nothing
from ..ops._bags import BagsLike


class BagScaler(BagModel):
    """Scale the instances of every bag, by statistics of all training instances together.

    scikit-learn's scalers cannot read bags. The estimators of this module scale by themselves, so
    give them ``scaling=None`` after this step.

    Parameters
    ----------
    scaling : {"auto", "standard", "minmax", "unit"} or None, default="auto"
        z-scores, the range 0 to 1, or instances of length 1. Under the first two, a feature that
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

    def __init__(self, scaling: str | None = "auto") -> None:
        self.scaling = scaling

    @all_or_nothing
    def fit(self, X: BagsLike, Y: MatrixLike = None) -> Self:
        """Learn the scaling from a sequence of (n_instances, n_features) arrays."""
        self._read_bags(X, fitting=True)
        return self

    def transform(self, X: BagsLike) -> list[Floats]:
        """Return the scaled bags."""
        bags = self._read_bags(X, fitting=False)
        return bags.split(bags.instances)

    def fit_transform(self, X: BagsLike, Y: MatrixLike = None) -> list[Floats]:
        """Learn the scaling, and return the scaled bags."""
        bags = self._read_bags(X, fitting=True)
        return bags.split(bags.instances)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags
