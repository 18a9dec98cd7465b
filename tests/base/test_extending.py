"""Methods from outside: the guide's own code, subclasses with mistakes, and the public checks."""

import ast
import re
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import ambilearn
from ambilearn import base, datasets, experiment, partial, testing
from ambilearn.base._bags import BagInput
from ambilearn.testing._trial import ContractTrial
from tests.cli.running import read_answers, run, write_wine

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
(SOURCE,) = [b for b in re.findall(r"(?s)```python\n(.*?)```", PAGE) if "class HeldOutRidge" in b]


@pytest.fixture
def guide(tmp_path, monkeypatch):
    """The guide's method, saved as the guide says."""
    (tmp_path / "held_out.py").write_text(SOURCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("held_out").HeldOutRidge
    del sys.modules["held_out"]


def test_the_guides_method_is_short_and_uses_public_names_only():
    assert len(SOURCE.splitlines()) < 40
    nodes = list(ast.walk(ast.parse(SOURCE)))
    for node in nodes:
        if isinstance(node, ast.Import):
            assert [alias.name for alias in node.names] == ["numpy"]
        elif isinstance(node, ast.ImportFrom):
            assert node.module == "ambilearn"
            assert {alias.name for alias in node.names} <= set(ambilearn.__all__)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if (owner := getattr(node.value, "id", None)) in ambilearn.__all__:
                assert node.attr in getattr(ambilearn, owner).__all__


def test_the_guides_method_keeps_the_contract(guide):
    testing.check_estimator(guide())


def test_the_guides_method_gains_from_its_rounds_in_a_comparison(guide):
    X, truth = load_wine(return_X_y=True)
    Y = datasets.make_candidates(truth, p=0.9, r=1, epsilon=0.7, random_state=0)
    wine = datasets.Dataset(X, Y, y_true=truth, task="partial")
    found = experiment.compare({"rounds": guide(), "none": guide(max_iter=0)}, {"wine": wine}, cv=3)
    assert found.failures.empty
    accuracy = found.scores.groupby("method").accuracy.mean()
    assert accuracy["rounds"] > max(0.9, accuracy["none"] + 0.02)


def test_the_guides_method_runs_on_the_command_line(guide):
    table = write_wine("wine.csv")
    options = "wine.csv --labels grape --id bottle --truth truth --method held_out:HeldOutRidge"
    assert "accuracy" in run(f"evaluate {options} --set ridge=0.1 --folds 2").stdout
    run(f"disambiguate {options} -o answers.csv")
    answers = read_answers("answers.csv").set_index("id").label
    assert np.mean(answers[table.bottle].to_numpy() == table.truth) > 0.95


class Centroids:
    """The hooks of a method for any family. Its parameters are new, or have new meanings."""

    def __init__(self, power=2, mode="mine", C=-1):
        self.power, self.mode, self.C = power, mode, C

    def _rows(self, X):
        return X.reduce(np.maximum, X.instances) if self.task.bags else X

    def _closeness(self, X, centres):
        return -(np.abs(self._rows(X)[:, None] - centres) ** self.power).sum(axis=2)

    def _fit(self, X, Y, report):
        sides = [np.asarray(side, float) for side in (Y, Y == 0)]
        self.centres_ = [s.T @ self._rows(X) / s.sum(axis=0).clip(1)[:, None] for s in sides]
        self.constant_ = Y.all(axis=0) * 1.0 - ~Y.any(axis=0)
        scores = self._decide(X)
        return np.exp(scores - scores.max(axis=1, keepdims=True))

    def _decide(self, X):
        near, far = (self._closeness(X, centres) for centres in self.centres_)
        return np.where(self.constant_, self.constant_, near - far * self.task.label_sets)


class Partial(Centroids, base.PartialLabelModel):
    pass


class MultiLabel(Centroids, base.MultiLabelModel):
    pass


class Bag(Centroids, base.BagModel):
    pass


class BagCandidates(Centroids, BagInput, base.PartialLabelModel):
    task = base.Task.MIPL


class PlainTree(DecisionTreeClassifier):
    task = "multilabel"


class PlainNeighbors(KNeighborsClassifier):
    task = "multiclass"


class PlainPartial(ClassifierMixin, BaseEstimator):
    """It has no scores, and learns only from the rows with one candidate."""

    task = "partial"

    def fit(self, X, y):
        sure = y.sum(axis=1) == 1
        self.learner_ = LogisticRegression().fit(X[sure], y[sure].argmax(axis=1))
        return self

    def predict(self, X):
        return getattr(self, "learner_", LogisticRegression()).predict(X)


@pytest.mark.parametrize(
    "kind", [Partial, MultiLabel, Bag, BagCandidates, PlainTree, PlainNeighbors, PlainPartial]
)
def test_a_simple_method_with_none_of_our_parameters_passes(kind):
    testing.check_estimator(kind())


each_base = pytest.mark.parametrize("kind", [Partial, MultiLabel, Bag])


@each_base
@pytest.mark.parametrize(
    ("kept", "advice"),
    [("_fit", r"_decide\(self, X\)"), ("_decide", r"_fit\(self, X, Y, report\)")],
)
def test_a_missing_hook_is_named(kind, kept, advice):
    members = {name: vars(Centroids)[name] for name in ("__init__", kept)}
    model, trial = type("Half", kind.__bases__[1:], members)(power=1), ContractTrial(kind())
    for call in (lambda: model.fit(trial.X, trial.Y), lambda: testing.check_estimator(model)):
        with pytest.raises(ValueError, match=f"Half lacks a hook. Add the method {advice}"):
            call()


@each_base
@pytest.mark.parametrize(
    ("spoil", "found"),
    [
        (lambda scores: scores[:, 0], r"the shape \(60,\)"),
        (lambda scores: scores[:1], r"the shape \(1, \d\)"),
        (lambda scores: scores * np.nan, "NaN"),
        (lambda scores: None, "None"),
    ],
)
def test_scores_of_the_wrong_shape_are_named(kind, spoil, found, monkeypatch):
    trial = ContractTrial(kind(power=1))
    model = trial.fit()
    monkeypatch.setattr(kind, "_decide", lambda self, X: spoil(Centroids._decide(self, X)))
    with pytest.raises(ValueError, match=rf"_decide must return .* \(60, \d\), but .* {found}"):
        model.predict(trial.new.X)


@pytest.mark.parametrize("result", [None, np.ones(45), -np.ones((45, 3))])
def test_wrong_confidences_are_named(result, monkeypatch):
    monkeypatch.setattr(Partial, "_fit", lambda *arguments: result)
    with pytest.raises(ValueError, match=r"Partial\._fit must return"):
        ContractTrial(Partial()).fit()


class Backwards(Bag):
    def _decide(self, X):
        return -super()._decide(X)


class Undecided(Partial):
    def _fit(self, X, Y, report):
        super()._fit(X, Y, report)
        return Y


class Unseeded(Partial):
    def _fit(self, X, Y, report):
        return super()._fit(X + np.random.default_rng().normal(0, 0.1, X.shape), Y, report)


class Peeking(MultiLabel):
    def _decide(self, X):
        return super()._decide(X - X.mean(axis=0))


class Unshifted(MultiLabel):
    def _decide(self, X):
        return 2 + np.tanh(super()._decide(X))


class Fragile(MultiLabel):
    def _fit(self, X, Y, report):
        self.second_ = X[1]
        super()._fit(X, Y, report)


class Unpicklable(Bag):
    def _fit(self, X, Y, report):
        self.link_ = lambda scores: scores
        super()._fit(X, Y, report)


class Ordered(Bag):
    def _rows(self, X):
        return X.instances[X.offsets[:-1]]


class Overwriting(PlainPartial):
    def fit(self, X, y):
        X *= 2
        return super().fit(X, y)


class Forgetful(PlainPartial):
    def fit(self, X, y):
        super().fit(X, y)


class Contrary(PlainNeighbors):
    def predict(self, X):
        return np.roll(super().predict(X), 1)


class Sorting(MultiLabel):
    def fit(self, X, y):
        return super().fit(X, y.sort_index(axis=1) if isinstance(y, pd.DataFrame) else y)


@pytest.mark.parametrize(
    ("kind", "promise"),
    [
        (Backwards, "learns"),
        (Undecided, "disambiguates"),
        (Unseeded, "refits_afresh"),
        (Peeking, "scores_each_sample_alone"),
        (Ordered, "scores_each_sample_alone"),
        (Unshifted, "puts_the_threshold_at_zero"),
        (Fragile, "copes_with_awkward_data"),
        (Unpicklable, "survives_pickle"),
        (Overwriting, "fits_as_scikit_learn_expects"),
        (Forgetful, "fits_as_scikit_learn_expects"),
        (Contrary, "answers_agree"),
        (Sorting, "matches_by_name"),
    ],
)
def test_a_broken_estimator_is_caught(kind, promise):
    (check,) = [c for c in testing.estimator_checks(kind()) if repr(c).endswith(f"-{promise}")]
    message = f"(?s){kind.__name__} breaks the promise {promise}: .+Found: .+What to do: .+"
    with pytest.raises(AssertionError, match=message):
        check()


def test_all_broken_promises_are_listed_with_their_cases():
    with pytest.raises(AssertionError) as caught:
        testing.check_estimator(type("Twice", (Fragile, Unshifted), {})())
    for words in ("puts_the_threshold_at_zero", "IndexError", "The case: one sample"):
        assert words in str(caught.value)


@pytest.mark.parametrize(
    ("estimator", "advice"),
    [
        (partial.PLKNN, r"pass PLKNN\(\)"),
        (LogisticRegression(), "set its `task` to one of partial"),
    ],
)
def test_what_cannot_be_checked_is_refused(estimator, advice):
    with pytest.raises(ValueError, match=advice):
        testing.check_estimator(estimator)
