"""What every MIML estimator promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from ambilearn import miml
from ambilearn._utils import memory as _memory
from ambilearn.miml import M3MIML, MIMLSVM, BagScaler
from tests.miml.planted import planted_bags

BAGS, Y, _ = planted_bags(60)
NEW_BAGS, NEW_Y, NEW_KEYS = planted_bags(40, seed=1)
CLASSES = [getattr(miml, name) for name in miml.__all__]
MODELS = [kind() for kind in CLASSES if getattr(kind, "task", None) == "miml"]
MODELS += [M3MIML(kernel="linear", C=10), MIMLSVM(mode="approximate", n_landmarks=30)]


@pytest.fixture(params=MODELS, ids=lambda model: repr(model).replace(" ", ""))
def model(request):
    model = clone(request.param)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def scores(model, bags=BAGS, labels=Y, new=NEW_BAGS):
    return clone(model).fit(bags, labels).decision_function(new)


def test_learns_planted_labels(model):
    model.fit(BAGS, Y)
    assert model.n_features_in_ == 5
    assert_array_equal(model.classes_, [0, 1, 2])
    assert model.score(NEW_BAGS, NEW_Y) > 0.9
    assert (model.set_params(at_least_one=False).predict(NEW_BAGS) == NEW_Y).mean() > 0.75
    assert model.set_params(at_least_one=True).predict(NEW_BAGS).any(axis=1).all()


def test_instance_scores_point_at_the_key_instances(model):
    if not hasattr(model, "instance_scores"):
        assert type(model).__name__ in ("AutoMIML", "MIMLSVM", "MIMLKNN")
        return
    tables = model.fit(BAGS, Y).instance_scores(NEW_BAGS)
    assert [table.shape for table in tables] == [(len(bag), 3) for bag in NEW_BAGS]
    best = np.array([table.argmax(axis=0) for table in tables])
    assert (best == NEW_KEYS)[NEW_Y == 1].mean() > 0.9


def test_survives_pickle_and_refitting(model):
    expected = scores(model)
    model.fit([bag[:, :2] for bag in BAGS[:20]], Y[:20, :2]).fit(BAGS, Y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(NEW_BAGS), expected)


def test_one_thread_and_two_agree(model):
    with threadpool_limits(1):
        expected = scores(model)
    with threadpool_limits(2):
        assert_allclose(scores(model), expected, atol=1e-9)


def test_a_score_depends_on_neither_the_other_bags_nor_the_order_of_instances(model):
    expected = model.fit(BAGS, Y).decision_function(NEW_BAGS)
    many = [bag[::-1] for bag in NEW_BAGS] * 60  # more than one block
    assert_allclose(model.decision_function(many), np.tile(expected, (60, 1)), atol=1e-9)
    assert_allclose(model.decision_function(NEW_BAGS[7:8]), expected[7:8], atol=1e-9)


def test_works_in_scikit_learns_tools(model):
    pipeline = make_pipeline(BagScaler(), clone(model).set_params(scaling=None))
    assert_allclose(scores(pipeline), scores(model))
    frame = pd.DataFrame(Y, columns=list("abc"))
    assert cross_validate(pipeline, BAGS, frame, cv=2)["test_score"].min() > 0.8
    search = GridSearchCV(model, {"scaling": ["minmax", None]}, cv=2).fit(BAGS, Y[:, :2])
    assert search.best_score_ > 0.8
    assert search.predict(NEW_BAGS).shape == (40, 2)


def test_every_form_of_labels_gives_one_model(model):
    bags, labels = BAGS[:25], Y[:25]
    expected = scores(model, bags, labels)
    sets = [set(np.flatnonzero(row)) for row in labels]
    for form in (2 * labels - 1, labels > 0, sparse.csr_array(labels), sets):
        assert_array_equal(scores(model, bags, form), expected)
    named = model.fit(bags, pd.DataFrame(labels, columns=list("zyx")))
    assert list(named.classes_) == list("zyx")


def test_uint8_and_float32_features(model):
    counts = [(bag * 10 + 100).astype(np.uint8) for bag in BAGS]
    wide = [bag.astype(np.float64) for bag in counts]
    assert_array_equal(scores(model, counts, Y, counts), scores(model, wide, Y, wide))
    single = [bag.astype(np.float32) for bag in BAGS]
    assert model.fit(single, Y).score(NEW_BAGS, NEW_Y) > 0.9


def test_constant_labels_keep_their_columns(model):
    labels = np.column_stack([np.zeros(60), Y, np.ones(60)])
    found = scores(model, labels=labels)
    assert_array_equal(found[:, 1:-1], scores(model))
    assert (found[:, 0] < found[:, 1:].min()).all()
    assert (found[:, -1] > 0).all()
    assert_array_equal(model.fit(BAGS[:1], [[0, 1]]).predict(NEW_BAGS[:2]), [[0, 1], [0, 1]])


@pytest.mark.parametrize(
    ("bags", "labels"),
    [
        pytest.param([bag[:1] for bag in BAGS], Y, id="bags of one"),
        pytest.param([bag[:, :1] for bag in BAGS], Y, id="one feature"),
        pytest.param(BAGS, Y[:, :1], id="one label"),
        pytest.param([BAGS[0]] * 3, np.eye(3), id="identical bags"),
        pytest.param([np.zeros((2, 3))] * 4, np.eye(4), id="all zero"),
        pytest.param(BAGS[:2], np.eye(2), id="two bags"),
        pytest.param([np.tile(BAGS[0], (100, 1)), *BAGS[1:9]], Y[:9], id="one large bag"),
    ],
)
def test_degenerate_data_gives_finite_scores(model, bags, labels):
    found = scores(model, bags, labels, bags)
    assert found.shape == labels.shape
    assert np.isfinite(found).all()


def test_the_units_of_features_do_not_matter(model):
    units = np.array([1e-6, 1, 1e6, 1, 1])
    model.fit([bag * units + 5 for bag in BAGS], Y)
    assert model.score([bag * units + 5 for bag in NEW_BAGS], NEW_Y) > 0.9


def test_mistakes_are_named(model):
    with pytest.raises(NotFittedError):
        model.predict(BAGS)
    for bags, labels, message in [
        ([*BAGS[:59], np.ones((0, 5))], Y, "Bag 59 of X is empty"),
        ([*BAGS[:59], np.ones((2, 4))], Y, "Bag 59 of X has 4 features"),
        ([*BAGS[:59], np.full((1, 5), np.nan)], Y, "Bag 59 of X contains NaN"),
        (BAGS, Y.T, "transposed"),
        (BAGS, Y[1:], "59 rows"),
        (BAGS, np.where(Y, 1, np.nan), "only 1 and NaN" if model.accepts_unknown else "EMC"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(bags, labels)
    with pytest.raises(ValueError, match=r"has 4 features, but \w+ was fitted on 5"):
        model.fit(BAGS, Y).predict([np.ones((2, 4))])
    for name in model.get_params():
        with pytest.raises(ValueError, match=f"{name} must be"):
            clone(model).set_params(**{name: "wrong"}).fit(BAGS, Y)


def test_columns_are_checked_by_name(model):
    frames = [pd.DataFrame(bag, columns=list("abcde")) for bag in BAGS[:20]]
    assert list(model.fit(frames, Y[:20]).feature_names_in_) == list("abcde")
    with pytest.raises(ValueError, match="feature names"):
        model.predict([frames[0].iloc[:, ::-1]])
    with pytest.raises(ValueError, match="Bag 1 of X has other columns"):
        model.predict([frames[0], frames[1].iloc[:, ::-1]])


def test_verbose_draws_on_standard_error(model, capsys):
    model.fit(BAGS[:20], Y[:20])
    assert capsys.readouterr() == ("", "")
    model.set_params(verbose=True).fit(BAGS[:20], Y[:20])
    output = capsys.readouterr()
    assert not output.out
    assert type(model).__name__ in output.err


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (MIMLSVM(mode="exact"), "approximate"),
        (miml.MIMLBoost(), "n_landmarks"),
        (M3MIML(), "fewer labels"),
        (miml.DMIMLSVM(), "MIMLSVM instead"),
    ],
)
def test_a_fit_that_cannot_fit_in_memory_is_refused(model, remedy, monkeypatch):
    monkeypatch.setattr(_memory, "available_memory", lambda: 40e6)
    with pytest.raises(MemoryError, match=remedy):
        model.fit(BAGS * 600, np.tile(Y, (600, 1)))
