"""Each experiment yields its tables, and writes its figures and reports to the output folder."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from ambilearn import experiment
from ambilearn.experiment._report.tables import mean_and_spread
from ambilearn.experiment._report.text import text_table

from . import published
from .plan import UCI, Plan

_PLSRD_PAPER = ["PLSRD", "PLKNN", "LSBCMM", "PLECOC", "LALO", "PLAGGD"]
_CLAPLL_PAPER = list(dict.fromkeys(method for method, _ in published.CLAPLL_TABLE_5))


def real(plan: Plan) -> Iterator[pd.DataFrame]:
    """PL-SRD's table 4: accuracy on the real data sets."""
    result = plan.compare("real", plan.models(_PLSRD_PAPER), plan.real_data())
    yield _beside("PL-SRD, table 4: accuracy", result.summary, published.PLSRD_TABLE_4)
    if (counts := result.tables().get("Win, tie, loss")) is not None:
        yield counts


def clapll(plan: Plan) -> Iterator[pd.DataFrame]:
    """CLAPLL's tables 5 and 6: disambiguation of all rows, and accuracy on held-out rows."""
    models, data = plan.models(_CLAPLL_PAPER), plan.real_data()
    result = plan.compare("clapll", models, data)
    recovered = joblib.Memory(plan.output / "fits", verbose=0).cache(_recovered)
    rows = [
        (name, method, recovered(model, one.X, one.Y, one.y_true), np.nan)
        for name, one in data.items()
        for method, model in models.items()
    ]
    summary = pd.DataFrame(rows, columns=["dataset", "method", "mean", "std"])
    yield _beside("CLAPLL, table 5: disambiguation of all rows", summary, published.CLAPLL_TABLE_5)
    yield _beside("CLAPLL, table 6: accuracy", result.summary, published.CLAPLL_TABLE_6)


def others(plan: Plan) -> Iterator[pd.DataFrame]:
    """The methods that neither paper ran, on the same folds."""
    result = plan.compare("others", plan.models(["AutoPL", "SURE"]), plan.real_data())
    yield _beside("Methods outside the papers: accuracy", result.summary, {})


def grouped(plan: Plan) -> Iterator[pd.DataFrame]:
    """PL-SRD with each run of rows that share a candidate set kept inside one fold."""
    data = {
        name: replace(one, groups=np.cumsum([0, *(one.Y[1:] != one.Y[:-1]).any(axis=1)]))
        for name, one in plan.real_data().items()
    }
    result = plan.compare("grouped", plan.models(["PLSRD"]), data)
    yield _beside("Runs of equal candidate sets kept in one fold: accuracy", result.summary, {})


def generated(plan: Plan) -> Iterator[pd.DataFrame]:
    """PL-SRD's table 3 and figures 1 to 4: UCI data with generated candidates."""
    levels = np.linspace(0.1, 0.7, plan.levels).round(2).tolist()
    candidates = [{"p": levels, "r": [1, 2, 3]}, {"p": 1, "r": 1, "epsilon": levels}]
    models, data = plan.models(_PLSRD_PAPER), plan.data(list(UCI))
    result = plan.compare("generated", models, data, candidates=candidates)
    experiment.plot_ambiguity(result).savefig(plan.output / "figures-1-4.png")
    if (counts := result.tables().get("Win, tie, loss")) is not None:
        claims = published.PLSRD_TABLE_3_WINS if result.reference == "PLSRD" else {}
        rows = [[*row, f"{claims[row[0]]:.1%}" if claims else ""] for row in counts.to_numpy()]
        caption = f"PL-SRD, table 3. {counts.attrs['caption']}"
        yield text_table(caption, [*counts, "published wins"], rows)
    means = result.summary.groupby(["dataset", "method"], sort=False)["mean"].agg(
        lambda values: values.mean(skipna=False)
    )
    summary = means.reset_index().assign(std=np.nan)
    yield _beside(f"Figures 1 to 4: mean accuracy over {4 * len(levels)} settings", summary, {})


def sensitivity(plan: Plan) -> Iterator[pd.DataFrame]:
    """PL-SRD's figure 5: the effect of the ridge (mu), and the change in P by round."""
    models, data = plan.models(["PLSRD"]), plan.data(["Lost", "MSRCv2"])
    sweep = {"ridge": [0.0005, 0.005, 0.05, 0.5, 5]}
    result = plan.compare("sensitivity", models, data, sweep=sweep)
    experiment.plot_sensitivity(result).savefig(plan.output / "figure-5a.png")
    yield _beside("PL-SRD, figure 5a: accuracy", result.summary, {})
    fits = {name: plan.models(["PLSRD"])["PLSRD"].fit(one.X, one.Y) for name, one in data.items()}
    experiment.plot_convergence(fits).savefig(plan.output / "figure-5b.png")
    rows = [
        [name, f"{fit.change_[0]:.3g}", f"{fit.change_[-1]:.3g}", str(fit.n_iter_)]
        for name, fit in fits.items()
    ]
    header = ["data set", "first round", "last round", "rounds"]
    yield text_table("PL-SRD, figure 5b: squared change in P, on all rows", header, rows)


def _recovered(model: Any, X: Any, Y: Any, y_true: Any) -> float:
    return float(np.mean(clone(model).fit(X, Y).transduction_ == y_true))


def _beside(caption: str, summary: pd.DataFrame, figures: published.Figures) -> pd.DataFrame:
    """A row a method and a column a data set, with the published figure in brackets."""
    cells: dict[str, list[str]] = {}
    for dataset, method, mean, spread in summary[["dataset", "method", "mean", "std"]].to_numpy():
        cell = "failed" if np.isnan(mean) else mean_and_spread(mean, spread)
        if (method, dataset) in figures:
            cell += f" ({figures[method, dataset]:.3f})"
        cells.setdefault(method, [method]).append(cell)
    caption += "; the published figure is in brackets." if figures else "."
    return text_table(caption, ["method", *summary["dataset"].unique()], list(cells.values()))
