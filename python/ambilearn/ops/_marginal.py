"""The likelihood of a softmax model whose class is only partly seen."""

import numpy as np

from .._utils.types import Floats
from ._runtime import core, native


def marginal_slopes(logits: Floats, logs: Floats) -> tuple[float, Floats]:
    """Return ``-sum_rows log sum_c softmax(logits)[c] exp(logs[c])``, and its gradient."""
    slopes = np.empty(logits.shape)
    return native(core.marginal_loss, brief=logits.size < 10**5)(logits, logs, slopes), slopes
