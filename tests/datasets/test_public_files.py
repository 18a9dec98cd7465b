"""Every published file loads with no options, in the shape that its makers state."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import arff

from ambilearn.datasets import load

SHAPES = {
    "partial": {
        "partial/lost.mat": (1122, 108, 16, 2.232),
        "partial/MSRCv2.mat": (1758, 48, 23, 3.156),
        "partial/BirdSong.mat": (4998, 38, 13, 2.175),
        "partial/FG-NET.mat": (1002, 262, 78, 7.477),
        "partial/layouts/BirdSong_opll.mat": (4998, 38, 13, 2.175),
        "partial/layouts/lost_ragd.mat": (1122, 108, 16, 2.232),
        "partial/layouts/lost_dpcls_split.mat": (1122, 108, 16, 2.232),
        "partial/layouts/MSRCv2_dpcls_split.mat": (1758, 48, 23, 3.156),
        "partial/layouts/lost_aggd_split.mat": (561, 108, 16, None),
        "partial/layouts/lost_plcp_split.mat": (561, 108, 16, None),
    },
    "multiclass": {
        "uci/dermatology.arff": (366, 34, 6, 1),
        "uci/ecoli.arff": (336, 7, 8, 1),
        "uci/movement-libras.arff": (360, 90, 15, 1),
        "uci/statlog-image-segmentation.arff": (2310, 18, 7, 1),
        "uci/statlog-vehicle-silhouettes.arff": (846, 18, 4, 1),
        "uci/vehicle_plcl.mat": (846, 18, 4, 1),
        "uci/ctg21.npz": (2126, 21, 10, 1),
        "uci/usps.npz": (9298, 256, 10, 1),
    },
    "multilabel": {
        "multilabel/mulan/cal500.arff": (502, 68, 174, 26.044),
        "multilabel/mulan/emotions.arff": (593, 72, 6, 1.868),
        "multilabel/mulan/scene-train.arff": (1211, 294, 6, None),
        "multilabel/mulan/scene-test.arff": (1196, 294, 6, None),
        "multilabel/mulan/yeast.arff": (2417, 103, 14, 4.237),
        "multilabel/mulan/enron.arff": (1702, 1001, 53, 3.378),
        "multilabel/mulan/bibtex-train.arff": (4880, 1836, 159, None),
        "multilabel/mulan/bibtex-test.arff": (2515, 1836, 159, None),
        "multilabel/mulan/Corel5k-train-sparse.arff": (4500, 499, 374, None),
        "multilabel/mulan/Corel5k-test-sparse.arff": (500, 499, 374, None),
        "multilabel/mulan/delicious-train.arff": (12920, 500, 983, None),
        "multilabel/mulan/delicious-test.arff": (3185, 500, 983, None),
        "multilabel/mulan/flags.arff": (194, 19, 7, 3.392),
        "multilabel/meka/Music.arff": (592, 71, 6, None),
        "multilabel/meka/Music_missing_classes.arff": (592, 71, 6, np.nan),
        "multilabel/meka/Enron.arff.bz2": (1702, 1001, 53, 3.378),
        "multilabel/libsvm/yeast_train.txt": (1500, 103, 14, None),
        "multilabel/libsvm/yeast_test.txt": (917, 103, 14, None),
        "multilabel/xc/delicious_test.txt": (3185, 500, 983, None),
        "multilabel/mat/corel5k.mat": (3999, 100, 260, None),
        "multilabel/mat/yeastBP.mat": (6139, 6139, 217, 36375 / 6139),
    },
    "miml": {
        "miml/miml-image-data.mat": (18000, 15, 5, 1.236),
        "miml/miml_03_data.arff": (18000, 15, 5, 1.236),
        "miml/miml-text-data.mat": (7119, 243, 7, 1.154),
        "miml/miml_text_data.arff": (7119, 243, 7, 1.154),
        "miml/toy.arff": (5, 3, 4, 2),
    },
    "multi-instance": {
        "mil/musk1.csv": (476, 166, 2, 1),
        "mil/musk2.csv": (6598, 166, 2, 1),
        "mil/elephant.mat": (1391, 230, 2, 1),
        "mil/fox.mat": (1320, 230, 2, 1),
    },
}
BAGS_BY_CLASS = {"mil/musk1.csv": [45, 47], "mil/musk2.csv": [63, 39]}


def stacked(data):
    if isinstance(data.X, list):
        return np.concatenate(data.X)
    return data.X.toarray() if sparse.issparse(data.X) else data.X


@pytest.mark.parametrize(("task", "name"), [(t, name) for t in SHAPES for name in SHAPES[t]])
def test_shapes(data_folder, task, name):
    n_rows, n_features, n_labels, labels_a_row = SHAPES[task][name]
    data = load(data_folder / name)
    X = stacked(data)
    assert (data.task, X.shape, X.dtype) == (task, (n_rows, n_features), np.float64)
    assert data.Y.shape == (len(data.X) if isinstance(data.X, list) else n_rows, n_labels)
    assert (len(data.feature_names), len(data.label_names)) == (n_features, n_labels)
    if labels_a_row is not None:
        assert_allclose(data.Y.sum(axis=1).mean(), labels_a_row, atol=1e-3)
    if task == "multi-instance":
        assert np.bincount(data.y_true).tolist() == BAGS_BY_CLASS.get(name, [100, 100])
    if task in ("partial", "multiclass") and data.test is None:
        assert data.Y[np.arange(n_rows), data.y_true].all()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("partial/BirdSong.mat", "partial/layouts/BirdSong_opll.mat"),
        ("miml/miml-image-data.mat", "miml/miml_03_data.arff"),
        ("miml/miml-text-data.mat", "miml/miml_text_data.arff"),
        ("multilabel/mulan/enron.arff", "multilabel/meka/Enron.arff.bz2"),
    ],
)
def test_copies_in_two_formats_agree(data_folder, first, second):
    one, other = load(data_folder / first), load(data_folder / second)
    assert_allclose(stacked(one), stacked(other))
    assert_array_equal(one.Y, other.Y)


def test_arff_agrees_with_scipy(data_folder):
    path = data_folder / "uci/dermatology.arff"
    expected = np.array(arff.loadarff(path)[0].tolist(), dtype=float)
    data = load(path)
    assert_array_equal(np.column_stack([data.X, data.y_true + 1]), expected)


def test_stored_splits(data_folder):
    layouts = data_folder / "partial/layouts"
    folds = load(layouts / "lost_ragd.mat").folds
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(1122))
    halves = load(layouts / "lost_dpcls_split.mat").folds
    assert len(folds) == len(halves) == 10
    assert all(sorted([*train, *test]) == list(range(1122)) for train, test in folds + halves)
    split = load(layouts / "lost_plcp_split.mat")
    assert split.y_true is None
    assert (split.test.task, split.test.y_true.shape) == ("partial", (561,))
    assert load(data_folder / "multilabel/mat/corel5k.mat").test.Y.shape == (1000, 260)


def test_names(data_folder):
    scene = load(data_folder / "miml/miml-image-data.mat")
    assert scene.label_names == ["desert", "mountains", "sea", "sunset", "trees"]
    assert load(data_folder / "miml/toy.arff").ids.tolist() == ["bag1", "bag2"]
