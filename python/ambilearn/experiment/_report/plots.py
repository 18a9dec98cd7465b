"""Figures of plain frames, made without pyplot, so no display is needed."""

from collections.abc import Mapping, Sequence
from numbers import Real
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from ..._utils.extras import require
from ..._utils.types import Array
from .._run.cases import SETTING_NAMES, describe
from .tables import CASE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By a panel's title and the name of its x axis, each line's values indexed by x.
Panels: TypeAlias = dict[tuple[str, str], dict[str, pd.Series]]
_MOST_LABELS = 25
_AXIS_ORDER = ("epsilon", "p", "r", "drop")  # the first that varies is the x axis, as in the papers


def ambiguity_panels(summary: pd.DataFrame, scores: pd.DataFrame) -> Panels:
    names = [name for name in SETTING_NAMES if name in scores]
    settings = scores[[*CASE, *names]].drop_duplicates(CASE)
    panels: Panels = {}
    for dataset, rows in summary.merge(settings).groupby("dataset", sort=False):
        # Settings with an epsilon are a series of their own, as in the papers.
        for _, series in rows.groupby(rows[names].notna().sum(axis=1)):
            counts = series[names].nunique()
            axis = next((name for name in _AXIS_ORDER if counts.get(name, 0) > 1), None)
            if axis is None:
                continue
            fixed = [name for name in names if name != axis and counts[name]]
            for _, panel in series.groupby(["dataset", *fixed]):
                rest = describe({name: f"{panel[name].iloc[0]:g}" for name in fixed})
                panels[f"{dataset}, {rest}" if rest else str(dataset), axis] = {
                    str(method): line.set_index(axis)["mean"].sort_index()
                    for method, line in panel.groupby("method", sort=False)
                }
    return panels


def sensitivity_panels(summary: pd.DataFrame, sweeps: Mapping[str, Any]) -> Panels:
    points: dict[tuple[str, str], list[tuple[str, Any, float]]] = {}
    for dataset, method, mean in summary[["dataset", "method", "mean"]].to_numpy():
        model, swept = sweeps.get(method, (method, {}))
        for parameter, value in swept.items():
            points.setdefault((model, parameter), []).append((dataset, value, mean))
    panels: Panels = {}
    for key, listed in points.items():
        numeric = all(isinstance(value, Real) for _, value, _ in listed)
        frame = pd.DataFrame([(name, x if numeric else str(x), y) for name, x, y in listed])
        if frame[1].nunique() > 1:
            panels[key] = {
                str(dataset): rows.groupby(1, sort=numeric)[2].mean()
                for dataset, rows in frame.groupby(0, sort=False)
            }
    return panels


def cooccurrence(Y: Array, names: Sequence[Any]) -> pd.DataFrame:
    counts = (Y == 1).sum(axis=0)
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LABELS])
    present = (Y[:, kept] == 1).astype(np.float32)
    shares = present.T @ present / np.maximum(counts[kept], 1)[:, None]
    np.fill_diagonal(shares, np.nan)
    labels = [str(names[column]) for column in kept]
    return pd.DataFrame(shares, index=labels, columns=labels)


def draw_convergence(movements: Mapping[str, Mapping[str, Sequence[float]]]) -> "Figure":
    panels = {
        (title, "round"): {
            name: pd.Series(values, range(1, len(values) + 1), dtype=float)
            for name, values in lines.items()
        }
        for title, lines in movements.items()
    }
    figure = draw_lines(panels, "squared change in confidences")
    for axes in figure.axes:
        axes.set_xscale("linear")
        axes.locator_params(axis="x", integer=True)
        if any(np.any(np.asarray(line.get_ydata()) > 0) for line in axes.lines):
            axes.set_yscale("log", nonpositive="mask")
    return figure


def draw_confidence(confidences: Mapping[str, Mapping[str, Sequence[Any]]]) -> "Figure":
    def curve(confidence: Any, correct: Any) -> pd.Series:
        rows = pd.DataFrame(np.column_stack([confidence, correct]), dtype=float)
        # Equal confidences share a rank, and so a group.
        means = rows.groupby(np.ceil(10 * rows[0].round(6).rank(pct=True))).mean()
        return means.set_index(0)[1]

    panels = {
        (title, "confidence"): {name: curve(*pair) for name, pair in lines.items()}
        for title, lines in confidences.items()
    }
    figure = draw_lines(panels, "share correct")
    for axes in figure.axes:
        axes.set(xscale="linear", xlim=(0, 1.03), ylim=(0, 1.03))
        axes.plot([0, 1], [0, 1], color="0.6", linestyle=":", zorder=0)
    return figure


def draw_cooccurrence(shares: Mapping[str, pd.DataFrame]) -> "Figure":
    figure = _figure(len(shares), columns=2, size=(5.4, 4.6))
    for axes, (title, frame) in zip(list(figure.axes), shares.items(), strict=True):
        top = frame.fillna(0).to_numpy().max() or 1
        image = axes.imshow(frame.to_numpy(), cmap="Blues", vmin=0, vmax=top, interpolation="none")
        names = [_plain(name if len(name) <= 20 else f"{name[:19]}…") for name in frame.index]
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize="small")
        axes.set_yticks(range(len(names)), names, fontsize="small")
        axes.set_title(_plain(title))
        figure.colorbar(image, ax=axes, shrink=0.8)
    return figure


def require_matplotlib() -> ModuleType:
    return require("matplotlib", extra="plot", purpose="Plotting")


def draw_lines(panels: Panels, y_name: str) -> "Figure":
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    figure = _figure(len(panels), columns=3, size=(3.6, 2.9))
    handles = {}
    for axes, ((title, x_name), lines) in zip(figure.axes, panels.items(), strict=True):
        for name, line in lines.items():
            place = names.index(name)
            style = f"C{place % 10}{'osD^vPX'[place % 7]}-"
            x: Any = [_plain(value) if isinstance(value, str) else value for value in line.index]
            (handles[name],) = axes.plot(x, line.to_numpy(), style, markersize=4)
            if len(x) > 2 and not isinstance(x[0], str) and 0 < 50 * min(x) < max(x):
                axes.set_xscale("log")
        axes.set(title=_plain(title), xlabel=_plain(x_name), ylabel=_plain(y_name))
        axes.grid(alpha=0.3)
    if any(names):
        figure.set_figwidth(figure.get_figwidth() + 0.7 + 0.08 * max(map(len, names)))
        labels = [_plain(name) for name in handles]
        figure.legend(handles.values(), labels, loc="outside right upper", frameon=False)
    return figure


def _figure(count: int, *, columns: int, size: tuple[float, float]) -> "Figure":
    require_matplotlib()
    from matplotlib.figure import Figure

    columns = 2 if count == 4 else min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    for place in range(count):
        figure.add_subplot(rows, columns, place + 1)
    return figure


def _plain(text: str) -> str:
    """matplotlib reads text between dollar signs as a formula; SVG allows no control character."""
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")
