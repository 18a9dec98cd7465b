"""Figures of plain frames, made without pyplot, so no display is needed."""

import io
import warnings
from collections.abc import Mapping, Sequence
from numbers import Real
from textwrap import wrap
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from ..._utils.extras import require
from ..._utils.types import Array
from .._run.scoring import SETTING_NAMES, describe
from .tables import CASE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By a panel's title and the name of its x axis, each line's `mean` and perhaps `std`, indexed by x.
Panels: TypeAlias = dict[tuple[str, str], dict[str, pd.DataFrame]]
_MOST_LABELS = 25
_FEW_LINES = 6
_DASHES = ("-", "--", ":")  # for lines whose colours repeat
_AXIS_ORDER = ("epsilon", "p", "r", "drop")  # the first that varies is the x axis, as in the papers


def ambiguity_panels(summary: pd.DataFrame, scores: pd.DataFrame) -> Panels:
    names = [name for name in SETTING_NAMES if name in scores]
    settings = scores[[*CASE, *names]].drop_duplicates(CASE)
    panels: Panels = {}
    for dataset, rows in summary.merge(settings).groupby("dataset", sort=False):
        # Settings with other names, such as an epsilon, are a series of their own.
        for _, series in rows.groupby(rows[names].notna() @ 2 ** np.arange(len(names))):
            counts = series[names].nunique()
            axis = next((name for name in _AXIS_ORDER if counts.get(name, 0) > 1), None)
            if axis is None:
                continue
            fixed = [name for name in names if name != axis and counts[name]]
            for _, panel in series.groupby(["dataset", *fixed]):
                rest = describe({name: _short(panel[name].iloc[0]) for name in fixed})
                panels[f"{dataset}, {rest}" if rest else str(dataset), axis] = {
                    str(method): line.set_index(axis)[["mean", "std"]].sort_index()
                    for method, line in panel.groupby("method", sort=False)
                }
    return panels


def sensitivity_panels(summary: pd.DataFrame, sweeps: Mapping[str, Any]) -> Panels:
    points: dict[tuple[str, str], list[tuple[str, Any, float, float]]] = {}
    for dataset, method, mean, std in summary[["dataset", "method", "mean", "std"]].to_numpy():
        model, swept = sweeps.get(method, (method, {}))
        for parameter, value in swept.items():
            points.setdefault((model, parameter), []).append((dataset, value, mean, std))
    panels: Panels = {}
    for key, listed in points.items():
        numeric = all(isinstance(value, Real) for _, value, *_ in listed)
        frame = pd.DataFrame(
            [(name, x if numeric else str(x), *rest) for name, x, *rest in listed],
            columns=["dataset", "x", "mean", "std"],
        )
        if frame["x"].nunique() > 1:
            panels[key] = {
                str(dataset): rows.groupby("x", sort=numeric)[["mean", "std"]].agg(_strict_mean)
                for dataset, rows in frame.groupby("dataset", sort=False)
            }
    return panels


def _strict_mean(values: pd.Series) -> float:
    """A failure leaves a gap. A mean over only the easier settings would not compare."""
    return float(values.mean(skipna=False))


def cooccurrence(Y: Array, names: Sequence[Any]) -> pd.DataFrame:
    counts = (Y == 1).sum(axis=0)
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LABELS])
    present = (Y[:, kept] == 1).astype(np.float32)
    shares = present.T @ present / np.maximum(counts[kept], 1)[:, None]
    np.fill_diagonal(shares, np.nan)
    labels = [str(names[column]) for column in kept]
    return pd.DataFrame(shares, index=labels, columns=labels)


def draw_convergence(
    movements: Mapping[str, Mapping[str, Sequence[float]]], order: Sequence[str] = ()
) -> "Figure":
    panels = {
        (title, "round"): {
            name: pd.DataFrame({"mean": values}, range(1, len(values) + 1), dtype=float)
            for name, values in lines.items()
        }
        for title, lines in movements.items()
    }
    figure = draw_lines(panels, "squared change in confidences", order)
    for axes in figure.axes:
        axes.set_xscale("linear")
        axes.locator_params(axis="x", integer=True)
        if any(np.any(np.asarray(line.get_ydata()) > 0) for line in axes.lines):
            axes.set_yscale("log", nonpositive="mask")
    return figure


def draw_confidence(
    confidences: Mapping[str, Mapping[str, Sequence[Any]]], order: Sequence[str] = ()
) -> "Figure":
    def curve(confidence: Any, correct: Any) -> pd.DataFrame:
        rows = pd.DataFrame(np.column_stack([confidence, correct]), dtype=float)
        # Equal confidences share a rank, and so a group.
        means = rows.groupby(np.ceil(10 * rows[0].round(6).rank(pct=True))).mean()
        return means.set_index(0).set_axis(["mean"], axis=1)

    # These curves cross each other, so each of many methods gets a panel of its own.
    by_method = max(map(len, confidences.values())) > max(_FEW_LINES, len(confidences))
    panels: Panels = {}
    for title, lines in confidences.items():
        for name, pair in lines.items():
            panel, line = (name, title) if by_method else (title, name)
            panels.setdefault((panel, "confidence"), {})[line] = curve(*pair)
    figure = draw_lines(panels, "share correct", () if by_method else order)
    for axes in figure.axes:
        axes.set(xscale="linear", xlim=(0, 1.03), ylim=(0, 1.03))
        axes.plot([0, 1], [0, 1], color="0.6", linestyle=":", zorder=0)
    return figure


def draw_cooccurrence(shares: Mapping[str, pd.DataFrame]) -> "Figure":
    figure = new_figure(len(shares), columns=2, size=(5.4, 4.6))
    for axes, (title, frame) in zip(list(figure.axes), shares.items(), strict=True):
        top = frame.fillna(0).to_numpy().max() or 1
        image = axes.imshow(frame.to_numpy(), cmap="Blues", vmin=0, vmax=top, interpolation="none")
        names = [plain(name if len(name) <= 20 else f"{name[:19]}…") for name in frame.index]
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize="small")
        axes.set_yticks(range(len(names)), names, fontsize="small")
        axes.set_title(wrapped(title, 45), fontsize="medium")
        figure.colorbar(image, ax=axes, shrink=0.8)
    return figure


def require_matplotlib() -> ModuleType:
    return require("matplotlib", extra="plot", purpose="Plotting")


def draw_lines(panels: Panels, y_name: str, order: Sequence[str] = ()) -> "Figure":
    """`order` lists all the names of a report, so that each keeps its colour in every figure."""
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    crowded = len(names) > _FEW_LINES  # then fewer and larger panels, which also hold the legend
    size = (4.6, max(3.6, 0.24 * len(names) / -(-len(panels) // 2))) if crowded else (3.6, 2.9)
    figure = new_figure(len(panels), columns=2 if crowded else 3, size=size)
    from matplotlib.transforms import offset_copy

    handles = {}
    for axes, ((title, x_name), lines) in zip(figure.axes, panels.items(), strict=True):
        for name, line in lines.items():
            if line["mean"].isna().all():
                continue
            place = [*order, *names].index(name)
            style = f"C{place % 10}{'osD^vPX'[place % 7]}{_DASHES[place // 10 % 3]}"
            x: Any = [plain(value) if isinstance(value, str) else value for value in line.index]
            (handles[name],) = axes.plot(x, line["mean"].to_numpy(), style, markersize=4)
            if "std" in line:
                low, high = line["mean"] - line["std"], line["mean"] + line["std"]
                bars = axes.vlines(x, low, high, f"C{place % 10}", linewidth=1, alpha=0.6)
                # Side by side, so that one bar does not hide another.
                points = (names.index(name) - (len(names) - 1) / 2) * min(3, 22 / len(names))
                for drawn in handles[name], bars:
                    drawn.set_transform(offset_copy(axes.transData, figure, points, units="points"))
                axes.set_xmargin(0.08)
            if len(x) > 2 and not isinstance(x[0], str) and 0 < 50 * min(x) < max(x):
                axes.set_xscale("log")
        axes.set_title(wrapped(title, 40), fontsize="medium")
        axes.set(xlabel=plain(x_name), ylabel=plain(y_name))
        axes.grid(alpha=0.3)
    if any(handles):
        figure.set_figwidth(figure.get_figwidth() + 0.7 + 0.08 * max(map(len, names)))
        blanks = [" "] * len(handles)  # before 3.10, matplotlib drops a name that starts with _
        legend = figure.legend(handles.values(), blanks, loc="outside right upper", frameon=False)
        for text, name in zip(legend.get_texts(), handles, strict=True):
            text.set_text(plain(name))
    return figure


def new_figure(count: int, *, columns: int, size: tuple[float, float]) -> "Figure":
    require_matplotlib()
    from matplotlib.figure import Figure

    columns = 2 if count == 4 else min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    for place in range(count):
        figure.add_subplot(rows, columns, place + 1)
    return figure


def as_svg(figure: "Figure") -> bytes:
    """Text stays text, so the browser finds a font for any script that matplotlib's lacks."""
    svg, settings = io.BytesIO(), {"svg.fonttype": "none", "svg.hashsalt": "ambilearn"}
    with require_matplotlib().rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    return svg.getvalue()


def _short(value: Any) -> str:
    return str(value) if isinstance(value, bool | np.bool_) else f"{value:g}"


def plain(text: str) -> str:
    """matplotlib reads text between dollar signs as a formula; SVG allows no control character."""
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    return "\n".join(map(plain, wrap(text, width)))
