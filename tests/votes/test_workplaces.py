"""However the work is shared out, AutoVote is not far under the majority."""

import numpy as np
import pandas as pd
import pytest

from ambilearn import review
from ambilearn.votes import AutoVote, MajorityVote, from_long
from bench.vote_crowds import World, workplace
from bench.vote_data import VoteSet, majority_accuracy, recovered


def lead(votes, truth, X=None):
    data = VoteSet(X, pd.DataFrame(votes).where(votes >= 0).astype("category"), truth)
    return recovered(AutoVote().fit(X, data.votes), data) - majority_accuracy(data)


@pytest.mark.parametrize("first", range(0, 200, 25))
def test_in_no_workplace_is_it_two_points_under_the_majority(first):
    leads = {seed: lead(*workplace(seed)) for seed in range(first, first + 25)}
    assert not {seed: value for seed, value in leads.items() if value < -0.02}
    assert np.mean(list(leads.values())) > 0


@pytest.mark.parametrize(("teams", "n_classes"), [(2, 2), (2, 3), (5, 3), (100, 2)])
@pytest.mark.parametrize("features", [False, True])
def test_teams_with_rows_of_their_own_do_not_become_classes(teams, n_classes, features):
    random = np.random.default_rng(0)
    truth = random.integers(n_classes, size=1000)
    X = random.normal(size=(1000, 5)) + 0.5 * np.eye(5)[truth]
    votes = World(X, truth, n_classes, random).people([0.8] * 3 * teams)
    votes[np.arange(1000)[:, None] * teams // 1000 != np.arange(3 * teams) // 3] = -1
    assert lead(votes, truth, X if features else None) > -0.01


@pytest.mark.parametrize("features", [False, True])
def test_careful_people_are_not_outvoted_by_two_models_with_one_blind_spot(features):
    random = np.random.default_rng(0)
    truth = random.integers(3, size=1500)
    rows = World(random.normal(size=(1500, 6)) + 0.5 * np.eye(6)[truth], truth, 3, random)
    models = World(rows.X, rows.people([0.7])[:, 0], 3, random).people([0.9, 0.9])
    votes = np.c_[rows.people([0.97] * 5), models]
    model = AutoVote().fit(rows.X if features else None, votes)
    assert np.mean(model.transduction_ == truth) > 0.99
    accuracies = model.sources_["accuracy"].to_numpy()
    np.testing.assert_allclose(accuracies, np.mean(votes == truth[:, None], axis=0), atol=0.02)
    assert model.dependence_ > 0
    assert AutoVote().fit(None, votes[:, :6]).dependence_ == 0


def test_copies_are_not_taken_for_the_best_sources():
    random = np.random.default_rng(0)
    rows = World(None, random.integers(3, size=1000), 3, random)
    votes = np.hstack([rows.crowd(5, 0.7, 0.8), *[rows.people([0.55])] * 3])
    assert lead(votes, rows.truth) > -0.005
    assert AutoVote().fit(None, votes).dependence_ == 1


def test_a_tie_does_not_go_to_the_source_that_gives_one_label_to_nearly_everything():
    random = np.random.default_rng(0)
    rows = World(None, random.integers(4, size=1000), 4, random)
    votes = rows.people([0.75, 0.75])
    votes[random.random(1000) < 0.8, 0] = 2
    assert lead(votes, rows.truth) > 0.1


def test_more_votes_on_the_least_sure_rows_do_no_harm(data_folder):
    long, truth = (
        pd.read_csv(data_folder / f"votes/weather_cf/{name}.csv") for name in ("votes", "truth")
    )
    long = long.sample(frac=1, random_state=0)
    turn, ids = long.groupby("id").cumcount(), long["id"].unique()
    first = AutoVote().fit(None, from_long(long[turn < 3], ids))
    more = (turn < 5) & long["id"].isin(ids[review.least_sure(first)[:333]])
    second = AutoVote().fit(None, from_long(long[(turn < 3) | more], ids))
    before, after = (
        np.mean(pd.Series(model.transduction_, ids)[truth["id"]].to_numpy() == truth["label"])
        for model in (first, second)
    )
    assert after >= before > 0.7


@pytest.mark.parametrize("accuracy", [0.6, 0.75])
def test_the_silence_of_a_rule_counts_beside_people(accuracy):
    random = np.random.default_rng(0)
    rows = World(None, random.integers(3, size=3000), 3, random)
    votes = np.c_[rows.people([accuracy] * 2), np.where(rows.truth == 2, 2, -1)]
    assert lead(votes, rows.truth) > 0.02


def test_rules_that_vote_against_a_class_teach_the_features_as_the_majority_does():
    random = np.random.default_rng(0)
    truth = random.integers(4, size=2000)
    X = 2 * np.eye(4)[truth] + random.normal(size=(2000, 4))
    fires = (truth[:1000, None] != np.arange(4)) & (random.random((1000, 4)) < 0.7)
    votes = np.where(fires, np.array([set(range(4)) - {label} for label in range(4)]), None)
    ours, theirs = (
        kind().fit(X[:1000], votes).score(X[1000:], truth[1000:])
        for kind in (AutoVote, MajorityVote)
    )
    assert ours > theirs - 0.01
