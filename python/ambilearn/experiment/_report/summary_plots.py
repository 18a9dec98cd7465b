"""Figures that set all the methods side by side: scores with error bars, and mean ranks."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from .._ranking import Ranking
from .plots import new_figure, plain, wrapped
from .tables import CASE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROW = 0.24  # inches for a line of text


def draw_scores(summary: pd.DataFrame, measure: str) -> "Figure":
    cases, names = summary.groupby(CASE, sort=False), summary["method"].unique()
    figure = new_figure(len(cases), columns=3, size=(3.0, 1.2 + _ROW * len(names)))
    figure.set_figwidth(figure.get_figwidth() + 0.08 * max(map(len, names)))
    for axes, (case, rows) in zip(figure.axes, cases, strict=True):
        places = range(len(rows))
        axes.errorbar(rows["mean"], places, xerr=rows["std"].fillna(0), fmt="o", markersize=4)
        for place in (place for place in places if pd.isna(rows["mean"].iloc[place])):
            beside = axes.get_yaxis_transform()
            axes.text(0.03, place, "no score", transform=beside, va="center", color="0.4")
        axes.set_yticks(places, [plain(name) for name in rows["method"]])
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
        axes.set(xlabel=plain(measure), ylim=(len(rows) - 0.5, -0.5))
        axes.set_title(wrapped(", ".join(filter(None, map(str, case))), 30), fontsize="medium")
        axes.grid(alpha=0.3)
    return figure


def draw_ranks(ranking: Ranking) -> "Figure":
    """The better half is named on the left of the axis, and the rest on its right."""
    means, count = ranking.mean_ranks, len(ranking.mean_ranks)
    labels = [plain(f"{name} ({rank:.2f})") for name, rank in means.items()]
    width = 4.8 + 0.16 * max(map(len, labels))
    # The figure may be printed without its table, so it carries the limits of the test.
    about = wrapped(" ".join([*ranking.findings, *ranking.notes]), int(13 * width))
    half, first = math.ceil(count / 2), 1 + 0.45 * len(ranking.groups)
    height = _ROW * (first + half + 3.5) + 0.17 * (about.count("\n") + 2)
    figure = new_figure(1, columns=1, size=(width, height))
    [axes] = figure.axes
    axes.set(xlim=(1, count), ylim=(first + half - 0.4, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, math.ceil(count / 16)))
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    margin = 0.03 * (count - 1)
    for place, (label, rank) in enumerate(zip(labels, means, strict=True)):
        left = place < half
        depth = first + (place if left else count - 1 - place)
        end = 1 - margin if left else count + margin
        axes.plot([rank, rank, end], [0, depth, depth], "0.35", linewidth=0.9, clip_on=False)
        gap, side = (-margin / 2, "right") if left else (margin / 2, "left")
        axes.text(end + gap, depth, label, ha=side, va="center")
    for place, group in enumerate(ranking.groups):
        ends = [means[group].min() - margin / 6, means[group].max() + margin / 6]
        heights = [0.6 + 0.45 * place] * 2
        axes.plot(ends, heights, "C0", lw=3.5, solid_capstyle="butt", clip_on=False, gid="group")
    if ranking.critical_difference < count - 1:
        from matplotlib.transforms import offset_copy

        # In points above the axis, so that the layout knows how much room the ruler needs.
        above = offset_copy(axes.get_xaxis_transform(), figure, y=25, units="points")
        ends = [1, 1 + ranking.critical_difference]
        axes.plot(ends, [1, 1], "k|-", linewidth=1, clip_on=False, transform=above)
        above = offset_copy(above, figure, y=5, units="points")
        name = "critical difference"
        axes.text(sum(ends) / 2, 1, name, ha="center", fontsize="small", transform=above)
    figure.supxlabel(about, fontsize="small")
    return figure
