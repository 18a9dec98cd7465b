"""Default PL-SRD on 100,000 and 1,000,000 generated rows."""

from collections.abc import Iterator

from ..isolated import isolated
from ..partial_scale import fit_generated
from ..timing import Result

SLOW = True


def run() -> Iterator[Result]:
    tenth, peak = isolated(fit_generated, "PLSRD", 100_000, 64, 20)
    yield Result("PLSRD, 100,000 x 64", "GB at the peak", peak, detail=str(tenth))
    whole, peak = isolated(fit_generated, "PLSRD", 1_000_000, 64, 20)
    subject = "PLSRD, 1,000,000 x 64"
    yield Result(subject, "minutes", whole.seconds / 60, at_most=15, detail=str(whole))
    yield Result(subject, "GB at the peak", peak, at_most=8)
    yield Result(subject, "x the time of 100,000", whole.seconds / tenth.seconds, at_most=15)
