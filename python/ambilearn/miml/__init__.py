"""Multi-instance multi-label learning: each sample is a bag of instances, with several labels."""

from ._automiml import AutoMIML
from ._automipl import AutoMIPL
from ._dmimlsvm import DMIMLSVM
from ._m3miml import M3MIML
from ._mimlboost import MIMLBoost
from ._mimlknn import MIMLKNN
from ._mimlsvm import MIMLSVM
from ._scaler import BagScaler
from ._subcod.estimator import SubCod

__all__ = [
    "DMIMLSVM",
    "M3MIML",
    "MIMLKNN",
    "MIMLSVM",
    "AutoMIML",
    "AutoMIPL",
    "BagScaler",
    "MIMLBoost",
    "SubCod",
]
