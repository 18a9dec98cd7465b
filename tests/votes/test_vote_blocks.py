"""A fit in blocks of rows gives the answers of one that takes all rows at once."""

import numpy as np
import pandas as pd
import pytest

from ambilearn.ops import _jobs
from ambilearn.votes import AutoVote


@pytest.mark.parametrize("case", ["votes", "verified", "ratings", "features"])
def test_blocks_change_nothing(monkeypatch, case):
    random, n_rows = np.random.default_rng(0), 500
    truth = random.integers(4, size=n_rows)
    wrong = random.random((n_rows, 7)) < [0.1, 0.2, 0.2, 0.3, 0.3, 0.4, 1]
    given = np.where(wrong, random.integers(4, size=wrong.shape), truth[:, None])
    votes = pd.DataFrame(given).astype(str).astype(object).mask(random.random(given.shape) < 0.2)
    votes["copy"], votes["rule"] = votes[4], np.where(truth == 0, "0", None)
    votes.loc[::9, 0], votes.loc[::50] = "1|2", None
    X = truth[:, None] + random.normal(size=(n_rows, 2)) if case == "features" else None
    known = np.where(np.arange(n_rows) % 7 == 0, truth.astype(str), None)
    checks = {"verified": known, "verified_at_random": True} if case == "verified" else {}

    whole = AutoVote(ordered=case == "ratings").fit(X, votes, **checks)
    monkeypatch.setattr(_jobs, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(_jobs, "_FEWEST_ROWS", 70)
    cut = AutoVote(ordered=case == "ratings").fit(X, votes, **checks)

    assert "copy" in set(whole.sources_["flag"])
    pd.testing.assert_frame_equal(cut.sources_, whole.sources_, atol=1e-6)
    np.testing.assert_allclose(cut.label_distributions_, whole.label_distributions_, atol=1e-6)
    np.testing.assert_allclose(cut.doubts_, whole.doubts_, atol=1e-6)
