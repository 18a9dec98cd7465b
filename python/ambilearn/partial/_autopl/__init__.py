"""AutoPL, and the models that its older files hold. docs/automatic.md describes the procedure."""

from .estimator import AutoPL

__all__ = ["AutoPL"]
