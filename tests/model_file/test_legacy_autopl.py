"""The trees in AutoPL's older files. tests/model_file checks that such files predict as before."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.tree import ExtraTreeClassifier

from ambilearn._persistence.legacy.autopl import Forest, find_leaves


@pytest.fixture(scope="module")
def grown():
    random = np.random.default_rng(0)
    # Duplicate rows leave mixed leaves.
    X, y = random.integers(0, 4, (200, 3)).astype(float), random.integers(0, 3, 200)
    classifier = ExtraTreeClassifier(random_state=0).fit(X, y)
    tree, shares = classifier.tree_, classifier.tree_.value[:, 0]
    return classifier, Forest(
        np.zeros(1, np.int32),
        np.where(tree.children_left < 0, -1, tree.feature).astype(np.int32),
        tree.threshold.copy(),
        np.column_stack([tree.children_left, tree.children_right]).astype(np.int32),
        sparse.csr_array(shares / shares.sum(axis=1, keepdims=True)),
    )


def test_stored_trees_equal_scikit_learns(grown):
    classifier, forest = grown
    new = np.random.default_rng(1).uniform(-1, 4, (300, 3))
    np.testing.assert_allclose(forest.predict(new), classifier.predict_proba(new))


@pytest.mark.parametrize(
    ("field", "value"), [("roots", -1), ("roots", 10**6), ("children", 0), ("children", 10**6)]
)
def test_tree_indices_are_checked_on_loading_and_in_the_core(grown, field, value):
    forest = grown[1]
    spoilt = {field: np.full_like(getattr(forest, field), value)}
    with pytest.raises(ValueError, match="out of place"):
        replace(forest, **spoilt)
    arrays = {
        name: getattr(forest, name) for name in ("roots", "features", "thresholds", "children")
    }
    with pytest.raises(ValueError, match="tree"):
        find_leaves(np.zeros((1, 3), np.float32), **arrays | spoilt)


def test_a_split_on_a_missing_feature_is_refused(grown):
    with pytest.raises(ValueError, match="does not exist"):
        grown[1].predict(np.zeros((1, 1)))
