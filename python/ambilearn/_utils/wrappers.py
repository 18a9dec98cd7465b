"""Finding the method inside pipelines and parameter searches."""

from typing import Any

from sklearn.pipeline import Pipeline


def is_search(model: object) -> bool:
    """Whether this is one of scikit-learn's parameter searches, or is built like them."""
    return hasattr(model, "refit") and hasattr(model, "estimator")


def innermost(model: Any) -> Any:
    """The method itself, inside any pipelines and parameter searches."""
    if isinstance(model, Pipeline):
        return innermost(model[-1])
    if hasattr(model, "best_estimator_"):
        return innermost(model.best_estimator_)
    return innermost(model.estimator) if is_search(model) else model


def without_searches(model: Any) -> Any:
    """The model, with each fitted search replaced by the estimator that it chose."""
    if type(model) is Pipeline:
        return Pipeline([(name, without_searches(step)) for name, step in model.steps])
    return without_searches(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def last_step(model: Any) -> tuple[str, Any]:
    """The prefix that takes an argument of `fit` through any pipelines, and the step it reaches."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return prefix, model
