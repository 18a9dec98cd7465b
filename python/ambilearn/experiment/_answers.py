"""A fitted model's labels and confidences as tables, a row for each row of the data."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Mask
from ._run.models import innermost
from ._run.problem import columns_of, take


def disambiguation(method: Any, candidates: Mask) -> pd.DataFrame:
    """`label`, `confidence` and `runner_up` (blank for a lone candidate) of the training rows."""
    rows, chosen = np.arange(len(candidates)), columns_of(method.transduction_, method.classes_)
    others = np.where(candidates, method.label_distributions_, -np.inf)
    others[rows, chosen] = -np.inf
    runner_up = np.where(candidates.sum(axis=1) > 1, method.classes_[others.argmax(axis=1)], "")
    confidence = method.label_distributions_[rows, chosen].astype(np.float64)
    return pd.DataFrame(
        {"label": method.transduction_, "confidence": confidence, "runner_up": runner_up}
    )


def predictions(model: Any, X: Any, separator: str | None) -> pd.DataFrame:
    """`label` and, given probabilities of one label, `confidence`. Several labels are joined."""
    output, classes = model.predict(X), innermost(model).classes_
    if output.ndim == 2:
        labels = [(separator or "|").join(map(str, classes[row == 1])) for row in output]
        return pd.DataFrame({"label": labels})
    answers = pd.DataFrame({"label": output})
    if hasattr(model, "predict_proba"):
        chances = model.predict_proba(X).astype(np.float64)
        answers["confidence"] = chances[np.arange(len(output)), columns_of(output, classes)]
    return answers


def choices(model: Any, X: Any, candidates: pd.DataFrame) -> pd.DataFrame:
    """As `predictions`, but among each row's candidates.

    A row none of whose candidates the model knows keeps a lone candidate, and is otherwise blank.
    """
    if candidates.columns.empty:  # every cell is blank
        return predictions(model, X, None)
    method = innermost(model)
    mask = _known_candidates(candidates, method.classes_)
    present = candidates == 1
    lone = present.idxmax(axis=1).astype(object).where(present.sum(axis=1) == 1, "")
    answers = pd.DataFrame({"label": lone})
    usable = pd.Series(mask.any(axis=1))
    rows = np.flatnonzero(usable)
    if not rows.size:
        raise ValueError(
            f"No candidate is among the model's labels, such as {method.classes_.tolist()[0]!r}. "
            "Check --labels and --label-separator."
        )
    X, mask = take(X, rows), mask[rows]
    X = X if method is model or len(model) == 1 else model[:-1].transform(X)
    labels = method.disambiguate(X, pd.DataFrame(mask, columns=method.classes_))
    answers.loc[usable, "label"] = labels
    if hasattr(method, "predict_proba"):
        chances = mask * np.maximum(method.predict_proba(X), 1e-300, dtype=np.float64)
        chosen = chances[np.arange(len(rows)), columns_of(labels, method.classes_)]
        answers.loc[usable, "confidence"] = chosen / chances.sum(axis=1)
    return answers


def _known_candidates(candidates: pd.DataFrame, classes: Any) -> Mask:
    """Match names to the model's, exactly or else whatever their case. NaN rows allow all."""
    names = list(enumerate(map(str, classes)))
    places = {name.casefold(): place for place, name in names}
    places |= {name: place for place, name in names}
    mask = np.zeros((len(candidates), len(classes)), dtype=bool)
    mask[candidates.isna().all(axis=1)] = True
    unknown = []
    for name, column in candidates.items():
        place = places.get(str(name), places.get(str(name).casefold()))
        if place is not None:
            mask[:, place] |= (column == 1).to_numpy()
        elif (column == 1).any():
            unknown.append(str(name))
    if unknown and mask.any():
        warnings.warn(
            f"The model has never seen {', '.join(unknown[:10])}, so it chooses among the other "
            f"candidates; {np.count_nonzero(~mask.any(axis=1))} rows have no other.",
            stacklevel=1,
        )
    return mask
