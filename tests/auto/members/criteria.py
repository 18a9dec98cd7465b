import numpy as np


def squared_error(targets):
    """A criterion for `Member.search`: the mean squared held-out error."""
    return lambda ridge, rows: float(np.mean((ridge.held_out(targets[rows]) - targets[rows]) ** 2))
