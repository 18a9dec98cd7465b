import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, directed_hausdorff
from threadpoolctl import threadpool_limits

from ambilearn.ops import hausdorff
from ambilearn.ops._bags import Bags, as_bags
from ambilearn.ops._hausdorff import KINDS, compare_bags, self_similarity
from bench.reference.bags import blocked_hausdorff, blocked_set_kernel

MEASURES = [*KINDS, "gaussian"]


def by_definition(bags, others, measure):
    def one(a, b):
        table = cdist(a, b)
        if measure == "gaussian":
            return np.exp(-0.3 * table**2).mean()
        nearest = np.append(table.min(axis=0), table.min(axis=1))
        return {"max": np.max, "min": np.min, "average": np.mean}[measure](nearest)

    return np.array([[one(a, b) for b in others] for a in bags])


def native(bags, others, measure):
    if measure == "gaussian":
        return compare_bags(bags, others, "gaussian", gamma=0.3)
    return hausdorff(bags, others, kind=measure)


def random_bags(sizes, width, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(size, width)) for size in sizes]


# Around the sizes at which the layout changes: a panel, a spread bag, a batch.
bag_sizes = st.lists(
    st.integers(1, 5) | st.sampled_from([15, 16, 17, 63, 64, 65, 73, 130]), min_size=1, max_size=20
)


@pytest.mark.parametrize("measure", MEASURES)
@given(bag_sizes, bag_sizes, st.sampled_from([1, 2, 7, 17, 40]), st.booleans())
def test_agrees_with_the_definition(measure, left, right, width, tied):
    bags, others = random_bags(left, width, 1), random_bags(right, width, 2)
    if tied:
        bags, others = [bag.round() for bag in bags], [bag.round() for bag in others]
    expected = by_definition(bags, others, measure)
    assert_allclose(native(bags, others, measure), expected, rtol=1e-9, atol=2e-7)
    square = native(bags, None, measure)
    assert_allclose(square, by_definition(bags, bags, measure), rtol=1e-9, atol=2e-7)
    assert_array_equal(square, square.T)


@pytest.mark.parametrize("measure", MEASURES)
def test_many_tasks_give_the_same_on_one_thread_and_two(measure):
    bags = random_bags([*np.random.default_rng(0).integers(1, 20, 400), 1044], 6)
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(native(bags, None, measure))
    assert_array_equal(*results)
    baseline = (
        blocked_set_kernel(bags, 0.3) if measure == "gaussian" else blocked_hausdorff(bags, measure)
    )
    assert_allclose(results[0], baseline, atol=1e-6)
    assert_allclose(native(bags, bags[::-3], measure), results[0][:, ::-3], atol=1e-12)


def test_max_is_scipys_distance():
    a, b = random_bags([30, 70], 4)
    expected = max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])
    assert hausdorff([a], [b])[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("width", [1, 3, 300])
def test_equal_bags_are_at_zero_even_far_from_the_origin(kind, width):
    bags = [1e6 + bag for bag in random_bags([1, 9, 80], width)]
    distances = hausdorff(bags, [bag[::-1] for bag in bags], kind=kind)
    assert_array_equal(np.diag(distances), 0)
    assert_allclose(distances, by_definition(bags, bags, kind), atol=1e-7)


def test_float32_is_kept_and_is_accurate_beside_an_outlier():
    bags = [bag.astype(np.float32) for bag in random_bags([4, 5, 6, 2], 3)]
    bags[3] += 3e4
    distances = hausdorff(bags)
    assert distances.dtype == np.float32
    assert_allclose(distances, by_definition(bags, bags, "max"), rtol=1e-6)
    assert hausdorff(bags, random_bags([2], 3)).dtype == np.float64


def test_self_similarity_is_the_kernels_diagonal():
    bags = random_bags([1, 7, 16, 130], 5)
    expected = np.diag(by_definition(bags, bags, "gaussian"))
    assert_allclose(self_similarity(as_bags(bags, "bags"), gamma=0.3), expected)


def test_every_form_of_bags_reads_alike():
    cube = np.random.default_rng(0).integers(0, 256, (5, 3, 4)).astype(np.uint8)
    cube.flags.writeable = False
    cells = np.empty(5, object)
    cells[:] = list(cube)
    forms = [
        cube,
        cells,
        cube.tolist(),
        iter(cube),
        pd.Series(cells, index=list("edcba")),
        [np.asfortranarray(bag, np.float64) for bag in cube],
        [pd.DataFrame(bag) for bag in cube],
        [sparse.csr_array(bag) for bag in cube],
    ]
    for form in forms:
        assert_allclose(hausdorff(form), by_definition(cube, cube, "max"))


@pytest.mark.parametrize(
    ("bags", "message"),
    [
        ([np.ones((2, 3)), np.ones((0, 3))], "Bag 1 of bags is empty"),
        ([np.ones((2, 3)), []], "Bag 1 of bags is empty"),
        ([np.ones((2, 3)), np.ones((2, 3)), np.ones((1, 4))], "Bag 2 of bags has 4 features"),
        ([np.ones((2, 3)), np.ones(3)], r"Bag 1 of bags must be a matrix.*\(3,\)"),
        ([np.ones((2, 1)), np.array([[1], [np.nan]])], "Bag 1 of bags contains NaN in row 1"),
        ([np.ones((2, 1)), np.array([[np.inf]])], "Bag 1 of bags contains infinity"),
        ([[["a"]]], "Bag 0 of bags must be a matrix of real numbers"),
        (np.ones((4, 3)), "not one matrix"),
        ([], "no bags"),
        (None, "not NoneType"),
    ],
)
def test_bad_bags_are_named(bags, message):
    with pytest.raises(ValueError, match=message):
        hausdorff(bags)


def test_other_mistakes_are_named():
    with pytest.raises(ValueError, match="others has 2"):
        hausdorff([np.ones((1, 3))], [np.ones((1, 2))])
    with pytest.raises(ValueError, match="kind must be"):
        hausdorff([np.ones((1, 3))], kind="mean")
    many = Bags.of_rows(np.zeros((2_000_000, 1)))
    with pytest.raises(MemoryError, match="in blocks"):
        hausdorff(many)


@pytest.mark.parametrize("offsets", [[0, 2, 2, 3], [0, 4], [1, 3], [0, 5, 3], [0.0, 3.0], [0]])
def test_unsound_offsets_are_refused(offsets):
    with pytest.raises(ValueError, match="offsets"):
        Bags(np.ones((3, 2)), np.array(offsets))
