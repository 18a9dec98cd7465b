"""Small estimators of a user's own, at the top level of a module so that workers import them."""

import os
import signal
import uuid
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from ambilearn import datasets


class Centroids(BaseEstimator):
    """The nearest mean of the rows that have a label as candidate. `log` gets a file a fit."""

    def __init__(self, n_features=None, log=None):
        self.n_features = n_features
        self.log = log

    def fit(self, X, Y):
        if self.log:
            (Path(self.log) / uuid.uuid4().hex).write_text(str(os.getpid()))
        Y = np.asarray(Y, dtype=float)
        self.means_ = Y.T @ np.asarray(X)[:, : self.n_features] / Y.sum(axis=0)[:, None]
        return self

    def predict(self, X):
        gaps = np.asarray(X)[:, None, : self.n_features] - self.means_
        return (gaps**2).sum(axis=2).argmin(axis=1)


class Troubled(Centroids):
    def __init__(self, trouble="error", n_features=None, log=None):
        super().__init__(n_features, log)
        self.trouble = trouble

    def fit(self, X, Y):
        if self.trouble == "error":
            raise RuntimeError("out of <b>luck</b>")
        if self.trouble == "crash":
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        if self.trouble == "warning":
            warnings.warn("a little off", stacklevel=1)
        if self.trouble == "interrupt" and len(os.listdir(self.log)) == 3:
            (Path(self.log) / "interrupted").touch()
            raise KeyboardInterrupt
        return super().fit(X, Y)


def wine(**changes):
    X, y = load_wine(return_X_y=True)
    Y = datasets.make_candidates(y, p=0.7, r=1, random_state=0).to_numpy()
    return datasets.Dataset(**{"X": scale(X), "Y": Y, "y_true": y} | changes)


def labelled_wine():
    return wine(Y=np.eye(3)[wine().y_true], task="multiclass")
