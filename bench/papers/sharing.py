"""Steps that read only the features, done once for all the settings of a fold."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any
from unittest import mock

import joblib

# Each is named where the estimators look it up, with whether they may change its answer.
STEPS = {
    "ambilearn.partial._plsrd.estimator.reconstruction_graph": True,
    "ambilearn._blocks.neighbors.nearest_neighbors": True,
    "ambilearn.ops._kernel_ridge.mean_distance": False,
    "ambilearn.partial._plecoc.gaussian_kernel": False,
    # Its rows are ordered by which are ambiguous, so only settings that agree on that share it.
    "ambilearn.ops._cholesky.Cholesky.of_gaussian_kernel": False,
}
_KEPT = 4  # a method searches among its training rows, and for its test rows
_answers: dict[str, dict[str, Any]] = {step: {} for step in STEPS}


@contextmanager
def shared_steps() -> Iterator[None]:
    """Inside, a step that gets the same arguments as a recent call gives that call's answer."""
    with ExitStack() as stack:
        for step in STEPS:
            stack.enter_context(mock.patch(step, _remembering(step)))
        yield


def _remembering(step: str) -> Callable[..., Any]:
    function, answers = pkgutil.resolve_name(step), _answers[step]

    def remembered(*arguments: Any, **options: Any) -> Any:
        # The only functions among the arguments report progress.
        given = [*enumerate(arguments), *options.items()]
        key = joblib.hash([(name, value) for name, value in given if not callable(value)])
        answers[key] = answers.pop(key) if key in answers else function(*arguments, **options)
        if len(answers) > _KEPT:
            del answers[next(iter(answers))]
        return deepcopy(answers[key]) if STEPS[step] else answers[key]

    return remembered
