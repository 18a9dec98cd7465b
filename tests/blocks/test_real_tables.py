"""Every estimator's defaults on tables as they really are: with codes, words and categories."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ambilearn import _registry, load_model, save_model
from ambilearn._blocks.scaling import SCALINGS, fit_scaler
from ambilearn.miml import BagScaler
from ambilearn.multilabel import LIFT, SLRM, FaIE
from ambilearn.partial import PLECOC, PLKNN

TRAIN, TEST = slice(0, 200), slice(200, None)
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(3, size=600)
NUMBERS = 1.2 * RANDOM.normal(size=(3, 8))[TRUTH] + RANDOM.normal(size=(600, 8))
METHODS = _registry.methods()
DENSE_ONLY = {"lsbcmm", "faie", "slrm", "m3miml", "dmimlsvm", "subcod"}
each_method = pytest.mark.parametrize("kind", METHODS.values(), ids=METHODS)


def word_counts(width=800):
    random = np.random.default_rng(1)
    words = (width ** random.random((600, 30))).astype(int)
    words[:, :6] = 100 + 40 * TRUTH[:, None] + random.integers(40, size=(600, 6))
    places = np.repeat(np.arange(600), 30), words.ravel()
    return sparse.csr_array((np.ones(words.size), places), shape=(600, width))


def tfidf():
    return sparse.csr_array(TfidfTransformer().fit_transform(word_counts()))


def category(size):
    return np.eye(size)[np.random.default_rng(2).integers(size, size=600)]


def samples(model, X):
    return [X[[row]] for row in range(X.shape[0])] if model.task.bags else X


def scores(model, X):
    return model.fit(samples(model, X[TRAIN]), TRUTH[TRAIN]).decision_function(
        samples(model, X[TEST])
    )


def accuracy(model, X):
    return np.mean(scores(model, X).argmax(axis=1) == TRUTH[TEST])


@each_method
def test_a_row_of_codes_and_a_useless_category_cost_little(kind):
    clean, coded = accuracy(kind(), NUMBERS), NUMBERS.copy()
    coded[7], coded[9] = -9999, 1e12
    assert accuracy(kind(), coded) > clean - 0.03
    assert accuracy(kind(), np.hstack([NUMBERS, category(100)])) > clean - 0.03


@each_method
def test_tfidf_gets_rows_of_length_one(kind):
    assert accuracy(kind(), tfidf()) > accuracy(kind(scaling="unit"), tfidf()) - 0.03


@pytest.mark.parametrize("name", sorted(METHODS.keys() - DENSE_ONLY))
def test_sparse_rows_stay_sparse_and_give_the_dense_model(name, monkeypatch, tmp_path):
    X, model = tfidf()[:260], METHODS[name]()
    expected = scores(model, X.toarray())
    dense = sparse.csr_array.toarray

    def narrow_only(matrix, *arguments, **keywords):
        assert matrix.shape[1] < X.shape[1] / 2, "the rows were made dense"
        return dense(matrix, *arguments, **keywords)

    for form in sparse.csr_array, sparse.csr_matrix:
        monkeypatch.setattr(form, "toarray", narrow_only)
    found = scores(model, X)
    monkeypatch.undo()
    assert np.mean(found.argmax(axis=1) == expected.argmax(axis=1)) > 0.95
    save_model(model, tmp_path / "model")
    again = load_model(tmp_path / "model").decision_function(samples(model, X[TEST].toarray()))
    np.testing.assert_allclose(again, found, atol=1e-6)


def tables():
    positive = np.abs(NUMBERS) * np.logspace(-3, 4, 8)
    lengths = RANDOM.integers(50, 5000, size=(600, 1))
    found = {
        "counts": word_counts().toarray(),
        "text and a length": np.hstack([tfidf().toarray(), lengths]),
        "positive numbers and a category": np.hstack([positive, category(150)]),
        "flags": category(40),
    }
    for name, X in list(found.items()):
        found[f"{name}, with a row of codes"] = np.vstack([X[:5], np.full_like(X[:1], -999), X[6:]])
    return found


@pytest.mark.parametrize("auto", ["standard", "minmax", "sphere", "whitened", None])
@pytest.mark.parametrize("name", tables())
def test_a_sparse_table_is_scaled_as_its_dense_copy(name, auto):
    X = tables()[name]
    expected = fit_scaler(X, "auto", auto=auto).transform(X)
    found = fit_scaler(sparse.csr_array(X), "auto", auto=auto, keep_sparse=True).transform(X)
    assert sparse.issparse(found) or auto == "whitened"
    np.testing.assert_allclose(sparse.csr_array(found).toarray(), expected, atol=1e-9)


def test_mixed_tables_keep_their_signal():
    text, coded = accuracy(PLKNN(), tfidf()), ", with a row of codes"
    for suffix in "", coded:
        assert accuracy(PLKNN(), tables()["text and a length" + suffix]) > text - 0.03
        counts = tables()["counts" + suffix]
        assert accuracy(PLKNN(), counts) > accuracy(PLKNN(scaling="unit"), counts) - 0.03
        mixed = tables()["positive numbers and a category" + suffix]
        assert accuracy(PLKNN(), mixed) > accuracy(PLKNN(), np.abs(NUMBERS)) - 0.03


def test_a_long_tail_and_a_distant_class_are_left_or_kept_apart():
    tail = np.random.default_rng(0).lognormal(sigma=2, size=(2000, 10))
    assert fit_scaler(tail, "auto").ranges is None
    X = (
        np.where(TRUTH == 0, 0, np.where(np.arange(600) % 8, 0, 100 * TRUTH))[:, None]
        + NUMBERS[:, :1]
    )
    y = (X[:, 0] + 50) // 100
    assert PLKNN(n_neighbors=3).fit(X[TRAIN], y[TRAIN]).score(X[TEST], y[TEST]) == 1


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_scaling_that_a_code_would_spoil_names_the_row(scaling):
    X = NUMBERS.copy()
    X[7, 2] = -9999
    with warnings.catch_warnings(record=True, action="always") as caught:
        LIFT(scaling=scaling).fit(X[TRAIN], TRUTH[TRAIN])
    named = [
        "-9999 in row 7, column 2" in str(w.message) and '"auto"' in str(w.message) for w in caught
    ]
    assert any(named) == (scaling not in ("auto", "unit"))


def test_a_code_in_many_rows_is_named_even_by_auto():
    X = np.where(np.random.default_rng(0).random(NUMBERS.shape) < 0.03, -999, NUMBERS)
    with pytest.warns(UserWarning, match="-999 in row .* impute"):
        assert accuracy(PLKNN(), X) > 0.85


@pytest.mark.parametrize("share", [0.3, 0.45, 0.8])
@pytest.mark.parametrize("code", [-999, 9999])
def test_a_code_that_fills_much_of_a_column_is_named_and_drawn_in(share, code):
    X = NUMBERS.copy()
    X[np.random.default_rng(0).random(600) < share, 4] = code
    with pytest.warns(UserWarning, match=f"{code} in row .*, column 4"):
        scaled = fit_scaler(X, "auto", warn=True).transform(X)
    assert scaled[X[:, 4] != code, 4].std() > 0.1  # z-scores leave about 0.003


def test_a_lone_far_value_does_not_hide_a_common_code():
    X = NUMBERS.copy()
    X[0], X[10:40, 3] = -1e9, -999
    with pytest.warns(UserWarning, match="-999 in row 10, column 3"):
        fit_scaler(X, "auto", warn=True)


def test_a_code_in_a_bag_is_named_by_its_bag():
    bags = NUMBERS.reshape(60, 10, 8).copy()
    bags[7, 0, 2] = -9999
    with pytest.warns(UserWarning, match="-9999 in bag 7, row 0, column 2"):
        BagScaler(scaling="standard").fit(bags)


def test_zeros_and_few_levels_are_not_codes():
    X = np.column_stack([(2000 + NUMBERS[:, 0]) * (TRUTH > 0), np.array([1, 2, 100])[TRUTH]])
    assert fit_scaler(X, "auto").ranges is None


@pytest.mark.parametrize("width", [60, 200])
def test_tfidf_with_many_frequent_words_is_still_text(width):
    shares = np.linspace(0.02, 0.7, width)
    counts = np.random.default_rng(0).poisson(shares, size=(600, width))
    X = TfidfTransformer().fit_transform(counts).toarray()
    np.testing.assert_allclose(fit_scaler(X, "auto").transform(X), X)
    with_length = np.column_stack([X, counts.sum(axis=1)])
    assert fit_scaler(with_length, "auto").factor[:-1].tolist() == [1] * width
    assert not fit_scaler(counts.astype(float), "auto").unit_rows


def test_plecoc_hands_libsvm_sparse_rows_with_any_index_type(monkeypatch):
    X = tfidf()
    expected = scores(PLECOC(), X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    monkeypatch.setattr("ambilearn.partial._plecoc._KERNEL_ROWS", 10)
    np.testing.assert_allclose(scores(PLECOC(), X), expected, atol=0.01)


@pytest.mark.parametrize("kind", [FaIE, SLRM])
def test_a_label_that_no_row_had_is_never_given(kind):
    Y = np.column_stack([np.zeros(600), NUMBERS[:, 0] > 0, NUMBERS[:, 0] > 1])
    model = kind(at_least_one=True).fit(NUMBERS, Y)
    far = 1e6 * np.vstack([np.eye(8), -np.eye(8)])
    assert not model.predict(far)[:, 0].any()
    assert model.predict(far).any(axis=1).all()
    assert (model.decision_function(far).argmin(axis=1) == 0).all()
