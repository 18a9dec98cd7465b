"""What an estimator on our bases promises about its input, in every family."""

import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.types import Array, Mask
from ._promise import case, promise, refused, require, require_close
from ._trial import ContractTrial

INHERIT = "Write only the two hooks, and leave fit, predict and score to the base class."


def on_base(trial: ContractTrial) -> bool:
    """Whether the estimator inherits the handling of input."""
    return trial.on_base


@promise("Every form of the same samples and labels gives the same model.", INHERIT, on_base)
def reads_every_form(trial: ContractTrial) -> None:
    def frozen(rows: Array) -> Array:
        view = np.asfortranarray(np.repeat(rows, 2, axis=1))[:, ::2]
        view.flags.writeable = False
        return view

    Y = trial.Y
    forms: dict[str, tuple[Any, Any]] = {
        "CSR features, sets of labels": (sparse.csr_array, [set(np.flatnonzero(y)) for y in Y]),
        "lists, CSR labels": (np.ndarray.tolist, sparse.csr_matrix(Y)),
        "CSC features, boolean labels": (sparse.csc_matrix, Y.copy()),
        "COO features and labels": (sparse.coo_matrix, sparse.coo_array(Y.astype(np.int64))),
        "read-only views, labels of -1 and 1": (frozen, frozen(2.0 * Y - 1)),
    }
    for name, (form, labels) in forms.items():
        with case(name):
            model = trial.fit(trial.each(form, trial.X), labels)
            require_close(trial.scores(model), trial.expected, "The scores", trial.tolerance)
            if trial.task.ambiguous:
                found, expected = model.label_distributions_, trial.fitted.label_distributions_
                require_close(found, expected, "label_distributions_", trial.tolerance)


@promise("Features and labels that have names are matched by name.", INHERIT, on_base)
def matches_by_name(trial: ContractTrial) -> None:
    columns = list("uvwxyz")[: np.shape(trial.X[0])[-1]]
    X, new = (
        trial.each(lambda rows: pd.DataFrame(rows, columns=columns), samples)
        for samples in (trial.X, trial.new.X)
    )
    model = trial.fit(X, trial.frame(trial.Y).astype({"cat": int}))
    require_close(model.classes_, trial.names, "classes_")
    require_close(model.feature_names_in_, columns, "feature_names_in_")
    require_close(trial.scores(model, new), trial.expected, "The scores", trial.tolerance)
    found = model.score(new, trial.frame(trial.new.Y)[trial.names[::-1]])
    require_close(found, trial.fitted.score(trial.new.X, trial.new.Y), "score", 1e-9)
    turned = [bag.iloc[:, ::-1] for bag in new] if trial.task.bags else new.iloc[:, ::-1]
    with refused("features in another order", "feature names"):
        model.predict(turned)
    if trial.task.bags:
        with refused("bags whose columns differ", "Bag 1 of X has other columns"):
            model.predict([new[0], turned[1]])
    if not trial.task.label_sets:
        require_close(model.score(new, ["emu"] * len(new)), 0, "score for an unknown class")
    if trial.task.ambiguous:
        best = model.predict(new[:2])[1]
        found = model.disambiguate(new[:2], [{"cat", "emu"}, {best, "cat", "dog"}])
        require_close(found, ["cat", best], "disambiguate")
        with refused("candidates that are all unknown", "row 1 of Y"):
            model.disambiguate(new[:2], [{"cat"}, {"emu"}])


@promise(
    "It learns from float32, and reads small integers as the numbers that they are.",
    "Expect X in the hooks to be float32 or float64.",
    on_base,
)
def takes_other_number_types(trial: ContractTrial) -> None:
    single = trial.each(lambda rows: rows.astype(np.float32), trial.X)
    model = trial.fit(single)
    trial.require_valid(model, single, trial.Y)
    trial.require_learnt(model)
    trial.require_learnt(model, trial.each(lambda rows: rows.astype(np.float32), trial.new.X))
    small = trial.training.part(slice(24))
    counts = trial.each(lambda rows: (rows * 10 + 100).clip(0, 255).astype(np.uint8), small.X)
    found, expected = (
        trial.scores(trial.fit(X, small.Y), X)
        for X in (counts, trial.each(lambda rows: rows.astype(np.float64), counts))
    )
    require_close(found, expected, "The scores for uint8", trial.repeat_tolerance)


@promise(
    "The units of the features do not matter.",
    "Use only the scaled X that the hooks are given.",
    lambda trial: trial.scales_columns,
)
def ignores_units(trial: ContractTrial) -> None:
    width = np.shape(trial.X[0])[-1]
    factors, offsets = [1e-6, 1e6, 1, 30, 1, 1e3][:width], [5, -1e7, 2000, 0, 5, 50][:width]
    X, new = (trial.each(lambda x: x * factors + offsets, X) for X in (trial.X, trial.new.X))
    model = trial.fit(X)
    trial.require_learnt(model, new)
    if not (trial.task.label_sets or trial.task.bags):
        require_close(model.predict(new), trial.fitted.predict(trial.new.X), "predict")


@promise(
    "It works with every value of `scaling`.",
    "Do not count on one scaling in the hooks, or remove the parameter.",
    lambda trial: trial.on_base and "scaling" in trial.parameters,
)
def takes_every_scaling(trial: ContractTrial) -> None:
    for scaling in ("standard", "minmax", "unit", "sphere"):
        with case(f"scaling={scaling!r}"):
            model = trial.fit(scaling=scaling)
            trial.require_valid(model, trial.X, trial.Y)
            if not trial.task.bags:  # in the bags, an instance's length is most of the signal
                score = model.score(trial.X, trial.training.truth)
                require(score > trial.least_score, f"score gave only {score:.2f} on easy data.")


@promise("Even with no scaling, fit neither changes nor keeps its arguments.", INHERIT, on_base)
def keeps_no_argument(trial: ContractTrial) -> None:
    X, Y = deepcopy(trial.X), trial.Y.copy()
    model = trial.fit(X, Y, scaling=None)
    require_close(np.vstack(X), np.vstack(trial.X), "X after fit")
    require_close(Y, trial.Y, "Y after fit")
    trial.require_valid(model, X, Y)
    trial.require_learnt(model)
    before = trial.scores(model)
    for array in [*X, Y]:
        array[:] = 1
    require_close(trial.scores(model), before, "The scores", trial.repeat_tolerance)


def _awkward(trial: ContractTrial) -> Iterator[tuple[str, Any, Mask]]:
    (X, Y, _), each = trial.training.part(slice(24)), trial.each
    width, wide = np.shape(X[0])[-1], np.random.default_rng(0).normal(size=(24, 500))
    yield "duplicate samples", [*X[:6]] * 4 if trial.task.bags else np.tile(X[:6], (4, 1)), Y
    yield "constant features", each(lambda x: np.c_[x, np.tile([0.1, 0], (len(x), 1))], X), Y
    yield "one feature", each(lambda rows: rows[:, :1], X), Y
    yield "more features than samples", trial.from_rows(wide), Y
    outlier = trial.from_rows(np.full((1, width), 1e9))
    yield "an outlier", [*X[1:], *outlier] if trial.task.bags else np.r_[X[1:], outlier], Y
    yield "one class of three", X, np.tile([False, True, False], (24, 1))
    yield "a class that no sample has", X, np.c_[np.zeros(24, bool), Y]
    yield "identical samples", [X[0]] * 3 if trial.task.bags else np.ones((3, 2)), Y[:3]
    yield "only zeros", each(np.zeros_like, X), Y
    for count, name in [(4, "four samples"), (2, "two samples"), (1, "one sample")]:
        yield name, X[:count], Y[:count]
    if not trial.task.one_label:
        yield "every sample has every label", X, np.ones_like(Y)
        yield "one sample with two labels", X[:1], np.array([[False, True, True]])
    if trial.task.label_sets:
        yield "one label", X, Y[:, :1]
        yield "a sample with no label", X[:2], np.array([[True, False], [False, False]])
        yield "only zeros, and a label for each", each(np.zeros_like, X[:12]), np.eye(12) > 0
    if trial.task.bags:
        yield "bags of one", [bag[:1] for bag in X], Y
        yield "one large bag", [np.tile(X[0], (100, 1)), *X[1:9]], Y[:9]


@promise(
    "Degenerate data gives valid answers, or a ValueError from fit.",
    "Guard divisions by zero, and limit counts, such as of neighbours, to the number of samples.",
    on_base,
)
def copes_with_awkward_data(trial: ContractTrial) -> None:
    for name, X, Y in _awkward(trial):
        with case(name), warnings.catch_warnings():
            if trial.may_refuse_awkward_data:
                warnings.simplefilter("ignore")  # such data may well deserve a warning
            try:
                model = trial.fit(X, Y)
            except ValueError as error:
                if type(error) is not ValueError or not trial.may_refuse(error):
                    raise
            else:
                trial.require_valid(model, X, Y)


def _mistakes(trial: ContractTrial) -> Iterator[tuple[str, Any, Any, str]]:
    X, Y, _ = trial.training.part(slice(12))
    yield "too few labels", X, Y[:11], "11 rows.*12"
    yield "transposed labels", X, Y.T, "transposed"
    yield "labels of -1, 0 and 1", X, _spoilt(Y, (2, 0), -1), "both -1"
    if trial.task.bags:
        width = X[0].shape[1]
        yield "an empty bag", [*X[:11], np.ones((0, width))], Y, "Bag 11 of X is empty"
        yield "a narrow bag", [*X[:11], np.ones((2, 4))], Y, "Bag 11 of X has 4 features"
        yield "NaN in X", [*X[:11], np.full((1, width), np.nan)], Y, "Bag 11 of X contains NaN"
    else:
        yield "NaN in X", _spoilt(X, 5, np.nan), Y, "X contains NaN in row 5.*Impute"
        yield "infinity in X", _spoilt(X, 7, -np.inf), Y, "X contains infinity in row 7.*Replace"
    if not trial.estimator.accepts_unknown:
        remedy = ".*EMC or SLRM" if trial.task.label_sets else ""
        yield "an unknown label", X, _spoilt(Y, (3, 1), np.nan), f"NaN in row 3{remedy}"
        yield "an unknown column", X, _spoilt(Y, (slice(None), 1), np.nan), "NaN in row 0"
    if trial.task.ambiguous:
        yield "no candidate", X, _spoilt(Y, 4, 0), "Y has an empty candidate set in row 4.*Drop"
        square = np.eye(3)[[0, 1, 1]].T
        yield "square, transposed labels", X[:3], square, "empty candidate set in row 2.*transposed"


def _spoilt(matrix: Array, place: Any, value: float) -> Array:
    copy = matrix.astype(np.float64)
    copy[place] = value
    return copy


@promise("Bad input raises a ValueError that names its cause.", INHERIT, on_base)
def names_mistakes(trial: ContractTrial) -> None:
    for name, X, Y, pattern in _mistakes(trial):
        with refused(name, pattern):
            trial.fit(X, Y)
    rows = _spoilt(np.ones((4, trial.fitted.n_features_in_)), 2, np.nan)
    with refused("NaN in new samples", "NaN in row 2|Bag 2 of X contains NaN"):
        trial.fitted.predict(trial.from_rows(rows))


@promise(
    "With verbose=True, progress goes to standard error.",
    "Call report(share) in _fit, in place of print.",
    lambda trial: trial.on_base and "verbose" in trial.parameters,
)
def shows_progress(trial: ContractTrial) -> None:
    with redirect_stdout(StringIO()) as output, redirect_stderr(StringIO()) as errors:
        trial.fit(trial.X[:24], trial.Y[:24], verbose=True)
    require(not output.getvalue(), f"fit printed {output.getvalue()!r:.80} to standard output.")
    require(type(trial.estimator).__name__ in errors.getvalue(), "No progress was shown.")
