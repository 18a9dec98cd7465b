"""Checks that an estimator keeps the promises of its family. They need no test framework."""

from ._contract import check_estimator, estimator_checks

__all__ = ["check_estimator", "estimator_checks"]
