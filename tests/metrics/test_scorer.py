import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_multilabel_classification
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ambilearn import metrics

MEASURES = sorted(set(metrics.MEASURES) - {"per_class"})


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("n_rows", [100, 150])  # two classes give a vector of decisions
def test_every_form_of_the_truth_scores_alike(name, n_rows):
    X, y = load_iris(return_X_y=True)
    X, y = X[-n_rows:], np.array(["c", "a", "b"])[y[-n_rows:]]
    model = make_pipeline(StandardScaler(), RidgeClassifier()).fit(X, y)
    score = pickle.loads(pickle.dumps(metrics.scorer(name)))
    frame = pd.get_dummies(y)
    forms = [y, frame, frame.iloc[:, ::-1], [{label} for label in y]]
    if name != "hamming_loss":  # predicted names cannot be matched with bare columns
        forms.append(frame.to_numpy())
    values = {score(model, X, form) for form in forms}
    assert len(values) == 1
    assert -0.3 < values.pop() < 0 if name in metrics.LOWER_IS_BETTER else values.pop() > 0.7


def test_a_class_the_model_never_saw():
    X, y = load_iris(return_X_y=True)
    model = KNeighborsClassifier().fit(X[:100], y[:100])
    for name in ("accuracy", "candidate_coverage", "approximate_accuracy", "precision_at_k"):
        assert metrics.scorer(name)(model, X, y) == pytest.approx(2 / 3)


def test_search_over_a_multi_output_model():
    X, Y = make_multilabel_classification(80, allow_unlabeled=False, random_state=0)
    Y = pd.DataFrame(Y, columns=list("edcba"))
    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 9]}, scoring=metrics.scorer("ranking_loss")
    ).fit(X, Y)
    assert search.best_params_ == {"n_neighbors": 9}
    scores = np.column_stack([shares[:, 1] for shares in search.predict_proba(X)])
    expected = metrics.precision_at_k(Y, scores, k=2)
    assert metrics.scorer("precision_at_k", k=2)(search, X, Y) == expected


def test_mistakes_fail_at_once():
    with pytest.raises(ValueError, match="Choose from accuracy"):
        metrics.scorer("f1")
    with pytest.raises(TypeError, match="'k'"):
        metrics.scorer("auc", k=2)
