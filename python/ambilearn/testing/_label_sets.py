"""The promises of the estimators on our bases that predict a set of labels for each sample."""

from copy import deepcopy

import numpy as np
from sklearn.metrics import label_ranking_average_precision_score, roc_auc_score

from ._inputs import INHERIT
from ._promise import promise, refused, require, require_close
from ._trial import ContractTrial


def _label_sets(trial: ContractTrial) -> bool:
    return trial.on_base and trial.task.label_sets


@promise(
    "A score above 0 means that the label is present.",
    "Subtract the threshold from the scores: 0.5, if they are probabilities.",
    _label_sets,
)
def puts_the_threshold_at_zero(trial: ContractTrial) -> None:
    present, truth = trial.expected > 0, trial.new.truth
    found, false = present[truth].mean(), present[~truth].mean()
    require(
        found - false > 0.2,
        f"{found:.0%} of the true labels and {false:.0%} of the false ones score above 0.",
    )


@promise("score is the average precision of the ranking of labels.", INHERIT, _label_sets)
def scores_by_average_precision(trial: ContractTrial) -> None:
    X, Y, _ = trial.new
    mixed = Y.any(axis=1) & ~Y.all(axis=1)
    # The measures treat tied scores differently, so only samples with no tie are compared.
    mixed &= np.diff(np.sort(trial.expected), axis=1).all(axis=1)
    if mixed.any():
        expected = label_ranking_average_precision_score(Y[mixed], trial.expected[mixed])
        kept = np.flatnonzero(mixed | ~Y.any(axis=1))
        found = trial.fitted.score([X[row] for row in kept], Y[kept])
        require_close(found, expected, "score", 1e-9)


@promise(
    "A label that no sample has is never predicted, and one that all have always is.",
    "In _fit, allow for a column of Y that is all 0 or all 1.",
    _label_sets,
)
def keeps_constant_labels(trial: ContractTrial) -> None:
    count = len(trial.Y)
    model = trial.fit(y=np.c_[np.zeros(count), trial.Y, np.ones(count)])
    predicted = model.predict(trial.new.X)
    require(not predicted[:, 0].any(), "It predicts a label that no sample had.")
    require(predicted[:, -1].all(), "It leaves out a label that every sample had.")
    found = roc_auc_score(trial.new.truth, trial.scores(model)[:, 1:-1])
    require(found > trial.least_quality, f"The other labels' area under the curve is {found:.2f}.")
    model = trial.fit(trial.X[:24], np.zeros((24, 2)))
    require(not model.predict(trial.new.X).any(), "It predicts labels though no sample had any.")


@promise(
    "With at_least_one, every sample gets a label, unless there is only one to give.",
    INHERIT,
    lambda trial: _label_sets(trial) and "at_least_one" in trial.parameters,
)
def can_force_a_label(trial: ContractTrial) -> None:
    forced = deepcopy(trial.fitted).set_params(at_least_one=True)
    require(forced.predict(trial.new.X).any(axis=1).all(), "Some samples got no label.")
    lone = trial.fit(y=trial.Y[:, :1], at_least_one=True)
    expected = trial.scores(lone) > 0
    require_close(lone.predict(trial.new.X), expected, "predict for a single label")
    require(0 < expected.mean() < 1, "With a single label, all samples get the same answer.")


@promise(
    "With accepts_unknown, it learns from labels of which some are NaN.",
    "Leave the NaN in Y out of the loss in _fit, or do not set accepts_unknown.",
    lambda trial: _label_sets(trial) and trial.estimator.accepts_unknown,
)
def learns_despite_unknown_labels(trial: ContractTrial) -> None:
    X, truth = trial.X, trial.Y
    Y = np.c_[truth, np.full(len(X), np.nan)]
    Y[3, 1] = Y[10:30] = np.nan
    scores = trial.scores(trial.fit(y=Y), X)
    found = roc_auc_score(truth[10:30], scores[10:30, :-1])
    require(found > trial.least_quality, f"The area under the curve is only {found:.2f}.")
    require((scores[:, -1] <= 0).all(), "A label that is never known scores above 0.")
    with refused("labels that are all unknown", "NaN throughout"):
        trial.fit(y=Y * np.nan)
    with refused("labels of 1 and NaN only", "only 1 and NaN"):
        trial.fit(y=np.where(truth, 1, np.nan))


@promise(
    "instance_scores gives each bag a table in which the cause of a label scores highest.",
    "Return one array of shape (n_instances, n_labels) for each bag.",
    lambda trial: _label_sets(trial) and hasattr(trial.estimator, "instance_scores"),
)
def points_at_the_key_instances(trial: ContractTrial) -> None:
    bags, truth, _ = trial.new
    tables, width = trial.fitted.instance_scores(bags), truth.shape[1]
    require_close([t.shape for t in tables], [(len(bag), width) for bag in bags], "The shapes")
    keys = np.array([bag[:, :width].argmax(axis=0) for bag in bags])
    found = (np.array([table.argmax(axis=0) for table in tables]) == keys)[truth].mean()
    require(found > trial.least_quality, f"It finds the cause of only {found:.0%} of the labels.")
