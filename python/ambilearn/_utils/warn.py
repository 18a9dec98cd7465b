"""Warnings that point at the user's own line."""

import inspect
import warnings

# Packages through which a call may pass on its way from the user to the warning.
_BETWEEN = {"ambilearn", "sklearn", "joblib", "contextlib", "functools"}


def warn_user(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the nearest caller outside this library, however deep the call has gone."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _BETWEEN:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
