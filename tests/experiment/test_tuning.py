from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.model_selection import KFold, ParameterGrid, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ambilearn
from ambilearn import metrics
from ambilearn.experiment import Tuned, compare, evaluate
from ambilearn.experiment._grids import GRIDS, SELF_TUNING
from ambilearn.experiment._run.search import choose
from ambilearn.miml import MIMLKNN, SubCod
from ambilearn.multilabel import MLKNN, SLRM
from ambilearn.partial import PLKNN, PLSRD, AutoPL
from ambilearn.votes import MajorityVote
from tests.experiment.learners import Centroids, wine
from tests.miml.planted import planted_bags

DATA = wine()
WIDE = {"n_neighbors": [10]}


class Declared(Centroids):
    search_grid: ClassVar = {"n_features": [1, 13]}

    def __init__(self, n_features=1, log=None):
        super().__init__(n_features, log)


def test_every_method_has_a_valid_grid_around_its_defaults_or_tunes_itself():
    assert sorted([*GRIDS, *SELF_TUNING]) == sorted(ambilearn.methods())
    for name, grid in GRIDS.items():
        method = ambilearn.find_method(name)()
        assert Tuned(method).searched() == grid
        assert all(method.get_params()[key] in values for key, values in grid.items())
        for setting in ParameterGrid(grid):
            clone(method).set_params(**setting).check_parameters()


def test_scores_equal_those_of_plain_cross_validation():
    tuned = Tuned(PLKNN(n_neighbors=140), WIDE, random_state=3).fit(DATA.X, DATA.Y)
    folds = KFold(5, shuffle=True, random_state=3)
    for name in ("approximate_accuracy", "candidate_coverage"):
        expected = [
            cross_val_score(
                PLKNN(n_neighbors=count), DATA.X, DATA.Y, cv=folds, scoring=metrics.scorer(name)
            ).mean()
            for count in (140, 10)
        ]
        np.testing.assert_allclose(tuned.results_[name], expected)
    assert tuned.best_params_ == {"n_neighbors": 10}
    plain = PLKNN().fit(DATA.X, DATA.Y)
    np.testing.assert_array_equal(tuned.decision_function(DATA.X), plain.decision_function(DATA.X))


def test_only_a_clear_gain_on_every_score_replaces_the_start():
    steady, noisy = np.array([0.02, 0.03, 0.02, 0.03, 0.02]), np.array([0.5, -0.3, 0.4, -0.2, 0])
    start, lucky, lopsided = [0 * steady] * 2, [noisy] * 2, [9 * steady, -steady]
    assert choose(np.array([start, lucky, lopsided, [steady * np.nan] * 2])) == 0
    assert choose(np.array([start, lucky, [steady] * 2, [2 * steady] * 2, lopsided])) == 3


def test_the_search_sees_no_test_row_and_keeps_groups_whole():
    seen = []

    class Spy(Declared):
        def fit(self, X, Y, groups=None):
            seen.append((set(X[:, -1]), groups))
            return super().fit(X, Y)

    rows = np.arange(178)
    train, test = rows[rows % 40 < 30], rows[rows % 40 >= 30]
    X = np.column_stack([DATA.X, rows])
    evaluate(Tuned(Spy()), X, DATA.Y, y_true=DATA.y_true, groups=rows % 40, cv=[(train, test)])
    assert len(seen) > 10
    for fitted, groups in seen:
        assert fitted == set(train[np.isin(train % 40, groups)])


def test_the_truth_changes_no_choice():
    honest, lying = (
        evaluate(Tuned(Declared()), wine(y_true=truth), cv=2).attrs["tuned"]
        for truth in (DATA.y_true, (DATA.y_true + 1) % 3)
    )
    assert honest == lying == [{"n_features": 13}] * 2


def test_changed_pinned_and_swept_parameters_stay():
    assert list(Tuned(PLSRD(ridge=1), pinned=["bandwidth"]).searched()) == ["graph_weight"]
    assert list(Tuned(make_pipeline(StandardScaler(), PLKNN())).searched()) == [
        "plknn__n_neighbors"
    ]
    with pytest.warns(UserWarning, match="No parameter of Declared is left"):
        swept = compare([Tuned(Declared())], [DATA], sweep={"n_features": [1]}, cv=2)
    assert swept.summary["mean"][0] == evaluate(Declared(), DATA, cv=2)["accuracy"].mean()


def test_compare_reports_the_choices_also_from_a_checkpoint(tmp_path):
    models = {"tuned": Tuned(Declared()), "plain": Declared()}
    first, again = (compare(models, {"wine": DATA}, cv=2, checkpoint=tmp_path) for _ in range(2))
    assert first.tuned["value"].tolist() == [13, 13]
    pd.testing.assert_frame_equal(first.tuned, again.tuned)
    table = again.tables()["Tuned parameters"]
    assert table.to_numpy().tolist() == [["wine", "tuned", "n_features: 13 (2)"]]


def test_label_sets_in_any_form_and_bags():
    X, Y = make_multilabel_classification(120, random_state=0)
    sets = [{"abcde"[label] for label in np.flatnonzero(row)} for row in Y]
    expected = Tuned(MLKNN(), cv=2).fit(X, Y).results_["average_precision"]
    for labels in (sets, sparse.csr_array(Y)):
        found = Tuned(MLKNN(), cv=2).fit(X, labels).results_["average_precision"]
        np.testing.assert_allclose(found, expected)
    blanks = np.where(np.random.default_rng(0).random(Y.shape) < 0.2, np.nan, Y)
    bags, tags, _ = planted_bags(40)
    for model, grid, samples, labels, score in [
        (SLRM(), WIDE | {"rank_weight": [1.0]}, X, blanks, "average_precision"),
        (KNeighborsClassifier(), WIDE, X, Y, "average_precision"),
        (MIMLKNN(), {"n_neighbors": [3]}, bags, tags, "average_precision"),
        (
            SubCod(n_concepts=2),
            {"C": [2]},
            bags,
            np.array(["a", "b"])[tags[:, 0]],
            "candidate_coverage",
        ),
    ]:
        assert (Tuned(model, grid, cv=2).fit(samples, labels).results_[score] > 0.5).all()


def test_votes_are_scored_by_the_method():
    votes = pd.DataFrame({"a": DATA.y_true, "b": np.roll(DATA.y_true, 9)})
    tuned = Tuned(MajorityVote(), {"scaling": ["minmax"]}, cv=2).fit(DATA.X, votes)
    folds = KFold(2, shuffle=True, random_state=0)
    expected = cross_val_score(MajorityVote(), DATA.X, votes, cv=folds).mean()
    assert tuned.results_["score"][0] == pytest.approx(expected)
    with pytest.raises(ValueError, match="cannot read a table of votes"):
        tuned.set_params(scoring="candidate_coverage").fit(DATA.X, votes.clip(upper=1))


def test_certain_labels_may_be_scored_by_accuracy():
    tuned = Tuned(PLKNN(), {"n_neighbors": [3]}, scoring="accuracy", cv=2)
    by_name, by_column = (
        tuned.fit(DATA.X, labels).results_ for labels in (DATA.y_true, np.eye(3)[DATA.y_true])
    )
    pd.testing.assert_frame_equal(by_name, by_column)


def test_an_automatic_learner_is_fitted_as_it_is():
    with pytest.warns(UserWarning, match="AutoPL chooses its own settings"):
        tuned = Tuned(AutoPL()).fit(DATA.X[::3], DATA.Y[::3])
    expected = AutoPL().fit(DATA.X[::3], DATA.Y[::3]).predict_proba(DATA.X)
    np.testing.assert_array_equal(tuned.predict_proba(DATA.X), expected)


def test_a_tuned_model_is_saved_as_the_method(tmp_path):
    tuned = Tuned(PLKNN(n_neighbors=140), WIDE).fit(DATA.X, DATA.Y)
    ambilearn.save_model(tuned, tmp_path / "model")
    loaded = ambilearn.load_model(tmp_path / "model")
    assert (type(loaded), loaded.n_neighbors) == (PLKNN, 10)
    np.testing.assert_array_equal(loaded.predict(DATA.X), tuned.predict(DATA.X))


@pytest.mark.parametrize(
    ("tuned", "message"),
    [
        (Tuned(Centroids()), "Centroids declares no search_grid"),
        (Tuned(PLKNN(), {"n_neighbors": [-1, 11]}), "left out 1 of 3 .* n_neighbors=-1"),
        (Tuned(PLKNN(), {"n_neighbors": [-1]}), "left out 1 of 2"),
    ],
)
def test_what_cannot_be_searched_is_said(tuned, message):
    with pytest.warns(UserWarning, match=message):
        tuned.fit(DATA.X, DATA.Y)
    assert np.mean(tuned.predict(DATA.X) == DATA.y_true) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"depth": [1]}}, "no parameter 'depth'"),
        ({"pinned": "depth"}, "no parameter 'depth'"),
        ({"grid": {"n_neighbors": 3}}, "list of values"),
        ({"grid": [WIDE]}, "must be a dict"),
        ({"cv": 1}, "two inner folds"),
        ({"scoring": "accuracy"}, "accuracy needs the true labels"),
        ({"scoring": "average_precision"}, "average_precision needs the true labels"),
        ({"scoring": "balanced_accuracy"}, "balanced_accuracy needs the true labels"),
        ({"scoring": "per_class"}, "per_class needs the true labels"),
        ({"scoring": lambda model, X, y: "good"}, "inner fold.*must return a number"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    tuned = Tuned(PLKNN(), **options)
    with pytest.raises(ValueError, match=message):
        tuned.fit(DATA.X, DATA.Y)
    assert not hasattr(tuned, "best_estimator_")
