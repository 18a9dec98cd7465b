"""The approximate mode of each method: what it loses at small size, and its cost at large."""

from collections.abc import Iterator

from sklearn.model_selection import KFold

from ambilearn import datasets, partial

from ..data import data_path
from ..partial_scale import fit_apart
from ..timing import Result

SLOW = True
METHODS = ("PLSRD", "LALO", "PLAGGD", "SURE", "IPAL", "CLAPLL", "AutoPL")


def run() -> Iterator[Result]:
    for method in METHODS:
        yield from points_lost(method)
        if method != "PLSRD":  # it has a suite of its own
            fit, peak = fit_apart(method, 100_000)
            yield Result(f"{method}, 100,000 x 64", "GB at the peak", peak, detail=str(fit))


def points_lost(method: str) -> Iterator[Result]:
    """Trains on four fifths of the rows and tests on the rest."""
    usps = datasets.load(data_path("uci/usps.npz"))
    birds = datasets.load(data_path("partial/BirdSong.mat"))
    generated = datasets.make_candidates(usps.y_true, p=0.7, r=3, random_state=0).to_numpy()
    for name, data, candidates in ("USPS", usps, generated), ("BirdSong", birds, birds.Y):
        train, test = next(KFold(5, shuffle=True, random_state=0).split(data.X))
        exact, rough = (
            getattr(partial, method)(mode=mode)
            .fit(data.X[train], candidates[train])
            .score(data.X[test], data.y_true[test])
            for mode in ("exact", "approximate")
        )
        detail = f"{rough:.4f} against {exact:.4f}"
        yield Result(f"{method}, {name}", "points lost", 100 * (exact - rough), None, 1, detail)
