"""Running the command line in this process, and tables to run it on."""

import shlex

import numpy as np
import pandas as pd
from click.testing import CliRunner
from sklearn.datasets import load_wine

from ambilearn import datasets
from ambilearn.cli import main

GRAPES = ("barolo", "grignolino", "barbera")


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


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
