"""The accuracy targets of the partial-label baselines and CLAPLL, with default settings."""

from collections.abc import Iterator

import numpy as np

from ambilearn import partial

from ..partial_data import accuracy, real
from ..timing import Result

SLOW = True

LEAST_ACCURACY = {  # on Lost and MSRCv2
    "PLKNN": (0.38, 0.43),
    "IPAL": (0.72, 0.515),
    "LALO": (0.74, 0.47),
    "PLAGGD": (0.76, 0.46),
    "SURE": (0.77, 0.46),
    "PLECOC": (0.67, 0.45),
    "LSBCMM": (0.67, 0.43),
}
CLAPLL_PAPER = {"lost": 0.8558, "MSRCv2": 0.7125, "BirdSong": 0.8422}


def run() -> Iterator[Result]:
    yield from baselines()
    yield from clapll()


def baselines() -> Iterator[Result]:
    for method, targets in LEAST_ACCURACY.items():
        for name, least in zip(("lost", "MSRCv2"), targets, strict=True):
            found = accuracy(getattr(partial, method)(), *real(name))
            yield Result(f"{method}, {name}", "accuracy", found, least)


def clapll() -> Iterator[Result]:
    for name, paper in CLAPLL_PAPER.items():
        X, Y, truth = real(name)
        ours, plain = (
            float(np.mean(model.fit(X, Y).transduction_ == truth))
            for model in (partial.CLAPLL(), partial.IPAL())
        )
        detail = f"the paper {paper:.4f}, IPAL {plain:.4f}"
        yield Result(f"CLAPLL, {name}", "disambiguated", ours, max(paper, plain), None, detail)
