"""Partial-label learning: each row has a set of candidate labels, of which one is true."""

from ._autopl import AutoPL
from ._clapll import CLAPLL
from ._ipal import IPAL
from ._lalo import LALO
from ._lsbcmm.estimator import LSBCMM
from ._plaggd import PLAGGD
from ._plecoc import PLECOC
from ._plknn import PLKNN
from ._plsrd.estimator import PLSRD
from ._plwrapper import PLWrapper
from ._sure import SURE

__all__ = [
    "CLAPLL",
    "IPAL",
    "LALO",
    "LSBCMM",
    "PLAGGD",
    "PLECOC",
    "PLKNN",
    "PLSRD",
    "SURE",
    "AutoPL",
    "PLWrapper",
]
