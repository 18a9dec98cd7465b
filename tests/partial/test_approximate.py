import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from ambilearn import datasets
from ambilearn._blocks import mode as _mode
from ambilearn._blocks import neighbors
from ambilearn._blocks.neighbors import NeighborIndex
from ambilearn.multilabel import MLKNN, SLRM
from ambilearn.ops._neighbors import nearest_neighbors
from ambilearn.partial import IPAL, LALO, PLAGGD, PLKNN, PLSRD, SURE
from bench.partial_scale import generate

DIGITS, TRUTH = load_digits(return_X_y=True)
CANDIDATES = np.asarray(datasets.make_candidates(TRUTH, p=0.7, r=3, random_state=0), bool)


def approximate(X, Z=None, count=10):
    index = NeighborIndex.fit(X if Z is None else Z, count, "approximate")
    assert index.cells is not None
    return index.find(None if Z is None else X)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_index_finds_nearly_all_neighbours(offset):
    X = DIGITS + offset
    found, exact = approximate(X), nearest_neighbors(X, n_neighbors=10)
    assert (found.distances <= exact.distances[:, -1:] + 1e-3).mean() > 0.95
    assert_allclose(found.distances, np.linalg.norm(X[found.indices] - X[:, None], axis=2), 1e-4)
    assert_array_equal(approximate(X).indices, found.indices)


def test_cells_found_region_by_region_serve_as_well(monkeypatch):
    monkeypatch.setattr(neighbors, "_CELLS_A_REGION", 20)
    index, found = NeighborIndex.fit_find(DIGITS, 10, "approximate", 0)
    exact = nearest_neighbors(DIGITS, n_neighbors=10)
    assert len(index.centers) == round(2 * len(DIGITS) ** 0.5)
    assert (found.distances <= exact.distances[:, -1:] + 1e-3).mean() > 0.95
    assert_array_equal(index.find().indices, found.indices)


def test_new_rows_find_themselves_among_the_references():
    queries = np.tile(DIGITS, (5, 1))
    assert_array_equal(
        approximate(queries, DIGITS).indices[:, 0], np.tile(np.arange(len(DIGITS)), 5)
    )


def test_one_query_reads_only_its_cells_and_gets_the_answer_of_a_batch():
    index = NeighborIndex.fit(DIGITS[:1700].copy(), 10, "approximate")
    together = index.find(queries := DIGITS[1700:])
    for row in range(0, len(queries), 8):
        for alone, expected in zip(index.find(queries[row : row + 1]), together, strict=True):
            assert_array_equal(alone[0], expected[row])
    index.rows[np.linalg.norm(index.rows - queries[0], axis=1).argmax()] = np.nan
    assert_array_equal(index.find(queries[:1]).indices, together.indices[:1])


def test_a_row_with_many_copies_is_not_its_own_neighbour():
    X = np.repeat(DIGITS[:20], 60, axis=0)
    found = approximate(X)
    assert (found.indices != np.arange(len(X))[:, None]).all()
    assert_array_equal(X[found.indices[:, -1]], X)


def test_the_default_switches_past_the_row_limit(monkeypatch):
    monkeypatch.setattr(_mode, "EXACT_ROW_LIMIT", 100)
    modes = [PLSRD().fit(DIGITS[:rows], CANDIDATES[:rows]).mode_ for rows in (100, 101)]
    assert modes == ["exact", "approximate"]


def test_the_approximate_mode_is_nearly_as_accurate():
    train, test = slice(0, None, 2), slice(1, None, 2)
    exact, rough = (
        PLSRD(mode=mode, n_landmarks=600).fit(DIGITS[train], CANDIDATES[train])
        for mode in ("exact", "approximate")
    )
    assert len(rough.model_.centers) == 600
    assert rough.score(DIGITS[test], TRUTH[test]) >= exact.score(DIGITS[test], TRUTH[test]) - 0.01


def test_an_answer_never_depends_on_its_batch():
    random = np.random.default_rng(0)
    X, new = random.normal(size=(3000, 30)), random.normal(size=(8200, 30))
    model = PLKNN(mode="approximate").fit(X, random.integers(3, size=len(X)))
    scores = model.decision_function(new)
    exact = PLKNN(mode="exact").fit(X, model.transduction_).decision_function(new[:50])
    assert not np.array_equal(scores[:50], exact)
    for part in slice(0, 1), slice(5000, 5100):
        assert_array_equal(model.decision_function(new[part]), scores[part])


@pytest.mark.parametrize("kind", [PLKNN, IPAL, PLSRD, PLAGGD, LALO, MLKNN, SLRM])
def test_every_family_learns_through_the_index(kind):
    train, test = slice(0, 1400), slice(1400, None)
    sets = kind.task.label_sets
    settings = {"n_landmarks": 300} if hasattr(kind, "n_landmarks") else {}
    assert NeighborIndex.fit(DIGITS[train], 32, "approximate").cells is not None
    model = kind(mode="approximate", **settings).fit(
        DIGITS[train], (TRUTH if sets else CANDIDATES)[train]
    )
    assert (model.decision_function(DIGITS[test]).argmax(axis=1) == TRUTH[test]).mean() > 0.85


def test_landmarks_serve_many_classes_as_well_as_all_rows_do():
    X, Y, truth = generate(3500, 80, 110)
    exact, rough = (
        SURE(mode=mode, n_landmarks=600).fit(X[:2000], Y[:2000]).score(X[2000:], truth[2000:])
        for mode in ("exact", "approximate")
    )
    assert rough >= exact - 0.005


@pytest.mark.parametrize(("unit", "origin"), [(1e-60, 0), (1e60, 0), (1, 1e9)])
def test_landmarks_do_not_depend_on_the_unit_or_the_origin(unit, origin):
    X, Y, _ = generate(300, 5, 3)
    plain, moved = (
        SURE(mode="approximate", n_landmarks=300, scaling=None).fit(rows, Y).decision_function(rows)
        for rows in (X, X * unit + origin)
    )
    assert_allclose(moved, plain, atol=1e-3)
