import numpy as np
import pytest

from ambilearn.experiment import evaluate
from ambilearn.votes import MajorityVote
from tests.experiment.learners import wine

X, y = wine().X, wine().y_true
RANDOM = np.random.default_rng(0)
VOTES = np.where(RANDOM.random((178, 3)) < 0.7, y[:, None], RANDOM.integers(3, size=(178, 3)))
VOTES[RANDOM.random(VOTES.shape) < 0.5] = -1
TRAIN, TEST = np.arange(0, 178, 2), np.arange(1, 178, 2)


@pytest.mark.parametrize("rows", [X, None])
def test_measures_use_the_rows_that_have_votes_or_a_truth(rows):
    truth = np.where(np.arange(178) % 3, y, np.nan)
    [(_, found)] = evaluate(
        MajorityVote(), rows, VOTES, y_true=truth, cv=[(TRAIN, TEST)]
    ).iterrows()
    predicted = (
        MajorityVote().fit(rows if rows is None else X[TRAIN], VOTES[TRAIN]).predict(X[TEST])
    )
    assert found["accuracy"] == pytest.approx((predicted == y[TEST])[TEST % 3 > 0].mean())
    covered, voted = (VOTES[TEST] == predicted[:, None]).any(axis=1), (VOTES[TEST] >= 0).any(axis=1)
    assert found["candidate_coverage"] == pytest.approx(covered[voted].mean())


def test_a_lone_noisy_source_is_not_the_truth():
    assert list(evaluate(MajorityVote(), X, y, cv=2)) == ["candidate_coverage", "constant_coverage"]
