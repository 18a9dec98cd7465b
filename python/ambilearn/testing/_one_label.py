"""The promises of the estimators on our bases that predict one class for each sample."""

import warnings

import numpy as np
from sklearn.exceptions import DataConversionWarning

from ._inputs import INHERIT
from ._promise import promise, require, require_close
from ._trial import ContractTrial


def _one_class(trial: ContractTrial) -> bool:
    return trial.on_base and not trial.task.label_sets


def _candidates(trial: ContractTrial) -> bool:
    return trial.on_base and trial.task.ambiguous


@promise(
    "It finds the true label of most training samples on easy data.",
    "Return from _fit the confidences that the method has learnt, not the candidates.",
    _candidates,
)
def disambiguates(trial: ContractTrial) -> None:
    found = np.mean(trial.fitted.transduction_ == trial.training.truth.argmax(axis=1))
    # Half of the samples have one candidate and the rest two, so guessing is right in 3 of 4.
    least = max(0.85, trial.least_quality)
    require(found > least, f"transduction_ is right in {found:.0%}, and must pass {least:.0%}.")


@promise(
    "One class is always predicted, and two classes get one score, as in scikit-learn.",
    "Let the hooks work for any number of columns in Y.",
    _one_class,
)
def takes_one_class_or_two(trial: ContractTrial) -> None:
    X, _, truth = trial.training.part(slice(24))
    model = trial.fit(X, truth[:, 1])
    require_close(model.decision_function(X) > 0, model.predict(X), "A score above 0")
    try:
        model = trial.fit(X, ["cat"] * 24)
    except ValueError as error:
        if trial.may_refuse(error):
            return
        raise
    require_close(model.predict(X), ["cat"] * 24, "predict")
    require_close(model.decision_function(X).shape, (24, 1), "The shape of the scores")


@promise("A single column is one candidate for each sample, with a warning.", INHERIT, _candidates)
def reads_a_column_as_a_vector(trial: ContractTrial) -> None:
    y = trial.training.truth[:24].argmax(axis=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataConversionWarning)
        model = trial.fit(trial.X[:24], y[:, None])
    require(any(one.category is DataConversionWarning for one in caught), "There was no warning.")
    require_close(model.transduction_, y, "transduction_")
