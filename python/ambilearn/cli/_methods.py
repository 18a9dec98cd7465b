"""From --method and --set to estimators, and their fit on all rows."""

import ast
import inspect
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _output
from ._cluster import cluster
from ._options import Choice

if TYPE_CHECKING:
    from ..datasets import Dataset

_WORDS = {"none": None, "true": True, "false": False}
# What `evaluate` runs by default: a paper's method, where the task has one.
PAPER_METHODS = {
    "partial": "plsrd",
    "multiclass": "plsrd",
    "multilabel": "lift",
    "miml": "mimlsvm",
    "multi-instance": "subcod",
}


class Fitted(NamedTuple):
    model: Any  # the method, behind an encoder if the data needs one
    samples: Any  # as the method saw them
    tuned: dict[str, Any] | None = None  # the values that a search chose


def find(spelling: str, task: str | None = None) -> Any:
    import ambilearn

    # As `python -m` does. Worker processes inherit the path.
    if ":" in spelling and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    return ambilearn.find_method(spelling, task)


def is_auto(spelling: str | None) -> bool:
    return spelling is not None and spelling.strip().lower() == "auto"


def implied_task(*spellings: str | None) -> str | None:
    """The task of the first method that names one. It says what the labels in a file mean."""
    from ..base import Task

    classes = [find(one) for one in spellings if one is not None and not is_auto(one)]
    tasks = [one.task for one in classes if getattr(one, "task", None) in list(Task)]
    return Task.VOTES if Task.VOTES in tasks else next(iter(tasks), None)


def paper_method(data: "Dataset") -> str:
    import numpy as np

    if data.task == "multilabel" and np.isnan(data.Y).any():
        return "emc"
    return PAPER_METHODS.get(data.task, "auto")


def method_of_fit(data: "Dataset", choice: Choice) -> str:
    if choice.method or not choice.expects_fixed_default:
        return choice.method or "auto"
    return "auto" if paper_method(data) == "plsrd" else paper_method(data)


def make_models(
    spellings: Iterable[str], task: str, settings: Iterable[str], seed: int
) -> dict[str, Any]:
    """The estimators by name, with their parameters set."""
    models = {}
    for spelling in spellings:
        model = _instance(spelling, task if is_auto(spelling) else None)
        models[spelling.strip() if ":" in spelling else type(model).__name__.lower()] = model
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
    # A learner comes before its own parameters, and a bare name before one method's.
    pairs = [split_setting(text, models, task) for text in settings]
    for key, text in sorted(pairs, key=lambda pair: ("__" in pair[0], "." in pair[0])):
        owner, _, parameter = key.rpartition(".")
        offered = {name: models[name].get_params() for name in models if owner in ("", name)}
        if not (takers := [name for name in offered if parameter in offered[name]]):
            known = ", ".join(sorted(set().union(*offered.values())))
            raise ValueError(
                f"There is no parameter {parameter!r} in {', '.join(offered)}. Choose from {known}."
            )
        for name in takers:
            models[name].set_params(**{parameter: parse_value(text, key)})
    return models


def tuned(name: str, models: Mapping[str, Any], task: str, choice: Choice) -> Any:
    """The search for one of the models, which leaves alone what --set names."""
    from ..experiment import Tuned

    keys = (split_setting(text, models, task)[0].rpartition(".") for text in choice.settings)
    named = {parameter for owner, _, parameter in keys if owner in ("", name)}
    pinned = sorted(named & set(models[name].get_params()))
    search = Tuned(models[name], pinned=pinned, random_state=choice.seed)
    search.searched()  # a faulty search_grid is refused before any work
    return search


def _instance(spelling: str, task: str | None = None) -> Any:
    kind = find(spelling, task)
    try:
        return kind()
    except TypeError as error:
        raise ValueError(
            f"{spelling} cannot be made without arguments ({error}). Give each parameter a default."
        ) from error


def split_setting(text: str, models: Mapping[str, Any], task: str) -> tuple[str, str]:
    """``method.name=value`` as the key, with the method as `models` names it, and the value."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ValueError(f"Write a parameter as NAME=VALUE, not {text!r}.")
    owner, dot, parameter = name.strip().rpartition(".")
    if dot and owner not in models:
        kind = find(owner, task).__name__ if is_auto(owner) else owner
        named = [key for key, model in models.items() if _bare(type(model).__name__) == _bare(kind)]
        if len(named) != 1:
            raise ValueError(f"{name} names {owner!r}, which is not among {', '.join(models)}.")
        [owner] = named
    return owner + dot + parameter.replace("-", "_"), value


def _bare(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def parse_value(text: str, key: str) -> Any:
    """A Python literal, or else the text itself; for `estimator`, package.module:Class."""
    text = text.strip()
    if key.rpartition(".")[2] == "estimator" and ":" in text:
        return _instance(text)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


def make_model(spelling: str, data: "Dataset", choice: Choice) -> tuple[str, Any]:
    """The method's name and its estimator, checked against the data."""
    import numpy as np

    import ambilearn

    find(spelling, data.task)
    [(name, model)] = make_models([spelling], data.task, choice.settings, choice.seed).items()
    if not data.feature_names and getattr(model, "task", None) != "votes":
        raise ValueError(f"{name} needs features, but the data has only votes. Use --method auto.")
    unknown = np.isnan(data.Y).any(axis=1)
    if unknown.any() and not data.task.ambiguous and not getattr(model, "accepts_unknown", False):
        row = int(unknown.argmax())
        where = f"data row {row + 1}" if data.ids is None else f"id {str(data.ids[row])!r}"
        able = [key for key, one in ambilearn.methods(data.task).items() if one.accepts_unknown]
        other = f", or use --method {' or '.join(able)}" if able else ""
        raise ValueError(f"{name} needs every label, but {where} has a blank. Fill it in{other}.")
    if hasattr(model, "check_parameters"):
        model.check_parameters()
    return name, model


def fit_all_rows(
    name: str,
    method: Any,
    data: "Dataset",
    choice: Choice,
    *,
    group: str | None,
    table: bool = False,
    verified: Any = None,
    at_random: Any = (),
    tune: bool = False,
) -> Fitted:
    """Fit `method` itself, with named labels.

    The model of a `table` gets an encoder, which later files may need. `verified` holds a label or
    None for each row, and `at_random` lists those of its rows that are a random sample.
    """
    import numpy as np
    import pandas as pd
    from sklearn.pipeline import Pipeline

    takes, extras = inspect.signature(method.fit).parameters, {}
    if "groups" in takes and data.groups is not None:
        extras["groups"] = data.groups
    elif group is not None and not tune:
        warnings.warn(
            f"{name} takes no groups, so --group only keeps {group!r} out of the features.",
            stacklevel=1,
        )
    Y = _labels_for(method, data)
    if verified is not None and (known := pd.notna(verified)).any():
        if "verified" in takes:
            extras["verified"] = verified
            if len(at_random) and "verified_at_random" in takes:
                extras["verified_at_random"] = np.isin(np.arange(len(known)), at_random)
        elif Y.ndim == 1:
            Y = np.where(known, verified, Y)
        elif getattr(method, "task", None) == "votes":
            raise ValueError(f"The fit of {name} takes no verified labels. Use --method auto.")
        else:  # the verified label becomes the row's only candidate
            lone = verified[:, None] == Y.columns.to_numpy()
            Y = pd.DataFrame(np.where(known[:, None], lone, Y), columns=Y.columns)
    model, X = method, data.feature_frame if table or not data.feature_names else data.X
    if data.feature_names and isinstance(X[0] if isinstance(X, list) else X, pd.DataFrame):
        model = Pipeline([("table", data.make_encoder()), ("method", method)])
        X = model[0].fit_transform(X)
    chosen = {}
    if tune:
        chosen = _search(name, method, data, choice, X, Y)
        method.set_params(**chosen)
    if talks := "verbose" in method.get_params():
        method.set_params(verbose=True)
    with cluster(choice.scheduler, [method], own_tasks=True):
        method.fit(X, Y, **extras)
    if talks:
        method.set_params(verbose=False)
    return Fitted(model, X, chosen)


def _search(name: str, method: Any, data: "Dataset", choice: Choice, X: Any, Y: Any) -> Any:
    search = tuned(name, {name: method}, data.task, choice)
    if grid := search.searched():
        _output.show(f"Tuning {', '.join(grid)} of {name}...", err=True)
        return search.fit(X, Y, data.groups).best_params_
    pinned = type(search)(type(method)()).searched()
    why = "has its whole grid pinned by --set" if pinned else "chooses its own settings"
    warnings.warn(f"{type(method).__name__} {why}, so there is nothing to tune.", stacklevel=1)
    return {}


def _labels_for(method: Any, data: "Dataset") -> Any:
    from ..base import Task

    task, Y = getattr(method, "task", None), data.label_frame
    if data.task is Task.VOTES:
        return data.votes if task == Task.VOTES else Y.fillna(1)
    takes_classes = getattr(method, "accepts_classes", task in (Task.MULTI_INSTANCE, Task.VOTES))
    return Y.idxmax(axis=1).to_numpy() if takes_classes and data.task.one_label else Y
