"""Running the command line in this process, and tables to run it on."""

import os
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
from click.testing import CliRunner
from sklearn.datasets import load_wine

from ambilearn import datasets
from ambilearn.cli import main

GRAPES = ("barolo", "grignolino", "barbera")
OWN_METHOD = """
import numpy as np
from ambilearn.base import PartialLabelModel

class Means(PartialLabelModel):
    def __init__(self, power=1):
        self.power = power

    def _fit(self, X, Y, report):
        # pause
        weights = (Y / Y.sum(axis=1, keepdims=True)) ** self.power
        self.means_ = weights.T @ X / weights.sum(axis=0)[:, None]
        return np.exp(self._decide(X) / 20)

    def _decide(self, X):
        return -((X[:, None] - self.means_) ** 2).sum(axis=2)
"""


def _words(line):
    return shlex.split(line.replace(os.sep, "/"))  # or a Windows path would lose its backslashes


def run(line, status=0):
    result = CliRunner().invoke(main, _words(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def start(line, **options):
    """The command in a process of its own. As for the installed script, -P hides the folder."""
    command = [sys.executable, "-P", "-m", "ambilearn", *_words(line)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, **pipes | options)


def read_answers(path):
    return pd.read_csv(path, dtype={"id": str, "label": str}, keep_default_na=False)


def write_wine(path, names=GRAPES):
    """scikit-learn's wine, with a second candidate in 70% of the rows, in shuffled order."""
    table, y = load_wine(return_X_y=True, as_frame=True)
    names = np.array(names)
    candidates = datasets.make_candidates(y, p=0.7, r=1, random_state=0).to_numpy()
    table.insert(0, "bottle", [f"{number:03}" for number in range(len(table))])
    table = table.assign(grape=["|".join(names[row]) for row in candidates], truth=names[y])
    table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    table.to_csv(path, index=False)
    return table
