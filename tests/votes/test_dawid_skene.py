import numpy as np
import pandas as pd
import pytest

from ambilearn.votes import DawidSkene, from_long
from bench.vote_crowds import World


def crowd(n_rows=300, n_classes=3):
    random = np.random.default_rng(0)
    rows = World(None, random.choice(n_classes, n_rows), n_classes, random)
    return rows.few(4, rows.crowd(9, 0.4, 0.9)), rows.truth


def test_it_is_the_textbooks_em():
    votes, _ = crowd()
    given = (votes[:, :, None] == np.arange(3)).astype(float)
    posterior = given.sum(axis=1) / 4
    for _ in range(7):
        confusions = np.einsum("ic,isk->sck", posterior, given)
        confusions /= confusions.sum(axis=2, keepdims=True)
        posterior = posterior.mean(axis=0) * np.prod(confusions[None] ** given[:, :, None], (1, 3))
        posterior /= posterior.sum(axis=1, keepdims=True)
    model = DawidSkene(max_iter=7, tol=0).fit(None, votes)
    np.testing.assert_allclose(model.label_distributions_, posterior, atol=1e-8)
    np.testing.assert_allclose(model.confusions_, confusions, atol=1e-8)
    np.testing.assert_allclose(model.weigh(None, votes[:5]), posterior[:5], atol=1e-8)
    assert model.n_iter_ == 7 < DawidSkene().fit(None, votes).n_iter_ < 100


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore:::crowdkit", "ignore::DeprecationWarning")
@pytest.mark.parametrize("n_verified", [0, 40])
@pytest.mark.parametrize("n_classes", [2, 7])
def test_it_equals_crowd_kits(n_classes, n_verified):
    peer = pytest.importorskip("crowdkit.aggregation").DawidSkene(n_iter=15, tol=-np.inf)
    votes, truth = crowd(n_classes=n_classes)
    rows, sources = np.nonzero(votes >= 0)
    long = pd.DataFrame({"task": rows, "worker": sources, "label": votes[rows, sources]})
    peer.fit(long, pd.Series(truth[:n_verified]) if n_verified else None)
    table = from_long(long.set_axis(["id", "source", "label"], axis=1))
    verified = np.where(np.arange(300) < n_verified, truth, -1)
    model = DawidSkene(max_iter=15, tol=0).fit(None, table, verified=verified)
    expected = peer.probas_.sort_index().sort_index(axis=1)
    np.testing.assert_allclose(model.label_distributions_, expected, atol=1e-6)


def test_sets_and_new_sources_are_read():
    votes = {"p": list("aabbcc"), "q": ["a|b", "a|b", "b|c", "b", "c", "c"]}
    assert np.isnan(DawidSkene().fit(None, votes | {"r": [None] * 6}).confusions_[2]).all()
    model = DawidSkene().fit(None, votes)
    assert model.transduction_.tolist() == list("aabbcc")
    np.testing.assert_allclose(model.confusions_.sum(axis=2), 1)
    np.testing.assert_allclose(model.confusions_[1, 0], [0.5, 0.5, 0], atol=1e-6)
    np.testing.assert_allclose(
        model.weigh(None, {"new": ["b"]}), [[1 / 8, 3 / 4, 1 / 8]], atol=1e-6
    )
