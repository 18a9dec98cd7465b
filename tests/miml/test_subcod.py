import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from ambilearn import load_model, save_model
from ambilearn.miml import M3MIML, MIMLKNN, BagScaler, SubCod
from ambilearn.miml._subcod.polishing import best_multipliers, polish
from tests.miml.planted import planted_bags


def classed_bags(n_classes, seed):
    bags, Y, _ = planted_bags(250, seed=seed)
    chosen = np.flatnonzero((Y.sum(axis=1) == 1) & (Y.argmax(axis=1) < n_classes))
    return [bags[i] for i in chosen], np.array(["cat", "dog", "eel"])[Y[chosen].argmax(axis=1)]


@given(st.integers(1, 8), st.integers(1, 5), st.floats(0, 1), st.integers(0, 99))
def test_the_multipliers_solve_the_linear_program(m, width, keep, seed):
    random = np.random.default_rng(seed)
    terms, losses = random.normal(size=(m, width)).round(1), 2 * random.normal(size=m)
    z = best_multipliers(terms, losses, keep)
    assert np.abs(z).max() <= 1
    assert z.mean() >= 2 * keep - 1 - 1e-9
    by_bag = np.kron(np.eye(m), np.ones(width)) * terms.ravel()
    best = optimize.linprog(
        np.repeat([0, 1], [z.size, m]),
        np.block([[-by_bag, -np.eye(m)], [-np.ones((1, z.size)), np.zeros((1, m))]]),
        np.append(-losses - terms.sum(axis=1), (1 - 2 * keep) * z.size),
        bounds=[(-1, 1)] * z.size + [(0, None)] * m,
    )
    reached = (losses + (terms * (1 - z)).sum(axis=1)).clip(min=0).sum()
    assert reached == pytest.approx(best.fun, abs=1e-5)


def test_polishing_mends_a_noisy_concept_within_its_budget():
    signs = np.repeat([1.0, -1.0], 20)
    noisy = np.where(np.arange(40) % 10 == 0, -signs, signs)[:, None]
    assert_array_equal(polish(noisy, signs, C=1, keep=0.5, max_iter=20)[:, 0], signs)
    assert_array_equal(polish(noisy, signs, C=1, keep=1, max_iter=20), noisy)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "parts",
    [
        (),
        (M3MIML(), DecisionTreeClassifier()),
        (make_pipeline(BagScaler(), MIMLKNN()), RidgeClassifier()),
        (None, OutputCodeClassifier(RidgeClassifier(), code_size=5)),
    ],
)
def test_any_learner_and_any_classifier(n_classes, parts):
    (bags, y), (new_bags, new_y) = classed_bags(n_classes, 0), classed_bags(n_classes, 1)
    model = SubCod(*parts, random_state=0).fit(bags, y)
    predicted = model.predict(new_bags)
    assert model.score(new_bags, new_y) == pytest.approx((predicted == new_y).mean())
    assert (predicted == new_y).mean() > 0.85
    scores = model.decision_function(new_bags)
    assert scores.shape == ((len(new_y),) if n_classes == 2 else (len(new_y), 3))
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(new_bags), scores)
    assert_array_equal(model.fit(bags, y).decision_function(new_bags), scores)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_papers_form_reaches_the_class_through_sub_concepts_alone(n_classes, tmp_path):
    (bags, y), (new_bags, new_y) = classed_bags(n_classes, 0), classed_bags(n_classes, 1)
    # With keep=1 nothing is polished, so the labels must not depend on the classes.
    plain, reversed_ = (SubCod(form="paper", keep=1).fit(bags, one) for one in (y, y[::-1]))
    assert_array_equal(plain.concepts_, reversed_.concepts_)

    model = SubCod(form="paper", scaling=None).fit(bags, y)
    on_ideal_labels = LogisticRegression().fit(np.where(model.concepts_, 1, -1), y)
    present = np.sign(model.estimator_.decision_function(new_bags))
    scores = model.decision_function(new_bags)
    assert_allclose(scores, on_ideal_labels.decision_function(present))
    assert model.score(new_bags, new_y) > 0.85
    save_model(model, tmp_path / "paper.model")
    assert_array_equal(load_model(tmp_path / "paper.model").decision_function(new_bags), scores)


def test_works_in_scikit_learns_tools():
    bags, y = classed_bags(2, 0)
    pipeline = make_pipeline(BagScaler(), SubCod(random_state=0))
    assert cross_validate(pipeline, bags, y, cv=2, scoring="roc_auc")["test_score"].min() > 0.9
    search = GridSearchCV(SubCod(M3MIML(), random_state=0), {"estimator__C": [1, 3]}, cv=2)
    assert search.fit(bags, y).best_score_ > 0.8


def test_a_label_matrix_may_have_a_class_with_no_bag():
    bags, y = classed_bags(2, 0)
    frame = pd.DataFrame({name: y == name for name in ("dog", "ant", "cat")})
    model = SubCod(random_state=0).fit(bags, frame)
    assert list(model.classes_) == ["dog", "ant", "cat"]
    assert set(model.predict(bags)) == {"cat", "dog"}
    assert model.score(bags, frame) == model.score(bags, y[:, None]) > 0.9


@pytest.mark.parametrize(
    "bags", [[np.ones((2, 3))] * 4, [np.eye(2)] * 4, [[[0]], [[1]], [[2]], [[3]]]]
)
def test_degenerate_bags_give_finite_scores(bags):
    model = SubCod(random_state=0).fit(bags, [0, 0, 1, 1])
    assert np.isfinite(model.decision_function(bags)).all()


def test_one_class_gives_a_constant_model():
    bags = [np.eye(2)] * 3
    assert list(SubCod().fit(bags, ["a"] * 3).predict(bags)) == ["a"] * 3
    assert list(SubCod().fit(bags, [[0, 1]] * 3).predict(bags)) == [1] * 3


def test_mistakes_are_named():
    bags = [np.eye(2)] * 3
    with pytest.raises(ValueError, match="2 labels in row 1"):
        SubCod().fit(bags, [[1, 0], [1, 1], [0, 1]])
    with pytest.raises(ValueError, match="Bag 1 of X is empty"):
        SubCod().fit([np.eye(2), np.ones((0, 2))], [0, 1])
    with pytest.raises(ValueError, match="Every bag holds the same sub-concepts"):
        SubCod(form="paper").fit(bags, [0, 1, 1])
    for name in SubCod().get_params():
        with pytest.raises(ValueError, match=f"{name} must be"):
            SubCod(**{name: "wrong"}).fit(bags, [0, 1, 1])
