"""Feature scaling, learnt from training rows and kept as plain arrays."""

from .choice import SCALINGS, fit_scaler
from .scaler import Scaler, unit_rows

__all__ = ["SCALINGS", "Scaler", "fit_scaler", "unit_rows"]
