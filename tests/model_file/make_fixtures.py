"""`python -m tests.model_file.make_fixtures`: add the files that later releases must open.

Run it after adding a method or raising the format version. It never replaces a file.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from ambilearn import _registry, datasets, miml, partial, save_model
from ambilearn._persistence import FORMAT_VERSION
from tests.model_file.examples import data_for, fitted

FIXTURES = Path(__file__).parent / "fixtures"


def examples():
    """Yield each name, with a function that returns its fitted model."""
    for name, method in _registry.methods().items():
        yield name, lambda method=method: fitted(method)
    X, Y = data_for("partial")
    approximate = partial.PLSRD(mode="approximate", n_landmarks=12, random_state=0)
    yield "plsrd-approximate", lambda: approximate.fit(X, Y)
    table = make_pipeline(datasets.TableEncoder(), partial.PLSRD())
    yield "table", lambda: table.fit(as_table(X), Y)
    scaled = make_pipeline(miml.BagScaler(), miml.MIMLKNN())
    yield "scaled-bags", lambda: scaled.fit(*data_for("miml"))


def as_table(X):
    size = np.where(X[:, 1] > 4, np.nan, X[:, 1])
    return pd.DataFrame({"colour": np.where(X[:, 0] > 0, "red", "blue"), "size": size})


def answers(name, model, rows):
    """The model's scores and labels, as rows, as a table or as bags of two."""
    if name == "table":
        rows = as_table(rows)
    elif name == "scaled-bags" or model.task in ("miml", "multi-instance"):
        rows = list(rows.reshape(-1, 2, rows.shape[1]))
    return model.decision_function(rows), np.array(model.predict(rows).tolist())


def main():
    folder = FIXTURES / f"v{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    rows = data_for("partial")[0][:12] + 0.25
    for name, fit in examples():
        if not (path := folder / f"{name}.model").exists():
            model = fit()
            save_model(model, path)
            scores, labels = answers(name, model, rows)
            np.savez(path.with_suffix(".npz"), rows=rows, scores=scores, labels=labels)
            print(f"wrote {path}")


if __name__ == "__main__":
    main()
