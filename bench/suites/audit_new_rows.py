"""Whether `fit` states the accuracy for new rows rightly: 50 audits of 100 rows of each set.

Music's 300 test rows are the same in every draw, so their luck does not average out: their accuracy
has a standard error of 0.025, and they are easier than the audited rows. So the mean confidence has
its bound only where the new rows are held out anew in each draw. On every set, the confidences must
have no larger a Brier score than those of Platt's scaling, which is scikit-learn's logistic
regression fitted to the same audit. The model's own probabilities are good on these sets, so the
noise of 100 rows makes either calibration a little worse than none.
"""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from ambilearn import Workflow, datasets

from ..data import data_path
from ..timing import Result

SLOW = True
_DRAWS, _ROWS = 50, 100
_HELD_OUT = 0.4
# Each subject's set, and whether the new rows are its own test rows.
CASES = {
    "music": ("music", True),
    "music, held out": ("music", False),
    "llm_emotion": ("llm_emotion", False),
}


def run() -> Iterator[Result]:
    for subject, (name, fixed) in CASES.items():
        mean = outcomes(name, fixed).mean()
        yield Result(subject, "of the intervals hold the accuracy on new rows", mean["holds"], 0.9)
        detail = f"{mean['size']:.2f} labels each"
        yield Result(subject, "covered by the 90% sets", mean["covered"], 0.88, detail=detail)
        bounds = (None, None) if fixed else (-0.03, 0.03)
        detail = f"accuracy {mean['accuracy']:.3f}, and {mean['stated']:.3f} on the audited rows"
        yield Result(subject, "confidence less accuracy", mean["excess"], *bounds, detail)
        detail = "{brier:.4f} against {platt:.4f}; with no calibration {raw:.4f}".format(**mean)
        ratio = mean["brier"] / mean["platt"]
        yield Result(subject, "x the Brier score of Platt's scaling", ratio, None, 1, detail)


def outcomes(name: str, fixed: bool, draws: int = _DRAWS) -> pd.DataFrame:
    folder = data_path(f"votes/{name}")
    items, votes = (pd.read_csv(folder / f"{part}.csv") for part in ("items", "votes"))
    truth = pd.read_csv(folder / "truth.csv", dtype=str).set_index("id")["label"]
    items, found = items[items["id"].isin(truth.index)], []
    for seed in range(draws):
        if fixed:
            rows, new = items, pd.read_csv(folder / "test.csv", dtype={"truth": str})
        else:
            new = items.sample(frac=_HELD_OUT, random_state=seed)
            rows, new = items.drop(new.index), new.assign(truth=truth[new["id"]].to_numpy())
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            own, text = votes[votes["id"].isin(rows["id"])], "text" if "text" in rows else None
            job = Workflow(datasets.load(rows, votes=own, id="id", text=text), seed=seed)
            found.append(_audit_once(job, truth, new, Path(scratch) / "audit.csv"))
    return pd.DataFrame(found)


def _audit_once(job: Workflow, truth: pd.Series, new: pd.DataFrame, path: Path) -> dict[str, float]:
    job.review(_ROWS, random=True).save(path)
    sheet = pd.read_csv(path, dtype=str)
    sheet.assign(verified="new: " + truth[sheet["id"]].to_numpy()).to_csv(path, index=False)
    model, labels = job.verify(path).fit(), new["truth"].to_numpy()
    rows, audit = new.drop(columns="truth"), model.new_rows
    answers = model.predict(rows, sets=0.9).answers
    right, sets = answers["label"] == labels, answers["set"].str.split("|")
    accuracy, (low, high) = right.mean(), audit.interval
    raw = model.estimator.predict_proba(rows.drop(columns="id")).max(axis=1)
    platt = LogisticRegression().fit(logit(audit._tops)[:, None], audit._right)
    return {
        "accuracy": accuracy,
        "stated": audit.accuracy,
        "holds": low <= accuracy <= high,
        "covered": np.mean([label in own for label, own in zip(labels, sets, strict=True)]),
        "size": sets.map(len).mean(),
        "excess": answers["confidence"].mean() - accuracy,
        "brier": brier_score_loss(right, answers["confidence"]),
        "platt": brier_score_loss(right, platt.predict_proba(logit(raw)[:, None])[:, 1]),
        "raw": brier_score_loss(right, raw),
    }
