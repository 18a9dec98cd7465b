"""The promises of every estimator that declares a task, whatever it is built on."""

import pickle
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from io import StringIO
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from .._blocks import outside
from .._blocks.rows import BLOCK_ROWS
from ..miml import BagScaler
from ._promise import promise, refused, require, require_close
from ._trial import ContractTrial

_SEED = "Draw all random numbers from a parameter random_state."


@promise(
    "fit returns the estimator, prints nothing, and changes neither its parameters nor its input.",
    "Let __init__ only store its parameters. In fit, work on copies, keep results in attributes "
    "whose names end in _, and return self.",
)
def fits_as_scikit_learn_expects(trial: ContractTrial) -> None:
    model, printed = trial.fresh(verbose=False), StringIO()
    X, y, before = deepcopy(trial.X), trial.labels(trial.Y), model.get_params(deep=False)
    with redirect_stdout(printed), redirect_stderr(printed):
        require(model.fit(X, y) is model, "fit did not return the estimator.")
    require(not printed.getvalue(), f"fit printed {printed.getvalue()!r:.80}.")
    for name, value in model.get_params(deep=False).items():
        require(value is before[name], f"fit changed the parameter {name}.")
    require_close(np.vstack(X), np.vstack(trial.X), "X after fit")
    require_close(y, trial.labels(trial.Y), "The labels after fit")
    vars(trial).setdefault("fitted", model)  # which saves the other checks a fit
    model.predict(deepcopy(trial.new.X))


@promise(
    "It does clearly better than guessing on easy data.",
    "Give the likelier class the higher score, with the columns in the order of the labels.",
)
def learns(trial: ContractTrial) -> None:
    trial.require_learnt(trial.fitted)


@promise(
    "predict gives a class, or a row of 0 and 1, for each sample, and agrees with the scores.",
    "Derive predict, decision_function and predict_proba from the same scores.",
)
def answers_agree(trial: ContractTrial) -> None:
    model, X, sets = trial.fitted, trial.new.X, trial.task.label_sets
    if "at_least_one" in trial.parameters:
        model = deepcopy(model).set_params(at_least_one=False)
    predicted = model.predict(X)
    require_close(trial.expected.shape, trial.new.Y.shape, "The shape of the scores")
    require(np.isfinite(trial.expected).all(), "Some scores are not finite.")
    if sets:
        require_close(predicted, outside.label_margins(model, X) > 0, "predict")
    else:
        require_close(predicted, trial.expected.argmax(axis=1), "predict")
    if hasattr(model, "predict_proba"):
        found = outside.probabilities(model, X)
        require(((found >= 0) & (found <= 1)).all(), "predict_proba leaves the range 0 to 1.")
        if sets:
            # The cut need not be 0.5, but each label has one.
            lowest = np.where(predicted, found, 1).min(axis=0)
            highest = np.where(predicted, 0, found).max(axis=0)
            require((lowest >= highest).all(), "predict prefers a sample of lower probability.")
        else:
            require_close(found.sum(axis=1), np.ones(len(X)), "The sums of predict_proba", 1e-7)
    if trial.on_base:
        require_close(model.classes_, np.arange(trial.Y.shape[1]), "classes_")
        require_close(model.n_features_in_, np.shape(X[0])[-1], "n_features_in_")
        trial.require_valid(model, trial.X, trial.Y)


@promise(
    "A sample's scores depend on neither the other samples nor the order of a bag's instances.",
    "Compute all statistics in fit, and none from the samples that are being scored.",
)
def scores_each_sample_alone(trial: ContractTrial) -> None:
    X, expected, tolerance = trial.new.X, trial.expected, trial.tolerance
    require_close(trial.scores(trial.fitted, X[7:8]), expected[7:8], "One sample alone", tolerance)
    picks = np.arange(BLOCK_ROWS + 7)[::-1] % len(X)  # more than one block
    many = [X[pick][::-1] for pick in picks] if trial.task.bags else X[picks]
    require_close(trial.scores(trial.fitted, many), expected[picks], "Many samples", tolerance)


@promise(
    "A pickled copy gives the same answers.",
    "Keep no lambda, open file or locally defined class in the estimator.",
)
def survives_pickle(trial: ContractTrial) -> None:
    copy = pickle.loads(pickle.dumps(trial.fitted))
    require_close(trial.scores(copy), trial.expected, "The scores", trial.repeat_tolerance)
    require_close(copy.predict(trial.new.X), trial.fitted.predict(trial.new.X), "predict")


@promise(
    "One seed gives one model, whatever the estimator was fitted on before.",
    f"{_SEED} Let fit start afresh, and end the names of fitted attributes in _.",
)
def refits_afresh(trial: ContractTrial) -> None:
    other = trial.new.part(slice(30))
    model = trial.fit(trial.each(lambda rows: rows[:, :3], other.X), trial.labels(other.Y[:, ::-1]))
    model.fit(deepcopy(trial.X), trial.labels(trial.Y))
    require_close(trial.scores(model), trial.expected, "The scores", trial.repeat_tolerance)
    left = sorted(vars(model).keys() - vars(trial.fitted).keys())
    require(not left, f"The first fit left {left} behind.")


@promise(
    "One thread and two give the same model.",
    f"{_SEED} Break ties by position, and add partial sums in a fixed order.",
)
def ignores_the_thread_count(trial: ContractTrial) -> None:
    X, Y, new = trial.X, trial.Y, trial.new.X
    if trial.task.ambiguous:  # many equal distances, so that ties must fall the same way
        random = np.random.default_rng(1)
        codes = random.integers(0, 3, (300, 3))
        Y = (random.random((300, 4)) < 0.3) | np.eye(4, dtype=bool)[codes[:, 0]]
        X = new = trial.from_rows(codes.astype(np.float64))
    results = []
    for threads in (1, 2):
        # The rounding of BLAS may follow its thread count, which would break exact ties.
        with threadpool_limits(threads, user_api="openmp" if trial.task.ambiguous else None):
            model = trial.fit(deepcopy(X), trial.labels(Y))
            results.append((trial.scores(model, new), getattr(model, "transduction_", [])))
    require_close(results[1][0], results[0][0], "The scores", trial.tolerance)
    require_close(results[1][1], results[0][1], "transduction_")


@promise(
    "predict refuses to work before fit, or on other features than those of fit.",
    "Call scikit-learn's check_is_fitted and validate_data in predict.",
)
def checks_before_it_predicts(trial: ContractTrial) -> None:
    with refused("predict before fit", kind=NotFittedError):
        trial.fresh().predict(trial.X)
    with refused("too few features", "2 features, but" if trial.on_base else ""):
        trial.fitted.predict(trial.each(lambda rows: rows[:, :2], trial.X))


@promise(
    "It works in Pipeline, cross_validate and GridSearchCV.",
    "Derive it from BaseEstimator, and store each parameter of __init__ under its own name.",
)
def works_in_scikit_learns_tools(trial: ContractTrial) -> None:
    def any_score(model: Any, X: Any, y: Any) -> float:
        return float(len(model.predict(X)) == len(y))

    options = {"error_score": "raise", "scoring": None if trial.on_base else any_score}
    labels = trial.frame if trial.on_base else trial.labels
    X = [*trial.X, *trial.new.X] if trial.task.bags else np.vstack([trial.X, trial.new.X])
    Y, cut = np.vstack([trial.Y, trial.new.Y]), len(trial.Y)
    options["cv"] = [(np.arange(cut), np.arange(cut, len(Y)))]  # type: ignore[assignment]
    pipeline = make_pipeline(BagScaler() if trial.task.bags else StandardScaler(), trial.fresh())
    scores = [cross_validate(pipeline, X, labels(Y), **options)["test_score"][0]]
    # scikit-learn is apt to mistake two columns of labels for one yes-or-no question.
    Y = Y[:, :2] if trial.task.label_sets else Y
    grid = {"scaling": ["minmax"]} if trial.on_base and "scaling" in trial.parameters else {}
    search = GridSearchCV(trial.fresh(), grid, **options).fit(X, labels(Y))
    scores.append(search.best_score_)
    require(min(scores) > trial.least_score, f"score gave only {min(scores):.2f} on easy data.")
    if trial.task.label_sets:
        require_close(search.predict(X).shape, Y.shape, "The shape of the search's predictions")
    elif trial.on_base:
        require(set(search.predict(X)) == set(trial.names), "The search lost the classes' names.")
