"""Tables and figures from the finished folds. Nothing here fits a model or reads a data set."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ambilearn import experiment
from ambilearn.experiment._report.layout import TextTable
from ambilearn.experiment._report.text import to_markdown

from . import published, tables
from .plan import Plan, values_in
from .running import missing
from .store import Case, Store
from .studies import SWEEPS
from .tables import Finished

Tables = Iterator[TextTable]


def report(name: str, plan: Plan, store: Store, cases: list[Case], output: Path) -> str:
    """Return the experiment's tables as Markdown, and write its figures to `output`."""
    lacking = missing(plan, store, cases)
    unfinished = {case for case, _ in lacking}
    rows = [
        (*case[1:], fold, measure, value)
        for case in cases
        if case not in unfinished
        for fold, measures in sorted(store.cases[case].items())
        for measure, value in measures.items()
    ]
    columns = ["dataset", "setting", "method", "fold", "measure", "value"]
    finished = Finished(pd.DataFrame(rows, columns=columns), cases, plan.folds)
    for ending in (".html", ".png", ".accuracy.png", ".disambiguation.png"):
        (output / f"{name}{ending}").unlink(missing_ok=True)  # or it could outlive its folds
    found = [tables.lacking(cases, lacking)] if lacking else []
    if rows:
        found += _REPORTS[name](finished, output / name)
    return "\n".join(map(to_markdown, found))


def _real(finished: Finished, stem: Path) -> Tables:
    yield tables.means("PL-SRD, table 4: accuracy", finished, "accuracy", published.PLSRD_TABLE_4)
    yield from tables.wins("Real data", finished, "accuracy", _against("PLSRD", finished))
    if finished.is_whole():
        _comparison(finished, "accuracy").save(f"{stem}.html")


def _clapll(finished: Finished, stem: Path) -> Tables:
    caption = "CLAPLL, table 5: disambiguation of the training rows"
    yield tables.means(caption, finished, "disambiguation", published.CLAPLL_TABLE_5)
    yield tables.means("CLAPLL, table 6: accuracy", finished, "accuracy", published.CLAPLL_TABLE_6)


def _others(finished: Finished, stem: Path) -> Tables:
    yield tables.means("Methods outside the papers: accuracy", finished, "accuracy")


def _grouped(finished: Finished, stem: Path) -> Tables:
    yield tables.means("Runs of equal candidate sets in one fold: accuracy", finished, "accuracy")


def _sensitivity(finished: Finished, stem: Path) -> Tables:
    yield tables.means("PL-SRD, figure 5a: accuracy", finished, "accuracy")
    means = finished.values.groupby(["method", "dataset"])["value"].mean()
    panels = {
        name: pd.Series(
            {
                (values_in(method)[name], dataset): mean
                for (method, dataset), mean in means.items()
                if name in values_in(method)
            }
        )
        for name in SWEEPS
    }
    _draw(finished, panels, f"{stem}.png", logx=True, ylabel="accuracy")


def _convergence(finished: Finished, stem: Path) -> Tables:
    rounds = finished.values["measure"].str.removeprefix("round ").astype(int)
    changes = finished.values.set_index([rounds, "dataset"])["value"].sort_index()
    _draw(finished, {"round": changes}, f"{stem}.png", logy=True, ylabel="squared change in P")
    rows = [
        [dataset, f"{one.iloc[0]:.3g}", f"{one.iloc[-1]:.3g}", str(len(one))]
        for dataset, one in changes.groupby("dataset")
    ]
    header = ["data set", "first round", "last round", "rounds"]
    yield TextTable("PL-SRD, figure 5b: squared change in P, on all rows.", header, rows)


def _generated(finished: Finished, stem: Path) -> Tables:
    pairs = _against("PLSRD", finished)
    yield from tables.wins("PL-SRD, table 3", finished, "accuracy", pairs, published.PLSRD_TABLE_3)
    yield tables.means("PL-SRD, figures 1 to 4: accuracy", finished, "accuracy")
    _draw_settings(finished, "accuracy", f"{stem}.png")


def _clapll_generated(finished: Finished, stem: Path) -> Tables:
    bases = {"KNN": "PLKNN", "IPAL": "IPAL", "LALO": "LALO"}
    pairs = [(f"CAP-{kind}{end}", base) for end, base in bases.items() for kind in "JL"]
    for measure in ("disambiguation", "accuracy"):
        caption = f"CLAPLL, generated candidates: {measure}"
        yield from tables.wins(caption, finished, measure, pairs)
        yield tables.means(caption, finished, measure)
        _draw_settings(finished, measure, f"{stem}.{measure}.png")


def _few_rows(finished: Finished, stem: Path) -> Tables:
    for measure in ("AUC", "P@1", "P@3", "coverage", "CPU seconds"):
        yield tables.by_setting(f"EMC, few rows labelled: {measure}", finished, measure)


def _against(reference: str, finished: Finished) -> list[tuple[str, str]]:
    return [(reference, method) for method in finished.planned("method") if method != reference]


def _comparison(finished: Finished, measure: str) -> experiment.Comparison:
    scores = finished.of(measure).rename(columns={"value": measure})
    settings = pd.DataFrame(list(map(values_in, scores["setting"])), index=scores.index)
    # The tests need only the ratio of these sizes.
    scores = scores.join(settings).assign(n_train=finished.n_folds - 1, n_test=1)
    failures = pd.DataFrame(columns=["dataset", "setting", "method", "fold", "error"])
    return experiment.Comparison(scores, failures, measure, scores["method"].iloc[0], 0.05)


def _draw_settings(finished: Finished, measure: str, path: str) -> None:
    if finished.has_whole_series():
        _save(experiment.plot_ambiguity(_comparison(finished, measure)), finished, path)


def _draw(finished: Finished, panels: dict[str, pd.Series], path: str, **options: object) -> None:
    """A panel for each series of values by x and data set."""
    from matplotlib.figure import Figure

    panels = {name: values for name, values in panels.items() if len(values)}
    figure = Figure(figsize=(4 * len(panels), 3.2), layout="constrained")
    for place, (name, values) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), place)
        values.unstack().plot(ax=axes, marker="o", xlabel=name, grid=True, **options)
    _save(figure, finished, path)


def _save(figure: Any, finished: Finished, path: str) -> None:
    if not finished.is_whole():
        figure.suptitle("Unfinished: the tables list the cases that are missing")
    figure.savefig(path)


_REPORTS: dict[str, Callable[[Finished, Path], Tables]] = {
    "real": _real,
    "clapll": _clapll,
    "others": _others,
    "grouped": _grouped,
    "sensitivity": _sensitivity,
    "convergence": _convergence,
    "generated": _generated,
    "clapll-generated": _clapll_generated,
    "few-rows": _few_rows,
}
