"""Each baseline against an independent statement of it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.datasets import load_digits
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from ambilearn import datasets, experiment, partial
from ambilearn.partial import CLAPLL, IPAL, LSBCMM, PLECOC, PLKNN, _plecoc
from ambilearn.partial._lsbcmm.stick_breaking import Gate, log_proportions
from bench.reference.partial import FITS


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    X = X[:400] + np.random.default_rng(0).normal(0, 0.5, (400, 64))  # no tied neighbours
    Y = datasets.make_candidates(y[:300], p=0.8, r=2, random_state=0).to_numpy()
    return X[:300], Y, X[300:], y[300:400]


@pytest.mark.parametrize("method", FITS)
def test_equals_its_numpy_version(method, digits):
    X, Y, new, _ = digits
    model = getattr(partial, method)().fit(X, Y)
    confidences, score = FITS[method](model.scaler_.transform(X), Y)
    np.testing.assert_allclose(model.label_distributions_, confidences, atol=2e-3)
    expected = score(model.scaler_.transform(new))
    np.testing.assert_allclose(model.decision_function(new), expected, atol=2e-3)


@pytest.mark.parametrize("method", ["LALO", "PLAGGD", "SURE"])
def test_the_objective_falls(method, digits):
    objective = getattr(partial, method)().fit(*digits[:2]).objective_
    assert (np.diff(objective) < 1e-6).all()
    assert objective[-1] < objective[0]


@pytest.mark.parametrize("method", ["LALO", "PLAGGD", "SURE"])
def test_few_landmarks_stay_close_to_the_exact_model(method, digits):
    X, Y, new, truth = digits
    exact = getattr(partial, method)().fit(X, Y)
    rough = getattr(partial, method)(mode="approximate", n_landmarks=150).fit(X, Y)
    assert (exact.mode_, rough.mode_) == ("exact", "approximate")
    assert len(rough.model_.centers) == 150
    assert rough.score(new, truth) >= exact.score(new, truth) - 0.05


def test_plknn_votes_by_hand():
    model = PLKNN(n_neighbors=2, scaling=None).fit([[1], [3], [9]], [{0, 1}, {1, 2}, {2}])
    np.testing.assert_allclose(model.decision_function([[0]]), [[0.75, 1, 0.25]])


def test_a_row_is_not_its_own_neighbour_but_its_duplicate_is():
    model = PLKNN(n_neighbors=1).fit([[0], [0], [1]], [{1}, {0, 1}, {0}])
    np.testing.assert_array_equal(model.label_distributions_[1], [0, 1])
    model.fit([[0], [0], [1]], [{0, 1}, {1}, {0}])
    np.testing.assert_array_equal(model.label_distributions_[0], [0, 1])


@pytest.mark.parametrize("label", [-1, 10])
def test_ipal_refuses_stored_labels_outside_its_classes(label, digits):
    rule = IPAL().fit(*digits[:2]).model_
    with pytest.raises(ValueError, match="known class"):
        replace(rule, labels=np.full(300, label))


def test_clapll_without_label_weight_is_ipal(digits):
    X, Y, new, _ = digits
    expected = IPAL().fit(X, Y).decision_function(new)
    np.testing.assert_array_equal(CLAPLL(label_weight=0).fit(X, Y).decision_function(new), expected)


@pytest.mark.parametrize(
    ("similarity", "row"), [("jaccard", [0, 0.6, 0.4, 0]), ("linear", [0, 2 / 3, 1 / 3, 0])]
)
def test_clapll_label_graph_by_hand(similarity, row):
    # Jaccard: 1/2, 1/3 and 0. Linear: (1, 1, 0) is nearest to (1, 0, 0) + (0, 1, 1) / 2.
    sets = [{0, 1}, {0}, {1, 2}, {2}]
    model = CLAPLL(similarity=similarity, label_weight=1).fit([[0], [1], [2], [3]], sets)
    np.testing.assert_allclose(model.graph_.toarray()[0], row, atol=1e-8)


@pytest.mark.parametrize("similarity", ["jaccard", "linear"])
@pytest.mark.parametrize("method", ["ipal", "knn", "lalo"])
def test_clapll_variants_learn(method, similarity, digits):
    X, Y, new, truth = digits
    assert CLAPLL(method=method, similarity=similarity).fit(X, Y).score(new, truth) > 0.8


@pytest.mark.parametrize(
    ("kernel_rows", "share", "n_jobs"), [(0, 0, 2), (6000, 0, 2), (6000, 0, None), (6000, 2, None)]
)
def test_plecoc_exported_svms_equal_scikit_learns(kernel_rows, share, n_jobs, digits, monkeypatch):
    monkeypatch.setattr(_plecoc, "_KERNEL_ROWS", kernel_rows)
    monkeypatch.setattr(_plecoc, "_SHARED_KERNEL_SHARE", share)
    X, Y, new, _ = digits
    ours = PLECOC(n_jobs=n_jobs).fit(X, Y)
    theirs = PLECOC(estimator=SVC(C=10, gamma=1 / 64)).fit(X, Y)
    np.testing.assert_allclose(
        ours.decision_function(new), theirs.decision_function(new), atol=0.01
    )


def test_plecoc_code_has_distinct_splits_with_enough_rows(digits):
    X, Y, _, _ = digits
    code = PLECOC(min_share=0.4).fit(X, Y).code_
    assert code.shape == (10, 34)
    assert np.unique(np.hstack([code, -code]), axis=1).shape[1] == 68
    for split in code.T:
        assert sum(len(set(split[row])) == 1 for row in Y) >= 120


def test_plecoc_takes_a_learner_with_probabilities_only(digits):
    X, Y, new, truth = digits
    assert PLECOC(estimator=GaussianNB()).fit(X, Y).score(new, truth) > 0.5


def test_lsbcmm_bound_rises(digits):
    X, Y, new, truth = digits
    model = LSBCMM(max_iter=30).fit(X, Y)
    assert (np.diff(model.lower_bound_) > 0).all()
    assert model.score(new, truth) > 0.7


def test_gate_reaches_the_optimum_of_a_general_solver():
    random = np.random.default_rng(0)
    X, memberships = random.normal(2, 1, (50, 3)), random.dirichlet([0.3] * 4, 50)

    def shares(parameters):
        taken = special.expit(X @ parameters[:3] + parameters[3])
        left = np.cumprod(np.column_stack([np.ones(50), 1 - taken]), axis=1)
        return left * np.column_stack([taken, np.ones(50)])

    def loss(flat):
        return np.square(flat[:9]).sum() - (memberships * np.log(shares(flat.reshape(4, 3)))).sum()

    gate = Gate(X, 4, variance=0.5)
    for _ in range(8):
        last = gate.improve(memberships)
    found = np.vstack(gate.coefficients())
    np.testing.assert_allclose(found.ravel(), optimize.minimize(loss, np.zeros(12)).x, atol=1e-4)
    np.testing.assert_allclose(last, shares(found), rtol=1e-12)
    np.testing.assert_allclose(np.exp(log_proportions(X @ found[:3] + found[3])), last, rtol=1e-12)


@pytest.mark.parametrize(
    ("method", "least"),
    [("PLKNN", 0.38), ("IPAL", 0.72), ("LALO", 0.74), ("PLAGGD", 0.76), ("SURE", 0.77)],
)
def test_accuracy_on_lost(method, least, data_folder):
    data, model = datasets.load(data_folder / "partial/lost.mat"), getattr(partial, method)()
    scores = [
        model.fit(data.X[train], data.Y[train]).score(data.X[test], data.y_true[test])
        for train, test in KFold(10, shuffle=True, random_state=0).split(data.X)
    ]
    assert np.mean(scores) >= least


@pytest.mark.parametrize(
    ("name", "paper"), [("lost", 0.8558), ("MSRCv2", 0.7125), ("BirdSong", 0.8422)]
)
def test_clapll_disambiguates_as_well_as_the_paper_and_ipal(name, paper, data_folder):
    data = datasets.load(data_folder / f"partial/{name}.mat")
    ours, plain = (
        np.mean(model.fit(data.X, data.Y).transduction_ == data.y_true)
        for model in (CLAPLL(), IPAL())
    )
    assert ours >= max(paper, plain)


def test_plecoc_seeds_its_learner():
    X, y = load_digits(n_class=4, return_X_y=True)
    first, second = (PLECOC(estimator=ExtraTreeClassifier()).fit(X[:99], y[:99]) for _ in range(2))
    np.testing.assert_array_equal(first.decision_function(X), second.decision_function(X))


def test_plecoc_judges_a_rare_class_by_every_split():
    X, y = load_digits(return_X_y=True)
    y = np.append(y[:99] % 5, 5)  # one row, which a split either gets right or not
    assert PLECOC(C=0.01).fit(X[:100], y).code_weights_.min() > 0


def test_plecoc_on_many_rare_classes(data_folder):
    data = datasets.load(data_folder / "partial" / "FG-NET.mat")
    assert experiment.evaluate(PLECOC(), data, cv=10)["accuracy"].mean() >= 0.034


def test_plecoc_refuses_candidates_that_no_split_separates():
    truth = np.arange(90) % 3
    X = 6 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(90, 3))
    pairs = datasets.make_candidates(truth, p=1, r=1, random_state=0)
    with pytest.raises(ValueError, match=r"no split of the classes.*AutoPL"):
        PLECOC().fit(X, pairs)
    assert partial.AutoPL().fit(X, pairs).score(X, truth) > 0.9
    assert set(PLECOC().fit(X, [{"a", "b"}] * 90).predict(X)) == {"a"}


@pytest.mark.parametrize("scale", [1, 1e3, 1e200])
def test_plecoc_decodes_margins_of_any_size(scale):
    random = np.random.default_rng(0)
    model = PLECOC().fit(random.normal(size=(60, 3)), np.arange(60) % 4)
    margins = scale * random.normal(size=(9, model.code_.shape[1]))
    terms = np.log(model.code_weights_) - model.code_ * margins[:, None]
    np.testing.assert_allclose(model._decode(margins), -np.logaddexp.reduce(terms, axis=2))
