import numpy as np
import pytest


@pytest.fixture(scope="session")
def make_problem():
    """Rows in raw units, and correlated labels that follow a few hidden factors."""

    def make(n_rows=120, n_features=6, n_labels=4, cut=0.4):
        random = np.random.default_rng(0)
        factors = random.normal(size=(n_rows, 3))
        X = factors @ random.normal(size=(3, n_features))
        X += 0.2 * random.normal(size=X.shape)
        scores = factors @ random.normal(size=(3, n_labels))
        Y = (scores > cut * scores.std(axis=0)).astype(int)
        return X * np.logspace(0, 3, n_features) + 50, Y

    return make
