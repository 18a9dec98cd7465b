from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ambilearn._labels.votes import read_votes
from ambilearn.ops._votes import Anchor, Likelihood, sum_votes
from bench.reference import vote_pass


def problem(n_rows, n_classes, share=0.2):
    """Some rows have no vote, some votes are sets, and some rows are verified."""
    random = np.random.default_rng(0)
    cells = np.array([None, None, *range(n_classes), {0, n_classes - 1}], object)
    table = cells[random.integers(len(cells), size=(n_rows, 4))]
    table[:n_classes, 0], table[-1] = range(n_classes), None
    votes = read_votes(table)
    verified = np.where(random.random(n_rows) < 0.1, random.integers(n_classes, size=n_rows), -1)
    votes, width = replace(votes, verified=verified), len(votes.members)
    likelihood = Likelihood(
        votes.sources * width + votes.choices,
        np.log(random.random((4 * width, n_classes))),
        np.array([1, 0, 0.5, 2]),
        np.log(random.dirichlet(np.ones(n_classes), 4)),
    )
    return votes, likelihood, Anchor(share, random.random(n_classes))


@pytest.mark.parametrize("share", [0, 0.2, 1])
@pytest.mark.parametrize(("n_rows", "n_classes"), [(3, 1), (50, 2), (9000, 13)])
def test_the_sums_are_numpys(n_rows, n_classes, share):
    given = problem(n_rows, n_classes, share)
    for ours, theirs in zip(sum_votes(*given), vote_pass.sum_votes(*given), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-12)


def test_every_number_of_threads_gives_the_same_bits():
    given, found = problem(9000, 13), []
    for threads in 1, 2, 3:
        with threadpool_limits(threads):
            found.append(np.concatenate([np.ravel(part) for part in sum_votes(*given)]))
    assert (found == found[0]).all()


def test_thousands_of_votes_on_a_row_do_not_underflow():
    votes = read_votes(["|".join(["a"] * 3000 + ["b"] * 2000)])
    table = np.log([[0.9, 0.1], [0.1, 0.9]])
    sums = sum_votes(votes, Likelihood(votes.choices, table, np.ones(1), np.log([[0.5, 0.5]])))
    np.testing.assert_allclose(sums.total, [1, 0], atol=1e-100)
    assert sums.log_likelihood == pytest.approx(np.log([0.5, 0.9, 0.1]) @ [1, 3000, 2000])


def test_numbers_out_of_range_are_refused():
    votes, likelihood, anchor = problem(50, 3)
    for field in "sources", "choices", "verified":
        with pytest.raises(ValueError, match="does not exist"):
            sum_votes(replace(votes, **{field: getattr(votes, field) + 9}), likelihood, anchor)
    with pytest.raises(ValueError, match="does not exist"):
        sum_votes(votes, likelihood._replace(cells=likelihood.cells - 1), anchor)
    with pytest.raises(ValueError, match="do not fit together"):
        sum_votes(votes, likelihood._replace(scales=np.ones(3)), anchor)
