"""Multi-label learning: each row has a set of labels, of which some may be missing."""

from ._automultilabel import AutoMultiLabel
from ._emc.estimator import EMC
from ._faie import FaIE
from ._insdif import InsDif
from ._lift.estimator import LIFT
from ._mlknn import MLKNN
from ._slrm import SLRM

__all__ = ["EMC", "LIFT", "MLKNN", "SLRM", "AutoMultiLabel", "FaIE", "InsDif"]
