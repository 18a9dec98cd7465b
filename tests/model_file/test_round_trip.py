import os
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ambilearn import _registry, load_model, save_model
from ambilearn._persistence import archive as _archive
from ambilearn._persistence.schema import ESTIMATORS
from ambilearn.partial import PLECOC, PLSRD
from tests.model_file.examples import data_for, fitted

X, Y = data_for("partial")


@pytest.mark.parametrize("name", _registry.methods())
def test_every_method_predicts_the_same_after_a_round_trip(name, tmp_path):
    model = fitted(_registry.methods()[name])
    save_model(model, tmp_path / "first")
    loaded = load_model(tmp_path / "first")
    rows = data_for(model.task)[0]
    assert type(loaded) is type(model)
    assert vars(loaded).keys() == vars(model).keys()
    declared = {*ESTIMATORS[type(model).__name__].attributes, *model.get_params()}
    assert set(vars(model)) <= declared
    assert loaded.get_params() == model.get_params()
    for output in ("predict", "decision_function", "predict_proba"):
        if hasattr(model, output):
            expected = getattr(model, output)(rows)
            np.testing.assert_array_equal(getattr(loaded, output)(rows), expected, strict=True)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, -0.0, float("inf"), "麻雀", (1, [2.0]), {1: "a", ("b", 2): {}}],
        [np.float32(0.1), np.int8(-3), np.bool_(True), np.str_("é"), np.float64("nan")],
        np.array(["a", None, 3], dtype=object),
        np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3)),
        np.arange(10)[::3],
        np.empty((0, 4)),
        sparse.csc_matrix(np.eye(2)),
        sparse.csr_array((2, 3)),
    ],
)
def test_values_keep_their_types(value, tmp_path):
    model = PLSRD()
    model.value_ = value
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model").value_
    assert (type(loaded), repr(loaded)) == (type(value), repr(value))


def test_a_random_state_object_is_saved_as_none(tmp_path):
    save_model(PLSRD(random_state=np.random.RandomState(0)).fit(X, Y), tmp_path / "model")
    assert load_model(tmp_path / "model").random_state is None


class Mine(PLSRD):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PLECOC(estimator=LogisticRegression()), "model.estimator is a LogisticRegression"),
        (make_pipeline(StandardScaler(), PLSRD()), "is a StandardScaler"),
        (Mine(), "model is a Mine"),
    ],
)
def test_a_learner_from_elsewhere_is_pointed_to_joblib(model, message, tmp_path):
    with pytest.raises(ValueError, match=f"{message}.*joblib"):
        save_model(model.fit(X, Y), tmp_path / "model")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("model", [PLSRD(), PLSRD, "model"])
def test_only_a_fitted_model_is_saved(model, tmp_path):
    with pytest.raises(ValueError, match=r"fitted|cannot hold"):
        save_model(model, tmp_path / "model")


def test_an_interrupted_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def interrupt(file, *_, **__):
        file.write(b"half")
        raise KeyboardInterrupt

    path = tmp_path / "model"
    save_model(fitted(PLSRD), path)
    before = path.read_bytes()
    monkeypatch.setattr(_archive.npy, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_model(PLSRD(ridge=1).fit(X, Y), path)
    assert path.read_bytes() == before
    assert os.listdir(tmp_path) == ["model"]


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere an open file can be replaced")
def test_a_file_that_is_open_elsewhere_is_kept_and_named(tmp_path):
    (path := tmp_path / "model").write_bytes(b"old")
    with path.open("rb"), pytest.raises(PermissionError, match=r"model: .* must close it first"):
        save_model(fitted(PLSRD), path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"old", ["model"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and POSIX permissions")
def test_saving_again_keeps_a_link_and_the_permissions(tmp_path):
    path, link = tmp_path / "model", tmp_path / "latest"
    path.touch(mode=0o600)
    link.symlink_to(path)
    save_model(fitted(PLSRD), link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert isinstance(load_model(path), PLSRD)


def test_metadata_comes_back(tmp_path):
    save_model(fitted(PLSRD), tmp_path / "model", metadata={"site": "fen", "years": [2024, 2025]})
    model, metadata = load_model(tmp_path / "model", return_metadata=True)
    assert (type(model), metadata) == (PLSRD, {"site": "fen", "years": [2024, 2025]})
