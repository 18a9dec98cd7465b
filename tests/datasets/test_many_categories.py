"""A column with very many categories stays sparse, and means what its dense form does."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ambilearn import datasets, load_model, save_model
from ambilearn._auto.single_label import candidate_search
from ambilearn.datasets import TableEncoder, _one_hot
from ambilearn.partial import AutoPL

pytestmark = pytest.mark.filterwarnings("ignore::ambilearn.datasets.DataWarning")

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "shop": [f"s{row % 1100:04}" if row % 50 else None for row in range(1200)],
        "price": RANDOM.normal(5, 1, 1200),
        "site": RANDOM.choice(["bog", "wood"], 1200),
        "mass": RANDOM.normal(size=1200),
    }
)
LABELS = np.where((TABLE["mass"].abs() < 0.6) ^ (TABLE["site"] == "bog"), "yes", "no")


def test_the_matrix_is_that_of_pandas():
    table = TABLE.assign(none=pd.Categorical([None] * 1200))
    encoder = TableEncoder().fit(table)
    found, expected = encoder.transform(table), pd.get_dummies(table, prefix_sep="=", dtype=float)
    assert sparse.issparse(found)
    assert found.nnz == np.count_nonzero(expected)
    np.testing.assert_array_equal(found.toarray(), expected[encoder.get_feature_names_out()])
    assert (encoder.transform(table[1:2]) != found[[1]]).nnz == 0


def test_beside_a_text_the_weights_are_those_of_the_dense_form(monkeypatch):
    table = TABLE.assign(note=RANDOM.choice(["a red hat", "a blue hat", "no hat at all"], 1200))
    found = TableEncoder(text="note").fit_transform(table)
    monkeypatch.setattr(_one_hot, "_MOST_DENSE", 5000)
    expected = TableEncoder(text="note").fit_transform(table)
    np.testing.assert_allclose(found.toarray(), expected.toarray(), atol=1e-12)


def test_a_step_that_needs_dense_rows_can_have_them():
    expected = TableEncoder().fit_transform(TABLE).toarray()
    frame = TableEncoder().set_output(transform="pandas").fit_transform(TABLE)
    np.testing.assert_array_equal(frame, expected)
    steps = TableEncoder(), FunctionTransformer(lambda rows: rows.toarray()), StandardScaler()
    assert make_pipeline(*steps).fit_transform(TABLE).shape == expected.shape


def test_trees_learn_from_the_other_columns_by_every_road(in_turn, tmp_path, monkeypatch):
    monkeypatch.setattr(candidate_search, "SEARCH_ROWS", 200)  # only to be quick
    method = AutoPL(mode="approximate", n_landmarks=50)
    model = make_pipeline(TableEncoder(), method).fit(TABLE, LABELS)
    assert "boosted trees" in method.summary_
    new = TABLE.assign(shop="another", price=TABLE["price"].to_numpy()[::-1])
    assert model.score(new, LABELS) > 0.97
    save_model(model, "shops.model")
    np.testing.assert_array_equal(load_model("shops.model").predict(new), model.predict(new))
    for at, part in enumerate([TABLE[:700], TABLE[700:]]):
        part.assign(label=LABELS[part.index]).to_parquet(f"part{at}.parquet")
    rows = datasets.load(tmp_path, labels="label", categorical="shop").X.compute()
    assert (sparse.csr_array(rows) != model[0].transform(TABLE)).nnz == 0
